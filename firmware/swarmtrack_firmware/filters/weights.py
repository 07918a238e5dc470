"""Likelihoods and weights of position samples.

A cloud of `count` samples is one array of four runs, each `count` long: x, y, cost and weight. A cost is
minus the log likelihood, in 32nds. The weighing kernels add to it, for a sensor at (x, y).
"""

from array import array

from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import exp2, hypot, sine

FULL_WEIGHT = const(4096)


def new_cloud(count: int) -> "array[int]":
    return array("i", [0] * (4 * count))


@micropython.viper
def misfit(residual: int, sigma: int) -> int:
    """The cost of a Gaussian residual, which stops growing at 256 deviations."""
    if residual < 0:
        residual = 0 - residual
    if residual >> 8 >= sigma:
        return 1 << 20
    residual = (residual << 4) // sigma
    return residual * residual >> 4


@micropython.viper
def weigh_range(cloud: ptr32, count: int, x: int, y: int, distance: int, sigma: int) -> object:
    for i in range(count):
        cloud[2 * count + i] += int(misfit(int(hypot(cloud[i] - x, cloud[count + i] - y)) - distance, sigma))
    return None


@micropython.viper
def weigh_bearing(cloud: ptr32, count: int, x: int, y: int, bearing: int, sigma: int) -> object:
    """The residual is the sine of the angle missed, continued behind the sensor; `sigma` is in 16384ths."""
    sin = int(sine(bearing))
    cos = int(sine(bearing + 16384))
    for i in range(count):
        dx = cloud[i] - x
        dy = cloud[count + i] - y
        distance = int(hypot(dx, dy))
        while distance > 32767:
            dx >>= 1
            dy >>= 1
            distance >>= 1
        missed = (dy * cos - dx * sin) // (distance + 1)
        if dx * cos + dy * sin < 0:
            missed = 32768 + missed if missed < 0 else 32768 - missed
        cloud[2 * count + i] += int(misfit(missed, sigma))
    return None


@micropython.viper
def to_weights(cloud: ptr32, count: int) -> int:
    """Turn costs into weights, the best sample's being FULL_WEIGHT, and return their sum."""
    least = cloud[2 * count]
    for i in range(count):
        if cloud[2 * count + i] < least:
            least = cloud[2 * count + i]
    total = 0
    for i in range(count):
        excess = cloud[2 * count + i] - least
        weight = int(exp2(3072 - (excess * 739 >> 6))) if excess < 300 else 0
        cloud[3 * count + i] = weight
        total += weight
    return total
