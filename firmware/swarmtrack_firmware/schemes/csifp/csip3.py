"""CSIP3 (DPT, reconstructed): the head is always the node nearest the predicted place."""

from swarmtrack_protocol.native import const

from .cluster import Cluster
from .gaussian_particle_filter import GaussianParticleFilter
from .succession import nearest

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, nearest)
