"""Holds a track against the truth. The first seconds of each target, and of the run, are left out."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..site.recording import Truth
from ..site.rooms import OUTSIDE
from .rows import TARGET_COLUMN, TRUTH_WIDTH, truth_rows
from .spool import Floats, Spool
from .targets import edges_s, in_parts
from .true_places import WINDOW_PERIODS, Places, TruePlaces

CHI2_95 = 5.991  # 95% of a two-dimensional Gaussian
GOSPA_CUTOFF_M = 5.0
HOLD_M = 2.0  # for id switches, a target keeps its track while that stays so near

Indices = NDArray[np.int64]


@dataclass
class _Errors:
    """Running totals of a target's rows."""

    rows: int = 0
    inside: int = 0
    sum_m: float = 0.0
    sum_m2: float = 0.0
    max_m: float = 0.0

    def add(self, error_m: Floats, inside: NDArray[np.bool_]) -> None:
        self.rows += len(error_m)
        self.inside += int(inside.sum())
        self.sum_m += float(error_m.sum())
        self.sum_m2 += float((error_m**2).sum())
        self.max_m = float(error_m.max(initial=self.max_m))


@dataclass(frozen=True)
class Score:
    """The arrays have an entry for each row of the track that counts, in order of target."""

    entries: Spool  # time, row, target, error and inside
    errors: dict[int | None, _Errors]  # of each target, and under None of all
    coverages: dict[int, float]  # of each target
    gospa_m: float | None  # the mean over periods
    id_switches: int
    false_tracks: int  # that never came within the cut-off of a target

    @cached_property
    def _columns(self) -> Floats:
        entries = self.entries.rows()
        return entries[np.argsort(entries[:, 2], kind="stable")].T

    @cached_property
    def row(self) -> Indices:
        """Its place in the track."""
        return np.asarray(self._columns[1], np.int64)

    @cached_property
    def target(self) -> Indices:
        """The true target that it is held against."""
        return np.asarray(self._columns[2], np.int64)

    @cached_property
    def error_m(self) -> Floats:
        return np.asarray(self._columns[3])

    @cached_property
    def inside(self) -> NDArray[np.bool_]:
        """Whether the truth is within its 95% ellipse."""
        return np.asarray(self._columns[4], bool)

    def figures(self, target: int | None = None) -> dict[str, float | None]:
        """Of one target, or pooled, with the coverage of the worst."""
        errors = self.errors[target]
        count = errors.rows
        worst_coverage = min(self.coverages.values(), default=None)
        return {
            "rmse_m": math.sqrt(errors.sum_m2 / count) if count else None,
            "mean_error_m": errors.sum_m / count if count else None,
            "max_error_m": errors.max_m if count else None,
            "coverage": worst_coverage if target is None else self.coverages[target],
            "inside_95": errors.inside / count if count else None,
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


def score(track: Floats, truth: Truth, period_s: float, tags: Indices) -> Score:
    """As `score_rows`, of arrays."""
    return score_rows(
        Spool.of(track.shape[1], [track]), Spool.of(TRUTH_WIDTH, [truth_rows(truth)]), period_s, tags
    )


def score_rows(
    track: Spool, truth: Spool, period_s: float, tags: Indices, *, indoors_only: bool = False
) -> Score:
    """`track` has the columns of track.csv; `tags` are those that the readings carry.

    A lone anonymous target answers for every row, and a tagged one for the rows of its tag. Among several,
    an anonymous target has the rows that GOSPA assigns to it. `indoors_only` leaves out those who have
    gone out.
    """
    places = TruePlaces(truth, period_s)
    scorer = _Scorer(places.targets, set(tags.tolist()) - {0}, track.distinct(TARGET_COLUMN))
    for periods in in_parts(places.periods, WINDOW_PERIODS):
        first_row, end_row = map(track.count_before, edges_s(period_s, periods))
        rows = track.rows(first_row, end_row)
        row_periods = (rows[:, 0] / period_s).round().astype(np.int64)
        ids = rows[:, TARGET_COLUMN].astype(np.int64)
        true = places.during(periods)
        true = true.select(np.isfinite(true.xy_m[:, 0]) & ~(indoors_only & (true.room == OUTSIDE)))
        scorer.add(_Window(periods, true, first_row, rows, row_periods, ids))
    return scorer.score()


@dataclass(frozen=True)
class _Window:
    """The truth and the track over some periods."""

    periods: range
    places: Places
    first_row: int
    track: Floats
    row_periods: Indices
    ids: Indices

    def by_period(self) -> Iterator[tuple[slice, slice]]:
        """The places and the rows of each period."""
        edges = np.arange(self.periods.start, self.periods.stop + 1)
        place_spans, row_spans = (
            pairwise(column.searchsorted(edges).tolist()) for column in (self.places.period, self.row_periods)
        )
        for place_span, row_span in zip(place_spans, row_spans, strict=True):
            yield slice(*place_span), slice(*row_span)


class _Scorer:
    """Takes a run's windows in order."""

    def __init__(self, targets: list[int], tags: set[int], ids: Indices) -> None:
        self._lone = len(targets) == 1
        self._tags = tags
        self._may_switch = len(ids) > 1 or len(targets) > 1
        self._never_near = set(ids.tolist())
        self._entries = Spool(5)
        self._errors: dict[int | None, _Errors] = {target: _Errors() for target in [None, *targets]}
        self._settled_periods: Counter[int] = Counter()
        self._covered_periods: Counter[int] = Counter()
        self._gospa_sum_m = 0.0
        self._gospa_periods = 0
        self._track_of: dict[int, int] = {}
        self._switches = 0

    def add(self, window: _Window) -> None:
        places = window.places
        assigned_places, assigned_rows = self._assign(window)
        self._never_near.difference_update(window.ids[assigned_rows].tolist())
        for target in np.unique(places.target[places.settled]).tolist():
            own = (places.settled & (places.target == target)).nonzero()[0]
            if target in self._tags:
                rows = (window.ids == target).nonzero()[0]
            elif self._lone:
                rows = np.arange(len(window.track))
            else:
                rows = assigned_rows[np.isin(assigned_places, own)]
            self._hold_against(target, window, own, rows)
        if self._may_switch:
            self._count_id_switches(window)

    def score(self) -> Score:
        coverages = {
            target: self._covered_periods[target] / count
            for target, count in sorted(self._settled_periods.items())
        }
        gospa_m = self._gospa_sum_m / self._gospa_periods if self._gospa_periods else None
        return Score(self._entries, self._errors, coverages, gospa_m, self._switches, len(self._never_near))

    def _hold_against(self, target: int, window: _Window, own: Indices, rows: Indices) -> None:
        """`own` are the target's settled places, and `rows` those of the track that it answers for."""
        since = window.places.period[own].searchsorted(window.row_periods[rows]).clip(max=len(own) - 1)
        present = window.places.period[own[since]] == window.row_periods[rows]
        rows, since = rows[present], since[present]
        track = window.track[rows]
        dx, dy = (track[:, 2:4] - window.places.xy_m[own[since]]).T
        sxx, sxy, syy = track[:, 6:9].T
        determinant = sxx * syy - sxy**2
        inside = (determinant > 0) & (syy * dx**2 - 2 * sxy * dx * dy + sxx * dy**2 <= CHI2_95 * determinant)
        error_m = np.hypot(dx, dy)
        columns = [track[:, 0], window.first_row + rows, np.full(len(rows), target), error_m, inside]
        self._entries.extend(np.column_stack(columns))
        self._errors[target].add(error_m, inside)
        self._errors[None].add(error_m, inside)
        self._settled_periods[target] += len(own)
        self._covered_periods[target] += len(np.unique(since))

    def _assign(self, window: _Window) -> tuple[Indices, Indices]:
        """Adds up GOSPA, and gives the places and rows that it pairs, in order of time."""
        places, xy_m = window.places, window.track[:, 2:4]
        paired_places, paired_rows = [], []
        for here, rows in window.by_period():
            distance_m, truths, estimates = gospa(places.xy_m[here], xy_m[rows])
            if self._gospa_periods or places.settled[here].any():
                self._gospa_sum_m += distance_m
                self._gospa_periods += 1
            paired_places.append(here.start + truths)
            paired_rows.append(rows.start + estimates)
        return np.concatenate(paired_places), np.concatenate(paired_rows)

    def _count_id_switches(self, window: _Window) -> None:
        """As in the CLEAR MOT metrics of Bernardin and Stiefelhagen.

        It is a switch too where a new target gets the id that another has had.
        """
        places, ids, xy_m, track_of = window.places, window.ids, window.track[:, 2:4], self._track_of
        for here, rows in window.by_period():
            settled = places.settled[here]
            targets = dict(
                zip(places.target[here][settled].tolist(), places.xy_m[here][settled].tolist(), strict=True)
            )
            tracks = dict(zip(ids[rows].tolist(), xy_m[rows].tolist(), strict=True))
            for target in list(targets):
                held_m = tracks.get(track_of.get(target))
                if held_m and math.dist(targets[target], held_m) <= HOLD_M:
                    del targets[target], tracks[track_of[target]]
            if targets and tracks:
                _, truths, estimates = gospa(np.array([*targets.values()]), np.array([*tracks.values()]))
                for target, track in zip(
                    np.take([*targets], truths).tolist(), np.take([*tracks], estimates).tolist(), strict=True
                ):
                    is_switch = (
                        track_of[target] != track if target in track_of else track in track_of.values()
                    )
                    self._switches += is_switch and target not in self._tags
                    track_of[target] = track
