"""What both LoRa radios share: back-off, and the duty cycle, which neither driver keeps by itself."""

import os
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

from .duty_limiter import DutyLimiter

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_POLL_MS = const(5)


class LoRaRadio:
    def __init__(self, config: "dict[str, Any]") -> None:
        self.config = config
        self.rssi_dbm = 0
        self.heard_ms = self._sent_ms = ticks_ms()
        self._limiter = DutyLimiter(config, ticks_ms())  # type: ignore[arg-type]
        self._turn_ms = None  # type: Any
        self.restart()

    def send(self, packet: bytes) -> bool:
        config = self.config
        now = ticks_ms()  # type: Any
        if self._limiter.wait_ms(len(packet), now) or self.busy():
            return False
        if self._turn_ms is None:
            self._turn_ms = ticks_add(now, os.urandom(1)[0] * config["backoff_ms"] // 256)
        if 0 < ticks_diff(self._turn_ms, now) <= config["backoff_ms"]:
            return False
        self._turn_ms = None
        # Paid first, since a driver may fail after the packet has gone out.
        self._limiter.pay(len(packet), now)
        if self.transmit(packet):
            return True
        self._limiter.refund(len(packet))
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
