"""Whether every node reaches the sink."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from swarmtrack_emulator.obstacles import Obstacles

from ..errors import InputError
from ..run.stage import site_obstacles
from ..site import Layout, Site

MAX_HOPS = 64


@dataclass(frozen=True)
class Routes:
    """Those with the fewest hops. The nodes choose their own, by energy, and may take more."""

    hops: NDArray[np.int64]  # -1 where there is no route
    parent: NDArray[np.int64]  # an index into the layout; without a route, the nearest node that has one
    link_m: NDArray[
        np.float64
    ]  # the distance to it; through walls, that in the open which would lose as much

    @property
    def unreachable(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.hops < 0)


def find_routes(site: Site, layout: Layout) -> Routes:
    xy_m, obstacles = layout.xy_m, site_obstacles(site, layout) if site.has_positions else None
    hops, parent = np.full(len(xy_m), -1), np.zeros(len(xy_m), np.int64)
    link_m = np.full(len(xy_m), np.inf)
    hops[0] = link_m[0] = 0
    newest = np.array([0])
    for hop in range(1, MAX_HOPS + 2):
        waiting = np.flatnonzero(hops < 0)
        if not len(newest) or not len(waiting):
            break
        if obstacles is None:
            distance_m, nearest = KDTree(xy_m[newest]).query(xy_m[waiting])
        else:
            distance_m, nearest = _nearest_through_walls(obstacles, newest, waiting)
        nearer = distance_m < link_m[waiting]
        link_m[waiting[nearer]], parent[waiting[nearer]] = distance_m[nearer], newest[nearest[nearer]]
        newest = waiting[(distance_m <= site.radio.range_m) & (hop <= MAX_HOPS)]
        hops[newest] = hop
    return Routes(hops, parent, link_m)


def _nearest_through_walls(
    obstacles: Obstacles, among: NDArray[np.int64], nodes: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    least_m, nearest = np.full(len(nodes), np.inf), np.zeros(len(nodes), np.int64)
    for number, other in enumerate(among):
        distance_m = obstacles.open_distances_m(obstacles.node_m[other], obstacles.node_floor[other], nodes)
        least_m, nearest = np.minimum(distance_m, least_m), np.where(distance_m < least_m, number, nearest)
    return least_m, nearest


def check_hops(site: Site, layout: Layout) -> None:
    """Refuse a node that has links all the way to the sink, but too many."""
    routes = find_routes(site, layout)
    too_deep = layout.ids[(routes.hops < 0) & (routes.link_m <= site.radio.range_m)]
    if len(too_deep):
        raise InputError(
            f"node {too_deep[0]} is more than {MAX_HOPS} hops from the sink, which is the limit. "
            "Move the sink nearer to it, or split the site"
        )
