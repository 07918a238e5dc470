"""Signal strength under log-distance path loss. `at_reach` is the level there; `slope_16`,
16 times its fall for each doubling of distance."""

from swarmtrack_protocol.native import const, micropython, ptr32

from ..filters.weights import misfit
from ..intmath import exp2, hypot, log2, muldiv
from ..sensor import LOG_RANGE, Sensor

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array
    from typing import Any

_LOG_E = const(369)  # `log2` of e
_SHADOWING = const(22)  # 16ths: walls shade a node alike for many readings, so each counts for less
_CHANCE_REPEATS = const(3)  # levels come in whole decibels
_CODES_PER_LOG = const(3)  # spreads `log2` of a distance over the bits that a distance has on air
_LOST_BITS = const(6)  # which leaves steps of 6% in distance


@micropython.viper
def _weigh_log_range(cloud: ptr32, count: int, x: int, y: int, log_distance: int, log_sigma: int) -> object:
    for i in range(count):
        residual = int(log2(int(hypot(cloud[i] - x, cloud[count + i] - y)))) - log_distance
        cloud[2 * count + i] += int(misfit(residual, log_sigma))
    return None


class Model(Sensor):
    form = LOG_RANGE
    is_shadowed = True
    has_true_curve = False  # the sharp peak at a node is the least true part of the law
    chance_repeats = _CHANCE_REPEATS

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

    def weigh(self, cloud: "array[int]", count: int, x: int, y: int, distance: int, sigma: int) -> None:
        _weigh_log_range(cloud, count, x, y, log2(distance), 1 + muldiv(sigma, _LOG_E, distance))

    def line_distance(self, measured: int, predicted: int) -> int:
        return predicted + muldiv(predicted, log2(measured) - log2(predicted), _LOG_E)

    def line_sigma(self, measured: int, predicted: int) -> int:
        return self.sigma(predicted) * _SHADOWING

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
