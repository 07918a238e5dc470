"""The one-hop messages of `frugal`, each writer beside its reader. Widths are in bits.

A reading is a tuple: distance (-1 if nothing was heard), bearing, age in 16ths of a period, doublings of its
deviation, and `Sightings.flags`.
"""

from swarmtrack_protocol.bits import Reader, Writer, width
from swarmtrack_protocol.estimate import EstimateCodec
from swarmtrack_protocol.fixed_point import find_point, from_fixed, to_fixed
from swarmtrack_protocol.native import const

from ...intmath import exp2, log2
from ...sensor import LOG_RANGE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...sensor import Sensor
    from ...settings import Settings
    from .track import Track

    Heard = tuple[int, int, int, int, int]
    Question = tuple[int, list[int], int, int, list[int]]  # name, place, remote, is first, ids asked

ASK = const(7)
ANSWER = const(8)
HANDOVER = const(9)
ACCEPT = const(10)  # its payload is the old leader's low byte
MAX_QUESTIONS = const(4)  # in one packet: an answer's index has 2 bits
_DIGITS = const(7)
_MAX_SPEED = const(0xFFFFF)  # that a handover's 21 bits hold: eight times a sensor's reach a period


def _lost_bits(sensor: "Sensor") -> "tuple[int, int]":
    """How many low bits of a distance and of a bearing are lost in the sensor's noise."""
    distance = max(0, width(sensor.sigma(sensor.reach >> 4)) - 3) if sensor.form else 15
    if sensor.form == LOG_RANGE:
        distance = 6
    return distance, max(0, width(sensor.bearing_sigma) - 3) if sensor.bearing_sigma else 16


class Messages(EstimateCodec):
    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings.position_bits, settings.max_speed, settings.tuning["name_bits"])
        self.settings = settings

    def put_ask(self, reach_code: int, tracks: "list[Track]") -> bytes:
        """The reach code 5, then a question for each track:

        its name; if that is negative, its `Track.place` (x and y in steps of 32 units, vx and vy 6 each in
        24ths of the top speed, the bits in the deviation less six 3); how remote the leader is from it 2;
        first round 1; a count less one 3, and that many ids. The first id of a first round is the deputy.
        A leader that names only itself is announcing the estimate that it has just made.
        """
        settings = self.settings
        writer = Writer()
        writer.put(reach_code, 5)
        for track in tracks:
            self.put_name(writer, track.name)
            if track.name < 0:
                place = track.place()
                for axis in range(2):
                    writer.put(place[axis] + 16 >> 5, settings.position_bits - 5)
                for axis in range(2, 4):
                    writer.put(place[axis] * 48 // settings.max_speed + 1 >> 1, 6)
                writer.put(place[4] - 6, 3)
            writer.put(track.remote, 2)
            writer.put(not track.rounds, 1)
            writer.put(len(track.asked) - 1, 3)
            for neighbour in track.asked:
                writer.put(neighbour.id, settings.id_bits)
        return writer.finish()

    def get_ask(self, payload: bytes) -> "tuple[int, list[Question]]":
        settings = self.settings
        reader = Reader(payload)
        get = reader.get
        reach_code = get(5)
        questions = []
        while reader.left_bits > 7:
            name = self.get_name(reader)
            place = []
            if name < 0:
                for _ in range(2):
                    place.append(get(settings.position_bits - 5) << 5)
                for _ in range(2):
                    place.append(reader.get_signed(6) * settings.max_speed // 24)
                place.append(get(3) + 6)
            asked = []  # type: list[int]
            questions.append((name, place, get(2), get(1), asked))
            for _ in range(get(3) + 1):
                asked.append(get(settings.id_bits))
        return reach_code, questions

    def put_answer(
        self, leader: int, sensor: "Sensor", readings: "list[tuple[int, Heard]]", named: bool
    ) -> bytes:
        """The leader's low bits 3, then for each question that named this node:

        a one; its index 2; heard 1 and, if heard: flags 2 (1 where tracks have no names), aged 1 and then the
        age 4, doublings 2, distance, bearing. The sensor's noise sets how many bits the last two keep.

        A `named` answer is addressed to its leader. It has no leader's bits, and names for indices.
        """
        distance_shift, bearing_shift = _lost_bits(sensor)
        writer = Writer()
        if not named:
            writer.put(leader, 3)
        for question, (distance, bearing, age, blur, flags) in readings:
            writer.put(1, 1)
            if named:
                self.put_name(writer, question)
            else:
                writer.put(question, 2)
            writer.put(distance >= 0, 1)
            if distance >= 0:
                writer.put(flags, 2 if self.name_bits else 1)
                writer.put(16 | age if age else 0, 5 if age else 1)
                writer.put(blur, 2)
                if sensor.form == LOG_RANGE:
                    distance = log2(distance) * 3
                writer.put(min(distance, 16383) >> distance_shift, max(0, 14 - distance_shift))
                writer.put(bearing >> bearing_shift, 16 - bearing_shift)
        return writer.finish()

    def get_answer(self, payload: bytes, sensor: "Sensor", named: bool) -> "list[tuple[int, Heard]]":
        """Empty where the answer is another leader's."""
        reader = Reader(payload)
        get = reader.get
        if not named and get(3) != self.settings.node & 7:
            return []
        distance_shift, bearing_shift = _lost_bits(sensor)
        readings = []
        while reader.left_bits > 3 and get(1):
            question = self.get_name(reader) if named else get(2)
            reading = (-1, 0, 0, 0, 0)
            if get(1):
                flags = get(2 if self.name_bits else 1)
                age = get(4 * get(1))
                blur = get(2)
                distance = 2 * get(max(0, 14 - distance_shift)) + 1 << distance_shift >> 1
                if sensor.form == LOG_RANGE:
                    distance = exp2(distance // 3)
                reading = (distance, 2 * get(16 - bearing_shift) + 1 << bearing_shift >> 1, age, blur, flags)
            readings.append((question, reading))
        return readings

    def put_handover(self, to: int, track: "Track") -> bytes:
        """The heir's id, name, period 2, idle 5, careful 4, score 4, noise 8, repeat 8; x, vx, y, vy.

        Then, for the position rows and for the velocity rows of the factor: a fixed point 3, and for each
        entry a bit that says whether it matters, and if so its 8.
        """
        belief = track.belief
        writer = Writer()
        writer.put(to, self.settings.id_bits)
        self.put_name(writer, track.name)
        writer.put(track.period, 2)
        writer.put(min(track.idle, 31), 5)
        writer.put(track.careful, 4)
        writer.put(track.score, 4)
        writer.put(min(track.noise + 2 >> 2, 255), 8)
        writer.put(max(0, min(track.repeat >> 2, 255)), 8)
        for axis in range(2):
            writer.put(belief.mean[axis] + 4 >> 3, self.position_bits + 1)
            writer.put(max(-_MAX_SPEED, min(belief.mean[axis + 2], _MAX_SPEED)), 21)
        for first in (0, 2):
            point = find_point(belief.spread(first))
            writer.put(point, 3)
            for row in (first, first + 1):
                for column in belief.columns[: row + 1]:
                    code = to_fixed(column[row], point, _DIGITS)
                    matters = code & (1 << _DIGITS) - 1 > 1
                    writer.put(matters, 1)
                    writer.put(code, matters * (_DIGITS + 1))
        return writer.finish()

    def get_handover(self, payload: bytes, track: "Track") -> bool:
        """Fill in a new track of this period. For any node but the heir, only its name: then False."""
        belief = track.belief
        reader = Reader(payload)
        get = reader.get
        to = get(self.settings.id_bits)
        track.name = self.get_name(reader)
        if to != self.settings.node:
            return False
        track.period += 1 - (track.period - get(2) + 1 & 3)
        track.idle = get(5)
        track.careful = get(4)
        track.score = get(4)
        track.noise = get(8) << 2
        track.repeat = get(8) << 2
        for axis in range(2):
            belief.mean[axis] = get(self.position_bits + 1) << 3
            belief.mean[axis + 2] = reader.get_signed(21)
        for first in (0, 2):
            point = get(3)
            for row in (first, first + 1):
                for column in belief.columns[: row + 1]:
                    column[row] = from_fixed(get(get(1) * (_DIGITS + 1)), point, _DIGITS)
        return True
