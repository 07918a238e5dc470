"""Battery mode: the receiver is off but for a short window that all nodes share, every few seconds.

Beacons and challenges wait for a window, and so does a report whose next hop does not answer. A node stays
on while it senses a target or carries its reports, and then keeps its neighbours on by a WAKE in each window,
so that the route can shift as the target moves. Windows also carry a trickle of beacons, by which a node that
has lost the time finds it.
"""

from swarmtrack_protocol.kinds import HEALTH, SINK, WAKE
from swarmtrack_protocol.native import const

from .mesh import BEACON_TIMER, SEEK_TIMER
from .tree import RETRY_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node
    from .mesh import Neighbour  # noqa: F401

_WINDOW_TIMER = const(4)
_TALK_TIMER = const(5)
_OFF_TIMER = const(6)
_JOINING_PERIODS = const(100)  # for this long after joining a node stays on, and nothing waits
_SEARCH_WINDOWS = const(120)  # without the time for this long, it listens only one window's interval in eight


class Duty:
    def __init__(self, node: "Node") -> None:
        self.node = node
        # Periods between windows; how long before that period's start to listen; how long to talk.
        self._periods, self._early_ms, self._talk_ms = node.settings.windows
        self._waiting = self._searched = 0  # a bit for each timer that waits for the window
        self._joined = self._carried = self._woken = self._off_period = self._off_ms = 0
        self._carrier = None  # type: Neighbour | None
        self._carrier_period = 0
        node.board.set_timer(_WINDOW_TIMER, 0)

    def on_joined(self) -> None:
        self._joined = self.node.clock.period
        self._searched = self._off_period = self._off_ms = 0
        self.stay(_JOINING_PERIODS, 0)
        self._await_window()

    def stay(self, periods: int, delay_ms: int) -> None:
        """Keep the receiver on at least this much longer."""
        node = self.node
        clock = node.clock
        wanted_ms = periods * node.settings.period_ms + delay_ms
        late = clock.period - self._off_period > 2
        if (
            clock.known
            and node.id != SINK
            and (late or wanted_ms > clock.until(self._off_period, self._off_ms))
        ):
            self._off_period = clock.period + periods
            self._off_ms = clock.phase_ms + delay_ms
            node.board.listen(True)
            node.board.set_timer(_OFF_TIMER, wanted_ms)

    def on_send(self, kind: int, routed: int) -> None:
        node = self.node
        if routed and kind != HEALTH:
            self._carried = node.clock.period
            self.stay(self._periods, self._talk_ms)
            if self._in_window() and self._woken != self._carried:
                node.board.set_timer(_TALK_TIMER, 2 * node.settings.slot_ms)
        self.stay(0, 6 * node.settings.slot_ms)

    def _in_window(self) -> bool:
        clock = self.node.clock
        return not clock.period % self._periods and clock.phase_ms <= self._talk_ms

    def on_wake(self, sender: int) -> None:
        self.stay(self._periods, self._talk_ms)
        period = self.node.clock.period
        carrier = self.node.neighbour(sender)
        if carrier and (
            not self._carrier or period > self._carrier_period or carrier.cost < self._carrier.cost
        ):
            self._carrier = carrier
            self._carrier_period = period

    def _retry_blind(self) -> None:
        """The next hop may just be asleep, so it is not blamed. A neighbour that carries reports is awake."""
        tree = self.node.tree
        carrier = self._carrier if self.node.clock.period <= self._carrier_period + self._periods else None
        if tree.tries < 2:
            tree.send_next(0)
        elif tree.tries < 5 and carrier and carrier.cost < tree.cost:
            tree.send_next(0, carrier)
        else:
            self._waiting |= 1 << RETRY_TIMER
            tree.tries = 0
            if self.node.clock.period <= self._carried + self._periods:
                self.node.board.set_timer(RETRY_TIMER, self.node.settings.period_ms >> 1)

    def _await_window(self) -> None:
        clock = self.node.clock
        period = clock.period + 2
        self.node.board.set_timer(
            _WINDOW_TIMER, clock.until(period + -period % self._periods, -self._early_ms)
        )

    def takes(self, timer: int) -> bool:
        """Handle a timer of this mode, or hold one back for the next window. False if it is to run now."""
        node = self.node
        clock = node.clock
        if timer == _WINDOW_TIMER:
            self._open()
        elif not clock.known:
            return timer in (_TALK_TIMER, _OFF_TIMER)
        elif timer == _OFF_TIMER:
            node.board.listen(False)
        elif timer == _TALK_TIMER:
            self._talk()
        elif timer > RETRY_TIMER or clock.period < self._joined + _JOINING_PERIODS - 10 or self._in_window():
            return False
        elif timer != RETRY_TIMER:
            self._waiting |= 1 << timer
        elif clock.period < self._woken + self._periods:
            return False
        else:
            self._retry_blind()
        return True

    def _open(self) -> None:
        node = self.node
        if not node.clock.known:
            self._searched += 1
            node.board.listen(self._searched < _SEARCH_WINDOWS or not self._searched & 7)
            node.board.set_timer(_WINDOW_TIMER, (self._periods + 1) * node.settings.period_ms)
            return
        self.stay(0, self._early_ms + self._talk_ms + (node.settings.guard_ms >> 2))
        self._await_window()
        lucky = not node.random.below(2 * len(node.neighbours) + 1)
        if lucky or self._waiting or node.clock.period < self._carried + self._periods:
            self._waiting |= lucky << BEACON_TIMER
            # Reports go first, to get as many hops as the window allows.
            spread_ms = self._talk_ms >> (2 if self._waiting >> RETRY_TIMER else 0)
            node.board.set_timer(_TALK_TIMER, self._early_ms + 1 + node.random.below(spread_ms))

    def _talk(self) -> None:
        node = self.node
        waiting = self._waiting
        self._waiting = 0
        if node.clock.period <= self._carried + self._periods:
            self._woken = node.clock.period
            node.link.send(WAKE, b"", node.settings.nearby)
        if waiting >> RETRY_TIMER and node.tree.queue:
            node.tree.send_next(0)
        if waiting >> SEEK_TIMER & 1:
            node.tree.seek()
        if waiting >> BEACON_TIMER & 1:
            node.tree.beacon()
