"""From a walk through a site with rooms to a survey: each node's mean signal strength at a number of spots.

Where the truth gives places, a spot is a square of the floor. Where it gives only the room, a spot is a
cluster of like levels, placed where the radio map explains those levels best.
"""

import math
import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import softmax

from ..errors import InputError
from ..limits import MAX_SURVEY_FILE_LINES
from ..schemes.rooms.radio_map import Heard, RadioMap, level_offsets
from ..schemes.rooms.signals import space_of
from ..site import Layout, Site
from ..site.recording import RecordedRun
from ..site.survey import Survey
from .walk import LEAST_READINGS, Floats, Indices, Walk, groups, whereabouts

MOMENT_S = 2.0  # the readings of so long are of one place
SPOT_M = 0.7  # the side of a spot's square, unless the walk is too wide for that
MOST_SPOTS = 800  # the gateway solves a system of this size for each node
CLUSTER_S = 12.0  # spent in a room, for each of its spots
MOST_CLUSTERS = 8
HEARD_SHARE = 0.5  # a node that hears less of a spot than this of the best one's share hears only the peaks
PLACING_ROUNDS = 3
PLACING_SIGMA_DB = 5.0  # of a spot's level about the map's


class _Moments(NamedTuple):
    tag: Indices
    room: Indices
    xy_m: Floats  # NaN where only the room is known
    level: Floats  # a column for each node; NaN where it heard nothing


def make_survey(site: Site, layout: Layout, recorded: RecordedRun) -> Survey:
    moments = _moments(site, layout, recorded)
    law = _RoomLevels(site, layout)
    misfit = moments.level - law.of_rooms(moments.room)
    for tag in np.unique(moments.tag):  # tags differ in power, and a survey has one
        moments.level[moments.tag == tag] -= np.nanmean(misfit[moments.tag == tag]) - np.nanmean(misfit)

    is_placed = np.isfinite(moments.xy_m[:, 0])
    spot = np.empty(len(is_placed), np.int64)
    most_spots = min(MOST_SPOTS, MAX_SURVEY_FILE_LINES // (2 * len(layout.ids)))
    spot[is_placed] = _squares(moments.room[is_placed], moments.xy_m[is_placed], most_spots)
    for room in np.unique(moments.room[~is_placed]):
        own = ~is_placed & (moments.room == room)
        spot[own] = len(spot) + room * MOST_CLUSTERS + _clusters(moments.level[own])
    spots = [_spot(moments, own) for own in groups(spot)]
    survey = Survey(*map(np.array, zip(*spots, strict=True)))
    return law.placed(survey) if site.has_positions else survey


def _moments(site: Site, layout: Layout, recorded: RecordedRun) -> _Moments:
    assert recorded.truth is not None
    walk = Walk.of(site, layout, recorded.readings)
    walk = walk.take(np.array([sensor.is_vague for sensor in site.sensor_table])[layout.sensor[walk.node]])
    room, xy_m = whereabouts(walk.time_s, walk.tag, recorded.truth)
    if (room >= 0).sum() < LEAST_READINGS:
        raise InputError(
            f"the truth gives a room for {(room >= 0).sum()} of the {len(walk)} signal strengths, and "
            f"{LEAST_READINGS} are needed; do both files count time and name targets alike?"
        )
    walk, xy_m, room = walk.take(room >= 0), xy_m[room >= 0], room[room >= 0]
    if site.has_positions:  # a straight line between two rows may pass through a door
        assert layout.building is not None
        entered = layout.building.room_at(xy_m, layout.building.room_floors[room])
        room = np.where(entered >= 0, entered, room)
    keys = np.column_stack([walk.tag, room, walk.time_s // MOMENT_S]).astype(np.int64)
    keys, moment = np.unique(keys, axis=0, return_inverse=True)
    sums, counts = np.zeros((2, len(keys), len(layout.ids)))
    np.add.at(sums, (moment, walk.node), walk.value)
    np.add.at(counts, (moment, walk.node), 1)
    xy_m = np.column_stack([np.bincount(moment, axis) for axis in xy_m.T]) / counts.sum(axis=1, keepdims=True)
    return _Moments(keys[:, 0], keys[:, 1], xy_m, sums / np.where(counts, counts, np.nan))


def _squares(room: Indices, xy_m: Floats, most: int) -> Indices:
    side_m = SPOT_M
    while True:
        keys = np.column_stack([room, (xy_m - xy_m.min(axis=0, initial=np.inf)) // side_m])
        squares, square = np.unique(keys, axis=0, return_inverse=True)
        if len(squares) <= max(most, len(np.unique(room))):
            return square
        side_m *= math.sqrt(2)


def _clusters(level: Floats) -> Indices:
    """By k-means. A node that heard nothing counts as having heard the faintest level."""
    filled = np.nan_to_num(level, nan=np.nanmin(level))
    count = min(math.ceil(len(level) * MOMENT_S / CLUSTER_S), MOST_CLUSTERS, len(np.unique(filled, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # of a cluster that ends up empty, and so is no spot
        return np.asarray(kmeans2(filled, count, minit="++", seed=0)[1])


def _spot(moments: _Moments, own: Indices) -> tuple[int, Floats, float, Floats]:
    """The entries of a `Survey`."""
    counts = np.isfinite(moments.level[own]).sum(axis=0)
    level = np.nansum(moments.level[own], axis=0) / np.where(
        counts >= HEARD_SHARE * counts.max(), counts, np.nan
    )
    return moments.room[own[0]], moments.xy_m[own].mean(axis=0), len(own) * MOMENT_S, level


class _RoomLevels:
    """What the site's radio map expects in each cell."""

    def __init__(self, site: Site, layout: Layout) -> None:
        self._site, self._layout = site, layout
        self._space = space_of(site, layout, Survey.empty(layout))
        self._stated = self._levels(Survey.empty(layout))

    def of_rooms(self, rooms: Indices) -> Floats:
        """The mean over each of these rooms, by the site's law."""
        cells = self._space.cells
        if len(unplaced := np.setdiff1d(rooms, cells.room)):
            name = self._site.rooms[unplaced[0]].name
            raise InputError(f"the truth names the room {name!r}, which has neither corners_m nor a node")
        distinct, which = np.unique(rooms, return_inverse=True)
        return np.array([self._stated[cells.room == room].mean(axis=0) for room in distinct])[which]

    def placed(self, survey: Survey) -> Survey:
        """Spots without a place are put at their posterior means, and the map is fitted again, in turns."""
        cells, expected = self._space.cells, self._stated
        unplaced = np.flatnonzero(np.isnan(survey.xy_m[:, 0]))
        for round_ in range(PLACING_ROUNDS if len(unplaced) else 0):
            if round_:
                expected = self._levels(survey)
            for spot in unplaced:
                own = cells.room == survey.room[spot]
                misfit = survey.level[spot] - expected[own]
                misfit -= np.nanmean(misfit, axis=1, keepdims=True)  # the tag's power
                weights = softmax(-np.nansum(misfit**2, axis=1) / (2 * PLACING_SIGMA_DB**2))
                survey.xy_m[spot] = weights @ cells.xy_m[own]
        return survey

    def _levels(self, survey: Survey) -> Floats:
        """In dBm, a row for each cell. Without shadows, which would hold each spot where it was first put."""
        site, layout = self._site, self._layout
        radio_map = RadioMap(site, self._space, Heard.of_survey(site, layout, survey))
        nodes = np.arange(len(layout.ids))
        return radio_map.law(self._space.cells, nodes[:, None]).T + level_offsets(site, layout)
