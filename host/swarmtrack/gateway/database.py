"""The gateway's SQLite database: its schema, and reading it, which is safe while a gateway writes."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError
from .core import Health
from .track_csv import COLUMNS
from .watch import Event

FILE_NAME = "gateway.sqlite"
SCHEMA_VERSION = 1

_ROW = "time REAL NOT NULL, target INTEGER NOT NULL, x, y, vx, vy, sxx, sxy, syy, utc REAL"
_HEALTH = "parent INTEGER, hops INTEGER, battery REAL, settings INTEGER, boots INTEGER, dropped INTEGER"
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
CREATE TABLE snapshot (id INTEGER PRIMARY KEY, after_frame INTEGER NOT NULL, made_for TEXT, state BLOB);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""

Span = tuple[float | None, float | None]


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
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with explained(path), closing(sqlite3.connect(uri, uri=True)) as connection:
            database = Database(path, connection)
            database.check_version()
            yield database

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.connection.execute(query, parameters).fetchone()
        return row and row[0]

    def check_version(self) -> None:
        version = self.value("PRAGMA user_version")
        if version != SCHEMA_VERSION:
            raise InputError(
                f"{self.path}: its schema is version {version}; this swarmtrack knows {SCHEMA_VERSION}"
            )

    def meta(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT json FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def rows(
        self,
        table: str = "track",
        times_s: Span = (None, None),
        utcs_s: Span = (None, None),
        order: str = "time",
    ) -> sqlite3.Cursor:
        """The columns of `track.csv` and `utc`, within the spans, their ends included."""
        tests = ("time >= ?", "time <= ?", "utc >= ?", "utc <= ?")
        limits = {test: end for test, end in zip(tests, times_s + utcs_s, strict=True) if end is not None}
        # Left to choose, SQLite would walk the whole of the index that gives the order.
        index = "utc" if utcs_s != (None, None) else "time"
        return self.connection.execute(
            f"SELECT {', '.join(COLUMNS)}, utc FROM {table} INDEXED BY {table}_by_{index} "
            f"WHERE {' AND '.join(limits) or 1} ORDER BY {order}, rowid",
            list(limits.values()),
        )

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
