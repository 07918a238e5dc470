"""The particle filter of the CTCI paper (section 3.3): predict, weigh, resample. Nothing here allocates.

Samples are positions. The caller's mobility model says where their mean moves, since twenty samples are too
few to carry a velocity as well.
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import sine
from .moments import measure
from .normal import NORMAL_ZERO, draw_normals
from .resample import resample
from .weights import new_cloud, to_weights, weigh_bearing, weigh_range

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..intmath import Random
    from ..sensor import Sensor

# Costs, in the 32nds of `weights`. Real sensors overshoot their reach, so the bounding area is no wall.
OUTSIDE_COST = const(128)
COLLAPSE_COST = const(192)


@micropython.viper
def _move(cloud: ptr32, draws: ptr32, start: int, end: int, shift: int, sigma: int) -> object:
    zero = int(NORMAL_ZERO)
    for i in range(start, end):
        value = cloud[i] + shift + ((draws[i] - zero) * sigma + 128 >> 8)
        cloud[i] = value if value > 0 else 0
    return None


@micropython.viper
def _fill(cloud: ptr32, count: int, x: int, y: int) -> object:
    for i in range(count):
        cloud[i] = x
        cloud[count + i] = y
    return None


@micropython.viper
def _from_polar(cloud: ptr32, count: int, x: int, y: int) -> object:
    for i in range(count):
        distance = cloud[i] if cloud[i] < 32767 else 32767
        angle = cloud[count + i]
        value = x + (distance * int(sine(angle + 16384)) >> 14)
        cloud[i] = value if value > 0 else 0
        value = y + (distance * int(sine(angle)) >> 14)
        cloud[count + i] = value if value > 0 else 0
    return None


@micropython.viper
def _confine(cloud: ptr32, count: int, area: ptr32) -> object:
    """Start each sample's cost from whether it is in the area."""
    outside = int(OUTSIDE_COST)
    for i in range(count):
        x = cloud[i]
        y = cloud[count + i]
        cloud[2 * count + i] = outside if x < area[0] or y < area[1] or x > area[2] or y > area[3] else 0
    return None


@micropython.viper
def _has_collapsed(cloud: ptr32, count: int) -> bool:
    limit = int(COLLAPSE_COST)
    for i in range(2 * count, 3 * count):  # noqa: SIM110
        if cloud[i] < limit:
            return False
    return True


class Sir:
    def __init__(self, count: int, sensor: "Sensor", random: "Random") -> None:
        self.count = count
        self.cloud = new_cloud(count)
        self.moments = array("i", (0, 0, 0, 0))  # the mean and deviation of x, then of y
        self._draws = array("i", [0] * (2 * count))
        self._sensor = sensor
        self._random = random

    def scatter(self, x: int, y: int, sigma_x: int, sigma_y: int) -> None:
        """Draw all samples afresh from a Gaussian."""
        _fill(self.cloud, self.count, x, y)
        self._jolt(0, 0, sigma_x, sigma_y)

    def predict(self, x: int, y: int, sigma: int) -> None:
        """Move the samples so that their mean is expected at (x, y), each with noise of its own (eq. 1)."""
        self._jolt(x - self.moments[0], y - self.moments[2], sigma, sigma)

    def _jolt(self, shift_x: int, shift_y: int, sigma_x: int, sigma_y: int) -> None:
        count = self.count
        draw_normals(self._random.state, self._draws, 2 * count)
        _move(self.cloud, self._draws, 0, count, shift_x, sigma_x)
        _move(self.cloud, self._draws, count, 2 * count, shift_y, sigma_y)

    def update(self, x: int, y: int, distance: int, bearing: int, area: "array[int]") -> None:
        """Weigh by a reading taken at (x, y) (eq. 2) and resample; if no sample fits it, `restart`."""
        cloud = self.cloud
        count = self.count
        sensor = self._sensor
        _confine(cloud, count, area)
        if sensor.form:
            weigh_range(cloud, count, x, y, distance, sensor.level_sigma)
        weigh_bearing(cloud, count, x, y, bearing, sensor.bearing_sigma)
        if _has_collapsed(cloud, count):
            self.restart(x, y, distance, bearing, area)
        else:
            self._resample()

    def restart(self, x: int, y: int, distance: int, bearing: int, area: "array[int]") -> None:
        """Forget the past: draw from the reading, and keep what falls in the area."""
        sensor = self._sensor
        turn_sigma = sensor.bearing_sigma * 163 >> 8
        self.scatter(distance, bearing + (4 << 16), min(sensor.sigma(distance), 32767), turn_sigma)
        _from_polar(self.cloud, self.count, x, y)
        _confine(self.cloud, self.count, area)
        self._resample()

    def _resample(self) -> None:
        cloud = self.cloud
        count = self.count
        resample(cloud, count, to_weights(cloud, count), self._random.below(256))
        measure(cloud, count, 2, self.moments)
