"""The cells of a site with positions: a grid over each room, and a path out of each outer door."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...errors import InputError
from ...site.layout import Layout
from ...site.model import Site
from ...site.rooms import OUTSIDE
from ...tracking.rooms import rooms_at
from ..central.mixture import Floats, Indices
from .space import NO_SPOT, Places, Space

LEAST_CELL_M = 0.6  # finer cells cost time and gain nothing: signal strength is good to a metre
CELLS_PER_NODE = 100  # at most, on average; where nodes are far apart, cells are larger
NEAR_CELLS = 700  # that a tag's filter holds: a house, or a dozen rooms of a larger building
NEAR_MARGIN_M = 4.0  # it also holds any cell to which no other node is so much nearer
FLOOR_AS_M = 6.0  # in choosing them, a floor counts as so far
PATH_M = 8.0  # how far out of a door a tag is followed
UNDRAWN_MARGIN_M = 1.5  # rooms without corners end so far beyond the outermost nodes
NEAREST_M = 0.5  # to a node; nearer than this, its antenna's pattern matters more than the distance
SHADOW_M = 0.9  # the deviation of the Gaussian over which a surveyed shadow is spread
NEIGHBOUR_CELLS = 2.3  # a walk is made of straight pieces up to a knight's move long
STAIR_M = 2.0  # what a stair adds to a step
STRIDE_SIGMAS = 2.3  # the longest step
DOOR_WEIGHT = 2.5  # people head for doors, where a random walk would only chance on them
# A room with so many doors, and less floor for each, is a hall or a landing.
PASSAGE_DOORS, PASSAGE_M2_PER_DOOR = 4, 5.0
PASSAGE_SEATS = 0.25  # a long stay there is so much less likely
BALANCING_ROUNDS = 30


class FloorGrid(Space):
    has_positions = True

    def __init__(self, site: Site, layout: Layout) -> None:
        super().__init__(layout)
        boxes = list(self._boxes())
        if not boxes:
            raise InputError(
                "rooms: none has a place; give their corners_m, or the node list a column `room`"
            )
        area_m2 = sum(float(np.prod(high_m - low_m)) for _, low_m, high_m in boxes)
        self.cell_m = max(LEAST_CELL_M, math.sqrt(area_m2 / CELLS_PER_NODE / len(layout.ids)))
        parts = [(room, self._grid_m(room, low_m, high_m)) for room, low_m, high_m in boxes]
        floors = [self.building.room_floors[room] for room, _ in parts]
        for way in self.building.ways:
            if way.rooms[1] == OUTSIDE and way.ends_m is not None:
                floors.append(self.building.room_floors[way.rooms[0]])
                parts.append((OUTSIDE, self._path_m(way.ends_m, floors[-1])))
        counts = [len(xy_m) for _, xy_m in parts]
        self.cells = Places(
            np.concatenate([xy_m for _, xy_m in parts]),
            np.full(sum(counts), site.motion.height_m),
            np.repeat(floors, counts),
            np.repeat([room for room, _ in parts], counts),
            np.full(sum(counts), NO_SPOT),
        )
        self._is_undrawn = np.append(~self.building.is_drawn, False)

    @property
    def wall_count(self) -> int:
        """The last stands for all those of rooms without corners."""
        return len(self.building.walls) + 1

    def distance_m(self, places: Places, nodes: Indices) -> Floats:
        ends = self.nodes.take(nodes)
        rise_m = self.building.height_m(places.z_m - ends.z_m, places.floor - ends.floor)
        ground_m = np.linalg.norm(places.xy_m - ends.xy_m, axis=-1)
        return np.asarray(np.maximum(np.hypot(ground_m, rise_m), NEAREST_M))

    def walls(self, places: Places, nodes: Indices, weights: Floats) -> Floats:
        ends = self.nodes.take(nodes)
        total = self.building.walls_between(places.xy_m, places.floor, ends.xy_m, ends.floor, weights[:-1])
        is_unseen = self._is_undrawn[places.room] & self._is_undrawn[ends.room.clip(OUTSIDE)]
        total[is_unseen & (places.room != ends.room) & (places.floor == ends.floor)] += weights[-1]
        return total

    def likeness(self, these: Places, those: Places) -> Floats:
        apart_m2 = cdist(these.xy_m, those.xy_m, "sqeuclidean")
        return np.asarray(np.exp(-apart_m2 / (2 * SHADOW_M**2)) * (these.room[:, None] == those.room))

    def seats(self, places: Places) -> Floats:
        doors = self.building.connected.sum(axis=0)
        area_m2 = np.array([*(shape.area or math.inf for shape in self.building.shapes), math.inf])
        is_passage = (doors >= PASSAGE_DOORS) & (area_m2 < PASSAGE_M2_PER_DOOR * doors)
        is_passage[OUTSIDE] = True
        return np.where(is_passage[places.room], PASSAGE_SEATS, 1.0)

    def around(self, node: int) -> Indices:
        if self.cells.size <= NEAR_CELLS:
            return np.arange(self.cells.size)
        cells_m, nodes_m = (
            np.column_stack([each.xy_m, FLOOR_AS_M * each.floor]) for each in (self.cells, self.nodes)
        )
        nearest_m, _ = KDTree(nodes_m[1:]).query(cells_m)
        margin_m = np.linalg.norm(cells_m - nodes_m[node], axis=1) - nearest_m
        return np.flatnonzero(margin_m <= max(NEAR_MARGIN_M, np.partition(margin_m, NEAR_CELLS)[NEAR_CELLS]))

    def steps(self, cells: Indices, stride_m: float) -> sparse.csr_array:
        """Gaussian in the distance walked, and balanced (Sinkhorn) so that a walker favours no cell."""
        places = self.cells.take(cells)
        stride_m = max(stride_m, self.cell_m)
        walked_m = dijkstra(self._pieces_m(places), directed=False, limit=STRIDE_SIGMAS * stride_m)
        ends, starts = np.nonzero(np.isfinite(walked_m))
        rooms = places.room[[ends, starts]]
        is_by_door = (rooms[0] != rooms[1]) & (rooms != OUTSIDE).all(axis=0)
        chances = np.exp(-((walked_m[ends, starts] / stride_m) ** 2) / 2) * np.where(
            is_by_door, DOOR_WEIGHT, 1
        )
        weights = sparse.csr_array((chances, (ends, starts)), walked_m.shape)
        scale = np.ones(places.size)
        for _ in range(BALANCING_ROUNDS):
            scale = np.sqrt(scale / (weights @ scale))
        return sparse.csr_array(weights * scale * scale[:, None])

    def _pieces_m(self, places: Places) -> sparse.csr_array:
        """The lengths of the straight pieces that a walker can take between places."""
        building = self.building
        pairs = KDTree(places.xy_m).query_pairs(NEIGHBOUR_CELLS * self.cell_m, output_type="ndarray")
        start, end = places.take(pairs[:, 0]), places.take(pairs[:, 1])
        is_open = np.where(
            self._is_undrawn[start.room] | self._is_undrawn[end.room],
            building.connected[start.room, end.room] | (start.room == end.room),
            building.passable(start.xy_m, start.floor, end.xy_m, end.floor),
        )
        length_m = np.linalg.norm(start.xy_m - end.xy_m, axis=1) + STAIR_M * (start.floor != end.floor)
        pieces_m = dict(zip(map(tuple, pairs[is_open].tolist()), length_m[is_open].tolist(), strict=True))
        for pair, door_m in self._doors(places):
            pieces_m.setdefault(pair, door_m)
        rows_and_columns = np.array(list(pieces_m), np.int32).reshape(-1, 2).T
        return sparse.csr_array((list(pieces_m.values()), tuple(rows_and_columns)), (places.size,) * 2)

    def _doors(self, places: Places) -> Iterator[tuple[tuple[int, ...], float]]:
        """The cells at the ends of each way, which may be too narrow or too long for a straight piece."""
        for way in self.building.ways:
            if way.ends_m is not None:
                apart_m = np.linalg.norm(places.xy_m - way.ends_m[:, None], axis=2)
                apart_m[places.room != np.array(way.rooms)[:, None]] = np.inf
                if apart_m.min(axis=1).max() < NEIGHBOUR_CELLS * self.cell_m:
                    yield tuple(sorted(apart_m.argmin(axis=1).tolist())), self.cell_m + STAIR_M * way.is_stair

    def _boxes(self) -> Iterator[tuple[int, Floats, Floats]]:
        """Each room that has a place, and the least and the greatest corner of what it may cover."""
        layout = self.layout
        for room, shape in enumerate(self.building.shapes):
            if not shape.is_empty:
                yield room, np.array(shape.bounds[:2]), np.array(shape.bounds[2:])
            elif (layout.room == room).any():
                nodes_m = layout.xy_m[layout.floor == self.building.room_floors[room]]
                yield room, nodes_m.min(axis=0) - UNDRAWN_MARGIN_M, nodes_m.max(axis=0) + UNDRAWN_MARGIN_M

    def _grid_m(self, room: int, low_m: Floats, high_m: Floats) -> Floats:
        counts = np.maximum(np.rint((high_m - low_m) / self.cell_m), 1).astype(int)
        xy_m = low_m + (np.indices(counts.tolist()).reshape(2, -1).T + 0.5) * (high_m - low_m) / counts
        is_own = rooms_at(self.layout, xy_m, self.building.room_floors[room]) == room
        return xy_m[is_own] if is_own.any() else self.building.inside((low_m + high_m) / 2, room)[None]

    def _path_m(self, ends_m: Floats, floor: int) -> Floats:
        """Straight out of a door, as far as it meets no room."""
        outward = (ends_m[1] - ends_m[0]) / math.dist(*ends_m)
        xy_m = ends_m[1] + outward * np.arange(0, PATH_M, self.cell_m)[:, None]
        return np.asarray(xy_m[np.logical_and.accumulate(rooms_at(self.layout, xy_m, floor) == OUTSIDE)])
