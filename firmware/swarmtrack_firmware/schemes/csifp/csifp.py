"""CSIFP: a Gaussian particle filter at a head chosen by direction, distance and energy."""

from swarmtrack_protocol.native import const

from .cluster import Cluster
from .gaussian_particle_filter import GaussianParticleFilter
from .succession import most_attractive

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, GaussianParticleFilter, most_attractive)
