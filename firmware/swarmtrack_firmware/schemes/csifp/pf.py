"""PF-1 and PF-2: CSIFP with a plain particle filter, whose handover carries every particle."""

from swarmtrack_protocol.native import const

from .cluster import Cluster
from .particle_filter import ParticleFilter
from .succession import most_attractive

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


def create(node: "Node") -> Cluster:
    return Cluster(node, ParticleFilter, most_attractive)
