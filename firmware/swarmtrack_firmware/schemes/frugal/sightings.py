"""What a node's own sensor has lately seen, target by target, and which leader accounts for it.

Here a target is known by its tag, and all anonymous readings are of one target: see also `association`.
"""

from swarmtrack_protocol.link.health import SIGHTINGS_FULL
from swarmtrack_protocol.messages.frugal import MAX_TAGS, Answer
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from collections import namedtuple

    from swarmtrack_protocol.messages.frugal import Question

    from ...roles.node import Node
else:
    from swarmtrack_protocol.native import namedtuple

_MAX_ANONYMOUS = const(12)  # counted apart from the tags, so that clutter cannot crowd one out
_KEPT_PERIODS = const(16)  # without a reading: a backoff outlasts a sensor's short gaps
_AGE_STEPS = const(16)  # to a period
_FIRST_BACKOFF = const(256)  # see `initiation`
_ASKED_BACKOFF = const(640)  # longer than the deputy's, so that it alone takes a silent leader's track up
_MOST_REPEATS = const(4)  # that are counted
_REPEAT_DOUBLINGS = const(3)  # a reading that merely repeats the last counts for a 64th

# One period's reading. A node holds two for each of dozens of targets, and a tuple is the smallest record.
#   age      at the start of that period, in 16ths of a period
#   merged   how many readings it is the mean of
#   repeats  readings running that equalled the one before, as a stuck sensor's do
Observation = namedtuple("Observation", ("period", "age", "distance", "bearing", "merged", "repeats"))


class Sighting:
    # A node has dozens, so what seldom changes is stored only once it does.
    ousted = None  # type: object  # an owner that has yet to hear that a better one has it
    tries = 0  # at starting a track, since a leader last asked
    deputy = None  # type: int | None  # the name of the track that it is to take up

    def __init__(self, tag: int) -> None:
        self.tag = tag
        self.newest = Observation(0, 0, 0, 0, 1, 0)
        self.older = None  # type: Observation | None  # this period's, while `newest` is the next one's
        self.backoff = _FIRST_BACKOFF  # left before the node starts a track
        self.asked_period = 0
        self.owner = None  # type: object  # the leader's id, or in `association` the track's key
        self.handicap = 0  # the owner's

    def of(self, period: int) -> "Observation | None":
        if self.newest.period == period:
            return self.newest
        return self.older if self.older and self.older.period == period else None

    def give(self, asker: object, handicap: int, period: int) -> bool:
        """The first to ask in a period owns it, or a later one of less handicap. False if refused."""
        self.backoff = max(self.backoff, _ASKED_BACKOFF)
        if self.tries:
            self.tries = 0
        if asker == self.ousted:
            self.ousted = None
            if handicap > self.handicap:  # else it would now outdo its rival elsewhere, and both would yield
                return False
        if self.asked_period == period:
            if handicap >= self.handicap:
                return asker == self.owner
            self.ousted = self.owner
        self.asked_period = period
        self.owner = asker
        self.handicap = handicap
        return True


class Sightings:
    is_crowded = False  # whether several anonymous tracks are in earshot

    def __init__(self, node: "Node") -> None:
        self.node = node
        self.table = []  # type: list[Sighting]

    def add(self, tag: int, level: int, bearing: int) -> int:
        """Keep a reading, and return the period that it belongs to."""
        node = self.node
        sensor = node.sensor
        period = node.clock.reading_period()
        age = node.clock.until(period, 0) * _AGE_STEPS // node.settings.period_ms
        distance = sensor.distance(level)
        tags = 0
        for kept in self.table[:]:
            if period - kept.newest.period > _KEPT_PERIODS:
                self.table.remove(kept)
            else:
                tags += kept.tag > 0
        sighting = self.find(tag, Observation(period, age, distance, bearing, 1, 0))
        if not sighting:
            if tags == MAX_TAGS if tag else len(self.table) - tags == _MAX_ANONYMOUS:
                node.turn_away(SIGHTINGS_FULL)
                return period
            sighting = Sighting(tag)
            self.table.append(sighting)

        last = sighting.newest
        is_repeat = distance == last.distance and bearing == last.bearing
        repeats = min(last.repeats + 1, _MOST_REPEATS) if is_repeat else 0
        merged = 1
        if last.period != period:
            sighting.older = last if last.period >= node.clock.period else None
        else:
            distance, age, merged = sensor.combine(level, age, last)
        sighting.newest = Observation(period, min(age, _AGE_STEPS - 1), distance, bearing, merged, repeats)
        return period

    def forget_before(self, period: int) -> None:
        for sighting in self.table:
            if sighting.older and sighting.older.period < period:
                sighting.older = None

    def find(self, tag: int, seen: "Observation | None") -> "Sighting | None":
        """The sighting of this tag, which `seen` continues."""
        for sighting in self.table:
            if sighting.tag == tag:
                return sighting
        return None

    def answer(self, question: "Question", leader: int) -> "tuple[Sighting | None, Answer]":
        """The sighting that goes with a leader's track, which now counts as tracked, and its reading."""
        sighting = self.find(question.name, None)
        if not sighting:
            return None, Answer()
        taken = not sighting.give(leader, question.handicap, self.node.clock.period)
        return sighting, self.reading(sighting, taken)

    def reading(self, sighting: Sighting, taken: bool) -> Answer:
        node = self.node
        seen = sighting.of(node.clock.period)
        if not seen:
            return Answer()
        doublings = _REPEAT_DOUBLINGS if sighting.newest.repeats > node.sensor.chance_repeats else 0
        if node.mount:
            doublings = max(doublings, node.mount.doublings(seen.distance))
        answer = Answer(seen.distance, seen.bearing, seen.age, doublings)
        answer.taken = taken
        return answer

    def appoint(self, name: int, deputy: "Sighting | None") -> None:
        """Note from which sighting, if any, this node is to take a track up should its leader fall silent."""
        for sighting in self.table:
            if sighting is deputy:
                sighting.deputy = name
            elif sighting.deputy == name:
                sighting.deputy = None
