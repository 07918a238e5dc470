"""What `check` finds out about a site, and how it says so."""

from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from ..errors import InputError
from ..provision.node_settings import node_settings
from ..run.speeds import planned_truth, speed_warning
from ..schemes.frugal.spec import tracks_per_node
from ..site import Layout, Site
from .coverage import Coverage, Flags, survey_floors
from .credit import anonymous_beside_tags
from .links import MAX_HOPS, Routes, find_routes
from .pace import Pace, find_pace
from .room_survey import room_fact, room_warnings
from .wording import MAX_NAMED, about, board_name, counted, listed


@dataclass(frozen=True)
class Survey:
    site: Site
    layout: Layout
    floors: list[Coverage]  # from the top down
    routes: Routes
    pace: Pace

    @classmethod
    def of(cls, site: Site, layout: Layout) -> Self:
        node_settings(site, layout)  # refuses what `build`, `flash` and `emulate` would
        floors, routes = survey_floors(site, layout), find_routes(site, layout)
        pace = find_pace(
            site, layout, max(floor.typical_readings for floor in floors), int(routes.hops.max())
        )
        return cls(site, layout, floors, routes, pace)

    @property
    def coverage(self) -> Coverage:
        """Of the lowest floor, which on most sites is the only one."""
        return self.floors[-1]

    def facts(self, floors: list[Coverage] | None = None) -> dict[str, str]:
        """One line each on coverage and error, of these floors or all; and on links and period."""
        floors, hops = floors or self.floors, self.routes.hops[1:]
        in_view = np.concatenate([floor.in_view[floor.counts] for floor in floors])
        error_m = np.concatenate([floor.error_m[np.isfinite(floor.error_m)] for floor in floors])
        error = "no place can be fixed"
        if len(error_m):
            median_m, high_m = np.percentile(error_m, [50, 95])
            error = (
                f"at best {about(median_m)} m at the median place, under {about(high_m)} m at 95% of places"
            )
        typical = counted(int(np.median(in_view[in_view > 0])) if in_view.any() else 0, "node")
        deepest = counted(hops.max(initial=0), "hop")
        return ({"Rooms": room_fact(self.site, self.layout)} if self.site.rooms else {}) | {
            "Coverage": f"{_share(in_view > 0)} of the field is seen, typically by {typical}",
            "Error": error,
            "Links": f"{(hops > 0).sum():,} of {len(hops):,} nodes reach the sink, in at most {deepest}",
            "Period": self.pace.fact(self.site.period_s),
        }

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
                    f"the nearest board with a route is {board_name(self.layout, routes.parent[node])}, "
                    f"{routes.link_m[node]:.4g} m away{' once walls are allowed for' * bool(site.rooms)}, "
                    f"and radio.range_m is {site.radio.range_m:g}"
                )
            found.append(f"{board_name(self.layout, node)} is unreachable: {cause}")
        if len(lost) > MAX_NAMED:
            found.append(f"{counted(len(lost) - MAX_NAMED, 'more node')} cannot reach the sink")
        found += self.pace.faults(site.period_s)
        # A room can be named with less than a position takes.
        if all(
            not floor.in_view.any() if site.rooms else np.isnan(floor.error_m).all() for floor in self.floors
        ):
            found.append("the sensors fix a position nowhere in the field; check reach_m, z and heading_deg")
        return found

    def warnings(self) -> list[str]:
        found = room_warnings(self.site, self.layout) if self.site.rooms else []
        for coverage in self.floors:
            found += self._place_warnings(coverage)
        for key in anonymous_beside_tags(self.site, self.layout):
            found.append(f"[{key}] is not counted: its readings name no tag, so they help to place none")
        if len(idle := reduce(np.intersect1d, (floor.idle_nodes for floor in self.floors))):
            names = listed([board_name(self.layout, node) for node in idle])
            found.append(f"no part of the field is seen by {names}; check heading_deg and z")
        tags, tracks = len(self.site.named_tags), tracks_per_node(self.site, self.layout)
        if self.site.scheme == "frugal" and tags > (limit := tracks * (len(self.layout.ids) - 1)):
            found.append(f"only {limit} of the {tags} tags can be tracked at once: a node leads {tracks}")
        with suppress(InputError):  # a site can be planned before its recording exists
            if too_fast := speed_warning(self.site, planned_truth(self.site, self.layout)):
                found.append(too_fast)
        return found

    def _place_warnings(self, coverage: Coverage) -> list[str]:
        found = self._places(coverage, coverage.blind, "blind spot", "no sensor sees")
        found += self._places(coverage, coverage.unfixed, "weak spot", "too few sensors to fix a position in")
        if pair := coverage.mirror_pair():
            here, there = (self._place(coverage, place_m) for place_m in pair)
            found.append(
                f"mirror places: in {_share(coverage.ambiguous[coverage.counts])} of the field a target "
                f"reads the same as at another place, such as {here} and {there}. Move or add a node so that "
                "it is much nearer to one of the two, or use sensors that give range and bearing"
            )
        return found

    def _place(self, coverage: Coverage, place_m: tuple[float, float]) -> str:
        text, building = f"({place_m[0]:z.1f}, {place_m[1]:z.1f})", self.layout.building
        if building and (room := int(building.room_at(place_m, coverage.floor))) >= 0:
            return f"{text} in {building.names[room]}"
        return text

    def _places(self, coverage: Coverage, cells: Flags, title: str, problem: str) -> list[str]:
        patches = coverage.patches(cells)
        found = [
            f"{title}: {problem} {float(f'{area_m2:.2g}'):,g} m² around {self._place(coverage, place_m)}"
            for place_m, _, area_m2 in patches[:MAX_NAMED]
        ]
        if len(patches) > MAX_NAMED:
            found.append(counted(len(patches) - MAX_NAMED, f"smaller {title}"))
        return found


def _share(cells: Flags) -> str:
    """Rounded down, so that 100% means all."""
    return f"{1000 * int(cells.sum()) // max(1, cells.size) / 10:g}%"
