"""Turns READINGS reports into rows, following each tag on its own."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import decode_readings

from ...sensors.sensor import Sensor
from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rows import Row
from ...wire.format import WireFormat
from .evidence import Observation
from .filter import Motion
from .inbox import Inbox
from .mixture import Flags, Indices
from .sight import MOST_DETECTION, UNSTATED_DETECTION, Listeners
from .targets import Scene, Targets

MAX_TAGS = 1024


def too_many_tags() -> str:
    return f"a tag is not tracked, since the gateway follows at most {MAX_TAGS:,}"


class CentralTracker:
    def __init__(self, site: Site, layout: Layout, units: WireFormat, guard_ms: int) -> None:
        self.site = site
        self.units = units
        self.overflows: Counter[str] = Counter()
        self.inbox = Inbox(site, layout, units, guard_ms, self.overflows)
        self.follower = Follower(site, layout, np.arange(1, len(layout.ids)), self.overflows)

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind == READINGS:
            self.inbox.add(*decode_readings(payload, period), period)

    def rows(self, period: int) -> list[Row]:
        if not self.inbox.pending and not self.follower.targets:
            return []
        return self.follower.step(self.inbox.due(period), period * self.site.period_ms / 1000)


class Follower:
    """Every target that some of a site's nodes sense, on one plane."""

    def __init__(
        self,
        site: Site,
        layout: Layout,
        nodes: Indices,
        overflows: Counter[str],
        view: Callable[[complex], Flags] | None = None,
    ) -> None:
        """`nodes` are indices into the layout. For `view`, see `Listeners`."""
        sensors = [site.sensor_table[number] for number in layout.sensor[nodes]]
        everyone = Listeners(
            nodes,
            layout.xy_m[nodes, 0] + 1j * layout.xy_m[nodes, 1],
            np.array([sensor.reach_m for sensor in sensors]),
            np.array([_detection(sensor) for sensor in sensors]),
            view,
        )
        is_telling = np.array([sensor.detection is not None and sensor.sees_all_round for sensor in sensors])
        self.scene = Scene(
            Motion(site.period_s, site.motion.noise_m2_s3, site.motion.max_speed_m_s),
            everyone,
            everyone.take(is_telling),
            float(everyone.reach_m.max()),
            np.reshape(layout.field_m, (2, 2)),
        )
        placed = all(sensor.locates for sensor in sensors)
        self.anonymous_capacity = site.tracking.max_targets if placed else 1
        self.overflows = overflows
        self.targets: dict[int, Targets] = {}

    def step(self, by_tag: dict[int, list[Observation]], now_s: float) -> list[Row]:
        """The rows of the next period."""
        for tag in by_tag:
            if tag not in self.targets and len(self.targets) >= MAX_TAGS:
                self.overflows[too_many_tags()] += 1
            elif tag not in self.targets:
                capacity = 1 if tag else self.anonymous_capacity
                self.targets[tag] = Targets(self.scene, tag, capacity, self.overflows)
        rows = [
            row for tag, own in sorted(self.targets.items()) for row in own.step(by_tag.get(tag, []), now_s)
        ]
        # Anonymous targets stay, since they count the ids given out.
        self.targets = {tag: own for tag, own in self.targets.items() if own.tracks or not tag}
        return rows


def _detection(sensor: Sensor) -> float:
    """The chance that a target within reach gives a reading that arrives."""
    return min(sensor.detection or UNSTATED_DETECTION, MOST_DETECTION) * sensor.field_of_view_deg / 360
