"""Passing a track, with all its history, to a node nearer the target."""

from swarmtrack_protocol.fixed_point import find_point, from_fixed, to_fixed
from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.native import const

from ..filters.gaussian import FINE_BITS
from ..intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.bits import Reader, Writer

    from ..filters.gaussian import Gaussian
    from ..neighbours import Neighbour
    from ..node import Node

LOW_BATTERY = const(6553)
_DIGITS = const(7)


def choose_heir(node: "Node", belief: "Gaussian") -> "Neighbour | None":
    """The node nearest to where the target is heading, if it is much nearer than this one."""
    mean = belief.mean
    spread = belief.spread()
    x = mean[0] + 2 * mean[2] >> FINE_BITS
    y = mean[1] + 2 * mean[3] >> FINE_BITS
    least = (
        hypot(x - node.settings.x, y - node.settings.y) - (spread >> FINE_BITS) - node.settings.nearby // 7
    )
    if node.board.battery() < LOW_BATTERY:
        least = node.sensor.reach
    heir = None
    for neighbour in node.neighbours.nearest_first:
        if neighbour.id != SINK and neighbour.trust > 7 and spread < 32768:
            distance = hypot(x - neighbour.x, y - neighbour.y)
            if distance < least:
                heir = neighbour
                least = distance
    return heir


def put_belief(writer: "Writer", belief: "Gaussian", position_bits: int) -> None:
    """The factor goes as a bitmap of the entries that matter, and those entries in fixed point."""
    for axis in range(2):
        writer.put(belief.mean[axis] + 4 >> 3, position_bits + 1)
        writer.put(belief.mean[axis + 2], 21)
    for first in (0, 2):
        point = find_point(belief.spread(first))
        writer.put(point, 3)
        for row in (first, first + 1):
            for column in belief.columns[: row + 1]:
                code = to_fixed(column[row], point, _DIGITS)
                matters = code & (1 << _DIGITS) - 1 > 1
                writer.put(matters, 1)
                writer.put(code, matters * (_DIGITS + 1))


def get_belief(reader: "Reader", belief: "Gaussian", position_bits: int) -> None:
    for axis in range(2):
        belief.mean[axis] = reader.get(position_bits + 1) << 3
        belief.mean[axis + 2] = reader.get_signed(21)
    for first in (0, 2):
        point = reader.get(3)
        for row in (first, first + 1):
            for column in belief.columns[: row + 1]:
                column[row] = from_fixed(reader.get(reader.get(1) * (_DIGITS + 1)), point, _DIGITS)
