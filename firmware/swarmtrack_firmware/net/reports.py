"""Carrying reports towards the sink, one acknowledged hop at a time.

Only the queue's first report is on its way, and `link.awaited` names its next hop. Hearing that hop pass it
on counts as an acknowledgement. Every report that is given up is counted among the link's drops.
"""

from swarmtrack_protocol.kinds import ACK, ESTIMATE
from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import NO_ROUTE, encode_ack
from swarmtrack_protocol.native import const

from ..timers import RETRY_TIMER
from .duplicates import Duplicates

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections.abc import Callable  # noqa: F401

    from ..board import Board
    from ..intmath import Random
    from ..settings import Settings
    from .clock import Clock
    from .link import Link
    from .neighbours import Neighbour  # noqa: F401
    from .routes import Routes

_MAX_QUEUED_BYTES = const(1280)  # of heap
_ENTRY_BYTES = const(48)  # the heap that a queued report takes beside its payload
_MAX_TRIES = const(14)  # enough to find the parent dead, and then to try another
# An estimate carries 4 bits of its period, so one that is 15 periods late would be read as a new one.
_MAX_ESTIMATE_WAIT_PERIODS = const(6)
_OVERHEAD_BYTES = const(11)  # an addressed packet's header and tag
_ANSWER_SLOTS = const(3)  # to be answered, and two to spare for a busy channel
_BOOST_SHIFT = const(3)  # every two misses add an eighth to the reach: the link may be weak for its length
_US_PER_MS = const(1000)


class Reports:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        random: "Random",
        clock: "Clock",
        link: "Link",
        routes: "Routes",
    ) -> None:
        self.board = board
        self.settings = settings
        self.random = random
        self.clock = clock
        self.link = link
        self.route = routes.route
        self.routes = routes
        self.duplicates = Duplicates()
        self.queue = []  # type: list[tuple[int, bytes, int]]  # kind, payload, the period in which it came
        self.hop = None  # type: Neighbour | None  # where the first was last sent
        self.tries = 0
        self.reply_ms = settings.reply_ms
        # Whether a next hop is asleep. Whoever says so sets the timer for the next try.
        self.must_wait = None  # type: Callable[[Neighbour], bool] | None

    def report(self, kind: int, payload: bytes, careful: bool = True) -> None:
        """Send to the sink. Where the queue is full the report is dropped and counted.

        One that is not `careful` goes unacknowledged until it meets a link that has lately failed.
        """
        if not self.duplicates.is_fresh(payload, self.clock.period):
            return
        parent = self.route.parent
        if parent and not (careful or parent.misses or self.queue or self.must_wait):
            self.link.send(kind, payload, parent.distance, parent.id, header.UNACKNOWLEDGED)
        else:
            self._enqueue(kind, payload, 0)

    def on_report(self, kind: int, packet: bytes, payload: bytes) -> None:
        """Another node asks this one to carry a report."""
        if header.route_check(packet) == header.UNACKNOWLEDGED:
            self.report(kind, payload, False)
            return
        self.routes.on_report(packet)
        if self.route.cost == NO_ROUTE:
            return
        is_new = self.duplicates.is_fresh(payload, self.clock.period)
        code = header.reach_code(packet)
        reach = self.link.reach(code)
        # Passing it on loudly enough for the sender to hear is often cheaper than an acknowledgement.
        hop = self.routes.next_hop() if is_new and not self.queue else None
        if hop and self.must_wait and self.must_wait(hop):
            hop = None
        back_cost = self.settings.reach_costs[code]
        size = len(payload) + _OVERHEAD_BYTES
        if not hop or size * (back_cost - hop.link_cost) >= _OVERHEAD_BYTES * back_cost:
            self.link.send(ACK, encode_ack(payload), reach, header.sender(packet))
            reach = 0
        if is_new:
            self._enqueue(kind, payload, reach)

    def on_answer(self, kind: int, sender: int, payload: bytes) -> None:
        """An acknowledgement, or an overheard report that may be the one awaited."""
        if self.hop and sender == self.link.awaited:
            _, sent, _ = self.queue[0]
            if payload == (encode_ack(sent) if kind == ACK else sent):
                self.hop.misses >>= 1
                self.hop.note_heard()
                self._finish()

    def on_timer(self) -> None:
        if self.hop:
            self.routes.on_miss(self.hop)
        self.send_next()

    def send_next(self, reach: int = 0) -> None:
        """Try the queue's first report once more, at least as far as `reach`."""
        link = self.link
        kind, payload, period = self.queue[0]
        hop = self.hop = self.routes.next_hop()
        is_stale = kind == ESTIMATE and self.clock.period - period > _MAX_ESTIMATE_WAIT_PERIODS
        if not hop or is_stale or self.tries == _MAX_TRIES or not self.clock.known:
            link.dropped += 1
            self._finish()
            return
        if self.must_wait and self.must_wait(hop):
            link.awaited = self.hop = None
            return
        link.awaited = hop.id
        reach = max(reach, hop.distance + (hop.distance >> _BOOST_SHIFT) * (hop.misses >> 1))
        link.send(kind, payload, reach, hop.id, header.check_of(hop.cost))
        self.tries += 1
        slot_ms = self.settings.slot_ms
        wait_ms = _ANSWER_SLOTS * slot_ms + link.airtime_us(len(payload)) // _US_PER_MS
        wait_ms += self.reply_ms + self.random.below(2 * slot_ms * self.tries)
        self.board.set_timeout(RETRY_TIMER, wait_ms)

    def _enqueue(self, kind: int, payload: bytes, reach: int) -> None:
        if (
            self.queue
            and sum([len(queued) + _ENTRY_BYTES for _, queued, _ in self.queue]) > _MAX_QUEUED_BYTES
        ):
            self.link.dropped += 1
            return
        self.queue.append((kind, payload, self.clock.period))
        if self.link.awaited is None:
            self.send_next(reach)

    def _finish(self) -> None:
        """Be done with the queue's first report."""
        self.queue.pop(0)
        self.link.awaited = None
        self.tries = 0
        self.board.cancel_timer(RETRY_TIMER)
        if self.queue:
            self.send_next()
