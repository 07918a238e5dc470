"""Whom a leader asks: greedy sensor selection, by the variance of position removed for each joule.

Readings add their Fisher information, a symmetric matrix (xx, yx, yy). Lengths are relative to a `unit`,
about the sharpest sensor's deviation, which has information 1024 and variance 1024.
"""

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.messages.frugal import MAX_ASKED
from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS, X, Y, spread
from ...intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from ...net.neighbours import Neighbour
    from ...sensor import Sensor
    from .asking import Inquiry
    from .leader import Leader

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
_LEAST_CHANCE = const(4)  # since the belief may be wrong, and a silence tells something too
_PRIOR_SHARPNESS = const(45)  # the root of 2 * 1024, since a spread is of two axes
_MAX_PRIOR = const(16)  # information: the prediction counts for little, so that each period has readings
_SLACK_BITS = const(4)  # the tuning's `slack` is in 16ths
_LEAST_GAIN_BITS = const(4)  # an answer must remove a 16th of the variance
_WORTH_BITS = const(6)  # kept through the division by cost
_ANSWER_COST = const(16)  # as `link_cost`: of being named and heard, however near


def _variance(xx: int, yx: int, yy: int) -> int:
    """Of x plus that of y: the trace of the information's inverse."""
    quarter_trace = (xx + yy + _QUARTERS - 1) // _QUARTERS
    return _VARIANCE_SCALE // max(1, (xx * yy - yx * yx) // quarter_trace)


class _Candidate:
    """A node's view of a target that is (dx, dy) from it."""

    def __init__(
        self, neighbour: "Neighbour", sensor: "Sensor", dx: int, dy: int, distance: int, size: int
    ) -> None:
        self.neighbour = neighbour
        self.distance = distance
        self.cos = (dx << _DIRECTION_BITS) // distance
        self.sin = (dy << _DIRECTION_BITS) // distance
        typical = min(hypot(distance, size >> 1), 2 * sensor.reach)
        # The chance that it has the target within reach falls evenly over twice the belief's spread.
        within = _HALF_CHANCE + _HALF_CHANCE * (sensor.reach - distance) // size
        self.chance = max(_LEAST_CHANCE, min(within, 2 * _HALF_CHANCE))
        # Its deviations along and across the line of sight.
        self.along = sensor.sigma(typical) if sensor.form else _BLIND
        self.across = (
            1 + ((typical * sensor.bearing_sigma) >> _RADIAN_BITS) if sensor.bearing_sigma else _BLIND
        )

    def weigh(self, unit: int, trust: int) -> None:
        """Find the information to be expected of it."""
        full = 1 << _SHARPNESS_BITS
        trust = trust * self.chance // (2 * _HALF_CHANCE)
        along = (trust * min(full, unit * full // self.along) ** 2) >> _TO_INFORMATION_BITS
        across = (trust * min(full, unit * full // self.across) ** 2) >> _TO_INFORMATION_BITS
        cos = self.cos
        sin = self.sin
        self.xx = (along * cos * cos + across * sin * sin) >> (2 * _DIRECTION_BITS)
        self.yx = ((along - across) * cos * sin) >> (2 * _DIRECTION_BITS)
        self.yy = along + across - self.xx


def _total(
    prior: int, candidates: "list[_Candidate]", left_out: "list[_Candidate]"
) -> "tuple[int, int, int]":
    xx = yy = prior
    yx = 0
    for candidate in candidates:
        if candidate not in left_out:
            xx += candidate.xx
            yx += candidate.yx
            yy += candidate.yy
    return xx, yx, yy


def choose(
    leader: "Leader", inquiry: "Inquiry", belief: "array[int]", wanted: int, margin: int
) -> "list[Neighbour]":
    """Those to ask next, for at least `wanted` hits in all. The first, the deputy, is nearest the target.

    A node may be asked if its reach comes within the belief's spread and `margin`.
    """
    tuning = leader.node.settings.tuning
    size = (spread(belief, X) >> FINE_BITS) + 1
    hit = inquiry.heard()
    candidates = _candidates(leader, inquiry, hit, belief, size, margin >> FINE_BITS)

    unit = _BLIND
    for candidate in candidates:
        unit = min(unit, candidate.along, candidate.across)
    unit = max(unit, size // _SHARPEST_PARTS)
    for candidate in candidates:
        candidate.weigh(unit, leader.scheme.reputations.of(candidate.neighbour).trust)
    prior = max(1, min((_PRIOR_SHARPNESS * min(unit, size) // size) ** 2, _MAX_PRIOR))

    # The goal is a little above what asking everyone would give, plus an error that does not matter.
    harmless = max(size // _HARMLESS_PARTS, tuning["accuracy"])
    harmless = min((harmless << _UNIT_SIGMA_BITS) // unit, _MAX_SIGMA)
    goal = (
        (_variance(*_total(prior, candidates, [])) * tuning["slack"]) >> _SLACK_BITS
    ) + harmless * harmless

    options = [candidate for candidate in candidates if candidate.neighbour not in hit]
    chosen = _pick(options, _total(prior, candidates, options), goal, wanted - len(hit))
    for candidate in candidates:
        if candidate in chosen and candidate.distance < chosen[0].distance:
            chosen.remove(candidate)
            chosen.insert(0, candidate)
    return [candidate.neighbour for candidate in chosen]


def _candidates(
    leader: "Leader", inquiry: "Inquiry", hit: "list[Neighbour]", belief: "array[int]", size: int, margin: int
) -> "list[_Candidate]":
    """Those that have given a hit, and those yet to answer that may have the target within reach."""
    node = leader.node
    candidates = []
    for neighbour in [leader.me] + node.neighbours:
        if neighbour.id != SINK and (neighbour in hit or neighbour not in inquiry.answered):
            sensor = node.sensors[neighbour.sensor]
            dx = (belief[X] >> FINE_BITS) - neighbour.x
            dy = (belief[Y] >> FINE_BITS) - neighbour.y
            distance = hypot(dx, dy) + 1
            if distance < sensor.reach + size + margin or neighbour in hit:
                candidates.append(_Candidate(neighbour, sensor, dx, dy, distance, size))
    return candidates


def _pick(
    options: "list[_Candidate]", known: "tuple[int, int, int]", goal: int, wanted: int
) -> "list[_Candidate]":
    """The best value each time: `wanted` of them, and then until the goal is met or more would add little."""
    xx, yx, yy = known
    chosen = []  # type: list[_Candidate]
    while options and len(chosen) < MAX_ASKED:
        variance = _variance(xx, yx, yy)
        has_enough = len(chosen) >= wanted
        if has_enough and variance <= goal:
            break
        best = options[0]
        most = -1
        for option in options:
            gain = variance - _variance(xx + option.xx, yx + option.yx, yy + option.yy)
            worth = (gain << _WORTH_BITS) // (option.neighbour.link_cost + _ANSWER_COST)
            if worth > most:
                best = option
                most = worth
        xx += best.xx
        yx += best.yx
        yy += best.yy
        if has_enough and variance - _variance(xx, yx, yy) < (variance >> _LEAST_GAIN_BITS):
            break
        options.remove(best)
        chosen.append(best)
    return chosen
