"""CSIFP: a Gaussian particle filter at a head chosen by direction, distance and energy."""

from swarmtrack_protocol.native import const

from ..filters.gpf import GaussianParticleFilter
from ..moving_cluster.cluster import Cluster
from ..moving_cluster.succession import most_attractive

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ..node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, most_attractive)
