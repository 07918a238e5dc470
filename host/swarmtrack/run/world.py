"""What a run's sensors read, and the truth behind it: simulated, or replayed from a recording."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from swarmtrack_emulator.network import Reading
from swarmtrack_emulator.sensing import Samples, Sensors, merge

from ..errors import InputError
from ..limits import MAX_SIMULATED_READINGS
from ..site import Layout, Site, load_recording
from ..site.recording import Truth
from ..units import Units, angle
from .sensor_faults import with_sensor_faults
from .sensor_models import site_sensors
from .streams import Stream
from .targets import Mover, draw_targets, period_times, planned_size, true_places

_CHUNK_READINGS = 4096
_SAMPLE_PLACES = 100


@dataclass(frozen=True)
class World:
    duration_s: float
    readings: Samples
    truth: Truth | None
    movers: list[Mover]  # none in a replay
    sensors: list[Sensors]
    tag_names: dict[int, str] = field(default_factory=dict)  # where a recording gives names


def make_world(site: Site, layout: Layout, seed: int) -> World:
    if site.recording is None:
        _refuse_too_many(site, layout)
        return simulate(site, layout, seed, *draw_targets(site, layout, seed))
    recorded = load_recording(site, layout)
    given, truth = recorded.readings, recorded.truth
    readings = Samples(given.time_s, given.node, given.tag, given.value, given.bearing_deg)
    duration_s = site.target and site.target.duration_s
    world = World(
        last_time_s(readings, truth), readings, truth, [], site_sensors(site, layout), recorded.tag_names
    )
    world = cut(world, duration_s) if duration_s else world
    return replace(world, readings=with_sensor_faults(site, layout, seed, world))


def simulate(site: Site, layout: Layout, seed: int, movers: list[Mover], duration_s: float) -> World:
    truth = true_places(movers, site.period_s)
    tags = np.where(np.isin(truth.target, [mover.tag for mover in movers]), truth.target, 0)
    sensors = site_sensors(site, layout)
    times_s = period_times(site.period_s, 0, duration_s)
    parts = []
    for number, group in enumerate(sensors):
        parts.append(group.read(truth.time_s, tags, truth.xy_m, Stream.SENSORS.random(seed, number)))
        if group.model.false_alarms and len(group.nodes):
            parts.append(group.clutter(times_s, Stream.CLUTTER.random(seed, number)))
    readings = merge(parts)
    if layout.bias.any():
        readings = readings._replace(value=(readings.value + layout.bias[readings.node]).round(12))
    world = World(duration_s, readings, truth if movers else None, movers, sensors)
    return replace(world, readings=with_sensor_faults(site, layout, seed, world))


def last_time_s(readings: Samples, truth: Truth | None) -> float:
    return float(max(readings.time_s.max(initial=0), truth.time_s.max(initial=0) if truth else 0))


def cut(world: World, until_s: float) -> World:
    """The world as far as a time, which is then its length."""
    truth = world.truth
    if truth is not None:
        kept = truth.time_s <= until_s
        truth = Truth(truth.time_s[kept], truth.target[kept], truth.xy_m[kept])
    readings = world.readings.take((world.readings.time_s <= until_s).nonzero()[0])
    return replace(world, duration_s=until_s, readings=readings, truth=truth)


def board_readings(site: Site, layout: Layout, units: Units, readings: Samples) -> Iterator[Reading]:
    """The readings in a node's units, with bearings from its own heading."""
    table = site.sensor_table
    sensors = [table[number] for number in layout.sensor.tolist()]
    headings_deg = layout.heading_deg.tolist()
    for start in range(0, len(readings.time_s), _CHUNK_READINGS):
        columns = (column[start : start + _CHUNK_READINGS].tolist() for column in readings)
        for time_s, node, tag, value, bearing_deg in zip(*columns, strict=True):
            level = 0 if math.isnan(value) else units.level(sensors[node], value)
            bearing = 0 if math.isnan(bearing_deg) else angle(bearing_deg - headings_deg[node])
            yield time_s, node, tag, level, bearing


def _refuse_too_many(site: Site, layout: Layout) -> None:
    """Judged by targets that stand where nodes do, which is where most readings come from."""
    places, periods = planned_size(site)
    sample_m = layout.xy_m[:: 1 + len(layout.ids) // _SAMPLE_PLACES]
    count = sum(
        places * len(group.sight(sample_m).node) / len(sample_m)
        + group.model.false_alarms * len(group.nodes) * periods
        for group in site_sensors(site, layout)
    )
    if count > MAX_SIMULATED_READINGS:
        raise InputError(
            f"this run would hold about {count:,.0f} readings, and the limit is {MAX_SIMULATED_READINGS:,}; "
            "lower target.duration_s, target.count or sensor.false_alarms"
        )
