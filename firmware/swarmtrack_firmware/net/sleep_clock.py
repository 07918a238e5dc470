"""Network time on a board that sleeps by an RC oscillator, which errs by up to a percent.

Each correction teaches the oscillator's rate, which the board then takes off its sleeps, and how far the
clock strays all the same. Margins follow from that.
"""

from swarmtrack_protocol.native import const

from .clock import Clock

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board
    from ..settings import Settings

_TICKS_MASK = const(0x3FFFFFFF)
_SECOND_SHIFT = const(10)  # spans count 1024 ms as a second, so rates are in parts of 2**20
_LEAST_SLEEP_S = const(10)  # a shorter one teaches nothing: a beacon's time is good to a millisecond or two
_DAMPING_S = const(30)  # after a sleep this long, half of the error is taken for chance
_ERRORS_PER_DOUBT = const(5)  # mean errors: three deviations of the difference between two clocks
_FIRST_LESSON_SHIFT = const(4)  # the first rate is taken to be good to a 16th of the worst
_MEMORY = const(8)  # corrections, over which the doubt is a mean


class SleepClock(Clock):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        self.settings = settings
        self.trim = 0  # the share by which a sleep lasts longer than the board counts
        self.doubt = settings.drift  # the share of its age by which this clock may differ from a neighbour's
        self.lessons = 0
        super().__init__(board, settings.period_ms, settings.guard_ms)

    def set(self, period: int, phase_ms: int) -> None:
        self.carried_ms = 0  # of age, from before the board last woke from deep sleep
        self._slept_ms = self.board.slept_ms()
        super().set(period, phase_ms)

    def correct(self, period: int, phase_ms: int) -> None:
        settings = self.settings
        error_ms = (period - self.period) * self.period_ms + phase_ms - self.phase_ms
        slept_ms = self.carried_ms + ((self.board.slept_ms() - self._slept_ms) & _TICKS_MASK)
        slept_s = slept_ms >> _SECOND_SHIFT
        # A tag that sleeps deeply learns that rate, which is not the one of light sleep.
        if slept_s >= _LEAST_SLEEP_S and (self.carried_ms or not settings.deep_sleep_ms):
            error = error_ms << _SECOND_SHIFT
            if self.lessons:
                self.trim += error // (slept_s + _DAMPING_S)
                self.doubt += (_ERRORS_PER_DOUBT * (abs(error) // slept_s) - self.doubt) // (self.lessons + 1)
            else:
                self.trim = error // slept_s
                self.doubt >>= _FIRST_LESSON_SHIFT
            self.trim = max(-settings.drift, min(self.trim, settings.drift))
            self.doubt = min(self.doubt, settings.drift)
            self.lessons = min(self.lessons + 1, _MEMORY)
        self.board.steer_clock(error_ms, 0 if settings.deep_sleep_ms else self.trim)
        self.set(period, phase_ms)

    def is_due(self, span_s: int) -> bool:
        """Never, since every meeting corrects it."""
        return False

    def margin_ms(self, delay_ms: int) -> int:
        """By how much a neighbour's clock may differ from this one, so long from now."""
        age_s = (max(0, self.carried_ms + self.age_ms() + delay_ms) >> _SECOND_SHIFT) + 1
        return self.settings.least_margin_ms + ((age_s * self.doubt) >> _SECOND_SHIFT)
