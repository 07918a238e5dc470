"""Choosing a node's route to the sink: the cheapest in energy, by its neighbours' beacons and answers.

A node's cost changes only along with a beacon that tells of it. A report goes only to a neighbour whose
beaconed cost is below the node's own, so it cannot circle unless a beacon was lost.
"""

from swarmtrack_protocol.link import header
from swarmtrack_protocol.link.beacon import MAX_HOPS, NO_ROUTE
from swarmtrack_protocol.native import const

from .neighbours import DEAD_MISSES

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from swarmtrack_protocol.link.beacon import Beacon

    from .beacons import Beacons
    from .neighbours import Neighbour, Neighbours
    from .search import Search

_DETOUR_HOPS = const(8)  # how far a route may grow within a wave, which ends counting to infinity
_NEWS_SHIFT = const(3)  # a cost that moves by over an eighth is worth a beacon
_FORGIVEN_MISSES = const(2)  # turning away sooner forks a report whose acknowledgement alone was lost


class Routes:
    def __init__(self, neighbours: "Neighbours", beacons: "Beacons", search: "Search") -> None:
        self.neighbours = neighbours
        self.route = neighbours.route
        self.beacons = beacons
        self.search = search
        self.surcharge = self.scarcity_cost = 0  # added to its own cost: by the scheme, and in battery mode
        self.relay_toll = 0  # for making a sleeping node a relay; each other child of it halves that

    def set_surcharge(self, surcharge: int) -> None:
        """Add this to the node's cost, so that routes avoid it."""
        if surcharge != self.surcharge:
            self.surcharge = surcharge
            self.beacons.send_soon()
            self.choose_parent()

    def on_wave(self) -> None:
        self.route.least_hops = MAX_HOPS
        self.neighbours.expect_beacons()

    def hear(self, beacon: "Beacon") -> None:
        neighbour = self.neighbours.hear(beacon)
        if neighbour is self.route.parent or beacon.cost + neighbour.link_cost < self.route.cost:
            self.choose_parent()
        self.neighbours.trim()

    def on_report(self, packet: bytes) -> None:
        """Learn from a report that this node is asked to carry."""
        self.beacons.on_report(packet)
        parent = self.route.parent
        if parent and parent.id == header.sender(packet):  # a loop of two
            parent.cost = NO_ROUTE
            self.choose_parent()

    def on_miss(self, hop: "Neighbour") -> None:
        hop.misses += 1
        hop.note_missing()
        if hop.misses >= DEAD_MISSES:
            self.choose_parent()

    def choose_parent(self) -> None:
        """Take the cheapest route, and tell the neighbours if its cost has moved much."""
        route = self.route
        least = NO_ROUTE
        least_toll = 0
        best = None
        for neighbour in self.neighbours.table:
            cost = neighbour.cost + (neighbour.link_cost << neighbour.doublings())
            toll = self.relay_toll >> max(0, neighbour.children - (neighbour is route.parent))
            if (
                cost + toll < least + least_toll
                and neighbour.misses < DEAD_MISSES
                and neighbour.hops < route.least_hops + _DETOUR_HOPS
            ):
                least = cost
                least_toll = toll
                best = neighbour
        route.parent = best
        if best:
            least += self.surcharge + self.scarcity_cost
            route.hops = min(MAX_HOPS, best.hops + 1)
            route.least_hops = min(route.least_hops, route.hops)
        elif route.cost < NO_ROUTE:
            self.search.wait(0)
        if abs(least - route.cost) > (route.cost >> _NEWS_SHIFT) or (best and best.cost >= route.cost):
            self.beacons.send_soon()
        if self.beacons.is_due:
            has_risen = least > route.cost
            route.cost = least
            if has_risen and self.search.tries and self.neighbours.has_lost_better():
                self.search.wait(0)

    def next_hop(self) -> "Neighbour | None":
        """The parent, unless it does not listen yet or keeps failing. Further misses double a link's cost."""
        route = self.route
        best = route.parent
        if best and (best.misses > _FORGIVEN_MISSES or not best.children):
            least = NO_ROUTE
            for neighbour in self.neighbours.table:
                doublings = max(neighbour.doublings(), neighbour.misses - _FORGIVEN_MISSES)
                cost = neighbour.cost + (neighbour.link_cost << doublings)
                is_usable = neighbour.children and neighbour.misses < DEAD_MISSES
                if is_usable and cost < least and neighbour.cost < route.cost:
                    least = cost
                    best = neighbour
        return best
