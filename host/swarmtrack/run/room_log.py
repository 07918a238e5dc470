"""The room of each target in each period of a run, as a running gateway would have had it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..gateway.core import Final
from ..gateway.presence.targets import NO_ROOM, Presence
from ..gateway.storage import rooms_csv
from ..site import Layout, Site
from ..site.rooms import AWAY_NAME, OUTSIDE, UNKNOWN
from .spool import Spool


class RoomLog:
    """Its rows are time, target and room: an index, OUTSIDE for away, or UNKNOWN for present in no room."""

    def __init__(self, site: Site, layout: Layout) -> None:
        self.rows = Spool(3)
        self._presence = Presence(site, layout) if site.rooms else None
        self._indices = _indices(site)

    def record(self, finals: Iterable[Final]) -> None:
        if self._presence:
            for final in finals:
                self._presence.follow(final)
            for time_s, target, room in self._presence.take_room_rows():
                self.rows.append((time_s, target, self._indices[room]))


def write_rooms(site: Site, room_rows: Spool, labels: Mapping[int, str], path: Path) -> None:
    names = room_names(site)
    with path.open("w", newline="\n", encoding="utf-8") as file:
        file.write(f"{rooms_csv.HEADER}\n")
        for rows in room_rows.chunks():
            named = ((time_s, int(target), names[int(room)]) for time_s, target, room in rows.tolist())
            file.write(rooms_csv.lines(named, labels))


def room_names(site: Site) -> dict[int, str]:
    return {index: name for name, index in _indices(site).items()}


def _indices(site: Site) -> dict[str, int]:
    return {room.name: index for index, room in enumerate(site.rooms)} | {
        AWAY_NAME: OUTSIDE,
        NO_ROOM: UNKNOWN,
    }
