"""The tree that the nodes are likely to choose, by the costs of the firmware's `net.routes`."""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from swarmtrack_firmware.net.scarcity import STEP_COST

from ..provision.node_settings import LEAST_LINK_COST, NEARBY_NODES
from ..radios.profile import radio_profile
from ..run.stage import site_obstacles
from ..site import Layout, Site
from .duties import Floats, Indices
from .links import find_routes

Links = list[dict[int, float]]  # for each board, the cost of the link to each neighbour


def find_links(site: Site, layout: Layout) -> Links:
    """To the nearest, the sink, and the parent by fewest hops, so that whoever has a route keeps one."""
    xy_m, range_m, radio = layout.xy_m, site.radio.range_m, radio_profile(site)
    _, nearest = KDTree(xy_m).query(xy_m, min(len(xy_m), NEARBY_NODES + 1))
    others = np.column_stack([nearest, find_routes(site, layout).parent, np.zeros(len(xy_m), np.int64)])
    distances_m = np.linalg.norm(xy_m[others] - xy_m[:, None], axis=2)
    costs = (LEAST_LINK_COST * radio.link_costs(distances_m, range_m, np.ones_like(distances_m))).round()
    if site.has_positions and (walls := site_obstacles(site, layout)):
        distances_m = np.array(list(map(walls.open_distances_m, walls.node_m, walls.node_floor, others)))
    links: Links = [{} for _ in xy_m]
    for node, rank in np.argwhere((distances_m <= range_m) | (not site.has_positions)).tolist():
        other = int(others[node, rank])
        links[node][other] = links[other][node] = float(costs[node, rank])
    return links


@dataclass(frozen=True)
class Tree:
    parent: Indices  # -1 for the sink, and where there is no route
    hops: Indices
    carries: csr_array  # by the node that makes a report, 1 for each relay on its way

    @classmethod
    def of(cls, links: Links, scarcities: Indices, relay_toll: int) -> Self:
        """Nodes choose in order of their routes' costs, much as they join."""
        count = len(links)
        parent, children, costs, ways = [-1] * count, [0] * count, {0: 0.0}, {0: list[int]()}
        waiting = [(cost, node) for node, cost in links[0].items()]
        heapq.heapify(waiting)
        while waiting:
            if (node := heapq.heappop(waiting)[1]) in costs:
                continue
            _, best = min(
                (costs[other] + cost + (relay_toll >> children[other] if other else 0), other)
                for other, cost in links[node].items()
                if other in costs
            )
            parent[node], ways[node] = best, [best, *ways[best]] if best else []
            children[best] += 1
            costs[node] = costs[best] + links[node][best] + STEP_COST * int(scarcities[node])
            for other, cost in links[node].items():
                if other not in costs:
                    heapq.heappush(waiting, (costs[node] + cost, other))
        pairs = np.array([(node, relay) for node, way in ways.items() for relay in way], np.int64)
        carries = csr_array((np.ones(len(pairs)), pairs.reshape(-1, 2).T), (count, count))
        return cls(np.array(parent), 1 + carries.sum(axis=1).astype(np.int64), carries)

    @property
    def descendants(self) -> Floats:
        return np.asarray(self.carries.sum(axis=0))
