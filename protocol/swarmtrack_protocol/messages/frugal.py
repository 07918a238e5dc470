"""The one-hop messages of `frugal`: their records, and each writer beside its reader.

ASK       a leader's questions, one for each track, which name the nodes that are to answer
ANSWER    one node's readings for those questions, each with its track's name
HANDOVER  a whole track, offered to its heir
ACCEPT    the heir's reply: the low byte of the old leader's id
PARTING   in battery mode, an ASK after which a HANDOVER may come at the turn's closing
"""

from array import array

from ..bits import Reader, Writer, width
from ..estimate import EstimateCodec, steps
from ..native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

    from .places import Place

ASK = const(7)
ANSWER = const(8)
HANDOVER = const(9)
ACCEPT = const(10)
PARTING = const(11)

MAX_TAGS = const(32)  # whose readings a node keeps, and so can answer for
MAX_QUESTIONS = const(4)  # in one ASK: it bounds the size of packets, and the time that one handler takes
MAX_ASKED = const(8)  # nodes that one question names

_BYTE_BITS = const(8)
_BYTE_MASK = const(255)

# ASK
_REACH_BITS = const(5)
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
_STATE_BITS = const(3)
_NOISE_SHIFT = const(2)  # the learnt noise goes in a byte, in steps of four
BELIEF_ROW = const(21)  # numbers, which start with the means of x, y, power, vx and vy
_MEANS = const(5)
_MEAN_SHIFT = const(3)  # a position goes in half units
# Any other number goes as a bit that says it is not 0, a shift, and so many digits besides its sign.
_SHIFT_BITS = const(4)
_MOST_VALUE = const(2000000)  # which the greatest shift holds
_MEAN_DIGITS = const(10)
_FACTOR_DIGITS = const(6)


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
    """The fields are a `Track`'s, and its `Noise`'s."""

    if TYPE_CHECKING:
        heir = name = period = coasted = acked_periods = state = variance = autocovariance = 0
        belief = array("i")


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
        if name_bits:
            from .places import get_place  # only sites whose anonymous tracks have names load it

            self._get_place = get_place

    def put_ask(self, reach_code: int, questions: "list[Question]") -> bytes:
        writer = Writer()
        put = writer.put
        put(reach_code, _REACH_BITS)
        for question in questions:
            self.put_name(writer, question.name)
            if question.place:
                question.place.put(writer, self.position_bits, self.max_speed)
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
            place = self._get_place(reader, self.position_bits, self.max_speed) if name < 0 else None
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

    def put_handover(self, handover: Handover) -> bytes:
        writer = Writer()
        put = writer.put
        put(handover.heir, self.id_bits)
        self.put_name(writer, handover.name)
        put(handover.period, _PERIOD_BITS)
        put(min(handover.coasted, _MAX_COASTED), _COASTED_BITS)
        put(handover.acked_periods, _ACKED_BITS)
        put(handover.state, _STATE_BITS)
        put(min(steps(handover.variance, _NOISE_SHIFT), _BYTE_MASK), _BYTE_BITS)
        put(max(0, min(handover.autocovariance >> _NOISE_SHIFT, _BYTE_MASK)), _BYTE_BITS)
        for index, value in enumerate(handover.belief):
            if index % BELIEF_ROW < 2:
                put(steps(max(0, value), _MEAN_SHIFT), self.position_bits + 1)
                continue
            put(value != 0, 1)
            if value:
                digits = _MEAN_DIGITS if index % BELIEF_ROW < _MEANS else _FACTOR_DIGITS
                size = min(abs(value) + (abs(value) >> digits), _MOST_VALUE)  # rounding may carry
                shift = max(0, width(size) - digits)
                put(shift, _SHIFT_BITS)
                put(steps(max(-size, min(value, size)), shift), digits + 1)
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
        handover.state = get(_STATE_BITS)
        handover.variance = get(_BYTE_BITS) << _NOISE_SHIFT
        handover.autocovariance = get(_BYTE_BITS) << _NOISE_SHIFT
        belief = handover.belief = array("i")
        while len(belief) % BELIEF_ROW or not belief or reader.left_bits >= _BYTE_BITS:
            column = len(belief) % BELIEF_ROW
            if column < 2:
                belief.append(get(self.position_bits + 1) << _MEAN_SHIFT)
            elif get(1):
                shift = get(_SHIFT_BITS)
                digits = _MEAN_DIGITS if column < _MEANS else _FACTOR_DIGITS
                belief.append(reader.get_signed(digits + 1) << shift)
            else:
                belief.append(0)
        return handover
