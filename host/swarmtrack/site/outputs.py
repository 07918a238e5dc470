"""The site file's tables for what the gateway tells the outside: zones, MQTT and the map."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from ..inputs.section import Section
from .rooms import Floor

Latitude = Annotated[float, Field(ge=-89, le=89)]
Longitude = Annotated[float, Field(ge=-180, le=180)]

_EPSG = re.compile(r"(?:EPSG ?:? ?)?(\d{4,6})")
_UTM = re.compile(r"(?:WGS ?84 ?/? ?)?UTM ?(?:ZONE ?)?0?([1-9]|[1-5]\d|60) ?(N|NORTH|SOUTH)")
_UTM_ZONE_0 = {"N": 32_600, "S": 32_700}  # the EPSG's numbers for WGS 84


class Zone(Section):
    """A polygon (`corners_m`) or a disc (`centre_m` and `radius_m`)."""

    name: str = Field(min_length=1, max_length=100)
    corners_m: list[tuple[float, float]] | None = Field(None, min_length=3, max_length=1000)
    centre_m: tuple[float, float] | None = None
    radius_m: PositiveFloat | None = None
    floor: Floor | None = None  # every floor where unset
    margin_m: NonNegativeFloat = 0.25  # how far beyond its edge a target must be to have crossed it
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
    """Where the site is on Earth, and a picture to draw the site on."""

    latitude: Latitude | None = None
    longitude: Longitude | None = None
    at_m: tuple[float, float] = (0, 0)  # the site's point that is there
    rotation_deg: float = 0  # of the site's +x, counter-clockwise from east
    crs: str | None = None  # the projected system of the node list, as "EPSG:32633"
    plan: Path | None = None
    plan_m: tuple[float, float, float, float] | None = None  # its left, bottom, right and top; else the field

    @field_validator("crs", mode="before")
    @classmethod
    def _epsg_code(cls, crs: Any) -> str | None:
        """PROJ would take other names too, but guesses at them, and may pick another datum."""
        if crs is None:
            return None
        text = " ".join(str(crs).upper().split())
        if code := _EPSG.fullmatch(text):
            return f"EPSG:{code[1]}"
        if zone := _UTM.fullmatch(text):
            return f"EPSG:{_UTM_ZONE_0[zone[2][0]] + int(zone[1])}"
        raise ValueError(
            'write a code such as "EPSG:32633", or a zone as "UTM 33 north" or "UTM 33 south" '
            "(a letter S may mean a band in the north)"
        )

    @model_validator(mode="after")
    def _both_coordinates(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("latitude and longitude go together")
        return self
