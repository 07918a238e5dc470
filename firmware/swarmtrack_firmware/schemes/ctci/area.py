"""The bounding area: the box in which the reaches of all active nodes overlap (CTCI, figure 6)."""

from array import array

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


class Area:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self.box = array("i", node.settings.field)  # least x, least y, greatest x, greatest y

    def clear(self) -> None:
        for side in range(4):
            self.box[side] = self._node.settings.field[side]

    def cut(self, x: int, y: int, reach: int) -> int:
        """How far an active node at (x, y) would move a side in; 0 if it would leave nothing."""
        left, bottom, right, top = self.box
        if x + reach < left or y + reach < bottom or x - reach > right or y - reach > top:
            return 0
        return max(0, x - reach - left, y - reach - bottom, right - x - reach, top - y - reach)

    def narrow(self, x: int, y: int, reach: int) -> None:
        if self.cut(x, y, reach):
            box = self.box
            box[0] = max(box[0], x - reach)
            box[1] = max(box[1], y - reach)
            box[2] = min(box[2], x + reach)
            box[3] = min(box[3], y + reach)

    def write_own_place(self, writer: Writer) -> None:
        settings = self._node.settings
        writer.put(settings.x, settings.position_bits)
        writer.put(settings.y, settings.position_bits)
        writer.put(settings.sensor, 3)

    def read_place(self, reader: Reader) -> "tuple[int, int, int]":
        """An active node's x, y and reach."""
        bits = self._node.settings.position_bits
        return reader.get(bits), reader.get(bits), self._node.sensors[reader.get(3)].reach
