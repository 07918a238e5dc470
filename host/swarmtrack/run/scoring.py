"""Holds a track against the truth. The first seconds of each target, and of the run, are left out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..site.recording import Truth
from .targets import period_times

SETTLE_S = 5.0
CHI2_95 = 5.991  # 95% of a two-dimensional Gaussian
GOSPA_CUTOFF_M = 5.0
HOLD_M = 2.0  # for id switches, a target keeps its track while that stays so near

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Score:
    """The arrays have an entry for each row of the track that counts."""

    row: Indices  # its place in the track
    target: Indices  # the true target that it is held against
    error_m: Floats
    inside: NDArray[np.bool_]  # whether the truth is within its 95% ellipse
    coverages: dict[int, float]  # of each target
    gospa_m: float | None  # the mean over periods
    id_switches: int
    false_tracks: int  # that never came within the cut-off of a target

    def figures(self, target: int | None = None) -> dict[str, float | None]:
        """Of one target, or pooled, with the coverage of the worst."""
        chosen = np.full(len(self.row), True) if target is None else self.target == target
        error_m = self.error_m[chosen]
        count = len(error_m)
        return {
            "rmse_m": math.sqrt(np.mean(error_m**2)) if count else None,
            "mean_error_m": float(error_m.mean()) if count else None,
            "max_error_m": float(error_m.max()) if count else None,
            "coverage": min(self.coverages.values(), default=None)
            if target is None
            else self.coverages[target],
            "inside_95": float(self.inside[chosen].mean()) if count else None,
            "rows": count,
        }


def gospa(
    true_m: Floats, estimated_m: Floats, cutoff_m: float = GOSPA_CUTOFF_M
) -> tuple[float, Indices, Indices]:
    """GOSPA with p = 2 and α = 2, and the pairs that it assigns: indices of truths, and of estimates.

    Rahmathullah, García-Fernández and Svensson, "Generalized optimal sub-pattern assignment metric".
    """
    squares_m2 = np.minimum(((true_m[:, None] - estimated_m) ** 2).sum(axis=2), cutoff_m**2)
    truths, estimates = (squares_m2 < cutoff_m**2).nonzero()
    if len(set(truths.tolist())) < len(truths) or len(set(estimates.tolist())) < len(estimates):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        truths, estimates = linear_sum_assignment(squares_m2)
        near = squares_m2[truths, estimates] < cutoff_m**2
        truths, estimates = truths[near], estimates[near]
    unassigned = len(true_m) + len(estimated_m) - 2 * len(truths)
    return math.sqrt(squares_m2[truths, estimates].sum() + cutoff_m**2 / 2 * unassigned), truths, estimates


@dataclass(frozen=True)
class _Places:
    """The truth at each multiple of the period, in order of period."""

    period: Indices
    target: Indices
    xy_m: Floats
    settled: NDArray[np.bool_]

    @classmethod
    def of(cls, truth: Truth, period_s: float) -> "_Places":
        parts = [np.empty((0, 5))]
        for target in np.unique(truth.target):
            known_s, known_m = truth.time_s[truth.target == target], truth.xy_m[truth.target == target]
            times_s = period_times(period_s, known_s[0], known_s[-1])
            xy_m = [np.interp(times_s, known_s, axis) for axis in known_m.T]
            settled = times_s >= known_s[0] + SETTLE_S - 1e-6 * period_s
            parts.append(np.column_stack([times_s / period_s, np.full(len(times_s), target), *xy_m, settled]))
        table = np.concatenate(parts)
        table = table[np.argsort(table[:, 0], kind="stable")]
        return cls(
            table[:, 0].round().astype(np.int64), table[:, 1].astype(np.int64), table[:, 2:4], table[:, 4] > 0
        )


def score(track: Floats, truth: Truth, period_s: float, tags: Indices) -> Score:
    """`track` has the columns of track.csv; `tags` are those that the readings carry.

    A lone anonymous target answers for every row, and a tagged one for the rows of its tag. Among several,
    an anonymous target has the rows that GOSPA assigns to it.
    """
    places = _Places.of(truth, period_s)
    periods, ids = (track[:, 0] / period_s).round().astype(np.int64), track[:, 1].astype(np.int64)
    gospa_m, assigned_places, assigned_rows = _assign(places, periods, track[:, 2:4])
    targets = np.unique(places.target).tolist()
    rows_of, places_of, coverages = [np.empty(0, np.int64)], [np.empty(0, np.int64)], {}
    for target in targets:
        own = (places.settled & (places.target == target)).nonzero()[0]
        if not len(own):
            continue
        if target and target in tags:
            rows = (ids == target).nonzero()[0]
        elif len(targets) == 1:
            rows = np.arange(len(track))
        else:
            rows = assigned_rows[np.isin(assigned_places, own)]
        rows = rows[(places.period[own[0]] <= periods[rows]) & (periods[rows] <= places.period[own[-1]])]
        rows_of.append(rows)
        places_of.append(own[periods[rows] - places.period[own[0]]])
        coverages[target] = len(np.unique(periods[rows])) / len(own)
    rows, held = np.concatenate(rows_of), np.concatenate(places_of)
    dx, dy = (track[rows, 2:4] - places.xy_m[held]).T
    sxx, sxy, syy = track[rows, 6:9].T
    determinant = sxx * syy - sxy**2
    inside = (determinant > 0) & (syy * dx**2 - 2 * sxy * dx * dy + sxx * dy**2 <= CHI2_95 * determinant)
    false_tracks = len(np.setdiff1d(ids, ids[assigned_rows]))
    anonymous = [target for target in targets if not (target and target in tags)]
    switches = (
        _id_switches(places, anonymous, periods, ids, track[:, 2:4]) if len(set(ids.tolist())) > 1 else 0
    )
    return Score(
        rows, places.target[held], np.hypot(dx, dy), inside, coverages, gospa_m, switches, false_tracks
    )


def _by_period(places: _Places, periods: Indices) -> Iterator[tuple[slice, slice]]:
    """The places and the rows of each period that the truth spans."""
    if len(places.period):
        edges = np.arange(places.period[0], places.period[-1] + 2)
        place_spans, row_spans = (
            pairwise(column.searchsorted(edges).tolist()) for column in (places.period, periods)
        )
        for place_span, row_span in zip(place_spans, row_spans, strict=True):
            yield slice(*place_span), slice(*row_span)


def _assign(places: _Places, periods: Indices, xy_m: Floats) -> tuple[float | None, Indices, Indices]:
    """Mean GOSPA, and the places and rows that it pairs, in order of time."""
    distances_m: list[float] = []
    paired_places, paired_rows = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for here, rows in _by_period(places, periods):
        distance_m, truths, estimates = gospa(places.xy_m[here], xy_m[rows])
        if distances_m or places.settled[here].any():
            distances_m.append(distance_m)
        paired_places.append(here.start + truths)
        paired_rows.append(rows.start + estimates)
    mean_m = float(np.mean(distances_m)) if distances_m else None
    return mean_m, np.concatenate(paired_places), np.concatenate(paired_rows)


def _id_switches(places: _Places, counted: list[int], periods: Indices, ids: Indices, xy_m: Floats) -> int:
    """As in the CLEAR MOT metrics of Bernardin and Stiefelhagen."""
    switches = 0
    track_of: dict[int, int] = {}
    for here, rows in _by_period(places, periods):
        settled = places.settled[here]
        targets = dict(
            zip(places.target[here][settled].tolist(), places.xy_m[here][settled].tolist(), strict=True)
        )
        tracks = dict(zip(ids[rows].tolist(), xy_m[rows].tolist(), strict=True))
        for target in list(targets):
            if (
                track_of.get(target) in tracks
                and math.dist(targets[target], tracks[track_of[target]]) <= HOLD_M
            ):
                del targets[target], tracks[track_of[target]]
        if targets and tracks:
            _, truths, estimates = gospa(np.array([*targets.values()]), np.array([*tracks.values()]))
            for target, track in zip(
                np.take([*targets], truths).tolist(), np.take([*tracks], estimates).tolist(), strict=True
            ):
                switches += target in counted and track_of.get(target, track) != track
                track_of[target] = track
    return switches
