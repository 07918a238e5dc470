"""The level that each node expects of a tag at each place, learnt from whatever has been heard.

    level = the site's law - walls - floors + the node's gain + the sender's power + the node's shadow there

Levels are decibels above the node's stated level at 1 m. All but the shadow is linear in a few terms with
Gaussian priors about the site's values, and the shadow is a Gaussian process over places (Rasmussen and
Williams 2006, 2.7). So with no evidence the map is the site's law, and far from evidence it is the law as
corrected. The evidence is what nodes hear of each other, and what they heard of a tag in a survey.
"""

from typing import NamedTuple

import numpy as np

from ...site.layout import Layout
from ...site.model import Site
from ...site.survey import Survey
from ..central.mixture import Flags, Floats, Indices
from .space import Places, Space

USUAL_EXPONENT = 2.2  # of the path loss within a room, for a node whose sensor states none
LINK_DBM_AT_1M = -30.0  # of a node's own radio, very roughly
PIVOT_M = 3.0  # a typical distance, at which an error of the exponent leaves the level as it is

# Prior deviations, in decibels.
EXPONENT_SIGMA = 0.4  # for each decibel of distance
WALL_SIGMA, FLOOR_SIGMA = 2.0, 4.0  # of all walls alike, and of all floors
EACH_WALL_SIGMA = 1.0
GAIN_SIGMA = 2.5  # of a node's antenna and mounting, which act on sending and hearing alike
SENDING_SIGMA = 1.5  # of what acts on its sending alone
POWER_SIGMA = 30.0  # of the nodes' radios as a whole, and of the surveying tag
SHADOW_SIGMA = 3.5
SPOT_SIGMA = 2.5  # of a spot's mean level however long the stay, as the tag may be held otherwise next time
BRIEF_SIGMA = 5.0  # what a stay of only one second adds
LINK_SIGMA = 4.0  # the error of a link that stands still: reflections, and furniture by the two nodes


def level_offsets(site: Site, layout: Layout) -> Floats:
    """For each node, the raw level that is 0 on the map's scale."""
    return np.asarray(np.array([sensor.offset for sensor in site.sensor_table])[layout.sensor] + layout.bias)


class Heard(NamedTuple):
    """Mean levels, one entry for each place and node."""

    place: Places
    node: Indices
    level: Floats
    variance: Floats  # beyond that of the shadow
    is_link: Flags  # the sender is the node `place.spot`, not a tag

    @classmethod
    def of_links(cls, space: Space, senders: Indices, hearers: Indices, dbm: Floats) -> "Heard":
        levels = dbm - LINK_DBM_AT_1M - space.layout.bias[hearers]
        variance = np.full(len(levels), 2 * LINK_SIGMA**2)  # both directions share the one error
        return cls(space.nodes.take(senders), hearers, levels, variance, np.ones(len(levels), bool))

    @classmethod
    def of_survey(cls, site: Site, layout: Layout, survey: Survey) -> "Heard":
        offsets = level_offsets(site, layout)
        spot, node = np.nonzero(np.isfinite(survey.level))
        places = Places.of_survey(site, layout, survey).take(spot)
        variance = SPOT_SIGMA**2 + BRIEF_SIGMA**2 / survey.seconds[spot]
        return cls(
            places, node, survey.level[spot, node] - offsets[node], variance, np.zeros(len(node), bool)
        )

    def joined(self, other: "Heard") -> "Heard":
        columns = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Heard._make([Places.join(self.place, other.place), *columns])


class RadioMap:
    def __init__(self, site: Site, space: Space, heard: Heard) -> None:
        self._space = space
        sensors = [site.sensor_table[index] for index in space.layout.sensor]
        stated = [sensor.gain for sensor in sensors if sensor.is_vague]
        others = stated[0] if stated else USUAL_EXPONENT
        self.exponent = np.array([sensor.gain if sensor.is_vague else others for sensor in sensors], float)
        self.wall_loss_db = np.full(space.wall_count, site.building.wall_loss_db, float)
        self.floor_loss_db = site.building.floor_loss_db
        self.gain_db = np.zeros(len(sensors))
        self._pivot_db = 0.0  # undoes at PIVOT_M what the exponent's correction does
        self._shadows: dict[int, tuple[Places, Floats]] = {}  # by node: places, and their weights
        if len(heard.node):
            self._learn(heard)

    def levels(self, places: Places, nodes: Indices) -> Floats:
        """A row for each node, for a tag as strong as the site states."""
        levels = self.law(places, nodes[:, None])
        for row, node in enumerate(nodes.tolist()):
            if node in self._shadows:
                known, weights = self._shadows[node]
                levels[row] += SHADOW_SIGMA**2 * self._space.likeness(places, known) @ weights
        return levels

    def law(self, places: Places, nodes: Indices) -> Floats:
        """The levels without the shadows. Places and nodes broadcast."""
        space = self._space
        return np.asarray(
            self.gain_db[nodes]
            + self._pivot_db
            - self.exponent[nodes] * 10 * np.log10(space.distance_m(places, nodes))
            - self.floor_loss_db * abs(places.floor - space.nodes.floor[nodes])
            - space.walls(places, nodes, self.wall_loss_db)
        )

    def _learn(self, heard: Heard) -> None:
        """Generalised least squares, in which one node's errors are correlated through its shadow."""
        nodes = np.union1d(heard.node, heard.place.spot[heard.is_link])
        blocks = self._terms(heard, nodes)
        terms = np.column_stack([slopes * sigma for slopes, sigma in blocks])
        residual = heard.level - self.law(heard.place, heard.node)
        both = np.column_stack([terms, residual])
        weighted = np.empty_like(both)
        by_node = {node: heard.node == node for node in np.unique(heard.node).tolist()}
        for own in by_node.values():
            places = heard.place.take(own)
            covariance = SHADOW_SIGMA**2 * self._space.likeness(places, places) + np.diag(heard.variance[own])
            weighted[own] = np.linalg.solve(covariance, both[own])
        normal = terms.T @ weighted
        found = np.linalg.solve(normal[:, :-1] + np.eye(len(normal)), normal[:, -1])
        weights = weighted[:, -1] - weighted[:, :-1] @ found
        self._shadows = {node: (heard.place.take(own), weights[own]) for node, own in by_node.items()}

        parts = np.split(found, np.cumsum([slopes.shape[1] for slopes, _ in blocks]))
        exponent, floor, all_walls, each_wall, gain, *_ = (
            part * sigma for part, (_, sigma) in zip(parts, blocks, strict=False)
        )
        self.exponent += exponent
        self._pivot_db = float(exponent[0] * 10 * np.log10(PIVOT_M))
        self.floor_loss_db += float(floor[0])
        self.wall_loss_db += all_walls + each_wall
        self.gain_db[nodes] = gain

    def _terms(self, heard: Heard, nodes: Indices) -> list[tuple[Floats, float]]:
        """For each kind of term, the slopes of the levels against it, and its prior deviation."""
        space, place = self._space, heard.place
        walls = space.walls(place, heard.node, np.eye(space.wall_count))
        hears = 1.0 * (heard.node[:, None] == nodes)
        sends = 1.0 * (heard.is_link[:, None] & (place.spot[:, None] == nodes))
        return [
            (-10 * np.log10(space.distance_m(place, heard.node) / PIVOT_M)[:, None], EXPONENT_SIGMA),
            (-1.0 * abs(place.floor - space.nodes.floor[heard.node])[:, None], FLOOR_SIGMA),
            (-walls.sum(axis=1, keepdims=True), WALL_SIGMA),
            (-walls, EACH_WALL_SIGMA),
            (hears + sends, GAIN_SIGMA),
            (1.0 * np.column_stack([~heard.is_link, heard.is_link]), POWER_SIGMA),
            (sends, SENDING_SIGMA),
        ]
