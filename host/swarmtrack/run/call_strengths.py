"""How strong a tag's call is at each node.

The world's readings are drawn at a period's start, and a call comes a little earlier. It has the same errors,
on the law's level at the place of the call.
"""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np

from swarmtrack_emulator.nearby import Floats, Indices
from swarmtrack_emulator.sensing import Samples, Sensors

from .rows import as_readings
from .targets import Mover
from .world import World

HELD_PERIODS = 256  # of the world's readings, which are read from their spool in one piece
KNOTS_A_PERIOD = 4  # between which the level is interpolated; a target moves little in so short a time
_KNOTS = range(-KNOTS_A_PERIOD // 2, KNOTS_A_PERIOD // 2 + 1)  # about a moment


class CallStrengths:
    def __init__(self, world: World, period_s: float) -> None:
        self._world = world
        self._period_s = period_s
        self._movers = {mover.tag: mover for mover in world.movers}
        self._held = as_readings(world.reading_rows.rows(0, 0))
        self._held_until_s = -np.inf
        self._by_tag: dict[int, _TagReadings] = {}

    def of(self, tag: int, time_s: float) -> dict[int, float]:
        """By the index of each node that can sense the tag. Calls come in order of time."""
        world, period_s = self._world, self._period_s
        if time_s + period_s / 2 > self._held_until_s:
            self._held_until_s = time_s + (0.5 + min(HELD_PERIODS, world.span_periods)) * period_s
            from_s = time_s - 2.5 * period_s  # the moment before is asked for too
            self._held = as_readings(world.reading_rows.between(from_s, self._held_until_s))
            self._by_tag = {}
        if tag not in self._by_tag:
            own = self._held.take((self._held.tag == tag).nonzero()[0])
            self._by_tag[tag] = _TagReadings(own, self._movers.get(tag), world.sensors, period_s)
        return self._by_tag[tag].at(time_s)


class _TagReadings:
    """One tag's readings of some periods. A moment is a time at which there are any."""

    def __init__(
        self, readings: Samples, mover: Mover | None, groups: list[Sensors], period_s: float
    ) -> None:
        self._readings, self._mover, self._period_s = readings, mover, period_s
        self._groups = [group for group in groups if group.model.level is not None]
        self._times_s, firsts, self._moment = np.unique(
            readings.time_s, return_index=True, return_inverse=True
        )
        self._moments_s: list[float] = self._times_s.tolist()
        self._firsts: list[int] = [*firsts.tolist(), len(readings.node)]
        self._nodes: list[int] = readings.node.tolist()
        self._values: list[float] = readings.value.tolist()
        self._knots: dict[int, list[float]] = {}
        self._models = {
            node: group.model for group in self._groups for node in set(self._nodes) & {*group.nodes}
        }

    def at(self, time_s: float) -> dict[int, float]:
        rows = self._nearest(time_s)
        drawn = self._by_node(rows)
        if not drawn or self._mover is None:  # a recorded strength is that of the call itself
            return drawn
        drawn_s = self._readings.time_s.item(rows.start)
        earlier = self._by_node(self._nearest(drawn_s - self._period_s))
        later = KNOTS_A_PERIOD * (time_s - drawn_s) / self._period_s
        knot = max(_KNOTS[0], min(math.floor(later), _KNOTS[-2]))
        share = later - knot
        moved = {}
        for node, before, after in zip(
            self._nodes[rows], self._at_knot(knot)[rows], self._at_knot(knot + 1)[rows], strict=True
        ):
            strength = before + share * (after - before)
            if not math.isnan(strength):
                is_stuck = drawn[node] == earlier.get(node)  # it repeats itself wherever the tag goes
                moved[node] = drawn[node] if is_stuck else self._models[node].rounded_level(strength)
        return moved

    def _by_node(self, rows: slice) -> dict[int, float]:
        return dict(zip(self._nodes[rows], self._values[rows], strict=True))

    def _nearest(self, time_s: float) -> slice:
        """The rows of the nearest moment, if there is one within half a period."""
        moments_s, half_s = self._moments_s, self._period_s / 2
        near = range(bisect_left(moments_s, time_s - half_s), bisect_left(moments_s, time_s + half_s))
        if not near:
            return slice(0, 0)
        moment = min(near, key=lambda each: abs(moments_s[each] - time_s))
        return slice(self._firsts[moment], self._firsts[moment + 1])

    def _at_knot(self, knot: int) -> list[float]:
        """Each reading, had it been taken so many knots later."""
        if knot not in self._knots:
            self._knots[knot] = (self._errors + self._law(knot)).tolist()
        return self._knots[knot]

    @cached_property
    def _errors(self) -> Floats:
        return self._readings.value - self._law(0)

    @cached_property
    def _places(self) -> tuple[Floats, Indices]:
        """With the floors, by moment and then knot. A long path is drawn anew each time that it is asked."""
        mover = self._mover
        assert mover is not None
        times_s = (self._times_s[:, None] + np.array(_KNOTS) * self._period_s / KNOTS_A_PERIOD).ravel()
        since_s = np.clip(times_s, mover.enter_s, mover.leave_s) - mover.enter_s
        return mover.path.at(since_s), mover.floors(since_s)

    def _law(self, knot: int) -> Floats:
        """Each reading's noiseless level; NaN where its node cannot sense the tag then."""
        nodes = self._readings.node
        own = slice(_KNOTS.index(knot), None, len(_KNOTS))
        places_m, floors = self._places[0][own], self._places[1][own]
        levels = np.full(len(nodes), np.nan)
        for group in self._groups:
            assert group.model.level is not None
            seen = group.sight(places_m, floors)
            _, rows, sightings = np.intersect1d(
                _keys(self._moment, nodes), _keys(seen.point, seen.node), return_indices=True
            )
            levels[rows] = group.model.level(seen.distance_m[sightings])
        return levels


def _keys(moments: Indices, nodes: Indices) -> Indices:
    return moments << 32 | nodes
