"""The second and third hidden layers (CSIFP, 4.3.2 and 4.3.3): the strongest readings weigh the particles."""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ...filters.weights import new_cloud, to_weights, weigh_range
from ...intmath import cosine, hypot, isqrt, sine

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...settings import Settings

STRONGEST = const(3)
_IMPLAUSIBLE = const(256)  # the cost of a miss by four deviations
_OUTSIDE = const(160)  # the cost of being outside the field
_RING_PLACES = const(128)  # at which a start is sought; fewer miss by more than tells a mirror place apart
_RING_STEP = const(512)  # of a turn of 65536
_RING_MISS_BITS = const(6)  # the nearest of them is about a 64th of the radius off
_SINE_BITS = const(14)


@micropython.viper
def weigh_field(cloud: ptr32, count: int, x0: int, y0: int, x1: int, y1: int) -> object:
    """Start each sample's cost afresh, from whether a target may be there."""
    for i in range(count):
        x = cloud[i]
        y = cloud[count + i]
        cloud[2 * count + i] = int(_OUTSIDE) if x < x0 or x > x1 or y < y0 or y > y1 else 0
    return None


@micropython.viper
def pool_weights(cloud: ptr32, pool: ptr32, count: int, total: int) -> int:
    """Add the normalised weights to `pool`, make that the cloud's weights, and return their sum."""
    pooled = 0
    for i in range(count):
        pool[i] += (cloud[3 * count + i] << 15) // total
        cloud[3 * count + i] = pool[i]
        pooled += pool[i]
    return pooled


class Fusion:
    """The readings of one period, each as (distance, deviation, x, y)."""

    def __init__(
        self, settings: "Settings", readings: "list[tuple[int, int, int, int]]", most: int = STRONGEST
    ) -> None:
        """Fresh readings are the surer the stronger. One that is held ranks by its wider deviation."""
        self._settings = settings
        self.readings = sorted(readings, key=lambda reading: (reading[1], reading))[:most]

    def blur(self, count: int, spread: int) -> int:
        """What is added to each deviation, so that some ten of `count` particles keep a weight."""
        return spread * isqrt((3 << 16) // count) >> 8

    def weigh(self, cloud: "array[int]", count: int, spread: int, fine_bits: int) -> int:
        """Weigh a cloud of this spread, whose places have `fine_bits` bits below a position unit.

        Returns the weights' sum, or 0 if no sample fits the readings.
        """
        blur = self.blur(count, spread << fine_bits) + 1
        self._cost(cloud, count, self.readings, blur, fine_bits)
        if min(memoryview(cloud)[2 * count : 3 * count]) * STRONGEST > _IMPLAUSIBLE * max(
            STRONGEST, len(self.readings)
        ):
            return 0
        if not self._settings.tuning["mean_fusion"]:
            return to_weights(cloud, count)
        pool = array("i", [0] * count)
        for reading in self.readings:
            self._cost(cloud, count, [reading], blur, fine_bits)
            total = pool_weights(cloud, pool, count, to_weights(cloud, count))
        return total

    def likeliest_place(self) -> "tuple[int, int]":
        """On the strongest reading's ring. A few particles would settle on whichever crossing they met."""
        distance, _, x, y = self.readings[0]
        ring = new_cloud(_RING_PLACES)
        for i in range(_RING_PLACES):
            ring[i] = max(0, x + ((distance * cosine(i * _RING_STEP)) >> _SINE_BITS))
            ring[_RING_PLACES + i] = max(0, y + ((distance * sine(i * _RING_STEP)) >> _SINE_BITS))
        self._cost(ring, _RING_PLACES, self.readings, (distance >> _RING_MISS_BITS) + 1, 0)
        _, best = min([(ring[2 * _RING_PLACES + i], i) for i in range(_RING_PLACES)])
        return ring[best], ring[_RING_PLACES + best]

    def _cost(
        self,
        cloud: "array[int]",
        count: int,
        readings: "list[tuple[int, int, int, int]]",
        blur: int,
        fine_bits: int,
    ) -> None:
        x0, y0, x1, y1 = [edge << fine_bits for edge in self._settings.field]
        weigh_field(cloud, count, x0 - blur, y0 - blur, x1 + blur, y1 + blur)
        for reading in readings:
            distance, sigma, x, y = [value << fine_bits for value in reading]
            weigh_range(cloud, count, x, y, distance, hypot(sigma, blur))
