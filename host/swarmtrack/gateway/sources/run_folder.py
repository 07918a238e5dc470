"""An emulated run's folder as the database that a gateway would have kept, for `export`."""

import csv
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...inputs.table import tidy_name
from ...site import load_layout, load_site
from ...site.names import tag_names
from ...site.rooms import AWAY_NAME
from ..core import Gateway, Update
from ..presence.targets import NO_ROOM
from ..storage import rooms_csv, track_csv
from ..storage.database import SCHEMA, Database, explained
from ..watch import Watch

DEFAULT_START = datetime(2000, 1, 1, tzinfo=UTC)  # plainly no real date, as in a pcap
_CHUNK_BYTES = 1 << 15


def is_run(folder: Path) -> bool:
    return (folder / "summary.json").is_file()


@contextmanager
def reading_run(folder: Path, table: str, start_utc_s: float | None = None) -> Iterator[Database]:
    """In a temporary file, with one table filled: `track`, `smoothed` or `events`."""
    with explained(folder), closing(sqlite3.connect("")) as connection:
        connection.executescript(SCHEMA)
        database = Database(folder, connection)
        try:
            _RunFolder(folder, database, start_utc_s).load(table)
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None
        except (ValueError, AttributeError, csv.Error) as error:
            raise InputError(f"{folder}: its files are not as `emulate` wrote them: {error}") from None
        yield database


class _RunFolder:
    def __init__(self, folder: Path, database: Database, start_utc_s: float | None) -> None:
        summary = json.loads((folder / "summary.json").read_bytes())
        start = datetime.fromisoformat(summary["start"]) if summary.get("start") else DEFAULT_START
        self._start_utc_s = start.timestamp() if start_utc_s is None else start_utc_s
        self._numbers = {label: int(tag) for tag, label in summary.get("tag_labels", {}).items()}
        self._site = load_site(folder / "scenario.toml")
        self._layout = load_layout(self._site)
        self._folder = folder
        self._database = database

    def load(self, table: str) -> None:
        if table == "events":
            self._load_events()
        else:
            self._load_track(table)
            if self._site.rooms:
                self._load_rooms(table)
        self._database.put_meta("map", self._layout.map.model_dump(mode="json"))
        self._database.put_meta("period_s", self._site.period_s)
        self._database.put_meta("tag_names", tag_names(self._site))
        self._database.put_meta("tag_labels", {tag: label for label, tag in self._numbers.items()})

    def _load_track(self, table: str) -> None:
        rows = self._rows(f"{table}.csv", track_csv.HEADER, float)
        self._database.connection.executemany(
            f"INSERT INTO {table} ({track_csv.HEADER}, utc) VALUES (?{', ?' * len(track_csv.COLUMNS)})",
            ((*row, self._start_utc_s + row[0]) for row in rows),
        )

    def _load_rooms(self, table: str) -> None:
        connection = self._database.connection
        rows = self._rows("rooms.csv", rooms_csv.HEADER, tidy_name)
        connection.executemany("INSERT INTO rooms VALUES (?, ?, ?)", rows)
        in_a_room = "FROM rooms WHERE room NOT IN (:away, :none)"
        values = {"away": AWAY_NAME, "none": NO_ROOM, "start": self._start_utc_s}
        if self._site.has_positions:
            connection.execute("CREATE INDEX rooms_by_time ON rooms (time, target)")
            same_row = f"time = {table}.time AND target = {table}.target"
            connection.execute(f"UPDATE {table} SET room = (SELECT room {in_a_room} AND {same_row})", values)
        else:
            placeless = f"SELECT time, target, time + :start, room {in_a_room}"
            connection.execute(f"INSERT INTO {table} (time, target, utc, room) {placeless}", values)

    def _load_events(self) -> None:
        """A run keeps none, but they follow from what its sink wrote."""
        watch = Watch(self._site, self._layout)
        for update in self._updates():
            events = [each for each in watch.observe(update) if each.time_s is not None]
            watch.presence.take_room_rows()  # or they would pile up
            dated = [each._replace(utc_s=self._start_utc_s + (each.time_s or 0)) for each in events]
            self._database.insert("events", dated)

    def _updates(self) -> Iterator[Update]:
        gateway = Gateway(self._site, self._layout)
        with (self._folder / "serial.bin").open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield gateway.feed(chunk)
        yield gateway.finish()

    def _rows(self, name: str, header: str, value_of: Callable[[str], Any]) -> Iterator[tuple[Any, ...]]:
        """Of a file whose columns are `time`, `target` and then values of one kind."""
        with (self._folder / name).open(newline="", encoding="utf-8-sig") as file:
            if file.readline().rstrip() != header:
                raise ValueError(f"{name} does not begin with {header}")
            for time, target, *rest in csv.reader(file):
                yield float(time), self._number(tidy_name(target)), *map(value_of, rest)

    def _number(self, target: str) -> int:
        if target not in self._numbers and not (target.isdecimal() and str(int(target)) == target):
            self._numbers[target] = -1 - len(
                self._numbers
            )  # the summaries of earlier releases list no labels
        return self._numbers.get(target) or int(target)
