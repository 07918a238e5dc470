"""As much of a run as a picture can show, however long the run is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmtrack_protocol import kinds

from ..site.recording import Truth
from .result import Run
from .rows import TARGET_COLUMN, as_truth
from .spool import Floats, Spool

MAX_ROWS = 20_000  # more lines than this only fill the field
MAX_TRACKS = 1000  # each costs matplotlib tens of kilobytes
MAX_PATH_WIDTHS = 100  # paths longer in all than so many fields hide it, and their dashes take memory
MAX_LINKS = 3000
EXCERPT_PERIODS = 120  # few enough to follow a path by eye


@dataclass(frozen=True)
class Excerpt:
    track: Floats
    truth: Truth | None
    span_s: tuple[float, float] | None  # None for the whole run


def excerpt(run: Run) -> Excerpt:
    """The whole run if it is short, else a little of it, from the track's first row."""
    track, truth = run.track_log.rows, run.world.truth_rows
    spools = [spool for spool in (track, truth) if spool]
    span_s, width_m = None, float(np.ptp(np.reshape(run.layout.field_m, (2, 2)), axis=0).max())
    if any(math.isfinite(_too_much_from_s(spool, -math.inf, width_m)) for spool in spools):
        from_s = spools[0].time_s(0)
        ends_s = [_too_much_from_s(spool, from_s, width_m) for spool in spools]
        span_s = (from_s, min(from_s + EXCERPT_PERIODS * run.site.period_s, *ends_s))
    shown_s = span_s or (-math.inf, math.inf)
    return Excerpt(
        track.between(*shown_s), None if truth is None else as_truth(truth.between(*shown_s)), span_s
    )


def _too_much_from_s(spool: Spool, from_s: float, width_m: float) -> float:
    """The time of the first row that is one row, one track or one step too many, if any is."""
    first = spool.count_before(from_s)
    rows = spool.rows(first, first + MAX_ROWS + 1)
    arrivals = np.sort(np.unique(rows[:, TARGET_COLUMN], return_index=True)[1])
    too_far = np.cumsum(_steps_m(rows)) > MAX_PATH_WIDTHS * width_m
    return float(min([math.inf, *rows[MAX_ROWS:, 0], *rows[arrivals[MAX_TRACKS:], 0], *rows[too_far, 0]]))


def _steps_m(rows: Floats) -> Floats:
    """How far each row is from its target's one before."""
    order = np.argsort(rows[:, TARGET_COLUMN], kind="stable")
    changes = np.diff(rows[order], axis=0)
    steps_m = np.zeros(len(rows))
    steps_m[order[1:]] = np.nan_to_num(np.hypot(*changes[:, 2:4].T)) * (changes[:, TARGET_COLUMN] == 0)
    return steps_m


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


def target_label(run: Run, target: int) -> str:
    names = {tag.id: tag.name for tag in run.site.tags if tag.name} | run.tag_names
    return names.get(target, str(target)) if target in run.world.tags else str(target)


def radio_work(run: Run) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The two ends of each link that carried tracking messages, and whether each node sent any."""
    ids = run.layout.ids
    links, busy = np.empty(0, np.int64), np.full(len(ids), False)
    for air in run.air_log.chunks():
        working = (air.time_s >= 0) & (air.kind > kinds.HEALTH)
        addressed = working & (air.to != kinds.EVERYONE)
        used = air.sender[addressed] * (kinds.EVERYONE + 1) + air.to[addressed]
        links = np.union1d(links, used)[:MAX_LINKS]
        busy |= np.isin(ids, air.sender[working])
    return ids.searchsorted(np.column_stack(np.divmod(links, kinds.EVERYONE + 1))), busy
