"""A leader's period: predict, ask in rounds, estimate, report what is news, and hand over.

It works on a few of its tracks at a time, which share each question and each report. So the size of a packet,
the readings held and the time spent away from the radio do not grow with the table.
"""

from swarmtrack_protocol.messages.frugal import MAX_QUESTIONS
from swarmtrack_protocol.native import const

from ...filters.iterated_kalman import IteratedKalman
from ...net.neighbours import Neighbour
from .asking import Asker, Inquiry
from .handover import Handovers
from .reporting import Reporter
from .track import ENDED, TENTATIVE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .member import Frugal
    from .track import Track

_WHOLE_SPREAD = const(256)  # see `Frugal.turn`
_SPARE_SLOTS = const(3)  # of a round, besides its answers': for the question, and for answers that are late
_REPORT_SLOTS = const(3)  # for a report and its acknowledgement, before the next tracks' question
_OFFER_SLOTS = const(6)  # for an offer and its reply, and as many again at random, lest two collide twice
_MOST_PREDICTIONS = const(8)  # periods at once, which keeps the factor within its bits
_STUCK_DOUBLINGS = const(3)  # of a reading that repeats the last: see `sightings`
_REPEATING = const(3)  # 64ths: an autocovariance above this is worth a search for another place


class Leader:
    def __init__(self, scheme: "Frugal", timer: int) -> None:
        self.scheme = scheme
        node = self.node = scheme.node
        settings = node.settings
        self.timer = timer
        # This node as one of those that it may ask. Its `distance` is its sensor's reach.
        self.me = Neighbour(node.id, settings.x, settings.y, settings.sensor, node.sensor.reach, 0)
        self.tracks = []  # type: list[Track]
        self.filter = IteratedKalman(settings)
        self.asker = Asker(self)
        self.handovers = Handovers(self)

    def add(self, track: "Track") -> bool:
        """Take a track on if there is room. True if the node leads its target now, or did already."""
        if track.name in [led.name for led in self.tracks]:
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
            self.step()
        return has_room

    def step(self) -> None:
        """Do what is due, and set the timer for what comes next."""
        node = self.node
        clock = node.clock
        slot_ms = node.settings.slot_ms
        self.scheme.sightings.forget_before(clock.period)  # makes room for the answers
        ask_ms = node.settings.guard_ms + 1 + self.scheme.turn * self.scheme.spread_ms // _WHOLE_SPREAD
        due_period = clock.period if clock.phase_ms >= ask_ms - 1 else 0  # tracks before it are behind
        due = [track for track in self.tracks if track.inquiry or track.period < due_period]
        if len(due) > MAX_QUESTIONS:  # those under way go first, then the stalest
            under_way = [inquiry.track for inquiry in self.asker.pending]
            due.sort(key=lambda track: (track not in under_way, track.period, track.name))
        has_reported = self._work_on(due[:MAX_QUESTIONS], due_period)

        if self.asker.pending:
            wait_ms = (self.asker.ask() + _SPARE_SLOTS) * slot_ms
        elif len(due) > MAX_QUESTIONS:
            wait_ms = _REPORT_SLOTS * slot_ms
        elif self.handovers.step(has_reported):
            wait_ms = (_OFFER_SLOTS + node.random.below(_OFFER_SLOTS)) * slot_ms
        else:
            self.scheme.reputations.prune(self.me)
            if not self.tracks:
                return
            any_behind = min([track.period for track in self.tracks]) < clock.period
            wait_ms = clock.until(clock.period if any_behind else clock.period + 1, ask_ms)
        node.board.set_timer(self.timer, wait_ms)

    def _work_on(self, tracks: "list[Track]", due_period: int) -> bool:
        """Plan each track's next round or, if it needs none, make its estimate. True if a report went."""
        asker = self.asker
        asker.pending = []
        reporter = Reporter(self.scheme)
        crowded = []
        for track in tracks:
            if track.period < due_period:
                self._predict(track)
            inquiry = track.inquiry
            if inquiry and not asker.plan(inquiry):
                self._estimate(track, inquiry)
                self._conclude(track, inquiry, reporter)
                if inquiry.crowded and track.name < 0 and track.state != ENDED:
                    crowded.append(track)
        if crowded:
            asker.announce(crowded)
        return reporter.send()

    def _predict(self, track: "Track") -> None:
        """Move a track on to this period. A steady one is estimated only every `stride` periods."""
        settings = self.node.settings
        period = self.node.clock.period
        for _ in range(min(period - track.period, _MOST_PREDICTIONS)):
            track.belief.predict(settings.push)
        track.period = period
        track.inquiry = None if period % settings.tuning["stride"] and track.is_steady() else Inquiry(track)
        self.handovers.reset()
        self.scheme.reputations.recover()

    def _estimate(self, track: "Track", inquiry: Inquiry) -> None:
        """Update the belief, and learn from the residuals the sensors' noise and whom to distrust."""
        readings = inquiry.readings
        inflation = track.noise.inflation()
        # A lone reading that repeats itself while others answer afresh is a stuck sensor's.
        stuck = [reading for reading in readings if reading.inflation >= (inflation << _STUCK_DOUBLINGS)]
        if len(stuck) == 1 and len(inquiry.answered) > 1:
            readings.remove(stuck[0])
        track.cusum = self.filter.update(
            track.belief, readings, track.misfit_periods, inquiry.crowded > 1, track.cusum
        )
        self.filter.confine(track.belief)
        for reading in readings:
            sender = self.scheme.reputations.of(reading.sender)
            if reading.distance >= 0 and not reading.is_hit:
                sender.trust >>= 2
            if reading.sensor.is_shadowed and track.noise.autocovariance > _REPEATING:
                track.cusum = max(track.cusum, 1)
            track.noise.learn(reading, inflation, sender)

    def _conclude(self, track: "Track", inquiry: Inquiry, reporter: Reporter) -> None:
        was_confirmed = track.state != TENTATIVE
        track.judge(inquiry, self.me, self.node.settings)
        track.inquiry = None
        reporter.add(track)
        if track.state == ENDED:
            self.tracks.remove(track)
            # A duplicate's tag lives on with its other leader. With nobody to ask, the target may merely
            # have left this node's earshot, and be taken up beyond it.
            is_gone = track.name < 0 if track.duplication else inquiry.rounds > 0
            if was_confirmed and is_gone:
                self.scheme.codec.put_end(reporter.writer, track.name, track.period)
