"""The site file's keys for radios: the `[radio]` table, and their part of `[hardware]`."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from ..inputs.section import Section
from .lora.modems import ModemPins
from .processors import PROCESSORS
from .profile import RADIOS


class Radio(Section):
    range_m: float = Field(ge=0.1, le=1_000_000)
    loss: float = Field(0, ge=0, lt=1)
    bit_rate: float = Field(250_000, ge=100, le=1e9)
    profile: Literal[*RADIOS] = "first-order"  # type: ignore[valid-type]
    spreading_factor: int = Field(7, ge=7, le=12)
    duty_cycle: float = Field(0.01, gt=0, le=1)
    battery_mode: bool = False


class RadioHardware(Section):
    board: Literal[*PROCESSORS] = "esp32"  # type: ignore[valid-type]  # the kind to emulate
    channel: int = Field(1, ge=1, le=13)  # of ESP-NOW
    region: Literal["EU868", "US915", "AU915", "AS923", "IN865"] | None = None  # of LoRa
    frequency_mhz: PositiveFloat | None = None  # unset, one whose band allows radio.duty_cycle
    power_dbm: int = Field(13, ge=5, le=20)  # of LoRa
    modem: Literal["sx1262", "sx1276"] | None = None  # beside an ESP32
    modem_pins: ModemPins | None = None
    tcxo_v: float = Field(1.8, ge=0, le=3.3)  # of an SX1262; 0 where it has a plain crystal
    light_sleep: bool = True  # in battery mode an ESP32 sleeps whenever it can

    @model_validator(mode="after")
    def _has_a_usable_tcxo(self) -> Self:
        if 0 < self.tcxo_v < 1.6:
            raise ValueError("tcxo_v is from 1.6 to 3.3, or 0 for a plain crystal")
        return self
