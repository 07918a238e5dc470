"""Receptions lost for other reasons than a collision. The receiver has paid for them all the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from random import Random

import numpy as np

from .board import VirtualBoard
from .medium import Medium, Place
from .obstacles import PATH_EXPONENT, Obstacles

HELD_PLACES = 1024  # whose distances to every node are kept


@dataclass(frozen=True)
class Partition:
    """For a time, no packet crosses the line through two points."""

    from_s: float
    until_s: float
    line_m: tuple[tuple[float, float], tuple[float, float]]

    def side(self, place_m: Place) -> bool:
        (x_m, y_m), ((x0, y0), (x1, y1)) = place_m, self.line_m
        return (x1 - x0) * (y_m - y0) > (y1 - y0) * (x_m - x0)


@dataclass(frozen=True)
class LinkFaults:
    loss: float = 0.0
    burst_share: float = 0.0
    burst_s: float = 2.0
    one_way_share: float = 0.0
    shadowing_db: float = 0.0
    partitions: Sequence[Partition] = field(default_factory=tuple)


class Links:
    """Bursts follow a Gilbert-Elliott chain for each pair of boards; shadowing is log-normal and fixed."""

    def __init__(
        self, medium: Medium, faults: LinkFaults, seed: int, obstacles: Obstacles | None = None
    ) -> None:
        self.obstacles = obstacles
        if obstacles:
            to_nodes_m = partial(obstacles.open_distances_m, nodes=np.arange(len(obstacles.node_m)))
            self._to_nodes_m = lru_cache(HELD_PLACES)(to_nodes_m)
        self.medium = medium
        self.faults = faults
        self.seed = seed
        self._random = Random(f"{seed} loss").random
        self._ranges_m: dict[tuple[int, int], float] = {}
        self._too_far: dict[tuple[int, int], bool] = {}
        self._bursts: dict[tuple[int, int], tuple[float, bool]] = {}
        if (
            faults.burst_share
            or faults.one_way_share
            or faults.shadowing_db
            or faults.partitions
            or obstacles
        ):
            medium.loses = self._loses
        elif faults.loss:
            medium.loses = self._loses_at_random

    def _loses_at_random(self, sender: VirtualBoard, receiver: VirtualBoard) -> bool:
        return self._random() < self.faults.loss

    def _loses(self, sender: VirtualBoard, receiver: VirtualBoard) -> bool:
        link = (sender.index, receiver.index)
        if self._is_too_far(link):
            return True
        now_s, places_m = self.medium.loop.now_s, self.medium.places_m
        from_m, to_m = places_m[sender.index], places_m[receiver.index]
        for cut in self.faults.partitions:
            if cut.from_s <= now_s < cut.until_s and cut.side(from_m) != cut.side(to_m):
                return True
        if self.faults.burst_share and self._in_burst((min(link), max(link)), now_s):
            return True
        return self._loses_at_random(sender, receiver)

    def _is_too_far(self, link: tuple[int, int]) -> bool:
        """Judged once, unless an end is carried."""
        carried = self.medium.carried_floors
        if link not in self._too_far or link[0] in carried or link[1] in carried:
            if link not in self._ranges_m:
                self._ranges_m[link] = self._range_m(*link)
            self._too_far[link] = self._distance_m(min(link), max(link)) > self._ranges_m[link]
        return self._too_far[link]

    def _distance_m(self, first: int, second: int) -> float:
        """That in the open which would lose as much. Walls are not counted between two carried boards."""
        medium, obstacles = self.medium, self.obstacles
        if obstacles is None or first in medium.carried_floors:
            return math.dist(medium.places_m[first], medium.places_m[second])
        if second in medium.carried_floors:
            return float(self._to_nodes_m(medium.places_m[second], medium.carried_floors[second])[first])
        return float(self._to_nodes_m(tuple(obstacles.node_m[second]), obstacles.node_floor[second])[first])

    def _range_m(self, sender: int, receiver: int) -> float:
        """How far this link carries. Drawn from the pair alone, so that every scheme meets the same links."""
        random = Random(f"{self.seed} link {min(sender, receiver)} {max(sender, receiver)}")
        one_way = random.random() < self.faults.one_way_share
        if (random.random() < 0.5) == (sender < receiver) and one_way:
            return -math.inf
        fade = 10 ** (random.gauss(0, self.faults.shadowing_db) / (10 * PATH_EXPONENT))
        return self.medium.range_m / fade

    def _in_burst(self, pair: tuple[int, int], now_s: float) -> bool:
        share = self.faults.burst_share
        then_s, was = self._bursts.get(pair, (-math.inf, False))
        memory = math.exp((then_s - now_s) / (self.faults.burst_s * (1 - share)))
        bursting = self._random() < share + (was - share) * memory
        self._bursts[pair] = (now_s, bursting)
        return bursting
