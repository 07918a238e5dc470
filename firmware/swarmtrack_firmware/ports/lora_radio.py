"""What both LoRa radios share: back-off, and the duty cycle, which neither driver keeps by itself."""

import os
from time import ticks_add, ticks_diff, ticks_ms

from swarmtrack_protocol.native import const

from .duty_limiter import DutyLimiter

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


class LoRaRadio:
    def __init__(self, config: "dict[str, Any]") -> None:
        self.config = config
        self.rssi_dbm = 0
        self.heard_ms = self._sent_ms = ticks_ms()
        self.limiter = DutyLimiter(config, ticks_ms())  # type: ignore[arg-type]
        self._turn_ms = None  # type: Any
        self.restart()

    def send(self, packet: bytes) -> bool:
        config = self.config
        now = ticks_ms()  # type: Any
        if self.limiter.wait_ms(len(packet), now) or self.busy():
            return False
        if self._turn_ms is None:
            self._turn_ms = ticks_add(now, os.urandom(1)[0] * config["backoff_ms"] // 256)
        if 0 < ticks_diff(self._turn_ms, now) <= config["backoff_ms"]:
            return False
        self._turn_ms = None
        # Paid first, since a driver may fail after the packet has gone out.
        self.limiter.pay(len(packet), now)
        if self.transmit(packet):
            return True
        self.limiter.refund(len(packet))
        return False

    def sending_wait_ms(self) -> int:
        """Until `send` or `busy` may have another answer, unless the modem's interrupt comes first."""
        if self._turn_ms is None:
            return self.config["backoff_ms"]  # type: ignore[no-any-return]
        return max(1, ticks_diff(self._turn_ms, ticks_ms()))

    def receive(self, delay_ms: int) -> "bytes | None":
        start = ticks_ms()
        packet = self.poll()
        left_ms = delay_ms
        while left_ms > 0 and not packet:
            self.pause(left_ms)
            packet = self.poll()
            left_ms = delay_ms - ticks_diff(ticks_ms(), start)
        return packet

    def restart(self) -> None:
        raise NotImplementedError

    def busy(self) -> bool:
        raise NotImplementedError

    def transmit(self, packet: bytes) -> bool:
        """Start sending, unless the channel or the driver is taken."""
        raise NotImplementedError

    def pause(self, limit_ms: int) -> None:
        """Rest the processor between two polls."""
        raise NotImplementedError

    def poll(self) -> "bytes | None":
        raise NotImplementedError
