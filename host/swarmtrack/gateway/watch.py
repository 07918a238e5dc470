"""Turns rows and health reports into events that do not flap. No I/O, and no clock but the track's."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, Self

from ..site import Layout, Site
from ..site.outputs import Zone
from ..tracking.rows import Row
from .core import LIMIT_REACHED, PACKETS_DROPPED, Final, Health, Trouble, Update
from .line.dating import Redating
from .overflows import overflow_texts

LOST_AFTER_S = 3.0
LOST_AFTER_PERIODS = 3
LEAVE_SIGMAS = 1.5
SILENT_AFTER_REPORTS = 2.5  # so that one lost health report raises no alarm
ROLL_CALLS = 20  # within that time, so that an alarm is hardly late
BATTERY_LOW = 0.15
BATTERY_GOOD = 0.3
WARN_AGAIN_S = 600  # of a trouble that lasts


class Event(NamedTuple):
    time_s: float | None
    utc_s: float | None
    kind: str
    text: str
    target: int | None = None
    node: int | None = None
    zone: str | None = None


class NodeState(NamedTuple):
    node: int
    health: Health | None = None
    silent: bool = False
    battery_low: bool = False


@dataclass(slots=True)
class Target:
    seen_s: float
    zones: list[str] = field(default_factory=list)  # in order of entry
    crossed_s: dict[str, float] = field(default_factory=dict)  # since when it seems to be on the other side


@dataclass
class Memory:
    """What a watch must not forget when the gateway restarts, apart from the nodes' last health reports."""

    targets: dict[int, Target] = field(default_factory=dict)
    silent: set[int] = field(default_factory=set)
    battery_low: set[int] = field(default_factory=set)
    warned_s: dict[str, float] = field(default_factory=dict)  # by the trouble's text
    listening_since_s: float | None = None
    next_roll_call_s: float | None = None
    edited_s: float | None = None  # when the site file last changed; a node never heard may be that new

    def plain(self) -> dict[str, Any]:
        targets = {number: (each.seen_s, each.zones, each.crossed_s) for number, each in self.targets.items()}
        return vars(self) | {"targets": targets, "silent": [*self.silent], "battery_low": [*self.battery_low]}

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Self:
        targets = {int(number): Target(*values) for number, values in plain.get("targets", {}).items()}
        nodes: dict[str, Any] = {name: set(plain.get(name, ())) for name in ("silent", "battery_low")}
        return cls(**{**plain, **nodes, "targets": targets})


def distance_outside_m(zone: Zone, x: float, y: float) -> float:
    """How far a point is from a zone; 0 inside it."""
    if zone.corners_m is None:
        assert zone.centre_m is not None and zone.radius_m is not None
        return max(0.0, math.dist((x, y), zone.centre_m) - zone.radius_m)
    inside = False
    nearest_m = math.inf
    x0, y0 = zone.corners_m[-1]
    for x1, y1 in zone.corners_m:
        dx, dy = x1 - x0, y1 - y0
        if (y0 > y) != (y1 > y) and x < x0 + dx * (y - y0) / dy:
            inside = not inside
        along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)))
        nearest_m = min(nearest_m, math.hypot(x - x0 - along * dx, y - y0 - along * dy))
        x0, y0 = x1, y1
    return 0.0 if inside else nearest_m


class Watch:
    def __init__(
        self, site: Site, layout: Layout, memory: Memory | None = None, health: Iterable[Health] = ()
    ) -> None:
        """`health` has the last report of each node that has made one."""
        self.zones = site.zones
        self.names = dict(zip(layout.ids.tolist(), layout.names, strict=True))
        self.memory = memory = memory or Memory()
        self.targets = memory.targets
        last = {report.node: report for report in health}
        self.nodes = {
            node: NodeState(node, last.get(node), node in memory.silent, node in memory.battery_low)
            for node in layout.ids[1:].tolist()
        }
        self.lost_after_s = max(LOST_AFTER_S, LOST_AFTER_PERIODS * site.period_s)
        self.silent_after_s = SILENT_AFTER_REPORTS * site.nodes.health_s
        self.roll_call_every_s = self.silent_after_s / ROLL_CALLS

    def leave_removed_zones(self, now: Final) -> list[Event]:
        """After an edit of the site file."""
        events, names = [], {zone.name for zone in self.zones}
        for number, target in self.targets.items():
            events += [
                _crossing(now, number, zone, entered=False) for zone in target.zones if zone not in names
            ]
            target.zones = [zone for zone in target.zones if zone in names]
        return events

    def redate(self, redating: Redating) -> None:
        for node, state in self.nodes.items():
            if state.health and state.health.utc_s is not None and state.health.utc_s > redating.after_s:
                health = state.health._replace(utc_s=state.health.utc_s + redating.shift_s)
                self.nodes[node] = state._replace(health=health)

    def observe(self, update: Update) -> list[Event]:
        events: list[Event] = []
        for start_s, end_s in update.outages_s:
            # Nodes are not to blame for reports that the sink was not there to take.
            if end_s - start_s > self.roll_call_every_s:
                self.memory.listening_since_s = end_s
        entries: Iterable[Final | Health | Trouble] = update.track
        if update.health or update.troubles:
            entries = heapq.merge(update.health, update.troubles, entries, key=attrgetter("time_s"))
        for entry in entries:
            if isinstance(entry, Final):
                self._on_period(entry, entry.time_s in update.ends_s, events)
            elif isinstance(entry, Health):
                self._on_health(entry, events)
            else:
                self._warn(entry, events)
        return events

    def _on_period(self, final: Final, is_last: bool, events: list[Event]) -> None:
        time_s, utc_s = final.time_s, final.utc_s
        for row in final.rows:
            target = self.targets.get(row.target)
            if target is None:
                target = self.targets[row.target] = Target(time_s)
                events.append(Event(time_s, utc_s, "target found", f"target {row.target} found", row.target))
            target.seen_s = time_s
            for zone in self.zones:
                self._follow(zone, target, row, final, events)
        if is_last or len(self.targets) > len(final.rows):
            for number, target in list(self.targets.items()):
                if is_last or time_s - target.seen_s >= self.lost_after_s - 1e-6:
                    del self.targets[number]
                    events.extend(_crossing(final, number, zone, entered=False) for zone in target.zones)
                    events.append(Event(time_s, utc_s, "target lost", f"target {number} lost", number))
        if self.memory.next_roll_call_s is None or time_s >= self.memory.next_roll_call_s:
            self.memory.next_roll_call_s = time_s + self.roll_call_every_s
            self._call_roll(final, events)

    def _follow(self, zone: Zone, target: Target, row: Row, final: Final, events: list[Event]) -> None:
        outside_m = distance_outside_m(zone, row.x, row.y)
        was_inside = zone.name in target.zones
        if was_inside:
            crossed = outside_m > max(zone.margin_m, LEAVE_SIGMAS * math.sqrt(abs(row.sxx + row.syy) / 2))
        else:
            crossed = outside_m == 0
        if not crossed:
            target.crossed_s.pop(zone.name, None)
        elif final.time_s - target.crossed_s.setdefault(zone.name, final.time_s) >= zone.dwell_s - 1e-6:
            del target.crossed_s[zone.name]
            (target.zones.remove if was_inside else target.zones.append)(zone.name)
            events.append(_crossing(final, row.target, zone.name, entered=not was_inside))

    def _call_roll(self, final: Final, events: list[Event]) -> None:
        due_s = final.time_s - self.silent_after_s
        if self.memory.listening_since_s is not None and self.memory.listening_since_s > due_s:
            return
        are_all_due = self.memory.edited_s is None or self.memory.edited_s <= due_s
        for node, state in self.nodes.items():
            if not state.silent and (state.health.time_s < due_s if state.health else are_all_due):
                self.nodes[node] = state._replace(silent=True)
                self.memory.silent.add(node)
                events.append(self._node_event(final, node, "node silent", "is silent"))

    def _on_health(self, health: Health, events: list[Event]) -> None:
        before = self.nodes.get(health.node)
        if before is None:
            return
        low = health.battery < (BATTERY_GOOD if before.battery_low else BATTERY_LOW)
        self.nodes[health.node] = NodeState(health.node, health, silent=False, battery_low=low)
        if before.silent:
            self.memory.silent.remove(health.node)
            events.append(self._node_event(health, health.node, "node back", "is back"))
        if low != before.battery_low:
            self.memory.battery_low ^= {health.node}
            kind = "battery low" if low else "battery good"
            events.append(
                self._node_event(health, health.node, kind, f"has {health.battery:.0%} of its battery")
            )
        troubles = [(LIMIT_REACHED, text) for text in overflow_texts(health.overflows)]
        last = before.health
        if health.dropped > (last.dropped if last and last.boots == health.boots else 0):
            troubles.append((PACKETS_DROPPED, "has had to drop radio packets: it has more than it can send"))
        for kind, text in troubles:
            self._warn(
                Trouble(health.time_s, health.utc_s, kind, self._about(health.node, text), health.node),
                events,
            )

    def _warn(self, trouble: Trouble, events: list[Event]) -> None:
        memory, since_s = self.memory, trouble.time_s - WARN_AGAIN_S
        if memory.warned_s.get(trouble.text, -math.inf) <= since_s:
            memory.warned_s = {text: time_s for text, time_s in memory.warned_s.items() if time_s > since_s}
            memory.warned_s[trouble.text] = trouble.time_s
            events.append(Event(trouble.time_s, trouble.utc_s, trouble.kind, trouble.text, node=trouble.node))

    def _about(self, node: int, text: str) -> str:
        return f"node {self.names[node] or node} {text}"

    def _node_event(self, when: Final | Health, node: int, kind: str, text: str) -> Event:
        return Event(when.time_s, when.utc_s, kind, self._about(node, text), node=node)


def _crossing(final: Final, target: int, zone: str, entered: bool) -> Event:
    kind, verb = ("zone enter", "entered") if entered else ("zone leave", "left")
    return Event(final.time_s, final.utc_s, kind, f"target {target} {verb} {zone}", target, zone=zone)
