"""The site file's tables for a building: `[[rooms]]`, `[[doors]]`, `[building]` and `[presence]`."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from ..errors import suggestion
from ..inputs.section import Section
from ..inputs.table import tidy_label, tidy_name
from ..limits import MAX_FLOOR, MAX_NAME_CHARACTERS, MAX_RECORDING_S, MAX_ROOM_CORNERS
from .targets import Point

# A room is its index in `Site.rooms`, or one of these.
OUTSIDE = -1
UNKNOWN = -2

OUTSIDE_NAME = "outside"  # the other side of an outer door
AWAY_NAME = "away"  # the room of a target that has left

Floor = Annotated[int, Field(ge=-MAX_FLOOR, le=MAX_FLOOR)]
RoomName = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS, coerce_numbers_to_str=True)]


class Room(Section):
    name: RoomName
    floor: Floor = 0
    corners_m: list[Point] | None = Field(None, min_length=3, max_length=MAX_ROOM_CORNERS)

    @field_validator("name")
    @classmethod
    def _usable_name(cls, written: str) -> str:
        name = tidy_name(written)
        if not name:
            raise ValueError("a room needs a name")
        if any(unicodedata.category(character) == "Cc" for character in name):
            raise ValueError(f"{name!r} holds a control character")
        if room_key(name) in (OUTSIDE_NAME, AWAY_NAME):
            raise ValueError(f"{name!r} is reserved for those who are in no room; choose another name")
        return name


class Door(Section):
    """A way between two rooms, or from one to the outside. Between floors it is a stair."""

    between: tuple[RoomName, RoomName]
    at_m: Point | None = None  # anywhere along the wall that they share, where unset
    width_m: float = Field(0.8, ge=0.3, le=1000)

    @model_validator(mode="after")
    def _two_sides(self) -> Self:
        if room_key(self.between[0]) == room_key(self.between[1]):
            raise ValueError(f"a door needs two different sides, not {self.between[0]!r} twice")
        return self


class Fabric(Section):
    """`[building]`: what walls and floors are like. The losses are typical of a home at 2.4 GHz."""

    wall_loss_db: float = Field(3, ge=0, le=100)
    floor_loss_db: float = Field(10, ge=0, le=100)  # ITU-R P.1238, for a residential building
    storey_m: float = Field(2.8, ge=1, le=100)  # from one floor to the next


class Presence(Section):
    away_s: float = Field(60, gt=0, le=MAX_RECORDING_S)  # an unheard target keeps its room and zones so long


def room_key(name: str) -> str:
    """What all spellings of one room's name have in common."""
    return tidy_label(tidy_name(name)).casefold()


def find_room(rooms: Sequence[Room], name: str) -> int:
    """The index of the room with this name in any letter case, or OUTSIDE. Raises ValueError."""
    keys = [room_key(room.name) for room in rooms]
    if room_key(name) in (OUTSIDE_NAME, AWAY_NAME):
        return OUTSIDE
    if room_key(name) not in keys:
        hint = suggestion(name, [*(room.name for room in rooms), OUTSIDE_NAME])
        raise ValueError(f"no [[rooms]] table is named {name!r}; {hint:.300}")
    return keys.index(room_key(name))
