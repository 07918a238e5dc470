"""How a leader gathers a period's readings: it asks in rounds, until more would add little."""

from swarmtrack_protocol.messages.frugal import ASK, MAX_ASKED, PARTING, Question, is_answer_for
from swarmtrack_protocol.native import const

from ...filters.evidence import Reading
from ...filters.hypothesis import FINE_BITS, X, spread
from .choice import choose
from .track import HEARING_MS, MATURE, TENTATIVE
from .trust import FULL_TRUST

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.messages.frugal import Answer

    from ...filters.mixture import Mixture
    from ...net.neighbours import Neighbour
    from .leader import Leader
    from .track import Track

_MOST_ROUNDS = const(3)
_LATE_EIGHTHS = const(5)  # of the period: after that no further round begins, to leave time for the report
_EIGHTH_BITS = const(3)
_ACKED_PERIODS = const(15)  # after a missing answer, since reports may then go missing too
_DOUBTED_TRUST = const(2)  # at or under it, a node's reading is probably stuck
_UNSURE_READINGS = const(
    6
)  # at least: to outvote a wrong one, and since a young track lives on them for long
_VAGUE_PARTS = const(5)  # of the reach
_TURN_SIGMAS = const(2)  # how far off its course an unheard target is sought
_CROWD_READINGS = const(6)  # more for each of up to two signs of a crowd, where some are other targets'

_MAX_HANDICAP = const(3)
_FAR_HANDICAP = const(2)  # so a new track yields to an old one, unless only that is far from its leader


class Inquiry:
    """What has been asked and heard for one track in one period."""

    rounds = 0
    handicap = 0  # see `Question`
    taken = 0  # answers whose reading another leader has
    has_missed = False  # an answer
    crowded = 0  # answers that tell of other targets nearby
    heard_lately = 0  # nodes with no reading yet, but one of late
    outliers = 0  # among the readings, at the last update
    is_short = True  # of what the last round was chosen to bring

    def __init__(self, track: "Track") -> None:
        self.track = track
        self.asked = []  # type: list[Neighbour]  # in this round, and yet to answer
        self.answered = []  # type: list[Neighbour]
        self.readings = []  # type: list[Reading]

    def heard(self) -> "list[Neighbour]":
        return [reading.sender for reading in self.readings if reading.distance >= 0]


class Asker:
    def __init__(self, leader: "Leader") -> None:
        self.leader = leader
        self.scheme = leader.scheme
        self.node = leader.node
        self.pending = []  # type: list[Inquiry]  # those of the round under way
        if leader.filter.has_mirrors:
            from .deciders import deciders  # only such sites load it

            self._deciders = deciders

    def plan(self, inquiry: Inquiry) -> bool:
        """Choose whom to ask next. False once there is nobody, or no time."""
        node = self.node
        me = self.leader.me
        track = inquiry.track
        reputations = self.scheme.reputations
        if not inquiry.answered:  # the leader's own reading costs nothing
            inquiry.handicap = self._handicap(track)
            question = self._question(track, inquiry.handicap, True, [])
            track.sighting, answer = self.scheme.sightings.answer(question, node.id)
            self._take(inquiry, me, answer)
        for neighbour in inquiry.asked:  # in the last round, in vain
            reputation = reputations.of(neighbour)
            reputation.trust -= reputation.trust >> 2
            track.acked_periods = _ACKED_PERIODS
            inquiry.has_missed = inquiry.is_short = True
            neighbour.note_missing()
        inquiry.asked = []
        if inquiry.is_short and self._may_ask(inquiry) and not (inquiry.rounds and self._is_vague(track)):
            wanted = self._readings_wanted(inquiry, track.is_steady())
            inquiry.asked = choose(self.leader, inquiry, track.belief, wanted, 0)
        return len(inquiry.asked) > 0

    def follow_up(self, inquiry: Inquiry, posterior: "Mixture") -> bool:
        """Like `plan`, once the readings so far are known to leave rivals, or to be unlike the prediction."""
        if self._may_ask(inquiry):
            if self.leader.filter.has_mirrors and posterior.count > 1:
                inquiry.asked = self._deciders(self.node, inquiry, posterior)
            if not inquiry.asked and (inquiry.track.is_surprised or self._is_vague(inquiry.track)):
                margin = 0 if inquiry.heard() else _TURN_SIGMAS * self.leader.filter.speed_sigma
                wanted = self._readings_wanted(inquiry, False)
                inquiry.asked = choose(self.leader, inquiry, posterior.summary, wanted, margin)
        return len(inquiry.asked) > 0

    def _is_vague(self, track: "Track") -> bool:
        """Whether the prediction is a worse guide to whom to ask than the first round's readings."""
        return _VAGUE_PARTS * spread(track.belief, X) > self.node.sensor.reach << FINE_BITS

    def _may_ask(self, inquiry: Inquiry) -> bool:
        clock = self.node.clock
        period_ms = self.node.settings.period_ms
        track = inquiry.track
        age_ms = (clock.period - track.period) * period_ms + clock.phase_ms
        is_late = age_ms > (period_ms * _LATE_EIGHTHS) >> _EIGHTH_BITS
        # One that is about to stand down must claim no more readings, or their other leader would too.
        is_duplicate = (
            track.state == TENTATIVE and inquiry.taken > 1 if track.name < 0 else track.is_contested(inquiry)
        )
        return not (inquiry.rounds == _MOST_ROUNDS or (inquiry.rounds and is_late) or is_duplicate)

    def _handicap(self, track: "Track") -> int:
        """How readily this leader yields a reading: when young, contested or far from its target."""
        if track.name < 0:
            return min(track.duplication + (track.state != MATURE), _MAX_HANDICAP)
        # A belief may be stale or wrong, most of all a far leader's, so its own reading tells how far it is.
        sighting = self.scheme.sightings.find(track.name, None)
        seen = sighting and sighting.of(track.period)
        is_far = not seen or 2 * seen.distance > self.node.sensor.reach
        return _FAR_HANDICAP * is_far + (track.state == TENTATIVE)

    def _readings_wanted(self, inquiry: Inquiry, is_sure: bool) -> int:
        for sender in inquiry.heard():
            if self.scheme.reputations.of(sender).trust <= _DOUBTED_TRUST:
                is_sure = False
        crowding = 2 if self.scheme.sightings.is_crowded else min(inquiry.crowded, 2)
        usual = self.node.settings.tuning["least_heard"]
        return (
            (usual if is_sure else max(usual, _UNSURE_READINGS))
            + inquiry.outliers
            + crowding * _CROWD_READINGS
        )

    def ask(self) -> int:
        """Broadcast the pending questions, and return how many nodes they name."""
        settings = self.node.settings
        self.node.link.unwanted_kinds = 0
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
            questions.append(self._question(track, inquiry.handicap, not inquiry.rounds, inquiry.asked))
            inquiry.rounds += 1
            inquiry.is_short = len(inquiry.asked) == MAX_ASKED
        self._send(questions, reach)
        return len(members)

    def announce(self, tracks: "list[Track]") -> None:
        """Ask nobody, so that those who share out their readings next period know the newest estimates."""
        questions = []
        for track in tracks:
            questions.append(self._question(track, self._handicap(track), False, [self.leader.me]))
            self.scheme.sightings.answer(questions[-1], self.node.id)
        self._send(questions, self.node.settings.nearby)

    def _question(self, track: "Track", handicap: int, is_first: bool, asked: "list[Neighbour]") -> Question:
        place = self.scheme.association.place(track.belief) if track.name < 0 else None
        return Question(track.name, place, handicap, is_first, [neighbour.id for neighbour in asked])

    def _send(self, questions: "list[Question]", reach: int) -> None:
        link = self.node.link
        kind = PARTING if self.leader.offer_period == self.node.clock.period else ASK
        link.send(kind, self.scheme.codec.put_ask(link.reach_code(reach), questions), reach)

    def on_answer(self, sender: int, payload: bytes) -> bool:
        """True if the round is now complete."""
        node = self.node
        pending = self.pending
        member = node.neighbour(sender)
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
        """Count an answer, and keep its reading."""
        track = inquiry.track
        sensor = self.node.sensors[sender.sensor]
        is_heard = answer.distance >= 0
        inquiry.answered.append(sender)
        inquiry.taken += answer.taken
        inquiry.crowded += answer.crowded
        reputation = self.scheme.reputations.of(sender)
        reputation.trust = FULL_TRUST >> answer.doublings if is_heard else (reputation.trust + 1) >> 1
        is_anonymous = track.name <= 0
        is_another_targets = answer.taken and track.name < 0
        if not is_heard or is_another_targets or answer.doublings or answer.crowded:
            inquiry.is_short = True
        hearing_periods = HEARING_MS // self.node.settings.period_ms
        if is_heard and is_anonymous and hearing_periods > 1:
            reputation.heard_period = track.period
        if is_heard or sensor.detection:
            is_evidence = not is_another_targets
        else:
            is_slow = 0 <= track.period - reputation.heard_period < hearing_periods
            inquiry.heard_lately += is_slow
            is_evidence = is_anonymous and not is_slow
        if is_evidence:
            inquiry.readings.append(
                Reading(sender, answer.distance, answer.bearing, answer.age, answer.doublings)
            )
