"""The site file's `[hardware]` table: what real boards need to know, and the emulator of them."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from ..inputs.section import Section
from ..radios.table import RadioHardware


class Times(Section):
    """`[hardware.times]`: what a board's self-test measured. Unset, each is the emulator's own figure."""

    packet_ms: float | None = Field(None, gt=0, le=1000)  # to open a packet and ignore it
    estimate_ms: float | None = Field(None, gt=0, le=60_000)  # for a usual estimate of `frugal`
    wake_ms: float | None = Field(None, ge=0, le=10_000)  # to start the radio
    sleep_drift_ppm: float | None = Field(None, ge=0, le=100_000)  # the clock's error in light sleep
    scale: float = Field(1, ge=0, le=100)  # multiplies all computing times


class Hardware(RadioHardware):
    times: Times = Times()
    key_file: Path = Path("site.key")
    battery_pin: NonNegativeInt | None = None  # an ADC pin; unset, the battery reads as full
    battery_divider: float = Field(2, ge=1, le=100)  # the battery's voltage over the pin's
    battery_v: tuple[PositiveFloat, PositiveFloat] = (3.3, 4.2)  # empty and full

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        empty_v, full_v = self.battery_v
        if full_v - empty_v < 0.1:
            raise ValueError("battery_v gives the empty voltage and then the full one")
        return self
