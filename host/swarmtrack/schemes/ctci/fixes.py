"""One track from position fixes that may come late, twice, or from several leaders at once.

The nodes have filtered already, so a row shows its period's fix as it is. A line through the recent fixes
gives the velocity, and carries the track over short gaps.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from statistics import fmean
from typing import Generic, TypeVar

from ...site.model import Site
from ...tracking.motion import State, predict
from ...tracking.rows import Row

Part = TypeVar("Part")

_MAX_PARTS = 256  # of one period's fix
_MAX_PERIODS = 4096
_MIN_VELOCITY_PERIODS, _VELOCITY_PERIODS = 3, 8
_MIN_COAST_PERIODS, _MAX_COAST_PERIODS = 3, 15


def coast_periods(site: Site) -> int:
    """How long a track outlives its last fix: about a second."""
    return min(max(_MIN_COAST_PERIODS, math.ceil(1 / site.period_s)), _MAX_COAST_PERIODS)


class FixTracker(ABC, Generic[Part]):
    """Follows one target at a time. A subclass reads reports, and makes a fix of a period's parts."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.parts: dict[int, dict[tuple[int, Part], None]] = {}  # by period: an ordered set of (tag, part)
        self.fixes: dict[int, Row] = {}
        self.changed: set[int] = set()
        self.tag: int | None = None
        self.overflows: Counter[str] = Counter()

    @abstractmethod
    def combine(self, target: int, parts: list[Part]) -> Row:
        """The fix of one period, without velocity."""

    def add(self, period: int, tag: int, part: Part) -> None:
        if period not in self.parts and len(self.parts) >= _MAX_PERIODS:
            self.overflows[f"fixes are dropped, since those of only {_MAX_PERIODS:,} periods can wait"] += 1
        elif len(parts := self.parts.setdefault(period, {})) >= _MAX_PARTS:
            self.overflows[f"reports are dropped, since a period's fix has at most {_MAX_PARTS} parts"] += 1
        else:
            parts[tag, part] = None
            self.changed.add(period)

    def rows(self, period: int) -> list[Row]:
        coast = coast_periods(self.site)
        for old in [step for step in self.parts if step < period - coast - _VELOCITY_PERIODS]:
            del self.parts[old]
            self.fixes.pop(old, None)
            self.changed.discard(old)
        self._refresh(period)
        if not self.fixes or max(self.fixes) < period - coast:
            self.fixes.clear()
            self.tag = None
            self._take_up(period, coast)
        return [self._row(period)] if self.fixes else []

    def _take_up(self, period: int, coast: int) -> None:
        """Start a track on the newest fix, whichever target it is of."""
        recent = [step for step in self.parts if period - coast <= step <= period]
        if recent:
            self.tag = next(iter(self.parts[max(recent)]))[0]
            self.changed.update(recent)
            self._refresh(period)

    def _refresh(self, period: int) -> None:
        for step in [step for step in self.changed if step <= period]:
            self.changed.remove(step)
            if parts := [part for tag, part in self.parts[step] if tag == self.tag]:
                self.fixes[step] = self.combine(self.tag or 1, parts)
                if len(parts) < len(self.parts[step]):
                    self.overflows["a second tag is not tracked, since this scheme follows one target"] += 1

    def _row(self, period: int) -> Row:
        motion, period_s = self.site.motion, self.site.period_s
        newest = max(self.fixes)
        fix = self.fixes[newest]
        steps = sorted(step for step in self.fixes if step > newest - self._memory(fix))
        middle = fmean(steps)
        times_s = [(step - middle) * period_s for step in steps]
        leverage_s2 = sum(time_s * time_s for time_s in times_s)
        variance_m2 = (fix.sxx + fix.syy) / 2
        # The prior, a speed within the top speed, keeps the slope sane while fixes are few.
        weight_s2 = leverage_s2 + 3 * variance_m2 / motion.max_speed_m_s**2
        vx = sum(time_s * self.fixes[step].x for time_s, step in zip(times_s, steps, strict=True)) / weight_s2
        vy = sum(time_s * self.fixes[step].y for time_s, step in zip(times_s, steps, strict=True)) / weight_s2
        gap_s = (period - newest) * period_s
        # The slope is that of the middle time, and shares some of its error with the newest fix.
        speed_variance = variance_m2 / weight_s2 + motion.noise_m2_s3 * times_s[-1]
        shared_m2 = variance_m2 * gap_s * times_s[-1] / weight_s2
        state = State(
            fix.x, fix.y, vx, vy, fix.sxx + shared_m2, fix.sxy, fix.syy + shared_m2, 0, speed_variance
        )
        cloud = None if gap_s else fix.cloud
        return Row(fix.target, *predict(state, gap_s, motion.noise_m2_s3)[:7], cloud, bool(self.tag))

    def _memory(self, fix: Row) -> float:
        """The periods over which a line's errors from noise and from manoeuvres are about equal."""
        push_m2 = self.site.motion.noise_m2_s3 * self.site.period_s**3
        return min(
            max(_MIN_VELOCITY_PERIODS, (54 * (fix.sxx + fix.syy) / push_m2) ** 0.25), _VELOCITY_PERIODS
        )
