"""Battery mode: the receiver is off but for a short window that all nodes share, every few seconds.

Beacons, challenges and health wait for a window, as does a report whose next hop is silent. A node stays
on while it senses a target or carries its reports, and then keeps its neighbours on by a WAKE in each window,
so that the route can shift as the target moves. Windows also carry a trickle of beacons, by which a node that
has lost the time finds it.
"""

from swarmtrack_protocol.kinds import HEALTH, SINK, WAKE
from swarmtrack_protocol.native import const

from ..timers import BEACON_TIMER, RECEIVER_OFF_TIMER, RETRY_TIMER, SEEK_TIMER, TALK_TIMER, WINDOW_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings
    from .clock import Clock
    from .link import Link
    from .neighbours import Neighbour, Neighbours  # noqa: F401
    from .reports import Reports

_JOINING_PERIODS = const(100)  # a node stays on so long after joining, while routes settle
_UNHELD_PERIODS = const(
    90
)  # and nothing waits for a window; less, since its neighbours may have joined first
_SENSING_PERIODS = const(2)  # it stays on after a reading, for the round that uses it
_SEARCH_WINDOWS = const(120)  # without the time it listens throughout so many windows' intervals,
_SEARCH_ONE_IN = const(8)  # and then only in one of so many
_CARRIER_TRIES = const(5)  # between windows, so many of a report go to a neighbour known to be awake
_BLIND_RETRY_PERIODS = const(2)  # seldom, since a silent hop is far likelier asleep than unlucky


class Sleep:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        random: "Random",
        clock: "Clock",
        link: "Link",
        neighbours: "Neighbours",
        run_timer: "Callable[[int], None]",
        reports: "Reports | None" = None,
        is_always_on: bool = False,
    ) -> None:
        """`run_timer` handles a timer that has waited. With `is_always_on`, only sending is held back."""
        self.board = board
        self.settings = settings
        self.random = random
        self.clock = clock
        self.link = link
        self.neighbours = neighbours
        self.run_timer = run_timer
        self.reports = reports
        self.is_always_on = is_always_on
        # Periods between windows; how long before that period's start to start the radio; how long to talk;
        # how long to stay on after sending, for an answer.
        self._periods, self._early_ms, self._talk_ms, self._linger_ms = settings.windows
        # Talk begins so long before that period; radios listen as long again before it, and after it.
        self._lead_ms = settings.guard_ms >> 2
        self._waiting = set()  # type: set[int]  # timers, for the next window
        self._searched_windows = 0
        # When it last joined, carried a target's report and sent a WAKE, and when the receiver goes off.
        self._joined_period = self._carried_period = self._woke_period = self._off_period = self._off_ms = 0
        self._carrier = None  # type: Neighbour | None  # the cheapest sender of the latest WAKEs
        self._carrier_period = 0
        link.on_send = self.on_send
        if reports:
            reports.must_wait = self._hold_report
        board.set_timer(WINDOW_TIMER, 0)

    def on_joined(self) -> None:
        self._joined_period = self.clock.period
        self._searched_windows = self._off_period = self._off_ms = 0
        self._stay_on(_JOINING_PERIODS, 0)
        self._await_window()

    def on_reading(self) -> None:
        self._stay_on(_SENSING_PERIODS, 0)

    def on_send(self, kind: int, route_check: int) -> None:
        if route_check and kind != HEALTH:
            self._carried_period = self.clock.period
            self._stay_on(self._periods, self._talk_ms)
            if self._is_in_window() and self._woke_period != self._carried_period:
                self.board.set_timeout(TALK_TIMER, 0)
        self._stay_on(0, self._linger_ms)

    def on_wake(self, sender: int) -> None:
        self._stay_on(self._periods, self._talk_ms)
        period = self.clock.period
        carrier = self.neighbours.find(sender)
        if carrier and (
            not self._carrier or period > self._carrier_period or carrier.cost < self._carrier.cost
        ):
            self._carrier = carrier
            self._carrier_period = period

    def on_timer(self, timer: int) -> None:
        """Any timer of the board: handle one of this mode, hold one back for the next window, or run it."""
        clock = self.clock
        if timer == WINDOW_TIMER:
            self._open_window()
        elif timer == RECEIVER_OFF_TIMER:
            if clock.known:
                self.board.listen(False)
        elif timer == TALK_TIMER:
            if clock.known:
                self._talk()
        elif timer not in (BEACON_TIMER, SEEK_TIMER, RETRY_TIMER) or not self._may_others_sleep():
            self.run_timer(timer)
        elif timer != RETRY_TIMER:
            self._waiting.add(timer)
        elif self.reports and clock.period >= self._woke_period + self._periods:
            self._retry_blind(self.reports)
        else:
            self.run_timer(timer)  # its own WAKE has kept the next hop on

    def _stay_on(self, periods: int, delay_ms: int) -> None:
        """Keep the receiver on at least this much longer."""
        clock = self.clock
        if self.is_always_on or not clock.known:
            return
        wanted_ms = periods * self.settings.period_ms + delay_ms
        is_long_off = clock.period - self._off_period > 2  # so long, perhaps, that `until` would pass 31 bits
        if is_long_off or wanted_ms > clock.until(self._off_period, self._off_ms):
            self._off_period = clock.period + periods
            self._off_ms = clock.phase_ms + delay_ms
            self.board.listen(True)
            self.board.set_timer(RECEIVER_OFF_TIMER, wanted_ms)

    def _is_in_window(self) -> bool:
        periods, phase_ms = divmod(self.clock.phase_ms + self._lead_ms, self.settings.period_ms)
        return not (self.clock.period + periods) % self._periods and phase_ms <= self._lead_ms + self._talk_ms

    def _may_others_sleep(self) -> bool:
        clock = self.clock
        return (
            clock.known and clock.period >= self._joined_period + _UNHELD_PERIODS and not self._is_in_window()
        )

    def _is_recent(self, period: int) -> bool:
        """Whether it lies at most one window's interval back."""
        return self.clock.period <= period + self._periods

    def _hold_report(self) -> bool:
        """Health is in no hurry, so it is not sent to a next hop that may be asleep."""
        parent = self.neighbours.route.parent
        is_kept_on = self.clock.period < self._woke_period + self._periods
        if is_kept_on or not (parent and parent.id != SINK and self._may_others_sleep()):
            return False
        self._waiting.add(RETRY_TIMER)
        return True

    def _retry_blind(self, reports: "Reports") -> None:
        """The next hop may just be asleep, so it is not blamed. A neighbour that carries reports is awake."""
        carrier = self._carrier if self._is_recent(self._carrier_period) else None
        if not reports.tries:
            reports.send_next()
        elif reports.tries < _CARRIER_TRIES and carrier and carrier.cost < self.neighbours.route.cost:
            reports.send_next(0, carrier)
        else:
            self._waiting.add(RETRY_TIMER)
            reports.tries = 0
            if self._is_recent(self._carried_period):
                self.board.set_timer(RETRY_TIMER, _BLIND_RETRY_PERIODS * self.settings.period_ms)

    def _await_window(self) -> None:
        period = self.clock.period + 2  # past the window that may be opening now
        period += -period % self._periods
        self.board.set_timer(WINDOW_TIMER, self.clock.until(period, -self._early_ms))

    def _open_window(self) -> None:
        if not self.clock.known:
            searched = self._searched_windows = self._searched_windows + 1
            self.board.listen(searched < _SEARCH_WINDOWS or not searched % _SEARCH_ONE_IN)
            self.board.set_timer(WINDOW_TIMER, (self._periods + 1) * self.settings.period_ms)
            return
        self._stay_on(0, self._early_ms + self._talk_ms + self._lead_ms)
        self._await_window()
        # The trickle: in each neighbourhood, about one beacon in two windows.
        if not self.random.below(2 * len(self.neighbours.table) + 1):
            self._waiting.add(BEACON_TIMER)
        if self._waiting or self.clock.period < self._carried_period + self._periods:
            # Reports go in the first quarter, to get as many hops as the window allows.
            spread_ms = self._talk_ms >> 2 if RETRY_TIMER in self._waiting else self._talk_ms
            wait_ms = self._early_ms - self._lead_ms + 1 + self.random.below(spread_ms)
            self.board.set_timer(TALK_TIMER, wait_ms)

    def _talk(self) -> None:
        waiting, self._waiting = self._waiting, set()
        if self._is_recent(self._carried_period):
            self._woke_period = self.clock.period
            self.link.send(WAKE, b"", self.settings.nearby)
        if RETRY_TIMER in waiting and self.reports and self.reports.queue:
            self.reports.send_next()
        for timer in (SEEK_TIMER, BEACON_TIMER):
            if timer in waiting:
                self.run_timer(timer)
