"""A radio that hears a tag: signal strength, by the log-distance model of path loss."""

import math

import numpy as np
from pydantic import Field

from .sensor import Column, Floats, Sensor

STEPS_PER_DB = 16  # of a node's level
FLOOR_DBM = -256  # a node's level 0, below anything that a radio hears
NEAR_FIELD_M = 0.1  # about a wavelength at 2.4 GHz


class Rssi(Sensor):
    dbm_at_1m: float = Field(ge=-150, le=50)
    path_exponent: float = Field(ge=0.1, le=10)
    rssi_sigma_db: float = Field(ge=0.01, le=40)

    name = "rssi"
    firmware_model = "swarmtrack_firmware.models.rssi"
    outvoting_readings = 12  # signal strength errs alike for long at one node
    least_detection_per_s = 0.6  # a silence is a level too weak to hear, unless the packet was lost
    has_tag = True
    hears_through_walls = True
    weakest_level = -97  # dBm: an ESP32's sensitivity to Bluetooth
    power_sigma = 10  # dB: tags differ, and so do the pockets that they are in
    gain_doubt = 0.2  # a path exponent is seldom known better
    level_column = Column("rssi", ("dbm", "db"))
    level_text = "{:.1f} dBm"
    bias_unit = "dB"
    offset_key = "dbm_at_1m"
    gain_key = "path_exponent"
    sigma_key = "rssi_sigma_db"
    offset_decimals = 1

    @property
    def near_field_m(self) -> float:
        return NEAR_FIELD_M

    def shape(self, distance_m: Floats) -> Floats:
        return -10 * np.log10(distance_m)

    def shape_slope(self, distance_m: Floats) -> Floats:
        return -10 / math.log(10) / distance_m

    def shape_inverse_m(self, shape: float) -> float:
        return math.pow(10, -shape / 10)

    def level_scale(self, unit_m: float) -> tuple[float, float]:
        return STEPS_PER_DB, FLOOR_DBM

    def node_constants(self, unit_m: float) -> dict[str, int]:
        db_per_doubling = float(self.level(1) - self.level(2))
        return {
            "at_reach": round((float(self.level(self.reach_m)) - FLOOR_DBM) * STEPS_PER_DB),
            "slope_16": round(16 * STEPS_PER_DB * db_per_doubling),
        }
