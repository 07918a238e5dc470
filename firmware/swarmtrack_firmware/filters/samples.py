"""Position samples of a Gaussian, and the way back from their weights to a Gaussian."""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import isqrt, log2, muldiv, sine
from .weights import new_cloud

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from .gaussian import Gaussian

_PAIR_ZERO = const(1024)  # a standard normal number is kept as this plus 256 times its value

_COSTS = const(2)  # the runs of a cloud: see `weights`
_WEIGHTS = const(3)
_PAIR_REST_BITS = const(6)  # of a pair's 8 fraction bits, after 2 taken from the factor to stay in 31 bits
_WEIGHT_BITS = const(10)  # weights are rounded to add up to 1024
_MEAN_SHIFT = const(4)  # from 1024 * 256ths to 16384ths
# The places in `Samples.values`.
_MEAN_U = const(0)
_MEAN_V = const(1)
_UU = const(2)
_VV = const(3)
_MOMENTS = const(4)

_RING = const(4)  # samples, a quarter turn apart
_QUARTER_TURN = const(16384)
_RING_TWIST = const(6258)  # from one ring to the next: the golden section of a quarter turn
_MEAN_SQUARE_RADIUS = const(131072)  # of a standard pair: 2 * 256 * 256
_SINE_BITS = const(14)
_SINE_HALF = const(8192)


@micropython.viper
def _place(cloud: ptr32, pairs: ptr32, count: int, start: int, mean: int, by_u: int, by_v: int) -> object:
    for i in range(count):
        offset = (by_u >> 2) * (pairs[i] - _PAIR_ZERO) + (by_v >> 2) * (pairs[count + i] - _PAIR_ZERO)
        sample = mean + (offset >> _PAIR_REST_BITS)
        cloud[start + i] = sample if sample > 0 else 0
        cloud[_COSTS * count + i] = 0
    return None


@micropython.viper
def _moments(cloud: ptr32, pairs: ptr32, count: int, total: int, values: ptr32) -> int:
    """Put 1024 times the pairs' weighted means, then variances, in `values`, and return the covariance alike.

    Weights are first rounded to add up to 1024, which keeps the values within 31 bits.
    """
    carry = total >> 1
    mean_u = mean_v = uu = uv = vv = 0
    for i in range(count):
        carry += cloud[_WEIGHTS * count + i] << _WEIGHT_BITS
        weight = carry // total
        carry -= weight * total
        cloud[_WEIGHTS * count + i] = weight
        mean_u += weight * pairs[i]
        mean_v += weight * pairs[count + i]
    for i in range(count):
        weight = cloud[_WEIGHTS * count + i]
        u = pairs[i] - (mean_u >> _WEIGHT_BITS)
        v = pairs[count + i] - (mean_v >> _WEIGHT_BITS)
        uu += weight * u * u
        uv += weight * u * v
        vv += weight * v * v
    values[_MEAN_U] = mean_u
    values[_MEAN_V] = mean_v
    values[_UU] = uu
    values[_VV] = vv
    return uv


class Samples:
    def __init__(self, count: int) -> None:
        self.count = count
        self.cloud = new_cloud(count)
        self.pairs = array("i", range(2 * count))  # standard normal: every u, then every v
        self.values = array("i", range(_MOMENTS))

    @staticmethod
    def in_rings(count: int) -> "Samples":
        """Fixed rings at even quantiles of the radius, which have exactly the right mean and covariance."""
        rings = count // _RING
        samples = Samples(_RING * rings)
        squares = [log2(2 * rings) - log2(2 * ring + 1) for ring in range(rings)]
        total = sum(squares)
        for i in range(samples.count):
            ring = i // _RING
            radius = isqrt(muldiv(squares[ring] * rings, _MEAN_SQUARE_RADIUS, total))
            for axis in range(2):
                along = radius * sine(ring * _RING_TWIST + (i + axis) * _QUARTER_TURN)
                samples.pairs[axis * samples.count + i] = _PAIR_ZERO + ((along + _SINE_HALF) >> _SINE_BITS)
        return samples

    def place(self, x: int, y: int, xx: int, yx: int, yy: int) -> None:
        """Lay the pairs out by a mean and a lower factor under 2**20, in one unit, and clear their costs."""
        _place(self.cloud, self.pairs, self.count, 0, x, xx, 0)
        _place(self.cloud, self.pairs, self.count, self.count, y, yx, yy)

    def reshape(self, belief: "Gaussian", total: int, floor: int) -> None:
        """Give the belief that was placed the moments of the weights, plus a variance of `floor` 2**26ths."""
        values = self.values
        covariance = _moments(self.cloud, self.pairs, self.count, total, values)
        uu = isqrt(values[_UU] + floor)
        vu = covariance // uu
        vv = isqrt(max(0, values[_VV] - vu * vu) + floor)
        u = (values[_MEAN_U] - (_PAIR_ZERO << _WEIGHT_BITS)) >> _MEAN_SHIFT
        v = (values[_MEAN_V] - (_PAIR_ZERO << _WEIGHT_BITS)) >> _MEAN_SHIFT
        belief.reshape(u, v, 2 * uu, 2 * vu, 2 * vv)
