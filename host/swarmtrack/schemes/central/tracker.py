"""Turns READINGS reports into rows, following each tag on its own."""

import math
from collections import Counter, defaultdict

import numpy as np

from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import decode_readings
from swarmtrack_protocol.periods import reading_period

from ...sensors.sensor import Sensor
from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rows import Row
from ...wire.format import WireFormat
from ...wire.units import angle_deg
from .evidence import Law, Observation
from .filter import Motion
from .sight import MOST_DETECTION, UNSTATED_DETECTION, Listeners
from .targets import Scene, Targets

_LATE_PERIODS = 8  # an older reading says too little of the present
_EARLY_PERIODS = 4096
_MAX_PENDING = 200_000  # readings
_MAX_TAGS = 1024
_CLOCK_ERROR_S = 0.002


class CentralTracker:
    def __init__(self, site: Site, layout: Layout, units: WireFormat, guard_ms: int) -> None:
        self.site = site
        self.units = units
        self.guard_ms = guard_ms
        table = site.sensor_table
        motion = site.motion
        floor_m = units.unit_m + _CLOCK_ERROR_S * motion.max_speed_m_s / 3
        laws = [Law(sensor, floor_m, motion.noise_m2_s3) for sensor in table]
        self.nodes = {
            node: (laws[sensor], units.sensors[sensor], index, complex(x, y))
            for index, (node, sensor, (x, y)) in enumerate(
                zip(layout.ids.tolist(), layout.sensor.tolist(), layout.xy_m.tolist(), strict=True)
            )
            if node
        }
        sensors = [table[number] for number in layout.sensor[1:]]
        everyone = Listeners(
            np.arange(1, len(layout.ids)),
            layout.xy_m[1:, 0] + 1j * layout.xy_m[1:, 1],
            np.array([sensor.reach_m for sensor in sensors]),
            np.array([_detection(sensor) for sensor in sensors]),
        )
        is_telling = np.array([sensor.detection is not None and sensor.sees_all_round for sensor in sensors])
        self.scene = Scene(
            Motion(site.period_s, motion.noise_m2_s3, motion.max_speed_m_s),
            everyone,
            everyone.take(is_telling),
            float(everyone.reach_m.max()),
            np.reshape(layout.field_m, (2, 2)),
        )
        placed = all(sensor.locates for sensor in sensors)
        self.anonymous_capacity = site.tracking.max_targets if placed else 1
        self.pending: dict[tuple[int, int, int, int, int], None] = {}  # (time_ms, node, tag, level, bearing)
        self.used: dict[
            int, set[tuple[int, int, int, int, int]]
        ] = {}  # by the period whose row they are due in
        self.targets: dict[int, Targets] = {}
        self.overflows: Counter[str] = Counter()

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != READINGS:
            return
        node, taken, readings = decode_readings(payload, period)
        self.add(node, taken, readings, period)

    def add(self, node: int, taken: int, readings: list[tuple[int, int, int, int]], period: int) -> None:
        """A node's readings of period `taken`, as in a READINGS report that arrived in `period`."""
        if node not in self.nodes:
            raise ValueError(f"readings from node {node}, which is not in the node list")
        if len(self.pending) >= _MAX_PENDING:
            self.overflows[f"readings are dropped, since only {_MAX_PENDING:,} can wait"] += len(readings)
        elif taken <= period + 1:
            for time_ms, tag, level, bearing in readings:
                self.pending[taken * self.site.period_ms + time_ms, node, tag, level, bearing] = None

    def rows(self, period: int) -> list[Row]:
        if not self.pending and not self.targets:
            return []
        by_tag = self._due(period)
        for tag in by_tag:
            if tag not in self.targets and len(self.targets) >= _MAX_TAGS:
                self.overflows[f"a tag is not tracked, since the gateway follows at most {_MAX_TAGS:,}"] += 1
            elif tag not in self.targets:
                capacity = 1 if tag else self.anonymous_capacity
                self.targets[tag] = Targets(self.scene, tag, capacity, self.overflows)
        now_s = period * self.site.period_ms / 1000
        rows = [
            row for tag, own in sorted(self.targets.items()) for row in own.step(by_tag.get(tag, []), now_s)
        ]
        # Anonymous targets stay, since they count the ids given out.
        self.targets = {tag: own for tag, own in self.targets.items() if own.tracks or not tag}
        return rows

    def _due(self, period: int) -> dict[int, list[Observation]]:
        """The readings up to this period's time that no row has used yet, by tag."""
        period_ms = self.site.period_ms
        self.used = {due: keys for due, keys in self.used.items() if 0 <= period - due <= _LATE_PERIODS}
        by_tag = defaultdict(list)
        for key in sorted(self.pending):
            time_ms, node, tag, level, bearing = key
            due = reading_period(*divmod(time_ms, period_ms), self.guard_ms)
            if period < due <= period + _EARLY_PERIODS:
                continue
            del self.pending[key]
            if 0 <= period - due <= _LATE_PERIODS and key not in self.used.setdefault(due, set()):
                self.used[due].add(key)
                law, scale, index, place = self.nodes[node]
                bearing_rad = math.radians(angle_deg(bearing))
                by_tag[tag].append(
                    Observation(index, time_ms / 1000, place, law, scale.value(level), bearing_rad)
                )
        return by_tag


def _detection(sensor: Sensor) -> float:
    """The chance that a target within reach gives a reading that arrives."""
    return min(sensor.detection or UNSTATED_DETECTION, MOST_DETECTION) * sensor.field_of_view_deg / 360
