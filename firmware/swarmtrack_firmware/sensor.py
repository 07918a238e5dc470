"""What a filter may assume of one kind of sensor. Its `Model` adds how its level depends on distance."""

from swarmtrack_protocol.bits import width
from swarmtrack_protocol.native import const

from .filters.weights import weigh_range

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array
    from typing import Any

RANGE = const(1)  # the distance that a level suggests has Gaussian error
LOG_RANGE = const(2)  # its logarithm has

_SIXTEENTHS = const(16)
_NOISE_BITS = const(3)  # of a deviation that a reading keeps on air, so that rounding adds under 1% to it
_NEAR_BITS = const(4)  # a sensor is taken to be at its sharpest at a 16th of its reach
_ALL_DISTANCE_BITS = const(15)
_ALL_BEARING_BITS = const(16)


class Sensor:
    form = 0  # RANGE or LOG_RANGE, if it has a level
    is_shadowed = False  # whether its errors stay alike from one reading to the next
    has_true_curve = True  # whether `weigh` is nearer the truth than a straight line is
    chance_repeats = 0  # readings running that may equal the one before without its being stuck

    def __init__(self, values: "dict[str, Any]") -> None:
        self.values = values
        self.reach = values["reach"]  # type: int
        self.level_sigma = values["level_sigma"]  # type: int
        self.bearing_sigma = values["bearing_sigma"]  # type: int  # 16384ths of a radian; 0 without bearings
        self.detection = values["detection"]  # type: int  # 256ths; 0 where silence proves nothing

    def distance(self, level: int) -> int:
        """The distance that a level suggests, at most twice the reach."""
        return self.reach >> 1

    def level(self, distance: int) -> int:
        """The inverse of `distance`."""
        return 0

    def sigma(self, distance: int) -> int:
        """The deviation of `distance` for a target that far away; at least 1."""
        return self.reach // 3

    def weigh(self, cloud: "array[int]", count: int, x: int, y: int, distance: int, sigma: int) -> None:
        """Add the cost of a level, given as its `distance` and `sigma`, to a cloud: see `filters.weights`."""
        if self.form:
            weigh_range(cloud, count, x, y, distance, sigma)

    def line_distance(self, measured: int, predicted: int) -> int:
        """The distance measured, were the level a straight line about the one predicted."""
        return measured

    def line_sigma(self, measured: int, predicted: int) -> int:
        """The deviation of `line_distance`, in 16ths of the arguments' position units."""
        return self.sigma(measured) * _SIXTEENTHS

    def combine(self, level: int, age: int, earlier: "Any") -> "tuple[int, int, int]":
        """The distance, age and `merged` of a period's `Observation` once a later reading has come."""
        return self.distance(level), age, 1

    def compress(self, distance: int) -> int:
        """A distance as it goes on air, on a scale over which its noise is about even."""
        return distance

    def expand(self, code: int) -> int:
        """The inverse of `compress`."""
        return code

    def lost_bits(self) -> "tuple[int, int]":
        """How many low bits of a compressed distance and of a bearing are lost in the noise."""
        bearing = max(0, width(self.bearing_sigma) - _NOISE_BITS) if self.bearing_sigma else _ALL_BEARING_BITS
        if not self.form:
            return _ALL_DISTANCE_BITS, bearing
        return max(0, width(self.sigma(self.reach >> _NEAR_BITS)) - _NOISE_BITS), bearing
