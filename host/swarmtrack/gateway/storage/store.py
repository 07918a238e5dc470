"""Writing the output folder. The database is the record; the CSV files are copies of its tables.

Everything added between two commits is stored together or not at all, and a CSV file gets only rows that
are committed.
"""

import itertools
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import filelock

from ...errors import InputError
from ..core import LIMIT_REACHED, UNREADABLE, Final, Health, Update
from ..events import Event
from ..line.dating import UNSET_BEFORE_S, ClockStep, Redating
from ..line.items import Frame
from ..line.stream import Notice
from ..presence.targets import RoomRow
from . import privacy, stays
from .database import FILE_NAME, SCHEMA, SCHEMA_VERSION, Database, explained
from .migration import migrate
from .row_table import ROOMS_FORM, TRACK_FORM, RowTable

_JOURNAL_BYTES = 16_000_000  # to which SQLite cuts it back after a large commit
_NO_PLACE = (None,) * 7
# The other events are lines of the log, which the wall clock dates directly.
_DATED_BY_PERIOD = f"(coalesce(target, node) IS NOT NULL OR kind IN ('{LIMIT_REACHED}', '{UNREADABLE}'))"


def _stored_rows(finals: list[Final]) -> Iterator[tuple[Any, ...]]:
    """A row with no room has a place, and leaves out the last columns."""
    for time_s, rows, utc_s in finals:
        for row in rows:
            if row.room is None:
                yield (time_s, *row[:8], utc_s)
            else:
                place = row[1:8] if row.has_place else _NO_PLACE
                yield (time_s, row.target, *place, utc_s, row.room, row.room_probability, row.floor)


class FolderInUseError(InputError):
    pass


class Store(Database):
    def __init__(self, folder: Path, *, has_rooms: bool = False) -> None:
        folder.mkdir(privacy.PRIVATE_FOLDER, parents=True, exist_ok=True)
        path = folder / FILE_NAME
        with ExitStack() as opened, explained(path):
            try:
                lock = filelock.FileLock(folder / privacy.LOCK_NAME, timeout=0, mode=privacy.PRIVATE_FILE)
                opened.enter_context(lock)
            except filelock.Timeout:
                raise FolderInUseError(f"{folder}: another gateway is writing to this folder") from None
            privacy_lines = [] if path.exists() else privacy.take_over(path)
            super().__init__(path, sqlite3.connect(path))
            opened.callback(self.connection.close)
            if not self.value("SELECT count(*) FROM sqlite_master"):
                self.connection.execute("PRAGMA journal_mode = WAL")
                self.connection.executescript(SCHEMA)
            # The sink forgets what is confirmed, so a commit must outlast a power cut.
            self.connection.execute("PRAGMA synchronous = FULL")
            self.connection.execute(f"PRAGMA journal_size_limit = {_JOURNAL_BYTES}")
            if self.check_version() < SCHEMA_VERSION:
                if self.check_version() == 1:  # whose folders had default modes
                    privacy_lines = privacy.take_over(path)
                migrate(self)
            self.file_mode = privacy.mode_of(path)  # for new files
            self.notices = [Notice("made private", line) for line in privacy_lines]  # for the log
            self.last_frame_id: int = self.value("SELECT max(id) FROM frames") or 0
            self._last_earlier_event: int = self.value("SELECT max(rowid) FROM events") or 0
            self._frames: list[Frame] = []
            self._dates_s: list[float | None] = []
            self._health: list[Health] = []
            self._events: list[Event] = []
            self._track = RowTable(self, "track", TRACK_FORM, self.notices, always=True)
            self._smoothed = RowTable(self, "smoothed", TRACK_FORM, self.notices, always=False)
            self._rooms = RowTable(self, "rooms", ROOMS_FORM, self.notices, always=has_rooms)
            self.commit()
            self._opened = opened.pop_all()

    def close(self) -> None:
        """What is not committed is dropped."""
        self._opened.close()

    def add(self, update: Update, events: list[Event], rooms: Iterable[RoomRow] = ()) -> None:
        self._frames += update.frames
        self._dates_s += update.dates_s
        self.last_frame_id += len(update.frames)
        self._health += update.health
        self._events += events
        if update.track:
            self._track.added += _stored_rows(update.track)
            self._smoothed.added += _stored_rows(update.smoothed)
        self._rooms.added += rooms

    def add_stretches(self, update: Update, period_s: float) -> None:
        """Before `add`."""
        rows = [(self.last_frame_id + 1 + index, time_s, period_s) for index, time_s in update.stretches]
        self.insert("stretches", rows)

    def redate(self, redating: Redating) -> None:
        """Correct what has been added so far. Dates are in order, so the wrong ones end each table."""
        with explained(self.path):
            self._insert_added()
            for table in ("frames", "track", "smoothed", "health", "events"):
                test = _DATED_BY_PERIOD if table == "events" else "1"
                query = f"SELECT rowid FROM {table} WHERE {test} AND +utc <= ? ORDER BY rowid DESC LIMIT 1"
                last_right = self.value(query, redating.after_s) or 0
                self.connection.execute(
                    f"UPDATE {table} SET utc = utc + ? WHERE rowid > ? AND {test}",
                    (redating.shift_s, last_right),
                )
            self.connection.execute("UPDATE nodes SET utc = utc + ? WHERE utc > ?", redating[::-1])
            stays.redate(self, redating)

    def redate_log(self, step: ClockStep) -> None:
        """Correct the lines that the wall clock dated before it was set."""
        test = (
            f"utc < {UNSET_BEFORE_S}"
            if step.from_s < UNSET_BEFORE_S
            else f"rowid > {self._last_earlier_event}"
        )
        with explained(self.path):
            self._insert_added()
            if step.to_s >= UNSET_BEFORE_S:
                query = f"UPDATE events SET utc = utc + ? WHERE {test} AND NOT {_DATED_BY_PERIOD}"
                self.connection.execute(query, [step.to_s - step.from_s])

    def frame_item(self, frame_id: int) -> bytes:
        """The CBOR of a frame that has been added."""
        index = frame_id - 1 - self.last_frame_id + len(self._frames)
        if index >= 0:
            return self._frames[index].item
        return bytes(self.value("SELECT cbor FROM frames WHERE id = ?", frame_id))

    def last_stretch_backwards(self, most: int) -> Iterator[Frame]:
        first = self.value("SELECT max(first_frame) FROM stretches") or 0
        query = "SELECT cbor FROM frames WHERE id >= ? ORDER BY id DESC LIMIT ?"
        return itertools.starmap(Frame.stored, self.connection.execute(query, (first, most)).fetchall())

    def commit(self) -> None:
        with explained(self.path):
            self._insert_added()
            self.connection.commit()
            for table in (self._track, self._smoothed, self._rooms):
                table.write_file()

    def _insert_added(self) -> None:
        # sqlite3 binds a bytearray at once, but looks for an adapter for bytes.
        items = [bytearray(frame.item) for frame in self._frames]
        self.insert("frames (cbor, utc)", [*zip(items, self._dates_s, strict=True)])
        health = [report[:-1] for report in self._health]
        self.insert("health", health)
        self.insert("nodes", health, "REPLACE")
        self.insert("events", self._events)
        stays.add(self, self._events)
        for table in (self._track, self._smoothed, self._rooms):
            table.prepare()
        self._frames, self._dates_s, self._health, self._events = [], [], [], []
