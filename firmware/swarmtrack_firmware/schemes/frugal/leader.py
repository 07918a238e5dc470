"""A leader's period: ask in up to three rounds, estimate, report what is news, and hand over.

It works on a few of its tracks at a time, which share each question and each report. So the size of a packet,
the readings held and the time spent away from the radio do not grow with the table.
"""

from swarmtrack_protocol.bits import Writer
from swarmtrack_protocol.kinds import ESTIMATE
from swarmtrack_protocol.native import const

from ...filters.gaussian import FINE_BITS
from ...filters.guided import GuidedFilter, Reading
from ...intmath import cosine, hypot, sine
from ...net.mesh import FULL_TRUST, Neighbour
from .choice import LOW_BATTERY, choose, choose_heir
from .messages import ACCEPT, ASK, HANDOVER, MAX_QUESTIONS
from .track import CONFIRMED, MATURE, Track

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .member import Frugal
    from .messages import Heard

LEAD_TIMER = const(10)
_DONE = const(9)  # in place of a count of rounds
_ROUNDS = const(3)
_REPORT_SLOTS = const(3)  # for a report and its acknowledgement, before the next tracks' question


def _find(tracks: "list[Track]", name: int) -> "Track | None":
    for track in tracks:
        if track.name == name:
            return track
    return None


class Leader:
    def __init__(self, scheme: "Frugal") -> None:
        self.scheme = scheme
        node = self.node = scheme.node
        settings = node.settings
        self.me = Neighbour(node.id, settings.x, settings.y, settings.sensor, node.sensor.reach, 0)
        self.tracks = []  # type: list[Track]
        self.pending = []  # type: list[Track]  # those that wait for answers
        self._offer = None  # type: tuple[Track, Neighbour] | None  # the handover under way
        self.tries = 0  # at it
        self.careful = False  # whether the report being written is to be acknowledged

    def add(self, track: Track) -> bool:
        """Take a track on if there is room. True if the node leads it now, or did already."""
        if _find(self.tracks, track.name):
            return True
        if len(self.tracks) >= self.node.settings.tuning["tracks"]:
            return False
        if not hasattr(self, "filter"):  # most nodes never lead
            self.filter = GuidedFilter(self.node.settings)
        self.tracks.append(track)
        return True

    def claim(self, name: int, distance: int, bearing: int) -> bool:
        """Start a track from one of this node's own readings. False if there is no room for it."""
        node = self.node
        sensor = node.sensor
        sigma = sensor.sigma(distance)
        if sensor.bearing_sigma:
            sigma = 3 * sigma + (distance * sensor.bearing_sigma >> 13)
        else:
            sigma = min(sigma + distance, sensor.reach)
            distance = 0
        x = self.me.x + (distance * cosine(bearing) >> 14)
        y = self.me.y + (distance * sine(bearing) >> 14)
        track = Track(name, node.clock.period)
        track.belief.reset(x, y, sigma, node.settings.max_speed >> 1)
        track.doubt = 2
        has_room = self.add(track)
        if track in self.tracks and not self.pending:
            self.step()
        return has_room

    def step(self) -> None:
        """Do what is due, and set the timer for what comes next."""
        node = self.node
        settings = node.settings
        clock = node.clock
        ask_ms = settings.guard_ms + 1 + (node.id * 157 & 255) * self.scheme.spread_ms // 256
        due = self._due(ask_ms)
        writer = Writer()
        self.pending = []
        self.careful = False
        crowded = []
        for track in due[:MAX_QUESTIONS]:
            if self._is_behind(track, ask_ms):
                self.begin(track)
            if track.rounds != _DONE:
                if self._plan(track):
                    self.pending.append(track)
                else:
                    if track.crowded and track.name < 0:
                        crowded.append(track)
                    self.finish(track, writer)
        self._announce([track for track in crowded if track in self.tracks])
        report = writer.finish()
        if report:
            node.tree.report(ESTIMATE, report, self.careful)
        if self.pending:
            wait_ms = (self._ask() + 3) * settings.slot_ms
        elif len(due) > MAX_QUESTIONS:
            wait_ms = _REPORT_SLOTS * settings.slot_ms
        elif self._hand_over(report):
            wait_ms = (6 + node.random.below(6)) * settings.slot_ms
        elif self.tracks:
            period = clock.period + 1
            for track in self.tracks:
                if track.period < clock.period:
                    period = clock.period
            wait_ms = clock.until(period, ask_ms)
        else:
            return
        node.board.set_timer(LEAD_TIMER, wait_ms)

    def _is_behind(self, track: Track, ask_ms: int) -> bool:
        clock = self.node.clock
        return track.period < clock.period and clock.phase_ms >= ask_ms - 1

    def _due(self, ask_ms: int) -> "list[Track]":
        """The tracks with work to do. Where some must wait, those under way go first, then the stalest."""
        due = [track for track in self.tracks if track.rounds != _DONE or self._is_behind(track, ask_ms)]
        if len(due) > MAX_QUESTIONS:
            due.sort(key=lambda track: (track not in self.pending, track.period, track.name))
        return due

    def begin(self, track: Track) -> None:
        """Move a track on to this period."""
        node = self.node
        for _ in range(min(node.clock.period - track.period, 8)):
            track.belief.predict(node.settings.push)
        track.period = node.clock.period
        track.begin()
        if track.period % node.settings.tuning["stride"] and track.score == MATURE and not track.doubt:
            track.rounds = _DONE
        self._offer = None
        self.tries = 0
        for neighbour in node.neighbours:
            if neighbour.trust < FULL_TRUST:
                neighbour.trust += 1

    def _plan(self, track: Track) -> bool:
        """Choose whom to ask next; False once there is nobody, or no time."""
        node = self.node
        me = self.me
        if not track.answered:
            place = track.place()
            if track.name < 0:
                track.remote = track.cost()
            elif track.score < MATURE:
                track.remote = 2
            else:
                track.remote = max(0, min(4, 6 * hypot(place[0] - me.x, place[1] - me.y) // me.distance) - 1)
            sightings = self.scheme.sightings
            track.sighting = sightings.take(track.name, me.id, track.remote, place)
            self.on_reading(track, me, sightings.reading(track.sighting))
        for neighbour in track.asked:
            neighbour.trust -= neighbour.trust >> 2
            track.careful = 15
        late = node.clock.phase_ms > node.settings.period_ms * 5 >> 3
        if track.rounds == _ROUNDS or (track.rounds and late):
            return False
        if track.taken > (track.name < 0) and track.score < CONFIRMED:
            return False
        sure = track.score == MATURE and not track.doubt
        for reading in track.readings:
            sure = sure and (reading.distance < 0 or (reading.used > 0 and reading.sender.trust > 2))
        # Among other anonymous targets some readings are theirs, and it takes many to outvote those.
        crowded = 2 if len(self.scheme.sightings.tracks) > 1 else min(track.crowded, 2)
        least_heard = node.settings.tuning["least_heard"] + (0 if sure else 2) + crowded * 6
        track.asked = choose(node, me, track, least_heard)
        return len(track.asked) > 0

    def _ask(self) -> int:
        """Broadcast the question, and return how many nodes it names."""
        node = self.node
        members = []
        reach = 0
        for track in self.pending:
            if not track.rounds:
                if track.deputy:
                    reach = max(reach, track.deputy.distance)
                track.deputy = track.asked[0]
                # All who sense the target must hear of it now and then, and always among other targets.
                wide = track.score < CONFIRMED or len(self.scheme.sightings.tracks) > 1
                if wide or not track.period % node.settings.tuning["wide_periods"]:
                    reach = max(reach, node.settings.nearby)
            for neighbour in track.asked:
                reach = max(reach, neighbour.distance)
                if neighbour not in members:
                    members.append(neighbour)
        node.link.send(ASK, self.scheme.messages.put_ask(node.link.reach_code(reach), self.pending), reach)
        for track in self.pending:
            track.rounds += 1
        return len(members)

    def _announce(self, tracks: "list[Track]") -> None:
        """Ask nobody, so that those who share out their readings next period know the newest estimates."""
        node = self.node
        for track in tracks:
            track.asked = [self.me]
            track.remote = track.cost()
            self.scheme.sightings.take(track.name, node.id, track.remote, track.place())
        if tracks:
            reach = node.settings.nearby
            node.link.send(ASK, self.scheme.messages.put_ask(node.link.reach_code(reach), tracks), reach)

    def on_answer(self, sender: int, payload: bytes, named: bool) -> None:
        pending = self.pending
        who = pending and self.node.neighbour(sender)
        if not who:
            return
        for question, reading in self.scheme.messages.get_answer(
            payload, self.node.sensors[who.sensor], named
        ):
            track = _find(pending, question) if named else pending[question % len(pending)]
            if not track:
                continue
            if who in track.asked:
                track.asked.remove(who)
                self.on_reading(track, who, reading)
            elif who not in track.answered:
                track.taken += reading[4] & 1
        for track in pending:
            if track.asked:
                return
        self.step()

    def on_reading(self, track: Track, sender: Neighbour, answer: "Heard") -> None:
        distance, bearing, age, blur, flags = answer
        sensor = self.node.sensors[sender.sensor]
        track.answered.append(sender)
        track.taken += flags & 1
        track.crowded += flags >> 1
        sender.trust = FULL_TRUST >> blur if distance >= 0 else sender.trust + 1 >> 1
        if flags & 1 and track.name < 0:
            return
        if distance >= 0 or sensor.detection:
            reading = Reading(sender, sensor, distance, bearing)
            reading.blur = track.blur() << blur
            # The target has moved on since the reading, which is as if the sensor had.
            reading.x += track.belief.mean[2] * age >> 4
            reading.y += track.belief.mean[3] * age >> 4
            track.readings.append(reading)
            reading.used = distance >= 0 and self.filter.expects(track.belief, reading)

    def finish(self, track: Track, writer: Writer) -> None:
        """Estimate, and write what the gateway should hear, if anything."""
        messages = self.scheme.messages
        settings = self.node.settings
        belief = track.belief
        # A lone reading that repeats itself while others answer afresh is a stuck sensor's.
        blur = track.blur() << 3
        stuck = [reading for reading in track.readings if reading.blur >= blur]
        if len(stuck) == 1 and len(track.answered) > 1:
            track.readings.remove(stuck[0])
        crowded = track.crowded > 1
        track.strain = self.filter.update(belief, track.readings, track.doubt, crowded, track.strain)
        limit = settings.max_speed * 20
        mean = belief.mean
        field = settings.field
        for axis in range(2):
            # An estimate that strays from the field by no more than its own doubt is brought back.
            inside = max(field[axis] << FINE_BITS, min(mean[axis], field[axis + 2] << FINE_BITS))
            if 0 < abs(inside - mean[axis]) < 2 * belief.spread():
                mean[axis + 2] += inside - mean[axis] >> 1
                mean[axis] = inside
            mean[axis] = max(0, min(mean[axis], (16 << settings.position_bits) - 1024))
            mean[axis + 2] = max(-limit, min(mean[axis + 2], limit))
        track.update()
        was_confirmed = track.score >= CONFIRMED
        asked_any = track.rounds
        lives = track.judge(self.me, settings)
        track.begin()
        track.rounds = _DONE
        # Where nothing is being lost, an occasional acknowledged report is enough to keep routes sound.
        track.careful = max(0, track.careful - 1)
        if (
            track.careful
            or track.told[4] < track.period - 1
            or not lives
            or not track.period % settings.tuning["careful_periods"]
        ):
            self.careful = True
        if not lives:
            self.tracks.remove(track)
            # A target that has merely left this node's earshot may be taken up beyond it.
            if was_confirmed and (track.name < 0 if track.echoes else asked_any):
                messages.put_end(writer, track.name, track.period)
        elif track.score >= CONFIRMED and track.is_news(settings):
            first, second = belief.columns[:2]
            wide = track.widen(self.node.sensor.form)
            xx, yx, yy = first[0] * wide >> 4, first[1] * wide >> 4, second[1] * wide >> 4
            messages.put(writer, track.name, track.period, mean, xx, yx, yy, belief.spread(2) * 181 >> 8)

    def _hand_over(self, report: bytes) -> bool:
        """Offer one track to its heir, once no report is in the way; False if there is none to offer."""
        node = self.node
        if not self._offer and not self.tries:
            for track in self.tracks:
                heir = choose_heir(node, track.belief) if track.score >= CONFIRMED else None
                if heir:
                    self._offer = (track, heir)
        if not self._offer or report:
            return self._offer is not None
        track, heir = self._offer
        self.tries += 1
        if self.tries > 3 or track.period != node.clock.period:
            heir.trust = 1
            self._offer = None
            return False
        reach = max(heir.distance, (track.deputy or heir).distance)
        node.link.send(HANDOVER, self.scheme.messages.put_handover(heir.id, track), reach)
        return True

    def on_accept(self, sender: int) -> None:
        if self._offer and self._offer[1].id == sender:
            track = self._offer[0]
            self.tracks.remove(track)
            # Until the heir names a deputy of its own, this node is the one.
            self.scheme.sightings.appoint(track.name, track.sighting)
            self._offer = None
            self.tries = 0

    def on_handover(self, sender: int, track: Track) -> None:
        node = self.node
        track.rounds = _DONE
        old = track.deputy = node.neighbour(sender)
        if node.board.battery() >= LOW_BATTERY and self.add(track):
            node.link.send(ACCEPT, bytes((sender & 255,)), old.distance if old else node.settings.nearby)
            if not self.pending:
                self.step()
