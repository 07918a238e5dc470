"""Readings of any sensor kind, as what they say of a place.

A reading has up to two parts: a level, which puts the target on a ring round the node, and a bearing, which
puts it on a ray. Near a hypothesis each part is taken as a straight line, and its residual is in metres.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...sensors.sensor import Sensor
from ...tracking.motion import process_noise
from .mixture import GAIN, PLACE, POWER, STATES, VELOCITY, Flags, Floats, Indices, Mixture, Places, vectors
from .sight import FAR_REACHES, NEAREST_REACHES, Sight

OUTLIER_NATS = 7.0  # the most that a part can cost a hypothesis: 3.7 deviations
LEAST_OUTLIER_NATS = 4.5  # however many false alarms there are, a reading within 3 deviations counts
LEAST_FALSE_ALARMS = 0.01  # for each node and period; real sites leave the key at 0
FARTHEST_REACHES = 2.0  # noise can take a weak level to where the law has no inverse
NEAR_FIELD_MARGIN = 1.01  # for noise and rounding
TANGENT_RATIO = 2.0  # between distances over which a law is about straight
VAGUE_NEAREST_REACHES = 0.02  # so near a node a vague level's law is too steep to linearise
VAGUE_PIVOT_REACHES = 0.25  # a typical distance, at which an error of the gain leaves the level as it is
VAGUE_WIDENING = 1.2  # of a vague level's noise, for the error of taking its wide ring as a line
PEAK_SIGMAS = math.sqrt(math.tau)  # the width of a Gaussian, were it flat
RING_SIGMAS = 3.0  # half a ring's thickness
WITNESSES = 64  # so many readings are enough to tell whether another agrees with most
COMPANY_SHARE = 0.75  # a ring that meets fewer than this of the most that any does is likely a false alarm
BEHIND_SIGMAS = 2.0  # a hypothesis so far behind a node is not on the ray, though it may be on its line


@dataclass(frozen=True, eq=False)
class Law:
    """A sensor's, and how finely any reading can be known. Compared by identity, which is quick."""

    sensor: Sensor
    floor_m: float  # from rounding and the clocks
    noise_m2_s3: float  # of the motion between a reading's time and the period's

    @cached_property
    def is_vague(self) -> bool:
        return self.sensor.is_vague

    def distance_m(self, level: float) -> float:
        """What a level suggests."""
        low, high = self._level_limits
        return self.sensor.distance_m(min(max(level, low), high))

    def sigma_m(self, distance_m: Floats) -> Floats:
        """A level's noise as a distance. In the near field it says only that the target is about so near."""
        sigma_m = self.sensor.level_sigma / np.abs(self.sensor.slope(distance_m))
        if near_m := self.sensor.near_field_m:
            return np.where(distance_m < NEAR_FIELD_MARGIN * near_m, np.maximum(sigma_m, near_m / 2), sigma_m)
        return sigma_m

    @cached_property
    def constants(self) -> tuple[float, ...]:
        """Those that `Evidence` has a column of."""
        sensor, (wander_m2_s3, _, _) = self.sensor, process_noise(self.noise_m2_s3, 1)
        sigma_rad = math.radians(sensor.bearing_noise_deg)
        return sensor.reach_m, sensor.has_level, sigma_rad, sensor.false_alarms, self.floor_m**2, wander_m2_s3

    @cached_property
    def _level_limits(self) -> list[float]:
        ends_m = self.sensor.reach_m * np.array([NEAREST_REACHES, FARTHEST_REACHES])
        return sorted(self.sensor.level(ends_m).tolist())


class Observation(NamedTuple):
    node: int  # index into the layout
    time_s: float
    place: complex  # of the node
    law: Law
    level: float
    bearing_rad: float


class Lines(NamedTuple):
    """Readings linearised at some hypotheses. The axes are hypothesis, part, reading and state."""

    residual_m: Floats
    jacobian: Floats
    noise_m2: Floats  # the sensor's own variance, as the site states it
    variance_m2: Floats  # that as learnt, and the error of taking a curve as a line
    is_present: Flags  # by part and reading

    def predicted_m2(self, covariance: Floats) -> Floats:
        """The variance that a state's covariance gives each residual."""
        return np.asarray(np.vecdot(self.jacobian @ covariance[:, None], self.jacobian))

    def residual_after_m(self, step: Floats) -> Floats:
        return np.asarray(self.residual_m - np.vecdot(self.jacobian, step[:, None, None]))

    def misfit(self, residual_m: Floats, variance_m2: Floats) -> Floats:
        """In nats, for each hypothesis and reading."""
        return np.asarray((self.is_present * residual_m**2 / variance_m2).sum(axis=1) / 2)

    def cost(self, residual_m: Floats, variance_m2: Floats) -> Floats:
        """-ln(likelihood ÷ a perfect fit's). The logarithm makes wide and narrow hypotheses comparable."""
        by_part = residual_m**2 / variance_m2 + np.log(variance_m2 / self.noise_m2)
        return np.asarray((self.is_present * by_part).sum(axis=1) / 2)


class Evidence(NamedTuple):
    """A period's readings, as arrays."""

    law: NDArray[np.object_]
    node: Indices
    place: Places  # of the node
    lead_s: Floats  # from the period's time to the reading's
    reach_m: Floats
    has_level: Flags
    level: Floats
    distance_m: Floats  # that the level suggests
    sigma_m: Floats  # of that distance
    has_bearing: Flags
    ray: Places
    bearing_sigma_rad: Floats
    floor_m2: Floats  # added to the variance of each part
    locus_m2: Floats  # the area in which the reading leaves the target
    false_alarm_nats: Floats  # -ln(its likelihood as a false alarm ÷ that of a perfect fit)
    outlier_nats: Floats  # the cost of taking it as not the target's: that, within bounds

    @classmethod
    def of(cls, readings: Sequence[Observation], now_s: float) -> "Evidence":
        node, time_s, place, law, level, bearing_rad = map(np.array, zip(*readings, strict=True))
        lead_s = time_s - now_s
        by_law = {each: index for index, each in enumerate(dict.fromkeys(law.tolist()))}
        constants = np.array([each.constants for each in by_law])[[by_law[each] for each in law.tolist()]]
        reach_m, has_level, sigma_rad, false_alarms, floor_m2, wander_m2_s3 = constants.T
        has_level, has_bearing = has_level > 0, sigma_rad > 0
        floor_m2 = floor_m2 + wander_m2_s3 * np.abs(lead_s) ** 3
        distance_m, sigma_m = reach_m / 2, reach_m / 2  # for all that a bearing says
        for each, own in _by_law(law):
            if each.sensor.has_level:
                distance_m[own] = [*map(each.distance_m, level[own].tolist())]
                sigma_m[own] = each.sigma_m(distance_m[own])

        # False alarms fall evenly over the disc of a sensor's reach.
        disc_m2 = math.pi * reach_m**2
        ring_m2 = math.tau * distance_m * PEAK_SIGMAS * np.sqrt(sigma_m**2 + floor_m2)
        locus_m2 = np.where(has_level, ring_m2, disc_m2) * np.where(
            has_bearing, PEAK_SIGMAS * sigma_rad / math.tau, 1
        )
        false_alarm_nats = np.minimum(
            np.log(disc_m2 / locus_m2 / np.maximum(false_alarms, LEAST_FALSE_ALARMS)),
            OUTLIER_NATS * (1 + (has_level & has_bearing)),
        )
        outlier_nats = np.maximum(false_alarm_nats, np.where(false_alarms, LEAST_OUTLIER_NATS, OUTLIER_NATS))
        return cls(
            *(law, node, place, lead_s, reach_m, has_level, level, distance_m, sigma_m, has_bearing),
            *(np.exp(1j * bearing_rad), sigma_rad, floor_m2, locus_m2, false_alarm_nats, outlier_nats),
        )

    def best_first(self) -> Indices:
        """In the order of the area that they leave open, but last those whose rings meet few others."""
        near_m, far_m = (
            self.distance_m - RING_SIGMAS * self.sigma_m,
            self.distance_m + RING_SIGMAS * self.sigma_m,
        )
        far_m = np.minimum(far_m, FAR_REACHES * self.reach_m)
        others = slice(None, None, 1 + self.size // WITNESSES)
        apart_m = np.abs(self.place[:, None] - self.place[others])
        is_within = np.maximum(near_m[:, None] - far_m[others], near_m[others] - far_m[:, None]) > apart_m
        company = (~is_within & (apart_m < far_m[:, None] + far_m[others])).sum(axis=1)
        return np.lexsort((self.locus_m2, company < COMPANY_SHARE * company.max()))

    def take(self, which: Indices | Flags | slice) -> "Evidence":
        return Evidence._make(column[which] for column in self)

    @property
    def size(self) -> int:
        return len(self.node)

    @property
    def parts(self) -> int:
        return int(np.count_nonzero(self.has_level) + np.count_nonzero(self.has_bearing))

    def linearise(self, at: Mixture, noise_factor: float) -> Lines:
        """The spread of `at` says how much the curves matter. `noise_factor` multiplies stated variances."""
        sight = Sight.of(at, self.place - at.velocity[:, None] * self.lead_s, self.reach_m)
        kinds = ((self.has_level, self._rings), (self.has_bearing, self._rays))
        present = [(has_part, linearise) for has_part, linearise in kinds if has_part.any()]
        shape = (at.size, len(present), self.size)
        lines = Lines(
            residual_m=np.zeros(shape),
            jacobian=np.zeros((*shape, STATES)),
            noise_m2=np.zeros(shape),
            variance_m2=np.zeros(shape),
            is_present=np.array([has_part for has_part, _ in present]),
        )
        for part, (_, linearise) in enumerate(present):
            linearise(at, sight, lines, part)
        lines.jacobian[..., VELOCITY] = lines.jacobian[..., PLACE] * self.lead_s[:, None]
        lines.noise_m2[:] += self.floor_m2
        lines.variance_m2[:] += noise_factor * lines.noise_m2
        return lines

    def _rings(self, at: Mixture, sight: Sight, lines: Lines, part: int) -> None:
        """Fills in the levels' part."""
        residual_m, jacobian, noise_m2 = (
            lines.residual_m[:, part],
            lines.jacobian[:, part],
            lines.noise_m2[:, part],
        )
        mean_m = np.sqrt(sight.distance_m**2 + sight.across_m2)  # the distance, averaged over the hypothesis
        jacobian[..., PLACE] = vectors(sight.direction)
        for law, own in _by_law(self.law):
            sensor = law.sensor
            if law.is_vague:
                # The law's tangent, with the hypothesis's power and gain.
                far_m = mean_m[:, own] = np.hypot(mean_m[:, own], VAGUE_NEAREST_REACHES * sensor.reach_m)
                gain = np.exp(sensor.gain_doubt * at.mean[:, GAIN, None])
                pivot = sensor.level(VAGUE_PIVOT_REACHES * sensor.reach_m)
                rise, slope = gain * (sensor.level(far_m) - pivot), gain * sensor.slope(far_m)
                expected = pivot + rise + sensor.power_sigma * at.mean[:, POWER, None]
                residual_m[:, own] = (self.level[own] - expected) / slope
                jacobian[:, own, PLACE] *= (sight.distance_m[:, own] / far_m)[..., None]
                jacobian[:, own, POWER] = sensor.power_sigma / slope
                jacobian[:, own, GAIN] = sensor.gain_doubt * rise / slope
                noise_m2[:, own] = (sensor.level_sigma / slope) ** 2
                lines.variance_m2[:, part, own] = (VAGUE_WIDENING**2 - 1) * noise_m2[:, own]
            elif sensor.has_level:
                # The law's tangent too, but taken near the distance read, since a steep one holds only there.
                read_m, expected_m = self.distance_m[own], sight.distance_m[:, own]
                touch_m = np.minimum(np.maximum(expected_m, read_m / TANGENT_RATIO), read_m * TANGENT_RATIO)
                beyond_m = (self.level[own] - sensor.level(touch_m)) / sensor.slope(touch_m)
                residual_m[:, own] = touch_m + beyond_m - expected_m
                noise_m2[:, own] = law.sigma_m(touch_m) ** 2
        lines.variance_m2[:, part] += (sight.across_m2 / mean_m) ** 2 / 2  # the second-order term

    def _rays(self, _: Mixture, sight: Sight, lines: Lines, part: int) -> None:
        """Fills in the bearings' part: the distance from the ray, whose nearest point may be the node."""
        noise_m2 = self.bearing_sigma_rad**2 * (sight.distance_m**2 + sight.along_m2)
        seen_m = sight.distance_m * sight.direction / self.ray  # ahead of the node, and to its left
        is_behind = seen_m.real < -BEHIND_SIGMAS * np.sqrt(sight.along_m2 + noise_m2)
        lines.residual_m[:, part] = -np.where(is_behind, sight.distance_m, seen_m.imag)
        lines.jacobian[:, part, :, PLACE] = vectors(np.where(is_behind, sight.direction, 1j * self.ray))
        lines.noise_m2[:, part] = noise_m2


def _by_law(laws: NDArray[np.object_]) -> list[tuple[Law, Flags | slice]]:
    distinct = dict.fromkeys(laws.tolist())
    return [(law, laws == law if len(distinct) > 1 else slice(None)) for law in distinct]
