"""The `[faults]` table: what goes wrong in an emulated run. Times are track times."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from .section import Section

Share = Annotated[float, Field(ge=0, le=1)]
Point = tuple[float, float]


class Spell(Section):
    at_s: float = 0
    for_s: PositiveFloat | None = None  # for good where unset

    @property
    def until_s(self) -> float:
        return float("inf") if self.for_s is None else self.at_s + self.for_s


class Crash(Spell):
    node: int | str  # an id, a name, "sink", "all", or a role such as "leader"


class Partition(Spell):
    line_m: tuple[Point, Point]  # no packet crosses the line through these points


class SensorFault(Spell):
    node: int | str
    stuck: bool = False
    bias: float = 0  # in the unit of its range, energy or signal strength
    bearing_bias_deg: float = 0


class Ghost(Spell):
    """Something that sensors take for a target, such as a fan."""

    place_m: Point


class Faults(Section):
    crash_share: Share = 0
    reboot_share: Share = 0
    reboot_s: PositiveFloat = 5
    crashes: list[Crash] = []
    serial_outages: list[Spell] = []

    burst_share: float = Field(0, ge=0, lt=1)  # of the time that each link loses everything
    burst_s: PositiveFloat = 2
    one_way_share: Share = 0
    shadowing_db: NonNegativeFloat = 0
    partitions: list[Partition] = []
    drift_ppm: float = Field(40, ge=0, le=10_000)
    tick_wrap_s: float = Field(2**30 / 1000, gt=0, le=2**30 / 1000)  # ticks wrap within this time of a boot

    outlier_share: Share = 0
    stuck_sensors: NonNegativeInt = 0  # on the target's path
    sensors: list[SensorFault] = []
    ghosts: list[Ghost] = []
