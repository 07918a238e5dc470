"""An ESP32 in battery mode. Its processor sleeps whenever it waits, unless a sensor is being read.

With the radio on it sleeps only if the modem has a pin to wake it by.
"""

from time import ticks_add, ticks_diff, ticks_ms

import esp32
import machine

from swarmtrack_protocol.native import const

from ..timers import DRIVER_TIMER
from . import esp32_board

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_TRIM_BITS = const(20)
_LONGEST_SLEEP_MS = const(8000)  # under the watchdog's time; and times the largest trim, within 31 bits
_LEAST_SLEEP_MS = const(4)
_RESUME_MS = const(1)


class Board(esp32_board.Board):
    def __init__(self, radio: "Any", config: "dict[str, Any]") -> None:
        super().__init__(radio, config)
        self._trim = self._gained_parts = 0
        self._slept_ms = self._gained_ms = 0  # type: Any  # the latter by trimming, of which the ticks know nothing
        self._is_reading = False
        self._can_modem_wake = config["waking_pin"] is not None
        if self._can_modem_wake:
            esp32.wake_on_ext0(machine.Pin(config["waking_pin"]), esp32.WAKEUP_ANY_HIGH)

    def now_ms(self) -> int:
        return ticks_add(self.time, self._gained_ms)  # type: ignore[return-value]

    def slept_ms(self) -> int:
        return self._slept_ms  # type: ignore[no-any-return]

    def steer_clock(self, early_ms: int, trim: int) -> None:
        super().steer_clock(early_ms, trim)
        self._trim = trim

    def on_timer(self, timer: int) -> None:
        super().on_timer(timer)
        if timer == DRIVER_TIMER:  # the sensor is read only just before each period starts
            clock = self.node.clock
            wait_ms = clock.period_ms - self.config["reading_ms"] - clock.phase_ms
            self._is_reading = wait_ms <= 0
            if not self._is_reading:
                self.set_timer(timer, wait_ms)

    def longest_wait_ms(self, is_sending: bool) -> int:
        if not is_sending:
            return _LONGEST_SLEEP_MS
        return self.radio.sending_wait_ms() if self._can_modem_wake else super().longest_wait_ms(True)

    def receive(self, delay_ms: int) -> "bytes | None":
        if not self._can_modem_wake:
            return super().receive(delay_ms)
        packet = super().receive(0)
        if not packet:
            self.rest(delay_ms)
        return packet

    def rest(self, delay_ms: int) -> None:
        if self._is_reading or delay_ms < _LEAST_SLEEP_MS:
            super().rest(min(delay_ms, _LEAST_SLEEP_MS))
            return
        start = ticks_ms()
        machine.lightsleep(delay_ms - _RESUME_MS - ((delay_ms * self._trim) >> _TRIM_BITS))
        slept_ms = ticks_diff(ticks_ms(), start)
        gained_ms, self._gained_parts = divmod(self._gained_parts + slept_ms * self._trim, 1 << _TRIM_BITS)
        self.steer_clock(gained_ms, self._trim)
        self._gained_ms = ticks_diff(ticks_add(self._gained_ms, gained_ms), 0)
        self._slept_ms = ticks_add(self._slept_ms, slept_ms)
