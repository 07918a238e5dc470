"""Which places the sensors see, and how well a target could be placed there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from swarmtrack_emulator.nearby import Indices

from ..run.sensor_models import site_sensors
from ..site import Layout, Site
from ..site.rooms import OUTSIDE
from .ambiguity import find_mirrors
from .credit import Asking, Views, anonymous_beside_tags, as_used

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

LEAST_CELLS, MOST_CELLS = 120**2, 400**2
CELLS_PER_REACH = 8
CHUNK_PAIRS = 1 << 20  # of a cell and a node, held in memory at once
SMALLEST_PATCH_SHARE = 0.001
LEAST_AMBIGUOUS_SHARE = 0.005  # of the field; a track crosses less without losing its side
# A mirror within a walker's stride, or as little on a small site, adds to the error but is not named.
HARMLESS_MIRROR_M, HARMLESS_MIRROR_REACHES = 1, 0.1
# What a reading gives toward a position. Two distances fall short, since they leave a mirror image.
LEVEL_SHARES, BEARING_SHARES, SHARES_OF_A_FIX = 2, 3, 5


class Patch(NamedTuple):
    place_m: tuple[float, float]  # its innermost point
    cell: tuple[int, int]  # the row and column of that
    area_m2: float


@dataclass(frozen=True)
class Coverage:
    """Of one floor. Arrays have a row of cells for each y."""

    floor: int
    counts: Flags  # the cells in rooms, or all where no room has corners
    field_m: tuple[float, float, float, float]
    in_view: NDArray[np.int64]  # how many nodes see the cell, of those whose kind of reading is credited
    typical_readings: int  # the median number of nodes of any kind that see a place, where any does
    error_m: Floats  # NaN where the readings fix no position
    mirror_m: Floats  # the x and y of a distant place that reads the same; NaN where there is none
    masked: Flags
    idle_nodes: NDArray[np.int64]  # indices of those that see no part of the field

    @property
    def blind(self) -> Flags:
        return np.asarray((self.in_view == 0) & ~self.masked & self.counts)

    @property
    def unfixed(self) -> Flags:
        """Seen, but with too few measurements for a position."""
        return np.asarray((self.in_view > 0) & np.isnan(self.error_m))

    @property
    def ambiguous(self) -> Flags:
        return np.asarray(np.isfinite(self.mirror_m[..., 0]))

    def mirror_pair(self) -> tuple[tuple[float, float], tuple[float, float]] | None:
        """A place deep in the largest ambiguous patch, and its mirror. None if there are only slivers."""
        if self.ambiguous.sum() / max(1, self.counts.sum()) < LEAST_AMBIGUOUS_SHARE:
            return None
        patch = self.patches(self.ambiguous)[0]
        return patch.place_m, tuple(self.mirror_m[patch.cell].tolist())

    def patches(self, cells: Flags) -> list[Patch]:
        """The connected parts, largest first, leaving out slivers unless there is nothing else."""
        x0, y0, x1, y1 = self.field_m
        width_m, height_m = (x1 - x0) / cells.shape[1], (y1 - y0) / cells.shape[0]
        labels, count = ndimage.label(cells)
        sizes = np.bincount(labels.ravel(), minlength=count + 1)[1:]
        order = np.argsort(-sizes, kind="stable")
        order = order[: max(1, (sizes >= SMALLEST_PATCH_SHARE * cells.size).sum())]
        depth = ndimage.distance_transform_edt(np.pad(cells, 1))[1:-1, 1:-1]
        innermost = [_middle_of_deepest(depth * (labels == label)) for label in order + 1]
        return [
            Patch(
                (x0 + (column + 0.5) * width_m, y0 + (row + 0.5) * height_m),
                (row, column),
                size * width_m * height_m,
            )
            for (row, column), size in zip(innermost, sizes[order].tolist(), strict=True)
        ]


def _middle_of_deepest(depth: Floats) -> tuple[int, int]:
    """Many cells tie, and scipy's choice among them differs between processors."""
    deepest = np.argwhere(depth == depth.max())
    row, column = deepest[len(deepest) // 2].tolist()
    return row, column


def survey_floors(site: Site, layout: Layout) -> list[Coverage]:
    """From the top floor down."""
    floors = layout.building.drawn_floors if layout.building else []
    return [_survey_floor(site, layout, floor) for floor in floors or [layout.ground_floor]]


def _survey_floor(site: Site, layout: Layout, floor: int) -> Coverage:
    building = layout.building if layout.building and layout.building.drawn_floors else None
    field_m = layout.field_m if building else _field_m(site, layout)
    room_at = partial(building.room_at, floor=floor) if building else None
    points_m, shape = _cells(field_m, min(sensor.reach_m for sensor in site.sensor_table))
    masked = np.zeros(len(points_m), bool)
    counts = building.room_at(points_m, floor) != OUTSIDE if building else ~masked
    for mask in site.masks:
        masked |= np.hypot(*(points_m - mask.centre_m).T) < mask.radius_m

    groups = [as_used(group, site, floor) for group in site_sensors(site, layout)]
    uncredited = anonymous_beside_tags(site, layout)
    reading, in_view = np.zeros((2, len(points_m)), np.int64)
    error_m, mirror_m = np.empty(len(points_m)), np.empty_like(points_m)
    sees = np.zeros(len(layout.ids), bool)
    step = _cells_at_once(site, layout)
    for cells in (slice(start, start + step) for start in range(0, len(points_m), step)):
        places_m, views = points_m[cells], []
        for key, sensor, group in zip(site.sensor_keys, site.sensor_table, groups, strict=True):
            seen = group.sight(places_m)
            seen = seen.take(counts[cells][seen.point])
            if sensor.locates:
                seen = seen.take(~masked[cells][seen.point])
            sees[seen.node] = True
            seen_by = np.bincount(seen.point, minlength=len(places_m))
            reading[cells] += seen_by
            if key not in uncredited:
                in_view[cells] += seen_by
                views.append((group, seen))
        error_m[cells], mirror_m[cells] = _errors(site, views, places_m, room_at)
    return Coverage(
        floor,
        counts.reshape(shape),
        field_m,
        in_view.reshape(shape),
        int(np.median(reading[reading > 0])) if reading.any() else 0,
        error_m.reshape(shape),
        mirror_m.reshape(*shape, 2),
        (masked & (in_view == 0)).reshape(shape),
        1 + np.flatnonzero(~sees[1:]),
    )


def _cells_at_once(site: Site, layout: Layout) -> int:
    """No place is seen by more nodes than stand in a strip of the site that is two reaches wide."""
    x_m = np.sort(layout.xy_m[:, 0])
    reach_m = max(sensor.reach_m for sensor in site.sensor_table)
    return CHUNK_PAIRS // int((x_m.searchsorted(x_m + 2 * reach_m, "right") - np.arange(len(x_m))).max())


def _errors(
    site: Site, views: Views, places_m: Floats, room_at: Callable[[Floats], Indices] | None
) -> tuple[Floats, Floats]:
    """The least RMS error at each place, and its mirror."""
    if asking := Asking.of(site):
        views = asking.asked(views)
    information = np.zeros((len(places_m), 2, 2))
    fix_shares = np.zeros(len(places_m), np.int64)
    for group, seen in views:
        has_level, has_bearing = group.model.level is not None, group.model.bearing_sigma_deg is not None
        np.add.at(fix_shares, seen.point, LEVEL_SHARES * has_level + BEARING_SHARES * has_bearing)
        np.add.at(information, seen.point, group.information(seen))
    error_m = settled_error_m(information, site.motion.noise_m2_s3, site.period_s)
    # Nodes at one spot, or in line with a place, leave a direction unmeasured however many they are. An
    # error beyond the sensors' reach says less than the bare fact that they see the target.
    reach_m = max(sensor.reach_m for sensor in site.sensor_table)
    error_m[(fix_shares < SHARES_OF_A_FIX) | (error_m > reach_m)] = np.nan
    periods_averaged = _variances_m2(information).sum(axis=1) / error_m**2
    mirror_m = find_mirrors(views, places_m, error_m, periods_averaged)
    if room_at:  # the walls on the way tell a mirror in another room apart
        mirror_m[room_at(mirror_m) != room_at(places_m)] = np.nan
    apart_m = np.nan_to_num(np.hypot(*(mirror_m - places_m).T))
    mirror_m[apart_m < min(HARMLESS_MIRROR_M, HARMLESS_MIRROR_REACHES * reach_m)] = np.nan
    # Between two places that are as likely, the best estimate is halfway.
    return np.hypot(error_m, apart_m / 2), mirror_m


def _variances_m2(information: Floats) -> Floats:
    """Of one period's readings, along each principal axis."""
    strength = np.linalg.eigvalsh(information)
    return np.asarray(1 / np.maximum(strength, 1e-15 * strength[:, 1:] + 1e-30))  # less is lost in rounding


def settled_error_m(information: Floats, noise_m2_s3: float, period_s: float) -> Floats:
    """The RMS error of the best filter for a target that stays near each place.

    The motion model is the same in all directions, so each principal axis of the information is a filter of
    its own, and its steady state has a closed form.
    """
    variance_m2 = _variances_m2(information)
    ratio = 16 * variance_m2 / (noise_m2_s3 * period_s**3)
    gain = 2 / (1 + np.sqrt(1 + ratio / (4 / 3 + 2 * np.sqrt(ratio + 1 / 3))))
    return np.asarray(np.sqrt((gain * variance_m2).sum(axis=1)))


def _field_m(site: Site, layout: Layout) -> tuple[float, float, float, float]:
    """`nodes.field_m`, or else the box around the nodes, widened where they stand in a line."""
    if site.nodes.field_m:
        return (0, 0, *site.nodes.field_m)
    least, most = layout.xy_m[1:].min(axis=0), layout.xy_m[1:].max(axis=0)
    reach_m = min(sensor.reach_m for sensor in site.sensor_table)
    margin_m = np.where(most - least <= min(reach_m, (most - least).max()) / 10, reach_m / 2, 0)
    (x0, y0), (x1, y1) = (least - margin_m).tolist(), (most + margin_m).tolist()
    return x0, y0, x1, y1


def _cells(field_m: tuple[float, float, float, float], reach_m: float) -> tuple[Floats, tuple[int, int]]:
    x0, y0, x1, y1 = field_m
    area_m2 = (x1 - x0) * (y1 - y0)
    count = np.clip(area_m2 * (CELLS_PER_REACH / reach_m) ** 2, LEAST_CELLS, MOST_CELLS)
    columns = int(np.clip((x1 - x0) / np.sqrt(area_m2 / count), 1, count))
    rows = max(1, int(count / columns))
    x_m = x0 + (x1 - x0) * (np.arange(columns) + 0.5) / columns
    y_m = y0 + (y1 - y0) * (np.arange(rows) + 0.5) / rows
    return np.stack(np.meshgrid(x_m, y_m), axis=2).reshape(-1, 2), (rows, columns)
