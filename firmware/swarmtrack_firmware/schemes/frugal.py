"""`frugal`: one leader for each target carries its whole history, and asks only the nodes worth their energy.

This file is every node's part: keep the readings, answer when asked, and start a track for a target that no
leader accounts for. Nodes far from the target wait longest to do that, since they may be out of its earshot.
"""

from swarmtrack_protocol.bits import Reader, Writer, width
from swarmtrack_protocol.estimate import EstimateCodec
from swarmtrack_protocol.frugal_kinds import ACCEPT, ANSWER, ASK, HANDOVER
from swarmtrack_protocol.native import const

from ..frugal.leader import LEAD_TIMER, Leader
from ..frugal.sightings import Sightings
from ..intmath import exp2, log2
from ..scheme import Scheme
from ..sensor import LOG_RANGE, RANGE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..node import Node
    from ..sensor import Sensor

_CLAIM_TIMER = const(8)
_ANSWER_TIMER = const(9)
_NOTHING = (-1, 0, 0, 0, 0)


def _shifts(sensor: "Sensor") -> "tuple[int, int]":
    """How many low bits of a distance and of a bearing are lost in the sensor's noise."""
    distance = max(0, width(sensor.sigma(sensor.reach >> 4)) - 3) if sensor.form else 15
    if sensor.form == LOG_RANGE:
        distance = 6
    return distance, max(0, width(sensor.bearing_sigma) - 3) if sensor.bearing_sigma else 16


class Frugal(Scheme):
    def __init__(self, node: "Node") -> None:
        super().__init__(node)
        settings = node.settings
        self.codec = EstimateCodec(settings.position_bits, settings.max_speed, settings.tuning["name_bits"])
        self.id_bits = settings.id_bits
        self.writer = Writer()
        # Leaders ask within this long of the guard time; new tracks start once they are done.
        self.window_ms = min(settings.period_ms // 3, settings.spread_ms)
        self._leader = None  # type: Leader | None
        self.on_joined()

    @property
    def role(self) -> str:  # type: ignore[override]
        return "leader" if self._leader and self._leader.tracks else ""

    def on_joined(self) -> None:
        if self.codec.name_bits:
            from ..frugal.association import Association  # only these sites spend heap on it

            self._sightings = Association(self.node)  # type: Sightings
        else:
            self._sightings = Sightings(self.node)
        self._leader = None
        self._claim_period = 0
        self._answer = None  # type: tuple[bytes, int] | None

    def leader(self) -> Leader:
        self._leader = self._leader or Leader(self)
        return self._leader

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        period = self._sightings.add(tag, level, bearing)
        if self._claim_period < self.node.clock.period:
            self._await_claim(period)

    def _await_claim(self, period: int) -> None:
        node = self.node
        self._claim_period = period
        claim_ms = node.settings.guard_ms + (288 + (node.id * 157 & 127)) * self.window_ms // 256
        node.board.set_timer(_CLAIM_TIMER, node.clock.until(period, claim_ms))

    def on_timer(self, timer: int) -> None:
        if timer == _CLAIM_TIMER:
            self._consider_claims()
        elif timer == _ANSWER_TIMER:
            self._send_answer()
        elif timer == LEAD_TIMER and self._leader:
            self._leader.step()

    def _consider_claims(self) -> None:
        node = self.node
        period = self._claim_period
        stride = node.settings.tuning["stride"]
        self._claim_period = 0
        for sighting in self._sightings.table:
            if sighting.newest[0] > period:
                self._await_claim(period + 1)
            reading = sighting.of(period)
            if not reading or sighting.period == period:
                continue
            if sighting.deputy is not None:
                sighting.urge = max(sighting.urge, 0) + 127 // stride + 1
            else:
                sighting.urge += self._eagerness(reading[2]) // (stride if sighting.period else 1)
            # Leaders ask only every `stride` periods, so only then is their silence telling.
            if sighting.urge >= 256 and not period % stride:
                sighting.claims = min(sighting.claims + 1, 6)
                sighting.urge = 256 - (128 << sighting.claims)
                sighting.deputy = None
                name = sighting.tag
                if not name and self.codec.name_bits:
                    name = -1 - node.random.below((1 << self.codec.name_bits) - 1)
                self.leader().claim(name, reading[2], reading[3])

    def _eagerness(self, distance: int) -> int:
        """A period's urge, which falls with the number of nodes that are likely nearer to the target."""
        node = self.node
        nearer = 0
        if node.sensor.form == RANGE:
            nearer = min(8, (distance << 2) // node.settings.nearby) ** 2
            for neighbour in node.neighbours.nearest_first:
                nearer += neighbour.distance < distance
        return max(6, 512 // (node.settings.node_count + 4), 32768 // (232 + nearer * nearer * nearer))

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        node = self.node
        reader = Reader(payload)
        if kind == ASK:
            self._on_ask(sender, reader)
        elif kind == HANDOVER:
            heir = reader.get(self.id_bits)
            name = self.codec.get_name(reader)
            self._sightings.appoint(name, None)
            if heir == node.id:
                self.leader().on_handover(sender, name, reader)
        elif kind == ANSWER and self._leader and reader.get(3) == node.id & 7:
            self._leader.on_answer(sender, reader)
        elif kind == ACCEPT and self._leader and payload[0] == node.id & 255:
            self._leader.on_accept(sender)

    def own_reading(
        self, leader: int, name: int, remote: int, place: "list[int]"
    ) -> "tuple[int, int, int, int, int]":
        """This period's reading for a track: distance or -1, bearing, age, blur, and `Sightings.flags`."""
        node = self.node
        sighting = self.sighting = self._sightings.take(name, leader, remote, place)
        reading = sighting and sighting.of(node.clock.period)
        if not sighting or not reading:
            return _NOTHING
        # A reading that merely repeats the last tells little, unless whole decibels make that likely.
        blur = 3 if sighting.repeats > (3 if node.sensor.form == LOG_RANGE else 0) else 0
        if node.mount:
            blur = max(blur, node.mount.blur(reading[2]))
        return reading[2], reading[3], reading[1], blur, self._sightings.flags

    def _on_ask(self, leader: int, reader: Reader) -> None:
        node = self.node
        writer = self.writer
        writer.reset()
        writer.put(leader, 3)
        reach = node.link.reach(reader.get(5))
        members = []
        index = 0
        while reader.left_bits > 7:
            name = self.codec.get_name(reader)
            place = []
            if name < 0:
                place = [reader.get(node.settings.position_bits - 5) << 5 for _ in range(2)]
                place += [reader.get_signed(6) * node.settings.max_speed // 24 for _ in range(2)]
                place.append(reader.get(3) + 6)
            reading = self.own_reading(leader, name, reader.get(2), place)
            is_first = reader.get(1)
            asked = [reader.get(self.id_bits) for _ in range(reader.get(3) + 1)]
            if is_first:
                self._sightings.appoint(name, self.sighting if asked[0] == node.id else None)
            # The target's leader speaks up unasked, so that a second one stands down.
            if reading[4] & 1 and self.sighting and self.sighting.leader & 16383 == node.id and name >= 0:
                asked.append(node.id)
            members += [member for member in asked if member not in members]
            if node.id in asked:
                writer.put(4 | index, 3)
                self._put_reading(*reading)
            index += 1
        if node.id in members:
            self._send_answer()
            known = node.neighbours.find(leader)
            self._answer = (writer.finish(), known.distance if known else reach)
            node.board.set_timer(_ANSWER_TIMER, members.index(node.id) * node.settings.slot_ms)

    def _send_answer(self) -> None:
        if self._answer:
            self.node.link.send(ANSWER, *self._answer)
            self._answer = None

    def _put_reading(self, distance: int, bearing: int, age: int, blur: int, taken: int) -> None:
        writer = self.writer
        writer.put(distance >= 0, 1)
        if distance >= 0:
            writer.put(taken, 2 if self.codec.name_bits else 1)
            writer.put(16 | age if age else 0, 5 if age else 1)
            writer.put(blur, 2)
            distance_shift, bearing_shift = _shifts(self.node.sensor)
            if self.node.sensor.form == LOG_RANGE:
                distance = log2(distance) * 3
            writer.put(min(distance, 16383) >> distance_shift, max(0, 14 - distance_shift))
            writer.put(bearing >> bearing_shift, 16 - bearing_shift)

    def get_reading(self, reader: Reader, sensor: "Sensor") -> "tuple[int, int, int, int, int]":
        if not reader.get(1):
            return _NOTHING
        taken = reader.get(2 if self.codec.name_bits else 1)
        age = reader.get(4 * reader.get(1))
        blur = reader.get(2)
        distance_shift, bearing_shift = _shifts(sensor)
        distance = 2 * reader.get(max(0, 14 - distance_shift)) + 1 << distance_shift >> 1
        if sensor.form == LOG_RANGE:
            distance = exp2(distance // 3)
        bearing = 2 * reader.get(16 - bearing_shift) + 1 << bearing_shift >> 1
        return distance, bearing, age, blur, taken


create = Frugal
