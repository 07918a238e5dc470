"""Whom a leader asks once rings or rays have left rival places: the nodes that can tell them apart."""

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.native import const

from ...filters.hypothesis import COST, FINE_BITS, X, Y, ratio, spread
from ...intmath import hypot, log2

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from ...filters.mixture import Mixture
    from ...net.neighbours import Neighbour
    from ...roles.node import Node
    from ...sensor import Sensor
    from .asking import Inquiry

_MOST_DECIDERS = const(3)
_RIVAL_COST = const(512)  # a rival matters if it adds a quarter to the best hypothesis's variance
_TELLING = const(24576)  # readings 1.5 deviations apart tell two places apart,
_DECISIVE = const(49152)  # and three decide


def deciders(node: "Node", inquiry: "Inquiry", posterior: "Mixture") -> "list[Neighbour]":
    """Those whose answers would differ most between the best hypothesis and the rival that widens it most."""
    best = rival = posterior.hypotheses[0]
    most = 2 * log2(spread(best, X)) - _RIVAL_COST
    for other in posterior.hypotheses[1 : posterior.count]:
        added = 2 * log2(hypot(other[X] - best[X], other[Y] - best[Y])) - other[COST]
        if added > most:
            rival = other
            most = added
    ranked = []
    for neighbour in node.neighbours if rival is not best else ():
        if neighbour.id != SINK and neighbour not in inquiry.answered:
            contrast = _contrast(neighbour, node.sensors[neighbour.sensor], best, rival)
            if contrast > _TELLING:
                ranked.append((-contrast, neighbour.link_cost, neighbour.id, neighbour))
    return [neighbour for _, _, _, neighbour in sorted(ranked)[:_MOST_DECIDERS]]


def _contrast(neighbour: "Neighbour", sensor: "Sensor", one: "array[int]", other: "array[int]") -> int:
    """The 16384ths of a deviation between a node's readings of two places."""
    x0 = (one[X] >> FINE_BITS) - neighbour.x
    y0 = (one[Y] >> FINE_BITS) - neighbour.y
    x1 = (other[X] >> FINE_BITS) - neighbour.x
    y1 = (other[Y] >> FINE_BITS) - neighbour.y
    first = hypot(x0, y0) + 1
    second = hypot(x1, y1) + 1
    if max(first, second) > sensor.reach:
        return _DECISIVE - 1 if min(first, second) < sensor.reach else 0
    contrast = ratio(abs(first - second), sensor.sigma(max(first, second))) if sensor.form else 0
    if sensor.bearing_sigma:
        chord = hypot(ratio(x0, first) - ratio(x1, second), ratio(y0, first) - ratio(y1, second))
        contrast = hypot(contrast, ratio(chord, sensor.bearing_sigma))
    return min(contrast, _DECISIVE)
