"""Outliers, ghosts, and stuck or biased sensors. They change the readings, so a saved run holds them."""

from typing import TYPE_CHECKING

import numpy as np

from swarmtrack_emulator.sensing import Samples, Sensors, merge

from ..site import Layout, Site
from ..site.faults import SensorFault, Spell
from .node_names import node_index
from .streams import Stream
from .targets import period_times

if TYPE_CHECKING:
    from .world import World

SENSOR_FAULT_KEYS = ("outlier_share", "stuck_sensors", "sensors", "ghosts")
STICKING_SPAN = (0.1, 0.5)  # of the run, in which a sensor on the path sticks


def with_sensor_faults(site: Site, layout: Layout, seed: int, world: "World") -> Samples:
    faults, readings = site.faults, world.readings
    if not any(getattr(faults, key) for key in SENSOR_FAULT_KEYS):
        return readings
    random = Stream.SENSOR_FAULTS.random(seed)

    def times_s(spell: Spell) -> np.ndarray:
        return period_times(site.period_s, max(spell.at_s, 0), min(spell.until_s, world.duration_s))

    scripted = [*faults.sensors, *_stuck_on_path(faults.stuck_sensors, layout, world, random)]
    for ghost in faults.ghosts:
        when_s = times_s(ghost)
        places_m, tags = np.tile(ghost.place_m, (len(when_s), 1)), np.zeros(len(when_s), np.int64)
        readings = merge([readings, *(group.read(when_s, tags, places_m, random) for group in world.sensors)])
    readings = _with_outliers(readings, faults.outlier_share, world.sensors, random)
    for fault in scripted:
        node = node_index(layout, fault.node, "faults.sensors")
        group = world.sensors[layout.sensor[node]]
        during = (
            (readings.node == node) & (fault.at_s <= readings.time_s) & (readings.time_s <= fault.until_s)
        )
        biased = group.model.rounded(
            readings.value + fault.bias, readings.bearing_deg + fault.bearing_bias_deg
        )
        readings.value[during], readings.bearing_deg[during] = biased[0][during], biased[1][during]
        if fault.stuck:
            repeated = _repeated(readings, node, fault.at_s, times_s(fault), group, random)
            readings = merge([readings.take((~during).nonzero()[0]), repeated])
    return merge([readings])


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
    readings, truth = world.readings, world.truth
    stuck: dict[int, SensorFault] = {}
    for share in random.uniform(*STICKING_SPAN, min(count, len(layout.ids))):
        sound = ~np.isin(readings.node, list(stuck))
        if not sound.any():
            break
        times_s = readings.time_s[sound]
        at_s = float(times_s[np.abs(times_s - share * world.duration_s).argmin()])
        nodes = readings.node[sound][times_s == at_s]
        place_m = layout.xy_m[nodes[0]] if truth is None else truth.xy_m[np.abs(truth.time_s - at_s).argmin()]
        node = int(nodes[np.hypot(*(layout.xy_m[nodes] - place_m).T).argmin()])
        stuck[node] = SensorFault(node=int(layout.ids[node]), at_s=at_s, stuck=True)
    return list(stuck.values())


def _repeated(
    readings: Samples,
    node: int,
    from_s: float,
    times_s: np.ndarray,
    group: Sensors,
    random: np.random.Generator,
) -> Samples:
    """The node's last reading up to a time, or an arbitrary one if it has none, at each of the times."""
    earlier = ((readings.node == node) & (readings.time_s <= from_s)).nonzero()[0]
    nodes = np.array([node])
    last = Samples(np.zeros(1), nodes, np.zeros_like(nodes), *group.outliers(nodes, random))
    if len(earlier):
        last = readings.take(earlier[-1:])
    return last.take(np.zeros(len(times_s), np.int64))._replace(time_s=times_s)
