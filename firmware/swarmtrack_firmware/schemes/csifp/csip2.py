"""CSIP2 (ADCT, reconstructed): all candidates compete to be the first head, and the next is the farthest."""

from swarmtrack_protocol.native import const

from .cluster import Cluster
from .gaussian_particle_filter import GaussianParticleFilter
from .succession import farthest

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, farthest, all_compete=True)
