"""How well the gateway's filter follows a recorded walk, with no network between."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ..schemes import find_scheme
from ..schemes.central.tracker import CentralTracker
from ..site import Layout, Site
from ..site.recording import RecordedRun
from ..site.rooms import OUTSIDE, UNKNOWN
from ..site.survey import Survey
from ..tracking.rows import Row
from ..wire.format import WireFormat
from ..wire.units import angle
from .walk import Walk, whereabouts

SETTLE_S = 5.0  # left out at the start
MOST_PERIODS = 3600  # with readings; so many show the error, and more would keep the user waiting


class Accuracy(NamedTuple):
    """A figure is None where the truth cannot give it."""

    rmse_m: float | None = None
    right_room: float | None = None  # a share of the rows


def accuracy(
    site: Site, layout: Layout, recorded: RecordedRun, survey: Survey, learnt: Any = None
) -> Accuracy:
    """By the filter of `rooms` where that is the site's scheme, and otherwise by that of `central`.

    `learnt` is what a gateway has kept of the nodes' links.
    """
    if recorded.truth is None:
        return Accuracy()
    found = _rows(site, layout, recorded, survey, learnt)
    if recorded.readings.tag.any():
        found = [(time_s, row) for time_s, row in found if row.tagged]
    if not found:
        return Accuracy()
    tags = np.array([row.target if row.tagged else 0 for _, row in found])
    room, xy_m = whereabouts(np.array([time_s for time_s, _ in found]), tags, recorded.truth)
    squares_m2 = ((xy_m - [(row.x, row.y) for _, row in found]) ** 2).sum(axis=1)
    rooms = {room.name: index for index, room in enumerate(site.rooms)}
    is_right = (room == [rooms.get(row.room or "", OUTSIDE) for _, row in found])[room != UNKNOWN]
    return Accuracy(
        math.sqrt(np.nanmean(squares_m2)) if np.isfinite(squares_m2).any() else None,
        float(is_right.mean()) if len(is_right) and find_scheme(site).knows_rooms else None,
    )


def _rows(
    site: Site, layout: Layout, recorded: RecordedRun, survey: Survey, learnt: Any
) -> list[tuple[float, Row]]:
    """Each with its time, for the periods that have readings."""
    from ..schemes.rooms.tracker import RoomsTracker  # slow to import, and a walk without truth does without

    units, knows_rooms = WireFormat.of(site, layout), bool(site.rooms) and find_scheme(site).knows_rooms
    tracker = (
        RoomsTracker(site, layout, units, survey) if knows_rooms else CentralTracker(site, layout, units, 0)
    )
    if learnt and isinstance(tracker, RoomsTracker):
        tracker.recall(learnt)
    walk, by_period = Walk.of(site, layout, recorded.readings), defaultdict(list)
    for time_s, tag, node, value, bearing in zip(
        *(column.tolist() for column in vars(walk).values()), strict=True
    ):
        sensor, level = site.sensor_table[layout.sensor[node]], 0
        if sensor.has_level:  # as the node's mount corrects it
            value -= layout.bias[node]
            rise_m = layout.z_m[node] - site.motion.height_m
            if rise_m and not (knows_rooms and sensor.is_vague):
                slant_m = tracker.inbox.nodes[layout.ids[node]][0].distance_m(value)
                value = float(sensor.level(math.sqrt(max(slant_m**2 - rise_m**2, units.unit_m**2))))
            level = units.sensors[layout.sensor[node]].level(value)
        reading = (
            round(time_s * 1000),
            tag,
            level,
            angle(math.degrees(bearing)) if sensor.has_bearing else 0,
        )
        by_period[math.ceil(reading[0] / site.period_ms)].append((int(layout.ids[node]), reading))

    found, periods = [], sorted(by_period)[:MOST_PERIODS]
    for period, following in zip(periods, [*periods[1:], math.inf], strict=True):
        for node, reading in by_period[period]:
            tracker.inbox.add(node, 0, [reading], period)
        rows = tracker.rows(period)
        if (period - periods[0]) * site.period_s >= SETTLE_S:
            found += [(period * site.period_s, row) for row in rows]
        for silent in range(period + 1, int(min(following, period + 2 * SETTLE_S / site.period_s))):
            tracker.rows(silent)
    return found
