"""The site file's tables for what the gateway tells the outside: zones, MQTT and the map."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from ..inputs.section import Section


class Zone(Section):
    """A polygon (`corners_m`) or a disc (`centre_m` and `radius_m`)."""

    name: str = Field(min_length=1, max_length=100)
    corners_m: list[tuple[float, float]] | None = Field(None, min_length=3, max_length=1000)
    centre_m: tuple[float, float] | None = None
    radius_m: PositiveFloat | None = None
    margin_m: NonNegativeFloat = 0.25  # how far outside a target must be to have left
    dwell_s: NonNegativeFloat = 2  # how long a change must last to count

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        given = (self.corners_m is not None, self.centre_m is not None, self.radius_m is not None)
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("a zone needs either corners_m, or centre_m and radius_m")
        return self


class Mqtt(Section):
    """The password comes from the environment, so that no run folder holds it."""

    host: str = Field(min_length=1)
    port: int | None = Field(None, ge=1, le=65535)  # 1883, or 8883 with TLS
    username: str | None = None
    tls: bool = False
    ca_file: Path | None = None
    topic: str = Field("swarmtrack", pattern=r"^[\w-]+(/[\w-]+)*$")
    discovery_topic: str = Field("homeassistant", pattern=r"^([\w-]+(/[\w-]+)*)?$")  # empty for none

    @model_validator(mode="after")
    def _ca_needs_tls(self) -> Self:
        if self.ca_file and not self.tls:
            raise ValueError("ca_file needs tls = true")
        return self


class Map(Section):
    """Where the site's (0, 0) is on Earth, and a picture to draw the site on."""

    latitude: float | None = Field(None, ge=-89, le=89)
    longitude: float | None = Field(None, ge=-180, le=180)
    rotation_deg: float = 0  # of the site's +x, counter-clockwise from east
    plan: Path | None = None
    plan_m: tuple[float, float, float, float] | None = None  # its left, bottom, right and top; else the field

    @model_validator(mode="after")
    def _both_coordinates(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("latitude and longitude go together")
        return self
