"""The `room` and `floor` columns of a node list or a truth file."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..inputs.table import Table
from ..limits import MAX_FLOOR
from .model import Site
from .rooms import UNKNOWN, find_room

if TYPE_CHECKING:
    from .building import Building

ROOM_COLUMNS = ("room", "floor")
ON_THE_WALL_M = 0.5  # a node in a wall socket or on a window sill may be measured so far out of its room


def stated_rooms(site: Site, table: Table) -> NDArray[np.int64]:
    """The room that each row names; UNKNOWN for an empty cell."""
    names = table.names("room")
    rooms = {"": UNKNOWN}
    for name in filter(None, dict.fromkeys(names)):
        try:
            rooms[name] = find_room(site.rooms, name)
        except ValueError as error:
            raise table.error(names.index(name), str(error)) from None
    return np.array([rooms[name] for name in names], np.int64)


def stated_floors(building: "Building", table: Table, rooms: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each row's floor: that of its room, else its own cell's, else the ground floor."""
    written = table.numbers("floor", building.ground_floor, MAX_FLOOR)
    for row in np.flatnonzero(written % 1)[:1]:
        raise table.error(row, f"floor must be a whole number, not {written[row]:g}")
    floors = np.where(rooms >= 0, building.room_floors[rooms.clip(0)], written).astype(np.int64)
    for row in np.flatnonzero((floors != written) & (table.texts("floor") != ""))[:1]:
        name = building.names[rooms[row]]
        raise table.error(
            row, f"floor is {written[row]:g}, but the site file has {name!r} on floor {floors[row]}"
        )
    return floors


def above_own_floor_m(site: Site, z_m: NDArray[np.float64], floors: NDArray[np.int64]) -> NDArray[np.float64]:
    """A height that lies within its storey when measured from floor 0 was measured from there."""
    storey_m = site.building.storey_m
    return np.where(z_m // storey_m == floors, z_m - floors * storey_m, z_m)
