"""What a node has learnt, as a leader, of each node that it may ask."""

from swarmtrack_protocol.native import const

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from ...net.neighbours import Neighbour
    from ...roles.node import Node

FULL_TRUST = const(16)


class Reputation:
    """Trust is how likely a node is to give a useful reading when asked.

    A reading sets it, a missing answer takes a quarter, hearing nothing half, and an outlier three quarters.
    """

    trust = FULL_TRUST
    residual = None  # type: int | None  # of its last reading, in 16ths of a deviation
    heard_period = 0  # of its last anonymous reading, where a sensor may be slower than the period


class Reputations:
    def __init__(self, node: "Node") -> None:
        self.node = node
        self.table = {}  # type: dict[Neighbour, Reputation]

    def of(self, neighbour: "Neighbour") -> Reputation:
        reputation = self.table.get(neighbour)
        if not reputation:
            reputation = self.table[neighbour] = Reputation()
        return reputation

    def recover(self) -> None:
        """Trust returns with time, as far as the link allows, so that no node is left unasked for good."""
        for neighbour, reputation in self.table.items():
            if reputation.trust < FULL_TRUST and reputation.trust < FULL_TRUST >> neighbour.doublings():
                reputation.trust += 1

    def prune(self, me: "Neighbour") -> None:
        """Forget those who are no longer neighbours, once they would make the table grow."""
        if len(self.table) > len(self.node.neighbours) + 1:
            for neighbour in list(self.table):
                if neighbour is not me and neighbour not in self.node.neighbours:
                    del self.table[neighbour]
