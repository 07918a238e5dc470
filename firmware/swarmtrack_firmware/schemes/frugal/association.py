"""Telling anonymous targets apart by place, for sensors that give both range and bearing.

A node remembers where each leader in earshot expects its target, and shares its readings out among them so
that the summed misfit is least: global nearest neighbour, worked out at each sensor.
"""

from swarmtrack_protocol.native import const

from ...intmath import hypot, sine
from .sightings import Sightings

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .sightings import Sighting

_MAX_TRACKS = const(8)
# Costs are squared deviations, in 16ths.
_NEAR = const(256)
_MISSED = const(448)


class Association(Sightings):
    def find(self, tag: int, reading: "tuple[int, ...]") -> "Sighting | None":
        if tag or not reading:
            return super().find(tag, reading)
        period, age, distance, bearing = reading
        self.table = [sighting for sighting in self.table if sighting.tag or period - sighting.newest[0] < 4]
        best = None
        least = 3 * self.node.sensor.level_sigma + self.node.settings.max_speed
        for sighting in self.table:
            last = sighting.newest
            # Two readings of one instant are two targets.
            if not sighting.tag and (last[0] != period or last[1] != age):
                apart = hypot(distance - last[2], min(distance, last[2]) * sine(bearing - last[3] >> 1) >> 13)
                if apart < least:
                    best = sighting
                    least = apart
        return best

    def take(self, name: int, leader: int, remote: int, place: "list[int]") -> "Sighting | None":
        if name >= 0:
            return super().take(name, leader, remote, place)
        period = self.node.clock.period
        leader |= name << 14
        tracks = self.tracks = [(leader, period, place + [remote])] + [
            track
            for track in self.tracks[: _MAX_TRACKS - 1]
            if track[0] != leader and track[1] >= period - (track[0] >> 14 != name and not track[2][5])
        ]
        seen = [sighting for sighting in self.table if not sighting.tag and sighting.of(period)]
        costs = [[self.cost(sighting, track) for sighting in seen] + [_MISSED] for track in tracks]
        choices = _assign(costs, len(seen))
        choice = choices[0]
        least = min(costs[0])
        self.flags = 2 * (sum([cost < _MISSED for cost in costs[0]]) > 1)
        if choice == len(seen):
            if least > _NEAR:
                return None
            self.flags |= 1
            return seen[costs[0].index(least)]
        # Sightings of two near targets trade places, so a spare one takes over the urge to start a track.
        for index in range(len(seen)):
            if index not in choices and costs[0][index] < _MISSED:
                seen[index].urge = max(0, seen[index].urge, seen[choice].urge)
        flags = self.flags
        sighting = self.give(seen[choice], leader, 0)
        self.flags = flags
        return sighting

    def cost(self, sighting: "Sighting", track: "tuple[int, int, list[int]]") -> int:
        """A place is x, y, vx, vy, the bits in its deviation, and `remote`. An old one is moved on."""
        node = self.node
        age = node.clock.period - track[1]
        x, y, vx, vy, bits, remote = track[2]
        _, _, distance, bearing, _ = sighting.of(node.clock.period) or sighting.newest
        x = max(-16383, min(16383, x + age * vx - node.settings.x))
        y = max(-16383, min(16383, y + age * vy - node.settings.y))
        cos = sine(bearing + 16384)
        sin = sine(bearing)
        sigma = (3 + 2 * age << bits) >> 2
        along = ((x * cos + y * sin >> 14) - distance << 4) // hypot(node.sensor.level_sigma, sigma)
        across = abs(y * cos - x * sin >> 10)
        misfit = hypot(along, across // hypot(distance * node.sensor.bearing_sigma >> 14, sigma))
        turned = min(misfit - 64, abs(along) + 8 * across // node.settings.max_speed)
        # Past four deviations it grows slowly, since the target may have turned. A vague track pays for
        # its breadth, and of two tracks of one target, the one that has begun to lose loses more.
        return (misfit * misfit >> 4 if misfit < 64 else 256 + turned) + 8 * bits + 32 * remote


def _assign(costs: "list[list[int]]", missed: int) -> "list[int]":
    """Each row's column, none but the last used twice: improved by swaps until none helps."""
    choices = [missed] * len(costs)
    improved = True
    while improved:
        improved = False
        for row in range(len(costs)):
            for column in range(missed + 1):
                held = choices[row]
                gain = costs[row][held] - costs[row][column]
                rival = choices.index(column) if column < missed and column in choices else row
                if rival != row:
                    gain += costs[rival][column] - min(costs[rival][held], _MISSED)
                if gain > 0:
                    choices[rival] = held if costs[rival][held] < _MISSED else missed
                    choices[row] = column
                    improved = True
    return choices
