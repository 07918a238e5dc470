"""TCAT, reconstructed: CTCI with one cluster's bounding area, no samples, and covariance intersection."""

from swarmtrack_protocol.bits import Reader
from swarmtrack_protocol.messages.ctci.cloud import get_moments
from swarmtrack_protocol.messages.ctci.cloud_encoder import put_moments

from ...intmath import hypot, isqrt, muldiv
from .sub_cluster import SubCluster


class Tcat(SubCluster):
    own_cluster_only = True

    def encode(self) -> bytes:
        end = put_moments(self.buffer, self.filter.moments, self.node.settings.position_bits)
        return bytes(self.buffer[: end + 7 >> 3])

    def fuse(self, answers: "list[bytes]") -> "tuple[list[int], bytes]":
        settings = self.node.settings
        members = [get_moments(Reader(answer), settings.position_bits) for answer in answers]
        # A cloud that has shrunk to one sample is not thereby certain.
        for member in members:
            for index in (1, 3):
                member[index] = hypot(member[index], 2 * settings.tuning["drift"]) + 1
        return intersect(members), b""


def intersect(members: "list[list[int]]") -> "list[int]":
    """Covariance intersection of moments with positive deviations, each weighted by 1 / its trace."""
    weights = _inverse_squares([hypot(member[1], member[3]) for member in members])
    moments = []
    for start in (0, 2):
        sigmas = [member[start + 1] for member in members]
        precisions = _inverse_squares(sigmas)
        shares = [(weights[i] * precisions[i] >> 10) + 1 for i in range(len(members))]
        total = sum(shares)
        first = members[0][start]
        moments.append(
            first + sum([muldiv(members[i][start] - first, shares[i], total) for i in range(len(members))])
        )
        moments.append(muldiv(min(sigmas), isqrt(sum(weights) << 12), isqrt(total << 8)))
    return moments


def _inverse_squares(values: "list[int]") -> "list[int]":
    """In proportion, the greatest being 16384."""
    least = min(values)
    return [((least << 12) // value) ** 2 >> 10 for value in values]


create = Tcat
