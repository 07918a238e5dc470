"""What a filter may assume of one kind of sensor. Its `Model` adds how its level depends on distance."""

from swarmtrack_protocol.native import const

from .filters.weights import weigh_range

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from array import array
    from typing import Any

RANGE = const(1)  # the distance that a level suggests has Gaussian error
LOG_RANGE = const(2)  # its logarithm has


class Sensor:
    form = 0  # RANGE or LOG_RANGE, if it has a level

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
