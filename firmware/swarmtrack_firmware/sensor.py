"""What a filter may assume of one kind of sensor. Its `Model` adds how its level depends on distance."""

from swarmtrack_protocol.bits import width
from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any

RANGE = const(1)  # the distance that a level suggests has Gaussian error
LOG_RANGE = const(2)  # its logarithm has

_NOISE_BITS = const(3)  # of a deviation that a reading keeps on air, so that rounding adds under 1% to it
_NEAR_BITS = const(4)  # a sensor is taken to be at its sharpest at a 16th of its reach
_ALL_DISTANCE_BITS = const(15)
_ALL_BEARING_BITS = const(16)


class Sensor:
    form = 0  # RANGE or LOG_RANGE, if it has a level
    sigma_growth = 0  # halves: the power of the predicted distance with which a filter's deviation grows
    power_sigma = 0  # how much tags differ, in 16384ths of the natural logarithm of a LOG_RANGE's distance
    chance_repeats = 0  # readings running that may equal the one before without its being stuck

    def __init__(self, values: "dict[str, Any]") -> None:
        self.values = values
        self.reach = values["reach"]  # type: int
        self.level_sigma = values["level_sigma"]  # type: int
        self.bearing_sigma = values["bearing_sigma"]  # type: int  # 16384ths of a radian; 0 without bearings
        self.detection = values["detection"]  # type: int  # 256ths; 0 where silence proves nothing
        # The same, where silence serves only to doubt that a target exists.
        self.assumed_detection = values["assumed_detection"]  # type: int
        self.false_alarm_cost = values["false_alarm_cost"]  # type: int  # minus `log2` of one's chance in a period

    def distance(self, level: int) -> int:
        """The distance that a level suggests, at most twice the reach."""
        return self.reach >> 1

    def level(self, distance: int) -> int:
        """The inverse of `distance`."""
        return 0

    def sigma(self, distance: int) -> int:
        """The deviation of `distance` for a target that far away; at least 1."""
        return self.reach // 3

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
