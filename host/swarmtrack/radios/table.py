"""The `[radio]` table."""

from typing import Literal

from pydantic import Field

from ..inputs.section import Section


class Radio(Section):
    range_m: float = Field(ge=0.1, le=1_000_000)
    loss: float = Field(0, ge=0, lt=1)
    bit_rate: float = Field(250_000, ge=100, le=1e9)
    profile: Literal["first-order", "espnow", "lora"] = "first-order"
    spreading_factor: int = Field(7, ge=7, le=12)
    duty_cycle: float = Field(0.01, gt=0, le=1)
    battery_mode: bool = False
