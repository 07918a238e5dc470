"""Static clusters by waiting timers (CAWT), reconstructed.

Each node greets its neighbours and waits; every greeting heard shortens the wait, so the best connected
nodes finish first and become heads. Their neighbours join them, and the rest join through those, two hops
out. Then, by timers again, one border node for each pair of clusters names itself and a peer as gateways.
Members that are neither raise their cost in the collection tree, so reports travel by heads and gateways.
"""

from swarmtrack_protocol.bits import pack, signed, unpack
from swarmtrack_protocol.messages.ctci.clusters import GATEWAY, GATEWAY_FIELDS, HELLO, HELLO_FIELDS
from swarmtrack_protocol.native import const

from ...scheme import FIRST_SCHEME_TIMER

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

_HELLO_TIMER = FIRST_SCHEME_TIMER
_WAIT_TIMER = FIRST_SCHEME_TIMER + 1
_GATEWAY_TIMER = FIRST_SCHEME_TIMER + 2
LAST_CAWT_TIMER = _GATEWAY_TIMER
_MAX_BORDERS = const(8)
_UNASSIGNED = const(3)


class Cawt:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._longest_ms = 16 * max(node.settings.pace_ms, 32 * node.settings.slot_ms)
        self.cluster = self.uplink = 0  # the head's id, and the next node toward it
        self.hops = _UNASSIGNED
        self.is_gateway = False
        self._borders = []  # type: list[list[int]]  # delay, cluster, peer

    def role(self) -> str:
        return "head" if self.hops == 0 else "gateway" if self.is_gateway else ""

    def start(self) -> None:
        node = self._node
        self._left = self.cluster  # its head may be dead, though idle members still offer it
        self.cluster = self.uplink = 0
        self.hops = _UNASSIGNED
        self.is_gateway = self._is_overdue = self._is_linking = False
        self._offer = None  # type: tuple[int, int] | None  # a neighbour's cluster, and that neighbour
        del self._borders[:]
        self._started_ms = node.board.now_ms()
        self._wait_ms = (self._longest_ms >> 1) + node.random.below(self._longest_ms >> 1)
        node.board.set_timer(_HELLO_TIMER, node.random.below(3 * self._wait_ms // 10))
        node.board.set_timer(_WAIT_TIMER, self._wait_ms)
        node.board.set_timer(_GATEWAY_TIMER, 5 * self._longest_ms >> 1)

    def hello_soon(self) -> None:
        self._node.board.set_timer(_HELLO_TIMER, self._node.random.below(self._longest_ms >> 5))

    def _join(self, cluster: int, hops: int, uplink: int) -> None:
        self.cluster = cluster
        self.hops = hops
        self.uplink = uplink
        self._node.board.cancel_timer(_WAIT_TIMER)
        self.hello_soon()

    def on_timer(self, timer: int) -> None:
        node = self._node
        if timer == _HELLO_TIMER:
            node.link.send(HELLO, pack(HELLO_FIELDS, (self.cluster, self.hops)), node.settings.range)
        elif timer == _GATEWAY_TIMER:
            self._link_clusters()
        elif not self._offer:
            self._join(node.id, 0, 0)
            # A head's word must get out before its neighbours' timers do.
            node.board.set_timer(_HELLO_TIMER, 0)
        elif self._is_overdue:
            self._join(self._offer[0], 2, self._offer[1])
        else:
            self._is_overdue = True
            node.board.set_timer(_WAIT_TIMER, 11 * self._longest_ms // 10)

    def on_message(self, kind: int, sender: int, payload: bytes) -> None:
        if kind == HELLO:
            cluster, hops = unpack(HELLO_FIELDS, payload)
            self._on_hello(sender, cluster, hops)
            return
        first, second, peer = unpack(GATEWAY_FIELDS, payload)
        self._borders = [
            border
            for border in self._borders
            if (self.cluster, border[1]) not in ((first, second), (second, first))
        ]
        if peer == self._node.id:
            self.is_gateway = True
            self._set_surcharge()

    def _on_hello(self, sender: int, cluster: int, hops: int) -> None:
        if sender == self.uplink and (cluster, hops + 1) != (self.cluster, self.hops):
            self.start()
        if not cluster:
            if self.hops < 2:
                self.hello_soon()
            elif not (self.cluster or self._is_overdue):
                self._hasten()
            return
        self._note_border(cluster, sender)
        if hops == 0 and (self.hops > 1 or (self.hops == 0 and sender < self._node.id)):
            self._join(cluster, 1, sender)
        elif hops == 1 and cluster != self._left:
            self._offer = (cluster, sender)

    def _hasten(self) -> None:
        board = self._node.board
        waited_ms = signed(board.now_ms() - self._started_ms, 30)
        self._wait_ms = max(self._wait_ms - (self._wait_ms - waited_ms) // 10, 3 * self._longest_ms // 10)
        board.set_timer(_WAIT_TIMER, max(0, self._wait_ms - waited_ms))

    def _note_border(self, cluster: int, sender: int) -> None:
        for border in self._borders:
            if border[1] == cluster:
                border[0] -= border[0] // 10
                return
        if len(self._borders) < _MAX_BORDERS and not self._is_linking:
            quarter_ms = self._longest_ms >> 2
            self._borders.append([quarter_ms + self._node.random.below(quarter_ms), cluster, sender])

    def _link_clusters(self) -> None:
        """Claim the borders whose timers have run out, and wait for the next."""
        node = self._node
        waited_ms = signed(node.board.now_ms() - self._started_ms, 30) - (5 * self._longest_ms >> 1)
        self._is_linking = True
        borders = self._borders = sorted([border for border in self._borders if border[1] != self.cluster])
        while borders and borders[0][0] <= waited_ms:
            _, cluster, peer = borders.pop(0)
            self.is_gateway = True
            node.link.send(GATEWAY, pack(GATEWAY_FIELDS, (self.cluster, cluster, peer)), node.settings.range)
        if borders:
            node.board.set_timer(_GATEWAY_TIMER, borders[0][0] - waited_ms)
        else:
            self._set_surcharge()

    def _set_surcharge(self) -> None:
        node = self._node
        short_hop = node.settings.reach_costs[node.link.reach_code(node.settings.nearby >> 1)]
        node.routes.set_surcharge(0 if self.role() else short_hop)
