"""A site's sensors as the constants of the firmware's models and mounts."""

import math
from typing import Any

from ..plugins import load_plugin
from ..schemes import find_scheme
from ..sensors.sensor import Sensor
from ..site.layout import Layout
from ..site.model import Site
from ..wire.units import TURN, Units

STEPS_PER_RADIAN = 16384  # of a model's `bearing_sigma`
CERTAIN = 256  # a model's `detection` where no target is missed
ASSUMED_DETECTION = 0.7  # of a sensor whose site gives none, but only to doubt that a target exists
LEAST_FALSE_ALARMS = 0.01  # for each node and period; real sites leave the key at 0
STEPS_PER_OCTAVE = 256  # of a node's logarithms
VIEW_MARGIN_SIGMAS = 3  # noise takes a true bearing this far outside the view


def sensor_settings(sensor: Sensor, units: Units, period_s: float) -> dict[str, Any]:
    steps_per_unit, _ = sensor.level_scale(units.unit_m)
    bearing_sigma = max(1, round(STEPS_PER_RADIAN * math.radians(sensor.bearing_noise_deg)))
    # Settings do not tell which way a neighbour faces, so its silence counts only if it sees all round.
    certain = CERTAIN if sensor.sees_all_round else 0
    false_alarms = min(max(sensor.false_alarms, LEAST_FALSE_ALARMS), 1)
    return {
        "model": _model_module(sensor),
        "reach": max(1, units.length(sensor.reach_m)),
        "level_sigma": max(1, round(sensor.level_sigma * steps_per_unit)),
        "bearing_sigma": bearing_sigma if sensor.has_bearing else 0,
        "detection": round(certain * (sensor.detection or sensor.least_detection_per_s * min(period_s, 1))),
        "assumed_detection": round(certain * (sensor.detection or ASSUMED_DETECTION)),
        "false_alarm_cost": round(-STEPS_PER_OCTAVE * math.log2(false_alarms)),
        **sensor.node_constants(units.unit_m),
    }


def _model_module(sensor: Sensor) -> str:
    if sensor.model and hasattr(plugin := load_plugin(sensor.model, "level", "error", "Model"), "Model"):
        return plugin.__name__
    return sensor.firmware_model


def mount_settings(site: Site, layout: Layout, units: Units, index: int) -> dict[str, Any]:
    sensor = site.sensor_table[layout.sensor[index]]
    height = units.length(min(abs(float(layout.z_m[index]) - site.motion.height_m), sensor.reach_m))
    if sensor.is_vague and find_scheme(site).knows_rooms:
        height = 0
    masks = [
        [*(units.length(metres) for metres in offset_m), units.length(mask.radius_m)]
        for mask in site.masks
        if sensor.locates
        and math.hypot(*(offset_m := (mask.centre_m - layout.xy_m[index]).tolist()))
        < sensor.reach_m + mask.radius_m
    ]
    steps_per_unit, _ = sensor.level_scale(units.unit_m)
    bias = round(float(layout.bias[index]) * steps_per_unit)
    if sensor.sees_all_round and not (height or masks or bias):
        return {}
    half_view_deg = sensor.field_of_view_deg / 2 + VIEW_MARGIN_SIGMAS * sensor.bearing_noise_deg
    return {"bias": bias, "height": height, "half_view": round(half_view_deg * TURN / 360), "masks": masks}
