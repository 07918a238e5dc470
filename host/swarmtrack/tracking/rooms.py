"""Which room a place or a track is in."""

import math
from functools import cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from ..site.building import Building
from ..site.layout import Layout
from ..site.rooms import OUTSIDE
from .rows import Row, Tracker

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

SWITCH_ODDS = 2.0  # by which another room must beat the one named, so that a doorway does not flicker
UNDRAWN_REACH_M = 8.0  # a room without corners is what lies nearest to its nodes, up to so far from them
ELLIPSE_POINTS = 24  # that stand for a track's ellipse
# What a room weighs, before the ellipse is looked at, against the one that the track was in.
NEXT_ROOM_WEIGHT, FAR_ROOM_WEIGHT = 0.3, 0.01
UPSTAIRS_WEIGHT = 0.3  # of a new track's rooms off the ground floor, if it does not tell its floor


def rooms_at(layout: Layout, xy_m: Floats, floor: ArrayLike) -> Indices:
    """As `Building.room_at` for rows of places, but also for rooms that only the node list places."""
    building = layout.building
    assert building is not None
    floors = np.broadcast_to(floor, len(xy_m))
    rooms = building.room_at(xy_m, floors)
    nodes = np.flatnonzero((layout.room >= 0) & ~building.is_drawn[layout.room.clip(0)])
    if len(nodes):
        apart_m = np.linalg.norm(xy_m[:, None] - layout.xy_m[nodes], axis=2)
        apart_m[floors[:, None] != layout.floor[nodes]] = np.inf
        is_near = (rooms == OUTSIDE) & (apart_m.min(axis=1) < UNDRAWN_REACH_M)
        rooms[is_near] = layout.room[nodes[apart_m.argmin(axis=1)]][is_near]
    return rooms


def place_within(building: Building, x_m: float, y_m: float, room: int) -> tuple[float, float]:
    """The place, or the nearest one that is in the room."""
    if room == OUTSIDE or shapely.intersects_xy(building.shapes[room], x_m, y_m):
        return x_m, y_m
    x_m, y_m = building.inside((x_m, y_m), room).tolist()
    return x_m, y_m


def steady_room(probabilities: Floats, named: int | None) -> int:
    """The room to name next. The last probability is that of OUTSIDE."""
    best = int(probabilities.argmax())
    if named is not None and probabilities[best] < SWITCH_ODDS * probabilities[named]:
        return named
    return OUTSIDE if best == len(probabilities) - 1 else best


class TrackRooms:
    """Gives rows their rooms, by each one's share of the ellipse and by the doors from the last."""

    def __init__(self, layout: Layout, knows_floors: bool) -> None:
        """Unless the rows' floors are known, a track changes floor only as the rooms' shapes suggest."""
        assert layout.building is not None
        self._layout, self._building = layout, layout.building
        self._floors = None if knows_floors else np.unique(layout.floor[1:])
        self._weights = np.where(self._building.connected, NEXT_ROOM_WEIGHT, FAR_ROOM_WEIGHT)
        np.fill_diagonal(self._weights, 1)
        is_ground = self._building.room_floors == self._building.ground_floor
        self._first = np.append(np.where(is_ground | knows_floors, 1, UPSTAIRS_WEIGHT), NEXT_ROOM_WEIGHT)
        self._tracks: dict[tuple[int, bool | None], tuple[Floats, int, bool]] = {}

    def of(self, rows: list[Row]) -> list[Row]:
        """Those of the next period."""
        before, self._tracks = self._tracks, {}
        return [self._with_room(row, before.get((row.target, row.tagged))) for row in rows if row.has_place]

    def _with_room(self, row: Row, before: tuple[Floats, int, bool] | None) -> Row:
        building = self._building
        belief, was_in, gone_out = before or (None, None, False)
        if belief is None or not row.unheard_s:  # a track that only coasts drifts through walls
            belief = self._shares(row) * (self._first if belief is None else belief @ self._weights)
            belief /= belief.sum()
        room = steady_room(belief, was_in)
        if was_in is not None and room != was_in:
            gone_out = room == OUTSIDE and bool(building.connected[was_in, OUTSIDE])
        self._tracks[row.target, row.tagged] = belief, room, gone_out
        if room == OUTSIDE:
            return row._replace(room_probability=float(belief[room]), gone_out=gone_out)
        floor = int(building.room_floors[room])
        return row._replace(room=building.names[room], room_probability=float(belief[room]), floor=floor)

    def _shares(self, row: Row) -> Floats:
        """Of the ellipse, for each room and for what is outside them all."""
        sx = math.sqrt(max(row.sxx, 0))
        slant = row.sxy / sx if sx else 0
        factor = [[sx, slant], [0, math.sqrt(max(row.syy - slant**2, 0))]]
        points_m = (row.x, row.y) + _normal_points() @ factor
        floors = [row.floor] if self._floors is None else self._floors
        rooms = np.array([rooms_at(self._layout, points_m, floor) for floor in floors])
        counts = np.bincount(rooms[rooms >= 0], minlength=len(self._building.names))
        return np.append(counts, (rooms == OUTSIDE).all(axis=0).sum()) / ELLIPSE_POINTS


class WithRooms:
    """A tracker that knows nothing of rooms, on a site that has them."""

    def __init__(self, tracker: Tracker, layout: Layout) -> None:
        self._tracker = tracker
        self._rooms = TrackRooms(layout, knows_floors=False)
        self.on_report = tracker.on_report

    def rows(self, period: int) -> list[Row]:
        return self._rooms.of(self._tracker.rows(period))

    def __getattr__(self, name: str) -> Any:
        """What only some trackers have, such as `smoothed`."""
        return getattr(self._tracker, name)


@cache
def _normal_points() -> Floats:
    """Equally likely points of a standard normal in the plane, along Fermat's spiral."""
    steps = np.arange(ELLIPSE_POINTS) + 0.5
    radius, angle = np.sqrt(-2 * np.log1p(-steps / ELLIPSE_POINTS)), steps * math.pi * (3 - math.sqrt(5))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
