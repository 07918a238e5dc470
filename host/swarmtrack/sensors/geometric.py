"""Sensors that measure where the target is: its range, its bearing, or both. Radar, UWB, antenna arrays."""

from typing import Self

from pydantic import Field, model_validator

from ..inputs.table import DEGREES, METRES
from .sensor import Column, Length, Sensor


class Range(Sensor):
    range_sigma_m: Length
    range_bias_m: float = Field(0, ge=-1000, le=1000)

    name = "range"
    firmware_model = "swarmtrack_firmware.models.range"
    has_range = True
    tells_distance = True
    level_column = Column("range", METRES)
    level_text = "{:.2f} m"
    bias_unit = "m"
    offset_key = "range_bias_m"
    sigma_key = "range_sigma_m"
    least_level = 0

    @model_validator(mode="after")
    def _is_finer_than_its_reach(self) -> Self:
        if self.range_sigma_m > self.reach_m:
            raise ValueError("range_sigma_m is larger than reach_m; are both in metres?")
        return self

    def node_constants(self, unit_m: float) -> dict[str, int]:
        return {"bias": round(self.range_bias_m / unit_m)}


class Bearing(Sensor):
    bearing_sigma_deg: float = Field(ge=0.001, le=90)

    name = "bearing"
    firmware_model = "swarmtrack_firmware.models.bearing"
    has_bearing = True
    bearing_column = Column("bearing", DEGREES)

    @property
    def bearing_noise_deg(self) -> float:
        return self.bearing_sigma_deg


class RangeBearing(Bearing, Range):
    name = "range-bearing"
    firmware_model = Range.firmware_model
    outvoting_readings = 2
