"""The Gaussian particle filter (CSIFP, eqs. 16-20), with the prediction as its importance function.

Motion is linear, so the time update is exact. Readings bear on position alone, so only that is sampled and
velocity follows from it in closed form. Nothing is resampled, and a handover needs 14 numbers.
"""

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.messages.csifp import unwrap
from swarmtrack_protocol.native import const
from swarmtrack_protocol.words import from_word, to_word

from ...filters.gaussian import FINE_BITS, Gaussian
from ...filters.samples import Samples

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .fusion import Fusion

_DIGITS = const(12)  # of a 16-bit word
_WORD_SHIFT = const(2)  # a word counts quarters of a position unit


class GaussianParticleFilter:
    """Arguments and results are in whole position units."""

    def __init__(self, node: "Node", count: int, push: int) -> None:
        self._node = node
        self._push = push
        self.belief = Gaussian()
        self._samples = Samples.in_rings(count)
        self.count = self._samples.count

    def reset(self, state: "list[int]", sigma: int, speed_sigma: int) -> None:
        """Start round x, y, vx and vy."""
        self.belief.reset(0, 0, sigma, speed_sigma)
        self.belief.mean[:] = [value << FINE_BITS for value in state]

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
        samples = self._samples
        first, second = belief.columns[0], belief.columns[1]
        samples.place(belief.mean[0], belief.mean[1], first[0], first[1], second[1])
        total = fusion.weigh(samples.cloud, self.count, self.spread(), FINE_BITS)
        if total:
            # Few particles understate a variance, by about one part in their number.
            samples.reshape(belief, total, (1 << 26) // self.count)
        return total > 0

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

    def adopt(self, fragment: bytes, last: bool) -> None:
        settings = self._node.settings
        mean = self.belief.mean
        reader = Reader(fragment)
        for axis in range(2):
            mean[axis] = unwrap(reader.get(16), 16, settings.y if axis else settings.x) << FINE_BITS
            mean[axis + 2] = from_word(reader.get(16), _DIGITS) << _WORD_SHIFT
        for index in range(4):
            for row in range(index, 4):
                self.belief.columns[index][row] = from_word(reader.get(16), _DIGITS) << _WORD_SHIFT
