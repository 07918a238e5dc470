"""Holds the readings of READINGS reports until their period is due."""

import math
from collections import Counter, defaultdict

from swarmtrack_protocol.periods import reading_period

from ...site.layout import Layout
from ...site.model import Site
from ...wire.format import WireFormat
from ...wire.units import angle_deg
from .evidence import Law, Observation

_LATE_PERIODS = 8  # an older reading says too little of the present
_EARLY_PERIODS = 4096
_MAX_PENDING = 200_000  # readings
_CLOCK_ERROR_S = 0.002

_Key = tuple[int, int, int, int, int]  # time_ms, node, tag, level and bearing


class Inbox:
    def __init__(
        self, site: Site, layout: Layout, units: WireFormat, guard_ms: int, overflows: Counter[str]
    ) -> None:
        self.period_ms = site.period_ms
        self.guard_ms = guard_ms
        self.overflows = overflows
        floor_m = units.unit_m + _CLOCK_ERROR_S * site.motion.max_speed_m_s / 3
        laws = [Law(sensor, floor_m, site.motion.noise_m2_s3) for sensor in site.sensor_table]
        self.nodes = {
            node: (laws[sensor], units.sensors[sensor], index, complex(x, y))
            for index, (node, sensor, (x, y)) in enumerate(
                zip(layout.ids.tolist(), layout.sensor.tolist(), layout.xy_m.tolist(), strict=True)
            )
            if node
        }
        self.pending: dict[_Key, None] = {}
        self.used: dict[int, set[_Key]] = {}  # by the period whose row they are due in

    def add(self, node: int, taken: int, readings: list[tuple[int, int, int, int]], period: int) -> None:
        """A node's readings of period `taken`, as in a READINGS report that arrived in `period`."""
        if node not in self.nodes:
            raise ValueError(f"readings from node {node}, which is not in the node list")
        if len(self.pending) >= _MAX_PENDING:
            self.overflows[f"readings are dropped, since only {_MAX_PENDING:,} can wait"] += len(readings)
        elif taken <= period + 1:
            for time_ms, tag, level, bearing in readings:
                self.pending[taken * self.period_ms + time_ms, node, tag, level, bearing] = None

    def due(self, period: int) -> dict[int, list[Observation]]:
        """The readings up to this period's time that no row has used yet, by tag."""
        period_ms = self.period_ms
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
