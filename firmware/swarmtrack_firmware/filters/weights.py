"""Likelihoods and weights of position samples.

A cloud of `count` samples is one array of four runs, each `count` long: x, y, cost and weight. A cost is
minus the log likelihood, in 32nds. The weighing kernels add to it, for a sensor at (x, y).
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import exp2, hypot, sine

FULL_WEIGHT = const(4096)

_COSTS = const(2)
_WEIGHTS = const(3)
_RUNS = const(4)
_MOST_SIGMAS_BITS = const(8)
_MAX_COST = const(1 << 20)  # of 256 deviations
_SIXTEENTH_BITS = const(4)
_QUARTER_TURN = const(16384)
_MAX_DISTANCE = const(32767)  # whose product with a sine fits
_STRAIGHT_BEHIND = const(32768)  # the residual there: twice that at a right angle
_LOG_FULL_WEIGHT = const(3072)  # as `log2` gives it
_LOG_PER_COST = const(739)  # 64ths: 256 / (32 ln 2)
_LOG_PER_COST_BITS = const(6)
_NEGLIGIBLE = const(300)  # a cost this far above the least has weight 0


def new_cloud(count: int) -> "array[int]":
    return array("i", [0] * (_RUNS * count))


@micropython.viper
def misfit(residual: int, sigma: int) -> int:
    """The cost of a Gaussian residual, which stops growing at 256 deviations."""
    if residual < 0:
        residual = 0 - residual
    if (residual >> _MOST_SIGMAS_BITS) >= sigma:
        return _MAX_COST
    residual = (residual << _SIXTEENTH_BITS) // sigma
    return (residual * residual) >> _SIXTEENTH_BITS


@micropython.viper
def weigh_range(cloud: ptr32, count: int, x: int, y: int, distance: int, sigma: int) -> object:
    for i in range(count):
        cloud[_COSTS * count + i] += int(
            misfit(int(hypot(cloud[i] - x, cloud[count + i] - y)) - distance, sigma)
        )
    return None


@micropython.viper
def weigh_bearing(cloud: ptr32, count: int, x: int, y: int, bearing: int, sigma: int) -> object:
    """The residual is the sine of the angle missed, continued behind the sensor; `sigma` is in 16384ths."""
    sin = int(sine(bearing))
    cos = int(sine(bearing + _QUARTER_TURN))
    for i in range(count):
        dx = cloud[i] - x
        dy = cloud[count + i] - y
        distance = int(hypot(dx, dy))
        while distance > _MAX_DISTANCE:
            dx >>= 1
            dy >>= 1
            distance >>= 1
        missed = (dy * cos - dx * sin) // (distance + 1)
        if dx * cos + dy * sin < 0:
            missed = _STRAIGHT_BEHIND + missed if missed < 0 else _STRAIGHT_BEHIND - missed
        cloud[_COSTS * count + i] += int(misfit(missed, sigma))
    return None


@micropython.viper
def to_weights(cloud: ptr32, count: int) -> int:
    """Turn costs into weights, the best sample's being FULL_WEIGHT, and return their sum."""
    least = cloud[_COSTS * count]
    for i in range(count):
        if cloud[_COSTS * count + i] < least:
            least = cloud[_COSTS * count + i]
    total = 0
    for i in range(count):
        excess = cloud[_COSTS * count + i] - least
        weight = 0
        if excess < _NEGLIGIBLE:
            weight = int(exp2(_LOG_FULL_WEIGHT - ((excess * _LOG_PER_COST) >> _LOG_PER_COST_BITS)))
        cloud[_WEIGHTS * count + i] = weight
        total += weight
    return total
