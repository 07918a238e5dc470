"""What a run's sensors read, and the truth behind it: simulated, or replayed from a recording."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from swarmtrack_emulator.nearby import Indices
from swarmtrack_emulator.network import BoardReading
from swarmtrack_emulator.sensing import Samples, Sensors, merge

from ..errors import InputError
from ..limits import MAX_READINGS_A_PERIOD, MAX_SIMULATED_READINGS
from ..site import Layout, Site, load_recording
from ..site.recording import Truth
from ..wire.format import WireFormat
from ..wire.units import angle
from .rows import READING_WIDTH, TAG_COLUMN, TRUTH_WIDTH, as_readings, as_truth, reading_rows, truth_rows
from .sensor_faults import with_sensor_faults
from .sensor_models import site_sensors
from .spool import Spool
from .stage import stage
from .streams import Stream
from .targets import Mover, draw_targets, in_parts, period_times, periods_within, planned_size, true_places

_CHUNK_READINGS = 4096
_SAMPLE_PLACES = 100


@dataclass(frozen=True)
class World:
    duration_s: float
    reading_rows: Spool
    truth_rows: Spool | None
    movers: list[Mover]  # none in a replay
    sensors: list[Sensors]
    span_periods: int  # how many periods' readings may be held at once
    tag_names: dict[int, str] = field(default_factory=dict)  # where a recording gives names
    start: datetime | None = None  # of time 0, where a recording tells it

    @cached_property
    def readings(self) -> Samples:
        """All in memory at once."""
        return as_readings(self.reading_rows.rows())

    @cached_property
    def truth(self) -> Truth | None:
        """All in memory at once."""
        return None if self.truth_rows is None else as_truth(self.truth_rows.rows())

    @cached_property
    def tags(self) -> Indices:
        """Those that the readings carry."""
        return self.reading_rows.distinct(TAG_COLUMN)

    @property
    def last_time_s(self) -> float:
        spools = (self.reading_rows, self.truth_rows)
        return max([0.0, *(spool.time_s(len(spool) - 1) for spool in spools if spool)])

    def spans(self, period_s: float) -> Iterator[range]:
        return in_parts(periods_within(period_s, 0, self.duration_s), self.span_periods)


def make_world(site: Site, layout: Layout, seed: int) -> World:
    layout = stage(site, layout)
    if site.recording is None:
        _refuse_too_many(site, layout)
        return simulate(site, layout, seed, *draw_targets(site, layout, seed))
    world = _recorded(site, layout)
    world = cut(world, (site.target and site.target.duration_s) or world.last_time_s)
    return replace(world, reading_rows=with_sensor_faults(site, layout, seed, world))


def _recorded(site: Site, layout: Layout) -> World:
    recorded = load_recording(site, layout)
    given, truth, sensors = recorded.readings, recorded.truth, site_sensors(site, layout)
    readings = Samples(given.time_s, given.node, given.tag, given.value, given.bearing_deg)
    busiest = np.unique(given.time_s // site.period_s, return_counts=True)[1].max(initial=0)
    return World(
        duration_s=math.inf,
        reading_rows=Spool.of(READING_WIDTH, [reading_rows(readings)]),
        truth_rows=None if truth is None else Spool.of(TRUTH_WIDTH, [truth_rows(truth)]),
        movers=[],
        sensors=sensors,
        span_periods=_span_periods(int(busiest) + _faulty_a_period(site, sensors)),
        tag_names=recorded.tag_names,
        start=recorded.start,
    )


def simulate(site: Site, layout: Layout, seed: int, movers: list[Mover], duration_s: float) -> World:
    sensors, readings, places = site_sensors(site, layout, seed), Spool(READING_WIDTH), Spool(TRUTH_WIDTH)
    span_periods = _span_periods(_most_a_period(site, layout, sensors))
    world = World(duration_s, readings, places if movers else None, movers, sensors, span_periods)
    streams = [(Stream.SENSORS.random(seed, n), Stream.CLUTTER.random(seed, n)) for n in range(len(sensors))]
    for periods in world.spans(site.period_s):
        truth = true_places(movers, site.period_s, periods, layout.building)
        tags = np.where(np.isin(truth.target, [mover.tag for mover in movers]), truth.target, 0)
        parts = []
        for group, (noise, clutter) in zip(sensors, streams, strict=True):
            parts.append(group.read(truth.time_s, tags, truth.xy_m, noise, truth.floor))
            if group.model.false_alarms and len(group.nodes):
                parts.append(group.clutter(period_times(site.period_s, 0, duration_s, periods), clutter))
        read = merge(parts)
        if layout.bias.any():
            read = read._replace(value=(read.value + layout.bias[read.node]).round(12))
        readings.extend(reading_rows(read))
        if not site.has_positions:  # the stage is made up
            truth = replace(truth, xy_m=np.full_like(truth.xy_m, np.nan))
        places.extend(truth_rows(truth))
    return replace(world, reading_rows=with_sensor_faults(site, layout, seed, world))


def cut(world: World, until_s: float) -> World:
    """The world as far as a time, which is then its length."""

    def early(spool: Spool) -> Spool:
        return Spool.of(spool.width, spool.chunks(0, spool.count_until(until_s)))

    truth_rows = None if world.truth_rows is None else early(world.truth_rows)
    return replace(world, duration_s=until_s, reading_rows=early(world.reading_rows), truth_rows=truth_rows)


def board_readings(
    site: Site, layout: Layout, units: WireFormat, readings: Samples
) -> Iterator[BoardReading]:
    """The readings in a node's units, with bearings from its own heading."""
    scales = [units.sensors[number] for number in layout.sensor.tolist()]
    headings_deg = layout.heading_deg.tolist()
    for start in range(0, len(readings.time_s), _CHUNK_READINGS):
        columns = (column[start : start + _CHUNK_READINGS].tolist() for column in readings)
        for time_s, node, tag, value, bearing_deg in zip(*columns, strict=True):
            level = 0 if math.isnan(value) else scales[node].level(value)
            bearing = 0 if math.isnan(bearing_deg) else angle(bearing_deg - headings_deg[node])
            yield time_s, node, tag, level, bearing


def _readings_of_a_target(layout: Layout, sensors: list[Sensors]) -> float:
    """In a period. Judged by targets that stand where nodes do, which is where most readings come from."""
    sample_m = layout.xy_m[:: 1 + len(layout.ids) // _SAMPLE_PLACES]
    return sum(len(group.sight(sample_m).node) for group in sensors) / len(sample_m)


def _false_alarms_a_period(sensors: list[Sensors]) -> float:
    return sum(group.model.false_alarms * len(group.nodes) for group in sensors)


def _faulty_a_period(site: Site, sensors: list[Sensors]) -> int:
    """The most readings that ghosts and stuck sensors add."""
    faults = site.faults
    places_m = [np.array([ghost.place_m], float) for ghost in faults.ghosts]
    of_ghosts = sum(len(group.sight(place_m).node) for group in sensors for place_m in places_m)
    return of_ghosts + len(faults.sensors) + min(faults.stuck_sensors, len(sensors[0].xy_m))


def _most_a_period(site: Site, layout: Layout, sensors: list[Sensors]) -> float:
    """The readings and true places of a period in which every target is present."""
    targets = sum(table.count for table in site.target_tables)
    of_targets = targets * (1 + _readings_of_a_target(layout, sensors))
    return of_targets + _false_alarms_a_period(sensors) + _faulty_a_period(site, sensors)


def _span_periods(readings_a_period: float) -> int:
    return max(1, int(MAX_READINGS_A_PERIOD / max(1, readings_a_period)))


def _refuse_too_many(site: Site, layout: Layout) -> None:
    (places, periods), sensors = planned_size(site), site_sensors(site, layout)
    count = places * _readings_of_a_target(layout, sensors) + periods * _false_alarms_a_period(sensors)
    if count > MAX_SIMULATED_READINGS:
        raise InputError(
            f"this run would hold about {count:,.0f} readings, and the limit is {MAX_SIMULATED_READINGS:,}; "
            "lower target.duration_s, target.count or sensor.false_alarms"
        )
    if (count := _most_a_period(site, layout, sensors)) > MAX_READINGS_A_PERIOD:
        raise InputError(
            f"one period would hold about {count:,.0f} readings, and the limit is {MAX_READINGS_A_PERIOD:,}; "
            "lower target.count, sensor.reach_m or sensor.false_alarms"
        )
