"""Draws the targets that a scenario describes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from swarmtrack_emulator.motion import STEP_S, Diverted, Fenced, Path, Route, Wander
from swarmtrack_emulator.nearby import Floats, Indices
from swarmtrack_emulator.routine import Walk

from ..errors import InputError
from ..limits import MAX_FREE_PLACES, MAX_SIMULATED_PLACES
from ..plugins import load_plugin
from ..site.layout import Layout
from ..site.model import Site
from ..site.recording import Truth
from ..site.rooms import UNKNOWN
from ..site.targets import Target
from .streams import Stream

if TYPE_CHECKING:
    from ..site.building import Building
    from .people import People

DEFAULT_DURATION_S = 60.0
DEFAULT_ROUTINE_S = 600.0  # among rooms, where people mostly keep still
MOST_STEPS_A_PERIOD = 60  # of a wandering path
PLACE_DECIMALS = 4
MAX_STARTS = 20
INSTANT_S = 1e-5


@dataclass(frozen=True)
class Mover:
    name: int  # in the truth: its tag where it has one, 0 where it is alone and anonymous
    tag: int
    enter_s: float
    leave_s: float
    path: Path
    wander: Wander  # its process noise
    ground_floor: int = 0  # where a path that knows no floors stays

    def floors(self, since_s: Floats) -> Indices:
        path = self.path
        legs = zip(path.starts_s, path.legs, strict=True) if isinstance(path, Diverted) else [(0.0, path)]
        floors = np.full(len(since_s), self.ground_floor)
        for start_s, leg in legs:
            if isinstance(leg, Walk):
                floors = np.where(since_s >= start_s, leg.floor_at(since_s - start_s), floors)
        return floors


def people_of(site: Site, layout: Layout) -> "People | None":
    """None where there are no walls to keep to."""
    if layout.building is None or not layout.building.is_drawn.any():
        return None
    from .people import People  # shapely and scipy are slow to import

    return People(site, layout)


def planned_size(site: Site) -> tuple[float, float]:
    """Before any path is drawn: the targets' periods added up, and the periods of the run."""
    tables, step_s = site.target_tables, _step_s(site)
    present_s = sum(table.count * _duration_s(table, site) for table in tables)
    run_s = max(table.enter_s + _duration_s(table, site) for table in tables)
    if (places := max(present_s, run_s) / site.period_s) > MAX_SIMULATED_PLACES:
        raise InputError(
            f"target.count and target.duration_s ask for {places:,.0f} places; "
            f"a run has at most {MAX_SIMULATED_PLACES:,}"
        )
    free_s = sum(table.count * _duration_s(table, site) for table in tables if _is_free(table))
    if (places := free_s / step_s) > MAX_FREE_PLACES:
        raise InputError(
            f"target.free_s and target.meet_within_m ask for {places:,.0f} places, and allow at most "
            f"{MAX_FREE_PLACES:,}; set target.duration_s alone, for targets that turn back at the edges"
        )
    return present_s / site.period_s, run_s / site.period_s


def draw_targets(site: Site, layout: Layout, seed: int) -> tuple[list[Mover], float]:
    """The targets, and the length of the run."""
    tables = site.target_tables
    tags = [table.tag + n if table.tag else 0 for table in tables for n in range(table.count)]
    if len(set(tags) - {0}) < np.count_nonzero(tags):
        raise InputError("targets: two targets have the same tag")
    next_name = max(tags, default=0) + (len(tags) > 1)
    movers, people = [], people_of(site, layout)
    for number, table in enumerate([each for each in tables for _ in range(each.count)]):
        push_m_s2 = (
            math.sqrt(site.motion.noise_m2_s3 / STEP_S) if table.push_m_s2 is None else table.push_m_s2
        )
        wander = Wander(
            layout.field_m,
            site.motion.max_speed_m_s,
            push_m_s2,
            table.noise == "diagonal",
            _step_s(site),
        )
        random = Stream.TARGETS.random(seed if table.seed is None else table.seed, number)
        path: Path
        if people and table.model is None:
            path = people.path(table, _duration_s(table, site), random)
        else:
            path = _path(table, site, layout, wander, random)
        leave_s = table.enter_s + (table.duration_s or path.duration_s)
        movers.append(
            Mover(
                tags[number] or next_name,
                tags[number],
                table.enter_s,
                leave_s,
                path,
                wander,
                layout.ground_floor,
            )
        )
        next_name += not tags[number]
    empty_s = [table.enter_s + _duration_s(table, site) for table in tables if not table.count]
    return movers, max([mover.leave_s for mover in movers] + empty_s)


def periods_within(period_s: float, from_s: float, until_s: float) -> range:
    """The numbers of the periods that start in a span, its ends included."""
    return range(math.ceil(from_s / period_s - 1e-6), math.floor(until_s / period_s + 1e-6) + 1)


def period_times(period_s: float, from_s: float, until_s: float, among: range) -> NDArray[np.float64]:
    """The times of those periods that are in a span, its ends included."""
    own = periods_within(period_s, from_s, until_s)
    periods = np.arange(max(own.start, among.start), min(own.stop, among.stop))
    return np.asarray(periods * period_s, float).round(6)


def in_parts(periods: range, size: int) -> Iterator[range]:
    return (periods[start : start + size] for start in range(0, len(periods), size))


def edges_s(period_s: float, periods: range) -> tuple[float, float]:
    """Midway to the periods before and after, so that no rounding moves a time across."""
    return (periods.start - 0.5) * period_s, (periods.stop - 0.5) * period_s


def true_places(
    movers: list[Mover], period_s: float, periods: range, building: "Building | None" = None
) -> Truth:
    times_s, names, places_m = [np.empty(0)], [np.empty(0, np.int64)], [np.empty((0, 2))]
    floors = [np.empty(0, np.int64)]
    for mover in movers:
        if not len(own_s := period_times(period_s, mover.enter_s, mover.leave_s, periods)):
            continue
        times_s.append(own_s)
        names.append(np.full(len(own_s), mover.name))
        places_m.append(mover.path.at(own_s - mover.enter_s).round(PLACE_DECIMALS))
        floors.append(mover.floors(own_s - mover.enter_s))
    time_s = np.concatenate(times_s)
    order = np.argsort(time_s, kind="stable")
    target, xy_m, floor = np.concatenate(names), np.concatenate(places_m), np.concatenate(floors)
    if building is None:
        return Truth(time_s, target, xy_m).select(order)
    room = building.room_at(xy_m, floor) if building.is_drawn.any() else np.full(len(floor), UNKNOWN)
    return Truth(time_s, target, xy_m, room, floor).select(order)


def true_velocities_m_s(movers: list[Mover], truth: Truth) -> NDArray[np.float64]:
    """A row for each of the truth's; NaN for a target that was not simulated."""
    velocities_m_s = np.full_like(truth.xy_m, np.nan)
    for mover in movers:
        own = truth.target == mover.name
        since_s = truth.time_s[own] - mover.enter_s
        here_m, next_m = np.split(mover.path.at(np.concatenate([since_s, since_s + INSTANT_S])), 2)
        velocities_m_s[own] = (next_m - here_m) / INSTANT_S
    return velocities_m_s


def _step_s(site: Site) -> float:
    return min(site.period_s, max(STEP_S, site.period_s / MOST_STEPS_A_PERIOD))


def _duration_s(table: Target, site: Site) -> float:
    if table.waypoints_m and not table.duration_s:
        return Route(table.waypoints_m, table.speed_m_s or 1, table.waits_s).duration_s
    default_s = DEFAULT_ROUTINE_S if site.rooms else DEFAULT_DURATION_S
    return table.duration_s or table.free_s or max(default_s, 30 * site.period_s)


def _is_free(table: Target) -> bool:
    """Whether its path is drawn whole, again and again until one stays in the field."""
    if table.model is not None or table.waypoints_m:
        return False
    return table.meet_within_m is not None or bool(table.free_s and not table.duration_s)


def _path(table: Target, site: Site, layout: Layout, wander: Wander, random: np.random.Generator) -> Path:
    if table.model is not None:
        drawn: Path = load_plugin(table.model, "path").path(table, site, layout, random)
        return drawn
    if table.waypoints_m:
        return Route(table.waypoints_m, table.speed_m_s or 1, table.waits_s)
    duration_s = _duration_s(table, site)
    low_m, high_m = np.reshape(layout.field_m, (2, 2))
    placed = table.start_m is not None and table.count == 1
    if placed and not ((low_m <= table.start_m) & (table.start_m <= high_m)).all():
        raise InputError(
            f"target.start_m lies outside the field, which spans {low_m.tolist()} to {high_m.tolist()}"
        )
    speed_m_s = math.hypot(*table.velocity_m_s) if table.velocity_m_s else wander.cruising_m_s
    for _ in range(1 if placed else MAX_STARTS):
        start_m = np.array(table.start_m if placed else random.uniform(low_m, high_m), float)
        velocity_m_s = speed_m_s * _direction(random)
        if table.velocity_m_s and table.count == 1:
            velocity_m_s = np.array(table.velocity_m_s, float)
        if not _is_free(table):
            return Fenced(wander, start_m, velocity_m_s, duration_s, random)
        meet_m = None
        if table.meet_within_m is not None:
            aside_m = table.meet_within_m * math.sqrt(random.random()) * _direction(random)
            meet_m = (low_m + high_m) / 2 + aside_m
        path = wander.free(start_m, velocity_m_s, duration_s, random, meet_m)
        if path is not None:
            return path
    raise InputError(
        f"no path of {duration_s:g} s stays in the field; "
        "set target.duration_s, without target.meet_within_m, for a target that turns back at the edges"
    )


def _direction(random: np.random.Generator) -> NDArray[np.float64]:
    angle = random.uniform(0, math.tau)
    return np.array([math.cos(angle), math.sin(angle)])
