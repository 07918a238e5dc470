"""The site file's `[hardware]` table: what only real boards need to know."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from ..radios.table import RadioHardware


class Hardware(RadioHardware):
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
