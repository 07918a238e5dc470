"""Whom a leader asks: greedy sensor selection, by the variance of position removed for each joule.

Readings add their Fisher information, a symmetric matrix (xx, yx, yy). Lengths are relative to a `unit`,
about the sharpest sensor's deviation, which has information 1024 and variance 1024.
"""

from array import array

from swarmtrack_protocol.bits import clamp
from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.messages.frugal import MAX_ASKED
from swarmtrack_protocol.native import const, micropython, ptr32

from ...filters.hypothesis import FINE_BITS, X, Y, spread, word
from ...intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...net.neighbours import Neighbour
    from .asking import Inquiry
    from .leader import Leader

# The table has a row for each candidate. Before them comes one for what is known, which has only information.
_XX = const(0)
_YX = const(1)
_YY = const(2)
_COS = const(3)  # of its line of sight
_SIN = const(4)
_ALONG = const(5)  # its deviations along that line and across it
_ACROSS = const(6)
_TRUST = const(7)  # times the chance that it has the target within reach
_COST = const(8)  # of asking it; 0 once it has given a hit or been chosen
_ROW = const(9)
_ROW_BYTES = const(36)

_BLIND = const(1 << 20)  # the deviation of what a sensor does not measure
_RADIAN_BITS = const(14)
_DIRECTION_BITS = const(7)  # of a cosine
_SHARPNESS_BITS = const(8)  # of the unit over a deviation
_TO_INFORMATION_BITS = const(10)  # from full trust times a squared sharpness to 1024
_UNIT_SIGMA_BITS = const(5)  # the root of 1024
_MAX_SIGMA = const(1024)  # 32 units, whose square fits the sums
_VARIANCE_SCALE = const(1 << 22)  # 1024 * 1024, in quarters
_QUARTERS = const(4)
_SHARPEST_PARTS = const(8)  # sensors sharper than an eighth of the spread count alike, to keep sums small
_HARMLESS_PARTS = const(16)  # of the spread: an error that does not matter
_HALF_CHANCE = const(8)
_CERTAIN = const(16)
_LEAST_CHANCE = const(4)  # since the belief may be wrong, and a silence tells something too
_PRIOR_SHARPNESS = const(45)  # the root of 2 * 1024, since a spread is of two axes
_MAX_PRIOR = const(16)  # information: the prediction counts for little, so that each period has readings
_SLACK_BITS = const(4)  # the tuning's `slack` is in 16ths
_LEAST_GAIN_BITS = const(4)  # an answer must remove a 16th of the variance
_WORTH_BITS = const(6)  # kept through the division by cost
_ANSWER_COST = const(16)  # as `link_cost`: of being named and heard, however near


@micropython.viper
def _variance(table: ptr32, row: int) -> int:
    """Of x plus that of y, given the first row and, unless it is 0, this one: the trace of the inverse."""
    xx = table[_XX]
    yx = int(word(table, _YX))
    yy = table[_YY]
    if row:
        xx += table[row + _XX]
        yx += int(word(table, row + _YX))
        yy += table[row + _YY]
    information = (xx * yy - yx * yx) // ((xx + yy + _QUARTERS - 1) // _QUARTERS)
    return _VARIANCE_SCALE // information if information > 1 else _VARIANCE_SCALE


@micropython.viper
def _add(table: ptr32, row: int, sign: int) -> object:
    """A row's information to what is known."""
    for entry in range(_COS):
        table[entry] += sign * table[row + entry]
    return None


@micropython.viper
def _weigh(table: ptr32, end: int, unit: int) -> object:
    """Find the information to be expected of each candidate, and add it all up."""
    for row in range(_ROW, end, _ROW):
        for entry in range(row + _ALONG, row + _TRUST):
            sharpness = (unit << _SHARPNESS_BITS) // (table[entry] if table[entry] > unit else unit)
            table[entry] = (table[row + _TRUST] * sharpness * sharpness) >> _TO_INFORMATION_BITS
        along = table[row + _ALONG]
        across = table[row + _ACROSS]
        cos = int(word(table, row + _COS))
        sin = int(word(table, row + _SIN))
        table[row + _XX] = (along * cos * cos + across * sin * sin) >> (2 * _DIRECTION_BITS)
        table[row + _YX] = ((along - across) * cos * sin) >> (2 * _DIRECTION_BITS)
        table[row + _YY] = along + across - table[row + _XX]
        _add(table, row, 1)
    return None


@micropython.viper
def _pick(table: ptr32, end: int, goal: int) -> int:
    """The row of best value, which becomes known. With a goal, 0 if that is met or more would add little."""
    variance = int(_variance(table, 0))
    best = 0
    most = -1
    for row in range(_ROW, end if variance > goal else 0, _ROW):
        if table[row + _COST]:
            worth = ((variance - int(_variance(table, row))) << _WORTH_BITS) // table[row + _COST]
            if worth > most or not best:
                best = row
                most = worth
    if not best or (goal >= 0 and variance - int(_variance(table, best)) < variance >> _LEAST_GAIN_BITS):
        return 0
    _add(table, best, 1)
    table[best + _COST] = 0
    return best


def choose(
    leader: "Leader", inquiry: "Inquiry", belief: "array[int]", wanted: int, margin: int
) -> "list[Neighbour]":
    """Those to ask next, for at least `wanted` hits in all. The first, the deputy, is nearest the target.

    A node may be asked if its reach comes within the belief's spread and `margin`.
    """
    node = leader.node
    tuning = node.settings.tuning
    size = (spread(belief, X) >> FINE_BITS) + 1
    x = belief[X] >> FINE_BITS
    y = belief[Y] >> FINE_BITS
    hit = inquiry.heard()
    table = array("i", bytes(_ROW_BYTES * (len(node.neighbours) + 2)))
    candidates = []  # type: list[tuple[int, Neighbour]]  # each with its distance
    end = _ROW
    unit = _BLIND
    for neighbour in [leader.me] + node.neighbours:
        sensor = node.sensors[neighbour.sensor]
        distance = hypot(x - neighbour.x, y - neighbour.y) + 1
        if neighbour not in hit:
            is_far = distance >= sensor.reach + size + (margin >> FINE_BITS)
            if is_far or neighbour.id == SINK or neighbour in inquiry.answered:
                continue
            table[end + _COST] = neighbour.link_cost + _ANSWER_COST
        typical = clamp(hypot(distance, size >> 1), 0, 2 * sensor.reach)
        table[end + _COS] = ((x - neighbour.x) << _DIRECTION_BITS) // distance
        table[end + _SIN] = ((y - neighbour.y) << _DIRECTION_BITS) // distance
        along = table[end + _ALONG] = sensor.sigma(typical) if sensor.form else _BLIND
        across = 1 + ((typical * sensor.bearing_sigma) >> _RADIAN_BITS) if sensor.bearing_sigma else _BLIND
        table[end + _ACROSS] = across
        unit = min(unit, along, across)
        # The chance that it has the target within reach falls evenly over twice the belief's spread.
        chance = clamp(
            _HALF_CHANCE + _HALF_CHANCE * (sensor.reach - distance) // size, _LEAST_CHANCE, _CERTAIN
        )
        table[end + _TRUST] = leader.scheme.reputations.of(neighbour).trust * chance // _CERTAIN
        candidates.append((distance, neighbour))
        end += _ROW

    unit = max(unit, size // _SHARPEST_PARTS)
    table[_XX] = table[_YY] = clamp((_PRIOR_SHARPNESS * min(unit, size) // size) ** 2, 1, _MAX_PRIOR)
    _weigh(table, end, unit)
    # The goal is a little above what asking everyone would give, plus an error that does not matter.
    harmless = max(size // _HARMLESS_PARTS, tuning["accuracy"])
    harmless = min((harmless << _UNIT_SIGMA_BITS) // unit, _MAX_SIGMA)
    goal = ((_variance(table, 0) * tuning["slack"]) >> _SLACK_BITS) + harmless * harmless
    for row in range(_ROW, end, _ROW):
        if table[row + _COST]:
            _add(table, row, -1)

    chosen = []  # type: list[Neighbour]
    least = _BLIND
    wanted -= len(hit)
    for count in range(MAX_ASKED):
        row = _pick(table, end, goal if count >= wanted else -1)
        if not row:
            break
        distance, neighbour = candidates[row // _ROW - 1]
        chosen.insert(0 if distance < least else count, neighbour)
        least = min(least, distance)
    return chosen
