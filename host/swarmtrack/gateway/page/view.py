"""What the live page is sent, as JSON values."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from ...site import Layout, Site
from ...tracking.rows import Cloud
from ..service import RECENT_EVENTS, News
from ..watch import NodeState

TRAIL_PERIODS = 60

Message = dict[str, Any]


def site_message(site: Site, layout: Layout) -> Message:
    return {
        "scheme": site.scheme,
        "period_s": site.period_s,
        "trail_s": TRAIL_PERIODS * site.period_s,
        "field_m": layout.field_m,
        "plan_m": (site.map.plan_m or layout.field_m) if site.map.plan else None,
        "zones": [zone.model_dump() for zone in site.zones],
        "nodes": list(zip(layout.ids.tolist(), layout.names, *layout.xy_m.T.round(3).tolist(), strict=True)),
    }


def news_message(news: News) -> Message:
    message: Message = {
        "time_s": news.time_s,
        "utc_s": news.utc_s,
        "sink": news.sink,
        "counts": vars(news.counts),
        "zones": news.zones,
        "nodes": [_node(state) for state in news.nodes],
        "events": [event._asdict() for event in news.events[-RECENT_EVENTS:]],
        "rows": [(final.time_s, *row[:8]) for final in news.track[-TRAIL_PERIODS:] for row in final.rows],
    }
    if news.redated_log is not None:
        message["redated_log"] = [event._asdict() for event in news.redated_log]
    if news.track:
        newest = news.track[-1]
        message["final_s"] = newest.time_s
        message["clouds"] = {row.target: _cloud(row.cloud) for row in newest.rows if row.cloud}
    return message


def _node(state: NodeState) -> Message:
    known = {"node": state.node, "silent": state.silent, "battery_low": state.battery_low}
    return known | state.health._asdict() if state.health else known


def _cloud(cloud: Cloud) -> Message:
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
