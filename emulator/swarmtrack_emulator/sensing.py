"""What simulated sensors read of the targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .lasting_errors import LastingErrors
from .nearby import Floats, Indices, Nearby
from .obstacles import Obstacles

NEAREST_M = 0.01  # a target is never taken to be nearer, so that no bearing or level is undefined
FLOORS_APART_M = 1000  # in the field of local errors, so that each floor has its own


class Samples(NamedTuple):
    """One entry for each reading. A part that the sensor does not give is NaN."""

    time_s: Floats
    node: Indices
    tag: Indices
    value: Floats
    bearing_deg: Floats  # in the site's frame

    def take(self, chosen: Indices) -> "Samples":
        return Samples(
            self.time_s[chosen],
            self.node[chosen],
            self.tag[chosen],
            self.value[chosen],
            self.bearing_deg[chosen],
        )


def merge(parts: Sequence[Samples]) -> Samples:
    """In order of time and node. A node's readings are sorted by what they say, which hides their source."""
    joined = Samples(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))
    return joined.take(np.lexsort((joined.bearing_deg, joined.value, joined.tag, joined.node, joined.time_s)))


@dataclass(frozen=True)
class SensorModel:
    reach_m: float
    level: Callable[[Floats], Floats] | None = (
        None  # the noiseless range, energy or strength at each distance
    )
    level_sigma: float = 0.0
    least_level: float = -np.inf
    bearing_sigma_deg: float | None = None
    error: Callable[[Floats, np.random.Generator], Floats] | None = None  # of the level, on top of its noise
    detection: float = 1.0
    field_of_view_deg: float = 360.0
    false_alarms: float = 0.0  # for each node and period
    white_sigmas: float = 1.0  # of the noise that is new in each reading
    lasting: LastingErrors | None = None
    tag_offsets: Mapping[int, float] = field(default_factory=dict)  # of the level, by the tag's own power
    reads_tags: bool = True  # else its readings are anonymous
    needs_tags: bool = False  # it senses no target without one
    weakest_level: float | None = None  # in dB, that it hears through walls; None where they block it

    def rounded(self, value: Floats, bearing_deg: Floats) -> tuple[Floats, Floats]:
        """To a thousandth of the noise, so that a reading is short in a file and reads back exactly."""
        return np.maximum(value, self.least_level).round(self._decimals), _wrapped_deg(bearing_deg).round(4)

    def rounded_level(self, value: float) -> float:
        return round(max(value, self.least_level), self._decimals)

    @cached_property
    def _decimals(self) -> int:
        return 3 - int(np.floor(np.log10(self.level_sigma or 1)))


class Sightings(NamedTuple):
    """Each pair of a target's place and a node that can sense it."""

    point: Indices
    node: Indices
    offset_m: Floats  # from node to target, on the ground
    distance_m: Floats  # heights included

    def take(self, chosen: NDArray[np.bool_]) -> "Sightings":
        return Sightings(
            self.point[chosen], self.node[chosen], self.offset_m[chosen], self.distance_m[chosen]
        )


class Sensors:
    """All the nodes that carry one kind of sensor."""

    def __init__(
        self,
        model: SensorModel,
        nodes: Indices,
        xy_m: Floats,
        above_target_m: Floats,
        heading_deg: Floats,
        obstacles: Obstacles | None = None,
        floor: int = 0,
    ) -> None:
        """The arrays cover the whole site; `nodes` indexes them. A place is on `floor` unless told."""
        self.obstacles = obstacles
        self.floor = floor
        self.model = model
        self.nodes = nodes
        self.xy_m = xy_m
        self.above_target_m = above_target_m
        self.heading_deg = heading_deg
        self._nearby = Nearby(xy_m[nodes])

    def sight(self, points_m: Floats, floors: Indices | None = None) -> Sightings:
        floors = self._floors(points_m, floors)
        point, member = self._nearby.pairs(points_m, self.model.reach_m)
        near = self.pairs(points_m, point, self.nodes[member], floors)
        aside_deg = np.abs(_wrapped_deg(_bearing_deg(near.offset_m) - self.heading_deg[near.node]))
        is_in_reach = near.distance_m <= self.model.reach_m
        seen = near.take(is_in_reach & (aside_deg <= self.model.field_of_view_deg / 2))
        if self.obstacles is None:
            return seen
        if self.model.level is None or self.model.weakest_level is None:
            return seen.take(self.obstacles.in_sight(points_m[seen.point], floors[seen.point], seen.node))
        level = self.model.level(seen.distance_m) - self._loss_db(points_m, floors, seen)
        return seen.take(level >= self.model.weakest_level)

    def pairs(
        self, points_m: Floats, point: Indices, node: Indices, floors: Indices | None = None
    ) -> Sightings:
        """The geometry of the given pairs, whether or not the node senses the place."""
        offset_m = points_m[point] - self.xy_m[node]
        above_m = self.above_target_m[node]
        if self.obstacles is not None:
            above_m = above_m + self.obstacles.rise_m(self._floors(points_m, floors)[point], node)
        distance_m = np.maximum(np.hypot(np.hypot(*offset_m.T), above_m), NEAREST_M)
        return Sightings(point, node, offset_m, distance_m)

    def read(
        self,
        times_s: Floats,
        tags: Indices,
        points_m: Floats,
        random: np.random.Generator,
        floors: Indices | None = None,
    ) -> Samples:
        """What the nodes read of targets at these times and places."""
        model, floors = self.model, self._floors(points_m, floors)
        seen = self.sight(points_m, floors)
        if model.needs_tags:
            seen = seen.take(tags[seen.point] != 0)
        point, node, offset_m, distance_m = seen
        time_s, tag = times_s[point], tags[point]
        apart_m = points_m[point] + FLOORS_APART_M * floors[point, None]
        lasting = model.lasting.at(node, tag, time_s, apart_m) if model.lasting else 0
        value, bearing_deg = self._measure(distance_m, _bearing_deg(offset_m), random, lasting)
        if self.obstacles is not None and model.weakest_level is not None:
            value = model.rounded(value - self._loss_db(points_m, floors, seen), bearing_deg)[0]
        if model.tag_offsets:
            offsets = np.array([model.tag_offsets.get(each, 0) for each in tags.tolist()])
            value = model.rounded(value + offsets[point], bearing_deg)[0]
        detected = random.random(len(node)) < model.detection
        return Samples(time_s, node, tag * model.reads_tags, value, bearing_deg).take(detected.nonzero()[0])

    def clutter(self, times_s: Floats, random: np.random.Generator) -> Samples:
        """Anonymous false alarms: a Poisson number, spread evenly over each node's view."""
        count = random.poisson(self.model.false_alarms * len(self.nodes) * len(times_s))
        node = self.nodes[random.integers(len(self.nodes), size=count)]
        ground_m = self.model.reach_m * np.sqrt(random.random(count))
        parts = self._measure(np.maximum(ground_m, NEAREST_M), self._any_bearing_deg(node, random), random)
        return Samples(times_s[random.integers(len(times_s), size=count)], node, np.zeros_like(node), *parts)

    def outliers(self, node: Indices, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Readings of a target at a distance and bearing that are uniform over the sensor's range."""
        distance_m = random.uniform(NEAREST_M, self.model.reach_m, len(node))
        return self._measure(distance_m, self._any_bearing_deg(node, random), random)

    def information(self, sightings: Sightings) -> Floats:
        """The Fisher information about the position in each sighting, as 2 by 2 matrices."""
        gradients = list(self.gradients(sightings).values())
        return np.asarray(self.model.detection * np.einsum("kni,knj->nij", gradients, gradients))

    def gradients(self, sightings: Sightings) -> dict[str, Floats]:
        """For each part of a reading, how it changes with the target's place, in deviations a metre."""
        model, (_, _, offset_m, distance_m) = self.model, sightings
        parts = {}
        if model.level is not None:
            step_m = 1e-4 * distance_m
            slope = (model.level(distance_m + step_m) - model.level(distance_m - step_m)) / (2 * step_m)
            parts["level"] = offset_m * (slope / distance_m / model.level_sigma)[:, None]
        if model.bearing_sigma_deg is not None:
            ground_m2 = np.maximum((offset_m**2).sum(axis=1, keepdims=True), NEAREST_M**2)
            parts["bearing"] = offset_m[:, ::-1] * (-1, 1) / ground_m2 / np.radians(model.bearing_sigma_deg)
        return parts

    def differences(self, these: Sightings, those: Sightings) -> dict[str, Floats]:
        """For each part of a reading, its noiseless value in these less that in those, in deviations."""
        model, parts = self.model, {}
        if model.level is not None:
            parts["level"] = (
                model.level(these.distance_m) - model.level(those.distance_m)
            ) / model.level_sigma
        if model.bearing_sigma_deg is not None:
            turn_deg = _wrapped_deg(_bearing_deg(these.offset_m) - _bearing_deg(those.offset_m))
            parts["bearing"] = turn_deg / model.bearing_sigma_deg
        return parts

    def _floors(self, points_m: Floats, floors: Indices | None) -> Indices:
        return np.full(len(points_m), self.floor) if floors is None else floors

    def _loss_db(self, points_m: Floats, floors: Indices, seen: Sightings) -> Floats:
        assert self.obstacles is not None
        return self.obstacles.node_loss_db(points_m[seen.point], floors[seen.point], seen.node)

    def _any_bearing_deg(self, node: Indices, random: np.random.Generator) -> Floats:
        return self.heading_deg[node] + self.model.field_of_view_deg * (random.random(len(node)) - 0.5)

    def _measure(
        self,
        distance_m: Floats,
        bearing_deg: Floats,
        random: np.random.Generator,
        lasting: Floats | float = 0,
    ) -> tuple[Floats, Floats]:
        model = self.model
        noise = model.white_sigmas * random.standard_normal((len(distance_m), 2)) + lasting
        value = (np.nan if model.level is None else model.level(distance_m)) + model.level_sigma * noise[:, 0]
        if model.error is not None:
            value += model.error(distance_m, random)
        return model.rounded(value, bearing_deg + (model.bearing_sigma_deg or np.nan) * noise[:, 1])


def _wrapped_deg(angle_deg: Floats) -> Floats:
    return (angle_deg + 180) % 360 - 180


def _bearing_deg(offset_m: Floats) -> Floats:
    return np.asarray(np.degrees(np.arctan2(offset_m[:, 1], offset_m[:, 0])))
