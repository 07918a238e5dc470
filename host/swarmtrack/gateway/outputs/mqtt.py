"""Positions, events and health over MQTT, with Home Assistant's discovery.

paho's own thread does the waiting, so a broker that is down or stalled costs the tracking nothing.
"""

import json
import os
import re
import sys
import threading
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from ... import __version__
from ...errors import InputError
from ...site import Layout, Site
from ..service import LISTENING, News
from ..storage.export import iso_time
from ..storage.track_csv import COLUMNS

PASSWORD_VARIABLE = "SWARMTRACK_MQTT_PASSWORD"
MAX_WAITING_EVENTS = 1000
MAX_ANNOUNCED_TARGETS = 256
HEALTH_EVERY_S = 60
PLAIN_PORT, TLS_PORT = 1883, 8883
KEEPALIVE_S = 30  # a broker declares a dead gateway offline after one and a half of these
MAX_RECONNECT_S = 30
CLOSING_S = 2  # for the last messages to leave
AWAY = "away"  # the zone of a target that is not tracked
NO_ZONE = "no zone"
_QUEUE_FULL = f"events are kept from MQTT, since only {MAX_WAITING_EVENTS:,} can wait for the broker"
_TOO_MANY_TARGETS = (
    f"a present target is withdrawn from MQTT, which is told of at most {MAX_ANNOUNCED_TARGETS}"
)


def slug(name: str) -> str:
    """A name as one level of a topic, and as part of an id. Different names stay different."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return plain if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}".lstrip("-")


def _whereabouts(zones: list[str] | None) -> str:
    zone = AWAY if zones is None else zones[-1] if zones else NO_ZONE
    return json.dumps({"zone": zone, "zones": zones or []})


class Publisher:
    def __init__(self, site: Site, layout: Layout, earlier_targets: Iterable[int] = ()) -> None:
        """A broker may still place `earlier_targets` in a zone, so they are declared away until seen."""
        assert site.mqtt
        self._options = options = site.mqtt
        self._device = slug(options.topic)
        self._status_topic = f"{options.topic}/status"
        self._zones = {zone.name: slug(zone.name) for zone in site.zones}
        self._names = dict(zip(layout.ids.tolist(), layout.names, strict=True))
        self._retained: dict[str, str] = {}  # the state, all of which goes to a broker on connecting
        self._lock = threading.Lock()
        self._targets = dict.fromkeys(earlier_targets)  # announced; the last seen is last
        self._present: dict[int, list[str]] | None = None
        self._health_due_s = float("-inf")
        self._trouble: str | None = None
        self.overflows: Counter[str] = Counter()

        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if options.username:
            client.username_pw_set(options.username, os.environ.get(PASSWORD_VARIABLE))
        if options.tls:
            try:
                client.tls_set(str(options.ca_file) if options.ca_file else None)
            except OSError as error:
                raise InputError(f"mqtt.ca_file: {options.ca_file}: {error.strerror}") from None
        client.will_set(self._status_topic, "offline", retain=True)
        client.max_queued_messages_set(MAX_WAITING_EVENTS)
        client.reconnect_delay_set(max_delay=MAX_RECONNECT_S)
        client.on_connect = self._on_connect
        client.on_message = self._on_left_over
        client.on_connect_fail = lambda *_: self._report("cannot reach the broker; trying again")
        client.on_disconnect = self._on_disconnect
        for name, level in self._zones.items():
            self._announce(
                "binary_sensor", f"zone/{level}", name, "{{ 'ON' if value_json.occupied else 'OFF' }}",
                device_class="occupancy",
            )  # fmt: skip
        for node, name in list(self._names.items())[1:]:
            self._announce(
                "sensor", f"node/{node}", f"Node {name or node} battery", "{{ value_json.battery_percent }}",
                device_class="battery", unit_of_measurement="%", entity_category="diagnostic",
            )  # fmt: skip
        self._own_topics = {
            *self._retained,
            *(f"{options.topic}/zone/{level}" for level in self._zones.values()),
            *(f"{options.topic}/node/{node}" for node in self._names),
        }
        port = options.port or (TLS_PORT if options.tls else PLAIN_PORT)
        client.connect_async(options.host, port, KEEPALIVE_S)
        client.loop_start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._retain(self._status_topic, "offline")
        self._client.disconnect()
        # Joining paho's thread would wait out a stalled broker.
        closing = threading.Thread(target=self._client.loop_stop, daemon=True)
        closing.start()
        closing.join(CLOSING_S)

    def tell(self, news: News) -> None:
        root = self._options.topic
        if news.zones != self._present:
            self._tell_zones(news.zones)
        # After an outage the sink's backlog arrives at once; only its newest rows are positions now.
        for final in news.track[-1:] if self._client.is_connected() else ():
            for row in final.rows:
                position = dict(
                    zip(COLUMNS, (final.time_s, *row[:8]), strict=True), utc=iso_time(final.utc_s)
                )
                self._client.publish(f"{root}/target/{row.target}/position", json.dumps(position))
        for event in news.events:
            if event.kind != "console":
                facts = {key: getattr(event, key) for key in ("kind", "text", "target", "node", "zone")}
                text = json.dumps({"time": event.time_s, "utc": iso_time(event.utc_s), **facts})
                if self._client.publish(f"{root}/event", text, qos=1).rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                    self.overflows[_QUEUE_FULL] += 1
        for node, health, silent, battery_low in news.nodes:
            state = {
                "name": self._names[node],
                "silent": silent,
                "battery_low": battery_low,
                "battery_percent": health and round(100 * health.battery),
                "parent": health and health.parent,
                "hops": health and health.hops,
                "heard_utc": health and iso_time(health.utc_s),
            }
            self._retain(f"{root}/node/{node}", json.dumps(state))
        # Without its sink a gateway knows nothing, and a room must not look empty for that.
        status = "online" if news.sink == LISTENING else "offline"
        time_s = news.time_s or 0
        if time_s >= self._health_due_s or status != self._retained.get(self._status_topic):
            self._health_due_s = time_s + HEALTH_EVERY_S
            self._retain(f"{root}/health", json.dumps({"sink": news.sink, **vars(news.counts)}))
            self._retain(self._status_topic, status)

    def _tell_zones(self, present: dict[int, list[str]]) -> None:
        root = self._options.topic
        for target in {*present, *(self._targets if self._present is None else self._present)}:
            self._meet(target)
            self._retain(f"{root}/target/{target}/zone", _whereabouts(present.get(target)))
        for name, level in self._zones.items():
            inside = sorted(target for target, zones in present.items() if name in zones)
            state = {"name": name, "occupied": bool(inside), "count": len(inside), "targets": inside}
            self._retain(f"{root}/zone/{level}", json.dumps(state))
        self._present = present
        if len(present) > MAX_ANNOUNCED_TARGETS:
            self.overflows[_TOO_MANY_TARGETS] += 1

    def _meet(self, target: int) -> None:
        self._targets.pop(target, None)
        self._targets[target] = None
        self._announce("sensor", f"target/{target}/zone", f"Target {target} zone", "{{ value_json.zone }}")
        if len(self._targets) > MAX_ANNOUNCED_TARGETS:
            oldest = next(iter(self._targets))
            del self._targets[oldest]
            self._retain(f"{self._options.topic}/target/{oldest}/zone", "")
            if self._options.discovery_topic:
                self._retain(self._config_topic("sensor", f"target/{oldest}/zone"), "")

    def _config_topic(self, component: str, subtopic: str) -> str:
        return (
            f"{self._options.discovery_topic}/{component}/{self._device}/{subtopic.replace('/', '_')}/config"
        )

    def _announce(self, component: str, subtopic: str, name: str, template: str, **more: str) -> None:
        if self._options.discovery_topic:
            config = {
                "name": name,
                "unique_id": f"{self._device}_{subtopic.replace('/', '_')}",
                "state_topic": f"{self._options.topic}/{subtopic}",
                "json_attributes_topic": f"{self._options.topic}/{subtopic}",
                "value_template": template,
                "availability_topic": self._status_topic,
                "device": {"identifiers": [self._device], "name": self._options.topic, "model": "swarmtrack"},
                "origin": {"name": "swarmtrack", "sw_version": __version__},
            }
            self._retain(self._config_topic(component, subtopic), json.dumps(config | more))

    def _retain(self, topic: str, text: str) -> None:
        """An empty text removes the topic."""
        with self._lock:
            if self._retained.get(topic) != text:
                self._retained[topic] = text
                if not text:
                    del self._retained[topic]
                if self._client.is_connected():
                    self._client.publish(topic, text, retain=True)

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._report(f"the broker refuses the connection: {reason}")
            return
        self._report(None)
        with self._lock:
            for topic, text in self._retained.items():
                client.publish(topic, text, retain=True)
        root, discovery = self._options.topic, self._options.discovery_topic
        watched = [f"{root}/zone/+", f"{root}/node/+", f"{root}/target/+/zone"]
        watched += [f"{discovery}/+/{self._device}/+/config"] if discovery else []
        client.subscribe([(topic, 0) for topic in watched])

    def _on_left_over(self, client: Client, _: Any, message: MQTTMessage) -> None:
        """Set right what the broker has kept from before: targets' places, and zones and nodes now gone."""
        topic = message.topic
        with self._lock:
            if not message.retain or topic in self._own_topics or topic in self._retained:
                return
            if topic.startswith(f"{self._options.topic}/target/"):
                client.publish(topic, _whereabouts(None), retain=True)
            elif not re.search(r"/target_\d+_zone/config$", topic):
                client.publish(topic, "", retain=True)

    def _on_disconnect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure and self._trouble is None:
            self._report("the connection is lost; trying again")

    def _report(self, trouble: str | None) -> None:
        if trouble != self._trouble or trouble is None:
            self._trouble = trouble
            print(f"MQTT {self._options.host}: {trouble or 'connected'}", file=sys.stderr)
