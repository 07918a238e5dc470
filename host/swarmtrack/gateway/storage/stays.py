"""The table of stays: each span that a target spent on the site, in a room or in a zone.

It follows from the events. A stay holds from its beginning up to, but not including, its end.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from .. import events as kinds
from ..events import Event
from ..line.dating import Redating
from .database import Database

Clock = Literal["time", "utc"]  # track time, or seconds since 1970

_BEGINNINGS = {kinds.TARGET_FOUND: "site", kinds.ROOM_ENTER: "room", kinds.ZONE_ENTER: "zone"}
_ENDS = {
    kinds.TARGET_LOST: "site",
    kinds.TARGET_WENT_OUT: "site",
    kinds.ROOM_LEAVE: "room",
    kinds.ZONE_LEAVE: "zone",
}


class Stay(NamedTuple):
    target: int
    kind: str  # "site", "room" or "zone"
    name: str  # empty for the site
    from_s: float
    from_utc_s: float | None
    to_s: float | None  # None while it lasts
    to_utc_s: float | None
    ended_by: str | None  # the kind of that event


def add(database: Database, events: Iterable[Event]) -> None:
    execute = database.connection.execute
    for event in events:
        name, when = event.zone or event.room or "", (event.time_s, event.utc_s)
        if event.kind in _BEGINNINGS:
            place = (event.target, _BEGINNINGS[event.kind], name)
            execute("INSERT INTO stays VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL)", (*place, *when))
        elif event.kind in _ENDS:
            execute(
                "UPDATE stays INDEXED BY stays_by_time SET to_time = ?, to_utc = ?, ended_by = ? "
                "WHERE to_time IS NULL AND target = ? AND kind = ? AND name = ?",
                (*when, event.kind, event.target, _ENDS[event.kind], name),
            )


def redate(database: Database, redating: Redating) -> None:
    for column in ("from_utc", "to_utc"):
        query = f"UPDATE stays SET {column} = {column} + ? WHERE {column} > ?"
        database.connection.execute(query, (redating.shift_s, redating.after_s))


def at(database: Database, moment: float, clock: Clock = "time") -> list[Stay]:
    """Who was where."""
    return during(database, moment, moment, clock)


def during(
    database: Database, start: float, end: float, clock: Clock = "time", target: int | None = None
) -> list[Stay]:
    """The stays that hold at some moment of a span, in the order in which they began."""
    # Each half reads one range of an index, which holds both ends.
    half = (
        f"SELECT rowid FROM stays INDEXED BY stays_by_{clock} WHERE to_{clock} {{}} AND from_{clock} <= :end"
    )
    query = (
        f"SELECT * FROM stays WHERE rowid IN ({half.format('> :start')} UNION ALL {half.format('IS NULL')}) "
        f"AND (to_{clock} IS NOT NULL OR ended_by IS NULL) AND (:target IS NULL OR +target = :target) "
        "ORDER BY rowid"
    )
    values = {"start": start, "end": end, "target": target}
    return [Stay(*row) for row in database.connection.execute(query, values)]


def last(
    database: Database, target: int, kind: str, name: str, before: float | None = None, clock: Clock = "time"
) -> Stay | None:
    """A target's last stay in a place, or the last that had begun by some moment."""
    query = (
        "SELECT * FROM stays INDEXED BY stays_by_place WHERE target = ? AND kind = ? AND name = ? "
        f"AND (? IS NULL OR from_{clock} <= ?) ORDER BY rowid DESC LIMIT 1"
    )
    row = database.connection.execute(query, (target, kind, name, before, before)).fetchone()
    return Stay(*row) if row else None
