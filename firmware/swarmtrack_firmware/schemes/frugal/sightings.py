"""What a node's own sensor has lately seen, target by target, and whether a leader accounts for it.

Here a target is known by its tag, and all anonymous readings are of one target: see also `association`.
"""

from swarmtrack_protocol.link.health import SIGHTINGS_FULL
from swarmtrack_protocol.native import const

from ...sensor import LOG_RANGE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .messages import Heard

MAX_TAGS = const(32)
_MAX_ANONYMOUS = const(12)  # counted apart, so that clutter cannot crowd out a tag
_KEPT_PERIODS = const(16)
_HUSH = const(-384)


class Sighting:
    def __init__(self, tag: int) -> None:
        self.tag = tag
        # The two newest periods' readings: period, age in 16ths of it, distance, bearing, count.
        self.newest = self.older = (0, 0, 0, 0, 0)
        self.period = self.leader = self.remote = 0  # when it was last asked for, by whom, and from how far
        self.ousted = 0  # a leader that has yet to hear that a nearer one has it
        self.urge = 0  # to start a track; at 256 it does
        self.tries = 0  # at that, since a leader last asked
        self.repeats = 0  # readings running that equalled the one before, as a stuck sensor's do
        self.deputy = None  # type: int | None  # the name of the track that it is to take up

    def of(self, period: int) -> "tuple[int, int, int, int, int] | None":
        return self.newest if self.newest[0] == period else self.older if self.older[0] == period else None


class Sightings:
    def __init__(self, node: "Node") -> None:
        self.node = node
        self.table = []  # type: list[Sighting]
        # The anonymous tracks lately asked about in earshot: name and leader, period, place.
        self.tracks = []  # type: list[tuple[int, int, list[int]]]
        self.flags = 0  # of the last `take`. Bit 0: another leader has the reading; bit 1: others are near it

    def add(self, tag: int, level: int, bearing: int) -> int:
        """Keep a reading, and return the period that it belongs to."""
        node = self.node
        sensor = node.sensor
        period = node.clock.period + (node.clock.phase_ms > node.settings.guard_ms)
        age = (node.clock.until(period, 0) << 4) // node.settings.period_ms
        distance = sensor.distance(level)
        self.table = [sighting for sighting in self.table if period - sighting.newest[0] <= _KEPT_PERIODS]
        sighting = self.find(tag, (period, age, distance, bearing))
        if not sighting:
            if self._is_full(tag):
                node.turn_away(SIGHTINGS_FULL)
                return period
            sighting = Sighting(tag)
            self.table.append(sighting)
        last = sighting.newest
        count = 1
        sighting.repeats = min(sighting.repeats + 1, 4) if (distance, bearing) == last[2:4] else 0
        if last[0] != period:
            sighting.older = last
        elif sensor.form == LOG_RANGE:
            # Signal strength is so noisy that its mean beats its latest value.
            count += last[4]
            distance = sensor.distance((sensor.level(last[2]) * last[4] + level) // count)
            age = (last[1] * last[4] + age) // count
        sighting.newest = (period, min(age, 15), distance, bearing, count)
        return period

    def tag_count(self) -> int:
        return sum([sighting.tag > 0 for sighting in self.table])

    def _is_full(self, tag: int) -> bool:
        tags = self.tag_count()
        return tags == MAX_TAGS if tag else len(self.table) - tags == _MAX_ANONYMOUS

    def find(self, tag: int, reading: "tuple[int, ...]") -> "Sighting | None":
        """The sighting that a new reading continues."""
        for sighting in self.table:
            if sighting.tag == tag:
                return sighting
        return None

    def take(self, name: int, leader: int, remote: int, place: "list[int]") -> "Sighting | None":
        """The sighting that goes with a leader's track. It now counts as tracked."""
        return self.give(self.find(name, ()), name << 14 | leader, remote)

    def give(self, sighting: "Sighting | None", leader: int, remote: int) -> "Sighting | None":
        """Of the leaders that ask for it in a period, the first has it, unless a later one is nearer."""
        self.flags = 0
        if sighting:
            period = self.node.clock.period
            sighting.urge = min(sighting.urge, _HUSH)
            sighting.tries = 0
            if leader == sighting.ousted:
                sighting.ousted = 0
                self.flags = 1
            elif sighting.period != period or remote < sighting.remote:
                if sighting.period == period:
                    sighting.ousted = sighting.leader
                sighting.period = period
                sighting.leader = leader
                sighting.remote = remote
            elif leader != sighting.leader:
                self.flags = 1
        return sighting

    def reading(self, sighting: "Sighting | None") -> "Heard":
        """This period's reading of the sighting just taken, as a leader gets it: see `messages`."""
        node = self.node
        reading = sighting and sighting.of(node.clock.period)
        if not sighting or not reading:
            return -1, 0, 0, 0, 0
        # A reading that merely repeats the last tells little, unless whole decibels make that likely.
        blur = 3 if sighting.repeats > (3 if node.sensor.form == LOG_RANGE else 0) else 0
        if node.mount:
            blur = max(blur, node.mount.blur(reading[2]))
        return reading[2], reading[3], reading[1], blur, self.flags

    def appoint(self, name: int, deputy: "Sighting | None") -> None:
        """Note from which sighting, if any, this node is to take a track up should its leader fall silent."""
        for sighting in self.table:
            if sighting is deputy:
                sighting.deputy = name
            elif sighting.deputy == name:
                sighting.deputy = None
