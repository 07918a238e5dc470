"""Signal strength under log-distance path loss. `at_reach` is the level there; `slope_16`,
16 times its fall for each doubling of distance."""

from swarmtrack_protocol.native import const, micropython, ptr32

from ..filters.weights import misfit
from ..intmath import exp2, hypot, log2, muldiv
from ..sensor import LOG_RANGE, Sensor

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array


@micropython.viper
def _weigh_log_range(cloud: ptr32, count: int, x: int, y: int, log_distance: int, log_sigma: int) -> object:
    for i in range(count):
        residual = int(log2(int(hypot(cloud[i] - x, cloud[count + i] - y)))) - log_distance
        cloud[2 * count + i] += int(misfit(residual, log_sigma))
    return None


class Model(Sensor):
    form = LOG_RANGE

    def distance(self, level: int) -> int:
        values = self.values
        octaves = (values["at_reach"] - min(level, 8191) << 12) // values["slope_16"]
        return max(1, exp2(log2(self.reach) + min(octaves, 1024)))

    def level(self, distance: int) -> int:
        values = self.values
        level = values["at_reach"] + ((log2(self.reach) - log2(distance)) * values["slope_16"] >> 12)  # type: int
        return max(0, level)

    def sigma(self, distance: int) -> int:
        slope_16 = self.values["slope_16"]  # type: int
        return 1 + (distance * (2839 * self.level_sigma // slope_16) >> 8)

    def weigh(self, cloud: "array[int]", count: int, x: int, y: int, distance: int, sigma: int) -> None:
        _weigh_log_range(cloud, count, x, y, log2(distance), 1 + muldiv(sigma, 369, distance))
