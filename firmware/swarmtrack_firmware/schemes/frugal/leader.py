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
    from typing import Any  # noqa: F401

    from .member import Frugal
    from .track import Track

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
        self.filter = None  # type: Any  # made with the first track, since most nodes never lead
        self.asker = Asker(self)
        self.handovers = Handovers(self)
        self._gathered = []  # type: list[Inquiry]  # which need no further round
        self._crowded = []  # type: list[Track]  # just estimated among other targets, and to be announced
        self._reporter = Reporter(scheme)
        self._draw_turn()

    def _draw_turn(self) -> None:
        """Choose when in each period to ask. It is kept for as long as nothing hints at a clash."""
        self._ask_ms = self.node.settings.guard_ms + 1 + self.node.random.below(self.scheme.spread_ms)

    def is_asking(self, name: int) -> bool:
        return name in [inquiry.track.name for inquiry in self.asker.pending]

    def add(self, track: "Track") -> bool:
        """Take a track on if there is room. True if the node leads its target now, or did already."""
        if track.name in [led.name for led in self.tracks]:
            return True
        if len(self.tracks) >= self.node.settings.tuning["tracks"]:
            return False
        self.filter = self.filter or IteratedKalman(self.node.settings)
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
        settings = node.settings
        self.scheme.sightings.forget_before(clock.period)  # makes room for the answers
        if not self._gathered:
            self._plan_round()
        # One estimate at a time, so that the node answers others in between: they wait no longer than that.
        if self._gathered:
            self._estimate(self._gathered[0])
            self._conclude(self._gathered.pop(0))
        if self._gathered:
            node.board.set_timeout(self.timer, 0)
            return
        if self._crowded:
            self.asker.announce(self._crowded)
            self._crowded = []
        has_reported = self._reporter.send()

        if self.asker.pending:
            wait_ms = (self.asker.ask() + _SPARE_SLOTS) * settings.slot_ms + settings.reply_ms
        elif self._due():
            wait_ms = _REPORT_SLOTS * settings.slot_ms
        elif self.handovers.step(has_reported):
            wait_ms = (_OFFER_SLOTS + node.random.below(_OFFER_SLOTS)) * settings.slot_ms
            wait_ms += settings.notice_ms if has_reported else settings.reply_ms
        else:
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
            under_way = [inquiry.track for inquiry in asker.pending]
            due.sort(key=lambda track: (track not in under_way, track.period, track.name))
        asker.pending = []
        for track in due[:MAX_QUESTIONS]:
            if self._is_behind(track):
                self._predict(track)
            if track.inquiry and not asker.plan(track.inquiry):
                self._gathered.append(track.inquiry)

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

    def _estimate(self, inquiry: Inquiry) -> None:
        """Update the belief, and learn from the residuals the sensors' noise and whom to distrust."""
        track = inquiry.track
        readings = inquiry.readings
        inflation = track.noise.inflation()
        # A lone reading that repeats itself while others answer afresh is a stuck sensor's.
        stuck = [reading for reading in readings if reading.inflation >= (inflation << _STUCK_DOUBLINGS)]
        if len(stuck) == 1 and len(inquiry.answered) > 1:
            readings.remove(stuck[0])
        for reading in readings:
            reading.prepare()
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

    def _conclude(self, inquiry: Inquiry) -> None:
        track = inquiry.track
        was_confirmed = track.state != TENTATIVE
        track.judge(inquiry, self.me, self.node.settings)
        track.inquiry = None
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
