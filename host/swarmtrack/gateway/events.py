"""What the gateway logs, stores and publishes as having happened."""

from typing import NamedTuple

TARGET_FOUND = "target found"
TARGET_LOST = "target lost"
TARGET_WENT_OUT = "target went out"
ROOM_ENTER = "room enter"
ROOM_LEAVE = "room leave"
ZONE_ENTER = "zone enter"
ZONE_LEAVE = "zone leave"


class Event(NamedTuple):
    time_s: float | None
    utc_s: float | None
    kind: str
    text: str
    target: int | None = None
    node: int | None = None
    zone: str | None = None
    room: str | None = None
