"""Position samples of a Gaussian, and the way back from their weights to a Gaussian."""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import isqrt
from .weights import new_cloud

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .gaussian import Gaussian

PAIR_ZERO = const(1024)  # a standard normal number is kept as this plus 256 times its value


@micropython.viper
def _place(cloud: ptr32, pairs: ptr32, count: int, start: int, mean: int, by_u: int, by_v: int) -> object:
    for i in range(count):
        sample = mean + (
            (by_u >> 2) * (pairs[i] - PAIR_ZERO) + (by_v >> 2) * (pairs[count + i] - PAIR_ZERO) >> 6
        )
        cloud[start + i] = sample if sample > 0 else 0
        cloud[2 * count + i] = 0
    return None


@micropython.viper
def _moments(cloud: ptr32, pairs: ptr32, count: int, total: int, values: ptr32) -> int:
    """Put 1024 times the pairs' weighted means, then variances, in `values`, and return the covariance alike.

    Weights are first rounded to add up to 1024, which keeps the values within 31 bits.
    """
    carry = total >> 1
    mean_u = mean_v = uu = uv = vv = 0
    for i in range(count):
        carry += cloud[3 * count + i] << 10
        weight = carry // total
        carry -= weight * total
        cloud[3 * count + i] = weight
        mean_u += weight * pairs[i]
        mean_v += weight * pairs[count + i]
    for i in range(count):
        weight = cloud[3 * count + i]
        u = pairs[i] - (mean_u >> 10)
        v = pairs[count + i] - (mean_v >> 10)
        uu += weight * u * u
        uv += weight * u * v
        vv += weight * v * v
    values[0] = mean_u
    values[1] = mean_v
    values[2] = uu
    values[3] = vv
    return uv


class Samples:
    def __init__(self, count: int) -> None:
        self.count = count
        self.cloud = new_cloud(count)
        self.pairs = array("i", range(2 * count))  # standard normal: every u, then every v
        self.values = array("i", range(4))

    def place(self, x: int, y: int, xx: int, yx: int, yy: int) -> None:
        """Lay the pairs out by a mean and a lower factor under 2**20, in one unit, and clear their costs."""
        _place(self.cloud, self.pairs, self.count, 0, x, xx, 0)
        _place(self.cloud, self.pairs, self.count, self.count, y, yx, yy)

    def reshape(self, belief: "Gaussian", total: int, floor: int) -> None:
        """Give the belief that was placed the moments of the weights, plus a variance of `floor` 2**26ths."""
        values = self.values
        covariance = _moments(self.cloud, self.pairs, self.count, total, values)
        uu = isqrt(values[2] + floor)
        vu = covariance // uu
        vv = isqrt(max(0, values[3] - vu * vu) + floor)
        belief.reshape(
            values[0] - (PAIR_ZERO << 10) >> 4, values[1] - (PAIR_ZERO << 10) >> 4, 2 * uu, 2 * vu, 2 * vv
        )
