"""The gateway's SQLite database: its schema and queries. Reading is safe while a gateway writes."""

import itertools
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..core import Health
from ..events import Event
from ..line.boots import REMEMBERED_BOOTS, Run
from .track_csv import COLUMNS

FILE_NAME = "gateway.sqlite"
SCHEMA_VERSION = 3
OLDEST_VERSION = 1
_RECALLED_RUNS = 10 * REMEMBERED_BOOTS
ROWS_A_STATEMENT = 32  # quicker than one at a time

_ROW = "time REAL NOT NULL, target INTEGER NOT NULL, x, y, vx, vy, sxx, sxy, syy, utc REAL"
_HEALTH = "parent INTEGER, hops INTEGER, battery REAL, settings INTEGER, boots INTEGER, dropped INTEGER"
# Each row of these two begins with the id of a frame, and holds until the next row.
ADDED_IN_VERSION_2 = """
CREATE TABLE stretches (first_frame INTEGER NOT NULL, time REAL NOT NULL, period_s REAL NOT NULL);
CREATE TABLE boots (first_frame INTEGER PRIMARY KEY, life INTEGER, boot INTEGER, sequence INTEGER);
"""
ROOM_COLUMNS = ("room", "room_probability", "floor")
ADDED_IN_VERSION_3 = """
ALTER TABLE track ADD room TEXT;
ALTER TABLE track ADD room_probability REAL;
ALTER TABLE track ADD floor INTEGER;
ALTER TABLE smoothed ADD room TEXT;
ALTER TABLE smoothed ADD room_probability REAL;
ALTER TABLE smoothed ADD floor INTEGER;
ALTER TABLE events ADD room TEXT;
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_utc ON events (utc);
CREATE TABLE rooms (time REAL NOT NULL, target INTEGER NOT NULL, room TEXT NOT NULL);
CREATE TABLE stays (
    target INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
    from_time REAL NOT NULL, from_utc REAL, to_time REAL, to_utc REAL, ended_by TEXT
);
CREATE INDEX stays_by_time ON stays (to_time, from_time);
CREATE INDEX stays_by_utc ON stays (to_utc, from_utc);
CREATE INDEX stays_by_place ON stays (target, kind, name);
CREATE TABLE heat (block INTEGER PRIMARY KEY, sums BLOB NOT NULL);
CREATE TABLE clouds (time REAL, target INTEGER, shape BLOB NOT NULL, PRIMARY KEY (time, target));
"""
# `time` is track time and `utc` is seconds since 1970, in every table.
SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE frames (id INTEGER PRIMARY KEY, cbor BLOB NOT NULL, utc REAL);
CREATE TABLE track ({_ROW});
CREATE INDEX track_by_time ON track (time);
CREATE INDEX track_by_utc ON track (utc);
CREATE TABLE smoothed ({_ROW});
CREATE INDEX smoothed_by_time ON smoothed (time);
CREATE INDEX smoothed_by_utc ON smoothed (utc);
CREATE TABLE health (time REAL, utc REAL, node INTEGER, {_HEALTH});
CREATE TABLE nodes (time REAL, utc REAL, node INTEGER PRIMARY KEY, {_HEALTH});
CREATE TABLE events (time REAL, utc REAL, kind TEXT, text TEXT, target INTEGER, node INTEGER, zone TEXT);
{ADDED_IN_VERSION_2}
{ADDED_IN_VERSION_3}
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""

Span = tuple[float | None, float | None]


def _within(times_s: Span, utcs_s: Span) -> dict[str, float]:
    """The tests for the ends that are given, each with its value."""
    tests = ("time >= ?", "time <= ?", "utc >= ?", "utc <= ?")
    return {test: end for test, end in zip(tests, times_s + utcs_s, strict=True) if end is not None}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors into a message that names the file."""
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise InputError(
                f"{path}: the disk is full or failing ({error}). What was stored is sound: "
                "free some space and start the gateway again"
            ) from None
        raise InputError(f"{path}: {error}") from None


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.connection = connection

    @classmethod
    @contextmanager
    def reading(cls, folder: Path) -> Iterator["Database"]:
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(
                f"{folder}: there is no {FILE_NAME}; give the folder of `swarmtrack gateway --out`"
            )
        # Even a reader makes SQLite's side files, unless it takes the file as unchanging. Without them no
        # gateway is running, and the file holds everything.
        status = path.stat()
        is_at_rest = not any(path.with_name(f"{FILE_NAME}-{side}").exists() for side in ("wal", "journal"))
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable={is_at_rest:d}"
        with explained(path), closing(sqlite3.connect(uri, uri=True)) as connection:
            database = Database(path, connection)
            database.check_version()
            yield database
        if is_at_rest and path.stat().st_mtime_ns != status.st_mtime_ns:
            raise InputError(f"{path}: a gateway began to write while this was being read; try again")

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.connection.execute(query, parameters).fetchone()
        return row and row[0]

    def check_version(self) -> int:
        version: int = self.value("PRAGMA user_version")
        if not OLDEST_VERSION <= version <= SCHEMA_VERSION:
            raise InputError(
                f"{self.path}: its schema is version {version}; this swarmtrack knows up to {SCHEMA_VERSION}"
            )
        return version

    def meta(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT json FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def insert(self, table: str, rows: Sequence[Sequence[Any]], verb: str = "INSERT") -> None:
        for start in range(0, len(rows), ROWS_A_STATEMENT):
            some = rows[start : start + ROWS_A_STATEMENT]
            places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            with explained(self.path):
                self.connection.execute(f"{verb} INTO {table} VALUES {places}", [*itertools.chain(*some)])

    def put_meta(self, key: str, value: Any) -> None:
        with explained(self.path):
            self.connection.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def tag_names(self) -> dict[int, str]:
        """As the site file last gave them."""
        return {int(tag): name for tag, name in self.meta("tag_names", {}).items()}

    def add_runs(self, runs: list[Run]) -> None:
        self.insert("boots", [(run.first_frame, run.life, run.boot, run.sequence) for run in runs])

    def runs(self) -> list[Run]:
        query = "SELECT * FROM boots ORDER BY first_frame DESC LIMIT ?"
        return [Run(*row) for row in self.connection.execute(query, [_RECALLED_RUNS])][::-1]

    def rows(
        self,
        table: str = "track",
        times_s: Span = (None, None),
        utcs_s: Span = (None, None),
        order: str = "time",
        *,
        with_rooms: bool = False,
    ) -> sqlite3.Cursor:
        """The columns of `track.csv` and `utc`, within the spans, their ends included.

        `with_rooms` adds the `ROOM_COLUMNS`, and the rows that have a room and no position.
        """
        columns, limits = [*COLUMNS, "utc"], _within(times_s, utcs_s)
        if with_rooms:
            columns += ROOM_COLUMNS if self.check_version() > 2 else ["NULL"] * len(ROOM_COLUMNS)
        tests = " AND ".join([*limits, "1" if with_rooms else "x IS NOT NULL"])
        # Left to choose, SQLite would walk the whole of the index that gives the order.
        index = "utc" if utcs_s != (None, None) else "time"
        return self.connection.execute(
            f"SELECT {', '.join(columns)} FROM {table} INDEXED BY {table}_by_{index} "
            f"WHERE {tests} ORDER BY {order}, rowid",
            list(limits.values()),
        )

    def events(self, times_s: Span = (None, None), utcs_s: Span = (None, None)) -> Iterator[Event]:
        """Within the spans, in the order in which they were logged."""
        limits = _within(times_s, utcs_s)
        query = f"SELECT * FROM events WHERE {' AND '.join(limits) or 1} ORDER BY rowid"
        return itertools.starmap(Event, self.connection.execute(query, list(limits.values())))

    def periods(self) -> list[tuple[float, float]]:
        """Track times in order, each with the period from then on. The first also holds before."""
        if self.check_version() > 1:
            known = self.connection.execute("SELECT time, period_s FROM stretches ORDER BY rowid").fetchall()
        else:
            known = self._inferred_periods()
        return known or [(0.0, self.meta("period_s", 1.0))]

    def _inferred_periods(self) -> list[tuple[float, float]]:
        """Version 1 kept only the last period. But tracks coast, so two equal steps in a row are periods."""
        query = "SELECT DISTINCT CAST(round(time * 1000) AS INTEGER) FROM track ORDER BY time"
        times_ms = (time_ms for (time_ms,) in self.connection.execute(query))
        periods: list[tuple[float, float]] = []
        for (first, second), (_, third) in itertools.pairwise(itertools.pairwise(times_ms)):
            step_ms = second - first
            is_period = step_ms == third - second and first % step_ms == 0
            if is_period and not (periods and periods[-1][1] == step_ms / 1000):
                periods.append((first / 1000, step_ms / 1000))
        return periods

    def first_time_s(self) -> float | None:
        time_s: float | None = self.value("SELECT min(time) FROM track")
        return time_s

    def latest_health(self) -> list[Health]:
        return [Health(*row) for row in self.connection.execute("SELECT * FROM nodes")]

    def latest_events(self, count: int) -> list[Event]:
        rows = self.connection.execute(
            "SELECT * FROM events ORDER BY rowid DESC LIMIT ?", (count,)
        ).fetchall()
        return [Event(*row) for row in reversed(rows)]
