"""The cells of a site without positions: one beside each node, and one for each surveyed spot.

Distances are those typical of a home, by how many doors lie between.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from ...site.layout import Layout
from ...site.rooms import OUTSIDE
from ..central.mixture import Floats, Indices
from .space import NO_SPOT, Places, Space

BESIDE_M = 2.0
BY_DOORS_M = np.array([3.0, 4.5, 6.0, 8.0])  # in the same room, the next, and beyond
BY_DOORS_WALLS = np.array([0, 1, 1.5, 2])
LEAVING_PER_M = 0.06  # a walker's chance of leaving the room, for each metre
MOST_LEAVING = 0.5
SAME_SPOT_SHARE = 0.5  # of a shadow's variance; the rest is alike all over the room


class RoomGraph(Space):
    has_positions = False
    cell_m = BESIDE_M
    # A cell is a whole room, so levels change little at its door, and a walk hardly shows.
    carried = 1.0
    doubt = 0.85
    certainty = 0.6

    def __init__(self, layout: Layout, surveyed: Places) -> None:
        super().__init__(layout)
        building = self.building
        beside = self.nodes.take(1 + np.flatnonzero(layout.room[1:] >= 0))
        rooms = np.setdiff1d(np.arange(len(building.names)), beside.room)
        if building.connected[OUTSIDE].any():
            rooms = np.append(rooms, OUTSIDE)
        floors = np.append(building.room_floors, building.ground_floor)[rooms]
        bare = Places(
            np.zeros((len(rooms), 2)), np.zeros(len(rooms)), floors, rooms, np.full(len(rooms), NO_SPOT)
        )
        self.cells = Places.join(beside, bare, surveyed)
        doors = shortest_path(building.connected, unweighted=True)
        self._doors = np.minimum(doors, len(BY_DOORS_M) - 1).astype(int)

    @property
    def wall_count(self) -> int:
        return 1

    def distance_m(self, places: Places, nodes: Indices) -> Floats:
        return np.where(places.spot == nodes, BESIDE_M, BY_DOORS_M[self._doors_between(places, nodes)])

    def walls(self, places: Places, nodes: Indices, weights: Floats) -> Floats:
        return np.asarray(np.multiply.outer(BY_DOORS_WALLS[self._doors_between(places, nodes)], weights[0]))

    def likeness(self, these: Places, those: Places) -> Floats:
        is_same_spot = these.spot[:, None] == those.spot
        return np.asarray(
            np.where(is_same_spot, 1, 1 - SAME_SPOT_SHARE) * (these.room[:, None] == those.room)
        )

    def around(self, node: int) -> Indices:
        return np.arange(self.cells.size)

    def steps(self, cells: Indices, stride_m: float) -> sparse.csr_array:
        """To any cell of the same room or of a next one. A room with more nodes is larger, and left later."""
        connected = self.building.connected
        rooms = self.cells.room[cells]
        doors = np.maximum(connected.sum(axis=0), 1)
        chances = connected * min(LEAVING_PER_M * stride_m, MOST_LEAVING) / np.maximum.outer(doors, doors)
        sizes = np.maximum(np.bincount(self.nodes.room[1:].clip(0), minlength=len(doors)), 1)
        chances = chances / sizes
        np.fill_diagonal(chances, 1 - chances.sum(axis=0))
        cells_in_room = (rooms[:, None] == rooms).sum(axis=1, keepdims=True)
        return sparse.csr_array(chances[np.ix_(rooms, rooms)] / cells_in_room)

    def _doors_between(self, places: Places, nodes: Indices) -> Indices:
        return np.asarray(self._doors[places.room, self.nodes.room[nodes].clip(OUTSIDE)])
