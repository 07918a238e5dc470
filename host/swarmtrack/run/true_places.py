"""The truth at each multiple of the period, between the times at which it is known."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..site.rooms import UNKNOWN
from .rows import TARGET_COLUMN
from .spool import Floats, Spool
from .targets import edges_s, in_parts, period_times, periods_within

SETTLE_S = 5.0
ROOM_HOLDS_S = 5.0  # after a row with a position; one that names only a room holds until the next
WINDOW_PERIODS = 256  # scored at once: a quarter of a million places, with the most targets


@dataclass(frozen=True)
class Places:
    """In order of period."""

    period: NDArray[np.int64]
    target: NDArray[np.int64]
    xy_m: Floats
    settled: NDArray[np.bool_]
    room: NDArray[np.int64]
    floor: NDArray[np.int64]

    def select(self, chosen: NDArray[np.bool_]) -> "Places":
        return Places(*(column[chosen] for column in vars(self).values()))


class TruePlaces:
    def __init__(self, truth: Spool, period_s: float) -> None:
        self._truth = truth
        self._period_s = period_s
        self._ends = _ends_in_windows(truth, period_s)
        spans = {
            target: periods_within(period_s, ends[0, 0], ends[-1, 0]) for target, ends in self._ends.items()
        }
        self._spans = {target: span for target, span in sorted(spans.items()) if span}
        self.targets = list(self._spans)
        self.periods = range(
            min((span.start for span in self._spans.values()), default=0),
            max((span.stop for span in self._spans.values()), default=0),
        )

    def first_place(self, target: int) -> tuple[tuple[float, float], int]:
        """With its floor."""
        x_m, y_m, _, floor = self._ends[target][0, 2:]
        return (float(x_m), float(y_m)), int(np.nan_to_num(floor))

    def during(self, periods: range) -> Places:
        period_s, parts = self._period_s, [np.empty((0, 7))]
        from_s, before_s = _whole_windows_s(period_s, periods)
        rows = self._truth.between(from_s, before_s)
        for target, span in self._spans.items():
            if span.stop <= periods.start or periods.stop <= span.start:
                continue
            ends = self._ends[target]
            earlier, later = np.searchsorted(ends[:, 0], (from_s, before_s))
            known = np.vstack([ends[:earlier][-1:], rows[rows[:, TARGET_COLUMN] == target], ends[later:][:1]])
            times_s = period_times(period_s, ends[0, 0], ends[-1, 0], periods)
            xy_m = [np.interp(times_s, known[:, 0], axis) for axis in known[:, 2:4].T]
            settled = times_s >= ends[0, 0] + SETTLE_S - 1e-6 * period_s
            last = known[(known[:, 0].searchsorted(times_s + 1e-6 * period_s) - 1).clip(0)]
            is_stale = np.isfinite(last[:, 2]) & (times_s - last[:, 0] > max(ROOM_HOLDS_S, period_s))
            indoors = [
                np.where(is_stale | np.isnan(last[:, 4]), UNKNOWN, last[:, 4]),
                np.nan_to_num(last[:, 5]),
            ]
            parts.append(
                np.column_stack([times_s / period_s, np.full(len(times_s), target), *xy_m, settled, *indoors])
            )
        table = np.concatenate(parts)
        table = table[np.argsort(table[:, 0], kind="stable")]
        period, target_of, room, floor = table[:, [0, 1, 5, 6]].round().astype(np.int64).T
        return Places(period, target_of, table[:, 2:4], table[:, 4] > 0, room, floor)


def _whole_windows_s(period_s: float, periods: range) -> tuple[float, float]:
    """The edges of the windows that the periods lie in, counted from period 0."""
    first, last = periods[0] // WINDOW_PERIODS, periods[-1] // WINDOW_PERIODS
    return edges_s(period_s, range(first * WINDOW_PERIODS, (last + 1) * WINDOW_PERIODS))


def _ends_in_windows(truth: Spool, period_s: float) -> dict[int, Floats]:
    """Each target's first and last row in each window, to interpolate across the windows' edges."""
    if not truth:
        return {}
    ends = defaultdict(list)
    first, last = (int(truth.time_s(row) / period_s // WINDOW_PERIODS) for row in (0, len(truth) - 1))
    for periods in in_parts(range(first * WINDOW_PERIODS, (last + 2) * WINDOW_PERIODS), WINDOW_PERIODS):
        rows = truth.between(*edges_s(period_s, periods))
        for target in np.unique(rows[:, TARGET_COLUMN]).tolist():
            ends[int(target)].append(rows[rows[:, TARGET_COLUMN] == target][[0, -1]])
    return {target: np.concatenate(pairs) for target, pairs in ends.items()}
