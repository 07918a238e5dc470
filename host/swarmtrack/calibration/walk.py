"""The readings of a recorded walk that a calibration can use, and where the target was for each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..site import Layout, Site
from ..site.recording import Readings, Truth
from ..site.rooms import UNKNOWN

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

LEAST_READINGS = 20
ENOUGH_READINGS = 2000  # of one node
LEAST_MOMENT_S = 0.5
STRETCH_MOMENTS = 20
GUESS_GRID = 33  # points across a sensor's view
GUESS_KEPT = 96
GUESS_READINGS = 24
GUESS_INDEPENDENT = 8  # more readings of one moment than this add no weight
GUESS_TURN = 0.175  # radians: how wrong a heading is taken to be


@dataclass(frozen=True)
class Walk:
    """One entry for each reading. Angles are radians; a part that the sensor does not give is NaN."""

    time_s: Floats
    tag: Indices
    node: Indices
    value: Floats
    bearing: Floats

    @classmethod
    def of(cls, site: Site, layout: Layout, readings: Readings) -> Self:
        """Without those from a masked place."""
        walk = cls(
            readings.time_s, readings.tag, readings.node, readings.value, np.radians(readings.bearing_deg)
        )
        rise_m = layout.z_m[walk.node] - site.motion.height_m
        ground_m = np.sqrt(np.maximum(walk.value**2 - rise_m**2, 0))
        place_m = layout.xy_m[walk.node] + (ground_m * [np.cos(walk.bearing), np.sin(walk.bearing)]).T
        masked = np.zeros(len(walk), bool)
        for mask in site.masks:
            masked |= np.hypot(*(place_m - mask.centre_m).T) < mask.radius_m
        return walk.take(~masked)

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, chosen: Flags | Indices) -> Self:
        return replace(self, **{name: column[chosen] for name, column in vars(self).items()})


def wrap(angle: Floats) -> Floats:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def whereabouts(time_s: Floats, tag: Indices, truth: Truth) -> tuple[Indices, Floats]:
    """The true room and place of each tag at each time; UNKNOWN and NaN where the truth does not say.

    Places are joined by straight lines. Otherwise a row holds until the target's next.
    """
    targets = np.unique(truth.target)
    if len(targets) > 1 and not tag.any():
        raise InputError("the truth has several targets and the readings no tags; record one walker alone")
    is_lone = len(targets) == 1 and not (targets[0] and tag.any())
    if is_lone and len(np.unique(tag)) > 1:
        raise InputError("the readings have several tags; give the truth a column `target` with the walker's")
    room, place_m = np.full(len(tag), UNKNOWN), np.full((len(tag), 2), np.nan)
    for target in targets:
        own, known = is_lone | (tag == target), truth.select(truth.target == target)
        for axis in range(2):
            place_m[own, axis] = np.interp(time_s[own], known.time_s, known.xy_m[:, axis], np.nan, np.nan)
        if known.room is not None:
            last = np.searchsorted(known.time_s, time_s[own], "right") - 1
            has_ended = (time_s[own] > known.time_s[-1]) & np.isfinite(known.xy_m[-1, 0])
            room[own] = np.where((last < 0) | has_ended, UNKNOWN, known.room[last])
            is_held = np.isnan(place_m[own, :1]) & (room[own, None] != UNKNOWN)
            place_m[own] = np.where(is_held, known.xy_m[last], place_m[own])
    return room, place_m


def along_truth(walk: Walk, truth: Truth, layout: Layout) -> tuple[Walk, Floats]:
    """The readings that the truth covers, from the target's own floor, and its place at each."""
    room, place_m = whereabouts(walk.time_s, walk.tag, truth)
    if layout.building is not None:
        place_m[(room >= 0) & (layout.building.room_floors[room.clip(0)] != layout.floor[walk.node])] = np.nan
    covered = np.isfinite(place_m[:, 0])
    if covered.sum() < LEAST_READINGS:
        raise InputError(
            f"the truth covers {covered.sum()} of the {len(walk)} readings, and {LEAST_READINGS} are needed; "
            "do both files count time and name targets alike?"
        )
    return walk.take(covered), place_m[covered]


def cross_checked(site: Site, layout: Layout, walk: Walk) -> Walk:
    """The readings of those moments at which the nodes measured more than it takes to place the target.

    Only ranges and bearings count: a level of unknown scale says too little about the place.
    """
    moment = _moments(site, walk)
    parts = np.array([each.has_range + each.has_bearing for each in site.sensor_table])
    _, firsts = np.unique(moment * len(layout.ids) + walk.node, return_index=True)
    measured = np.bincount(moment[firsts], parts[layout.sensor[walk.node[firsts]]])
    checked = walk.take(measured[moment] > 2)
    if len(checked) < LEAST_READINGS:
        raise InputError(
            "these readings cannot check each other, so give the true path with --truth. Without it two "
            "nodes with range and bearing, or three with either, must see the walker at the same time"
        )
    return checked


def enough_of(site: Site, walk: Walk) -> Walk:
    """Stretches from all over a long walk, until every node has readings enough."""
    stretch = _moments(site, walk) // STRETCH_MOMENTS
    stretches = groups(stretch)
    counts = np.zeros(walk.node.max() + 1, np.int64)
    is_kept = np.zeros(len(stretches), bool)
    for index in np.random.default_rng(0).permutation(len(stretches)):
        nodes = walk.node[stretches[index]]
        if counts[nodes].min() < ENOUGH_READINGS:
            is_kept[index] = True
            np.add.at(counts, nodes, 1)
    return walk.take(is_kept[stretch])


def guess_places(site: Site, layout: Layout, walk: Walk) -> Floats:
    """A rough place for each reading: the likeliest path through a grid around the nodes (Viterbi)."""
    moments = groups(_moments(site, walk))
    candidates, links = [], []
    total, last = np.zeros(1), None
    for group in moments:
        part = walk.take(group[:: 1 + len(group) // GUESS_READINGS])
        points_m, cost, step_m = _candidates(site, layout, part)
        moves = np.zeros((len(points_m), len(total)))
        if last is not None and last.tag[0] == part.tag[0]:
            free_m = step_m + site.motion.max_speed_m_s * (part.time_s[0] - last.time_s[0]) / 2
            moves = 2 * np.log1p(cdist(points_m, candidates[-1], "sqeuclidean") / free_m**2)
        moves += total
        candidates.append(points_m)
        links.append(moves.argmin(axis=1))
        total, last = cost + moves.min(axis=1), part
    place_m = np.empty((len(walk), 2))
    best = total.argmin()
    for group, points_m, link in zip(moments[::-1], candidates[::-1], links[::-1], strict=True):
        place_m[group], best = points_m[best], link[best]
    return place_m


def _moments(site: Site, walk: Walk) -> Indices:
    """Numbers the spans, by tag and time, within which readings count as simultaneous."""
    span = np.floor(walk.time_s / max(site.period_s, LEAST_MOMENT_S) + 0.5).astype(np.int64)
    return np.unique(walk.tag * (span.max(initial=0) + 1) + span, return_inverse=True)[1]


def groups(number: Indices) -> list[Indices]:
    """The indices that have each number, in order."""
    order = np.argsort(number, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(number[order])) + 1)


def _candidates(site: Site, layout: Layout, walk: Walk) -> tuple[Floats, Floats, float]:
    """The likeliest points for one moment's readings, their costs, and the grid's step."""
    sensors = [site.sensor_table[index] for index in layout.sensor[walk.node]]
    reach_m = np.array([sensor.reach_m for sensor in sensors])
    across = np.linspace(-1.1, 1.1, GUESS_GRID) * reach_m.max()
    step_m = float(across[1] - across[0])
    centre_m = np.median(layout.xy_m[walk.node], axis=0)
    x, y, rise, reach, value, bearing, range_sigma = np.array(
        [
            *(layout.xy_m[walk.node] - centre_m).T,
            layout.z_m[walk.node] - site.motion.height_m,
            reach_m,
            walk.value,
            walk.bearing,
            [each.level_sigma if each.has_range else np.nan for each in sensors],
        ],
        np.float32,  # three times as fast, and exact enough
    )[..., None]
    points_m = np.stack(np.meshgrid(across, across)).reshape(2, -1).astype(np.float32)
    dx, dy = points_m[0] - x, points_m[1] - y
    ground_m2 = dx**2 + dy**2 + 1e-9
    distance_m = np.sqrt(ground_m2 + rise**2)
    misfits = [
        (np.maximum(distance_m - reach, 0) / (2 * step_m)) ** 2,
        (value - distance_m) ** 2 / (range_sigma**2 + step_m**2),
        (2 - 2 * np.cos(bearing - np.arctan2(dy, dx))) / (GUESS_TURN**2 + step_m**2 / 4 / ground_m2),
    ]
    cost = np.log1p(np.fmax(misfits, 0)).sum(axis=(0, 1)) * min(1, GUESS_INDEPENDENT / len(walk))
    kept = np.argpartition(cost, GUESS_KEPT)[:GUESS_KEPT]
    return centre_m + points_m.T[kept], cost[kept].astype(float), step_m
