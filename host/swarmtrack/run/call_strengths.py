"""How strong a tag's call is at each node."""

import numpy as np

from swarmtrack_emulator.nearby import Floats, Indices
from swarmtrack_emulator.sensing import Samples

from .rows import as_readings
from .targets import Mover
from .world import World

HELD_PERIODS = 64  # of the world's readings, which are read from their spool in one piece


class CallStrengths:
    def __init__(self, world: World, period_s: float) -> None:
        self._world = world
        self._period_s = period_s
        self._movers = {mover.tag: mover for mover in world.movers}
        self._held = as_readings(world.reading_rows.rows(0, 0))
        self._held_until_s = -np.inf

    def of(self, tag: int, time_s: float) -> dict[int, float]:
        """By the index of each node that can sense the tag. Calls come in order of time."""
        readings = self._nearest(tag, time_s)
        drawn = _by_node(readings.node, readings.value)
        if not drawn or tag not in self._movers:  # a recorded strength is that of the call itself
            return drawn
        drawn_s = float(readings.time_s[0])
        earlier = self._nearest(tag, drawn_s - self._period_s)
        # A stuck sensor repeats itself wherever the tag goes.
        stuck = dict(drawn.items() & _by_node(earlier.node, earlier.value).items())
        moved = self._moved(drawn, self._movers[tag], drawn_s, time_s)
        return {node: stuck.get(node, strength) for node, strength in moved.items()}

    def _nearest(self, tag: int, time_s: float) -> Samples:
        """The tag's readings of the nearest moment, if there is one within half a period."""
        half_s = self._period_s / 2
        if time_s + half_s > self._held_until_s:
            self._held_until_s = (
                time_s + half_s + min(HELD_PERIODS, self._world.span_periods) * self._period_s
            )
            from_s = time_s - 2 * self._period_s - half_s  # the moment before is asked for too
            self._held = as_readings(self._world.reading_rows.between(from_s, self._held_until_s))
        first, end = self._held.time_s.searchsorted([time_s - half_s, time_s + half_s])
        rows = first + (self._held.tag[first:end] == tag).nonzero()[0]
        apart_s = np.abs(self._held.time_s[rows] - time_s)
        return self._held.take(rows[apart_s == apart_s.min(initial=half_s)])

    def _moved(
        self, drawn: dict[int, float], mover: Mover, drawn_s: float, call_s: float
    ) -> dict[int, float]:
        """The same errors, on the law's level at the place of the call; none where that is out of reach."""
        since_s = np.clip([drawn_s, call_s], mover.enter_s, mover.leave_s) - mover.enter_s
        places_m, floors = mover.path.at(since_s), mover.floors(since_s)
        moved: dict[int, float] = {}
        for group in self._world.sensors:
            if group.model.level is None:
                continue
            point, node, _, distance_m = group.sight(places_m, floors)
            level = group.model.level(distance_m)
            then, now = (_by_node(node[point == place], level[point == place]) for place in (0, 1))
            nodes = np.array([index for index in drawn if index in then and index in now], np.int64)
            values = np.array([drawn[index] + now[index] - then[index] for index in nodes.tolist()])
            moved |= _by_node(nodes, group.model.rounded(values, np.empty(0))[0])
        return moved


def _by_node(nodes: Indices, values: Floats) -> dict[int, float]:
    return dict(zip(nodes.tolist(), values.tolist(), strict=True))
