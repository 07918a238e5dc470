"""A leader's period: ask in up to three rounds, estimate, report what is news, and hand over.

Tracks that it leads share each question and each report.
"""

from swarmtrack_protocol.frugal_kinds import ACCEPT, ASK, HANDOVER
from swarmtrack_protocol.kinds import ESTIMATE
from swarmtrack_protocol.native import const

from ..filters.gaussian import FINE_BITS
from ..filters.guided import GuidedFilter, Reading
from ..intmath import hypot, sine
from ..neighbours import FULL_TRUST, Neighbour
from .choice import choose
from .handover import LOW_BATTERY, choose_heir, get_belief, put_belief
from .track import CONFIRMED, MATURE, Track

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.bits import Reader

    from ..schemes.frugal import Frugal

LEAD_TIMER = const(10)
_DONE = const(9)  # in place of a count of rounds
_ROUNDS = const(3)


class Leader:
    def __init__(self, scheme: "Frugal") -> None:
        self._scheme = scheme
        node = self._node = scheme.node
        settings = node.settings
        self._me = Neighbour(node.id, settings.x, settings.y, settings.sensor, node.sensor.reach, 0)
        self.filter = GuidedFilter(settings)
        self.tracks = []  # type: list[Track]
        self._asking = []  # type: list[Track]
        self._offer = None  # type: tuple[Track, Neighbour] | None
        self._offers = 0
        self._careful = False

    def _add(self, name: int) -> "Track | None":
        for track in self.tracks:
            if track.name == name:
                return None
        if len(self.tracks) >= self._node.settings.tuning["tracks"]:
            self._node.link.dropped += 1
            return None
        track = Track(name, self._node.clock.period)
        self.tracks.append(track)
        return track

    def claim(self, name: int, distance: int, bearing: int) -> None:
        """Start a track from one of this node's own readings."""
        track = self._add(name)
        if track:
            me = self._me
            sensor = self._node.sensor
            sigma = sensor.sigma(distance)
            if sensor.bearing_sigma:
                sigma = 3 * sigma + (distance * sensor.bearing_sigma >> 13)
            else:
                sigma = min(sigma + distance, sensor.reach)
                distance = 0
            x = me.x + (distance * sine(bearing + 16384) >> 14)
            track.belief.reset(
                x, me.y + (distance * sine(bearing) >> 14), sigma, self._node.settings.max_speed >> 1
            )
            track.doubt = 2
            self._resume()

    def _resume(self) -> None:
        if not self._asking:
            self.step()

    def step(self) -> None:
        """Do what is due, and set the timer for what comes next."""
        node = self._node
        settings = node.settings
        clock = node.clock
        ask_ms = settings.guard_ms + 1 + (node.id * 157 & 255) * self._scheme.window_ms // 256
        writer = self._scheme.writer
        writer.reset()
        self._asking = []
        reporting = self._careful = False
        for track in self.tracks[:]:
            if track.period < clock.period and clock.phase_ms >= ask_ms - 1:
                self._begin(track)
            if track.rounds != _DONE:
                if self._plan(track):
                    self._asking.append(track)
                else:
                    reporting = self._finish(track) or reporting
        if reporting:
            node.tree.report(ESTIMATE, writer.finish(), self._careful)
        if self._asking:
            wait_ms = (self._ask() + 3) * settings.slot_ms
        elif self._hand_over(reporting):
            wait_ms = (6 + node.random.below(6)) * settings.slot_ms
        elif self.tracks:
            wait_ms = clock.until(
                clock.period + (min([track.period for track in self.tracks]) >= clock.period), ask_ms
            )
        else:
            return
        node.board.set_timer(LEAD_TIMER, wait_ms)

    def _begin(self, track: Track) -> None:
        node = self._node
        for _ in range(min(node.clock.period - track.period, 8)):
            track.belief.predict(node.settings.push)
        track.period = node.clock.period
        track.begin()
        if track.period % node.settings.tuning["stride"] and track.score == MATURE and not track.doubt:
            track.rounds = _DONE
        self._offer = None
        self._offers = 0
        for neighbour in node.neighbours.nearest_first:
            neighbour.trust = min(FULL_TRUST, neighbour.trust + 1)

    def _plan(self, track: Track) -> bool:
        """Choose whom to ask next; False once there is nobody, or no time."""
        node = self._node
        me = self._me
        if not track.answered:
            mean = track.belief.mean
            x = mean[0] >> FINE_BITS
            y = mean[1] >> FINE_BITS
            track.remote = max(0, min(4, 6 * hypot(x - me.x, y - me.y) // me.distance) - 1)
            if track.name < 0:
                track.remote = min(3, track.echoes + (track.score < MATURE))
            elif track.score < MATURE:
                track.remote = 2
            own = self._scheme.own_reading(node.id, track.name, track.remote, track.place())
            self._note(track, me, *own)
        for neighbour in track.asked:
            neighbour.trust -= neighbour.trust >> 2
            track.careful = 15
        if track.rounds and (
            track.rounds == _ROUNDS or node.clock.phase_ms > node.settings.period_ms * 5 >> 3
        ):
            return False
        if track.taken > (track.name < 0) and track.score < CONFIRMED:
            return False
        sure = track.score == MATURE and not track.doubt
        for reading in track.readings:
            sure = sure and (reading.distance < 0 or (reading.used > 0 and reading.who.trust > 2))
        track.asked = choose(
            node,
            me,
            track,
            node.settings.tuning["least_heard"] + (0 if sure else 2) + min(track.crowded, 2) * 3,
        )
        return len(track.asked) > 0

    def _ask(self) -> int:
        """Broadcast the question, and return how many nodes it names."""
        node = self._node
        scheme = self._scheme
        members = []
        reach = 0
        for track in self._asking:
            if not track.rounds:
                if track.deputy:
                    reach = max(reach, track.deputy.distance)
                track.deputy = track.asked[0]
                if track.score < CONFIRMED or not track.period % node.settings.tuning["wide_periods"]:
                    reach = max(reach, node.settings.nearby)
            for neighbour in track.asked:
                reach = max(reach, neighbour.distance)
                if neighbour not in members:
                    members.append(neighbour)
        writer = scheme.writer
        writer.reset()
        writer.put(node.link.reach_code(reach), 5)
        for track in self._asking:
            scheme.codec.put_name(writer, track.name)
            if track.name < 0:
                place = track.place()
                for axis in range(2):
                    writer.put(place[axis] + 16 >> 5, node.settings.position_bits - 5)
                for axis in range(2, 4):
                    writer.put((place[axis] * 48 // node.settings.max_speed + 1) >> 1, 6)
                writer.put(place[4] - 6, 3)
            writer.put(track.remote, 2)
            writer.put(not track.rounds, 1)
            writer.put(len(track.asked) - 1, 3)
            for neighbour in track.asked:
                writer.put(neighbour.id, scheme.id_bits)
            track.rounds += 1
        node.link.send(ASK, writer.finish(), reach)
        return len(members)

    def on_answer(self, sender: int, reader: "Reader") -> None:
        who = self._node.neighbours.find(sender)
        if not who or not self._asking:
            return
        while reader.left_bits > 3 and reader.get(1):
            track = self._asking[reader.get(2) % len(self._asking)]
            answer = self._scheme.get_reading(reader, self._node.sensors[who.sensor])
            if who in track.asked:
                track.asked.remove(who)
                self._note(track, who, *answer)
            elif who not in track.answered:
                track.taken += answer[4] & 1
        for track in self._asking:
            if track.asked:
                return
        self.step()

    def _note(
        self, track: Track, who: Neighbour, distance: int, bearing: int, age: int, blur: int, taken: int
    ) -> None:
        sensor = self._node.sensors[who.sensor]
        track.answered.append(who)
        track.taken += taken & 1
        track.crowded += taken >> 1
        who.trust = FULL_TRUST >> blur if distance >= 0 else who.trust + 1 >> 1
        if taken & 1 and track.name < 0:
            return
        if distance >= 0 or sensor.detection:
            reading = Reading(who, sensor, distance, bearing)
            reading.blur = track.blur() << blur
            # The target has moved on since the reading, which is as if the sensor had.
            reading.x += track.belief.mean[2] * age >> 4
            reading.y += track.belief.mean[3] * age >> 4
            track.readings.append(reading)
            reading.used = distance >= 0 and self.filter.expects(track.belief, reading)

    def _finish(self, track: Track) -> bool:
        """Estimate, and put what the gateway should hear in the scheme's writer; False if that is nothing."""
        scheme = self._scheme
        settings = self._node.settings
        belief = track.belief
        self.filter.update(belief, track.readings, track.doubt, track.crowded > 1)
        limit = settings.max_speed * 20
        mean = belief.mean
        for axis in range(2):
            # An estimate that strays from the field by no more than its own doubt is brought back.
            inside = max(
                settings.field[axis] << FINE_BITS, min(mean[axis], settings.field[axis + 2] << FINE_BITS)
            )
            if 0 < abs(inside - mean[axis]) < 2 * belief.spread():
                mean[axis + 2] += inside - mean[axis] >> 1
                mean[axis] = inside
            mean[axis] = max(0, min(mean[axis], (16 << settings.position_bits) - 1024))
            mean[axis + 2] = max(-limit, min(mean[axis + 2], limit))
        track.learn()
        was_confirmed = track.score >= CONFIRMED
        lives = track.judge(self._me, settings)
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
            self._careful = True
        if not lives:
            self.tracks.remove(track)
            if was_confirmed and (track.name < 0 or not track.echoes):
                scheme.codec.put_end(scheme.writer, track.name, track.period)
                return True
        elif track.score >= CONFIRMED and track.is_news(settings):
            first, second = belief.columns[:2]
            speed_sigma = belief.spread(2) * 181 >> 8
            wide = track.widening(self._node.sensor.form)
            xx, yx, yy = first[0] * wide >> 4, first[1] * wide >> 4, second[1] * wide >> 4
            scheme.codec.put(scheme.writer, track.name, track.period, belief.mean, xx, yx, yy, speed_sigma)
            return True
        return False

    def _hand_over(self, reporting: bool) -> bool:
        """Offer one track to its heir, once the report is out of the way; False if there is none to offer."""
        node = self._node
        if not self._offer and not self._offers:
            for track in self.tracks:
                heir = choose_heir(node, track.belief) if track.score >= CONFIRMED else None
                if heir:
                    self._offer = (track, heir)
        if not self._offer or reporting:
            return self._offer is not None
        track, heir = self._offer
        self._offers += 1
        if self._offers > 3 or track.period != node.clock.period:
            heir.trust = 1
            self._offer = None
            return False
        scheme = self._scheme
        writer = scheme.writer
        writer.reset()
        writer.put(heir.id, scheme.id_bits)
        scheme.codec.put_name(writer, track.name)
        writer.put(track.period, 2)
        writer.put(min(track.idle, 31), 5)
        writer.put(track.careful, 4)
        writer.put(track.score, 4)
        writer.put(min(track.noise + 2 >> 2, 255), 8)
        writer.put(max(0, min(track.repeat >> 2, 255)), 8)
        put_belief(writer, track.belief, node.settings.position_bits)
        node.link.send(HANDOVER, writer.finish(), max(heir.distance, (track.deputy or heir).distance))
        return True

    def on_accept(self, sender: int) -> None:
        if self._offer and self._offer[1].id == sender:
            self.tracks.remove(self._offer[0])
            self._offer = None
            self._offers = 0

    def on_handover(self, sender: int, name: int, reader: "Reader") -> None:
        node = self._node
        if node.board.battery() < LOW_BATTERY:
            return
        track = self._add(name)
        if track:
            track.period -= track.period - reader.get(2) + 1 & 3
            track.period += 1
            track.idle = reader.get(5)
            track.careful = reader.get(4)
            track.score = reader.get(4)
            track.noise = reader.get(8) << 2
            track.repeat = reader.get(8) << 2
            get_belief(reader, track.belief, node.settings.position_bits)
            track.rounds = _DONE
        if name in [track.name for track in self.tracks]:
            old = node.neighbours.find(sender)
            node.link.send(ACCEPT, bytes((sender & 255,)), old.distance if old else node.settings.nearby)
            self._resume()
