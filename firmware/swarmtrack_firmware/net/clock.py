"""Network time: the sink's epoch, period and phase, kept on the board's own drifting clock.

`period` and `phase_ms` are those of the event being handled, and mean something only while `known`.
Packets count time in beats. A beat is a period or, where that is over a minute, an equal part of one.
"""

from swarmtrack_protocol.native import const
from swarmtrack_protocol.periods import reading_period

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board

_TICKS_MASK = const(0x3FFFFFFF)  # the board's clock wraps
_MAX_BEAT_MS = const(60000)  # a beacon has 16 bits for its phase, and a replay is good for two beats
_SECOND_SHIFT = const(10)  # spans count 1024 ms as a second, so skew is in parts of 2**20
_HALF = const(512)
_MAX_SKEW = const(100)  # crystals are no worse
_SKEW_MEMORY_S = const(4096)  # so that the estimate follows the temperature
_SKEW_DOUBT_S = const(100)  # damps an estimate that rests on a short span
_SAFE_S_PER_GUARD_MS = const(3)  # the worst crystal takes so long to use up three tenths of the guard
_SAFE_SPANS = const(3)  # a skew holds for so many times its span: the least that spans the sink's first waves


class Clock:
    def __init__(self, board: "Board", period_ms: int, guard_ms: int) -> None:
        self.board = board
        self.period_ms = period_ms
        self.guard_ms = guard_ms
        self._beats = (period_ms - 1) // _MAX_BEAT_MS + 1  # in a period
        self.beat_ms = (period_ms - 1) // self._beats + 1
        self.epoch = 0
        self.known = False
        self.set(0, 0)

    def set(self, period: int, phase_ms: int) -> None:
        """Count on from this time, forgetting the skew."""
        self.span_s = self._gained_ms = self._skew = 0  # the skew is learnt from so long, and so much gained
        self._is_corrected = False
        self._anchor_ms = self.board.now_ms()
        self.set_period = period
        self._set_ms = phase_ms
        self.update()

    def correct(self, period: int, phase_ms: int) -> None:
        """Take the time, and learn from the error how fast the board's clock runs.

        The first error teaches nothing: the time was set by any neighbour, whose own clock may have been off.
        """
        elapsed_ms = self.age_ms()
        span_s = self.span_s + (elapsed_ms >> _SECOND_SHIFT)
        gained_ms = (period - self.set_period) * self.period_ms + phase_ms - self._set_ms - elapsed_ms
        gained_ms += self._gained_ms
        if not self._is_corrected:
            span_s = gained_ms = 0
        elif span_s > _SKEW_MEMORY_S:
            span_s >>= 1
            gained_ms >>= 1
        self.set(period, phase_ms)
        self._is_corrected = True
        self.span_s = span_s
        self._gained_ms = gained_ms
        self._skew = max(-_MAX_SKEW, min(_MAX_SKEW, (gained_ms << _SECOND_SHIFT) // (span_s + _SKEW_DOUBT_S)))

    def is_due(self, span_s: int) -> bool:
        """Whether a clock whose skew rests on this span has run uncorrected for as long as is safe."""
        return self.age_ms() >> _SECOND_SHIFT > _SAFE_S_PER_GUARD_MS * self.guard_ms + _SAFE_SPANS * span_s

    def age_ms(self) -> int:
        """Since it was set or corrected."""
        return (self.board.now_ms() - self._anchor_ms) & _TICKS_MASK

    def update(self) -> None:
        elapsed_ms = self.age_ms()
        # Rounded, or each slow clock would pass a wave on a millisecond late, and slow the next.
        elapsed_ms += self._set_ms + (((elapsed_ms >> _SECOND_SHIFT) * self._skew + _HALF) >> _SECOND_SHIFT)
        self.period = self.set_period + elapsed_ms // self.period_ms
        self.phase_ms = elapsed_ms % self.period_ms
        self.beat = self.period * self._beats + self.phase_ms // self.beat_ms

    def time_of(self, beat: int, delay_ms: int) -> "tuple[int, int]":
        """The period and phase, so long after a beat's start."""
        return beat // self._beats, beat % self._beats * self.beat_ms + delay_ms

    def reading_period(self) -> int:
        """The period that owns a reading taken now."""
        return reading_period(self.period, self.phase_ms, self.guard_ms)

    def until(self, period: int, phase_ms: int) -> int:
        """Milliseconds from now to that time; 0 if it has passed."""
        delay_ms = (period - self.period) * self.period_ms + phase_ms - self.phase_ms
        return delay_ms if delay_ms > 0 else 0
