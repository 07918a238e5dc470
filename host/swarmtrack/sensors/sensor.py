"""What every kind of sensor has, and all that the rest of the host may ask of one.

A reading has a level, a bearing, or both. The level is a range, an energy or a signal strength, and follows
the kind's law: `level = offset + gain * shape(distance)`, plus Gaussian noise of `level_sigma`.
"""

from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator

from ..inputs.section import Section
from .driver_table import Driver

Floats = NDArray[np.float64]
Length = Annotated[float, Field(ge=0.0001, le=1_000_000)]


class Column(NamedTuple):
    """One of a recording."""

    name: str
    units: tuple[str, ...]  # what may follow the name in a header, as in "range (m)"


class SharedKeys(Section):
    """Those of a `[sensor]` table of any kind."""

    kind: str
    reach_m: float = Field(ge=0.1, le=8192)
    detection: float | None = Field(None, gt=0, le=1)
    field_of_view_deg: float = Field(360, gt=0, le=360)
    false_alarms: float = Field(0, ge=0, le=100)  # for each node and period
    driver: Driver | None = None
    model: Path | None = None  # a plug-in


class Sensor(SharedKeys):
    """A `[sensor]` table. A kind adds its own keys as fields, and overrides what it needs of the rest."""

    # Keys of other kinds may stay in a table, so that `--set sensor.kind=...` needs nothing unset.
    model_config = ConfigDict(extra="allow", defer_build=False)

    name: ClassVar[str]  # the value of `kind`
    firmware_model: ClassVar[str]  # the module whose `Model` the nodes' filters assume
    outvoting_readings: ClassVar[int] = 3  # how many it takes to outvote a wrong one
    least_detection_per_s: ClassVar[float] = 0  # what nodes assume where the site gives no `detection`

    # What a reading holds.
    has_bearing: ClassVar[bool] = False
    has_range: ClassVar[bool] = False  # the level is a distance in metres
    has_energy: ClassVar[bool] = False  # the level falls with the square of distance
    has_tag: ClassVar[bool] = False  # always, whatever the driver
    tells_distance: ClassVar[bool] = False  # one reading says how far the target is, to well within the reach

    # Its level is in dB, and walls and floors lower it as far as `weakest_level`. They block other kinds.
    hears_through_walls: ClassVar[bool] = False
    weakest_level: ClassVar[float] = -np.inf

    # How far one target's levels may stray from the law. A filter learns both, unless `tells_distance`.
    power_sigma: ClassVar[float] = 0  # the deviation of what is added to them all
    gain_doubt: ClassVar[float] = 0  # that of the logarithm of the gain

    # How it is recorded and shown.
    bearing_column: ClassVar[Column | None] = None
    level_column: ClassVar[Column | None] = None
    level_text: ClassVar[str] = ""  # a format for one level
    bias_unit: ClassVar[str] = ""  # of a difference between levels

    # The keys that state the law's terms, which `calibrate` fits.
    offset_key: ClassVar[str | None] = None
    gain_key: ClassVar[str | None] = None
    sigma_key: ClassVar[str | None] = None
    offset_decimals: ClassVar[int] = 3  # to which a fitted offset is written
    least_level: ClassVar[float] = -np.inf  # which noise cannot take a level below

    @model_validator(mode="after")
    def _suits_its_driver(self) -> Self:
        if self.driver is not None:
            self.driver.check(self.kind)
        return self

    @classmethod
    def own_fields(cls) -> list[str]:
        return [key for key in cls.model_fields if key not in SharedKeys.model_fields]

    @classmethod
    def needed_keys(cls) -> list[str]:
        """The kind's own keys that have no default."""
        return [key for key in cls.own_fields() if cls.model_fields[key].is_required()]

    @classmethod
    def columns(cls) -> list[Column]:
        return [column for column in (cls.level_column, cls.bearing_column) if column]

    @property
    def has_level(self) -> bool:
        return self.level_column is not None

    @property
    def locates(self) -> bool:
        """Whether one reading gives a place, so that targets can be told apart and places masked."""
        return self.has_range and self.has_bearing

    @property
    def senses_tags(self) -> bool:
        """Whether it senses a tag, and not the one who carries it."""
        return self.has_tag or (self.driver is not None and "addresses" in self.driver.part.keys)

    @property
    def is_anonymous(self) -> bool:
        """Whether its part cannot tell who it senses. With no driver it is ideal, and can."""
        return self.driver is not None and not self.senses_tags

    @property
    def is_vague(self) -> bool:
        """Whether a level's ring is about as thick as it is wide, as that of signal strength."""
        return self.has_level and not self.tells_distance

    @property
    def sees_all_round(self) -> bool:
        return self.field_of_view_deg == 360

    @property
    def bearing_noise_deg(self) -> float:
        """A deviation; 0 where there is no bearing."""
        return 0

    @property
    def level_sigma(self) -> float:
        return getattr(self, self.sigma_key) if self.sigma_key else 0

    @property
    def offset(self) -> float:
        return getattr(self, self.offset_key) if self.offset_key else 0

    @property
    def gain(self) -> float:
        return getattr(self, self.gain_key) if self.gain_key else 1

    @property
    def near_field_m(self) -> float:
        """Nearer than this, the level no longer changes."""
        return 0

    def shape(self, distance_m: Floats) -> Floats:
        """How the level goes with distance, beyond the near field. A kind overrides all three or none."""
        return distance_m

    def shape_slope(self, distance_m: Floats) -> Floats:
        return np.ones_like(distance_m)

    def shape_inverse_m(self, shape: float) -> float:
        return shape

    def beyond_near_field_m(self, distance_m: Floats | float) -> Floats:
        return np.asarray(np.maximum(distance_m, self.near_field_m))

    def level(self, distance_m: Floats | float) -> Floats:
        """The law, without noise."""
        return self.offset + self.gain * self.shape(self.beyond_near_field_m(distance_m))

    def slope(self, distance_m: Floats | float) -> Floats:
        """Of the level, for each metre. In the near field it is the edge's, so that a fit finds a way out."""
        return self.gain * self.shape_slope(self.beyond_near_field_m(distance_m))

    def distance_m(self, level: float) -> float:
        """The law's inverse."""
        return self.shape_inverse_m((level - self.offset) / self.gain)

    def fitting_doubt(self, levels: Floats, shapes: Floats) -> Floats:
        """For each reading of a walk, the factor by which `calibrate` widens its noise."""
        return np.ones_like(levels)

    def level_scale(self, unit_m: float) -> tuple[float, float]:
        """A node's integer level: its steps for each physical unit, and the physical value of step 0."""
        return 1 / unit_m, 0

    def node_constants(self, unit_m: float) -> dict[str, int]:
        """What the firmware's model needs beyond reach, noise and detection."""
        return {}
