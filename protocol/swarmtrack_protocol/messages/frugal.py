"""The one-hop messages of `frugal`: their records, and each writer beside its reader.

ASK       a leader's questions, one for each track, which name the nodes that are to answer
ANSWER    one node's readings for those questions, each with its track's name
HANDOVER  a whole track, offered to its heir
ACCEPT    the heir's reply: the low byte of the old leader's id
"""

from ..bits import Reader, Writer
from ..estimate import EstimateCodec, steps
from ..fixed_point import find_point, from_fixed, to_fixed
from ..native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

ASK = const(7)
ANSWER = const(8)
HANDOVER = const(9)
ACCEPT = const(10)

MAX_TAGS = const(32)  # whose readings a node keeps, and so can answer for
MAX_QUESTIONS = const(4)  # in one ASK: it bounds the size of packets, and the time that one handler takes

_BYTE_BITS = const(8)
_BYTE_MASK = const(255)

# ASK
_REACH_BITS = const(5)
_PLACE_SHIFT = const(5)  # a place only tells targets apart, so it goes in steps of 32 position units
_VELOCITY_BITS = const(6)
_VELOCITY_STEPS = const(24)  # to the top speed
_SIGMA_BITS = const(3)
_LEAST_SIGMA_WIDTH = const(6)  # a deviation under two steps of place would claim too much
_MOST_SIGMA_WIDTH = const(13)
_HANDICAP_BITS = const(2)
_COUNT_BITS = const(3)

# ANSWER
_LEADER_BITS = const(4)  # of its id: enough to tell apart the few leaders that ask at once
_LEADER_MASK = const(15)
_AGE_BITS = const(4)
_DOUBLINGS_BITS = const(2)
_DISTANCE_BITS = const(14)  # twice the longest reach
_MAX_DISTANCE = const(16383)
_BEARING_BITS = const(16)

# HANDOVER
_PERIOD_BITS = const(2)
_PERIOD_MASK = const(3)
_COASTED_BITS = const(5)
_MAX_COASTED = const(31)
_ACKED_BITS = const(4)
_SCORE_BITS = const(4)
_NOISE_SHIFT = const(2)  # the learnt noise goes in a byte, in steps of four
_MEAN_SHIFT = const(3)  # a position goes in half units
_SPEED_BITS = const(21)
_MAX_SPEED = const(0xFFFFF)  # that those hold: eight times a sensor's reach a period
_POINT_BITS = const(3)
_DIGITS = const(7)  # of an entry of the factor, besides its sign
_DIGITS_MASK = const(127)
_STATE_SIZE = const(4)  # x, y, vx, vy


class Place:
    """Where a leader expects its target, in position units and those a period."""

    def __init__(self, x: int, y: int, vx: int, vy: int, sigma_width: int) -> None:
        self.x = x
        self.y = y
        self.vx = vx
        self.vy = vy
        # How many bits the deviation of one coordinate has.
        self.sigma_width = max(_LEAST_SIGMA_WIDTH, min(sigma_width, _MOST_SIGMA_WIDTH))


class Question:
    """A leader that asks only itself is announcing the estimate that it has just made."""

    def __init__(
        self, name: int, place: "Place | None", handicap: int, is_first: bool, asked: "list[int]"
    ) -> None:
        self.name = name  # the track's: see `estimate`
        self.place = place  # only of a track whose name is negative
        self.handicap = handicap  # 0 to 3: of two leaders that want a reading, the lower has it
        self.is_first = is_first  # round of the period; the first node asked is then the deputy
        self.asked = asked  # ids, in the order of their slots


class Answer:
    """A node's reading of one track's target. With no arguments: it heard nothing."""

    def __init__(self, distance: int = -1, bearing: int = 0, age: int = 0, doublings: int = 0) -> None:
        self.distance = distance
        self.bearing = bearing
        self.age = age  # 16ths of a period
        self.doublings = doublings  # of the sensor's deviation, for this reading
        self.taken = False  # another leader has this reading
        self.crowded = False  # other anonymous targets are near it


class Handover:
    """The fields are a `Track`'s, its `Noise`'s and its `Gaussian`'s."""

    if TYPE_CHECKING:
        heir = name = period = coasted = acked_periods = score = variance = autocovariance = 0
        mean = []  # type: list[int]
        columns = []  # type: list[list[int]]


def _get_middle(reader: Reader, bits: int, lost_bits: int) -> int:
    """The middle of the step, of a field of `bits` whose low `lost_bits` were left out."""
    return ((2 * reader.get(max(0, bits - lost_bits)) + 1) << lost_bits) >> 1


def is_answer_for(leader: int, payload: bytes) -> bool:
    return Reader(payload).get(_LEADER_BITS) == leader & _LEADER_MASK


def accept(leader: int) -> bytes:
    return bytes((leader & _BYTE_MASK,))


class FrugalCodec(EstimateCodec):
    def __init__(self, position_bits: int, max_speed: int, name_bits: int, id_bits: int) -> None:
        super().__init__(position_bits, max_speed, name_bits)
        self.max_speed = max_speed
        self.id_bits = id_bits

    def put_ask(self, reach_code: int, questions: "list[Question]") -> bytes:
        writer = Writer()
        put = writer.put
        put(reach_code, _REACH_BITS)
        for question in questions:
            self.put_name(writer, question.name)
            place = question.place
            if place:
                for position in (place.x, place.y):
                    put(steps(position, _PLACE_SHIFT), self.position_bits - _PLACE_SHIFT)
                for speed in (place.vx, place.vy):
                    put(steps(2 * _VELOCITY_STEPS * speed // self.max_speed, 1), _VELOCITY_BITS)
                put(place.sigma_width - _LEAST_SIGMA_WIDTH, _SIGMA_BITS)
            put(question.handicap, _HANDICAP_BITS)
            put(question.is_first, 1)
            put(len(question.asked) - 1, _COUNT_BITS)
            for node in question.asked:
                put(node, self.id_bits)
        return writer.finish()

    def get_ask(self, payload: bytes) -> "tuple[int, list[Question]]":
        """The code of the reach at which it was sent, and the questions."""
        reader = Reader(payload)
        get = reader.get
        reach_code = get(_REACH_BITS)
        questions = []
        while reader.left_bits >= _BYTE_BITS:
            name = self.get_name(reader)
            place = None
            if name < 0:
                x = get(self.position_bits - _PLACE_SHIFT) << _PLACE_SHIFT
                y = get(self.position_bits - _PLACE_SHIFT) << _PLACE_SHIFT
                vx = reader.get_signed(_VELOCITY_BITS) * self.max_speed // _VELOCITY_STEPS
                vy = reader.get_signed(_VELOCITY_BITS) * self.max_speed // _VELOCITY_STEPS
                place = Place(x, y, vx, vy, get(_SIGMA_BITS) + _LEAST_SIGMA_WIDTH)
            handicap = get(_HANDICAP_BITS)
            is_first = get(1) == 1
            asked = [get(self.id_bits) for _ in range(get(_COUNT_BITS) + 1)]
            questions.append(Question(name, place, handicap, is_first, asked))
        return reach_code, questions

    def put_answers(self, leader: int, sensor: "Any", answers: "list[tuple[int, Answer]]") -> bytes:
        """Each answer comes with its track's name, so no other track can take its reading.

        `sensor` is the sender's model, which says how many low bits are lost in its noise.
        """
        distance_lost, bearing_lost = sensor.lost_bits()
        writer = Writer()
        put = writer.put
        put(leader, _LEADER_BITS)
        for name, answer in answers:
            put(1, 1)  # tells an answer from padding
            self.put_name(writer, name)
            put(answer.distance >= 0, 1)
            if answer.distance < 0:
                continue
            if self.name_bits:
                put(answer.crowded, 1)
            put(answer.taken, 1)
            put(answer.age > 0, 1)
            put(answer.age, _AGE_BITS if answer.age else 0)
            put(answer.doublings, _DOUBLINGS_BITS)
            distance = min(sensor.compress(answer.distance), _MAX_DISTANCE)
            put(distance >> distance_lost, max(0, _DISTANCE_BITS - distance_lost))
            put(answer.bearing >> bearing_lost, _BEARING_BITS - bearing_lost)
        return writer.finish()

    def get_answers(self, payload: bytes, sensor: "Any") -> "list[tuple[int, Answer]]":
        distance_lost, bearing_lost = sensor.lost_bits()
        reader = Reader(payload)
        get = reader.get
        get(_LEADER_BITS)
        answers = []
        while reader.left_bits and get(1):
            name = self.get_name(reader)
            answer = Answer()
            if get(1):
                answer.crowded = self.name_bits > 0 and get(1) == 1
                answer.taken = get(1) == 1
                answer.age = get(_AGE_BITS) if get(1) else 0
                answer.doublings = get(_DOUBLINGS_BITS)
                answer.distance = sensor.expand(_get_middle(reader, _DISTANCE_BITS, distance_lost))
                answer.bearing = _get_middle(reader, _BEARING_BITS, bearing_lost)
            answers.append((name, answer))
        return answers

    def put_handover(self, handover: Handover, position_spread: int, velocity_spread: int) -> bytes:
        """The factor's position rows share one fixed point, and its velocity rows another.

        A bit before each entry says whether it is large enough to be sent.
        """
        writer = Writer()
        put = writer.put
        put(handover.heir, self.id_bits)
        self.put_name(writer, handover.name)
        put(handover.period, _PERIOD_BITS)
        put(min(handover.coasted, _MAX_COASTED), _COASTED_BITS)
        put(handover.acked_periods, _ACKED_BITS)
        put(handover.score, _SCORE_BITS)
        put(min(steps(handover.variance, _NOISE_SHIFT), _BYTE_MASK), _BYTE_BITS)
        put(max(0, min(handover.autocovariance >> _NOISE_SHIFT, _BYTE_MASK)), _BYTE_BITS)
        x, y, vx, vy = handover.mean
        for position, speed in ((x, vx), (y, vy)):
            put(steps(position, _MEAN_SHIFT), self.position_bits + 1)
            put(max(-_MAX_SPEED, min(speed, _MAX_SPEED)), _SPEED_BITS)
        for first_row, spread in ((0, position_spread), (2, velocity_spread)):
            point = find_point(spread)
            put(point, _POINT_BITS)
            for row in (first_row, first_row + 1):
                for column in handover.columns[: row + 1]:
                    code = to_fixed(column[row], point, _DIGITS)
                    matters = (code & _DIGITS_MASK) > 1
                    put(matters, 1)
                    put(code, _DIGITS + 1 if matters else 0)
        return writer.finish()

    def get_handover(self, payload: bytes, period: int) -> Handover:
        """It was made from two periods before `period` to one after."""
        reader = Reader(payload)
        get = reader.get
        handover = Handover()
        handover.heir = get(self.id_bits)
        handover.name = self.get_name(reader)
        handover.period = period + 1 - ((period + 1 - get(_PERIOD_BITS)) & _PERIOD_MASK)
        handover.coasted = get(_COASTED_BITS)
        handover.acked_periods = get(_ACKED_BITS)
        handover.score = get(_SCORE_BITS)
        handover.variance = get(_BYTE_BITS) << _NOISE_SHIFT
        handover.autocovariance = get(_BYTE_BITS) << _NOISE_SHIFT
        mean = handover.mean = [0] * _STATE_SIZE
        for axis in range(2):
            mean[axis] = get(self.position_bits + 1) << _MEAN_SHIFT
            mean[axis + 2] = reader.get_signed(_SPEED_BITS)
        handover.columns = [[0] * _STATE_SIZE for _ in mean]
        for first_row in (0, 2):
            point = get(_POINT_BITS)
            for row in (first_row, first_row + 1):
                for column in handover.columns[: row + 1]:
                    if get(1):
                        column[row] = from_fixed(get(_DIGITS + 1), point, _DIGITS)
        return handover
