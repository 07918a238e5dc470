"""The `[faults]` table: what goes wrong in an emulated run. Times are track times."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from ..inputs.section import Section
from ..limits import MAX_RUN_S, MAX_TAG
from .targets import Number, Point

Share = Annotated[float, Field(ge=0, le=1)]
Duration = Annotated[float, Field(ge=0.001, le=MAX_RUN_S)]
Sigmas = Annotated[float, Field(ge=0, le=100)]
TagId = Annotated[int, Field(ge=1, le=MAX_TAG)]


class Spell(Section):
    at_s: Number = 0
    for_s: Duration | None = None  # for good where unset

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
    bias: Number = 0  # in the unit of its range, energy or signal strength
    bearing_bias_deg: Number = 0


class Ghost(Spell):
    """Something that sensors take for a target, such as a fan."""

    place_m: Point


class Noise(Section):
    """The parts of a simulated reading's error, each a deviation in multiples of the sensor's own."""

    white_sigmas: Sigmas = 1  # new in each reading
    bias_sigmas: Sigmas = 0  # each node's, for good
    slow_sigmas: Sigmas = 0  # changes with time
    slow_s: Duration = 5  # in which its correlation falls to 1/e
    local_sigmas: Sigmas = 0  # changes with the target's place
    local_m: float = Field(default=1, ge=0.001, le=1_000_000)  # likewise


class Faults(Section):
    crash_share: Share = 0
    reboot_share: Share = 0
    reboot_s: Duration = 5
    crashes: list[Crash] = []
    serial_outages: list[Spell] = []

    burst_share: float = Field(default=0, ge=0, lt=1)  # of the time that each link loses everything
    burst_s: Duration = 2
    one_way_share: Share = 0
    shadowing_db: float = Field(default=0, ge=0, le=30)
    partitions: list[Partition] = []
    drift_ppm: float = Field(default=40, ge=0, le=10_000)
    tick_wrap_s: float = Field(default=2**30 / 1000, gt=0, le=2**30 / 1000)  # at most this long after a boot

    outlier_share: Share = 0
    stuck_sensors: NonNegativeInt = 0  # on the target's path
    sensors: list[SensorFault] = []
    ghosts: list[Ghost] = []

    wall_spread: float = Field(default=0, ge=0, le=2)  # the deviation of the logarithm of each wall's loss
    noise: Noise = Noise()
    tag_power_sigma_db: float = Field(default=0, ge=0, le=40)
    tag_power_db: dict[TagId, Annotated[float, Field(ge=-100, le=100)]] = {}  # in place of the drawn one
