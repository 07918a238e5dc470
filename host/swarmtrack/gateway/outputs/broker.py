"""The connection to an MQTT broker, whose retained topics are kept equal to a table.

paho's own thread does the waiting, so a broker that is down or stalled costs the tracking nothing.
"""

import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from ...errors import InputError
from ...site.outputs import Mqtt

PASSWORD_VARIABLE = "SWARMTRACK_MQTT_PASSWORD"
MAX_WAITING_EVENTS = 1000
PLAIN_PORT, TLS_PORT = 1883, 8883
KEEPALIVE_S = 30  # a broker declares a dead gateway offline after one and a half of these
MAX_RECONNECT_S = 30
CLOSING_S = 2  # for the last messages to leave
ONLINE, OFFLINE = "online", "offline"


class Broker:
    def __init__(self, options: Mqtt, own_filters: list[str], last_word: Callable[[str], str | None]) -> None:
        """What the broker holds under `own_filters`, and the table does not, is withdrawn.

        `last_word` gives for a withdrawn topic what its subscribers are then told, if anything.
        """
        self.status_topic = f"{options.topic}/status"
        self.retained: dict[str, str] = {}  # all of which goes to the broker on connecting
        self._options = options
        self._own_filters = own_filters
        self._last_word = last_word
        self._lock = threading.Lock()
        self._trouble: str | None = None
        self._is_started = False
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if options.username:
            client.username_pw_set(options.username, os.environ.get(PASSWORD_VARIABLE))
        if options.tls:
            try:
                client.tls_set(str(options.ca_file) if options.ca_file else None)
            except OSError as error:
                raise InputError(f"mqtt.ca_file: {options.ca_file}: {error.strerror}") from None
        client.will_set(self.status_topic, OFFLINE, retain=True)
        client.max_queued_messages_set(MAX_WAITING_EVENTS)
        client.reconnect_delay_set(max_delay=MAX_RECONNECT_S)
        client.on_connect = self._on_connect
        client.on_message = self._on_left_over
        client.on_connect_fail = lambda *_: self._report("cannot reach the broker; trying again")
        client.on_disconnect = self._on_disconnect

    def start(self) -> None:
        """Once the table is whole, so that nothing is withdrawn only to be announced again."""
        if not self._is_started:
            self._is_started, options = True, self._options
            port = options.port or (TLS_PORT if options.tls else PLAIN_PORT)
            self._client.connect_async(options.host, port, KEEPALIVE_S)
            self._client.loop_start()

    def close(self) -> None:
        self.retain(self.status_topic, OFFLINE)
        self._client.disconnect()
        # Joining paho's thread would wait out a stalled broker.
        closing = threading.Thread(target=self._client.loop_stop, daemon=True)
        closing.start()
        closing.join(CLOSING_S)

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    def send(self, topic: str, text: str) -> None:
        self._client.publish(topic, text)

    def deliver(self, topic: str, text: str) -> bool:
        """At least once, whenever the broker is there. False if too many are waiting."""
        return self._client.publish(topic, text, qos=1).rc != MQTTErrorCode.MQTT_ERR_QUEUE_SIZE

    def retain(self, topic: str, text: str) -> None:
        with self._lock:
            if self.retained.get(topic) != text:
                self.retained[topic] = text
                if self.is_connected:
                    self._client.publish(topic, text, retain=True)

    def withdraw(self, topic: str) -> None:
        with self._lock:
            if self.retained.pop(topic, None) and self.is_connected:
                self._erase(topic)

    def _erase(self, topic: str) -> None:
        self._client.publish(topic, "", retain=True)
        if text := self._last_word(topic):
            self._client.publish(topic, text)

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            self._report(f"the broker refuses the connection: {reason}")
            return
        self._report(None)
        with self._lock:
            for topic, text in self.retained.items():
                client.publish(topic, text, retain=True)
        client.subscribe([(topic, 0) for topic in self._own_filters])

    def _on_left_over(self, client: Client, _: Any, message: MQTTMessage) -> None:
        with self._lock:
            if message.retain and message.topic not in self.retained:
                self._erase(message.topic)

    def _on_disconnect(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure and self._trouble is None:
            self._report("the connection is lost; trying again")

    def _report(self, trouble: str | None) -> None:
        if trouble != self._trouble or trouble is None:
            self._trouble = trouble
            print(f"MQTT {self._options.host}: {trouble or 'connected'}", file=sys.stderr)
