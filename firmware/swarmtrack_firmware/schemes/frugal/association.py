"""Telling anonymous targets apart by place, for sensors that give both range and bearing.

A node remembers where each leader in earshot expects its target, and shares its readings out among them so
that the summed cost is least: global nearest neighbour, worked out at each sensor.
"""

from swarmtrack_protocol.bits import width
from swarmtrack_protocol.messages.frugal import Answer
from swarmtrack_protocol.messages.places import Place
from swarmtrack_protocol.native import const

from ...filters.hypothesis import FINE_BITS, XX, X, spread
from ...intmath import cosine, hypot, sine
from .sightings import Sightings

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array

    from swarmtrack_protocol.messages.frugal import Question

    from ...roles.node import Node
    from .asking import Inquiry
    from .sightings import Observation, Sighting

_MAX_TRACKS = const(8)  # remembered, which bounds the work of an assignment
_KEPT_PERIODS = const(4)  # without a reading; after that, a place no longer tells whose the next one is
_CONTINUE_SIGMAS = const(3)  # with a period's travel, how far a reading may be from its sighting's last
_FIRST_BACKOFF = const(256)  # see `initiation`

_TRIG_BITS = const(14)
_MAX_OFFSET = const(16383)  # position units: twice the longest reach, which keeps the products in 31 bits
_SIGMA_QUARTERS = const(3)  # a deviation of n bits is about 3/4 of 2**n; each period of age adds 2/4

# Innovations are in 16ths of a deviation, and costs in 16ths of a squared one.
_SIXTEENTH_BITS = const(4)
_GATE = const(64)  # four deviations
_GATE_COST = const(256)
_MISS_COST = const(448)  # of leaving a track without a reading
_TURN_COST = const(8)  # beyond the gate, of an offset across the line of sight of a period at top speed
_BREADTH_COST = const(8)  # for each doubling of a track's deviation, so that a vague one does not win all
_HANDICAP_COST = const(32)  # of two tracks of one target, the one that has begun to lose loses more

_AXIS_SIGMA = const(3)  # 64ths of a spread: about one coordinate's deviation, in whole position units
_AXIS_SIGMA_BITS = const(6)

# In a crowd, a track must hit at the sensors' detection rate less this many 256ths.
_CROWD_ALLOWANCE = const(105)
_CERTAIN = const(256)
_SHORTFALL_PER_POINT = const(128)  # 256ths of a hit that cost a track a step of its state
_SHORTFALL_ROUNDING = const(100)  # mostly upwards


class _HeardTrack:
    def __init__(self, question: "Question", place: Place, leader: int, period: int) -> None:
        self.key = (question.name, leader)  # two leaders may draw the same name
        self.name = question.name
        self.handicap = question.handicap
        self.place = place
        self.period = period

    def outlasts(self, newer: "_HeardTrack") -> bool:
        """A sound track stands for a period more, until its leader has had its turn to ask."""
        grace = 1 if self.name != newer.name and not self.handicap else 0
        return self.key != newer.key and self.period >= newer.period - grace


class Association(Sightings):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        self._tracks = []  # type: list[_HeardTrack]  # newest first

    def find(self, tag: int, seen: "Observation | None") -> "Sighting | None":
        if tag or not seen:
            return super().find(tag, seen)
        self.table = [one for one in self.table if one.tag or seen.period - one.newest.period < _KEPT_PERIODS]
        nearest = None
        least = _CONTINUE_SIGMAS * self.node.sensor.level_sigma + self.node.settings.max_speed
        for sighting in self.table:
            last = sighting.newest
            # Two readings of one instant are two targets.
            if not sighting.tag and (last.period != seen.period or last.age != seen.age):
                half_angle = (seen.bearing - last.bearing) >> 1
                chord = (min(seen.distance, last.distance) * sine(half_angle)) >> (_TRIG_BITS - 1)
                apart = hypot(seen.distance - last.distance, chord)
                if apart < least:
                    nearest = sighting
                    least = apart
        return nearest

    def answer(self, question: "Question", leader: int) -> "tuple[Sighting | None, Answer]":
        if not question.place:
            return super().answer(question, leader)
        period = self.node.clock.period
        asking = _HeardTrack(question, question.place, leader, period)
        others = [track for track in self._tracks[: _MAX_TRACKS - 1] if track.outlasts(asking)]
        self._tracks = [asking] + others
        self.is_crowded = len(others) > 0

        fresh = [sighting for sighting in self.table if not sighting.tag and sighting.of(period)]
        costs = [[self._cost(sighting, track) for sighting in fresh] + [_MISS_COST] for track in self._tracks]
        choices = _assign(costs, len(fresh))
        own_costs = costs[0]
        if choices[0] < len(fresh):
            sighting = fresh[choices[0]]
            # Sightings of two near targets trade places, so a spare one takes over the shorter backoff.
            for index, spare in enumerate(fresh):
                if index not in choices and own_costs[index] < _MISS_COST:
                    spare.backoff = min(_FIRST_BACKOFF, spare.backoff, sighting.backoff)
            sighting.give(asking.key, 0, period)  # the assignment has already settled who has it
            answer = self.reading(sighting, False)
        elif min(own_costs) <= _GATE_COST:
            sighting = fresh[own_costs.index(min(own_costs))]
            answer = self.reading(sighting, True)
        else:
            return None, Answer()
        answer.crowded = sum([cost < _MISS_COST for cost in own_costs]) > 1
        return sighting, answer

    def place(self, belief: "array[int]") -> Place:
        """What a leader's question tells the others of its track."""
        x, y, _, vx, vy = belief[:XX]
        sigma = (spread(belief, X) * _AXIS_SIGMA) >> _AXIS_SIGMA_BITS
        return Place(x >> FINE_BITS, y >> FINE_BITS, vx >> FINE_BITS, vy >> FINE_BITS, width(sigma))

    def shortfall(self, inquiry: "Inquiry", hits: int) -> int:
        """A track too many in a crowd lives on what the others leave, so many nodes have nothing for it."""
        if not (inquiry.crowded or inquiry.taken):
            return 0
        expected = (len(inquiry.readings) + inquiry.taken) * (self.node.sensor.detection - _CROWD_ALLOWANCE)
        return max(0, (expected - hits * _CERTAIN + _SHORTFALL_ROUNDING) // _SHORTFALL_PER_POINT)

    def _cost(self, sighting: "Sighting", track: _HeardTrack) -> int:
        """The squared Mahalanobis distance of a reading from a track's place, moved on to this period."""
        settings = self.node.settings
        sensor = self.node.sensor
        period = self.node.clock.period
        seen = sighting.of(period) or sighting.newest
        place = track.place
        age = period - track.period
        x = max(-_MAX_OFFSET, min(place.x + age * place.vx - settings.x, _MAX_OFFSET))
        y = max(-_MAX_OFFSET, min(place.y + age * place.vy - settings.y, _MAX_OFFSET))
        sigma = ((_SIGMA_QUARTERS + 2 * age) << place.sigma_width) >> 2

        cos = cosine(seen.bearing)
        sin = sine(seen.bearing)
        along_offset = (((x * cos + y * sin) >> _TRIG_BITS) - seen.distance) << _SIXTEENTH_BITS
        across_offset = abs((y * cos - x * sin) >> (_TRIG_BITS - _SIXTEENTH_BITS))
        along = along_offset // hypot(sensor.level_sigma, sigma)
        across = across_offset // hypot((seen.distance * sensor.bearing_sigma) >> _TRIG_BITS, sigma)
        innovation = hypot(along, across)
        if innovation < _GATE:
            cost = (innovation * innovation) >> _SIXTEENTH_BITS
        else:  # it grows slowly here, since the target may have turned
            turned = abs(along) + _TURN_COST * across_offset // settings.max_speed
            cost = _GATE_COST + min(innovation - _GATE, turned)
        return cost + _BREADTH_COST * place.sigma_width + _HANDICAP_COST * track.handicap


def _assign(costs: "list[list[int]]", missed: int) -> "list[int]":
    """Each row's column, none but the last, `missed`, used twice: improved by swaps until none helps."""
    choices = [missed] * len(costs)
    improved = True
    while improved:
        improved = False
        for row in range(len(costs)):
            for column in range(missed + 1):
                held = choices[row]
                gain = costs[row][held] - costs[row][column]
                rival = choices.index(column) if column < missed and column in choices else row
                if rival != row:
                    gain += costs[rival][column] - min(costs[rival][held], _MISS_COST)
                if gain > 0:
                    choices[rival] = held if costs[rival][held] < _MISS_COST else missed
                    choices[row] = column
                    improved = True
    return choices
