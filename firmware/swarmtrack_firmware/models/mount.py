"""What follows from how a node is mounted: its bias, height, field of view, and the places to ignore."""

from swarmtrack_protocol.bits import signed, width
from swarmtrack_protocol.native import const

from ..intmath import cosine, hypot, isqrt, sine

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..roles.node import Node


class Mount:
    def __init__(self, node: "Node") -> None:
        self._settings = node.settings
        self._sensor = node.sensor

    def ground_level(self, level: int, bearing: int) -> int:
        """The level that the target would give at the sensor's own height, or -1 to drop the reading."""
        mount = self._settings.mount
        sensor = self._sensor
        if sensor.bearing_sigma and abs(signed(bearing, 16)) > mount["half_view"]:
            return -1
        level = max(0, level - mount["bias"])
        distance = sensor.distance(level)
        height = mount["height"]
        if height and sensor.form and distance < 16384:
            distance = isqrt(max(0, distance * distance - height * height))
            level = sensor.level(distance)
        bearing += self._settings.heading
        distance = min(distance, 32767)
        x = (distance * cosine(bearing)) >> 14
        y = (distance * sine(bearing)) >> 14
        for mask_x, mask_y, radius in mount["masks"]:
            if hypot(x - mask_x, y - mask_y) < radius:
                return -1
        return level

    def doublings(self, distance: int) -> int:
        """Doublings of a ground distance's deviation: right under a high sensor, its level hardly changes."""
        slant = hypot(distance, self._settings.mount["height"])
        return min(2, max(0, width(3 * slant // (2 * distance + 1)) - 1))
