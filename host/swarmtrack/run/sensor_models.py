"""A site's sensors as the emulator simulates them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swarmtrack_emulator.sensing import SensorModel, Sensors

from ..plugins import load_plugin
from ..site.layout import Layout
from ..site.model import Sensor, Site

ACOUSTIC_FLOOR_M = 1.0  # nearer than this, or a like share of a short reach, the energy no longer grows
RSSI_FLOOR_M = 0.1


def _range(sensor: Sensor) -> SensorModel:
    return SensorModel(sensor.reach_m, lambda d_m: d_m + sensor.range_bias_m, sensor.range_sigma_m or 0, 0)


def _bearing(sensor: Sensor) -> SensorModel:
    return SensorModel(sensor.reach_m, bearing_sigma_deg=sensor.bearing_sigma_deg)


def _range_bearing(sensor: Sensor) -> SensorModel:
    return replace(_range(sensor), bearing_sigma_deg=sensor.bearing_sigma_deg)


def _acoustic(sensor: Sensor) -> SensorModel:
    source, floor_m = sensor.source or 0, min(ACOUSTIC_FLOOR_M, sensor.reach_m / 150)
    return SensorModel(
        sensor.reach_m, lambda d_m: source / np.maximum(d_m, floor_m) ** 2, sensor.energy_sigma or 0
    )


def _rssi(sensor: Sensor) -> SensorModel:
    at_1m_dbm, slope_db = sensor.dbm_at_1m or 0, 10 * (sensor.path_exponent or 0)
    return SensorModel(
        sensor.reach_m,
        lambda d_m: at_1m_dbm - slope_db * np.log10(np.maximum(d_m, RSSI_FLOOR_M)),
        sensor.rssi_sigma_db or 0,
    )


_SENSOR_MODELS: dict[str, Callable[[Sensor], SensorModel]] = {
    "range": _range,
    "bearing": _bearing,
    "range-bearing": _range_bearing,
    "acoustic": _acoustic,
    "rssi": _rssi,
}


def sensor_model(sensor: Sensor) -> SensorModel:
    model = _SENSOR_MODELS[sensor.kind](sensor)
    if sensor.model is not None:
        plugin = load_plugin(sensor.model, "level", "error", "Model")
        if hasattr(plugin, "level"):
            model = replace(model, level=lambda d_m: plugin.level(d_m, sensor))
        if hasattr(plugin, "error"):
            model = replace(model, error=lambda d_m, random: plugin.error(d_m, sensor, random))
    return replace(
        model,
        detection=sensor.detection or 1,
        field_of_view_deg=sensor.field_of_view_deg,
        false_alarms=sensor.false_alarms,
    )


def site_sensors(site: Site, layout: Layout) -> list[Sensors]:
    """One group for each entry of `Site.sensor_table`. The sink is in none."""
    above_target_m = layout.z_m - site.motion.height_m
    return [
        Sensors(
            sensor_model(sensor),
            1 + (layout.sensor[1:] == number).nonzero()[0],
            layout.xy_m,
            above_target_m,
            layout.heading_deg,
        )
        for number, sensor in enumerate(site.sensor_table)
    ]
