"""`frugal`: one leader for each target carries its whole history, and asks only the nodes worth their energy.

This file is every node's part: keep the readings, answer when asked, and start a track for a target that no
leader accounts for. Nodes far from the target wait longest to do that, since they may be out of its earshot.
"""

from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.link.health import TRACKS_FULL
from swarmtrack_protocol.native import const

from ...scheme import Scheme
from ...sensor import RANGE
from .leader import LEAD_TIMER, Leader
from .messages import ACCEPT, ANSWER, ASK, HANDOVER, Messages
from .sightings import Sightings
from .track import Track

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .messages import Question

_CLAIM_TIMER = const(8)
_ANSWER_TIMER = const(9)
# Among more tags than this, questions overlap so often that an answer must say whom and what it is for.
_FEW_TAGS = const(10)
_UNLED_TRIES = const(3)  # by this claim, a neighbour with room would have taken the target


class Frugal(Scheme):
    def __init__(self, node: "Node") -> None:
        self.node = node
        settings = node.settings
        self.messages = Messages(settings)
        # Leaders ask within this long of the guard time; new tracks start once they are done.
        self.spread_ms = min(settings.period_ms // 3, settings.spread_ms)
        self.on_joined()

    @property
    def role(self) -> str:  # type: ignore[override]
        return "leader" if self.leader.tracks else ""

    def on_joined(self) -> None:
        if self.messages.name_bits:
            from .association import Association

            self.sightings = Association(self.node)  # type: Sightings
        else:
            self.sightings = Sightings(self.node)
        self.leader = Leader(self)
        self._tags_asked = []  # type: list[int]  # this period, in earshot; one more than _FEW_TAGS at most
        self._counted_period = self._busy_period = 0
        self.period = 0  # in which it next considers a claim
        self.answer = None  # type: tuple[bytes, int, int] | None  # waits for its slot: payload, reach, to

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        period = self.sightings.add(tag, level, bearing)
        if self.period < self.node.clock.period:
            self._await_claim(period)

    def _await_claim(self, period: int) -> None:
        node = self.node
        self.period = period
        claim_ms = node.settings.guard_ms + (288 + (node.id * 157 & 127)) * self.spread_ms // 256
        node.board.set_timer(_CLAIM_TIMER, node.clock.until(period, claim_ms))

    def on_timer(self, timer: int) -> None:
        if timer == _CLAIM_TIMER:
            self.claim()
        elif timer == LEAD_TIMER:
            self.leader.step()
        elif self.answer:
            self.node.link.send(ANSWER, *self.answer)
            self.answer = None

    def claim(self) -> None:
        """Add to the urge of each sighting that no leader has asked for, and lead those that have enough."""
        node = self.node
        period = self.period
        stride = node.settings.tuning["stride"]
        self.period = 0
        for sighting in self.sightings.table:
            if sighting.newest[0] > period:
                self._await_claim(period + 1)
            reading = sighting.of(period)
            if not reading or sighting.period == period:
                continue
            if sighting.repeats > 3:
                sighting.urge += 6  # probably stuck
            elif sighting.deputy is not None:
                sighting.urge = max(sighting.urge, 0) + 127 // stride + 1
            else:
                sighting.urge += self.urge(reading[2]) // (stride if sighting.period else 1)
            # Leaders ask only every `stride` periods, so only then is their silence telling.
            if sighting.urge >= 256 and not period % stride:
                sighting.tries = min(sighting.tries + 1, 6)
                sighting.urge = 256 - (128 << sighting.tries)
                sighting.deputy = None
                name = sighting.tag
                if not name and self.messages.name_bits:
                    name = -1 - node.random.below((1 << self.messages.name_bits) - 1)
                if not self.leader.claim(name, reading[2], reading[3]) and sighting.tries >= _UNLED_TRIES:
                    node.turn_away(TRACKS_FULL)

    def urge(self, distance: int) -> int:
        """A period's urge, which falls with the number of nodes that are likely nearer to the target."""
        node = self.node
        nearer = 0
        if node.sensor.form == RANGE:
            nearer = min(8, (distance << 2) // node.settings.nearby) ** 2
            for neighbour in node.neighbours:
                nearer += neighbour.distance < distance
        return max(6, 512 // (node.settings.node_count + 4), 32768 // (232 + nearer * nearer * nearer))

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        if kind == ASK:
            self._on_ask(sender, payload)
        elif kind == ANSWER:
            self.leader.on_answer(sender, payload, to != EVERYONE)
        elif kind == HANDOVER:
            track = Track(0, self.node.clock.period)
            is_heir = self.messages.get_handover(payload, track)
            self.sightings.appoint(track.name, None)
            if is_heir:
                self.leader.on_handover(sender, track)
        elif kind == ACCEPT and payload[0] == self.node.id & 255:
            self.leader.on_accept(sender)

    def _is_busy(self, questions: "list[Question]") -> bool:
        """Whether more than a few tags are about: sensed here, or lately asked for in earshot."""
        period = self.node.clock.period
        if period != self._counted_period:
            self._counted_period = period
            self._tags_asked = []
        for question in questions:
            if question[0] > 0 and question[0] not in self._tags_asked:
                self._tags_asked = self._tags_asked[-_FEW_TAGS:] + [question[0]]
        if max(len(self._tags_asked), self.sightings.tag_count()) > _FEW_TAGS:
            self._busy_period = period
        return period - self._busy_period <= self.node.settings.tuning["stride"]

    def _on_ask(self, leader: int, payload: bytes) -> None:
        node = self.node
        sightings = self.sightings
        reach_code, questions = self.messages.get_ask(payload)
        members = []  # in the order of their slots
        readings = []
        named = self._is_busy(questions)
        for index, (name, place, remote, is_first, asked) in enumerate(questions):
            sighting = sightings.take(name, leader, remote, place)
            reading = sightings.reading(sighting)
            if is_first:
                sightings.appoint(name, sighting if asked[0] == node.id else None)
            # The target's leader speaks up unasked, so that a second one stands down.
            if reading[4] & 1 and sighting and sighting.leader & 16383 == node.id and name >= 0:
                asked.append(node.id)
            for member in asked:
                if member not in members:
                    members.append(member)
            if node.id in asked:
                readings.append((name if named else index, reading))
        if readings:
            self.on_timer(_ANSWER_TIMER)  # an earlier answer goes now
            known = node.neighbour(leader)
            reach = known.distance if known else node.link.reach(reach_code)
            answer = self.messages.put_answer(leader, node.sensor, readings, named)
            self.answer = (answer, reach, leader if named else EVERYONE)
            node.board.set_timer(_ANSWER_TIMER, members.index(node.id) * node.settings.slot_ms)


create = Frugal
