"""Battery mode's time for reports. A node with children listens once in a period; the sink, always.

The further out it is the earlier it listens, so a report comes down the whole tree as down stairs.
Where the period is long a stair has several steps, and relays take one by their ids.
A child is a node whose last beacon named this one, or that has lately sent it a report. Beacons tell how many
a node has, and no report goes to one that has none.
"""

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.link.beacon import MAX_CHILDREN
from swarmtrack_protocol.native import const

from ..timers import RETRY_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..intmath import Random
    from .beacons import Beacons
    from .neighbours import Neighbour
    from .sleep import Sleep, Span

# Causes of spans.
_TAKING = const(0)
_GIVING = const(1)

_LEASE_MEETINGS = const(26)  # in which a child beacons three times
_BUSY_PERIODS = const(5)  # after a report; `frugal` reports at least every fourth
_TICKS_MASK = const(0x3FFFFFFF)


class Relay:
    def __init__(self, sleep: "Sleep", random: "Random", beacons: "Beacons") -> None:
        self.board = sleep.board
        self.settings = sleep.settings
        self.random = random
        self.beacons = beacons
        self.sleep = sleep
        self.hops = 0  # as the children know them
        self._leases = {}  # type: dict[int, int]  # meetings left, by child
        self._busy_period = 0  # until which it listens long enough for a second try
        self._answered_ms = 0  # ticks, when a next hop last took a report
        self._pause_ms = 0  # from then, in which that hop awaits an answer that this node may not hear

    def keep_child(self, child: int) -> None:
        if not self._leases:
            self.beacons.send_soon()
        if child in self._leases or len(self._leases) < MAX_CHILDREN:
            self._leases[child] = _LEASE_MEETINGS
        self.beacons.children = len(self._leases)

    def drop_child(self, child: int) -> None:
        self._leases.pop(child, 0)
        self.beacons.children = len(self._leases)

    def on_wave(self) -> None:
        for child in list(self._leases):
            self._leases[child] -= 1
            if not self._leases[child]:
                self.drop_child(child)

    def expect_reports(self) -> None:
        self._busy_period = self.sleep.clock.period + _BUSY_PERIODS

    def on_report(self, child: int) -> None:
        self.keep_child(child)
        self.expect_reports()
        self.sleep.expect(_TAKING, 0, self.settings.step_ms - self.settings.step_spread_ms)

    def on_answer(self, is_passed_on: bool) -> None:
        self._answered_ms = self.board.now_ms()
        self._pause_ms = self.settings.late_ms if is_passed_on else 0

    def spans(self) -> "list[Span]":
        settings = self.settings
        spans = [] if self.beacons.link.awaited is None else [(0, settings.period_ms)]
        if self._leases:
            is_busy = self.sleep.clock.period <= self._busy_period
            for_ms = settings.busy_ms if is_busy else settings.step_spread_ms + settings.slot_ms
            spans.append(self.sleep.next_span(1, self._step_ms(settings.node, self.hops), for_ms))
        return spans

    def must_wait(self, hop: "Neighbour") -> bool:
        """Whether it is no time to send to that neighbour. If so, the next try is set for when it is."""
        settings = self.settings
        if hop.id == SINK:  # given time, a relay first hears out its children, who are deaf to the sink
            wait_ms = settings.step_ms - self._since_ms(settings.node, self.hops)
            if wait_ms <= 0 or not self._leases or settings.steps == 1:
                return False
        else:
            since_ms = self._since_ms(hop.id, hop.hops)
            # It listens on after each report that it takes.
            answered_ms = (self.board.now_ms() - self._answered_ms) & _TICKS_MASK
            is_lingering = answered_ms < settings.step_ms - settings.step_spread_ms - settings.notice_ms
            if hop.children and (since_ms < settings.busy_ms - settings.slot_ms or is_lingering):
                return answered_ms < self._pause_ms and self._wait(self._pause_ms - answered_ms)
            wait_ms = settings.period_ms - since_ms
        return self._wait(wait_ms + 1 + self.random.below(settings.step_spread_ms))

    def _wait(self, wait_ms: int) -> bool:
        self.board.set_timer(RETRY_TIMER, wait_ms)
        self.sleep.expect(_GIVING, wait_ms, 1)
        return True

    def _since_ms(self, node: int, hops: int) -> int:
        return (self.sleep.clock.phase_ms - self._step_ms(node, hops)) % self.settings.period_ms

    def _step_ms(self, node: int, hops: int) -> int:
        settings = self.settings
        return (
            settings.last_step_ms - ((hops - 1) * settings.steps + node % settings.steps) * settings.step_ms
        )
