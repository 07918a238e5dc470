"""Looking up track time by the clock, and back, since the two drift apart and may jump."""

import bisect
import math
from typing import NamedTuple

from .database import Database
from .stays import Clock


class Moment(NamedTuple):
    time_s: float
    utc_s: float | None


def at_time(database: Database, time_s: float) -> Moment:
    known = _nearest_known(database, "time", time_s)
    return Moment(time_s, known and known[1] + time_s - known[0])


def at_utc(database: Database, utc_s: float) -> Moment:
    known = _nearest_known(database, "utc", utc_s)
    return Moment(known[0] + utc_s - known[1] if known else 0.0, utc_s)


def first_s(database: Database) -> float | None:
    """When the record begins. An emulated network forms before 0."""
    starts_s = (database.first_time_s(), database.value("SELECT max(0, min(time)) FROM stretches"))
    return min((start_s for start_s in starts_s if start_s is not None), default=None)


def period_at(database: Database, time_s: float) -> float:
    periods = database.periods()
    return next((period_s for start_s, period_s in reversed(periods) if start_s <= time_s), periods[0][1])


def was_recording(database: Database, utc_s: float, within_s: float) -> bool:
    """The sink writes a frame in every period, also while nobody is there."""
    return any(
        abs(near_s - utc_s) <= within_s for (near_s,) in _around(database, "frames", "utc", utc_s, "utc")
    )


def _nearest_known(database: Database, clock: Clock, value: float) -> tuple[float, float] | None:
    """A track time with its date. Nodes report their health also while nobody is tracked."""
    progress = database.meta("progress", {})
    known: list[tuple[float, ...]] = [(progress.get("time_s"), progress.get("utc_s"))]
    for table in ("track", "health"):
        known += _around(database, table, clock, value, "time, utc")
    dated = [(time_s, utc_s) for time_s, utc_s in known if time_s is not None and utc_s is not None]
    return min(dated, key=lambda pair: abs(pair[clock == "utc"] - value), default=None)


def _around(
    database: Database, table: str, clock: Clock, value: float, columns: str
) -> list[tuple[float, ...]]:
    """The dated rows on either side of a value. A table is in order of both clocks, so it needs no index."""

    def value_from(row: int) -> float:
        found = database.value(f"SELECT {clock} FROM {table} WHERE rowid >= ? LIMIT 1", row)
        return -math.inf if found is None else found

    last_row = database.value(f"SELECT max(rowid) FROM {table}") or 0
    row = bisect.bisect_right(range(last_row + 1), value, key=value_from)
    query = f"SELECT {columns} FROM {table} WHERE rowid IN (?, ?) AND utc NOT NULL"
    return database.connection.execute(query, (row - 1, row)).fetchall()
