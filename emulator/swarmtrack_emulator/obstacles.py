"""Walls and floors, as they stand in a signal's way."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .nearby import Floats, Indices

PATH_EXPONENT = 3.0  # of a link near the limit of its range


class Geometry(Protocol):
    def walls_between(
        self,
        from_m: ArrayLike,
        from_floor: ArrayLike,
        to_m: ArrayLike,
        to_floor: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> Floats:
        """The number of walls on each straight line, or the sum of a weight for each wall."""


@dataclass(frozen=True)
class Obstacles:
    """The multi-wall model of COST 231: each wall and floor on the straight line takes its own loss."""

    geometry: Geometry
    wall_losses_db: Floats
    floor_loss_db: float
    storey_m: float
    node_m: Floats
    node_floor: Indices

    def loss_db(
        self, from_m: ArrayLike, from_floor: ArrayLike, to_m: ArrayLike, to_floor: ArrayLike
    ) -> Floats:
        walls_db = self.geometry.walls_between(from_m, from_floor, to_m, to_floor, self.wall_losses_db)
        return np.asarray(walls_db + self.floor_loss_db * abs(np.subtract(to_floor, from_floor)))

    def node_loss_db(self, points_m: ArrayLike, floors: ArrayLike, node: Indices) -> Floats:
        return self.loss_db(points_m, floors, self.node_m[node], self.node_floor[node])

    def open_distances_m(self, place_m: ArrayLike, floor: int, nodes: Indices) -> Floats:
        """To each node: the distance in the open over which a packet would lose as much."""
        apart_m = np.hypot(np.hypot(*(self.node_m[nodes] - np.asarray(place_m)).T), self.rise_m(floor, nodes))
        stretch = 10 ** (self.node_loss_db(place_m, floor, nodes) / (10 * PATH_EXPONENT))
        return np.asarray(apart_m * stretch)

    def in_sight(self, points_m: Floats, floors: Indices, node: Indices) -> NDArray[np.bool_]:
        walls = self.geometry.walls_between(points_m, floors, self.node_m[node], self.node_floor[node])
        return np.asarray((walls == 0) & (floors == self.node_floor[node]))

    def rise_m(self, floors: ArrayLike, node: Indices) -> Floats:
        """How far each node's floor is above the given one."""
        return np.asarray(np.subtract(self.node_floor[node], floors) * self.storey_m)
