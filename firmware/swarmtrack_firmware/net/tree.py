"""Carrying reports to the sink, one acknowledged hop at a time.

A report goes only to a neighbour whose beaconed cost is below this node's own, so it cannot circle unless a
beacon was lost; the route check in its header shows that. Hearing the next hop pass it on counts as an
acknowledgement. A report equal to one carried in the last periods is a duplicate, so a scheme's reports must
differ, for example by the period's low bits.
"""

from swarmtrack_protocol.kinds import ACK, ESTIMATE, EVERYONE, SINK
from swarmtrack_protocol.link import header
from swarmtrack_protocol.native import const

from .mesh import GONE, NO_ROUTE, Mesh

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node
    from .mesh import Neighbour

RETRY_TIMER = const(2)
_MAX_QUEUED_BYTES = const(1280)  # with 48 for the keeping of each
_MAX_TRIES = const(14)
# An estimate carries 4 bits of its period, so one that is 15 periods late would be read as a new one.
_MAX_ESTIMATE_WAIT_PERIODS = const(6)
_REMEMBERED = const(60)
_OVERHEAD_BYTES = const(11)
_UNACKNOWLEDGED = const(127)  # in place of a route check


class Tree(Mesh):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self.queue = []  # type: list[tuple[int, bytes, int]]  # kind, payload, the period in which it came
        self.awaited = EVERYONE  # the id of the next hop, while its answer is due
        self.hop = None  # type: Neighbour | None
        self.tries = 0
        # Digests of the reports carried in the two periods from `period` on, and in the two before.
        self.period = 0
        self.newest = []  # type: list[int]
        self.older = []  # type: list[int]

    def report(self, kind: int, payload: bytes, careful: bool = True) -> None:
        """Send to the sink. Where the queue is full the report is dropped and counted.

        One that is not `careful` goes unacknowledged until it meets a link that has lately failed.
        """
        if self.is_fresh(payload):
            self.deliver(kind, payload, careful, 0)

    def is_fresh(self, payload: bytes) -> bool:
        """Whether a report is new; from here on it is not."""
        period = self.node.clock.period
        if abs(period - self.period) > 1:
            self.older = self.newest if period - self.period < 4 else []
            self.newest = []
            self.period = period
        digest = 0
        for byte in payload:
            digest = (digest * 257 + byte + 1) % 4177897
        if digest in self.newest or digest in self.older:
            return False
        self.newest.append(digest)
        del self.newest[:-_REMEMBERED]
        return True

    def deliver(self, kind: int, payload: bytes, careful: bool, reach: int) -> None:
        """Pass a report on, or queue it."""
        parent = self.parent
        if self.node.id == SINK:
            self.node.deliver(kind, payload)
        elif parent and not (careful or parent.misses or self.queue):
            self.node.link.send(kind, payload, parent.distance, parent.id, _UNACKNOWLEDGED)
        elif not self.queue:
            self.queue.append((kind, payload, self.node.clock.period))
            self.send_next(reach)
        elif sum([len(entry[1]) + 48 for entry in self.queue]) > _MAX_QUEUED_BYTES:
            self.node.link.dropped += 1
        else:
            self.queue.append((kind, payload, self.node.clock.period))

    def choose(self) -> "Neighbour | None":
        """The next hop: the parent, unless it keeps failing."""
        best = self.parent
        if best and best.misses > 2:
            least = NO_ROUTE
            for neighbour in self.node.neighbours:
                # Turning to another too soon forks a report whose acknowledgement alone was lost.
                cost = neighbour.cost + (neighbour.link_cost << max(0, neighbour.misses - 2))
                if cost < least and neighbour.cost < self.cost and neighbour.misses < GONE:
                    least = cost
                    best = neighbour
        return best

    def send_next(self, reach: int, hop: "Neighbour | None" = None) -> None:
        """Try the queue's first report once more, at least as far as `reach`."""
        node = self.node
        hop = self.hop = hop or self.choose()
        kind, payload, period = self.queue[0]
        is_stale = kind == ESTIMATE and node.clock.period - period > _MAX_ESTIMATE_WAIT_PERIODS
        if not hop or is_stale or self.tries == _MAX_TRIES or not node.clock.known:
            node.link.dropped += 1
            return self.finish()
        self.awaited = hop.id
        # A link that has failed twice may be weaker than its length suggests.
        reach = max(reach, hop.distance + (hop.distance >> 3) * (hop.misses >> 1))
        node.link.send(kind, payload, reach, hop.id, hop.cost % 126 + 1)
        self.tries += 1
        slot_ms = node.settings.slot_ms
        wait_ms = 3 * slot_ms + node.link.airtime_us(len(payload)) // 500
        return node.board.set_timer(RETRY_TIMER, wait_ms + node.random.below(2 * slot_ms * self.tries))

    def finish(self) -> None:
        """Be done with the queue's first report."""
        self.queue.pop(0)
        self.awaited = EVERYONE
        self.tries = 0
        if self.queue:
            self.send_next(0)
        else:
            self.node.board.cancel_timer(RETRY_TIMER)

    def retry(self) -> None:
        hop = self.hop
        if hop:
            hop.misses += 1
            if hop.misses >= GONE:
                self.choose_parent()
        self.send_next(0)

    def on_answer(self, kind: int, payload: bytes) -> None:
        """The next hop has sent an acknowledgement, or a report that may be the one awaited."""
        sent = self.queue[0][1]
        if self.hop and (payload[0] == sum(sent) & 255 if kind == ACK else payload == sent):
            self.hop.misses >>= 1
            self.finish()

    def on_report(self, packet: bytes, payload: bytes) -> None:
        node = self.node
        if header.route_check(packet) == _UNACKNOWLEDGED:
            self.report(header.kind(packet), payload, False)
            return
        code = header.reach_code(packet)
        reach = node.link.reach(code)
        if header.route_check(packet) != self.cost % 126 + 1:
            self.beacon_soon(reach)
        if self.parent and self.parent.id == header.sender(packet):  # a loop of two
            self.parent.cost = NO_ROUTE
            self.choose_parent()
        if self.cost == NO_ROUTE:
            return
        is_new = self.is_fresh(payload)
        hop = self.choose()
        size = len(payload) + _OVERHEAD_BYTES
        cost = node.settings.reach_costs[code]
        # Passing it on loudly enough for the sender to hear is often cheaper than an acknowledgement.
        if not (is_new and hop and not self.queue and size * (cost - hop.link_cost) < _OVERHEAD_BYTES * cost):
            node.link.send(ACK, bytes((sum(payload) & 255,)), reach, header.sender(packet))
            reach = 0
        if is_new:
            self.deliver(header.kind(packet), payload, True, reach)
