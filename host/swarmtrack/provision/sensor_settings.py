"""A site's sensors as the constants of the firmware's models and mounts."""

import math
from typing import Any

from ..plugins import load_plugin
from ..site.layout import Layout
from ..site.model import Sensor, Site
from ..wire.units import TURN, Units

MODELS = {"range-bearing": "range"}


def sensor_settings(sensor: Sensor, units: Units) -> dict[str, Any]:
    scale, zero = units.level_scale(sensor)
    sigma = {"acoustic": sensor.energy_sigma, "rssi": sensor.rssi_sigma_db}.get(
        sensor.kind, sensor.range_sigma_m
    )
    has_bearing = "bearing" in sensor.kind
    # Settings do not tell which way a neighbour faces, so its silence counts only if it sees all round.
    sees_all_round = sensor.field_of_view_deg == 360
    values = {
        "model": _model_module(sensor),
        "reach": max(1, units.length(sensor.reach_m)),
        "level_sigma": max(1, round((sigma or 0) * scale)),
        "bearing_sigma": max(1, round(16384 * math.radians(sensor.bearing_sigma_deg or 0))) * has_bearing,
        "detection": round(256 * (sensor.detection or 0)) * sees_all_round,
    }
    if sensor.kind == "rssi":
        assert sensor.dbm_at_1m is not None and sensor.path_exponent is not None
        dbm_at_reach = sensor.dbm_at_1m - 10 * sensor.path_exponent * math.log10(sensor.reach_m)
        values["at_reach"] = round((dbm_at_reach - zero) * scale)
        values["slope_16"] = round(16 * scale * 10 * sensor.path_exponent * math.log10(2))
    elif "range" in sensor.kind:
        values["bias"] = units.length(sensor.range_bias_m)
    return values


def _model_module(sensor: Sensor) -> str:
    if sensor.model and hasattr(plugin := load_plugin(sensor.model, "level", "error", "Model"), "Model"):
        return plugin.__name__
    return f"swarmtrack_firmware.models.{MODELS.get(sensor.kind, sensor.kind)}"


def mount_settings(site: Site, layout: Layout, units: Units, index: int) -> dict[str, Any]:
    sensor = site.sensor_table[layout.sensor[index]]
    height = units.length(min(abs(float(layout.z_m[index]) - site.motion.height_m), sensor.reach_m))
    # Only a range with a bearing says that a reading comes from a masked place.
    masks = [
        [*(units.length(metres) for metres in offset_m), units.length(mask.radius_m)]
        for mask in site.masks
        if sensor.kind == "range-bearing"
        and math.hypot(*(offset_m := (mask.centre_m - layout.xy_m[index]).tolist()))
        < sensor.reach_m + mask.radius_m
    ]
    bias = round(float(layout.bias[index]) * units.level_scale(sensor)[0])
    if not (height or masks or bias or sensor.field_of_view_deg < 360):
        return {}
    half_view_deg = sensor.field_of_view_deg / 2 + 3 * (sensor.bearing_sigma_deg or 0)
    return {"bias": bias, "height": height, "half_view": round(half_view_deg * TURN / 360), "masks": masks}
