"""Whether the targets move faster than the site tells its trackers to expect."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..site import Layout, Site, load_recording
from ..site.recording import Truth
from .targets import draw_targets, periods_within, true_places

# A recorded truth jitters and jumps, so a speed counts only if it is kept for several long steps.
STEP_S = 1
SUSTAINED_STEPS = 3
TOLERATED_RATIO = 1.05
PLANNED_PERIODS = 10_000  # of each target, that are looked at without a run


def top_speed_m_s(parts: Iterable[Truth]) -> float:
    """The highest that any target keeps up."""
    top_m_s = 0.0
    for truth in parts:
        for target in np.unique(truth.target):
            own = np.flatnonzero(truth.target == target)
            own = own[np.unique(truth.time_s[own] // STEP_S, return_index=True)[1]]
            if len(own) > SUSTAINED_STEPS:
                speeds_m_s = np.hypot(*np.diff(truth.xy_m[own], axis=0).T) / np.diff(truth.time_s[own])
                runs_m_s = np.lib.stride_tricks.sliding_window_view(speeds_m_s, SUSTAINED_STEPS)
                top_m_s = max(top_m_s, float(runs_m_s.min(axis=1).max()))
    return top_m_s


def planned_truth(site: Site, layout: Layout) -> Iterator[Truth]:
    """The recording's, or that of the targets with a path of their own. The others keep to the limit."""
    if site.recording is not None:
        if site.recording.truth and (truth := load_recording(site, layout).truth):
            yield truth
    elif tables := [table for table in site.target_tables if table.waypoints_m or table.model]:
        with_paths = site.model_copy(update={"target": None, "targets": tables})
        for mover in draw_targets(with_paths, layout, site.seed)[0]:
            periods = periods_within(site.period_s, mover.enter_s, mover.leave_s)
            yield true_places([mover], site.period_s, periods[:PLANNED_PERIODS])


def speed_warning(site: Site, parts: Iterable[Truth]) -> str | None:
    speed_m_s, limit_m_s = top_speed_m_s(parts), site.motion.max_speed_m_s
    if speed_m_s <= TOLERATED_RATIO * limit_m_s:
        return None
    return (
        f"a target moves at {speed_m_s:.3g} m/s, but motion.max_speed_m_s is {limit_m_s:g}, so it may be "
        "lost or never tracked. Set that above the fastest target's speed"
    )
