"""CTCI: members answer with bitmap-compressed clouds, and the leader pools their samples (section 3.4)."""

from array import array

from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.messages.ctci.cloud import FULL_CORRELATION, encode_shape, get_bitmap, get_moments
from swarmtrack_protocol.messages.ctci.cloud_encoder import put_bitmap, put_moments
from swarmtrack_protocol.native import const

from ...filters.moments import measure
from ...intmath import hypot, isqrt
from .sub_cluster import SubCluster

_MAX_SIGMA = const(32767)


class Ctci(SubCluster):
    def encode(self) -> bytes:
        settings = self.node.settings
        sir = self.filter
        start = put_moments(self.buffer, sir.moments, settings.position_bits)
        end = put_bitmap(self.buffer, start, sir.cloud, sir.count, 2, sir.moments, settings.tuning["bound"])
        self.count_distortion(2 * sir.count, end - start)
        return bytes(self.buffer[: end + 7 >> 3])

    def fuse(self, answers: "list[bytes]") -> "tuple[list[int], bytes]":
        """The regions' means, weighted by their shares, sum to the mean of all samples.

        So position and deviation come from the moments sent, which compression has not touched, and the
        samples give the shape.
        """
        settings = self.node.settings
        count = self.filter.count
        readers = [Reader(answer) for answer in answers]
        members = [get_moments(reader, settings.position_bits) for reader in readers]
        moments = _pool(members, 0) + _pool(members, 2)
        points = []
        for index in range(len(answers)):
            differences = get_bitmap(readers[index], 2 * count)
            x = members[index][0] - moments[0]
            y = members[index][2] - moments[2]
            points += [(x + differences[i], y + differences[count + i]) for i in range(count)]
        correlation = _correlate(points, moments[1] + 1, moments[3] + 1)
        bound = settings.tuning["bound"]
        return moments, encode_shape(points, moments[1] * bound >> 8, moments[3] * bound >> 8, correlation)


def _pool(members: "list[list[int]]", start: int) -> "list[int]":
    """One axis's mean and deviation over all the members' samples."""
    between = array("i", (0, 0))
    measure(array("i", [member[start] for member in members]), len(members), 1, between)
    within = 0
    for member in members:
        within = hypot(within, member[start + 1])
    return [between[0], min(hypot(between[1], (within << 8) // isqrt(len(members) << 16)), _MAX_SIGMA)]


def _correlate(points: "list[tuple[int, int]]", sigma_x: int, sigma_y: int) -> int:
    total = sum([(x << 5) // sigma_x * ((y << 5) // sigma_y) for x, y in points])
    return max(1 - FULL_CORRELATION, min(total // len(points) >> 3, FULL_CORRELATION - 1))


create = Ctci
