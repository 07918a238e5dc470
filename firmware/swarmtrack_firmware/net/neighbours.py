"""The nodes that this board has heard beacon, and its own route by way of them.

The table is sorted by distance. It holds the nearest, a doubtful link counting as longer than it is, and
always the parent. A clump of nodes cannot crowd out those beyond it. A `Neighbour` lives until it falls
out of the table, or the board joins afresh.
"""

from swarmtrack_protocol.kinds import SINK
from swarmtrack_protocol.link.beacon import MAX_CHILDREN, MAX_HOPS, NO_ROUTE
from swarmtrack_protocol.native import const

from ..intmath import hypot

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from ..settings import Settings
    from .link import Link

DEAD_MISSES = const(8)  # after so many a neighbour counts as dead; on a lossy link fewer are common
_MAX_NEIGHBOURS = const(20)  # more than a scheme asks or a route needs
_TWIN_PARTS = const(12)  # of a sensor's reach, on each axis; at a third, dense fields lose useful nodes
_HEARD_WORTH = const(2)  # misses that one packet makes up for: doubt grows where under a third arrive
_DOUBT_SHIFT = const(2)  # every four doubles the link's cost; fewer come by chance
_MAX_DOUBT = const(15)  # so a link that mends is trusted again within a few waves


class Neighbour:
    """A node as its beacons describe it."""

    # Stored only where they differ, which is in battery mode.
    children = MAX_CHILDREN
    scarcity = 0
    spare_distance = 0  # added to its own, where a nearer neighbour beside it senses much the same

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
        # Packets that were expected of it and never came. Unlike `misses` it outlasts a few beacons, which
        # show only that the link works towards this board.
        self.doubt = 0

    def note_missing(self) -> None:
        self.doubt = min(self.doubt + 1, _MAX_DOUBT)

    def note_heard(self) -> None:
        self.doubt = max(self.doubt - _HEARD_WORTH, 0)

    def doublings(self) -> int:
        """Of what it costs to get a packet there and an answer back."""
        return self.doubt >> _DOUBT_SHIFT


class Route:
    """This board's way to the sink, as its beacons tell it. `routes` chooses it; the sink's costs nothing."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.parent = None  # type: Neighbour | None
        self.cost = NO_ROUTE
        self.hops = 0
        self.least_hops = MAX_HOPS  # of any route since the last wave or search


class Neighbours:
    def __init__(self, settings: "Settings", link: "Link") -> None:
        self.settings = settings
        self.link = link
        self.table = []  # type: list[Neighbour]
        self.route = Route()

    def clear(self) -> None:
        del self.table[:]
        self.route.clear()

    def find(self, node: int) -> "Neighbour | None":
        for neighbour in self.table:
            if neighbour.id == node:
                return neighbour
        return None

    def distance(self, beacon: "Beacon") -> int:
        return hypot(beacon.x - self.settings.x, beacon.y - self.settings.y)

    def hear(self, beacon: "Beacon") -> Neighbour:
        """Enter a beacon's sender. Call `trim` once it has had its chance to become the parent."""
        neighbour = self.find(beacon.sender)
        if not neighbour:
            distance = self.distance(beacon)
            link_cost = self.settings.reach_costs[self.link.reach_code(distance)]
            neighbour = Neighbour(beacon.sender, beacon.x, beacon.y, beacon.sensor, distance, link_cost)
            index = len(self.table)
            while index and self.table[index - 1].distance > distance:
                index -= 1
            self._note_twins(neighbour)
            self.table.insert(index, neighbour)
        neighbour.cost = NO_ROUTE if beacon.parent == self.settings.node else beacon.cost
        neighbour.hops = beacon.hops
        if beacon.children != neighbour.children:
            neighbour.children = beacon.children
        neighbour.misses >>= 1
        neighbour.note_heard()
        return neighbour

    def _note_twins(self, new: Neighbour) -> None:
        """Of two that stand together, the farther yields to any that could sense a target with this one."""
        reach = self.settings.sensors[new.sensor]["reach"]
        near = reach // _TWIN_PARTS
        for old in self.table:
            is_twin = abs(old.x - new.x) < near and abs(old.y - new.y) < near and old.sensor == new.sensor
            if is_twin and SINK not in (old.id, new.id):
                (new if new.distance >= old.distance else old).spare_distance = 2 * reach

    def expect_beacons(self) -> None:
        """A wave has begun. Each neighbour's beacon is missing until it comes, if beacons reach all alike."""
        if self.settings.has_fixed_power:
            for neighbour in self.table:
                neighbour.note_missing()

    def trim(self) -> None:
        if len(self.table) > _MAX_NEIGHBOURS:
            self.table.remove(max(self.table, key=self._remoteness))

    def _remoteness(self, neighbour: Neighbour) -> int:
        if neighbour is self.route.parent:
            return -1
        return (neighbour.distance << neighbour.doublings()) + neighbour.spare_distance

    def has_lost_better(self) -> bool:
        """Whether a neighbour taken for dead had a route a third cheaper. Asked, it beacons if it lives."""
        for neighbour in self.table:
            cost = neighbour.cost + neighbour.link_cost
            if neighbour.misses >= DEAD_MISSES and 3 * cost < 2 * self.route.cost:
                return True
        return False
