"""Turns rows and health reports into events that do not flap. No I/O, and no clock but the track's."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, Self

from ..site import Layout, Site
from .core import LIMIT_REACHED, PACKETS_DROPPED, Final, Health, Trouble, Update
from .events import Event
from .line.dating import Redating
from .overflows import overflow_texts
from .presence.state import Target
from .presence.targets import Presence

SILENT_AFTER_REPORTS = 2.5  # so that one lost health report raises no alarm
ROLL_CALLS = 20  # within that time, so that an alarm is hardly late
BATTERY_LOW = 0.15
BATTERY_GOOD = 0.3
WARN_AGAIN_S = 600  # of a trouble that lasts
_NODE_SETS = ("silent", "battery_low")
_TARGET_TABLES = ("targets", "gone_tags")


class NodeState(NamedTuple):
    node: int
    health: Health | None = None
    silent: bool = False
    battery_low: bool = False


@dataclass
class Memory:
    """What a watch must not forget when the gateway restarts, apart from the nodes' last health reports."""

    targets: dict[int, Target] = field(default_factory=dict)
    gone_tags: dict[int, Target] = field(default_factory=dict)
    silent: set[int] = field(default_factory=set)
    battery_low: set[int] = field(default_factory=set)
    warned_s: dict[str, float] = field(default_factory=dict)  # by the trouble's text
    listening_since_s: float | None = None
    next_roll_call_s: float | None = None
    edited_s: float | None = None  # when the site file last changed; a node never heard may be that new

    def plain(self) -> dict[str, Any]:
        nodes = {name: [*getattr(self, name)] for name in _NODE_SETS}
        targets = {
            name: {number: target.plain() for number, target in getattr(self, name).items()}
            for name in _TARGET_TABLES
        }
        return vars(self) | nodes | targets

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Self:
        nodes: dict[str, Any] = {name: set(plain.get(name, ())) for name in _NODE_SETS}
        targets: dict[str, Any] = {
            name: {int(number): Target.of(values) for number, values in plain.get(name, {}).items()}
            for name in _TARGET_TABLES
        }
        return cls(**plain | nodes | targets)


class Watch:
    def __init__(
        self, site: Site, layout: Layout, memory: Memory | None = None, health: Iterable[Health] = ()
    ) -> None:
        """`health` has the last report of each node that has made one."""
        self.names = dict(zip(layout.ids.tolist(), layout.names, strict=True))
        self.memory = memory = memory or Memory()
        self.targets = memory.targets
        self.presence = Presence(site, layout, memory.targets, memory.gone_tags)
        last = {report.node: report for report in health}
        self.nodes = {
            node: NodeState(node, last.get(node), node in memory.silent, node in memory.battery_low)
            for node in layout.ids[1:].tolist()
        }
        self.silent_after_s = SILENT_AFTER_REPORTS * site.health_s
        self.roll_call_every_s = self.silent_after_s / ROLL_CALLS

    def redate(self, redating: Redating) -> None:
        self.presence.redate(redating)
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
                self._on_period(entry, events)
            elif isinstance(entry, Health):
                self._on_health(entry, events)
            else:
                self._warn(entry, events)
        return events

    def _on_period(self, final: Final, events: list[Event]) -> None:
        events += self.presence.follow(final)
        time_s = final.time_s
        if self.memory.next_roll_call_s is None or time_s >= self.memory.next_roll_call_s:
            self.memory.next_roll_call_s = time_s + self.roll_call_every_s
            self._call_roll(final, events)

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
