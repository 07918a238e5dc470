"""The Gaussian particle filter (CSIFP, eqs. 16-20), with the prediction as its importance function.

Motion is linear, so the time update is exact. Readings bear on position alone, so only position is sampled and
velocity follows from it in closed form. Nothing is resampled, and a handover needs 14 numbers.
"""

from array import array

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.csifp_messages import unwrap
from swarmtrack_protocol.fixed_point import from_word, to_word
from swarmtrack_protocol.native import const, micropython, ptr32

from ..intmath import isqrt
from .gaussian import FINE_BITS, Gaussian
from .normal import NORMAL_ZERO, draw_normals
from .weights import new_cloud

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..moving_cluster.fusion import Fusion
    from ..node import Node

_DIGITS = const(12)  # of a 16-bit word
_WORD_SHIFT = const(2)  # a word counts quarters of a position unit


@micropython.viper
def place(cloud: ptr32, draws: ptr32, count: int, x: int, y: int, xx: int, yx: int, yy: int) -> None:
    """Lay standard pairs out by a mean and a factor, which are in 16ths of a position unit."""
    zero = int(NORMAL_ZERO)
    for i in range(count):
        u = draws[i] - zero
        sample = x + (xx * u >> 8) + 8 >> 4
        cloud[i] = sample if sample > 0 else 0
        sample = y + (yx * u + yy * (draws[count + i] - zero) >> 8) + 8 >> 4
        cloud[count + i] = sample if sample > 0 else 0


@micropython.viper
def moments(cloud: ptr32, draws: ptr32, count: int, total: int, sums: ptr32) -> int:
    """Put 1024 times the pairs' weighted means, then variances, in `sums`, and return the covariance alike.

    Weights are first rounded to add up to 1024, which keeps the sums within 31 bits.
    """
    carry = total >> 1
    mean_u = 0
    mean_v = 0
    for i in range(count):
        carry += cloud[3 * count + i] << 10
        weight = carry // total
        carry -= weight * total
        cloud[3 * count + i] = weight
        mean_u += weight * draws[i]
        mean_v += weight * draws[count + i]
    uu = 0
    uv = 0
    vv = 0
    for i in range(count):
        weight = cloud[3 * count + i]
        u = draws[i] - (mean_u >> 10)
        v = draws[count + i] - (mean_v >> 10)
        uu += weight * u * u
        uv += weight * u * v
        vv += weight * v * v
    sums[0] = mean_u
    sums[1] = mean_v
    sums[2] = uu
    sums[3] = vv
    return uv


class GaussianParticleFilter:
    """Arguments and results are in whole position units."""

    def __init__(self, node: "Node", count: int, push: int) -> None:
        self._node = node
        self._push = push
        self.count = count
        self.belief = Gaussian()
        self._cloud = new_cloud(count)
        self._draws = array("i", range(2 * count))
        self._sums = array("i", range(4))

    def reset(self, x: int, y: int, sigma: int) -> None:
        self.belief.reset(x, y, sigma, self._node.settings.max_speed // 3 + 1)

    def predict(self) -> None:
        self.belief.predict(self._push)

    def widen(self, position: int, speed: int) -> None:
        for axis in range(2):
            self.belief.widen(axis, position << FINE_BITS, speed << FINE_BITS)

    def estimate(self) -> "list[int]":
        """x, y, vx and vy."""
        return [value + 8 >> FINE_BITS for value in self.belief.mean]

    def spread(self) -> int:
        return (self.belief.spread() >> FINE_BITS) + 1

    def update(self, fusion: "Fusion") -> bool:
        """Take the readings in, unless no particle comes near explaining them."""
        belief = self.belief
        count = self.count
        first, second = belief.columns[0], belief.columns[1]
        draw_normals(self._node.random.state, self._draws, 2 * count)
        place(self._cloud, self._draws, count, belief.mean[0], belief.mean[1], first[0], first[1], second[1])
        total = fusion.weigh(self._cloud, count, self.spread())
        if not total:
            return False
        sums = self._sums
        covariance = moments(self._cloud, self._draws, count, total, sums)
        # The sums are in 2**26ths. Few particles understate a variance, by about one part in their number.
        floor = (1 << 26) // count
        uu = isqrt(sums[2] + floor)
        vu = covariance // uu
        vv = isqrt(max(0, sums[3] - vu * vu) + floor)
        zero = NORMAL_ZERO << 10
        belief.reshape(sums[0] - zero >> 4, sums[1] - zero >> 4, 2 * uu, 2 * vu, 2 * vv)
        return True

    def export(self, fragment: int) -> "tuple[bytes, bool]":
        """A fragment of the state for the next head, and whether it is the last."""
        mean = self.belief.mean
        writer = Writer()
        for axis in range(2):
            writer.put(mean[axis] + 8 >> FINE_BITS, 16)
            writer.put(to_word(mean[axis + 2] >> _WORD_SHIFT, _DIGITS), 16)
        for index in range(4):
            for row in range(index, 4):
                writer.put(to_word(self.belief.columns[index][row] >> _WORD_SHIFT, _DIGITS), 16)
        return writer.finish(), True

    def adopt(self, fragment: bytes) -> None:
        settings = self._node.settings
        mean = self.belief.mean
        reader = Reader(fragment)
        for axis in range(2):
            mean[axis] = unwrap(reader.get(16), 16, settings.y if axis else settings.x) << FINE_BITS
            mean[axis + 2] = from_word(reader.get(16), _DIGITS) << _WORD_SHIFT
        for index in range(4):
            for row in range(index, 4):
                self.belief.columns[index][row] = from_word(reader.get(16), _DIGITS) << _WORD_SHIFT
