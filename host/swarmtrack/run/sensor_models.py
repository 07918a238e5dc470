"""A site's sensors as the emulator simulates them."""

from dataclasses import replace

from swarmtrack_emulator.sensing import SensorModel, Sensors

from ..plugins import load_plugin
from ..sensors.sensor import Sensor
from ..site.layout import Layout
from ..site.model import Site


def sensor_model(sensor: Sensor) -> SensorModel:
    model = SensorModel(
        reach_m=sensor.reach_m,
        level=sensor.level if sensor.has_level else None,
        level_sigma=sensor.level_sigma,
        least_level=sensor.least_level,
        bearing_sigma_deg=sensor.bearing_noise_deg if sensor.has_bearing else None,
        detection=sensor.detection or 1,
        field_of_view_deg=sensor.field_of_view_deg,
        false_alarms=sensor.false_alarms,
    )
    if sensor.model is not None:
        plugin = load_plugin(sensor.model, "level", "error", "Model")
        if hasattr(plugin, "level"):
            model = replace(model, level=lambda d_m: plugin.level(d_m, sensor))
        if hasattr(plugin, "error"):
            model = replace(model, error=lambda d_m, random: plugin.error(d_m, sensor, random))
    return model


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
