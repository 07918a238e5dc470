"""The part of a site that one tag's filter holds, so that its cost does not grow with the building."""

from collections.abc import Collection
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ...site.rooms import OUTSIDE
from ..central.mixture import Indices
from .radio_map import RadioMap
from .space import Space

Singles = NDArray[np.float32]

NEAR_NODES = 16  # farther ones add little, and are heard only when a fade favours them
# A node that hears nothing is mostly one that would hear the tag more faintly than any node that does.
SILENCE_SIGMA_DB = 4.0  # of the logistic function over that difference
DEAF_CHANCE = 0.1  # but it may be unplugged
REMEMBERED_SILENCES = 256


class Sheet:
    """Some cells, and the nodes that hear them best. Arrays have a row for a node and a column for a cell."""

    def __init__(self, atlas: "Atlas", cells: Indices, nodes: Indices) -> None:
        space = atlas.space
        self.cells, self.nodes = cells, nodes
        self.row_of = {node: row for row, node in enumerate(nodes.tolist())}
        self.places = space.cells.take(cells)
        self.steps = space.steps(cells, atlas.stride_m).astype(np.float32)
        self.is_outside = self.places.room == OUTSIDE
        self.room = self.places.room % (len(space.building.names) + 1)  # OUTSIDE comes last
        self.origin_m = self.places.xy_m.mean(axis=0)  # so that squares keep their digits
        x_m, y_m = (self.places.xy_m - self.origin_m).T
        self.powers_m = np.array([x_m, y_m, x_m * x_m, x_m * y_m, y_m * y_m])
        self.seats = space.seats(self.places).astype(np.float32)
        self.carried = space.carried
        self._atlas = atlas
        self.silence = lru_cache(REMEMBERED_SILENCES)(self._silence)

    @cached_property
    def levels(self) -> Singles:
        return self._atlas.radio_map.levels(self.places, self.nodes).astype(np.float32)

    def forget_levels(self) -> None:
        vars(self).pop("levels", None)
        self.silence.cache_clear()

    def _silence(self, hearing: frozenset[int]) -> Singles | None:
        """For each cell, the likelihood that only these nodes hear a tag there; None where all or none do."""
        hears = np.isin(self.nodes, list(hearing))
        if hears.all() or not hears.any():
            return None
        margin_db = self.levels[hears].min(axis=0) - self.levels[~hears]
        likelihood = (DEAF_CHANCE + (1 - DEAF_CHANCE) * expit(margin_db / SILENCE_SIGMA_DB)).prod(axis=0)
        return np.asarray(likelihood / likelihood.max())


class Atlas:
    def __init__(
        self, space: Space, listeners: Collection[int], radio_map: RadioMap, stride_m: float
    ) -> None:
        """`listeners` are the nodes that hear tags, and `stride_m` the deviation of a step along an axis."""
        self.space, self.radio_map, self.stride_m = space, radio_map, stride_m
        self._listeners = np.array(sorted(listeners))
        self._by_node: dict[int, Sheet] = {}
        self._sheets: dict[bytes, Sheet] = {}  # nodes share one where they can

    def sheet(self, node: int) -> Sheet:
        """That for a tag which this node hears best."""
        if node not in self._by_node:
            cells, nodes = self.space.around(node), self._listeners
            if cells.size < self.space.cells.size:
                apart_m = self.space.distance_m(self.space.nodes.take(np.array([node])), nodes)
                nodes = np.sort(nodes[apart_m.argsort(kind="stable")[:NEAR_NODES]])
            key = cells.tobytes() + nodes.tobytes()
            self._by_node[node] = self._sheets[key] = self._sheets.get(key) or Sheet(self, cells, nodes)
        return self._by_node[node]

    def redraw(self, radio_map: RadioMap) -> None:
        self.radio_map = radio_map
        for sheet in self._sheets.values():
            sheet.forget_levels()
