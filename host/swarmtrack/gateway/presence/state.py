"""What is known of one target: as the gateway keeps it, and as others are told."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from .zones import Crossing


class State(StrEnum):
    HEARD = "heard"  # it has a row
    QUIET = "quiet"  # it has none, and keeps its room and zones
    AWAY = "away"  # it has been quiet for too long
    OUT = "out"  # it has left by an outer door


class Whereabouts(NamedTuple):
    name: str | None
    tagged: bool
    state: State = State.AWAY
    room: str | None = None
    room_probability: float | None = None
    floor: int | None = None
    zones: tuple[str, ...] = ()  # in order of entry
    seen_s: float | None = None
    seen_utc_s: float | None = None

    @property
    def is_present(self) -> bool:
        return self.state in (State.HEARD, State.QUIET)


@dataclass(slots=True)
class Target:
    seen_s: float
    seen_utc_s: float | None = None
    tagged: bool = False
    state: State = State.HEARD
    room: str | None = None
    room_probability: float | None = None
    floor: int | None = None
    place: tuple[float, float, float] | None = None  # x, y and their deviation in its last row
    zones: list[str] = field(default_factory=list)  # in order of entry
    crossings: dict[str, Crossing] = field(default_factory=dict)  # by zone

    def plain(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def of(cls, plain: dict[str, Any]) -> Self:
        crossings = {zone: Crossing(**values) for zone, values in plain["crossings"].items()}
        place = plain["place"] and tuple(plain["place"])
        values: dict[str, Any] = {"state": State(plain["state"]), "place": place, "crossings": crossings}
        return cls(**plain | values)

    def whereabouts(self, name: str | None) -> Whereabouts:
        in_room = (self.room, self.room_probability, self.floor)
        return Whereabouts(
            name, self.tagged, self.state, *in_room, tuple(self.zones), self.seen_s, self.seen_utc_s
        )
