"""Every node's part in `frugal`: keep the readings, and answer when asked."""

from swarmtrack_protocol.kinds import EVERYONE
from swarmtrack_protocol.messages.frugal import (
    ACCEPT,
    ANSWER,
    ASK,
    HANDOVER,
    MAX_QUESTIONS,
    PARTING,
    FrugalCodec,
    accept,
)
from swarmtrack_protocol.native import const

from ...filters.gaussian_sum import GaussianSum
from ...scheme import Scheme
from ...timers import FIRST_SCHEME_TIMER
from .initiation import Initiator
from .leader import Leader
from .sightings import Sightings
from .trust import Reputations

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node

# Timers, counted from FIRST_SCHEME_TIMER.
_INITIATE = const(0)
_ANSWER = const(1)
_LEAD = const(2)

_SPREAD_PARTS = const(3)  # leaders begin within a third of the period, which leaves time for more rounds


class Frugal(Scheme):
    def __init__(self, node: "Node") -> None:
        self.node = node
        settings = node.settings
        self.codec = FrugalCodec(
            settings.position_bits, settings.max_speed, settings.tuning["name_bits"], settings.id_bits
        )
        self.reputations = Reputations(node)
        self.filter = GaussianSum(settings, node.sensors)
        # Leaders ask within this long of the guard time.
        self.spread_ms = min(settings.period_ms // _SPREAD_PARTS, settings.spread_ms)
        self.on_joined()

    @property
    def role(self) -> str:
        return "leader" if self.leader.tracks else ""

    def on_joined(self) -> None:
        if self.codec.name_bits:
            from .association import Association  # only sites whose anonymous tracks have names load it

            self.association = Association(self.node)
            self.sightings = self.association  # type: Sightings
        else:
            self.sightings = Sightings(self.node)
        self.leader = Leader(self, FIRST_SCHEME_TIMER + _LEAD)
        self.initiator = Initiator(self, FIRST_SCHEME_TIMER + _INITIATE)
        self._waiting = None  # type: tuple[bytes, int, int] | None  # for its slot: arguments of `link.send`

    def on_reading(self, tag: int, level: int, bearing: int) -> None:
        period = self.sightings.add(tag, level, bearing)
        if self.initiator.period < self.node.clock.period:
            self.initiator.schedule(period)

    def on_timer(self, timer: int) -> None:
        if timer == self.initiator.timer:
            self.initiator.step()
        elif timer == self.leader.timer:
            self.leader.step()
        else:
            self._send_waiting()

    def on_message(self, kind: int, sender: int, to: int, payload: bytes) -> None:
        leader = self.leader
        if kind in (ASK, PARTING):
            self._on_ask(sender, payload, kind == PARTING)
        elif kind == ANSWER:
            if not leader.asker.pending:  # it is for another leader, as all will be until this one asks
                self.node.link.unwanted_kinds = 1 << ANSWER
            elif leader.asker.on_answer(sender, payload):
                leader.step()
        elif kind == HANDOVER:
            leader.handovers.on_handover(sender, payload)
        elif kind == ACCEPT and payload[0] == accept(self.node.id)[0]:
            leader.handovers.on_accept(sender)

    def _on_ask(self, leader: int, payload: bytes, is_parting: bool) -> None:
        node = self.node
        reach_code, questions = self.codec.get_ask(payload)
        slots = []  # the ids of all who answer, in order
        answers = []
        is_near = False  # it senses one of the targets
        may_be_next = len(questions) == MAX_QUESTIONS  # to be asked
        to = EVERYONE
        for question in questions:
            asked = question.asked
            sighting, answer = self.sightings.answer(question, leader)
            if answer.distance >= 0:
                is_near = True
                may_be_next = may_be_next or node.id not in asked
            if question.is_first:
                self.sightings.appoint(question.name, sighting if asked[0] == node.id else None)
            # The target's leader speaks up unasked, so that a second one stands down. Two that ask at once
            # would both do so: they leave it to the others, who give their readings to the first.
            if answer.taken and sighting and sighting.owner == node.id:
                if self.leader.is_asking(question.name):
                    answer.taken = False
                else:
                    asked.append(node.id)
            for member in asked:
                if member not in slots:
                    slots.append(member)
            if node.id in asked:
                answers.append((question.name, answer))
                if answer.taken:  # which may end a track, so no other leader may mistake it for its own
                    to = leader
        if answers:
            self._send_waiting()
            known = node.neighbour(leader)
            reach = known.distance if known else node.link.reach(reach_code)
            self._waiting = (self.codec.put_answers(leader, node.sensor, answers), reach, to)
            # Slots begin once all have noticed the question; else the first few would fall together.
            wait_ms = node.settings.notice_ms + slots.index(node.id) * node.settings.slot_ms
            node.board.set_timer(FIRST_SCHEME_TIMER + _ANSWER, wait_ms)
            if node.turns:
                node.turns.reply_in(wait_ms)
        if node.turns:
            node.turns.follow(leader, len(slots), len(questions) if may_be_next else 0)
            if is_near and is_parting:
                node.turns.follow_to_closing(leader)
            period = node.clock.period
            if not [one for one in self.sightings.table if one.of(period) and one.asked_period < period - 1]:
                node.turns.note_led()
            if self.sightings.is_crowded:  # for the leaders' announcements
                node.turns.sleep.stay_awake(node.settings.turn_ms)

    def _send_waiting(self) -> None:
        if self._waiting:
            self.node.link.send(ANSWER, *self._waiting)
            self._waiting = None


create = Frugal
