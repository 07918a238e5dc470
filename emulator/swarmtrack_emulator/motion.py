"""Paths of simulated targets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .nearby import Floats

STEP_S = 1.0  # between pushes, at most
MAX_DRAWS = 2000
BLOCK_STEPS = 1024  # of a fenced path, held at once: 32 MB for a thousand targets
KEPT_STARTS = 64  # of its blocks, evenly spaced, to draw earlier times again

Field = tuple[float, float, float, float]  # least x, least y, greatest x, greatest y


class Path(Protocol):
    @property
    def duration_s(self) -> float: ...

    def at(self, times_s: Floats) -> Floats:
        """Positions, one row for each time since the target entered."""


@dataclass(frozen=True)
class Steps:
    """States a step apart, with constant acceleration between them."""

    xy_m: Floats
    velocity_m_s: Floats
    duration_s: float
    step_s: float
    first_step: int = 0  # where these are a later part of a path

    def at(self, times_s: Floats) -> Floats:
        step = np.clip(times_s // self.step_s - self.first_step, 0, len(self.xy_m) - 2).astype(np.int64)
        share = (times_s / self.step_s - (self.first_step + step))[:, None]
        coast_m = self.velocity_m_s[step] * self.step_s
        push_m = self.xy_m[step + 1] - self.xy_m[step] - coast_m
        return np.asarray(self.xy_m[step] + coast_m * share + push_m * share**2)


class Route:
    """Straight lines at one speed, with a wait at each waypoint."""

    def __init__(
        self, waypoints_m: Sequence[Sequence[float]], speed_m_s: float, waits_s: Sequence[float]
    ) -> None:
        times_s, places_m, time_s = [], [], 0.0
        for number, place_m in enumerate(waypoints_m):
            time_s += math.dist(place_m, waypoints_m[max(number - 1, 0)]) / speed_m_s
            wait_s = waits_s[number] if number < len(waits_s) else 0.0
            times_s += [time_s, time_s + wait_s]
            places_m += [place_m, place_m]
            time_s += wait_s
        self.times_s = np.array(times_s)
        self.places_m = np.array(places_m, dtype=float)
        self.duration_s = time_s

    def at(self, times_s: Floats) -> Floats:
        return np.column_stack([np.interp(times_s, self.times_s, axis) for axis in self.places_m.T])


@dataclass(frozen=True)
class Diverted:
    """Paths that each take over from the one before."""

    starts_s: tuple[float, ...]
    legs: tuple[Path, ...]

    @classmethod
    def of(cls, path: Path, from_s: float, diversion: Path) -> "Diverted":
        so_far = path if isinstance(path, Diverted) else cls((0.0,), (path,))
        return cls((*so_far.starts_s, from_s), (*so_far.legs, diversion))

    @property
    def duration_s(self) -> float:
        return self.legs[0].duration_s

    def at(self, times_s: Floats) -> Floats:
        legs = np.searchsorted(self.starts_s[1:], times_s)
        places_m = np.empty((len(times_s), 2))
        for leg in np.unique(legs).tolist():
            places_m[legs == leg] = self.legs[leg].at(times_s[legs == leg] - self.starts_s[leg])
        return places_m


@dataclass(frozen=True)
class Wander:
    """A target at nearly constant velocity, pushed at random each step."""

    field_m: Field
    max_speed_m_s: float
    push_m_s2: float
    diagonal: bool = False  # position and velocity get separate draws, as in the CSIFP paper
    step_s: float = STEP_S  # shorter steps have stronger pushes, which come to the same in a second

    @property
    def width_m(self) -> float:
        return max(self.field_m[2] - self.field_m[0], self.field_m[3] - self.field_m[1], 1e-3)

    @property
    def step_push_m_s2(self) -> float:
        return self.push_m_s2 * math.sqrt(STEP_S / self.step_s)

    @property
    def cruising_m_s(self) -> float:
        """A speed to start at, from which pushes alone could turn it within the field."""
        return min(
            self.max_speed_m_s / 4, max(math.sqrt(self.push_m_s2 * self.width_m / 2), self.width_m / 100)
        )

    def step_covariance(self) -> Floats:
        """Of one step's noise in position and velocity, along one axis."""
        gain = np.array([self.step_s**2 / 2, self.step_s]) * self.step_push_m_s2
        return np.diag(gain**2) if self.diagonal else np.outer(gain, gain)

    def step_count(self, duration_s: float) -> int:
        return math.ceil(duration_s / self.step_s)

    def pushes(self, steps: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Each step's change of position, beyond coasting, and of velocity."""
        draws = random.normal(0, self.step_push_m_s2, (steps, 2, 2))
        return draws[:, int(self.diagonal)] * self.step_s**2 / 2, draws[:, 0] * self.step_s

    def free(
        self,
        start_m: Floats,
        velocity_m_s: Floats,
        duration_s: float,
        random: np.random.Generator,
        meet_m: Floats | None = None,
    ) -> Steps | None:
        """A path that stays in the field, if one can be drawn; it is at `meet_m` at half time."""
        for _ in range(MAX_DRAWS):
            shifts_m, kicks_m_s = self.pushes(self.step_count(duration_s), random)
            velocity = np.cumsum(np.vstack([velocity_m_s, kicks_m_s]), axis=0)
            xy_m = np.cumsum(np.vstack([start_m, velocity[:-1] * self.step_s + shifts_m]), axis=0)
            if meet_m is not None:
                middle = len(xy_m) // 2
                aim_m_s = (meet_m - xy_m[middle]) / (middle * self.step_s)
                velocity += aim_m_s
                xy_m += np.arange(len(xy_m))[:, None] * self.step_s * aim_m_s
            if (xy_m >= self.field_m[:2]).all() and (xy_m <= self.field_m[2:]).all():
                return Steps(xy_m, velocity, duration_s, self.step_s)
        return None


class _Progress(NamedTuple):
    """All that the rest of a fenced path follows from."""

    place_m: list[float]
    velocity_m_s: list[float]
    leaving_m_s: tuple[float, ...]  # along each axis, the velocity at which a turn under way will end
    random_state: Mapping[str, Any]


class Fenced:
    """A path that keeps under the top speed, and brakes in time to turn back at each edge.

    It is drawn a block at a time, when asked for. Of some other blocks it keeps how they start.
    """

    def __init__(
        self,
        wander: Wander,
        start_m: Floats,
        velocity_m_s: Floats,
        duration_s: float,
        random: np.random.Generator,
    ) -> None:
        self.wander = wander
        self.duration_s = duration_s
        self._random = random
        brake_m_s2 = max(2 * wander.push_m_s2, 4 * float(velocity_m_s @ velocity_m_s) / wander.width_m, 1e-9)
        self._top_m_s = min(wander.max_speed_m_s, math.sqrt(brake_m_s2 * wander.width_m))
        self._brake_m_s = brake_m_s2 * wander.step_s
        velocity_m_s = velocity_m_s * min(1.0, self._top_m_s / (math.hypot(*velocity_m_s) or 1.0))
        self._stride = wander.step_count(duration_s) // (BLOCK_STEPS * KEPT_STARTS) + 1  # in blocks
        self._starts = {
            0: _Progress(start_m.tolist(), velocity_m_s.tolist(), (0.0, 0.0), random.bit_generator.state)
        }
        self._held = self._draw(0)

    def at(self, times_s: Floats) -> Floats:
        last_step = self.wander.step_count(self.duration_s) - 1
        blocks = np.clip(times_s // self.wander.step_s, 0, last_step).astype(np.int64) // BLOCK_STEPS
        places_m = np.empty((len(times_s), 2))
        for block in np.unique(blocks).tolist():
            while self._held.first_step != block * BLOCK_STEPS:
                self._held = self._draw(max(start for start in self._starts if start <= block))
            places_m[blocks == block] = self._held.at(times_s[blocks == block])
        return places_m

    def _draw(self, block: int) -> Steps:
        wander, top_m_s, step_s = self.wander, self._top_m_s, self.wander.step_s
        low_x, low_y, high_x, high_y = wander.field_m
        (x, y), (vx, vy), (leaving_x, leaving_y), self._random.bit_generator.state = self._starts[block]
        states = [(x, y, vx, vy)]
        first_step = block * BLOCK_STEPS
        steps = min(BLOCK_STEPS, wander.step_count(self.duration_s) - first_step)
        shifts_m, kicks_m_s = wander.pushes(steps, self._random)
        pushes = np.hstack([shifts_m - kicks_m_s * step_s / 2, kicks_m_s])
        for extra_x, extra_y, kick_x, kick_y in pushes.tolist():
            new_vx, leaving_x = self._braked(vx, vx + kick_x, leaving_x, x - low_x, high_x - x)
            new_vy, leaving_y = self._braked(vy, vy + kick_y, leaving_y, y - low_y, high_y - y)
            if (speed := math.hypot(new_vx, new_vy)) > top_m_s:
                slowing = top_m_s / speed
                new_vx, new_vy = new_vx * slowing, new_vy * slowing
                leaving_x, leaving_y = leaving_x * slowing, leaving_y * slowing
            x, vx = x + (vx + new_vx) * step_s / 2 + extra_x, new_vx
            y, vy = y + (vy + new_vy) * step_s / 2 + extra_y, new_vy
            if not (low_x <= x <= high_x and low_y <= y <= high_y):
                x, y = min(max(x, low_x), high_x), min(max(y, low_y), high_y)
            states.append((x, y, vx, vy))
        self._starts = {start: kept for start, kept in self._starts.items() if not start % self._stride}
        random_state = self._random.bit_generator.state
        self._starts[block + 1] = _Progress([x, y], [vx, vy], (leaving_x, leaving_y), random_state)
        places_m, velocities_m_s = np.hsplit(np.array(states), 2)
        return Steps(places_m, velocities_m_s, self.duration_s, step_s, first_step)

    def _braked(
        self, before: float, pushed: float, leaving: float, below_m: float, above_m: float
    ) -> tuple[float, float]:
        """Along one axis: the new velocity, and that at which a turn under way will end."""
        brake_m_s = self._brake_m_s
        if not leaving:
            stopping_m = abs(pushed) * self.wander.step_s * (1.5 + abs(pushed) / (2 * brake_m_s))
            if stopping_m > (above_m if pushed > 0 else below_m):
                leaving = -(before if before * pushed > 0 else pushed)
        if not leaving:
            return pushed, leaving
        change = leaving - before
        return before + min(max(change, -brake_m_s), brake_m_s), leaving * (abs(change) > brake_m_s)
