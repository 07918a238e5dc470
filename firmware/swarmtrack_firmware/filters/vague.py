"""What the filter needs for signal strength, whose rings are about as thick as they are wide.

Cells on such a ring would stick to the loudest node, so a parent itself is cut. And a tag far outside the
nodes looks much like a weaker one among them: exactly so if they stand on a circle, as a room's corners do.
So their area counts as evidence, though never as a wall, and most against a tag that would be too strong.
"""

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import cosine, hypot, sine
from .hypothesis import COST, FINE_BITS, POWER, X, Y, copy, restart, spread, times, widen, word

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from .evidence import Evidence
    from .gaussian_sum import GaussianSum

# As in `hypothesis`, for the kernel.
_STATES = const(5)
_XX = const(5)

_CORNERS = const(6)
_SIXTH_TURN = const(10923)
_CELL_SIGMA = const(8974)  # the root of 0.3; less would leave gaps between the cells
_RADIUS = const(27416)  # twice the root of what that leaves
_CENTRE_COST = const(256)  # half the weight
_CORNER_COST = const(918)  # a twelfth
_BENT_SPREAD = const(5734)  # 0.35 of the distance to the nearest node that hears: the law bends within more

_OUTSIDE_COST = const(1107)  # a tag is outside the area one time in twenty
_STRONG = const(3300)  # 2 dB above the stated power
_STRENGTH_SHIFT = const(1)  # outside, each further decibel costs two nats
_NEAR_REACHES = const(11469)  # 0.7: the loudest node is seldom farther
_EVEN_SIGMA = const(4730)  # of a width
_ONE = const(16384)


@micropython.viper
def _narrow(cell: ptr32, u: int, v: int) -> object:
    """Position is the mean plus the factor times a standard normal pair. Narrow that pair to about (u, v)."""
    entry = _XX
    for row in range(_STATES):
        for column in range(2 if row else 1):
            value = word(cell, entry + column)
            cell[row] += int(times(value, v if column else u))
            cell[entry + column] = int(times(value, _CELL_SIGMA))
        entry += row + 1
    return None


def cut_in_seven(owner: "GaussianSum", parent: "array[int]", evidence: "Evidence", most_cells: int) -> None:
    """A centre and a hexagon, which together have the parent's weight, mean and covariance."""
    if most_cells < _CORNERS or not _is_bent(parent, evidence):
        owner.fit_cell(parent, evidence)
        return
    cell = owner.cell
    for index in range(1 + _CORNERS):
        radius = _RADIUS if index else 0
        copy(cell, 0, parent, 0)
        _narrow(cell, times(radius, cosine(index * _SIXTH_TURN)), times(radius, sine(index * _SIXTH_TURN)))
        cell[COST] += _CORNER_COST if index else _CENTRE_COST
        owner.fit_cell(cell, evidence)


def _is_bent(parent: "array[int]", evidence: "Evidence") -> bool:
    size = spread(parent, X)
    for reading in evidence.readings:
        node = reading.sender
        distance = hypot(parent[X] - (node.x << FINE_BITS), parent[Y] - (node.y << FINE_BITS))
        if reading.distance >= 0 and size > times(distance, _BENT_SPREAD):
            return True
    return False


class Area:
    """The site's field or, where it gives none, the box round its nodes."""

    def __init__(self, corners: "list[int]") -> None:
        self._corners = corners

    def cost(self, hypothesis: "array[int]") -> int:
        """Of its place and power. Were all of this kept, it would add up to a wall."""
        x0, y0, x1, y1 = self._corners
        is_inside = x0 <= hypothesis[X] >> FINE_BITS <= x1 and y0 <= hypothesis[Y] >> FINE_BITS <= y1
        return 0 if is_inside else _OUTSIDE_COST + max(0, (hypothesis[POWER] - _STRONG) >> _STRENGTH_SHIFT)

    def recall(self, parent: "array[int]", evidence: "Evidence", speed_sigma: int) -> None:
        """Make a parent of a tag of any power, anywhere in the part of the area that is near the anchor."""
        node = evidence.readings[0].sender
        near = times(evidence.sensors[node.sensor].reach, _NEAR_REACHES)
        x0, y0, x1, y1 = self._corners
        x0 = max(x0, node.x - near)
        y0 = max(y0, node.y - near)
        x1 = min(x1, node.x + near)
        y1 = min(y1, node.y + near)
        sigma = times(max(1, x1 - x0, y1 - y0) << FINE_BITS, _EVEN_SIGMA)
        restart(parent, (x0 + x1) << (FINE_BITS - 1), (y0 + y1) << (FINE_BITS - 1), sigma, speed_sigma)
        widen(parent, POWER, _ONE)
        parent[POWER] = 0
