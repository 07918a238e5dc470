"""What the live page is sent, as JSON values. Each message holds only what has changed."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...tracking.rows import Cloud
from .. import events as kinds
from ..presence.state import State
from ..rollout import Progress
from ..service import RECENT_EVENTS, News
from ..storage.stays import Stay
from ..watch import NodeState
from .drawing import Message

TRAIL_PERIODS = 60


class Presence(NamedTuple):
    """Where one target is, now or at a moment of history."""

    target: int
    is_present: bool
    is_heard: bool
    seen_s: float | None
    room: str | None = None
    probability: float | None = None
    zones: Sequence[str] = ()
    since_s: float | None = None  # when it came into its room
    went_out: bool = False


class Teller:
    """Turns news into messages. A row is [time, target, x, y, vx, vy, sxx, sxy, syy, floor]."""

    def __init__(self, lasting: Iterable[Stay]) -> None:
        self._since_s = {stay.target: stay.from_s for stay in lasting if stay.kind == "room"}
        self._told: Message = {}

    def message(self, news: News) -> Message:
        for event in news.events:
            if event.kind == kinds.ROOM_ENTER and event.target is not None and event.time_s is not None:
                self._since_s[event.target] = event.time_s
        self._since_s = {target: since_s for target, since_s in self._since_s.items() if target in news.zones}
        message: Message = {
            "time_s": news.time_s,
            "utc_s": news.utc_s,
            "counts": vars(news.counts),
            "nodes": [_node(state) for state in news.nodes],
            "events": [event._asdict() for event in news.events[-RECENT_EVENTS:]],
            "rows": [
                (final.time_s, *row[:8], row.floor)
                for final in news.track[-TRAIL_PERIODS:]
                for row in final.rows
                if row.has_place and not row.gone_out
            ],
        }
        state = {
            "presence": [each._asdict() for each in self._presence(news)],
            "update": _update(news.update),
        }
        message |= {name: value for name, value in state.items() if self._told.get(name) != value}
        self._told = state
        if news.redated_log is not None:
            message["redated_log"] = [event._asdict() for event in news.redated_log]
        if news.track:
            newest = news.track[-1]
            message["final_s"] = newest.time_s
            message["clouds"] = {row.target: cloud_message(row.cloud) for row in newest.rows if row.cloud}
        return message

    def _presence(self, news: News) -> list[Presence]:
        return [
            Presence(
                target,
                known.is_present,
                known.state == State.HEARD,
                known.seen_s,
                known.room,
                known.room_probability,
                known.zones,
                self._since_s.get(target),
                known.state == State.OUT,
            )
            for target, known in news.targets.items()
            if known.is_present or known.name
        ]


def stored_rows(rows: Iterable[Sequence[Any]], ground_floor: int) -> list[Sequence[Any]]:
    """As in messages, from those of the database with their rooms."""
    return [(*row[:9], ground_floor if row[-1] is None else row[-1]) for row in rows if row[2] is not None]


def _update(progress: Progress | None) -> Message | None:
    if progress is None:
        return None
    standings = {board: str(standing) for board, standing in progress.standings.items()}
    return {"number": progress.number, "state": progress.state, "standings": standings}


def _node(state: NodeState) -> Message:
    known = {"node": state.node, "silent": state.silent, "battery_low": state.battery_low}
    return known | state.health._asdict() if state.health else known


def cloud_message(cloud: Cloud) -> Message:
    return {
        "points": [[float(x), float(y)] for x, y in cloud.points],
        "contour": [[float(x), float(y)] for x, y in cloud.contour],
        "shares": list(map(float, cloud.shares)),
        "bound_m": list(map(float, cloud.bound_m)),
    }


class View:
    """The sum of all messages so far, for a viewer who has just come."""

    def __init__(self, trail_s: float) -> None:
        self.latest: Message = {}
        self.nodes: dict[int, Message] = {}
        self._trail_s = trail_s
        self._events: deque[Message] = deque(maxlen=RECENT_EVENTS)
        self._rows: deque[Sequence[Any]] = deque()

    def add(self, message: Message) -> None:
        self.latest |= message
        if "redated_log" in message:
            self._events = deque(self.latest.pop("redated_log"), RECENT_EVENTS)
        self.nodes.update((node["node"], node) for node in message.get("nodes", ()))
        self._events.extend(message.get("events", ()))
        self._rows.extend(message.get("rows", ()))
        while self._rows and self._rows[0][0] < self.latest.get("final_s", -math.inf) - self._trail_s:
            self._rows.popleft()

    def whole(self) -> Message:
        lists = {"nodes": self.nodes.values(), "events": self._events, "rows": self._rows}
        return self.latest | {name: list(values) for name, values in lists.items()}
