"""Readings of any sensor kind, as what they say of a place. Places are complex numbers, in metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...sensors.sensor import Sensor

Floats = NDArray[np.float64]
Places = NDArray[np.complex128]

_CLOSEST = 1e-3  # of a sensor's reach
# Close to a node, a steep law gives a circle so small and sharp that the filter's tangent cannot stand for
# it. There, as in the sensor's near field, a reading says only that the target is about that near.
_TIGHT_CIRCLE = 0.02  # of a sensor's reach
_TIGHT_MARGIN = 1.01  # for noise and rounding
_TIGHT_SIGMA_SHARE = 1 / 3  # of the distance read


@dataclass(frozen=True, eq=False)
class Law:
    """A sensor's, for the observations whose level is no distance. Compared by identity, which is quick."""

    sensor: Sensor


class Observation(NamedTuple):
    """A reading with its node's place and its noise. A part that it lacks has an infinite variance."""

    node: int  # index into the layout
    time_s: float
    x: float
    y: float
    reach_m: float
    level: float = 0
    level_variance: float = math.inf
    bearing: float = 0
    bearing_variance: float = math.inf
    law: Law | None = None  # None where the level is a distance in metres


def interpret(law: Law, blank: Observation, level: float, bearing_deg: float) -> Observation:
    """Add to an observation's place and time what its sensor measured."""
    sensor, seen = law.sensor, blank
    if sensor.has_bearing:
        variance = math.radians(sensor.bearing_noise_deg) ** 2
        seen = seen._replace(bearing=math.radians(bearing_deg), bearing_variance=variance)
    if not sensor.has_level:
        return seen
    if not sensor.is_as_good_as_a_range(level):
        return seen._replace(level=level, level_variance=sensor.level_sigma**2, law=law)
    distance_m = sensor.distance_m(level)
    sigma_m = sensor.level_sigma / abs(float(sensor.slope(distance_m)))
    tight_m = max(sensor.near_field_m, _TIGHT_CIRCLE * sensor.reach_m)
    if not sensor.has_range and distance_m < _TIGHT_MARGIN * tight_m:
        sigma_m = max(sigma_m, _TIGHT_SIGMA_SHARE * distance_m)
    return seen._replace(level=distance_m, level_variance=sigma_m**2)


class Misfit(NamedTuple):
    """Each reading linearised at a place. The last axis is along, then across, the line of sight."""

    direction: Places
    offset_m: Floats  # how far the reading would move the place
    variance_m2: Floats  # infinite where the sensor says nothing
    distance_m: Floats


class Evidence:
    """Some readings, as arrays."""

    def __init__(self, readings: Sequence[Observation], now_s: float) -> None:
        self.readings = readings
        *numbers, laws = zip(*readings, strict=True)
        columns = np.array(numbers)
        self._laws = {law: np.array([own is law for own in laws]) for law in set(laws) if law}
        self.node = columns[0].astype(np.int64)
        self.lead_s: Floats = columns[1] - now_s
        self.place: Places = columns[2] + 1j * columns[3]
        self.reach_m: Floats = columns[4]
        self._measured = columns[5:]

    def misfit(self, target: Places, blur_m: float = 0) -> Misfit:
        """`target` broadcasts against the readings. Slopes are taken no nearer a node than `blur_m`."""
        level, level_variance, bearing, bearing_variance = self._measured
        sight = target - self.place
        angle = np.angle(sight)
        distance = np.maximum(np.abs(sight), _CLOSEST * self.reach_m + blur_m)
        expected, slope = distance.copy(), np.ones_like(distance)
        for law, own in self._laws.items():
            own_m = distance[..., own]
            expected[..., own], slope[..., own] = law.sensor.level(own_m), law.sensor.slope(own_m)
        direction = np.empty((*distance.shape, 2), np.complex128)
        offset, variance = np.empty((2, *distance.shape, 2))
        direction[..., 0] = np.exp(1j * angle)
        direction[..., 1] = 1j * direction[..., 0]
        offset[..., 0] = (level - expected) / slope
        offset[..., 1] = ((bearing - angle + math.pi) % math.tau - math.pi) * distance
        variance[..., 0] = level_variance / slope**2
        variance[..., 1] = bearing_variance * distance**2
        return Misfit(direction, offset, variance, distance)
