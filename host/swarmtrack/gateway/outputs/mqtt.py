"""What is published over MQTT: positions, presence, events and health."""

import heapq
import json
import math
from collections import Counter
from typing import Any, Self

from ...site import Layout, Site
from ...site.names import tag_names
from ...site.rooms import AWAY_NAME
from ..core import Final
from ..events import Event
from ..presence.state import Whereabouts
from ..service import LISTENING, News
from ..storage.export import iso_time
from ..storage.track_csv import COLUMNS
from ..watch import NodeState
from . import home_assistant
from .broker import MAX_WAITING_EVENTS, OFFLINE, ONLINE, Broker
from .home_assistant import Entity, slug

MAX_ANNOUNCED_TARGETS = 256  # beside the named tags
HEALTH_EVERY_S = 60
PROBABILITY_DIGITS = 1  # Home Assistant records every change
NO_ZONE = "no zone"
NO_ROOM = "no room"
_OWN_SUBTOPICS = ("zone/+", "room/+", "node/+", "target/+/zone", "target/+/presence")
_QUEUE_FULL = f"events are kept from MQTT, since only {MAX_WAITING_EVENTS:,} can wait for the broker"
_TOO_MANY_TARGETS = (
    f"a present target is withdrawn from MQTT, which is told of at most {MAX_ANNOUNCED_TARGETS}"
)
_UNKNOWN = Whereabouts(None, tagged=False)


class Publisher:
    """It connects once it has been told the first news."""

    def __init__(self, site: Site, layout: Layout) -> None:
        assert site.mqtt
        self.overflows: Counter[str] = Counter()
        self._site = site
        self._options = options = site.mqtt
        self._root = root = options.topic
        self._tag_names = tag_names(site)
        self._node_names = dict(zip(layout.ids[1:].tolist(), layout.names[1:], strict=True))
        self._present: dict[int, Whereabouts] | None = None
        self._told: dict[int, Whereabouts] = {}
        self._topics_of: dict[int, list[str]] = {}  # retained, by target
        self._health_due_s = -math.inf
        own_filters = [f"{root}/{subtopic}" for subtopic in _OWN_SUBTOPICS]
        self._broker = Broker(options, own_filters + home_assistant.own_filters(options), self._last_word)
        entities = [entity for zone in site.zones for entity in home_assistant.zone_entities(zone.name)]
        entities += [entity for room in site.rooms for entity in home_assistant.room_entities(room.name)]
        for (node, name), battery_j in zip(
            self._node_names.items(), layout.stated_battery_j[1:], strict=True
        ):
            entities += [] if math.isinf(battery_j) else home_assistant.node_entities(node, name)
        for topic, text in self._announcements(entities).items():
            self._broker.retain(topic, text)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._broker.close()

    def tell(self, news: News) -> None:
        targets = {number: _lasting_part(each) for number, each in news.targets.items()}
        self._tell_targets({number: targets[number] for number in self._announced(news.targets)})
        self._tell_places({number: each for number, each in sorted(targets.items()) if each.is_present})
        # After an outage the sink's backlog arrives at once; only its newest rows are positions now.
        if news.track and self._broker.is_connected:
            self._tell_positions(news.track[-1])
        for event in news.events:
            if event.kind != "console":
                self._tell_event(event)
        for state in news.nodes:
            self._tell_node(state)
        self._tell_health(news)
        self._broker.start()

    def _announced(self, targets: dict[int, Whereabouts]) -> list[int]:
        """The named tags, and of the others those seen last."""
        others = [number for number, each in targets.items() if not each.name]
        if len(others) <= MAX_ANNOUNCED_TARGETS:
            return [*targets]
        if sum(targets[number].is_present for number in others) > MAX_ANNOUNCED_TARGETS:
            self.overflows[_TOO_MANY_TARGETS] += 1
        latest = heapq.nlargest(
            MAX_ANNOUNCED_TARGETS, others, lambda n: (targets[n].is_present, targets[n].seen_s or 0)
        )
        return [*self._tag_names, *latest]

    def _tell_targets(self, targets: dict[int, Whereabouts]) -> None:
        """An anonymous target has no entity, and nothing of it is retained once it has gone."""
        for number in self._told.keys() - targets.keys():
            for topic in self._topics_of.pop(number):
                self._broker.withdraw(topic)
        for number, target in targets.items():
            if target != self._told.get(number):
                entities = (
                    home_assistant.tag_entities(self._site, number, target.name) if target.tagged else []
                )
                texts = self._announcements(entities) | {
                    f"{self._root}/target/{number}/{level}": text for level, text in _payloads(target).items()
                }
                self._topics_of[number] = [*texts]
                for topic, text in texts.items():
                    self._broker.retain(topic, text)
        self._told = targets

    def _tell_places(self, present: dict[int, Whereabouts]) -> None:
        if present != self._present:
            self._present = present
            for zone in self._site.zones:
                self._tell_place(
                    "zone", zone.name, [n for n, each in present.items() if zone.name in each.zones]
                )
            for room in self._site.rooms:
                self._tell_place(
                    "room", room.name, [n for n, each in present.items() if room.name == each.room]
                )

    def _tell_place(self, kind: str, name: str, inside: list[int]) -> None:
        names = [self._tag_names[number] for number in inside if number in self._tag_names]
        state = {
            "name": name,
            "occupied": bool(inside),
            "count": len(inside),
            "targets": inside,
            "names": names,
        }
        self._retain(f"{kind}/{slug(name)}", state)

    def _tell_positions(self, final: Final) -> None:
        for row in final.rows:
            if row.has_place and not row.gone_out:
                position: dict[str, Any] = dict(zip(COLUMNS, (final.time_s, *row[:8]), strict=True))
                position |= {"utc": iso_time(final.utc_s), "name": self._tag_names.get(row.target)}
                self._broker.send(f"{self._root}/target/{row.target}/position", json.dumps(position))

    def _tell_event(self, event: Event) -> None:
        facts = {key: getattr(event, key) for key in ("kind", "text", "target", "node", "zone", "room")}
        name = None if event.target is None else self._tag_names.get(event.target)
        text = json.dumps({"time": event.time_s, "utc": iso_time(event.utc_s), **facts, "name": name})
        if not self._broker.deliver(f"{self._root}/event", text):
            self.overflows[_QUEUE_FULL] += 1

    def _tell_node(self, state: NodeState) -> None:
        health = state.health
        facts = {
            "name": self._node_names[state.node],
            "silent": state.silent,
            "battery_low": state.battery_low,
            "battery_percent": health and round(100 * health.battery),
            "parent": health and health.parent,
            "hops": health and health.hops,
            "heard_utc": health and iso_time(health.utc_s),
        }
        self._retain(f"node/{state.node}", facts)

    def _tell_health(self, news: News) -> None:
        # Without its sink a gateway knows nothing, and a room must not look empty for that.
        status = ONLINE if news.sink == LISTENING else OFFLINE
        broker, time_s = self._broker, news.time_s or 0
        if time_s >= self._health_due_s or status != broker.retained.get(broker.status_topic):
            self._health_due_s = time_s + HEALTH_EVERY_S
            self._retain("health", {"sink": news.sink, **vars(news.counts)})
            broker.retain(broker.status_topic, status)

    def _retain(self, subtopic: str, facts: dict[str, Any]) -> None:
        self._broker.retain(f"{self._root}/{subtopic}", json.dumps(facts))

    def _announcements(self, entities: list[Entity]) -> dict[str, str]:
        return home_assistant.announcements(self._options, self._broker.status_topic, entities)

    def _last_word(self, topic: str) -> str | None:
        is_of_target = topic.startswith(f"{self._root}/target/")
        return _payloads(_UNKNOWN).get(topic.rpartition("/")[2]) if is_of_target else None


def _lasting_part(target: Whereabouts) -> Whereabouts:
    """Without what changes in every period."""
    probability = target.room_probability and round(target.room_probability, PROBABILITY_DIGITS)
    return target._replace(room_probability=probability, seen_s=None, seen_utc_s=None)


def _payloads(target: Whereabouts) -> dict[str, str]:
    """By the last level of the topic."""
    zone = target.zones[-1] if target.zones else NO_ZONE
    presence = {
        "name": target.name,
        "present": target.is_present,
        "state": target.state,
        "room": target.room or NO_ROOM if target.is_present else AWAY_NAME,
        "room_probability": target.room_probability,
        "floor": target.floor,
    }
    return {
        "zone": json.dumps({"zone": zone if target.is_present else AWAY_NAME, "zones": target.zones}),
        "presence": json.dumps(presence),
    }
