"""CSIP3 (DPT, reconstructed): the head is always the node nearest the predicted place."""

from swarmtrack_protocol.native import const

from ..filters.gpf import GaussianParticleFilter
from ..moving_cluster.cluster import Cluster
from ..moving_cluster.succession import nearest

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, nearest)
