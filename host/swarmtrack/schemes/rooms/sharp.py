"""Tracks from the sensors that are too sharp for a grid, by the filter of `central` on each floor."""

import math
from collections import Counter, defaultdict
from functools import lru_cache

import numpy as np

from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rooms import TrackRooms, place_within
from ...tracking.rows import Row
from ..central.evidence import Observation
from ..central.mixture import Flags, Indices
from ..central.tracker import Follower

VIEW_CELL_M = 0.5  # what a node can see of one place in such a square holds for all of it
REMEMBERED_VIEWS = 10_000
FLOOR_MEMORY_S = 1.0  # of the evidence for a tag's floor
MOST_MISFIT = 9.0  # of one reading, in variances
OTHER_FLOOR_MISFIT = 2.0  # for each reading that would have come through a floor


class SharpTracks:
    """On a site with positions. An anonymous row's `target` is unique among those of all floors."""

    def __init__(self, site: Site, layout: Layout, nodes: Indices, overflows: Counter[str]) -> None:
        assert layout.building is not None
        self._site, self._layout, self._building = site, layout, layout.building
        self._view = lru_cache(REMEMBERED_VIEWS)(self._view_of_cell)
        self._followers = {
            floor: self._follower(nodes[layout.floor[nodes] == floor], floor, overflows)
            for floor in np.unique(layout.floor[nodes]).tolist()
        }
        self._sees_out = bool((layout.room[nodes] < 0).any())
        self._misfits: dict[tuple[int, int], float] = {}  # by tag and floor
        self._rooms = TrackRooms(layout, knows_floors=True)

    def step(self, by_tag: dict[int, list[Observation]], now_s: float) -> list[Row]:
        anonymous, by_floor = [], defaultdict(list)
        for number, (floor, follower) in enumerate(self._followers.items()):
            own = {tag: seen for tag, readings in by_tag.items() if (seen := self._on(floor, tag, readings))}
            for row in follower.step(own, now_s):
                if row.tagged:
                    by_floor[row.target].append(row._replace(floor=floor))
                else:
                    anonymous.append(
                        row._replace(target=row.target * len(self._followers) + number, floor=floor)
                    )
        self._misfits = {
            (tag, row.floor): self._misfit(row, by_tag.get(tag, []))
            for tag, rows in by_floor.items()
            for row in rows
            if len(self._followers) > 1
        }
        tagged = [
            min(rows, key=lambda row: self._misfits.get((tag, row.floor), 0))
            for tag, rows in by_floor.items()
        ]
        # Outside, what only indoor nodes sense and nobody carried out of a door is a reflection.
        rows = self._rooms.of(tagged + anonymous)
        return [
            self._within_walls(row)
            for row in rows
            if row.room or row.tagged or row.gone_out or self._sees_out
        ]

    def _follower(self, nodes: Indices, floor: int, overflows: Counter[str]) -> Follower:
        def view(place: complex) -> Flags:
            return self._view(place.real // VIEW_CELL_M, place.imag // VIEW_CELL_M, floor)

        return Follower(self._site, self._layout, nodes, overflows, view)

    def _view_of_cell(self, column: float, row: float, floor: int) -> Flags:
        """Which nodes see all of it."""
        corners_m = VIEW_CELL_M * np.add(np.indices((2, 2)).reshape(2, -1).T, (column, row))
        in_sight = self._building.in_sight(
            corners_m[:, None], floor, self._layout.off_wall_m, self._layout.floor
        )
        return np.asarray(in_sight.all(axis=0))

    def _on(self, floor: int, tag: int, readings: list[Observation]) -> list[Observation]:
        """The readings as they bear on a target of this floor. A tag's ranges may come from others."""
        own = [reading for reading in readings if self._layout.floor[reading.node] == floor]
        if not (own and tag) or len(own) == len(readings):
            return own
        return [seen for reading in readings if (seen := self._as_from(floor, reading))]

    def _as_from(self, floor: int, reading: Observation) -> Observation | None:
        """Nodes give ranges along the ground, as if the target were on their own floor."""
        floors = self._layout.floor[reading.node] - floor
        if not floors:
            return reading
        sensor = reading.law.sensor
        if not sensor.has_range:
            return None
        rise_m = float(self._layout.z_m[reading.node]) - self._site.motion.height_m
        slant_m2 = sensor.distance_m(reading.level) ** 2 + rise_m**2
        ground_m = math.sqrt(max(slant_m2 - float(self._building.height_m(rise_m, floors)) ** 2, 0))
        return reading._replace(level=float(sensor.level(ground_m)))

    def _misfit(self, row: Row, readings: list[Observation]) -> float:
        """How badly a tag's readings have lately fitted its track on one floor."""
        last = self._misfits.get((row.target, row.floor))
        if not readings:
            return MOST_MISFIT if last is None else last
        total = 0.0
        for reading in readings:
            total += OTHER_FLOOR_MISFIT * (self._layout.floor[reading.node] != row.floor)
            sensor, seen = reading.law.sensor, self._as_from(row.floor, reading)
            if seen and sensor.has_range:
                miss_m = abs(seen.place - complex(row.x, row.y)) - sensor.distance_m(seen.level)
                total += min(miss_m**2 / (sensor.level_sigma**2 + row.sxx + row.syy), MOST_MISFIT)
        misfit = MOST_MISFIT if row.unheard_s else total / len(readings)
        kept = math.exp(-self._site.period_s / FLOOR_MEMORY_S)
        return misfit if last is None else kept * last + (1 - kept) * misfit

    def _within_walls(self, row: Row) -> Row:
        if row.room is None:
            return row
        x, y = place_within(self._building, row.x, row.y, self._building.names.index(row.room))
        dx, dy = x - row.x, y - row.y
        return row._replace(x=x, y=y, sxx=row.sxx + dx * dx, sxy=row.sxy + dx * dy, syy=row.syy + dy * dy)


class RoomCounts:
    """On a site without positions: those whom a radar sees are in its room, at places in its own frame."""

    def __init__(self, site: Site, layout: Layout, nodes: Indices, overflows: Counter[str]) -> None:
        assert layout.building is not None
        self._building = layout.building
        # Two radars of one room would each count everyone, and nothing tells how their frames fit together.
        first = {int(layout.room[node]): node for node in nodes[::-1].tolist() if layout.room[node] >= 0}
        self._followers = {
            (room, node): Follower(site, layout, np.array([node]), overflows) for room, node in first.items()
        }

    def step(self, by_tag: dict[int, list[Observation]], now_s: float) -> list[Row]:
        building, rows = self._building, []
        for number, ((room, node), follower) in enumerate(self._followers.items()):
            own = [reading for reading in by_tag.get(0, []) if reading.node == node]
            for row in follower.step({0: own} if own else {}, now_s):
                target, floor = row.target * len(self._followers) + number, int(building.room_floors[room])
                rows.append(
                    row._replace(target=target, room=building.names[room], room_probability=1.0, floor=floor)
                )
        return rows
