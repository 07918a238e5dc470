"""The `[target]` and `[[targets]]` tables: what moves through an emulated site."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from ..limits import MAX_RECORDING_S, MAX_TAG, MAX_TARGETS
from .section import Section


class Target(Section):
    """One target, or `count` of a kind. It follows `waypoints_m` where given, else it is pushed at random."""

    count: int = Field(1, ge=0, le=MAX_TARGETS)
    tag: int | None = Field(None, ge=1, le=MAX_TAG)  # of the first; the others count on. Unset, anonymous
    enter_s: float = Field(0, ge=0, le=MAX_RECORDING_S)
    duration_s: float | None = Field(None, gt=0, le=MAX_RECORDING_S)  # set, it turns back at the edges
    free_s: float | None = Field(None, gt=0, le=3600)  # moves freely; drawn again if it leaves the field

    start_m: tuple[float, float] | None = None  # anywhere where unset, or where there are several
    velocity_m_s: tuple[float, float] | None = None
    push_m_s2: NonNegativeFloat | None = None  # per axis each second; from `motion.noise_m2_s3` where unset
    noise: Literal["acceleration", "diagonal"] = "acceleration"
    meet_within_m: NonNegativeFloat | None = None  # all pass this near the field's middle at half time

    waypoints_m: list[tuple[float, float]] = []
    speed_m_s: PositiveFloat | None = None
    waits_s: list[NonNegativeFloat] = []  # at each waypoint in turn

    seed: int | None = Field(None, ge=0)  # of the path alone, so that one path can meet many worlds
    model: Path | None = None  # a plug-in that draws the path

    @model_validator(mode="after")
    def check_route(self) -> Self:
        if self.waypoints_m and self.speed_m_s is None:
            raise ValueError("waypoints_m needs speed_m_s")
        if len(self.waits_s) > len(self.waypoints_m):
            raise ValueError("waits_s has more entries than waypoints_m")
        if self.tag is not None and self.tag + self.count - 1 > MAX_TAG:
            raise ValueError(f"tags end at {MAX_TAG}")
        return self
