"""Hypotheses as nodes see them: how far off, whether within reach, and what a node's silence says of them."""

from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np

from .mixture import Flags, Floats, Indices, Mixture, Places

NEAREST_REACHES = 1e-3  # no distance is less, so that it can be divided by
EDGE_REACHES = 0.05  # the deviation of a sensor's true reach
LOGISTIC_SLOPE = 1.7  # with which the logistic function is closest to the normal distribution
FAR_REACHES, FAR_SIGMAS = 1.15, 3.0  # a node farther from a hypothesis than both together cannot sense it
MOST_DETECTION = 0.9  # silence may also be a lost packet or a dead node
UNSTATED_DETECTION = 0.7  # assumed of a sensor whose site gives none, but only to doubt that a target exists


class Sight(NamedTuple):
    """From each node to each hypothesis. The axes are hypothesis and node."""

    direction: Places
    distance_m: Floats
    along_m2: Floats  # the hypothesis's variance along the line of sight
    across_m2: Floats

    @classmethod
    def of(cls, hypotheses: Mixture, nodes: Places, reach_m: Floats) -> "Sight":
        offset = hypotheses.place[:, None] - nodes
        direction = np.exp(1j * np.angle(offset))
        along_m2 = hypotheses.variance_along_m2(direction)
        across_m2 = np.abs(hypotheses.spread_m2[:, None] - along_m2)
        return cls(direction, np.maximum(np.abs(offset), NEAREST_REACHES * reach_m), along_m2, across_m2)

    def within(self, reach_m: Floats) -> Floats:
        """The probability that the target is within reach."""
        sigmas = (reach_m - self.distance_m) / np.sqrt(self.along_m2 + (EDGE_REACHES * reach_m) ** 2)
        return np.asarray((1 + np.tanh(LOGISTIC_SLOPE / 2 * sigmas)) / 2)


class Listeners(NamedTuple):
    """Nodes that sense."""

    node: Indices
    place: Places
    reach_m: Floats
    detection: Floats  # of a target within reach
    view: Callable[[complex], Flags] | None = None  # for each node of the layout, that no wall hides a place

    def take(self, which: Flags) -> "Listeners":
        return Listeners(
            self.node[which], self.place[which], self.reach_m[which], self.detection[which], self.view
        )

    def silence_nats(self, hypotheses: Mixture, heard: Container[int]) -> Floats:
        """What it costs each hypothesis that no node but those that heard sensed the target."""
        beyond_m = np.abs(hypotheses.place[:, None] - self.place) - FAR_REACHES * self.reach_m
        is_near = beyond_m < FAR_SIGMAS * np.sqrt(hypotheses.spread_m2)[:, None]
        near = np.flatnonzero(is_near.any(axis=0))
        silent = near[[node not in heard for node in self.node[near].tolist()]]
        if not len(silent):
            return np.zeros(hypotheses.size)
        reach_m = self.reach_m[silent]
        within = Sight.of(hypotheses, self.place[silent], reach_m).within(reach_m)
        if self.view:
            within *= np.array([*map(self.view, hypotheses.place.tolist())])[:, self.node[silent]]
        return np.asarray(-np.log1p(-self.detection[silent] * within).sum(axis=1))
