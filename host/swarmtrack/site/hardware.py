"""The site file's `[hardware]` table: what only real boards need to know."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from ..inputs.section import Section


class ModemPins(Section):
    sck: NonNegativeInt
    mosi: NonNegativeInt
    miso: NonNegativeInt
    cs: NonNegativeInt
    reset: NonNegativeInt
    irq: NonNegativeInt  # DIO1 of an SX1262, DIO0 of an SX1276
    busy: NonNegativeInt | None = None  # an SX1262's


class Hardware(Section):
    key_file: Path = Path("site.key")
    channel: int = Field(1, ge=1, le=13)  # of ESP-NOW
    region: Literal["EU868", "US915", "AU915", "AS923", "IN865"] | None = None  # of LoRa
    frequency_mhz: PositiveFloat | None = None  # unset, one whose band allows radio.duty_cycle
    power_dbm: int = Field(13, ge=5, le=20)  # of LoRa
    modem: Literal["sx1262", "sx1276"] | None = None  # beside an ESP32
    modem_pins: ModemPins | None = None
    tcxo_v: float = Field(1.8, ge=0, le=3.3)  # of an SX1262; 0 where it has a plain crystal
    battery_pin: NonNegativeInt | None = None  # an ADC pin; unset, the battery reads as full
    battery_divider: float = Field(2, ge=1, le=100)  # the battery's voltage over the pin's
    battery_v: tuple[PositiveFloat, PositiveFloat] = (3.3, 4.2)  # empty and full
    light_sleep: bool = False  # an ESP32 sleeps while its radio is off

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        empty_v, full_v = self.battery_v
        if full_v - empty_v < 0.1:
            raise ValueError("battery_v gives the empty voltage and then the full one")
        if 0 < self.tcxo_v < 1.6:
            raise ValueError("tcxo_v is from 1.6 to 3.3, or 0 for a plain crystal")
        return self
