"""Holds the rooms that a run named against the truth, beside those of the strongest node's rule."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..site import Layout, Site
from ..site.rooms import OUTSIDE, UNKNOWN
from .rows import as_readings
from .spool import Spool
from .targets import edges_s, in_parts
from .true_places import WINDOW_PERIODS, TruePlaces
from .world import World

STAY_S = 10  # a shorter stay is passing through, and a shorter halt is not keeping still
STILL_M_S = 0.1
SMOOTHING = 0.2  # the weight of a new reading, in the strongest node's rule
FORGET_S = 10  # that rule drops a node that has not heard the tag for so long
HOUR_S = 3600

Named = dict[tuple[int, int], int]  # the room, by period and target


def followed_targets(places: TruePlaces, world: World) -> dict[int, int | None]:
    """The id that answers for each true target: its tag, or None for any where it is alone."""
    tags = set(world.tags.tolist()) - {0}
    if len(places.targets) == 1 and places.targets[0] not in tags:
        return {places.targets[0]: None}
    return {target: target for target in places.targets if target in tags}


def named_rooms(rows: Iterable[tuple[float, float, float]], period_s: float, is_lone: bool) -> Named:
    """From rows of time, target and room. For a lone target, the lowest id that is present answers."""
    named: Named = {}
    for time_s, target, room in sorted(rows):
        key = (round(time_s / period_s), 0 if is_lone else int(target))
        if named.get(key, OUTSIDE) == OUTSIDE:
            named[key] = int(room)
    return named


def score_rooms(site: Site, layout: Layout, world: World, found: Spool) -> dict[str, Any] | None:
    """`found` has the rows of `RoomLog`. None where the truth gives no room."""
    if world.truth_rows is None:
        return None
    period_s, places = site.period_s, TruePlaces(world.truth_rows, site.period_s)
    followed, rule = followed_targets(places, world), _StrongestNode(site, layout, world)
    is_lone = None in followed.values()
    tallies: list[dict[int, _Tally]] = [defaultdict(lambda: _Tally(period_s)) for _ in range(2)]
    for periods in in_parts(places.periods, WINDOW_PERIODS):
        rivals = (found.between(*edges_s(period_s, periods)).tolist(), rule.rows(periods))
        true = places.during(periods)
        true = true.select(true.settled & (true.room != UNKNOWN) & np.isin(true.target, list(followed)))
        for rows, own in zip(rivals, tallies, strict=True):
            named = named_rooms(rows, period_s, is_lone)
            columns = (true.period, true.target, true.room, true.xy_m)
            for period, target, room, xy_m in zip(*(column.tolist() for column in columns), strict=True):
                own[target].add(room, xy_m, named.get((period, followed[target] or 0), OUTSIDE))
    if not tallies[0]:
        return None
    figures = _figures(list(tallies[0].values()))
    figures["true_changes"] = sum(tally.true_changes for tally in tallies[0].values())
    figures["still_s"] = sum(tally.still_periods for tally in tallies[0].values()) * period_s
    if rule.is_possible:
        figures["strongest_node"] = _figures(list(tallies[1].values()))
    return figures


def is_right(true_room: int, named_room: int) -> bool:
    """Someone outside may be away, or present in no room."""
    return max(named_room, OUTSIDE) == true_room


@dataclass
class _Tally:
    """Takes one target's periods in order."""

    period_s: float
    periods: int = 0
    right: int = 0
    changes: int = 0
    true_changes: int = 0
    still_periods: int = 0
    false_changes: int = 0
    delays_s: list[float] = field(default_factory=list)  # infinite for a stay that was never named
    _last: tuple[int, list[float], int] | None = None
    _stayed_s: float = 0
    _rested_s: float = 0
    _delay_s: float = math.inf  # of the present stay

    def add(self, true_room: int, xy_m: list[float], named_room: int) -> None:
        named_room = max(named_room, OUTSIDE)
        last_room, last_m, last_named = self._last or (true_room, xy_m, named_room)
        if true_room != last_room:
            self.delays_s += self.open_delay_s()
            self.true_changes += 1
            self._stayed_s, self._rested_s, self._delay_s = 0, 0, math.inf
        self._last = (true_room, xy_m, named_room)
        if math.dist(xy_m, last_m) > STILL_M_S * self.period_s:
            self._rested_s = 0
        arrives = named_room == true_room and math.isinf(self._delay_s)
        if arrives:
            self._delay_s = self._stayed_s
        self.periods += 1
        self.right += named_room == true_room
        self.changes += named_room != last_named
        if self._rested_s >= STAY_S and true_room != OUTSIDE:
            self.still_periods += 1
            self.false_changes += named_room != last_named and not arrives
        self._stayed_s += self.period_s
        self._rested_s += self.period_s

    def open_delay_s(self) -> list[float]:
        """That of the present stay, if it counts. The first stay follows no change."""
        is_indoors = self._last is not None and self._last[0] != OUTSIDE
        return [self._delay_s] if self.true_changes and is_indoors and self._stayed_s >= STAY_S else []


def _figures(tallies: list[_Tally]) -> dict[str, Any]:
    still_h = sum(tally.still_periods * tally.period_s for tally in tallies) / HOUR_S
    delays_s = [delay_s for tally in tallies for delay_s in tally.delays_s + tally.open_delay_s()]
    median_s = statistics.median(delays_s or [math.inf])
    return {
        "right": sum(tally.right for tally in tallies) / sum(tally.periods for tally in tallies),
        "changes": sum(tally.changes for tally in tallies),
        "false_changes_an_hour": sum(tally.false_changes for tally in tallies) / still_h if still_h else None,
        "median_delay_s": median_s if math.isfinite(median_s) else None,
    }


class _StrongestNode:
    """The rule of most home trackers: the room of the node whose smoothed signal is strongest."""

    def __init__(self, site: Site, layout: Layout, world: World) -> None:
        self._site = site
        self._readings = world.reading_rows
        self._rooms = layout.room.tolist()
        self._counts = np.array([sensor.hears_through_walls for sensor in site.sensor_table])[layout.sensor]
        self._counts &= layout.room != UNKNOWN
        self.is_possible = bool(self._counts[1:].any())
        self._heard: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)  # level and time, by node
        self._taken = 0

    def rows(self, periods: range) -> Iterator[tuple[float, float, float]]:
        """As `RoomLog`'s. Called for each span in turn."""
        period_s = self._site.period_s
        for time_s in (round(period * period_s, 6) for period in periods):
            self._hear_until(time_s)
            for tag, heard in self._heard.items():
                if time_s - max(heard_s for _, heard_s in heard.values()) < self._site.presence.away_s:
                    yield time_s, tag, self._rooms[max(heard.items(), key=lambda node: node[1][0])[0]]

    def _hear_until(self, until_s: float) -> None:
        first, self._taken = self._taken, self._readings.count_until(until_s)
        readings = as_readings(self._readings.rows(first, self._taken))
        columns = (column[self._counts[readings.node]].tolist() for column in readings)
        for time_s, node, tag, value, _ in zip(*columns, strict=True):
            heard = {other: own for other, own in self._heard[tag].items() if time_s - own[1] < FORGET_S}
            level = heard.get(node, (value,))[0]
            self._heard[tag] = heard | {node: (level + SMOOTHING * (value - level), time_s)}
