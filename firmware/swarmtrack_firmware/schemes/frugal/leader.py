"""A leader's period: predict, ask in rounds, estimate, report what is news, and hand over.

It works on a few of its tracks at a time, which share each question and each report. So the size of a packet,
the readings held and the time spent away from the radio do not grow with the table.
"""

from swarmtrack_protocol.messages.frugal import MAX_QUESTIONS
from swarmtrack_protocol.native import const

from ...filters.evidence import OUTLIER, UNTELLING, Evidence
from ...net.neighbours import Neighbour
from .asking import Asker, Inquiry
from .handover import Handovers
from .reporting import Reporter
from .track import ENDED, TENTATIVE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .member import Frugal
    from .track import Track

_SPARE_SLOTS = const(3)  # of a round, besides its answers': for the question, and for answers that are late
_REPORT_SLOTS = const(3)  # for a report and its acknowledgement, before the next tracks' question
_OFFER_SLOTS = const(6)  # for an offer and its reply, and as many again at random, lest two collide twice
_MOST_PREDICTIONS = const(8)  # periods at once, which keeps the factor within its bits
_STUCK_DOUBLINGS = const(3)  # of a reading that repeats the last: see `sightings`
_SURPRISE_COST = const(3 * 369)  # nats, and two for each part: four times what a true prediction expects
_PART_COST = const(2 * 369)


class Leader:
    offer_period = 0  # in battery mode: in which it means to hand a track over
    _is_waiting = False  # likewise: a round is planned, and others do not listen yet

    def __init__(self, scheme: "Frugal", timer: int) -> None:
        self.scheme = scheme
        node = self.node = scheme.node
        settings = node.settings
        self.timer = timer
        # This node as one of those that it may ask. Its `distance` is its sensor's reach.
        self.me = Neighbour(node.id, settings.x, settings.y, settings.sensor, node.sensor.reach, 0)
        self.tracks = []  # type: list[Track]
        self.filter = scheme.filter
        self.filter.sown = 0  # an update that was under way when the node lost the network is given up
        self.asker = Asker(self)
        self.handovers = Handovers(self)
        self._gathered = []  # type: list[Inquiry]  # whose readings are ready for an update
        self._crowded = []  # type: list[Track]  # just estimated among other targets, and to be announced
        self._reporter = Reporter(scheme)
        self._draw_turn()

    def _draw_turn(self) -> None:
        """Choose when in each period to ask. It is kept for as long as nothing hints at a clash."""
        node = self.node
        if node.turns:
            self._ask_ms = node.turns.ready_ms
        else:
            self._ask_ms = node.settings.guard_ms + 1 + node.random.below(self.scheme.spread_ms)

    def is_asking(self, name: int) -> bool:
        for inquiry in self.asker.pending:  # noqa: SIM110 (a generator would allocate)
            if inquiry.track.name == name:
                return True
        return False

    def add(self, track: "Track") -> bool:
        """Take a track on if there is room. True if the node leads its target now, or did already."""
        for led in self.tracks:
            if led.name == track.name:
                return True
        if len(self.tracks) >= self.node.settings.tuning["tracks"]:
            return False
        self.tracks.append(track)
        return True

    def start(self, track: "Track") -> bool:
        """Like `add`, for a new track, whose first estimate is due at once."""
        track.inquiry = Inquiry(track)
        has_room = self.add(track)
        if track in self.tracks and not self.asker.pending:
            self.node.board.set_timer(self.timer, 0)  # so tracks that start together share a question
        return has_room

    def step(self) -> None:
        """Do what is due, and set the timer for what comes next."""
        node = self.node
        clock = node.clock
        settings = node.settings
        self.scheme.sightings.forget_before(clock.period)  # makes room for the answers
        turns = node.turns
        if not (self._gathered or self._is_waiting):
            self._plan_round()
            if turns and self._gathered:  # the radio stops before the long work
                turns.rest()
                node.board.set_timeout(self.timer, 0)
                return
        # One estimate at a time, so that the node answers others in between: they wait no longer than that.
        if self._gathered:
            self._estimate(self._gathered[0])
        if self._gathered:
            node.board.set_timeout(self.timer, 0)
            return
        if self._crowded:
            self.asker.announce(self._crowded)
            self._crowded = []
        has_reported = self._reporter.send()

        if turns and self.asker.pending:
            self._is_waiting = not self._is_waiting
            if self._is_waiting:
                turns.await_moment(self.timer, node.random)
                return
            replies = self.asker.ask()
            turns.promise_sequel(replies, len(self.asker.pending))
            wait_ms = replies * settings.slot_ms + settings.late_ms
        elif self.asker.pending:
            wait_ms = (self.asker.ask() + _SPARE_SLOTS) * settings.slot_ms + settings.reply_ms
        elif self._due():
            wait_ms = _REPORT_SLOTS * settings.slot_ms
        elif not turns and self.handovers.step(has_reported):
            wait_ms = (_OFFER_SLOTS + node.random.below(_OFFER_SLOTS)) * settings.slot_ms
            wait_ms += settings.notice_ms if has_reported else settings.reply_ms
        else:
            if turns:  # one offer, at the closing of a turn whose questions have told of it
                turns.rest()
                if not self.handovers.tries and self.handovers.step(True):
                    stride = settings.tuning["stride"]
                    if self.offer_period != clock.period:
                        self.offer_period = clock.period + stride - clock.period % stride
                    elif turns.await_closing(self.timer):
                        return
                    else:
                        self.handovers.step(False)
            self.scheme.reputations.prune(self.me)
            if self.tracks:
                any_behind = min([track.period for track in self.tracks]) < clock.period
                period = clock.period if any_behind else clock.period + 1
                node.board.set_timer(self.timer, clock.until(period, self._ask_ms))
            return
        node.board.set_timeout(self.timer, wait_ms)

    def _is_behind(self, track: "Track") -> bool:
        clock = self.node.clock
        return track.period < clock.period and clock.phase_ms >= self._ask_ms - 1

    def _due(self) -> "list[Track]":
        return [track for track in self.tracks if track.inquiry or self._is_behind(track)]

    def _plan_round(self) -> None:
        """Plan the next round of a few tracks. Those that need none have gathered their readings."""
        asker = self.asker
        due = self._due()
        if len(due) > MAX_QUESTIONS:  # those under way go first, then the stalest
            due.sort(key=lambda track: (not self.is_asking(track.name), track.period, track.name))
        asker.pending = []
        for track in due[:MAX_QUESTIONS]:
            if self._is_behind(track):
                self._predict(track)
            if track.inquiry:
                (asker.pending if asker.plan(track.inquiry) else self._gathered).append(track.inquiry)

    def _predict(self, track: "Track") -> None:
        """Move a track on to this period. A steady one is estimated only every `stride` periods."""
        settings = self.node.settings
        period = self.node.clock.period
        for _ in range(min(period - track.period, _MOST_PREDICTIONS)):
            self.filter.predict(track.belief)
        track.period = period
        track.inquiry = None if period % settings.tuning["stride"] and track.is_steady() else Inquiry(track)
        self.handovers.reset()
        self.scheme.reputations.recover()

    def _estimate(self, inquiry: Inquiry) -> None:
        """Update the first gathered track's belief, unless the result shows that more should be asked."""
        track = inquiry.track
        readings = inquiry.readings
        # A lone reading that repeats itself while others answer afresh is a stuck sensor's.
        stuck = [reading for reading in readings if reading.doublings >= _STUCK_DOUBLINGS]
        if len(stuck) == 1 and len(inquiry.answered) > 1:
            readings.remove(stuck[0])
        evidence = Evidence(readings, self.node.sensors, track.noise.inflation())
        self.filter.make_room(len(self.tracks))
        cost = self.filter.update(track.belief, evidence, inquiry.crowded > 1)
        if cost is None:
            return
        self._gathered.pop(0)
        posterior = self.filter.posterior
        residuals = evidence.review(posterior.hypotheses[0])
        inquiry.outliers = residuals.count(OUTLIER)
        is_expected = evidence.parts and cost < _SURPRISE_COST + _PART_COST * evidence.parts
        track.is_surprised = inquiry.outliers > 0 or not is_expected
        if self.asker.follow_up(inquiry, posterior):
            self.asker.pending.append(inquiry)
            return
        track.belief = posterior.belief()
        for reading in evidence.readings:
            sender = self.scheme.reputations.of(reading.sender)
            residual = residuals.pop(0)
            if residual == OUTLIER:
                sender.trust >>= 2
            elif residual != UNTELLING:
                track.noise.learn(residual, sender)
        self._conclude(inquiry, evidence, cost)

    def _conclude(self, inquiry: Inquiry, evidence: Evidence, cost: int) -> None:
        track = inquiry.track
        was_confirmed = track.state != TENTATIVE
        gain = evidence.false_alarm_cost - cost
        silence = evidence.silence_cost(self.filter.posterior) if track.name <= 0 else 0
        track.judge(inquiry, gain, silence, self.scheme)
        track.inquiry = None
        if self.filter.area and evidence.parts:
            track.loudest = evidence.readings[0].sender
        self._reporter.add(track)
        if inquiry.has_missed or track.state == ENDED:  # perhaps by asking along with another leader
            self._draw_turn()
        if track.state == ENDED:
            self.tracks.remove(track)
            # A duplicate's tag lives on with its other leader. With nobody to ask, the target may merely
            # have left this node's earshot, and be taken up beyond it.
            is_gone = track.name < 0 if track.duplication else inquiry.rounds > 0
            if was_confirmed and is_gone:
                self.scheme.codec.put_end(self._reporter.writer, track.name, track.period)
        elif inquiry.crowded and track.name < 0:
            self._crowded.append(track)
