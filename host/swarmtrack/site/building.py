"""The one geometry of rooms, walls and floors, for the emulator, the planner, the gateway and pictures.

Places are arrays whose last axis is (x, y). Places and floors broadcast against each other, so
`walls_between(cells[:, None], cell_floors[:, None], nodes, node_floors)` has a row for each cell.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from .floor_plan import (
    TOUCHING_M,
    Way,
    place_inside,
    room_shapes,
    shared_wall,
    straight_pieces_m,
    touching,
    ways_between,
)
from .rooms import OUTSIDE, Door, Fabric, Room

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Walls are taken to stand this far from where they are, so that no line between round coordinates
# runs exactly along one or through a corner.
_ASIDE_M = np.array([1e-6, 1.618e-6])
_OFF_THE_WALL_M = 0.05
_PAIRS_AT_ONCE = 1 << 15  # of a line and a piece of wall; they then fit the processor's cache


@dataclass(frozen=True)
class Wall:
    """All that stands between two rooms, or between one and the outside."""

    rooms: tuple[int, int]
    floor: int
    solid_m: Floats  # straight pieces, as (piece, end, axis), without the doorways
    barrier_m: Floats  # the same, also without where a door of unknown place may be


class Building:
    """A room is its index in `names`, or OUTSIDE. One with no corners holds no place and has no walls."""

    def __init__(self, rooms: Sequence[Room], doors: Sequence[Door], fabric: Fabric) -> None:
        self._rooms = rooms
        self.fabric = fabric
        self.names = [room.name for room in rooms]
        self.room_floors = np.array([room.floor for room in rooms], np.int64)
        self.floors = sorted({room.floor for room in rooms})
        self.shapes = room_shapes(rooms)
        self.is_drawn = np.array([not shape.is_empty for shape in self.shapes], bool)
        self.ways: list[Way] = ways_between(rooms, self.shapes, doors)
        self.door_count = len(doors)  # their ways come first

    @property
    def ground_floor(self) -> int:
        """The floor of whatever is given without one."""
        return min(self.floors, key=lambda floor: (abs(floor), floor < 0))

    @property
    def drawn_floors(self) -> list[int]:
        """Those that have a room with corners, from the top down."""
        return sorted(set(self.room_floors[self.is_drawn].tolist()), reverse=True)

    @property
    def corners_m(self) -> Floats:
        return np.asarray(shapely.get_coordinates(self.shapes))

    @cached_property
    def connected(self) -> NDArray[np.bool_]:
        """Whether a way joins two rooms. The last row and column are those of OUTSIDE."""
        joined = np.zeros((len(self.names) + 1,) * 2, bool)
        for way in self.ways:
            joined[way.rooms] = joined[way.rooms[::-1]] = True
        return joined

    @cached_property
    def walls(self) -> list[Wall]:
        walls = []
        for first in np.flatnonzero(self.is_drawn).tolist():
            floor = int(self.room_floors[first])
            later = (room for room in touching(self._rooms, self.shapes, first) if room > first)
            for second in [OUTSIDE, *later]:
                lines = shared_wall(self._rooms, self.shapes, first, second)
                ways = [way for way in self.ways if way.opening and set(way.rooms) == {first, second}]
                if not lines.is_empty:
                    solid_m = _pieces_m(lines, [way for way in ways if way.is_placed])
                    walls.append(Wall((first, second), floor, solid_m, _pieces_m(lines, ways)))
        return walls

    @cached_property
    def _solid(self) -> "_Pieces":
        return _Pieces.of(self.walls, [wall.solid_m for wall in self.walls])

    @cached_property
    def _barriers(self) -> "_Pieces":
        return _Pieces.of(self.walls, [wall.barrier_m for wall in self.walls])

    def room_at(self, xy_m: ArrayLike, floor: ArrayLike, within_m: float = 0) -> Integers:
        """The room at each place; else the nearest of its floor `within_m`; else OUTSIDE."""
        xy_m = np.asarray(xy_m, float)
        x_m, y_m, floor = np.broadcast_arrays(xy_m[..., 0], xy_m[..., 1], floor)
        found = np.full(floor.shape, OUTSIDE)
        for room in np.flatnonzero(self.is_drawn):
            open_ = (found == OUTSIDE) & (floor == self.room_floors[room])
            found[open_] = np.where(
                shapely.intersects_xy(self.shapes[room], x_m[open_], y_m[open_]), room, OUTSIDE
            )
        stray = (found == OUTSIDE) & np.isfinite(x_m + y_m)
        if within_m and stray.any():
            apart_m = shapely.distance(shapely.points(x_m[stray], y_m[stray])[:, None], self.shapes)
            apart_m[~self.is_drawn | (floor[stray][:, None] != self.room_floors)] = np.nan
            apart_m = np.nan_to_num(apart_m, nan=np.inf)
            is_near = np.isfinite(apart_m.min(axis=1)) & (apart_m.min(axis=1) <= within_m)
            found[stray] = np.where(is_near, apart_m.argmin(axis=1), OUTSIDE)
        return found

    def inside(self, xy_m: ArrayLike, room: int, margin_m: float = _OFF_THE_WALL_M) -> Floats:
        """The place nearest to one given that is clearly in the room. Any place is in one not drawn."""
        if room < 0 or not self.is_drawn[room]:
            return np.array(xy_m, float)
        return np.array(place_inside(self.shapes[room], shapely.Point(xy_m), margin_m).coords[0])

    def height_m(self, z_m: ArrayLike, floor: ArrayLike) -> Floats:
        """Heights above floor 0, from heights above each one's own floor."""
        return np.asarray(np.asarray(z_m, float) + np.asarray(floor, float) * self.fabric.storey_m)

    def walls_between(
        self,
        from_m: ArrayLike,
        from_floor: ArrayLike,
        to_m: ArrayLike,
        to_floor: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> Floats:
        """How many walls each straight line crosses, or the sum of their `weights`. A doorway is no wall.

        `weights` has an entry, or a row, for each of `walls`.
        """
        lines = _Lines(from_m, from_floor, to_m, to_floor)
        weights = np.ones(len(self.walls)) if weights is None else np.asarray(weights, float)
        total = np.zeros(lines.shape + weights.shape[1:])
        for wall, crosses in lines.crossings(self._solid):
            total += crosses @ weights[wall]
        return total

    def loss_db(
        self, from_m: ArrayLike, from_floor: ArrayLike, to_m: ArrayLike, to_floor: ArrayLike
    ) -> Floats:
        """What the walls and floors on each straight line take from a signal, by `[building]`."""
        walls = self.walls_between(from_m, from_floor, to_m, to_floor)
        floors = abs(np.asarray(to_floor, float) - np.asarray(from_floor, float))
        return np.asarray(walls * self.fabric.wall_loss_db + floors * self.fabric.floor_loss_db)

    def in_sight(
        self, from_m: ArrayLike, from_floor: ArrayLike, to_m: ArrayLike, to_floor: ArrayLike
    ) -> NDArray[np.bool_]:
        """Whether neither a wall nor a floor is in the way."""
        walls = self.walls_between(from_m, from_floor, to_m, to_floor)
        return np.asarray((walls == 0) & np.equal(from_floor, to_floor))

    def passable(
        self, from_m: ArrayLike, from_floor: ArrayLike, to_m: ArrayLike, to_floor: ArrayLike
    ) -> NDArray[np.bool_]:
        """Whether each straight step goes through no wall, or from one end of a stair to the other."""
        lines = _Lines(from_m, from_floor, to_m, to_floor)
        is_free = np.array(np.broadcast_to(lines.from_floor == lines.to_floor, lines.shape))
        for _, crosses in lines.crossings(self._barriers):
            is_free &= ~crosses.any(axis=-1)
        for way in self.ways:
            if way.landings:
                sides = list(zip(way.landings, self.room_floors[list(way.rooms)], strict=True))
                for (start, start_floor), (end, end_floor) in (sides, sides[::-1]):
                    leaves = shapely.intersects_xy(start, *lines.start_m) & (lines.from_floor == start_floor)
                    is_free |= (
                        leaves & shapely.intersects_xy(end, *lines.end_m) & (lines.to_floor == end_floor)
                    )
        return is_free


class _Pieces(NamedTuple):
    """The straight pieces of all walls."""

    wall: Integers
    floor: Integers
    origin_m: Floats  # a row for x and one for y
    along_m: Floats

    @classmethod
    def of(cls, walls: list[Wall], pieces_m: list[Floats]) -> Self:
        wall = (
            np.repeat(np.arange(len(walls)), [len(each) for each in pieces_m]) if walls else np.empty(0, int)
        )
        first_m, last_m = np.concatenate([np.empty((0, 2, 2)), *pieces_m]).transpose(1, 2, 0)
        floors = np.array([each.floor for each in walls], np.int64)
        return cls(wall, floors[wall], first_m + _ASIDE_M[:, None], last_m - first_m)


class _Lines:
    """Straight lines, each from mid-height of one floor to mid-height of another."""

    def __init__(
        self, from_m: ArrayLike, from_floor: ArrayLike, to_m: ArrayLike, to_floor: ArrayLike
    ) -> None:
        self.start_m, self.end_m = (np.moveaxis(np.asarray(xy_m, float), -1, 0) for xy_m in (from_m, to_m))
        self.from_floor, self.to_floor = np.asarray(from_floor), np.asarray(to_floor)
        parts = (self.start_m[0], self.end_m[0], self.from_floor, self.to_floor)
        self.shape = np.broadcast_shapes(*map(np.shape, parts))

    def crossings(self, pieces: _Pieces) -> Iterator[tuple[Integers, NDArray[np.bool_]]]:
        """For some pieces at a time: their walls, and along a last axis whether each line passes through."""
        step = max(1, _PAIRS_AT_ONCE // max(1, math.prod(self.shape)))
        from_floor, to_floor = self.from_floor[..., None], self.to_floor[..., None]
        near = self._near(pieces)
        for first in range(0, len(near), step):
            wall, floor, origin_m, along_m = (column[..., near[first : first + step]] for column in pieces)
            start_across, start_along = _against(self.start_m[..., None], origin_m, along_m)
            end_across, end_along = _against(self.end_m[..., None], origin_m, along_m)
            with np.errstate(divide="ignore", invalid="ignore"):
                share = start_across / (start_across - end_across)
                met_along = start_along + share * (end_along - start_along)
                met_floor = from_floor + share * (to_floor - from_floor)
            is_met = (
                (start_across * end_across < 0) & (met_along >= 0) & (met_along < (along_m**2).sum(axis=0))
            )
            yield wall.astype(np.int64), is_met & (abs(met_floor - floor) < 0.5)

    def _near(self, pieces: _Pieces) -> Integers:
        """Those that reach into the box round all the lines, so that the rest of a building costs nothing."""
        starts, ends = (*self.start_m, self.from_floor), (*self.end_m, self.to_floor)
        firsts = np.vstack([pieces.origin_m, pieces.floor])
        lasts = np.vstack([pieces.origin_m + pieces.along_m, pieces.floor])
        is_near = np.ones(len(pieces.wall), bool)
        for start, end, first, last in zip(starts, ends, firsts, lasts, strict=True):
            span = np.append(start, end)
            is_near &= np.maximum(first, last) >= np.fmin.reduce(span, initial=np.inf, dtype=float)
            is_near &= np.minimum(first, last) <= np.fmax.reduce(span, initial=-np.inf, dtype=float)
        return np.flatnonzero(is_near)


def _against(xy_m: Floats, origin_m: NDArray[Any], along_m: NDArray[Any]) -> tuple[Any, Any]:
    """Places across and along a piece of wall, each times its length."""
    x_m, y_m = xy_m[0] - origin_m[0], xy_m[1] - origin_m[1]
    return x_m * along_m[1] - y_m * along_m[0], x_m * along_m[0] + y_m * along_m[1]


def _pieces_m(lines: shapely.Geometry, ways: list[Way]) -> Floats:
    for way in ways:
        assert way.opening is not None
        lines -= way.opening.buffer(2 * TOUCHING_M, cap_style="flat")
    return straight_pieces_m(lines.simplify(0))
