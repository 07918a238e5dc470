"""The nodes that this one has heard beacon."""

from swarmtrack_protocol.native import const

NO_ROUTE = const(0x3FFFF)
FULL_TRUST = const(16)


class Neighbour:
    """A node as its beacons describe it."""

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
