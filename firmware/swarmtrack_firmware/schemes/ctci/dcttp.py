"""DCTTP, reconstructed: every active node sends its range to its head, which reports them all by bitmap.

Ranges go unacknowledged. A node that has sent a few asks its uplink for a HELLO, which answers for the whole
cluster. While none comes it also reports as its own head, and in the end it seeks a new cluster.
"""

from array import array

from swarmtrack_protocol.messages.ctci.clusters import HELLO, RANGE, RANGES
from swarmtrack_protocol.messages.ctci.ranges import MAX_RANGES, decode_range, encode_range, encode_ranges
from swarmtrack_protocol.native import const

from ...filters.moments import measure
from .clustered import FIRST_FREE_TIMER, Clustered

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

_SEND_TIMER = FIRST_FREE_TIMER
_REPORT_TIMER = FIRST_FREE_TIMER + 1
# Periods with a range, since the uplink's last HELLO.
_ASKING_FROM = const(2)  # a target passes a node in about ten, so a dead head must show within a few
_DOUBTING_FROM = const(4)  # one request or its answer may just be lost
_LEAVING_AT = const(12)  # at a loss of 30%, ten requests go unanswered once in a thousand times


class Dcttp(Clustered):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self._unconfirmed = self._period = 0
        self._nodes = []  # type: list[int]
        self._distances = []  # type: list[int]

    def on_joined(self) -> None:
        super().on_joined()
        self._nodes = []
        self._distances = []

    def on_round(self, period: int) -> None:
        self.node.board.set_timer(_SEND_TIMER, self.node.random.below(2 * self.window_ms))

    def on_round_timer(self, timer: int) -> None:
        node = self.node
        reading = self.reading(node.clock.period)
        if timer == _REPORT_TIMER:
            self._report()
        elif reading:
            self._unconfirmed = self._unconfirmed + 1 if self.clusters.uplink else 0
            self._pass_on(node.id, reading[1], reading[2], self.clusters.uplink)

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        if kind == HELLO and sender == self.clusters.uplink:
            self._unconfirmed = 0
        super().on_message(kind, sender, to, payload)

    def on_round_message(self, kind: int, sender: int, payload: bytes) -> None:
        if kind == RANGE:
            origin, tag, distance, wants_hello = decode_range(payload)
            if wants_hello:
                self.clusters.hello_soon()
            # A range is relayed once at most, so stale uplinks cannot send it round in circles.
            self._pass_on(origin, tag, distance, self.clusters.uplink if origin == sender else 0)

    def _pass_on(self, origin: int, tag: int, distance: int, uplink: int) -> None:
        node = self.node
        if not uplink or self._unconfirmed >= _DOUBTING_FROM:
            self._collect(origin, tag, distance)
        if not uplink:
            return
        neighbour = node.neighbour(uplink)
        payload = encode_range(origin, tag, distance, self._unconfirmed >= _ASKING_FROM)
        node.link.send(RANGE, payload, neighbour.distance if neighbour else node.settings.range, uplink)
        if self._unconfirmed >= _LEAVING_AT:
            self._unconfirmed = 0
            self.clusters.start()

    def _collect(self, origin: int, tag: int, distance: int) -> None:
        node = self.node
        if not self._nodes:
            self.followed_tag = tag
            self._period = node.clock.period
            due_ms = node.settings.guard_ms + 2 * self.window_ms + 8 * node.settings.slot_ms
            node.board.set_timer(_REPORT_TIMER, node.clock.until(self._period, due_ms))
        if tag == self.followed_tag and len(self._nodes) < MAX_RANGES:
            self._nodes.append(origin)
            self._distances.append(distance)

    def _report(self) -> None:
        node = self.node
        if self._nodes:
            distances = array("i", self._distances)
            moments = array("i", (0, 0))
            measure(distances, len(distances), 1, moments)
            bound = node.settings.tuning["bound"]
            payload, bits = encode_ranges(
                self._period, self.followed_tag, self._nodes, distances, moments, bound
            )
            self.count_distortion(len(distances), bits)
            node.tree.report(RANGES, payload)
        self._nodes = []
        self._distances = []


create = Dcttp
