"""Errors that one reading shares with the next, so that averaging does not remove them.

Each is a fixed function of node, tag, time and place, drawn once. So a run may be read in any parts and in
any order, and nothing is remembered between them. An error has a column for the level and one for the
bearing, in deviations of the sensor.
"""

import math
from dataclasses import dataclass

import numpy as np

from .nearby import Floats, Indices

PARTS = 2
WAVES = 32  # in a field: enough that their sum is Gaussian, and that no pattern repeats within a run
TAGS_APART = 1000  # correlation times between two tags' stretches of one node's slow error


class Field:
    """For each node and part, Gaussian values whose correlation is exp(-distance / length).

    A sum of waves whose wave vectors follow the Cauchy law, which is that correlation's spectrum: Shinozuka
    and Jan, "Digital simulation of random processes and its applications" (1972).
    """

    def __init__(
        self, nodes: int, dimensions: int, sigmas: float, length: float, random: np.random.Generator
    ) -> None:
        shape = (WAVES, nodes, PARTS)
        self.length = length
        self._amplitude = sigmas * math.sqrt(2 / WAVES)
        self._phases = random.uniform(0, math.tau, shape)
        self._vectors = random.standard_normal((*shape, dimensions)) / random.standard_normal((*shape, 1))

    def at(self, node: Indices, points: Floats) -> Floats:
        total = np.zeros((len(node), PARTS))
        for vectors, phases in zip(self._vectors, self._phases, strict=True):
            total += np.cos((vectors[node] * points[:, None]).sum(axis=2) / self.length + phases[node])
        return self._amplitude * total


@dataclass(frozen=True)
class LastingErrors:
    bias: Floats  # a row for each node
    slow: Field | None  # over time
    local: Field | None  # over the target's place

    def at(self, node: Indices, tag: Indices, time_s: Floats, place_m: Floats) -> Floats:
        errors = self.bias[node]
        if self.slow:
            errors += self.slow.at(node, (time_s + TAGS_APART * self.slow.length * tag)[:, None])
        if self.local:
            errors += self.local.at(node, place_m)
        return errors
