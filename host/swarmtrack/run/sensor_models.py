"""A site's sensors as the emulator simulates them."""

from dataclasses import replace

from swarmtrack_emulator.lasting_errors import PARTS, Field, LastingErrors
from swarmtrack_emulator.sensing import SensorModel, Sensors

from ..errors import InputError
from ..plugins import load_plugin
from ..sensors.sensor import Sensor
from ..site.faults import Noise
from ..site.layout import Layout
from ..site.model import Site
from .stage import site_obstacles
from .streams import Stream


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
        reads_tags=not sensor.is_anonymous,
        weakest_level=_weakest_level(sensor),
    )
    if sensor.model is not None:
        plugin = load_plugin(sensor.model, "level", "error", "Model")
        if hasattr(plugin, "level"):
            model = replace(model, level=lambda d_m: plugin.level(d_m, sensor))
        if hasattr(plugin, "error"):
            model = replace(model, error=lambda d_m, random: plugin.error(d_m, sensor, random))
    return model


def _weakest_level(sensor: Sensor) -> float | None:
    """A radio that reaches farther than most in the open also hears weaker signals."""
    return (
        min(sensor.weakest_level, float(sensor.level(sensor.reach_m))) if sensor.hears_through_walls else None
    )


def site_sensors(site: Site, layout: Layout, seed: int | None = None) -> list[Sensors]:
    """One group for each entry of `Site.sensor_table`. The sink is in none.

    With a run's seed, they have the errors that `[faults]` asks for.
    """
    models = [sensor_model(sensor) for sensor in site.sensor_table]
    if seed is not None:
        # Where no target has a tag, each is taken to carry one that has no number.
        tells_tagged_apart = bool(site.people_tags) or any(table.tag for table in site.target_tables)
        lasting, powers_db = (
            lasting_errors(site.faults.noise, len(layout.ids), seed),
            _tag_powers_db(site, seed),
        )
        models = [
            replace(
                model,
                white_sigmas=site.faults.noise.white_sigmas,
                lasting=lasting,
                needs_tags=sensor.senses_tags and tells_tagged_apart,
                tag_offsets=powers_db if sensor.has_tag else {},
            )
            for model, sensor in zip(models, site.sensor_table, strict=True)
        ]
    above_target_m = layout.z_m - site.motion.height_m
    obstacles = site_obstacles(site, layout, seed)
    return [
        Sensors(
            model,
            1 + (layout.sensor[1:] == number).nonzero()[0],
            layout.xy_m,
            above_target_m,
            layout.heading_deg,
            obstacles,
            layout.ground_floor,
        )
        for number, model in enumerate(models)
    ]


def lasting_errors(noise: Noise, nodes: int, seed: int) -> LastingErrors | None:
    if not (noise.bias_sigmas or noise.slow_sigmas or noise.local_sigmas):
        return None

    def field(dimensions: int, sigmas: float, length: float, stream: Stream) -> Field | None:
        return Field(nodes, dimensions, sigmas, length, stream.random(seed)) if sigmas else None

    return LastingErrors(
        bias=noise.bias_sigmas * Stream.BIASES.random(seed).standard_normal((nodes, PARTS)),
        slow=field(1, noise.slow_sigmas, noise.slow_s, Stream.SLOW_ERRORS),
        local=field(2, noise.local_sigmas, noise.local_m, Stream.LOCAL_ERRORS),
    )


def _tag_powers_db(site: Site, seed: int) -> dict[int, float]:
    """How much stronger each target's tag is than `dbm_at_1m` says. A target without an id has tag 0."""
    faults = site.faults
    tags = {table.tag + n if table.tag else 0 for table in site.target_tables for n in range(table.count)}
    if strangers := faults.tag_power_db.keys() - tags:
        raise InputError(f"faults.tag_power_db: no target has the tag {min(strangers)}")
    drawn_db = {
        tag: Stream.TAG_POWERS.random(seed, tag).normal(0, faults.tag_power_sigma_db)
        for tag in (tags if faults.tag_power_sigma_db else ())
    }
    return drawn_db | faults.tag_power_db
