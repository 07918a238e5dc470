"""When a target has crossed a zone's edge. One test serves for entering and for leaving.

It is Page's cumulative sum (Biometrika 41, 1954) of how far the estimate lies beyond the edge, in its own
deviations. So a sharp track crosses within the zone's `dwell_s`, and a vague one only once it has kept to
the other side for long enough.
"""

import math
from dataclasses import dataclass

from ...site.outputs import Zone
from ...tracking.rows import Row

SLACK_SIGMAS = 0.5  # an estimate nearer to the edge than this speaks against a crossing
CROSSED_SIGMA_SECONDS = 5.0  # the evidence needed; as much as three deviations give in two seconds
MAX_ROW_WEIGHT_S = 5.0  # about how long an estimate's error lasts; a rarer row is no surer for that
LEAST_SIGMA_M = 0.001
TIME_TOLERANCE_S = 1e-6

Point = tuple[float, float]
Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Crossing:
    """A crossing that may be under way."""

    evidence: float = 0.0
    since_s: float | None = None  # when the estimate last passed to the other side


class Edge:
    def __init__(self, zone: Zone, period_s: float, bounds_m: Box | None = None) -> None:
        """No target is beyond `bounds_m`, so a side along them casts no doubt on being inside."""
        self.zone = zone
        self._row_weight_s = min(period_s, MAX_ROW_WEIGHT_S)
        corners = zone.corners_m or []
        self._sides = [*zip(corners[-1:] + corners, corners, strict=False)]
        self._open_sides = [
            side for side in self._sides if not (bounds_m and _is_along(side, bounds_m, zone.margin_m))
        ]
        self._core_depth_m = max(LEAST_SIGMA_M, self._area_per_perimeter_m())

    def depth_m(self, x: float, y: float) -> float:
        """How far a point is inside the zone; negative outside it."""
        if self.zone.centre_m and self.zone.radius_m:
            return self.zone.radius_m - math.dist((x, y), self.zone.centre_m)
        is_inside = False
        for (x0, y0), (x1, y1) in self._sides:
            if (y0 > y) != (y1 > y) and x < x0 + (x1 - x0) * (y - y0) / (y1 - y0):
                is_inside = not is_inside
        sides = self._open_sides if is_inside else self._sides
        distance_m = min((distance_to_segment_m(x, y, *side) for side in sides), default=math.inf)
        return distance_m if is_inside else -distance_m

    def is_crossed(self, crossing: Crossing, was_inside: bool, row: Row, time_s: float) -> bool:
        """Weigh one more row of a target."""
        # A zone that is small beside the track's error, or beside its own margin, can still be entered.
        sigma_m = min(max(LEAST_SIGMA_M, deviation_m(row.sxx, row.syy)), self._core_depth_m)
        margin_m = self.zone.margin_m if was_inside else min(self.zone.margin_m, self._core_depth_m / 2)
        depth_m = self.depth_m(row.x, row.y) if self.zone.floor in (None, row.floor) else -math.inf
        beyond_m = (-depth_m if was_inside else depth_m) - max(margin_m, SLACK_SIGMAS * sigma_m)
        evidence = crossing.evidence + beyond_m / sigma_m * self._row_weight_s
        crossing.evidence = min(max(0.0, evidence), CROSSED_SIGMA_SECONDS)
        if beyond_m <= 0:
            crossing.since_s = None
            return False
        if crossing.since_s is None:
            crossing.since_s = time_s
        has_dwelt = time_s - crossing.since_s >= self.zone.dwell_s - TIME_TOLERANCE_S
        return has_dwelt and evidence >= CROSSED_SIGMA_SECONDS

    def _area_per_perimeter_m(self) -> float:
        """Every shape has points this deep inside it: for a disc, half its radius."""
        if self.zone.radius_m:
            return self.zone.radius_m / 2
        area_m2 = abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in self._sides)) / 2
        return area_m2 and area_m2 / sum(math.dist(*side) for side in self._sides)


def deviation_m(sxx: float, syy: float) -> float:
    """Of a position, along an average direction."""
    return math.sqrt(abs(sxx + syy) / 2)


def distance_to_segment_m(x: float, y: float, start: Point, end: Point) -> float:
    (x0, y0), dx, dy = start, end[0] - start[0], end[1] - start[1]
    along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy or 1)))
    return math.hypot(x - x0 - along * dx, y - y0 - along * dy)


def _is_along(side: tuple[Point, Point], bounds_m: Box, margin_m: float) -> bool:
    (xs, ys), (left, bottom, right, top) = zip(*side, strict=True), bounds_m
    return min(max(xs) - left, max(ys) - bottom, right - min(xs), top - min(ys)) <= margin_m
