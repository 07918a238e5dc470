"""The `[csifp]` table, read by the schemes csifp, csip1, csip2, csip3, pf1 and pf2."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from ..inputs.section import Section


class Csifp(Section):
    particles: int = Field(600, ge=8, le=1000)
    epsilon: float = Field(0.64, gt=0, le=1)  # members are within sqrt(epsilon) of a sensor's reach
    rho: float = Field(0.7, ge=0, le=1)  # a head stays while the target is within rho of a sensor's reach
    energy_threshold: float = Field(0.1, ge=0, le=1)  # the least share of its battery that a head needs
    attraction: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (0.4, 0.3, 0.3)
    theta1_m: float | None = Field(None, ge=0, le=10_000)  # a 75th of a sensor's reach where unset
    theta2_m: float | None = Field(None, ge=0, le=10_000)  # likewise
    fusion: Literal["product", "mean"] = "product"
    model_error: float = Field(0.01, ge=0.0001, le=100)  # pf2 assumes this many times the motion's noise

    @model_validator(mode="after")
    def _attraction_sums_to_one(self) -> Self:
        if abs(sum(self.attraction) - 1) > 0.01:
            raise ValueError("the attraction's weights (direction, distance, energy) must add up to 1")
        return self
