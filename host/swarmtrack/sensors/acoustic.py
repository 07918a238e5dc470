"""A microphone: sound energy, which falls with the square of distance (CSIFP, eq. 6)."""

import math

import numpy as np
from pydantic import Field

from .sensor import Column, Floats, Sensor

STEPS_AT_REACH = 4096  # of a node's level; the firmware's model counts on it
NEAR_FIELD_M = 1.0  # at which the source's energy is stated
REACH_IN_NEAR_FIELDS = 150  # at least, so that a short reach has a like share of near field
LOUD_PERCENTILE = 80  # of a walk's readings


class Acoustic(Sensor):
    source: float = Field(ge=1e-12, le=1e18)
    energy_sigma: float = Field(ge=1e-18, le=1e18)

    name = "acoustic"
    firmware_model = "swarmtrack_firmware.models.acoustic"
    has_energy = True
    tells_distance = True
    level_column = Column("energy", ())
    level_text = "energy {:.4g}"
    gain_key = "source"
    sigma_key = "energy_sigma"

    @property
    def near_field_m(self) -> float:
        return min(NEAR_FIELD_M, self.reach_m / REACH_IN_NEAR_FIELDS)

    def shape(self, distance_m: Floats) -> Floats:
        return 1 / distance_m**2

    def shape_slope(self, distance_m: Floats) -> Floats:
        return -2 / distance_m**3

    def shape_inverse_m(self, shape: float) -> float:
        return 1 / math.sqrt(shape)

    def fitting_doubt(self, levels: Floats, shapes: Floats) -> Floats:
        """The loudest count less, as heard or as expected: there a small error of the path is a large one."""
        heard, expected = (
            loudness / (np.percentile(loudness, LOUD_PERCENTILE) + 1e-30)
            for loudness in (np.abs(levels), shapes)
        )
        return np.asarray(np.maximum(heard, expected).clip(min=1))

    def level_scale(self, unit_m: float) -> tuple[float, float]:
        return STEPS_AT_REACH * self.reach_m**2 / self.source, 0
