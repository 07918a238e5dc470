"""From rooms and doors as people measure them to shapes that fit together, and the ways between them.

Mistakes raise ValueError, which the site's loader turns into a message.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry, Point, Polygon
from shapely.ops import nearest_points

from .rooms import OUTSIDE, OUTSIDE_NAME, Door, Room, find_room

HAIR_M = 1e-3  # what is thinner comes of rounding
TOUCHING_M = 0.02  # edges so near each other are one wall
THICKEST_WALL_M = 0.4  # rooms measured on the inside leave gaps; those up to this wide are one wall
_GROWTH_STEP_M = 0.05  # rooms take turns to grow so far into such gaps
_OVERLAP_M = 0.1  # an overlap thinner than this is a slip of the tape measure
_NARROWEST_WAY_M = 0.3  # rooms that share less wall only meet at a corner
_DOOR_SLIP_M = 0.5  # how far from its wall a door may be given
_STAIR_SLIP_M = 4.0  # a flight's run: a stair may be given by its foot or by its head
_LANDING_M = 1.0  # a stair is taken from within this distance of its end
_THRESHOLD_M = 0.3  # a way's ends lie so far from the wall


@dataclass(frozen=True)
class Way:
    """A connection between two rooms: a door, a stair, or a shared wall where no door is given."""

    rooms: tuple[int, int]  # only the second can be OUTSIDE
    is_stair: bool
    is_placed: bool  # by `at_m`; any other way is open to steps all along, but a wall to signals
    ends_m: NDArray[np.float64] | None = None  # a place on either side; None if a room has no corners
    opening: Geometry | None = None  # a door's stretch of wall
    landings: tuple[Geometry, Geometry] | None = None  # the parts of its rooms that a stair joins


def room_shapes(rooms: Sequence[Room]) -> list[Geometry]:
    """Each room's polygon, grown to the middle of thick walls; an empty one where it has no corners."""
    shapes = [_polygon(room) for room in rooms]
    for floor in {room.floor for room in rooms}:
        own = [index for index, room in enumerate(rooms) if room.floor == floor and room.corners_m]
        for first, second in combinations(own, 2):
            if shapes[first].intersects(shapes[second]) and (overlap := shapes[first] & shapes[second]).area:
                _refuse_overlap(rooms[first], rooms[second], overlap)
                shapes[second] = _without_slivers(shapes[second] - shapes[first])
        for index, shape in zip(own, _close_gaps([shapes[index] for index in own]), strict=True):
            shapes[index] = shape
    return shapes


def shared_wall(rooms: Sequence[Room], shapes: Sequence[Geometry], first: int, second: int) -> Geometry:
    """The lines between two rooms of a floor. The second may be OUTSIDE."""
    others = touching(rooms, shapes, first)
    neighbours = [shapes[other] for other in others]
    # With the neighbours' corners put into its edges, each piece has one room behind it.
    edges = shapely.snap(
        shapes[first].boundary, shapely.multipoints(shapely.get_coordinates(neighbours)), TOUCHING_M
    )
    pieces_m = straight_pieces_m(edges)
    apart_m = shapely.distance(shapely.points(pieces_m.mean(axis=1))[:, None], np.array(neighbours, object))
    nearest = np.column_stack([apart_m, np.full(len(pieces_m), TOUCHING_M)]).argmin(axis=1)
    return _lines(shapely.MultiLineString(list(pieces_m[np.take([*others, OUTSIDE], nearest) == second])))


def touching(rooms: Sequence[Room], shapes: Sequence[Geometry], room: int) -> list[int]:
    """The other rooms of its floor that it touches."""
    near = np.flatnonzero(shapely.dwithin(shapes[room], shapes, TOUCHING_M)).tolist()
    return [other for other in near if other != room and rooms[other].floor == rooms[room].floor]


def straight_pieces_m(lines: Geometry) -> NDArray[np.float64]:
    """As (piece, end, axis)."""
    parts_m = [shapely.get_coordinates(part) for part in shapely.get_parts(lines)]
    return np.concatenate(
        [np.empty((0, 2, 2)), *(np.stack([each[:-1], each[1:]], axis=1) for each in parts_m)]
    )


def ways_between(rooms: Sequence[Room], shapes: Sequence[Geometry], doors: Sequence[Door]) -> list[Way]:
    """One for each door. Neighbours that no chain of doors joins are taken to connect anywhere."""
    ways = []
    group = {room: room for room in range(OUTSIDE, len(rooms))}
    for door in doors:
        first, second = sorted((find_room(rooms, name) for name in door.between), key=lambda room: room < 0)
        if first == OUTSIDE:
            raise ValueError("a door needs a room on one side")
        ways.append(_way(rooms, shapes, first, second, door))
        group = {room: group[first] if own == group[second] else own for room, own in group.items()}
    unjoined = (pair for pair in _neighbours(rooms, shapes) if group[pair[0]] != group[pair[1]])
    return ways + [_way(rooms, shapes, first, second, None) for first, second in unjoined]


def place_inside(shape: Geometry, place: Point, margin_m: float) -> Point:
    """The nearest place that is so far inside the shape."""
    core = shape.buffer(-margin_m, join_style="mitre")
    return shape.representative_point() if core.is_empty else nearest_points(core, place)[0]


def _polygon(room: Room) -> Geometry:
    if room.corners_m is None:
        return Polygon()
    polygon = Polygon(room.corners_m)
    if polygon.convex_hull.buffer(-_OVERLAP_M / 2).is_empty:
        raise ValueError(f"the corners of {room.name!r} enclose no room; give them in metres")
    if not polygon.is_valid:
        raise ValueError(f"the edges of {room.name!r} cross; list its corners in order, going round the room")
    return polygon


def _refuse_overlap(first: Room, second: Room, overlap: Geometry) -> None:
    if not overlap.buffer(-_OVERLAP_M / 2 - HAIR_M).is_empty:
        place = overlap.representative_point()
        raise ValueError(
            f"{first.name!r} and {second.name!r} overlap around ({place.x:.4g}, {place.y:.4g}); "
            "correct their corners, or give them different floors. Only [[zones]] may overlap"
        )


def _close_gaps(drawn: list[Geometry]) -> NDArray[np.object_]:
    shapes, reach_m = np.array(drawn, object), THICKEST_WALL_M / 2 + HAIR_M
    widened = shapely.union_all(shapely.buffer(shapes, reach_m, join_style="mitre"))
    outline = widened.buffer(-reach_m, join_style="mitre")
    for _ in range(round(THICKEST_WALL_M / _GROWTH_STEP_M) if len(shapes) > 1 else 0):
        gaps = _without_slivers(outline - shapely.union_all(shapes))
        for index in np.flatnonzero(shapely.dwithin(shapes, gaps, TOUCHING_M)):
            wider = shapes[index].buffer(_GROWTH_STEP_M, join_style="mitre") & outline
            others = np.delete(shapes, index)
            shapes[index] = _without_slivers(
                wider - shapely.union_all(others[shapely.intersects(wider, others)])
            )
    return shapes


def _without_slivers(shape: Geometry) -> Geometry:
    return shape.buffer(-HAIR_M, join_style="mitre").buffer(HAIR_M, join_style="mitre").simplify(HAIR_M)


def _areas(geometry: Geometry) -> Geometry:
    return shapely.MultiPolygon([part for part in shapely.get_parts(geometry) if part.area > 0])


def _lines(geometry: Geometry) -> Geometry:
    lines = [part for part in shapely.get_parts(geometry) if part.length > 0]
    return shapely.line_merge(shapely.MultiLineString(lines)) if lines else shapely.LineString()


def _neighbours(rooms: Sequence[Room], shapes: Sequence[Geometry]) -> Iterator[tuple[int, int]]:
    floors = sorted({room.floor for room in rooms})
    for first, second in combinations(range(len(rooms)), 2):
        floors_apart = abs(floors.index(rooms[first].floor) - floors.index(rooms[second].floor))
        if shapes[first].is_empty or shapes[second].is_empty:
            adjoin = floors_apart <= 1
        elif floors_apart > 1 or not shapes[first].dwithin(shapes[second], TOUCHING_M):
            adjoin = False
        elif floors_apart:
            adjoin = (shapes[first] & shapes[second]).area >= _NARROWEST_WAY_M**2
        else:
            adjoin = shared_wall(rooms, shapes, first, second).length >= _NARROWEST_WAY_M
        if adjoin:
            yield first, second


def _way(
    rooms: Sequence[Room], shapes: Sequence[Geometry], first: int, second: int, door: Door | None
) -> Way:
    sides = (first,) if second == OUTSIDE else (first, second)
    is_stair = len({rooms[side].floor for side in sides}) > 1
    if any(shapes[side].is_empty for side in sides):
        return Way((first, second), is_stair, is_placed=False)
    at = Point(door.at_m) if door and door.at_m else None
    between = f"{rooms[first].name!r} and {OUTSIDE_NAME if second == OUTSIDE else rooms[second].name!r}"
    if is_stair:
        if at and max(at.distance(shapes[side]) for side in sides) > _STAIR_SLIP_M:
            raise ValueError(f"the stair between {between} is at {at.coords[0]}, which is not at both rooms")
        return _stair((first, second), shapes[first], shapes[second], at)
    wall = shared_wall(rooms, shapes, first, second)
    if wall.length < _NARROWEST_WAY_M:
        raise ValueError(f"there is a door between {between}, but they share no wall")
    if door is None or at is None:
        stretch, opening = max(shapely.get_parts(wall), key=lambda part: part.length), wall
    else:
        on_wall = nearest_points(wall, at)[0]
        if on_wall.distance(at) > _DOOR_SLIP_M:
            raise ValueError(
                f"the door between {between} is at {at.coords[0]}, which is not on the wall between them; "
                f"that is nearest at ({on_wall.x:g}, {on_wall.y:g})"
            )
        opening = _lines(wall & on_wall.buffer(door.width_m / 2))
        stretch = min(shapely.get_parts(opening), key=on_wall.distance)
    return Way((first, second), False, at is not None, _thresholds_m(stretch, shapes[first]), opening)


def _thresholds_m(stretch: Geometry, first: Geometry) -> NDArray[np.float64]:
    """The places before and behind the middle of the longest straight piece of a stretch of wall."""
    corners_m = shapely.get_coordinates(stretch.simplify(TOUCHING_M))
    pieces_m = np.diff(corners_m, axis=0)
    longest = np.hypot(*pieces_m.T).argmax()
    across = pieces_m[longest, ::-1] * (1, -1) / np.hypot(*pieces_m[longest])
    middle_m = corners_m[longest] + pieces_m[longest] / 2
    inward = across if shapely.contains_xy(first, *(middle_m + across * _OVERLAP_M / 2)) else -across
    return np.array([middle_m + inward * _THRESHOLD_M, middle_m - inward * _THRESHOLD_M])


def _stair(rooms: tuple[int, int], first: Geometry, second: Geometry, at: Point | None) -> Way:
    overlap = _areas(first & second)
    middle = at or (nearest_points(first, second)[0] if overlap.is_empty else overlap.representative_point())
    foot, head = (place_inside(shape, middle, _THRESHOLD_M) for shape in (first, second))
    if at:
        landings = (first & foot.buffer(_LANDING_M), second & head.buffer(_LANDING_M))
    else:
        landings = (first, second) if overlap.is_empty else (overlap, overlap)
    return Way(rooms, True, at is not None, shapely.get_coordinates([foot, head]), landings=landings)
