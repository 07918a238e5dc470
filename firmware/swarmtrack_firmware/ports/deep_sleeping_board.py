"""A tag's ESP32 at a long period. Deep sleep keeps only the real-time clock's memory."""

import struct
from time import ticks_ms

import esp32
import machine

from swarmtrack_protocol.native import const

from . import sleeping_board
from .duty_limiter import DutyLimiter

_DELAY_BYTES = const(4)


class Board(sleeping_board.Board):
    _last_words = None  # type: tuple[int, bytes] | None  # the arguments of `sleep_deeply`

    def sleep_deeply(self, delay_ms: int, saved: bytes) -> None:
        self._last_words = (delay_ms, saved)

    def take_saved(self) -> "bytes | None":
        clock = machine.RTC()
        memory = bytes(clock.memory())
        clock.memory(b"")
        if not memory or machine.reset_cause() != machine.DEEPSLEEP_RESET:
            return None
        if self.config["has_duty_cycle"]:  # it has sent nothing meanwhile
            silent_ms = struct.unpack_from(">I", memory)[0]
            self.radio.limiter = DutyLimiter(self.radio.config, ticks_ms() - silent_ms)
        return memory[_DELAY_BYTES:]

    def step(self) -> None:
        super().step()
        if self._last_words:
            delay_ms, saved = self._last_words
            self._use_radio(self._switch, False)
            if self._can_modem_wake:
                esp32.wake_on_ext0(None, esp32.WAKEUP_ANY_HIGH)
            machine.RTC().memory(struct.pack(">I", delay_ms) + saved)
            machine.deepsleep(delay_ms)
