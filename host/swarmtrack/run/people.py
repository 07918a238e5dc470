"""The paths of targets on a site with rooms."""

import numpy as np

from swarmtrack_emulator.routine import Resident, Spot, Walk

from ..errors import InputError
from ..site import Layout, Site
from ..site.rooms import OUTSIDE, find_room
from ..site.targets import Target
from .walkways import Walkways

_WANDERING_KEYS = ("velocity_m_s", "push_m_s2", "meet_within_m", "free_s")


class People:
    def __init__(self, site: Site, layout: Layout) -> None:
        assert layout.building is not None
        self._site = site
        self._building = layout.building
        self._house = Walkways(layout.building, max(sensor.reach_m for sensor in site.sensor_table))

    def path(self, table: Target, duration_s: float, random: np.random.Generator) -> Walk:
        if table.waypoints_m:
            count = len(table.waypoints_m)
            floors = table.floors or [self._building.ground_floor]
            floors = floors + floors[-1:] * count
            stops = [self.spot(xy_m, floor) for xy_m, floor in zip(table.waypoints_m, floors, strict=False)]
            return self.walk(stops, table.speed_m_s or 1, (table.waits_s + [0] * count)[:count])
        for key in _WANDERING_KEYS:
            if getattr(table, key) is not None:
                raise InputError(f"target.{key} would lead through walls; among rooms, give waypoints_m")
        start = None
        if table.start_m is not None and table.count == 1:
            start = self.spot(table.start_m, (table.floors or [self._building.ground_floor])[0])
        resident = Resident(self._house, self._bedroom(table), random)
        speed_m_s = table.speed_m_s or min(resident.pace_m_s, self._site.motion.max_speed_m_s)
        return resident.live(start, duration_s, speed_m_s, slowness=max(1, self._site.period_s))

    def walk(self, stops: list[Spot], speed_m_s: float, waits_s: list[float]) -> Walk:
        return Walk.through(self._house, stops, speed_m_s, waits_s)

    def spot(self, xy_m: tuple[float, float], floor: int) -> Spot:
        """A place on a wall is taken to be just inside its room."""
        x_m, y_m = self._building.inside(xy_m, int(self._building.room_at(xy_m, floor))).tolist()
        return Spot(x_m, y_m, floor)

    def _bedroom(self, table: Target) -> int | None:
        if table.sleeps_in is None:
            return None
        try:
            room = find_room(self._site.rooms, table.sleeps_in)
        except ValueError as error:
            raise InputError(f"target.sleeps_in: {error}") from None
        if room == OUTSIDE or not self._house.areas_m2[room]:
            raise InputError(f"target.sleeps_in: nobody can walk to {table.sleeps_in!r}")
        return room
