"""The bands of each region, and the channel that a site takes in them."""

from typing import TYPE_CHECKING, NamedTuple

from ...errors import InputError
from .modems import BANDWIDTH_KHZ

if TYPE_CHECKING:
    from ..table import Radio, RadioHardware

HALF_CHANNEL_MHZ = BANDWIDTH_KHZ / 2000
ASSUMED_REGION = "EU868"


class Band(NamedTuple):
    low_mhz: float
    high_mhz: float
    duty_cycle: float
    max_power_dbm: int = 20
    usual_mhz: float | None = None

    def holds(self, frequency_mhz: float) -> bool:
        return self.low_mhz + HALF_CHANNEL_MHZ <= frequency_mhz <= self.high_mhz - HALF_CHANNEL_MHZ


BANDS = {
    "EU868": (
        Band(865, 868.6, 0.01, 14, 868.1),
        Band(869.4, 869.65, 0.1, 20, 869.525),
        Band(863, 865, 0.001, 14),
        Band(868.7, 869.2, 0.001, 14),
        Band(869.7, 870, 0.01, 14),
    ),
    "US915": (Band(902, 928, 1, usual_mhz=915),),
    "AU915": (Band(915, 928, 1, usual_mhz=916.8),),
    "AS923": (Band(915, 928, 0.01, 14, 923.2),),
    "IN865": (Band(865, 867, 1, usual_mhz=865.4025),),
}


class Channel:
    """Any settings give one, since the emulator may try what the law forbids. `check` is for real boards."""

    def __init__(self, radio: "Radio", hardware: "RadioHardware") -> None:
        self.radio = radio
        self.hardware = hardware
        self.region = hardware.region or ASSUMED_REGION
        self.frequency_mhz = hardware.frequency_mhz or _usual_mhz(self.region, radio.duty_cycle)
        self.frequency_khz = round(1000 * self.frequency_mhz)
        self.band = next((band for band in BANDS[self.region] if band.holds(self.frequency_mhz)), None)
        self.duty_cycle = radio.duty_cycle
        if hardware.frequency_mhz and self.band:  # its band may allow less than the default
            self.duty_cycle = min(radio.duty_cycle, self.band.duty_cycle)

    def __str__(self) -> str:
        return f"{self.region} at {self.frequency_mhz:g} MHz"

    def check(self) -> None:
        if not self.band:
            listed = ", ".join(f"{band.low_mhz:g}-{band.high_mhz:g}" for band in sorted(BANDS[self.region]))
            raise InputError(
                f"hardware.frequency_mhz: in {self.region} the {BANDWIDTH_KHZ} kHz channel "
                f"must lie within {listed} MHz"
            )
        if self.radio.duty_cycle > self.band.duty_cycle and "duty_cycle" in self.radio.model_fields_set:
            raise InputError(f"radio.duty_cycle: {self} allows at most {self.band.duty_cycle:g}")
        if self.hardware.power_dbm > self.band.max_power_dbm:
            raise InputError(f"hardware.power_dbm: {self} allows at most {self.band.max_power_dbm}")


def _usual_mhz(region: str, duty_cycle: float) -> float:
    """The first usual frequency whose band allows the duty cycle, or else the last, which allows most."""
    usual = [(band.usual_mhz, band.duty_cycle) for band in BANDS[region] if band.usual_mhz]
    return next((mhz for mhz, allowed in usual if allowed >= duty_cycle), usual[-1][0])
