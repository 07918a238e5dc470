"""Cuts a parent into cells along the anchor's ring or ray, so that the readings are straight within each.

Intersections need no code: the next reading pulls each cell onto one, and twins merge.
"""

from swarmtrack_protocol.native import const

from ..intmath import cosine, hypot, isqrt, sine
from .evidence import take_line
from .hypothesis import FINE_BITS, POWER, VX, VY, X, Y, along, copy, dot, ratio, spread, times

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from .evidence import Evidence
    from .gaussian_sum import GaussianSum

_ONE = const(16384)
_TURN = const(65536)
_RADIAN = const(10430)  # in 65536ths of a turn
_LEAST_CELLS = const(3)  # a parent that needs fewer is straight enough
_SPAN_SIGMAS = const(3)  # of the parent, to each side, are covered by its cells
_CELL_SIGMA = const(9830)  # 0.6 steps: Gaussians this wide add up to an even density
_FLAT_SIGMA = const(6536)  # 0.4 steps: the Gaussian that is as high as one step's even density
_RING_STEP = const(15645)  # 1.5 radians, times the root of noise / radius: a tangent errs by 0.3 deviations
_RAY_STEPS = const(6)  # to the reach: a ray is straight, but the other readings are not along all of it
_AROUND_SIGMAS = const(2)  # a parent so near a node may be on any side of it
_NO_GATE = const(1 << 20)


def cut_along_anchor(
    owner: "GaussianSum", parent: "array[int]", evidence: "Evidence", most_cells: int
) -> None:
    anchor = evidence.readings[0]
    dx = parent[X] - (anchor.sender.x << FINE_BITS)
    dy = parent[Y] - (anchor.sender.y << FINE_BITS)
    cut = _along_ring if evidence.sensors[anchor.sender.sensor].form else _along_ray
    if most_cells < _LEAST_CELLS or not cut(owner, parent, evidence, most_cells, dx, dy):
        owner.fit_cell(parent, evidence)


def _along_ring(
    owner: "GaussianSum", parent: "array[int]", evidence: "Evidence", most_cells: int, dx: int, dy: int
) -> bool:
    """The parent is (dx, dy) from the node. False if it needs no cut."""
    anchor = evidence.readings[0]
    radius = (anchor.distance << FINE_BITS) + 1
    distance = hypot(dx, dy)
    cos = ratio(dx, distance) if distance else _ONE
    sin = ratio(dy, distance + 1)
    # The angle that the parent spans, seen from between its own distance and the ring's.
    between = isqrt(distance + 1) * isqrt(radius)
    span = times(ratio(2 * _SPAN_SIGMAS * along(parent, -sin, cos), between), _RADIAN)
    if span > 2 * 2 * _RADIAN or distance < _AROUND_SIGMAS * along(parent, cos, sin):
        span = _TURN
    noise = min(
        ratio(evidence.sensors[anchor.sender.sensor].sigma(anchor.distance), anchor.distance + 1), _ONE
    )
    count = min(span // min(times(isqrt((noise + 1) * _ONE), _RING_STEP), _RADIAN), most_cells)
    if count < _LEAST_CELLS:
        return False
    step = times(radius, ratio(span // count, _RADIAN))
    for index in range(count):
        angle = (2 * index + 1 - count) * span // (2 * count)
        out_x = dot(cos, -sin, cosine(angle), sine(angle))
        out_y = dot(sin, cos, cosine(angle), sine(angle))
        _confine(owner, parent, evidence, times(radius, out_x), times(radius, out_y), -out_y, out_x, step)
    return True


def _along_ray(
    owner: "GaussianSum", parent: "array[int]", evidence: "Evidence", most_cells: int, dx: int, dy: int
) -> bool:
    anchor = evidence.readings[0]
    reach = evidence.sensors[anchor.sender.sensor].reach << FINE_BITS
    cos = cosine(anchor.bearing)
    sin = sine(anchor.bearing)
    middle = max(0, min(dot(dx, dy, cos, sin), reach))
    half = _SPAN_SIGMAS * along(parent, cos, sin)
    start = max(middle - half, 0)
    span = min(middle + half, reach) - start
    count = min(_RAY_STEPS * span // reach, most_cells)
    if count < _LEAST_CELLS:
        return False
    for index in range(count):
        ahead = start + (2 * index + 1) * span // (2 * count)
        _confine(owner, parent, evidence, times(ahead, cos), times(ahead, sin), cos, sin, span // count)
    return True


def _confine(
    owner: "GaussianSum",
    parent: "array[int]",
    evidence: "Evidence",
    dx: int,
    dy: int,
    cos: int,
    sin: int,
    step: int,
) -> None:
    """Fit the part of the parent within a step along (cos, sin), whose middle is (dx, dy) from the node."""
    cell = owner.cell
    line = evidence.line
    x = (evidence.readings[0].sender.x << FINE_BITS) + dx
    y = (evidence.readings[0].sender.y << FINE_BITS) + dy
    sigma = times(step, _CELL_SIGMA) + 1
    line[X] = cos
    line[Y] = sin
    line[POWER] = line[VX] = line[VY] = 0
    copy(cell, 0, parent, 0)
    offset = dot(x - parent[X], y - parent[Y], cos, sin)
    take_line(cell, line, offset, sigma, times(step, _FLAT_SIGMA), _NO_GATE)
    owner.fit_cell_at(cell, evidence, x, y, min(sigma, spread(cell, X)))
