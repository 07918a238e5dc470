"""The nearest nodes, as their beacons describe them."""

from swarmtrack_protocol.native import const

NO_ROUTE = const(0x3FFFF)
FULL_TRUST = const(16)
_CAPACITY = const(20)


class Neighbour:
    def __init__(self, node: int, x: int, y: int, sensor: int, distance: int, link_cost: int) -> None:
        self.id = node
        self.x = x
        self.y = y
        self.sensor = sensor
        self.distance = distance
        self.link_cost = link_cost
        self.cost = NO_ROUTE  # of its own route to the sink
        self.hops = 0
        self.misses = 0  # recent packets that it left unanswered
        self.trust = FULL_TRUST  # how likely it is to have a reading when asked
        self.residual = 0  # of its last reading, in 16ths of a deviation


class Neighbours:
    def __init__(self) -> None:
        self.nearest_first = []  # type: list[Neighbour]

    def find(self, node: int) -> "Neighbour | None":
        for neighbour in self.nearest_first:
            if neighbour.id == node:
                return neighbour
        return None

    def add(self, neighbour: Neighbour) -> None:
        table = self.nearest_first
        index = len(table)
        while index and table[index - 1].distance > neighbour.distance:
            index -= 1
        table.insert(index, neighbour)

    def trim(self, keep: "Neighbour | None") -> None:
        """Forget the farthest, other than `keep`, if the table has outgrown its room."""
        table = self.nearest_first
        if len(table) > _CAPACITY:
            table.pop(-2 if table[-1] is keep else -1)
