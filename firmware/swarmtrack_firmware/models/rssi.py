"""Signal strength under log-distance path loss. `at_reach` is the level there; `slope_16`,
16 times its fall for each doubling of distance."""

from swarmtrack_protocol.native import const

from ..intmath import exp2, log2
from ..sensor import LOG_RANGE, Sensor

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

_POWER_SIGMA = const(29072700)  # over `slope_16`: 10 dB, since tags differ, and so do the pockets they are in
_MOST_POWER_SIGMA = const(28000)  # however flat the law, or power alone would explain every reading
_CHANCE_REPEATS = const(3)  # levels come in whole decibels
_CODES_PER_LOG = const(3)  # spreads `log2` of a distance over the bits that a distance has on air
_LOST_BITS = const(6)  # which leaves steps of 6% in distance


class Model(Sensor):
    form = LOG_RANGE
    sigma_growth = 2
    chance_repeats = _CHANCE_REPEATS

    def __init__(self, values: "dict[str, Any]") -> None:
        super().__init__(values)
        self.power_sigma = min(_POWER_SIGMA // values["slope_16"], _MOST_POWER_SIGMA)

    def distance(self, level: int) -> int:
        values = self.values
        octaves = ((values["at_reach"] - min(level, 8191)) << 12) // values["slope_16"]
        return max(1, exp2(log2(self.reach) + min(octaves, 1024)))

    def level(self, distance: int) -> int:
        values = self.values
        octaves = log2(self.reach) - log2(distance)
        level = values["at_reach"] + ((octaves * values["slope_16"]) >> 12)  # type: int
        return max(0, level)

    def sigma(self, distance: int) -> int:
        slope_16 = self.values["slope_16"]  # type: int
        return 1 + ((distance * (2839 * self.level_sigma // slope_16)) >> 8)

    def combine(self, level: int, age: int, earlier: "Any") -> "tuple[int, int, int]":
        """Signal strength is so noisy that its mean beats its latest value."""
        merged = earlier.merged + 1
        level = (self.level(earlier.distance) * earlier.merged + level) // merged
        return self.distance(level), (earlier.age * earlier.merged + age) // merged, merged

    def compress(self, distance: int) -> int:
        return log2(distance) * _CODES_PER_LOG

    def expand(self, code: int) -> int:
        return exp2(code // _CODES_PER_LOG)

    def lost_bits(self) -> "tuple[int, int]":
        _, bearing = super().lost_bits()
        return _LOST_BITS, bearing
