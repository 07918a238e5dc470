"""Which readings a site's tracker will use. A survey credits no others."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swarmtrack_emulator.nearby import Floats, Indices
from swarmtrack_emulator.sensing import Sensors, Sightings

from ..schemes import find_scheme
from ..site import Layout, Site

Views = list[tuple[Sensors, Sightings]]  # of the same places, by each group of sensors


def anonymous_beside_tags(site: Site, layout: Layout) -> list[str]:
    """The keys of the sensor tables whose readings make tracks of their own, and add nothing to a tag's."""
    fitted = {site.sensor_keys[number]: site.sensor_table[number] for number in np.unique(layout.sensor[1:])}
    if find_scheme(site).fuses_anonymous or not any(sensor.senses_tags for sensor in fitted.values()):
        return []
    return [key for key, sensor in fitted.items() if sensor.is_anonymous]


def as_used(group: Sensors, site: Site, floor: int) -> Sensors:
    """For the places of one floor, and without the part of a reading that the scheme ignores."""
    model = group.model if find_scheme(site).uses_bearings else replace(group.model, bearing_sigma_deg=None)
    return Sensors(
        model, group.nodes, group.xy_m, group.above_target_m, group.heading_deg, group.obstacles, floor
    )


@dataclass(frozen=True)
class Asking:
    """The node nearest a target leads. It asks the next nearest, of those that its radio reaches."""

    most_readings: int
    range_m: float

    @classmethod
    def of(cls, site: Site) -> Self | None:
        """None where every reading is used."""
        most = find_scheme(site).most_readings
        return None if most is None or site.tracking.stream else cls(most(site), site.radio.range_m)

    def asked(self, views: Views) -> Views:
        point, node, _, distance_m = map(np.concatenate, zip(*(seen for _, seen in views), strict=True))
        xy_m: Floats = views[0][0].xy_m
        order = np.argsort(point + distance_m / (1 + distance_m.max(initial=0)))  # by place, nearest first
        leader = node[order[_first_of_its_place(point[order])]]
        order = order[np.hypot(*(xy_m[node[order]] - xy_m[leader]).T) <= self.range_m]
        rank = np.arange(len(order)) - _first_of_its_place(point[order])
        is_asked = np.zeros(len(point), bool)
        is_asked[order[rank < self.most_readings]] = True
        by_group = np.split(is_asked, np.cumsum([len(seen.point) for _, seen in views]))
        return [(group, seen.take(own)) for (group, seen), own in zip(views, by_group, strict=False)]


def _first_of_its_place(sorted_points: Indices) -> Indices:
    counts = np.bincount(sorted_points)
    return np.repeat(np.cumsum(counts) - counts, counts)
