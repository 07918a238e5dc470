"""Readings of any sensor kind, as what they say of a place. Places are complex numbers, in metres."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...site.model import Sensor

Floats = NDArray[np.float64]
Places = NDArray[np.complex128]

_LOUD = 30  # an energy this many deviations high is as good as a range, and far more linear
_NEAR_FIELD = 0.02  # of a sensor's reach; a microphone saturates within about this
_CLOSEST = 1e-3  # of a sensor's reach


class Reading(NamedTuple):
    """The level is expected to be linear * d + inverse_square / d**2 + logarithmic * ln d at distance d."""

    node: int  # index into the layout
    time_s: float
    x: float
    y: float
    reach_m: float
    level: float = 0
    level_variance: float = math.inf
    linear: float = 1
    inverse_square: float = 0
    logarithmic: float = 0
    bearing: float = 0
    bearing_variance: float = math.inf


def interpret(sensor: Sensor, reading: Reading, value: float, bearing_deg: float) -> Reading:
    """Add to a reading's place and time what its sensor measured."""
    if sensor.kind in ("range-bearing", "bearing"):
        assert sensor.bearing_sigma_deg is not None
        variance = math.radians(sensor.bearing_sigma_deg) ** 2
        reading = reading._replace(bearing=math.radians(bearing_deg), bearing_variance=variance)
    if sensor.kind in ("range-bearing", "range"):
        assert sensor.range_sigma_m is not None
        return reading._replace(level=value - sensor.range_bias_m, level_variance=sensor.range_sigma_m**2)
    if sensor.kind == "acoustic":
        assert sensor.source is not None
        assert sensor.energy_sigma is not None
        if value < _LOUD * sensor.energy_sigma:
            variance = sensor.energy_sigma**2
            return reading._replace(
                level=value, level_variance=variance, linear=0, inverse_square=sensor.source
            )
        range_m = math.sqrt(sensor.source / value)
        sigma_m = range_m * sensor.energy_sigma / (2 * value)
        if range_m < 1.01 * _NEAR_FIELD * sensor.reach_m:
            sigma_m = max(sigma_m, range_m / 3)
        return reading._replace(level=range_m, level_variance=sigma_m**2)
    if sensor.kind == "rssi":
        assert sensor.dbm_at_1m is not None
        assert sensor.path_exponent is not None
        assert sensor.rssi_sigma_db is not None
        return reading._replace(
            level=value - sensor.dbm_at_1m,
            level_variance=sensor.rssi_sigma_db**2,
            linear=0,
            logarithmic=-10 * sensor.path_exponent / math.log(10),
        )
    return reading


class Misfit(NamedTuple):
    """Each reading linearised at a place. The last axis is along, then across, the line of sight."""

    direction: Places
    offset_m: Floats  # how far the reading would move the place
    variance_m2: Floats  # infinite where the sensor says nothing
    distance_m: Floats


class Evidence:
    """Some readings, as arrays."""

    def __init__(self, readings: Sequence[Reading], now_s: float) -> None:
        self.readings = readings
        columns = np.array(readings).T
        self.node = columns[0].astype(np.int64)
        self.lead_s: Floats = columns[1] - now_s
        self.place: Places = columns[2] + 1j * columns[3]
        self.reach_m: Floats = columns[4]
        self._measured = columns[5:]

    def misfit(self, target: Places, blur_m: float = 0) -> Misfit:
        """`target` broadcasts against the readings. Slopes are taken no nearer a node than `blur_m`."""
        level, level_variance, linear, inverse_square, logarithmic, bearing, bearing_variance = self._measured
        sight = target - self.place
        angle = np.angle(sight)
        distance = np.maximum(np.abs(sight), _CLOSEST * self.reach_m + blur_m)
        fading = inverse_square / distance**2
        slope = linear + (logarithmic - 2 * fading) / distance
        direction = np.empty((*distance.shape, 2), np.complex128)
        offset, variance = np.empty((2, *distance.shape, 2))
        direction[..., 0] = np.exp(1j * angle)
        direction[..., 1] = 1j * direction[..., 0]
        offset[..., 0] = (level - linear * distance - fading - logarithmic * np.log(distance)) / slope
        offset[..., 1] = ((bearing - angle + math.pi) % math.tau - math.pi) * distance
        variance[..., 0] = level_variance / slope**2
        variance[..., 1] = bearing_variance * distance**2
        return Misfit(direction, offset, variance, distance)
