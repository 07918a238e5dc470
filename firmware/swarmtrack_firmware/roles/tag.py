"""The tag role: a board that the target carries, and that nodes place by the strength of its packets.

It learns the network's time as a node does, so its call is sealed and cannot be replayed. It never beacons,
so no node takes it for a neighbour or routes through it.
"""

from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.native import const

from ..net.tree import Tree
from ..scheme import FIRST_SCHEME_TIMER, Scheme
from .node import Node

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..board import Board
    from ..settings import Settings


class _Visitor(Tree):
    """With no route it goes on asking for beacons, and so finds the network again after any absence."""

    def choose_parent(self) -> None:
        pass

    def beacon_soon(self, reach: int = 0) -> None:
        pass

    def transmit(self, reach: int, to: int, challenge: bytes) -> None:
        pass

    def _seek_again(self) -> None:
        self._seeks = min(self._seeks, 4 if self.node.clock.known else 2)
        super()._seek_again()


class _Caller(Scheme):
    """Calls just before each period starts, when a reading is worth most."""

    def on_joined(self) -> None:
        node = self.node
        settings = node.settings
        clock = node.clock
        period = clock.period + (2 if clock.phase_ms > settings.period_ms >> 2 else 1)
        early_ms = min(settings.slot_ms, settings.period_ms >> 1) + node.random.below(settings.guard_ms)
        node.board.set_timer(FIRST_SCHEME_TIMER, clock.until(period, -early_ms))

    def on_timer(self, timer: int) -> None:
        self.node.link.send(READINGS, b"", self.node.settings.range)
        self.on_joined()


class Tag(Node):
    def __init__(self, board: "Board", settings: "Settings") -> None:
        super().__init__(board, settings)
        self.tree = _Visitor(self)

    def begin(self) -> None:
        self.scheme = _Caller(self)

    def on_joined(self) -> None:
        self.scheme.on_joined()

    def apply_changes(self) -> None:
        """No setting concerns a tag."""
