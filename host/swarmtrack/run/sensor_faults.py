"""Outliers, ghosts, and stuck or biased sensors. They change the readings, so a saved run holds them."""

import math
from typing import TYPE_CHECKING

import numpy as np

from swarmtrack_emulator.sensing import Samples, Sensors, merge

from ..site import Layout, Site
from ..site.faults import SensorFault, Spell
from .node_names import node_index
from .rows import READING_WIDTH, as_readings, as_truth, reading_rows
from .spool import Floats, Spool
from .streams import Stream
from .targets import edges_s, in_parts, period_times, periods_within

if TYPE_CHECKING:
    from .world import World

SENSOR_FAULT_KEYS = ("outlier_share", "stuck_sensors", "sensors", "ghosts")
STICKING_SPAN = (0.1, 0.5)  # of the run, in which a sensor on the path sticks


def with_sensor_faults(site: Site, layout: Layout, seed: int, world: "World") -> Spool:
    if not any(getattr(site.faults, key) for key in SENSOR_FAULT_KEYS):
        return world.reading_rows
    faults = _Faults(site, layout, world, Stream.SENSOR_FAULTS.random(seed))
    # One period more, for recorded readings late in the last.
    periods = periods_within(site.period_s, 0, world.duration_s + site.period_s)
    return Spool.of(
        READING_WIDTH, (reading_rows(faults.readings(span)) for span in in_parts(periods, world.span_periods))
    )


class _Faults:
    def __init__(self, site: Site, layout: Layout, world: "World", random: np.random.Generator) -> None:
        self.site = site
        self.layout = layout
        self.world = world
        self.random = random
        self.scripted = [
            *site.faults.sensors,
            *_stuck_on_path(site.faults.stuck_sensors, layout, world, random),
        ]
        self._stuck_at: dict[int, Samples] = {}  # the reading that each of the scripted faults repeats

    def readings(self, periods: range) -> Samples:
        """Called for each span of the run in turn."""
        faults, sensors, random = self.site.faults, self.world.sensors, self.random
        readings = as_readings(self.world.reading_rows.between(*edges_s(self.site.period_s, periods)))
        for ghost in faults.ghosts:
            when_s = self._times_s(ghost, periods)
            places_m, tags = np.tile(ghost.place_m, (len(when_s), 1)), np.zeros(len(when_s), np.int64)
            readings = merge([readings, *(group.read(when_s, tags, places_m, random) for group in sensors)])
        readings = _with_outliers(readings, faults.outlier_share, sensors, random)
        for number, fault in enumerate(self.scripted):
            node = node_index(self.layout, fault.node, "faults.sensors")
            group = sensors[self.layout.sensor[node]]
            during = (
                (readings.node == node) & (fault.at_s <= readings.time_s) & (readings.time_s <= fault.until_s)
            )
            biased = group.model.rounded(
                readings.value + fault.bias, readings.bearing_deg + fault.bearing_bias_deg
            )
            readings.value[during], readings.bearing_deg[during] = biased[0][during], biased[1][during]
            if fault.stuck:
                times_s = self._times_s(fault, periods)
                last = self._last_reading(number, readings, node, group)
                repeated = last.take(np.zeros(len(times_s), np.int64))._replace(time_s=times_s)
                readings = merge([readings.take((~during).nonzero()[0]), repeated])
        return merge([readings])

    def _times_s(self, spell: Spell, periods: range) -> Floats:
        return period_times(
            self.site.period_s, max(spell.at_s, 0), min(spell.until_s, self.world.duration_s), periods
        )

    def _last_reading(self, number: int, readings: Samples, node: int, group: Sensors) -> Samples:
        """The node's last before a scripted fault starts, or an arbitrary one if it has none."""
        if number not in self._stuck_at:
            nodes = np.array([node])
            self._stuck_at[number] = Samples(
                np.zeros(1), nodes, np.zeros_like(nodes), *group.outliers(nodes, self.random)
            )
        earlier = ((readings.node == node) & (readings.time_s <= self.scripted[number].at_s)).nonzero()[0]
        if len(earlier):
            self._stuck_at[number] = readings.take(earlier[-1:])
        return self._stuck_at[number]


def _with_outliers(
    readings: Samples, share: float, sensors: list[Sensors], random: np.random.Generator
) -> Samples:
    wild = random.random(len(readings.node)) < share
    value, bearing_deg = readings.value.copy(), readings.bearing_deg.copy()
    for group in sensors:
        own = wild & np.isin(readings.node, group.nodes)
        value[own], bearing_deg[own] = group.outliers(readings.node[own], random)
    return readings._replace(value=value, bearing_deg=bearing_deg)


def _stuck_on_path(
    count: int, layout: Layout, world: "World", random: np.random.Generator
) -> list[SensorFault]:
    """Each is the node nearest a target, of those that read at a moment drawn from the run's first half."""
    stuck: dict[int, SensorFault] = {}
    for share in random.uniform(*STICKING_SPAN, min(count, len(layout.ids))):
        at_s = _nearest_time_s(world.reading_rows, share * world.duration_s, list(stuck))
        if at_s is None:
            break
        nodes = as_readings(world.reading_rows.between(at_s, math.nextafter(at_s, math.inf))).node
        nodes = nodes[~np.isin(nodes, list(stuck))]
        place_m = layout.xy_m[nodes[0]]
        if world.truth_rows and (known_s := _nearest_time_s(world.truth_rows, at_s, [])) is not None:
            row = world.truth_rows.count_before(known_s)
            place_m = as_truth(world.truth_rows.rows(row, row + 1)).xy_m[0]
        node = int(nodes[np.hypot(*(layout.xy_m[nodes] - place_m).T).argmin()])
        stuck[node] = SensorFault(node=int(layout.ids[node]), at_s=at_s, stuck=True)
    return list(stuck.values())


def _nearest_time_s(spool: Spool, time_s: float, without: list[int]) -> float | None:
    """Of the rows whose node or target is not one of those given; the earlier of two as near."""
    candidates_s = []
    for rows in spool.chunks():
        if len(times_s := rows[~np.isin(rows[:, 1], without), 0]):
            candidates_s.append(float(times_s[np.abs(times_s - time_s).argmin()]))
            if times_s[-1] >= time_s:
                break
    return min(candidates_s, key=lambda candidate_s: abs(candidate_s - time_s), default=None)
