"""What a claim expects of a figure, and the verdict that an interval allows."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from ..intervals import Interval

LEAST_SEEDS = 16  # with fewer, a bootstrap's interval is too narrow to trust
TOLERANCE = 0.1  # a figure this near the published one agrees with it
RESOLUTION = 0.05  # an interval that decides nothing must be at least this precise
# Seeds are added until an interval decides, which gives chance many tries. So it must do so at 99%.
_95_TO_99 = 2.576 / 1.960


class Verdict(StrEnum):
    AGREES = "agrees"
    BETTER = "better than published"
    CONTRADICTED = "contradicted"


@dataclass(frozen=True)
class Near:
    """A published number. `better` is the side on which the paper's method outdoes it, if there is one."""

    value: float
    better: Literal["lower", "higher"] | None = None

    def __str__(self) -> str:
        return f"{self.value:.3g}" if self.better else f"about {self.value:.3g}"

    def verdict(self, interval: Interval) -> Verdict | None:
        low, high = _strict(interval)
        is_precise = interval.high - interval.low <= 2 * RESOLUTION * abs(interval.value)
        if self._side(low) == self._side(high):
            return self._of(interval.value)
        if not is_precise:
            return None
        # It lies on an edge of the tolerance. To be better, it must clear that.
        return Verdict.CONTRADICTED if self._of(interval.value) == Verdict.CONTRADICTED else Verdict.AGREES

    def _side(self, figure: float) -> str | None:
        if abs(figure / self.value - 1) <= TOLERANCE:
            return None
        return "lower" if figure < self.value else "higher"

    def _of(self, figure: float) -> Verdict:
        side = self._side(figure)
        return Verdict.AGREES if not side else Verdict.BETTER if side == self.better else Verdict.CONTRADICTED


@dataclass(frozen=True)
class Order:
    """That a ratio lies on one side of 1. An effect too small to show within 5% contradicts it."""

    side: Literal["below", "above"]

    def __str__(self) -> str:
        return f"{self.side} 1"

    def verdict(self, interval: Interval) -> Verdict | None:
        low, high = _strict(interval)
        if high < 1 or low > 1:
            return Verdict.AGREES if (high < 1) == (self.side == "below") else Verdict.CONTRADICTED
        is_negligible = interval.low >= 1 - RESOLUTION and interval.high <= 1 + RESOLUTION
        # Where it leans the other way, only the claimed side needs that bound.
        leans_away = (interval.value > 1) == (self.side == "below")
        most_claimed = 1 - low if self.side == "below" else high - 1
        return Verdict.CONTRADICTED if is_negligible or (leans_away and most_claimed <= RESOLUTION) else None


Expected = Near | Order
BELOW_1, ABOVE_1, ABOUT_1 = Order("below"), Order("above"), Near(1)


def judge(expected: Expected, interval: Interval, seeds: int) -> Verdict | None:
    """None where more seeds are needed."""
    return None if seeds < LEAST_SEEDS or math.isnan(interval.low) else expected.verdict(interval)


def _strict(interval: Interval) -> tuple[float, float]:
    value, low, high = interval
    return value - _95_TO_99 * (value - low), value + _95_TO_99 * (high - value)
