"""Battery mode's switch: the receiver is on only in spans, and is started in time for each.

The host lays the spans out (see its `wire/schedule.py`). This part attends the *meetings*, in which the
sink's wave corrects every clock and all beacons go; the role adds the spans that concern it.

    in step  --a meeting brings no wave--> adrift: margins widen
    adrift   --a wave--------------------> in step
    adrift   --twelve have brought none--> searching: it listens from one meeting to the next, ever less often
    searching --joined-------------------> in step

A span is its start and its end, in milliseconds from now.
"""

from swarmtrack_protocol.kinds import BEACON, CHALLENGE
from swarmtrack_protocol.native import const

from ..timers import SLEEP_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from ..board import Board
    from ..settings import Settings
    from .clock import Clock
    from .sleep_clock import SleepClock

    Span = tuple[int, int]

# Causes of a span that comes once. Others number theirs from 0.
_MEETING = const(-1)  # it goes on, and the neighbours listen
_SCAN = const(-2)
_WANTED = const(-3)

_TICKS_MASK = const(0x3FFFFFFF)
_LOST_MISSES = const(12)  # under half of the waves' numbers; the last margins cost as much as a scan
_SPARE_HOPS = const(3)  # that a wave may take beyond the last one's
_SCAN_SPARE_SHIFT = const(3)  # a scan lasts an eighth longer than from one meeting to the next


def next_meeting(clock: "Clock", settings: "Settings") -> int:
    """The period before whose start it is held."""
    period = clock.period + (clock.phase_ms + settings.meeting_ms) // settings.period_ms
    return period - period % settings.meeting_periods + settings.meeting_periods


class Sleep:
    def __init__(self, role: "Any", board: "Board", settings: "Settings", clock: "SleepClock") -> None:
        """The role offers `spans()`, the next of each kind that recurs, and hears `on_missed_meeting()`."""
        self.role = role
        self.board = board
        self.settings = settings
        self.clock = clock
        self.meeting = 0  # the period before whose start the next one is held
        self.misses = 0  # meetings running
        self.hops = 0  # that the last wave took
        self.rests = 0  # between scans, in their own length
        self._once = {}  # type: dict[int, tuple[int, int, int]]  # by cause: length, end, and ticks when noted

    def start(self) -> None:
        """The first scan is long, since the rest of the site may be yet to be switched on."""
        self.expect(_SCAN, 0, self.settings.first_scan_ms)

    def expect(self, cause: int, after_ms: int, for_ms: int) -> None:
        """Listen for so long, in place of what was expected for this cause."""
        self._note(cause, after_ms, for_ms)
        self.plan()

    def stay_awake(self, delay_ms: int, cause: int = _WANTED) -> None:
        """Listen for at least so long from now."""
        self.expect(cause, 0, max(delay_ms, self._left_ms(cause)))

    def prolong_meeting(self, delay_ms: int) -> None:
        self.stay_awake(delay_ms, _MEETING)

    def on_send(self, kind: int) -> None:
        """A beacon may draw a challenge, and a challenge draws beacons."""
        if kind <= BEACON:
            self.prolong_meeting(
                self.settings.linger_ms + (self.settings.spread_ms if kind == CHALLENGE else 0)
            )

    def on_wave(self, hops: int) -> None:
        """The clock has just been set or corrected."""
        self.meeting = next_meeting(self.clock, self.settings)
        self.misses = self.rests = 0
        self.hops = hops
        self.expect(_SCAN, 0, 0)

    def scan(self, rests: int) -> None:
        """Listen from one meeting to the next, after resting for so many times as long."""
        for_ms = self.settings.meeting_periods * self.settings.period_ms
        for_ms += for_ms >> _SCAN_SPARE_SHIFT
        self._note(_SCAN, rests * for_ms, for_ms)

    def until_meeting(self) -> int:
        """0 while the neighbours may be taken to listen."""
        if self._left_ms(_MEETING) > 0 or not self.clock.known:
            return 0
        return self.clock.until(self.meeting, -self.settings.meeting_ms)

    def span(self, period: int, phase_ms: int, for_ms: int) -> "Span":
        """For packets that are due within so long of that time, by their senders' clocks."""
        clock = self.clock
        start_ms = (period - clock.period) * clock.period_ms + phase_ms - clock.phase_ms
        margin_ms = clock.margin_ms(start_ms)
        margin_ms += (margin_ms * self.misses) >> 1  # the rate itself may have changed
        return start_ms - margin_ms, start_ms + for_ms + margin_ms

    def next_span(self, periods: int, phase_ms: int, for_ms: int) -> "Span":
        """The first that is not over, of those in every so many periods."""
        period = self.clock.period + (self.clock.phase_ms - phase_ms) // self.clock.period_ms
        period -= period % periods
        span = self.span(period, phase_ms, for_ms)
        return span if span[1] > 0 else self.span(period + periods, phase_ms, for_ms)

    def first_span(self) -> "Span":
        spans = self._recurring() if self.clock.known else []
        if not self.clock.known and self._left_ms(_SCAN) <= 0:
            self.scan(self.rests)
            self.rests = min(2 * self.rests + 1, self.settings.most_rests)
        for cause in list(self._once):
            left_ms = self._left_ms(cause)
            if left_ms > 0:
                spans.append((left_ms - self._once[cause][0], left_ms))
            else:
                del self._once[cause]
        return min(spans)

    def plan(self) -> None:
        """Switch the receiver as the spans say, and set the timer for the next change."""
        start_ms, end_ms = self.first_span()
        off_ms = start_ms - self.settings.wake_ms
        self.board.listen(off_ms <= 0)
        self.board.set_timer(SLEEP_TIMER, off_ms if off_ms > 0 else end_ms)

    def _note(self, cause: int, after_ms: int, for_ms: int) -> None:
        self._once[cause] = (for_ms, after_ms + for_ms, self.board.now_ms())

    def _left_ms(self, cause: int) -> int:
        _, end_ms, noted_ms = self._once.get(cause, (0, 0, 0))
        return end_ms - ((self.board.now_ms() - noted_ms) & _TICKS_MASK)

    def _recurring(self) -> "list[Span]":
        settings = self.settings
        span = self.span(self.meeting, -settings.meeting_ms, (self.hops + _SPARE_HOPS) * settings.linger_ms)
        if span[1] > 0:
            spans = self.role.spans()  # type: list[Span]
            return [span] + spans
        self.meeting += settings.meeting_periods
        self.misses += 1
        if self.misses == _LOST_MISSES:
            self.role.join.listen()
            self.role.search.wait(0)
            return []
        self.role.on_missed_meeting()
        return self._recurring()
