"""The base station of the CTCI paper's schemes."""

import math
from statistics import fmean
from typing import NamedTuple

from swarmtrack_protocol.messages.ctci import cloud, ranges
from swarmtrack_protocol.messages.ctci import clusters as cluster_messages

from ...site.layout import Layout
from ...site.model import Site
from ...tracking.rows import Cloud, Row
from ...wire.units import Units
from .fixes import FixTracker

_LEAST_RANGE_SHARE = 1 / 30  # of the reach: half a metre on the paper's site


class _Fix(NamedTuple):
    x: float
    y: float
    sigma_x: float
    sigma_y: float
    correlation: float = 0
    counts: tuple[int, ...] = ()
    contour: tuple[tuple[int, int], ...] = ()


class LeaderTracker(FixTracker[_Fix]):
    """For ctci and tcat, whose leaders report a fix each period."""

    def __init__(self, site: Site, units: Units, floor_m: float) -> None:
        """`floor_m` is the error that a cloud's spread cannot show, since its samples are so few."""
        super().__init__(site)
        self.units = units
        self.floor_m = floor_m

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != cluster_messages.FIX:
            return
        units = self.units
        step, tag, (x, sigma_x, y, sigma_y), shape = cluster_messages.decode_fix(
            payload, period, units.position_bits
        )
        fix = _Fix(*units.point_m(x, y), sigma_x * units.unit_m, sigma_y * units.unit_m)
        if shape:
            correlation, counts, contour = cloud.decode_shape(shape)
            fix = _Fix(*fix[:4], correlation / cloud.FULL_CORRELATION, tuple(counts), tuple(contour))
        if step <= period + 1:
            self.add(step, tag, fix)

    def combine(self, target: int, parts: list[_Fix]) -> Row:
        """Leaders share members and history, so their fixes are pooled as samples are, and claim no gain."""
        x, y = fmean(fix.x for fix in parts), fmean(fix.y for fix in parts)
        sxx = fmean(fix.sigma_x**2 + (fix.x - x) ** 2 for fix in parts)
        syy = fmean(fix.sigma_y**2 + (fix.y - y) ** 2 for fix in parts)
        sxy = fmean(fix.correlation * fix.sigma_x * fix.sigma_y + (fix.x - x) * (fix.y - y) for fix in parts)
        floor_m2 = self.floor_m**2
        return Row(target, x, y, 0, 0, sxx + floor_m2, sxy, syy + floor_m2, self._cloud(parts[0]))

    def _cloud(self, fix: _Fix) -> Cloud | None:
        if not fix.counts:
            return None
        unit_m = self.units.unit_m
        corners = [(fix.x + x * unit_m, fix.y + y * unit_m) for x, y in fix.contour]
        box = [
            (fix.x + x * fix.sigma_x, fix.y + y * fix.sigma_y)
            for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        ]
        bound = self.site.ctci.compression_bound
        shares = [count / sum(fix.counts) for count in fix.counts]
        return Cloud(corners, corners or box, shares, (bound * fix.sigma_x, bound * fix.sigma_y))


class CentroidTracker(FixTracker[tuple[int, int]]):
    """For dcttp: the centroid of the active nodes of all clusters, each weighted by 1 / its range."""

    def __init__(self, site: Site, layout: Layout, units: Units) -> None:
        super().__init__(site)
        self.unit_m = units.unit_m
        self.places_m = dict(zip(layout.ids.tolist(), layout.xy_m.tolist(), strict=True))
        self.least_range_m = _LEAST_RANGE_SHARE * site.sensor.reach_m

    def on_report(self, kind: int, payload: bytes, period: int) -> None:
        if kind != cluster_messages.RANGES:
            return
        step, tag, entries = ranges.decode_ranges(payload, period)
        if any(node not in self.places_m for node, _ in entries):
            raise ValueError("a range from a node that the site lacks")
        if step <= period + 1:
            for entry in entries:
                self.add(step, tag, entry)

    def combine(self, target: int, parts: list[tuple[int, int]]) -> Row:
        places_m = [self.places_m[node] for node, _ in parts]
        ranges_m = [max(distance * self.unit_m, self.least_range_m) for _, distance in parts]
        weights = [1 / range_m for range_m in ranges_m]
        x, y = (fmean([place[axis] for place in places_m], weights) for axis in range(2))
        # Each node pulls the centroid by its weight times its range, which is 1, in an unknown direction.
        # Where nodes stand to one side, ranges and centroid disagree; a third of that fits the error.
        misfits_m2 = [
            (math.dist(place, (x, y)) - r) ** 2 for place, r in zip(places_m, ranges_m, strict=True)
        ]
        variance_m2 = max(len(parts) / sum(weights) ** 2 / 2, fmean(misfits_m2) / 3)
        return Row(target, x, y, 0, 0, variance_m2, 0, variance_m2)
