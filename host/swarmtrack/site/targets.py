"""The `[target]` and `[[targets]]` tables: what moves through an emulated site."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..inputs.section import Section
from ..limits import MAX_COORDINATE_M, MAX_RUN_S, MAX_TAG, MAX_TARGETS

Number = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Point = tuple[Number, Number]
Seconds = Annotated[float, Field(ge=0, le=MAX_RUN_S)]


class Target(Section):
    """One target, or `count` of a kind. It follows `waypoints_m` where given, else it is pushed at random."""

    count: int = Field(default=1, ge=0, le=MAX_TARGETS)
    tag: int | None = Field(default=None, ge=1, le=MAX_TAG)  # of the first; the others count on
    enter_s: Seconds = 0
    duration_s: float | None = Field(default=None, gt=0, le=MAX_RUN_S)  # it turns back at the edges
    free_s: float | None = Field(default=None, gt=0, le=3600)  # drawn again if it leaves the field

    start_m: Point | None = None  # anywhere where unset, or where there are several
    velocity_m_s: Point | None = None
    push_m_s2: float | None = Field(default=None, ge=0, le=1000)  # per axis each second
    noise: Literal["acceleration", "diagonal"] = "acceleration"
    meet_within_m: float | None = Field(default=None, ge=0, le=1e6)  # of the field's middle, at half time

    waypoints_m: list[Point] = []
    speed_m_s: float | None = Field(default=None, ge=0.001, le=1000)
    waits_s: list[Seconds] = []  # at each waypoint in turn
    floors: list[int] = []  # of each waypoint in turn, the last for all the rest; or of `start_m`
    sleeps_in: str | None = None  # a room; any where unset

    seed: int | None = Field(default=None, ge=0)  # of the path alone, in place of the run's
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
