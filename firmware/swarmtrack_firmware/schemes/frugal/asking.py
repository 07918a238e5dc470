"""How a leader gathers a period's readings: it asks in rounds, until more would add little."""

from swarmtrack_protocol.bits import width
from swarmtrack_protocol.messages.frugal import ASK, Place, Question, is_answer_for
from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS
from ...filters.iterated_kalman import Reading
from ...intmath import hypot
from .choice import choose
from .track import MATURE, TENTATIVE
from .trust import FULL_TRUST

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.messages.frugal import Answer

    from ...net.neighbours import Neighbour
    from .leader import Leader
    from .track import Track

_MOST_ROUNDS = const(3)
_LATE_EIGHTHS = const(5)  # of the period: after that no further round begins, to leave time for the report
_EIGHTH_BITS = const(3)
_ACKED_PERIODS = const(15)  # after a missing answer, since reports may then go missing too
_AGE_BITS = const(4)  # an answer's age is in 16ths of a period
_DOUBTED_TRUST = const(2)  # at or under it, a node's reading is probably stuck
_UNSURE_READINGS = const(2)  # more than usual, to outvote a wrong one
_CROWD_READINGS = const(6)  # more for each of up to two signs of a crowd, where some are other targets'

_MAX_HANDICAP = const(3)
_YOUNG_HANDICAP = const(2)  # so that a new track yields to an old one, unless that is far from its leader
_HANDICAP_STEPS = const(6)  # to the sensor's reach; the first two are free
_AXIS_SIGMA = const(3)  # 64ths of a spread: about one coordinate's deviation, in whole position units
_AXIS_SIGMA_BITS = const(6)


class Inquiry:
    """What has been asked and heard for one track in one period."""

    rounds = 0
    handicap = 0  # see `Question`
    taken = 0  # answers whose reading another leader has
    has_missed = False  # an answer
    crowded = 0  # answers that tell of other targets nearby
    # Counted by `Track.judge`: readings, those within the gate, and nodes that should have had one.
    heard = hits = own_hits = silent = 0

    def __init__(self, track: "Track") -> None:
        self.track = track
        self.asked = []  # type: list[Neighbour]  # in this round, and yet to answer
        self.answered = []  # type: list[Neighbour]
        self.readings = []  # type: list[Reading]


def _question(track: "Track", handicap: int, is_first: bool, asked: "list[Neighbour]") -> Question:
    place = None
    if track.name < 0:
        x, y, vx, vy = track.belief.mean
        sigma = (track.belief.spread() * _AXIS_SIGMA) >> _AXIS_SIGMA_BITS
        place = Place(x >> FINE_BITS, y >> FINE_BITS, vx >> FINE_BITS, vy >> FINE_BITS, width(sigma))
    return Question(track.name, place, handicap, is_first, [neighbour.id for neighbour in asked])


class Asker:
    def __init__(self, leader: "Leader") -> None:
        self.leader = leader
        self.scheme = leader.scheme
        self.node = leader.node
        self.pending = []  # type: list[Inquiry]  # those of the round under way

    def plan(self, inquiry: Inquiry) -> bool:
        """Choose whom to ask next, and make the inquiry pending. False once there is nobody, or no time."""
        node = self.node
        me = self.leader.me
        track = inquiry.track
        reputations = self.scheme.reputations
        if not inquiry.answered:  # the leader's own reading costs nothing
            inquiry.handicap = self._handicap(track)
            question = _question(track, inquiry.handicap, True, [])
            track.sighting, answer = self.scheme.sightings.answer(question, node.id)
            self._take(inquiry, me, answer)
        for neighbour in inquiry.asked:  # in the last round, in vain
            reputation = reputations.of(neighbour)
            reputation.trust -= reputation.trust >> 2
            track.acked_periods = _ACKED_PERIODS
            inquiry.has_missed = True
            neighbour.note_missing()

        age_ms = (node.clock.period - track.period) * node.settings.period_ms + node.clock.phase_ms
        is_late = age_ms > (node.settings.period_ms * _LATE_EIGHTHS) >> _EIGHTH_BITS
        is_duplicate = track.state == TENTATIVE and inquiry.taken > (1 if track.name < 0 else 0)
        if inquiry.rounds == _MOST_ROUNDS or (inquiry.rounds and is_late) or is_duplicate:
            return False
        inquiry.asked = choose(node, me, inquiry, reputations, self._readings_wanted(inquiry))
        if inquiry.asked:
            self.pending.append(inquiry)
        return len(inquiry.asked) > 0

    def _handicap(self, track: "Track") -> int:
        """How readily this leader yields a reading: when young, contested or far from its target."""
        if track.name < 0:
            return min(track.duplication + (track.state != MATURE), _MAX_HANDICAP)
        if track.state != MATURE:
            return _YOUNG_HANDICAP
        me = self.leader.me
        x, y, _, _ = track.belief.mean
        distance = hypot((x >> FINE_BITS) - me.x, (y >> FINE_BITS) - me.y)
        return max(0, min(_HANDICAP_STEPS * distance // me.distance - 1, _MAX_HANDICAP))

    def _readings_wanted(self, inquiry: Inquiry) -> int:
        is_sure = inquiry.track.is_steady()
        for reading in inquiry.readings:
            trust = self.scheme.reputations.of(reading.sender).trust
            if reading.distance >= 0 and (not reading.is_hit or trust <= _DOUBTED_TRUST):
                is_sure = False
        crowding = 2 if self.scheme.sightings.is_crowded else min(inquiry.crowded, 2)
        usual = self.node.settings.tuning["least_heard"]
        return usual + (0 if is_sure else _UNSURE_READINGS) + crowding * _CROWD_READINGS

    def ask(self) -> int:
        """Broadcast the pending questions, and return how many nodes they name."""
        settings = self.node.settings
        questions = []
        members = set()
        reach = 0
        for inquiry in self.pending:
            track = inquiry.track
            if not inquiry.rounds:
                if track.deputy:  # must hear that it is relieved
                    reach = max(reach, track.deputy.distance)
                track.deputy = inquiry.asked[0]
                # All who sense the target must hear of it now and then, and always among other targets.
                always_wide = track.state == TENTATIVE or self.scheme.sightings.is_crowded
                if always_wide or not track.period % settings.tuning["wide_periods"]:
                    reach = max(reach, settings.nearby)
            for neighbour in inquiry.asked:
                reach = max(reach, neighbour.distance)
                members.add(neighbour)
            questions.append(_question(track, inquiry.handicap, not inquiry.rounds, inquiry.asked))
            inquiry.rounds += 1
        self._send(questions, reach)
        return len(members)

    def announce(self, tracks: "list[Track]") -> None:
        """Ask nobody, so that those who share out their readings next period know the newest estimates."""
        questions = [_question(track, self._handicap(track), False, [self.leader.me]) for track in tracks]
        for question in questions:
            self.scheme.sightings.answer(question, self.node.id)
        self._send(questions, self.node.settings.nearby)

    def _send(self, questions: "list[Question]", reach: int) -> None:
        link = self.node.link
        link.send(ASK, self.scheme.codec.put_ask(link.reach_code(reach), questions), reach)

    def on_answer(self, sender: int, payload: bytes) -> bool:
        """True if the round is now complete."""
        node = self.node
        pending = self.pending
        member = node.neighbour(sender) if pending else None
        if not member or not is_answer_for(node.id, payload):
            return False
        for name, answer in self.scheme.codec.get_answers(payload, node.sensors[member.sensor]):
            for inquiry in pending:
                if inquiry.track.name != name:
                    continue
                if member in inquiry.asked:
                    inquiry.asked.remove(member)
                    member.note_heard()
                    self._take(inquiry, member, answer)
                elif member not in inquiry.answered:  # the target's other leader, speaking up
                    inquiry.taken += answer.taken
        return not [inquiry for inquiry in pending if inquiry.asked]

    def _take(self, inquiry: Inquiry, sender: "Neighbour", answer: "Answer") -> None:
        """Count an answer, and gate its reading."""
        track = inquiry.track
        sensor = self.node.sensors[sender.sensor]
        is_heard = answer.distance >= 0
        inquiry.answered.append(sender)
        inquiry.taken += answer.taken
        inquiry.crowded += answer.crowded
        reputation = self.scheme.reputations.of(sender)
        reputation.trust = FULL_TRUST >> answer.doublings if is_heard else (reputation.trust + 1) >> 1
        is_another_targets = answer.taken and track.name < 0
        if is_another_targets or not (is_heard or sensor.detection):
            return
        reading = Reading(sender, sensor, answer.distance, answer.bearing)
        reading.inflation = track.noise.inflation() << answer.doublings
        # The target has moved on since the reading, which is as if the sensor had.
        _, _, vx, vy = track.belief.mean
        reading.x += (vx * answer.age) >> _AGE_BITS
        reading.y += (vy * answer.age) >> _AGE_BITS
        reading.is_hit = is_heard and self.leader.filter.gate(track.belief, reading)
        inquiry.readings.append(reading)
