"""A run that someone watches and steers: they see the truth, drag a target and switch nodes off."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swarmtrack_emulator.motion import Diverted, Path, Route

from ..errors import InputError
from ..site import Site
from .emulation import Emulation
from .network_faults import role_of
from .result import Run
from .stage import stage
from .targets import Mover, people_of
from .world import cut, simulate

DRAG_SPEED_SHARE = 0.7  # of the top speed


class TruePlace(NamedTuple):
    name: int
    x: float
    y: float
    floor: int
    is_tag: bool  # whether its name is also that of its track


class SteeredEmulation(Emulation):
    def __init__(self, site: Site, seed: int | None = None) -> None:
        super().__init__(site, seed)
        self._switched_off: set[int] = set()
        self._dragged = False  # since the readings were last simulated
        self._stage = stage(site, self.layout)
        self._people = people_of(site, self._stage)

    def truth(self, time_s: float) -> list[TruePlace]:
        """Of each target that is in the site at that time."""
        places = list[TruePlace]()
        if not self.site.has_positions:
            return places
        for mover in self.world.movers:
            if mover.enter_s <= time_s <= mover.leave_s:
                since_s = np.array([time_s - mover.enter_s])
                x_m, y_m = mover.path.at(since_s)[0].tolist()
                places.append(TruePlace(mover.name, x_m, y_m, int(mover.floors(since_s)[0]), bool(mover.tag)))
        if not self.world.movers and (truth := self.world.truth and self.world.truth.placed()):
            for name in np.unique(truth.target).tolist():
                own = truth.select(truth.target == name)
                if own.time_s[0] <= time_s <= own.time_s[-1]:
                    x_m, y_m = (float(np.interp(time_s, own.time_s, axis)) for axis in own.xy_m.T)
                    floor = 0 if own.floor is None else int(own.floor[own.time_s <= time_s][-1])
                    places.append(TruePlace(name, x_m, y_m, floor, bool(name)))
        return places

    def roles(self) -> dict[int, str]:
        return {board.id: role for board in self.network.boards if (role := role_of(board))}

    def drag(self, target: int, x_m: float, y_m: float, floor: int | None = None) -> None:
        """Send a simulated target to a place in the field, where it then stays."""
        goal_m = np.clip((x_m, y_m), self.layout.field_m[:2], self.layout.field_m[2:]).tolist()
        for number, mover in enumerate(self.world.movers):
            if mover.name == target and math.isfinite(x_m + y_m):
                with suppress(InputError):  # no door leads there
                    self._divert(number, goal_m, floor)

    def send(self, tag: int, room: int, floor: int, at_m: tuple[float, float] | None) -> float:
        """Send a tag's bearer to a place, or else into a room. Gives the time of arrival."""
        numbers = [number for number, mover in enumerate(self.world.movers) if mover.tag == tag]
        if self.finished or not numbers:
            raise InputError("the run has ended" if self.finished else "nobody in this run carries that tag")
        if at_m is None:
            building = self._stage.building
            if building is None or not building.is_drawn[room]:
                raise InputError("nobody can walk into a room that has no corners")
            at_m = building.shapes[room].representative_point().coords[0]
        return self._divert(numbers[0], at_m, floor)

    def _divert(self, number: int, goal_m: tuple[float, float], floor: int | None) -> float:
        """Gives the time of arrival."""
        mover = self.world.movers[number]
        since_s = max(self.now_s - mover.enter_s, 0.0)
        route = self._route(mover, since_s, goal_m, floor)
        self.world.movers[number] = replace(mover, path=Diverted.of(mover.path, since_s, route))
        self._dragged = True
        return mover.enter_s + since_s + route.duration_s

    def _route(self, mover: Mover, since_s: float, goal_m: tuple[float, float], floor: int | None) -> Path:
        now_s, speed_m_s = np.array([since_s]), DRAG_SPEED_SHARE * self.site.motion.max_speed_m_s
        place_m, own_floor = mover.path.at(now_s)[0].tolist(), int(mover.floors(now_s)[0])
        if self._people is None:
            return Route([place_m, goal_m], speed_m_s, ())
        goal = self._people.spot(goal_m, own_floor if floor is None else floor)
        return self._people.walk([self._people.spot(place_m, own_floor), goal], speed_m_s, [0, 0])

    def switch(self, node_id: int, on: bool) -> None:
        index = self.layout.find(str(node_id))
        if index is None or on == (index not in self._switched_off):
            return
        self._switched_off ^= {index}
        (self.network.restore_power if on else self.network.cut_power)(self.network.boards[index])

    def advance(self, until_s: float) -> bytes:
        period_s = self.site.period_s
        if self._dragged and math.floor(until_s / period_s + 1e-6) > math.floor(self.now_s / period_s - 1e-6):
            self._simulate_again()
        return super().advance(until_s)

    def stop(self) -> Run:
        """End the run now, or as soon as its last row is final."""
        world = cut(self.world, min(max(self.now_s, 0.0), self.world.duration_s))
        self._change_world(world, len(world.reading_rows))
        return self.finish()

    def _simulate_again(self) -> None:
        readings = cut(self.world, self.now_s).reading_rows
        past_count = len(readings)
        world = simulate(self.site, self._stage, self.seed, self.world.movers, self.world.duration_s)
        for rows in world.reading_rows.chunks(world.reading_rows.count_until(self.now_s)):
            readings.extend(rows)
        self._change_world(replace(world, reading_rows=readings), past_count)
        self._dragged = False
