"""Where people can walk in a building: the shortest ways by its doors and stairs, and round its corners."""

import math
from itertools import pairwise

import numpy as np
import shapely
from scipy.sparse.csgraph import csgraph_from_dense, shortest_path

from swarmtrack_emulator.nearby import Floats, Indices
from swarmtrack_emulator.routine import STAIR_S, WALKING_M_S, Spot

from ..errors import InputError
from ..site.building import Building
from ..site.rooms import OUTSIDE

ELBOW_M = 0.3  # people keep so far from walls
FARTHEST_ERRAND_M = 100  # from the door, however far the sensors reach
_BEYOND_REACH_M = 5
_TRIED_SPOTS = 64  # in a room's bounding box, for one that is in the room
_DIRECTIONS = 16  # that are tried for a straight way from an outer door


class Walkways:
    """The emulator's `House`. Its graph has both ends of each way, and each corner to walk round."""

    def __init__(self, building: Building, reach_m: float) -> None:
        self._building = building
        self._cores = [_core(shape) for shape in building.shapes]
        self._ways = [way for way in building.ways if way.ends_m is not None]
        feet = [2 * number for number, way in enumerate(self._ways) if way.is_stair]
        self._stairs = {ends for foot in feet for ends in ((foot, foot + 1), (foot + 1, foot))}
        self._spots, self._rooms = self._turning_places()
        self._xy_m, self._floors = _columns(self._spots)
        self._lengths_m, self._previous = self._shortest_ways()
        self.elsewhere = self._beyond_outer_doors(min(reach_m + _BEYOND_REACH_M, FARTHEST_ERRAND_M))
        self.areas_m2 = self._main_part() * shapely.area(building.shapes)

    def spot_in(self, room: int, random: np.random.Generator) -> Spot:
        core = self._cores[room]
        xy_m = random.uniform(core.bounds[:2], core.bounds[2:], (_TRIED_SPOTS, 2))
        found_m = [*xy_m[shapely.contains_xy(core, xy_m)], core.representative_point().coords[0]]
        return Spot(float(found_m[0][0]), float(found_m[0][1]), int(self._building.room_floors[room]))

    def way(self, start: Spot, end: Spot) -> list[Spot]:
        if start.floor == end.floor and self._building.in_sight(start[:2], start.floor, end[:2], end.floor):
            return [start, end]
        lengths_m = self._straight_m(start)[:, None] + self._lengths_m + self._straight_m(end)
        if not np.isfinite(lengths_m).any():
            here, there = (f"({x_m:g}, {y_m:g}) on floor {floor}" for x_m, y_m, floor, _ in (start, end))
            raise InputError(f"a target cannot walk from {here} to {there}: no [[doors]] lead there")
        first, last = map(int, np.unravel_index(lengths_m.argmin(), lengths_m.shape))
        corners = [last]
        while corners[-1] != first:
            corners.append(self._previous[first, corners[-1]])
        spots = [start, self._spots[first]]
        for before, corner in pairwise(reversed(corners)):
            spots.append(self._spots[corner]._replace(by_stair=(before, corner) in self._stairs))
        return [*spots, end]

    def _turning_places(self) -> tuple[list[Spot], Indices]:
        building, found = self._building, []
        for way in self._ways:
            assert way.ends_m is not None
            for room, xy_m in zip(way.rooms, way.ends_m, strict=True):
                found.append((xy_m, building.room_floors[way.rooms[0] if room == OUTSIDE else room], room))
        for room, core in enumerate(self._cores):
            inner = shapely.extract_unique_points(core) - shapely.extract_unique_points(core.convex_hull)
            found += [(xy_m, building.room_floors[room], room) for xy_m in shapely.get_coordinates(inner)]
        for floor in building.floors:
            outline = shapely.union_all(np.array(building.shapes)[building.room_floors == floor])
            round_it = outline.buffer(ELBOW_M, join_style="mitre").simplify(ELBOW_M / 10)
            found += [(xy_m, floor, OUTSIDE) for xy_m in shapely.get_coordinates(round_it)]
        spots = [Spot(float(x_m), float(y_m), int(floor)) for (x_m, y_m), floor, _ in found]
        return spots, np.array([room for *_, room in found])

    def _shortest_ways(self) -> tuple[Floats, Indices]:
        xy_m, floors = self._xy_m, self._floors
        here, there = np.nonzero(self._rooms[:, None] == self._rooms)
        is_free = self._building.in_sight(xy_m[here], floors[here], xy_m[there], floors[there])
        steps_m = np.full((len(xy_m),) * 2, np.inf)
        steps_m[here, there] = np.where(is_free, np.hypot(*(xy_m[here] - xy_m[there]).T), np.inf)
        for near in range(0, 2 * len(self._ways), 2):
            climb_m = STAIR_S * max(WALKING_M_S) * abs(floors[near] - floors[near + 1])
            steps_m[near, near + 1] = climb_m or math.dist(xy_m[near], xy_m[near + 1])
        graph = csgraph_from_dense(steps_m, null_value=np.inf)
        lengths_m, previous = shortest_path(graph, directed=False, return_predecessors=True)
        return lengths_m, previous

    def _straight_m(self, spot: Spot) -> Floats:
        """To each turning place of the spot's own room that is in sight."""
        building = self._building
        is_free = building.in_sight(spot[:2], spot.floor, self._xy_m, self._floors)
        is_free &= self._rooms == building.room_at(spot[:2], spot.floor)
        return np.where(is_free, np.hypot(*(self._xy_m - spot[:2]).T), np.inf)

    def _main_part(self) -> Floats:
        """1 for each room of the largest set that one can walk between, else 0."""
        holds = (self._rooms == np.arange(len(self._cores))[:, None]).astype(float)
        joined = (holds @ np.isfinite(self._lengths_m) @ holds.T > 0) | np.diag(self._building.is_drawn)
        return np.asarray(joined[(joined @ shapely.area(self._building.shapes)).argmax()], float)

    def _beyond_outer_doors(self, distance_m: float) -> list[Spot]:
        found, main_part = [], self._main_part()
        turns = np.linspace(0, math.tau, _DIRECTIONS, endpoint=False)
        steps_m = distance_m * np.column_stack([np.cos(turns), np.sin(turns)])
        for number, way in enumerate(self._ways):
            if way.rooms[1] == OUTSIDE and main_part[way.rooms[0]]:
                doorstep = self._spots[2 * number + 1]
                far_m = steps_m + doorstep[:2]
                apart_m = np.linalg.norm(far_m[:, None] - self._building.corners_m, axis=2).min(axis=1)
                apart_m *= self._building.in_sight(doorstep[:2], doorstep.floor, far_m, doorstep.floor)
                apart_m *= self._building.room_at(far_m, doorstep.floor) == OUTSIDE
                if apart_m.any():
                    x_m, y_m = far_m[apart_m.argmax()].tolist()
                    found.append(Spot(x_m, y_m, doorstep.floor))
        return found


def _core(shape: shapely.Geometry) -> shapely.Geometry:
    """The room less a strip along its walls, as wide as leaves it in one piece."""
    margin_m = ELBOW_M
    while not shape.is_empty:
        core = shape.buffer(-margin_m, join_style="mitre")
        if not core.is_empty and shapely.get_num_geometries(core) <= shapely.get_num_geometries(shape):
            return core
        margin_m /= 2
    return shape


def _columns(spots: list[Spot]) -> tuple[Floats, Indices]:
    return np.array([spot[:2] for spot in spots]), np.array([spot.floor for spot in spots])
