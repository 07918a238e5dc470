"""CSIP1: there is no head, and every node within reach of the target reports to the sink."""

from swarmtrack_protocol.native import const

from .member import Member

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...roles.node import Node


def create(node: "Node") -> Member:
    return Member(node)
