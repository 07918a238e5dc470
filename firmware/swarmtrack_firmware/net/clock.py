"""Network time: the sink's epoch, period and phase, kept on the board's own drifting clock."""

from swarmtrack_protocol.native import const
from swarmtrack_protocol.periods import reading_period

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board

_TICKS_MASK = const(0x3FFFFFFF)
_SKEW_MEMORY = const(4096)  # seconds, so that the estimate follows the temperature
_SKEW_DOUBT = const(100)  # seconds; damps an estimate that rests on a short span


class Clock:
    """`period` and `phase_ms` are those of the event being handled, and mean something only while `known`."""

    def __init__(self, board: "Board", period_ms: int, guard_ms: int) -> None:
        self.board = board
        self._guard_ms = guard_ms
        self.period_ms = period_ms
        self.epoch = 0
        self.set(0, 0)
        self.known = False

    def set(self, period: int, phase_ms: int) -> None:
        """Take the time afresh."""
        self.known = True
        self._span = self._gained_ms = self._skew = 0
        self._anchor_ms = self.board.now_ms()
        self.set_period = period
        self._set_ms = phase_ms
        self.update()

    def correct(self, period: int, phase_ms: int) -> None:
        """Take the time, and learn from the error how fast the board's clock runs."""
        elapsed_ms = self.board.now_ms() - self._anchor_ms & _TICKS_MASK
        span = self._span + (elapsed_ms >> 10)
        gained_ms = (period - self.set_period) * self.period_ms + phase_ms - self._set_ms - elapsed_ms
        gained_ms += self._gained_ms
        if span > _SKEW_MEMORY:
            span >>= 1
            gained_ms >>= 1
        self.set(period, phase_ms)
        self._span = span
        self._gained_ms = gained_ms
        # Parts in 2**20, within what crystals do.
        self._skew = max(-100, min(100, (gained_ms << 10) // (span + _SKEW_DOUBT)))

    def update(self) -> None:
        elapsed_ms = self.board.now_ms() - self._anchor_ms & _TICKS_MASK
        elapsed_ms += self._set_ms + ((elapsed_ms >> 10) * self._skew >> 10)
        self.period = self.set_period + elapsed_ms // self.period_ms
        self.phase_ms = elapsed_ms % self.period_ms

    def reading_period(self) -> int:
        """The period that owns a reading taken now."""
        return reading_period(self.period, self.phase_ms, self._guard_ms)

    def until(self, period: int, phase_ms: int) -> int:
        """Milliseconds from now to that time; 0 if it has passed."""
        delay_ms = (period - self.period) * self.period_ms + phase_ms - self.phase_ms
        return delay_ms if delay_ms > 0 else 0
