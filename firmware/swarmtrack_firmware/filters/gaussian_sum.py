"""A Gaussian-sum filter (Alspach and Sorenson 1972): up to 20 weighted hypotheses, each a Kalman filter.

Rivals live until a reading or a silence decides; while the evidence is clear there is one. An update has
four kinds of parent:

    steady   each hypothesis, as predicted
    turn     their summary after a sharp change of course, unless a steady one clearly explains the readings
    lost     anywhere about the anchor's node, if nothing else explains them. A track is born as this alone.
    inside   for signal strength, anywhere in the nodes' area, if the best hypothesis has left it

A parent is cut into cells, within each of which the readings are about straight (`cells`, `vague`). Each
cell is fitted to the readings (`evidence`), and the results are merged down to a few (`mixture`). Nothing is
drawn at random. Units are those of `hypothesis`. Neither `predict` nor `update` allocates.
"""

from swarmtrack_protocol.bits import clamp
from swarmtrack_protocol.native import const

from ..intmath import cosine, exp2, log2, sine
from ..sensor import LOG_RANGE
from .hypothesis import (
    COST,
    FINE_BITS,
    POWER,
    ROW,
    XX,
    YX,
    YY,
    X,
    Y,
    accelerate,
    coast,
    copy,
    new_hypothesis,
    restart,
    spread,
    times,
    widen,
)
from .mixture import NEGLIGIBLE, Mixture

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from ..sensor import Sensor
    from ..settings import Settings
    from .evidence import Evidence

    Cutter = Callable[["GaussianSum", array[int], Evidence, int], None]

_NEWBORN = const(-1)  # in place of a summary's cost

_TURN = const(0)
_INSIDE = const(2)
_OTHER_PARENTS = const(3)

_ONE = const(16384)
_NAT = const(369)  # as a cost
_MOST_HYPOTHESES = const(20)
_VAGUE_HYPOTHESES = const(4)  # for signal strength, whose rivals are broad and soon overlap; 8 gain nothing
_POINT_HYPOTHESES = const(3)  # where a reading gives a place, they differ only in the kind of parent
_HANDED_HYPOTHESES = const(4)  # at about 30 bytes each; more gain nothing, nor do any but mirrors
_LEAST_HYPOTHESES = const(2)  # that a track may have, however many its leader holds
_SHARED_HYPOTHESES = const(20)  # among a leader's tracks, for the heap's sake
_MOST_CELLS = const(12)  # of one parent: a whole ring in steps of 30 degrees
_SHARED_CELLS = const(24)  # that the steady parents share by weight, beyond one each
_CELL_MS = const(14)  # of a period that each of those may take, so a leader with many tracks cuts fewer

_TURN_EVERY_MS = const(15000)  # about as often as a person turns, stops or sets off
_TURN_SPEED = const(7373)  # 0.45 top speeds: the deviation of a turn's change of velocity
_CLEAR_COST = const(37)  # of the best hypothesis, for the evidence to be clear: nine tenths of the weight
_CLEAR_PARTS = const(3)  # one more than a place takes, so that a turn would show
_CLEAR_NATS = const(2)  # beyond one for each part, which is twice what a true hypothesis expects to pay
_LOST_NATS = const(6)  # the track is wrong in one period of 400
_INSIDE_NATS = const(9)  # less the cost of being outside; at 6, a tag that leaves is held back for long
_LOST_REACHES = const(32768)  # the deviation of a lost target's place: about even over the node's reach
_VAGUE_LOST_REACHES = const(6554)  # signal strength cannot narrow so wide a parent; its loudest node is near
_LOST_SPEED = const(5734)  # 0.35 top speeds
_MOST_WORK = const(24)  # parts fitted, after which an update pauses so that the node can answer others

# A change of speed of two reaches a period leaves nothing of a prediction, and more would pass 31 bits.
_MOST_SPEED_SIGMA = const(1 << 18)
_MOST_SPREAD = const(1 << 19)  # that is predicted further
_PUSH_SHIFT = const(4)  # from the 256ths of `Settings.push` to 16ths


def _at_point(owner: "GaussianSum", parent: "array[int]", evidence: "Evidence", most_cells: int) -> None:
    """A range with its bearing needs no cut: it is itself a good place to linearise at."""
    anchor = evidence.readings[0]
    x = anchor.sender.x + times(anchor.distance, cosine(anchor.bearing))
    y = anchor.sender.y + times(anchor.distance, sine(anchor.bearing))
    owner.fit_cell_at(parent, evidence, x << FINE_BITS, y << FINE_BITS, 0)


class GaussianSum:
    """One serves all of a leader's tracks. A track's belief is an array: see `Mixture.belief`."""

    has_mirrors = False  # whether the site's readings are rings or rays, which may leave sharp rival places

    def __init__(self, settings: "Settings", sensors: "list[Sensor]") -> None:
        self._cutters = []  # type: list[Cutter]  # by sensor; a node loads only those that its site needs
        self.area = None  # type: Area | None  # where readings are of signal strength
        most = _POINT_HYPOTHESES
        for sensor in sensors:
            cutter = _at_point  # type: Cutter
            if sensor.form == LOG_RANGE:
                from .vague import Area, cut_in_seven

                cutter = cut_in_seven
                self.area = Area(settings.area)
                most = max(most, _VAGUE_HYPOTHESES)
            elif not (sensor.form and sensor.bearing_sigma):
                from .cells import cut_along_anchor

                cutter = cut_along_anchor
                self.has_mirrors = True
                most = _MOST_HYPOTHESES
            self._cutters.append(cutter)
        self._most_hypotheses = min(most, settings.samples)
        self._push = min((settings.push >> _PUSH_SHIFT) + 2, _MOST_SPEED_SIGMA)
        top_speed = min(settings.max_speed << FINE_BITS, 2 * _MOST_SPEED_SIGMA)
        self.speed_sigma = times(top_speed, _LOST_SPEED)  # of a target whose course is unknown
        self._turn_sigma = times(top_speed, _TURN_SPEED)
        turning_ms = min(settings.period_ms, _TURN_EVERY_MS // 2)
        self._turn_cost = log2(_TURN_EVERY_MS) - log2(turning_ms)
        self._steady_cost = log2(_TURN_EVERY_MS) - log2(_TURN_EVERY_MS - turning_ms)
        self.posterior = Mixture(self.area)  # of the last update
        self._period_cells = max(settings.period_ms // _CELL_MS, 3 * _SHARED_CELLS)
        self.sown = 0  # parents of the update under way
        self._work = 0
        self._parent = new_hypothesis()
        self.cell = new_hypothesis()  # working space for the cutters
        self._seed = self.posterior.summary  # which is free until an update ends

    def guess(self, x: int, y: int, sigma: int) -> "array[int]":
        """The belief of a target that has just appeared about (x, y). Only its power outlasts an update."""
        guess = new_hypothesis()
        widen(guess, POWER, _ONE if self.area else 0)
        restart(guess, x, y, sigma, self.speed_sigma)
        guess[COST] = _NEWBORN
        return guess[:ROW]

    def predict(self, belief: "array[int]") -> None:
        """Move on a period."""
        if spread(belief, X) < _MOST_SPREAD:
            for row in range(len(belief) // ROW):
                copy(self.cell, 0, belief, row * ROW)
                coast(self.cell)
                accelerate(self.cell, self._push)
                copy(belief, row * ROW, self.cell, 0)

    def make_room(self, tracks: int) -> None:
        """Call before `update`, with the number of tracks that share the node."""
        if not self.sown:
            share = max(_SHARED_HYPOTHESES // tracks, _LEAST_HYPOTHESES)
            self.posterior.make_room(clamp(share, 0, self._most_hypotheses))
            self._cells = clamp(self._period_cells // (tracks + 1), 0, _SHARED_CELLS)

    def update(self, prior: "array[int]", evidence: "Evidence", is_crowded: bool) -> "int | None":
        """Make `posterior` the prior given the evidence, and return the readings' cost.

        None means that it has paused, and is to be called again alike.
        """
        self._work = 0
        steady = len(prior) // ROW - 1 or 1
        while self.sown < steady + _OTHER_PARENTS:
            most_cells = self._make_parent(prior, self.sown - steady, evidence, is_crowded)
            self.sown += 1
            if most_cells and evidence.parts:
                self._cutters[evidence.readings[0].sender.sensor](self, self._parent, evidence, most_cells)
            elif most_cells:
                self.fit_cell(self._parent, evidence)
            if self._work >= _MOST_WORK:
                return None
        self.sown = 0
        return self.posterior.settle()

    def _make_parent(self, prior: "array[int]", number: int, evidence: "Evidence", is_crowded: bool) -> int:
        """Steady ones have negative numbers, and the others follow from 0. Returns its most cells, if any."""
        parent = self._parent
        is_newborn = prior[COST] == _NEWBORN
        unexplained = self.posterior.least_cost - evidence.parts * _NAT
        if number < 0:
            copy(parent, 0, prior, len(prior) + number * ROW)
            most_cells = clamp(1 + exp2(log2(self._cells) - parent[COST]), 1, _MOST_CELLS)
            parent[COST] += self._steady_cost
            return 0 if is_newborn else most_cells
        if number == _INSIDE:
            if not (self.area and evidence.parts):
                return 0
            copy(parent, 0, prior, ROW if len(prior) > ROW else 0)
            outside_cost = self.area.cost(parent)
            if not outside_cost:
                return 0
            self.area.recall(parent, evidence, self.speed_sigma)
            parent[COST] = _INSIDE_NATS * _NAT - outside_cost
            return 1
        if number == _TURN:
            is_clear = evidence.parts >= _CLEAR_PARTS and unexplained < _CLEAR_NATS * _NAT
            if is_newborn or (is_clear and (len(prior) == ROW or prior[ROW + COST] < _CLEAR_COST)):
                return 0
            copy(parent, 0, prior, 0)
            accelerate(parent, self._turn_sigma)
            parent[COST] = self._turn_cost
            return self._cells // 2
        # Among other targets a track may not be lost, since it would find one of them.
        if not is_newborn and (is_crowded or not evidence.parts or unexplained < _LOST_NATS * _NAT):
            return 0
        copy(parent, 0, prior, 0)
        if evidence.parts:
            node = evidence.readings[0].sender
            sensor = evidence.sensors[node.sensor]
            reaches = _VAGUE_LOST_REACHES if sensor.form == LOG_RANGE else _LOST_REACHES
            sigma = times(sensor.reach << FINE_BITS, reaches)
            restart(parent, node.x << FINE_BITS, node.y << FINE_BITS, sigma, self.speed_sigma)
        parent[COST] = 0 if is_newborn else _LOST_NATS * _NAT
        return _MOST_CELLS

    def fit_cell(self, cell: "array[int]", evidence: "Evidence") -> None:
        """Add a cell to the posterior."""
        copy(self._seed, 0, cell, 0)
        self._fit(cell, evidence)

    def fit_cell_at(self, cell: "array[int]", evidence: "Evidence", x: int, y: int, sigma: int) -> None:
        """The same, but first linearise the readings about (x, y)."""
        seed = self._seed
        copy(seed, 0, cell, 0)
        seed[X] = x
        seed[Y] = y
        seed[XX] = seed[YY] = sigma
        seed[YX] = 0
        self._fit(cell, evidence)

    def _fit(self, cell: "array[int]", evidence: "Evidence") -> None:
        posterior = self.posterior
        limit = posterior.least_cost + NEGLIGIBLE
        if cell[COST] <= limit:
            self._work += evidence.parts
            evidence.fit(posterior.hypotheses[posterior.count], cell, self._seed, limit)
            posterior.keep()

    def handed(self, belief: "array[int]") -> "array[int]":
        """What is worth sending of a belief. No update may be under way."""
        if not self.has_mirrors:
            return belief[:ROW]
        if len(belief) <= ROW * (_HANDED_HYPOTHESES + 1):
            return belief
        fewer = self.posterior
        fewer.make_room(_HANDED_HYPOTHESES)
        for start in range(ROW, len(belief), ROW):
            copy(fewer.hypotheses[fewer.count], 0, belief, start)
            fewer.keep()
        fewer.settle()
        return fewer.belief()
