"""Which nodes lie within a distance of a point.

A strip of the nodes sorted by x answers this for 10,000 nodes in less time than scipy takes to import.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

MAX_CANDIDATES = 1 << 20  # pairs held in memory at once


class Nearby:
    def __init__(self, xy_m: Floats) -> None:
        self.order = np.argsort(xy_m[:, 0], kind="stable")
        self.x_m = xy_m[self.order, 0]
        self.y_m = xy_m[self.order, 1]

    def around(self, x_m: float, y_m: float, radius_m: float) -> tuple[Indices, Floats]:
        """The nodes within the radius and their distances, nearest first."""
        first = self.x_m.searchsorted(x_m - radius_m)
        end = self.x_m.searchsorted(x_m + radius_m, "right")
        distance_m = np.hypot(self.x_m[first:end] - x_m, self.y_m[first:end] - y_m)
        inside = (distance_m <= radius_m).nonzero()[0]
        inside = inside[distance_m[inside].argsort(kind="stable")]
        return self.order[first + inside], distance_m[inside]

    def pairs(self, points_m: Floats, radius_m: float) -> tuple[Indices, Indices]:
        """Each point with each node within the radius, in order of point."""
        step = max(1, MAX_CANDIDATES // max(1, len(self.order)))
        points, nodes = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for start in range(0, len(points_m), step):
            x_m, y_m = points_m[start : start + step].T
            first = self.x_m.searchsorted(x_m - radius_m)
            counts = self.x_m.searchsorted(x_m + radius_m, "right") - first
            point = np.repeat(np.arange(len(x_m)), counts)
            place = np.arange(len(point)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
            inside = np.hypot(self.x_m[place] - x_m[point], self.y_m[place] - y_m[point]) <= radius_m
            points.append(start + point[inside])
            nodes.append(self.order[place[inside]])
        return np.concatenate(points), np.concatenate(nodes)
