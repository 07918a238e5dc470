"""As much of a run as a picture can show, however long the run is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmtrack_protocol import kinds

from ..site.recording import Truth
from .result import Run
from .rows import TARGET_COLUMN, as_truth
from .spool import Floats

MAX_ROWS = 20_000  # more lines than this only fill the field
MAX_TRACKS = 1000  # each costs matplotlib tens of kilobytes
MAX_LINKS = 3000


@dataclass(frozen=True)
class Excerpt:
    track: Floats
    truth: Truth | None
    span_s: tuple[float, float] | None  # None for the whole run


def excerpt(run: Run) -> Excerpt:
    """The whole run if it is short, else its start from the track's first row on."""
    track, truth = run.track_log.rows, run.world.truth_rows
    from_s = track.time_s(0) if track and truth and len(truth) > MAX_ROWS else -math.inf
    ends_s = [math.inf]
    for spool in filter(None, (track, truth)):
        rows = spool.rows(first := spool.count_before(from_s), first + MAX_ROWS + 1)
        entries = np.sort(np.unique(rows[:, TARGET_COLUMN], return_index=True)[1])
        ends_s += [*rows[MAX_ROWS:, 0], *rows[entries[MAX_TRACKS:], 0]]
    before_s = min(ends_s)
    whole = math.isinf(from_s) and math.isinf(before_s)
    return Excerpt(
        track.between(from_s, before_s),
        None if truth is None else as_truth(truth.between(from_s, before_s)),
        None if whole else (max(from_s, 0), min(before_s, run.duration_s)),
    )


def thinned(run: Run) -> tuple[Floats, Floats, int]:
    """The track's rows of one period in so many, their errors or NaN, and that number."""
    track = run.track_log.rows
    stride = max(1, math.ceil(len(track) / MAX_ROWS))

    def chosen(rows: Floats) -> NDArray[np.bool_]:
        return np.asarray((rows[:, 0] / run.site.period_s).round() % stride == 0)

    parts, first = [np.empty((0, track.width + 1))], 0
    for rows in track.chunks():
        parts.append(np.column_stack([rows, first + np.arange(len(rows))])[chosen(rows)])
        first += len(rows)
    kept = np.concatenate(parts)
    error_m = np.full(len(kept), np.nan)
    for entries in run.score.entries.chunks() if run.score else ():
        _, row, _, missed_m, _ = entries[chosen(entries)].T
        error_m[np.searchsorted(kept[:, -1], row)] = missed_m
    return kept[:, :-1], error_m, stride


def radio_work(run: Run) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The two ends of each link that carried tracking messages, and whether each node sent any."""
    ids = run.layout.ids
    links, busy = np.empty(0, np.int64), np.full(len(ids), False)
    for air in run.air_log.chunks():
        working = (air.time_s >= 0) & (air.kind > kinds.HEALTH)
        addressed = working & (air.to != kinds.EVERYONE)
        links = np.union1d(links, air.sender[addressed] * (kinds.EVERYONE + 1) + air.to[addressed])[
            :MAX_LINKS
        ]
        busy |= np.isin(ids, air.sender[working])
    return ids.searchsorted(np.column_stack(np.divmod(links, kinds.EVERYONE + 1))), busy
