"""A building for rooms that have only names: two rows of square rooms on each floor."""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..site.building import Building
from ..site.floor_plan import Way
from ..site.rooms import OUTSIDE, OUTSIDE_NAME, Door, Room

ROOM_M = 4.0
_SQUARE_M = ROOM_M * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def made_up(given: Building) -> Building:
    """Rooms that a door joins are put near each other. Where they do not adjoin, it is like a stair."""
    corners_m, placed = {}, Counter[int]()
    for room in reverse_cuthill_mckee(csr_array(given.connected[:-1, :-1]), symmetric_mode=True).tolist():
        floor = int(given.room_floors[room])
        corners_m[room] = (_SQUARE_M + ROOM_M * np.array(divmod(placed[floor], 2))).tolist()
        placed[floor] += 1
    rooms = [
        Room(name=name, floor=int(given.room_floors[room]), corners_m=corners_m[room])
        for room, name in enumerate(given.names)
    ]
    exits = np.flatnonzero(given.connected[OUTSIDE])
    building = Building(
        rooms, [Door(between=(given.names[room], OUTSIDE_NAME)) for room in exits], given.fabric
    )
    ways = [way for way in building.ways if given.connected[way.rooms]]
    adjoining = {frozenset(way.rooms) for way in ways}
    for door in given.ways[: given.door_count]:
        if frozenset(door.rooms) not in adjoining:
            middles_m = np.array([np.mean(corners_m[room], axis=0) for room in door.rooms])
            ways.append(Way(door.rooms, is_stair=True, is_placed=False, ends_m=middles_m))
    building.ways = ways
    return building
