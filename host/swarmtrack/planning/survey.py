"""What `check` finds out about a site, and how it says so."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import InputError
from ..provision.node_settings import node_settings
from ..run.speeds import planned_truth, speed_warning
from ..schemes.frugal.spec import tracks_per_node
from ..site import Layout, Site
from .coverage import Coverage, Flags, survey_coverage
from .credit import anonymous_beside_tags
from .links import MAX_HOPS, Routes, find_routes
from .pace import Pace, find_pace

MAX_NAMED = 8
NO_PERIOD_ADVICE = "No period that this site may have is long enough; it needs fewer tags or a faster radio"


@dataclass(frozen=True)
class Survey:
    site: Site
    layout: Layout
    coverage: Coverage
    routes: Routes
    pace: Pace

    @classmethod
    def of(cls, site: Site, layout: Layout) -> Self:
        node_settings(site, layout)  # refuses what `build`, `flash` and `emulate` would
        coverage, routes = survey_coverage(site, layout), find_routes(site, layout)
        pace = find_pace(site, layout, coverage.typical_readings, int(routes.hops.max()))
        return cls(site, layout, coverage, routes, pace)

    def facts(self) -> list[str]:
        """One line each on coverage, error, links and period."""
        coverage, hops = self.coverage, self.routes.hops[1:]
        error_m = coverage.error_m[np.isfinite(coverage.error_m)]
        error = "no place can be fixed"
        if len(error_m):
            median_m, high_m = np.percentile(error_m, [50, 95])
            error = f"at best {median_m:.2g} m at the median place, under {high_m:.2g} m at 95% of places"
        typical, deepest = _count(coverage.typical_view, "node"), _count(hops.max(initial=0), "hop")
        least_s = self.pace.least_period_s
        needs = f"the site needs about {least_s:g} s" if least_s else "no period is long enough"
        return [
            f"{_share(coverage.in_view > 0)} of the field is seen, typically by {typical}",
            error,
            f"{(hops > 0).sum():,} of {len(hops):,} nodes reach the sink, in at most {deepest}",
            f"{self.site.period_s:g} s; {needs}",
        ]

    def faults(self) -> list[str]:
        """What keeps the site from working."""
        routes, site = self.routes, self.site
        found = []
        lost = routes.unreachable[np.argsort(routes.link_m[routes.unreachable], kind="stable")]
        for node in lost[:MAX_NAMED]:
            if routes.link_m[node] <= site.radio.range_m:
                cause = f"it is more than {MAX_HOPS} hops from the sink"
            else:
                cause = (
                    f"the nearest board with a route is {self._name(routes.parent[node])}, "
                    f"{routes.link_m[node]:.4g} m away, and radio.range_m is {site.radio.range_m:g}"
                )
            found.append(f"{self._name(node)} is unreachable: {cause}")
        if len(lost) > MAX_NAMED:
            found.append(f"{_count(len(lost) - MAX_NAMED, 'more node')} cannot reach the sink")
        load, least_s = self.pace.heaviest, self.pace.least_period_s
        if load.needed_s > site.period_s:
            advice = f"Set period_s to at least {least_s:g}" if least_s else NO_PERIOD_ADVICE
            found.append(
                f"the {load.part} cannot sustain a period of {site.period_s:g} s: {load.cause}. {advice}"
            )
        if np.isnan(self.coverage.error_m).all():
            found.append("the sensors fix a position nowhere in the field; check reach_m, z and heading_deg")
        return found

    def warnings(self) -> list[str]:
        coverage = self.coverage
        found = self._places(coverage.blind, "blind spot", "no sensor sees")
        found += self._places(coverage.unfixed, "weak spot", "too few sensors to fix a position in")
        if pair := coverage.mirror_pair():
            here, there = (f"({x_m:z.1f}, {y_m:z.1f})" for x_m, y_m in pair)
            found.append(
                f"mirror places: in {_share(coverage.ambiguous)} of the field a target reads the same as at "
                f"another place, such as {here} and {there}. Move or add a node so that it is much nearer "
                "to one of the two, or use sensors that give range and bearing"
            )
        for key in anonymous_beside_tags(self.site, self.layout):
            found.append(f"[{key}] is not counted: its readings name no tag, so they help to place none")
        if self.site.hardware.light_sleep:
            found.append(
                "hardware.light_sleep: sleeping clocks drift past the guard, so some reports are lost"
            )
        if len(idle := coverage.idle_nodes):
            names = ", ".join(self._name(node) for node in idle[:MAX_NAMED])
            more = f" and {len(idle) - MAX_NAMED:,} more" if len(idle) > MAX_NAMED else ""
            found.append(f"no part of the field is seen by {names}{more}; check heading_deg and z")
        tags, tracks = len(self.site.named_tags), tracks_per_node(self.site, self.layout)
        if self.site.scheme == "frugal" and tags > (limit := tracks * (len(self.layout.ids) - 1)):
            found.append(f"only {limit} of the {tags} tags can be tracked at once: a node leads {tracks}")
        with suppress(InputError):  # a site can be planned before its recording exists
            if too_fast := speed_warning(self.site, planned_truth(self.site, self.layout)):
                found.append(too_fast)
        return found

    def _places(self, cells: Flags, title: str, problem: str) -> list[str]:
        patches = self.coverage.patches(cells)
        found = [
            f"{title}: {problem} {float(f'{area_m2:.2g}'):,g} m² around ({x_m:.1f}, {y_m:.1f})"
            for (x_m, y_m), _, area_m2 in patches[:MAX_NAMED]
        ]
        if len(patches) > MAX_NAMED:
            found.append(_count(len(patches) - MAX_NAMED, f"smaller {title}"))
        return found

    def _name(self, index: int) -> str:
        node, name = self.layout.ids[index], self.layout.names[index]
        return "the sink" if index == 0 else f"node {node}" + ("" if name == str(node) else f" ({name})")


def _share(cells: Flags) -> str:
    """Rounded down, so that 100% means all."""
    return f"{1000 * int(cells.sum()) // cells.size / 10:g}%"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"
