"""What both LoRa radios share: back-off, and the duty cycle, which neither driver keeps by itself.

A packet is paid for with waiting time, at prices that the host sets so that no hour holds more airtime than
the band allows. Credit starts at nothing, so restarting a board earns it none.
"""

import os
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_POLL_MS = const(5)


class LoRaRadio:
    def __init__(self, config: "dict[str, Any]") -> None:
        self.config = config
        self.rssi_dbm = self._credit_ms = 0
        self.heard_ms = self._sent_ms = self._credited_ms = ticks_ms()
        self._turn_ms = None  # type: Any
        self.restart()

    def send(self, packet: bytes) -> bool:
        config = self.config
        now = ticks_ms()
        earned_ms = ticks_diff(now, self._credited_ms) & 0x1FFFFFFF
        self._credit_ms = min(self._credit_ms + earned_ms, config["burst_ms"])
        self._credited_ms = now
        price_ms = config["packet_price_ms"] + config["byte_price_ms"] * len(packet)
        if self._credit_ms < min(price_ms, config["burst_ms"]) or self.busy():
            return False
        if self._turn_ms is None:
            self._turn_ms = ticks_add(now, os.urandom(1)[0] * config["backoff_ms"] >> 8)
        if 0 < ticks_diff(self._turn_ms, now) <= config["backoff_ms"]:
            return False
        self._turn_ms = None
        # Paid first, since a driver may fail after the packet has gone out.
        self._credit_ms -= price_ms
        if self.transmit(packet):
            return True
        self._credit_ms += price_ms
        return False

    def receive(self, delay_ms: int) -> "bytes | None":
        packet = self.poll()
        while delay_ms > 0 and not packet:
            sleep_ms(min(delay_ms, _POLL_MS))
            delay_ms -= _POLL_MS
            packet = self.poll()
        return packet

    def restart(self) -> None:
        raise NotImplementedError

    def busy(self) -> bool:
        raise NotImplementedError

    def transmit(self, packet: bytes) -> bool:
        """Start sending, unless the channel or the driver is taken."""
        raise NotImplementedError

    def poll(self) -> "bytes | None":
        raise NotImplementedError
