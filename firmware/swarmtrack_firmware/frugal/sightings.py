"""What a node's own sensor has lately seen, target by target, and whether a leader accounts for it."""

from swarmtrack_protocol.native import const

from ..intmath import hypot, sine
from ..sensor import LOG_RANGE

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..node import Node

_CAPACITY = const(12)


class Sighting:
    def __init__(self, tag: int) -> None:
        self.tag = tag
        # The two newest periods' readings: period, age in 16ths of it, distance, bearing, count.
        self.newest = self.older = (0, 0, 0, 0, 0)
        self.taken_period = self.leader = self.remote = self.ousted = 0
        self.is_taken = False
        self.urge = 0  # to start a track; at 256 it does
        self.claims = 0
        self.is_deputy = False

    def of(self, period: int) -> "tuple[int, int, int, int, int] | None":
        return self.newest if self.newest[0] == period else self.older if self.older[0] == period else None


class Sightings:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._by_place = node.settings.tuning["name_bits"] > 0
        self.table = []  # type: list[Sighting]

    def add(self, tag: int, level: int, bearing: int) -> int:
        """Keep a reading, and return the period that it belongs to."""
        node = self._node
        sensor = node.sensor
        settings = node.settings
        period = node.clock.period + (node.clock.phase_ms > settings.guard_ms)
        age = (node.clock.until(period, 0) << 4) // settings.period_ms
        distance = sensor.distance(level)
        by_place = self._by_place and not tag
        found = None
        least = 3 * sensor.level_sigma + settings.max_speed
        for sighting in self.table[:]:
            last = sighting.newest
            if period - last[0] > (3 if by_place else 16):
                self.table.remove(sighting)
            elif sighting.tag == tag and not by_place:
                found = sighting
            elif sighting.tag == tag and (last[0] != period or last[1] != age):
                apart = hypot(
                    distance - last[2], 2 * min(distance, last[2]) * sine(bearing - last[3] >> 1) >> 13
                )
                if apart < least:
                    found = sighting
                    least = apart
        if not found:
            if len(self.table) == _CAPACITY:
                node.link.dropped += 1
                return period
            found = Sighting(tag)
            self.table.append(found)
        last = found.newest
        count = 1
        if last[0] != period:
            found.older = last
        elif sensor.form == LOG_RANGE:
            # Signal strength is so noisy that its mean beats its latest value.
            count = last[4] + 1
            level = sensor.level(last[2]) * (count - 1) + level
            distance = sensor.distance(level // count)
            age = (last[1] * (count - 1) + age) // count
        found.newest = (period, min(age, 15), distance, bearing, count)
        return period

    def take(self, leader: int, remote: int, x: int, y: int) -> "Sighting | None":
        """The sighting that goes with a leader's track, expected at (x, y). It now counts as tracked."""
        period = self._node.clock.period
        name = leader >> 14
        best = None
        least = 1024
        for sighting in self.table:
            if sighting.tag == max(name, 0):
                cost = self._misfit(sighting, x, y) if self._by_place and name <= 0 else 0
                if cost < least:
                    best = sighting
                    least = cost
        if best:
            best.is_taken = leader == best.ousted
            if best.is_taken:
                best.ousted = 0
            elif best.taken_period != period or remote < best.remote:
                if best.taken_period == period:
                    best.ousted = best.leader
                best.taken_period = period
                best.leader = leader
                best.remote = remote
            else:
                best.is_taken = leader != best.leader
            best.urge = min(best.urge, -384)
        return best

    def _misfit(self, sighting: Sighting, x: int, y: int) -> int:
        """256 for each deviation between a sighting and a place, and more if it is stale or taken."""
        node = self._node
        period = node.clock.period
        reading = sighting.of(period) or sighting.newest
        x = max(-16383, min(16383, x - node.settings.x))
        y = max(-16383, min(16383, y - node.settings.y))
        cos = sine(reading[3] + 16384)
        sin = sine(reading[3])
        slack = (node.settings.max_speed >> 3) + 64
        along = ((x * cos + y * sin >> 14) - reading[2] << 8) // (node.sensor.level_sigma + slack)
        across = (y * cos - x * sin >> 6) // ((reading[2] * node.sensor.bearing_sigma >> 14) + slack)
        return (
            hypot(along, across)
            + (512 if reading[0] != period else 0)
            + (256 if sighting.taken_period == period else 0)
        )
