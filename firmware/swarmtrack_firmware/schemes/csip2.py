"""CSIP2 (ADCT, reconstructed): all candidates compete to be the first head, and the next is the farthest."""

from swarmtrack_protocol.native import const

from ..filters.gpf import GaussianParticleFilter
from ..moving_cluster.cluster import Cluster
from ..moving_cluster.succession import farthest

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, farthest, all_compete=True)
