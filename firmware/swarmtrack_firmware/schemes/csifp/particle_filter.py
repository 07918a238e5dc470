"""The plain particle filter that the CSIFP paper compares with: a handover carries every particle."""

from array import array

from swarmtrack_protocol.bits import Reader, Writer
from swarmtrack_protocol.kinds import MAX_PAYLOAD_BYTES
from swarmtrack_protocol.messages.csifp import HANDOVER_BYTES, unwrap
from swarmtrack_protocol.native import const, micropython, ptr32

from ...filters.moments import measure
from ...filters.normal import NORMAL_ZERO, draw_normals
from ...filters.resample import inherit, resample
from ...filters.weights import new_cloud
from ...intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node
    from .fusion import Fusion

_AT_REST = const(32768)  # speeds are kept above this, since kernels hold no negative numbers
_PARTICLE_BYTES = const(9)  # four 16-bit coordinates and an 8-bit weight, as in the paper's Table 3
_PER_FRAGMENT = (MAX_PAYLOAD_BYTES - HANDOVER_BYTES) // _PARTICLE_BYTES


@micropython.viper
def _drift(cloud: ptr32, speeds: ptr32, count: int) -> object:
    rest = int(_AT_REST)
    for i in range(2 * count):
        value = cloud[i] + speeds[i] - rest
        cloud[i] = value if value > 0 else 0
    return None


@micropython.viper
def _shake(values: ptr32, draws: ptr32, count: int, sigma: int) -> object:
    """Add the draws to both axes, scaled by a deviation in 16ths."""
    zero = int(NORMAL_ZERO)
    for i in range(2 * count):
        value = values[i] + ((draws[i] - zero) * sigma + 2048 >> 12)
        values[i] = value if value > 0 else 0
    return None


class ParticleFilter:
    """Has the methods of `GaussianParticleFilter`."""

    def __init__(self, node: "Node", count: int, push: int) -> None:
        self._node = node
        self._push = push + 15 >> 4
        self.count = count
        self._cloud = new_cloud(count)
        self._speeds = array("i", range(2 * count))
        self._draws = array("i", range(2 * count))
        self._places = array("i", range(4))  # the mean and deviation of each axis
        self._paces = array("i", range(4))  # likewise, of the speeds
        self._adopted = 0

    def _jolt(self, position: int, speed: int) -> None:
        """Add one random error to position and speed together, by these deviations in 16ths."""
        draw_normals(self._node.random.state, self._draws, 2 * self.count)
        _shake(self._cloud, self._draws, self.count, position)
        _shake(self._speeds, self._draws, self.count, speed)

    def _measure(self) -> None:
        measure(self._cloud, self.count, 2, self._places)
        measure(self._speeds, self.count, 2, self._paces)

    def reset(self, state: "list[int]", sigma: int, speed_sigma: int) -> None:
        for i in range(2 * self.count):
            self._cloud[i] = state[i // self.count]
            self._speeds[i] = _AT_REST + state[2 + i // self.count]
        self._jolt(sigma << 4, 0)
        self.widen(0, speed_sigma)

    def predict(self) -> None:
        _drift(self._cloud, self._speeds, self.count)
        self._jolt(self._push >> 1, self._push)
        self._jolt(self._push * 37 >> 7, 0)
        self._measure()

    def widen(self, position: int, speed: int) -> None:
        self._jolt(position << 4, speed << 4)
        self._measure()

    def estimate(self) -> "list[int]":
        return [self._places[0], self._places[2], self._paces[0] - _AT_REST, self._paces[2] - _AT_REST]

    def spread(self) -> int:
        return hypot(self._places[1], self._places[3]) + 1

    def update(self, fusion: "Fusion") -> bool:
        cloud = self._cloud
        count = self.count
        total = fusion.weigh(cloud, count, self.spread(), 0)
        if not total:
            return False
        resample(cloud, count, total, self._node.random.below(256))
        inherit(cloud, count, self._speeds, 0)
        inherit(cloud, count, self._speeds, count)
        self._measure()
        # Roughening, by a quarter of the deviations, parts the copies of one ancestor.
        self._jolt(3 * self.spread(), 0)
        self._jolt(0, 3 * hypot(self._paces[1], self._paces[3]))
        return True

    def export(self, fragment: int) -> "tuple[bytes, bool]":
        count = self.count
        end = min(count, (fragment + 1) * _PER_FRAGMENT)
        writer = Writer()
        for i in range(fragment * _PER_FRAGMENT, end):
            for index in (i, count + i):
                writer.put(self._cloud[index], 16)
                writer.put(self._speeds[index], 16)
            writer.put(255, 8)  # resampling has made the weights equal
        return writer.finish(), end >= count

    def adopt(self, fragment: bytes, last: bool) -> None:
        """Any particles stand for all, so those of lost fragments are replaced by copies."""
        settings = self._node.settings
        count = self.count
        reader = Reader(fragment)
        while reader.left_bits:
            i = self._adopted % count
            for index, near in ((i, settings.x), (count + i, settings.y)):
                self._cloud[index] = max(0, unwrap(reader.get(16), 16, near))
                self._speeds[index] = reader.get(16)
            reader.get(8)
            self._adopted += 1
        if last:
            for i in range(self._adopted, count):
                for start in (0, count):
                    self._cloud[start + i] = self._cloud[start + i - self._adopted]
                    self._speeds[start + i] = self._speeds[start + i - self._adopted]
            self._adopted = 0
            self._measure()
