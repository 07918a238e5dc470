"""Writing the output folder. The database is the record; the CSV files are copies of two of its tables.

Everything added between two commits is stored together or not at all, and a CSV file gets only rows that
are committed.
"""

import itertools
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import filelock

from ..errors import InputError
from . import track_csv
from .core import Final, Health, Update
from .database import FILE_NAME, SCHEMA, Database, explained
from .stream import Frame
from .watch import Event

ROWS_A_STATEMENT = 32  # quicker than one at a time


class FolderInUseError(InputError):
    pass


class Store(Database):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / FILE_NAME
        with ExitStack() as opened, explained(path):
            try:
                opened.enter_context(filelock.FileLock(folder / "gateway.lock", timeout=0))
            except filelock.Timeout:
                raise FolderInUseError(f"{folder}: another gateway is writing to this folder") from None
            super().__init__(path, sqlite3.connect(path))
            opened.callback(self.connection.close)
            if not self.value("SELECT count(*) FROM sqlite_master"):
                self.connection.execute("PRAGMA journal_mode = WAL")
                self.connection.executescript(SCHEMA)
            self.check_version()
            # The sink forgets what is confirmed, so a commit must outlast a power cut.
            self.connection.execute("PRAGMA synchronous = FULL")
            self.connection.execute("PRAGMA journal_size_limit = 16000000")
            self.last_frame_id: int = self.value("SELECT max(id) FROM frames") or 0
            self.set_aside: list[Path] = []
            self._frames: list[Frame] = []
            self._health: list[Health] = []
            self._events: list[Event] = []
            self._track = _Table(self, "track", always=True)
            self._smoothed = _Table(self, "smoothed", always=False)
            self.commit()
            self._opened = opened.pop_all()

    def close(self) -> None:
        """What is not committed is dropped."""
        self._opened.close()

    def add(self, update: Update, events: list[Event]) -> None:
        self._frames += update.frames
        self.last_frame_id += len(update.frames)
        self._health += update.health
        self._events += events
        self._track.finals += update.track
        self._smoothed.finals += update.smoothed

    def insert(self, table: str, rows: Sequence[Sequence[Any]], verb: str = "INSERT") -> None:
        for start in range(0, len(rows), ROWS_A_STATEMENT):
            some = rows[start : start + ROWS_A_STATEMENT]
            places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self.connection.execute(f"{verb} INTO {table} VALUES {places}", [*itertools.chain(*some)])

    def put_meta(self, key: str, value: Any) -> None:
        with explained(self.path):
            self.connection.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def put_snapshot(self, made_for: str, state: bytes | None) -> None:
        with explained(self.path):
            self.connection.execute(
                "REPLACE INTO snapshot VALUES (1, ?, ?, ?)", (self.last_frame_id, made_for, state)
            )

    def snapshot(self, made_for: str) -> tuple[int, bytes | None]:
        """The id of the last frame that the snapshot has seen, and its state, if it is for this set-up."""
        query = "SELECT after_frame, state FROM snapshot WHERE made_for = ?"
        return self.connection.execute(query, (made_for,)).fetchone() or (0, None)

    def frames_after(self, frame_id: int) -> Iterator[Frame]:
        query = "SELECT cbor, utc FROM frames WHERE id > ? ORDER BY id"
        return itertools.starmap(Frame.stored, self.connection.execute(query, (frame_id,)))

    def commit(self) -> None:
        with explained(self.path):
            # sqlite3 binds a bytearray at once, but looks for an adapter for bytes.
            self.insert("frames (cbor, utc)", [(bytearray(f.item), f.utc_s) for f in self._frames])
            self.insert("health", self._health)
            self.insert("nodes", self._health, "REPLACE")
            self.insert("events", self._events)
            self._track.prepare()
            self._smoothed.prepare()
            self.connection.commit()
            self._frames, self._health, self._events = [], [], []
            self._track.write_file()
            self._smoothed.write_file()


class _Table:
    """A table of rows and its CSV file. Each commit notes how long the file was, and will be."""

    def __init__(self, store: Store, name: str, always: bool) -> None:
        self.store = store
        self.name = name
        self.path = store.path.with_name(f"{name}.csv")
        self.row_count: int = store.value(f"SELECT max(rowid) FROM {name}") or 0
        last_s = store.value(f"SELECT max(time) FROM {name}")
        self.last_s: float = -math.inf if last_s is None else last_s
        self.finals: list[Final] = []
        self.unwritten = ""
        self.size = 0
        if always or self.row_count:
            self._mend_file()

    def prepare(self) -> None:
        # A restart with a longer latency or lag gives some periods a second time.
        rows = [
            (time_s, target, x, y, vx, vy, sxx, sxy, syy, utc_s)
            for time_s, rows, utc_s in self.finals
            if time_s > self.last_s
            for target, x, y, vx, vy, sxx, sxy, syy, _ in rows
        ]
        self.finals = []
        if rows:
            if not self.size or self._size_on_disk() != self.size:
                self._mend_file()
            self.store.insert(self.name, rows)
            self.unwritten = track_csv.lines(rows)
            self.store.put_meta(self.path.name, [self.row_count, self.size, self.size + len(self.unwritten)])
            self.row_count += len(rows)
            self.last_s = rows[-1][0]

    def write_file(self) -> None:
        if self.unwritten:
            self.size = self._append([self.unwritten])
            self.unwritten = ""

    def _size_on_disk(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _append(self, lines: Iterable[str]) -> int:
        try:
            with self.path.open("a", newline="\n") as file:
                file.writelines(lines)
                return file.tell()
        except OSError as error:
            raise InputError(
                f"{self.path}: {error.strerror}. The database is sound, and has every row"
            ) from None

    def _committed_lines(self, after_row: int, with_header: bool) -> Iterator[str]:
        if with_header:
            yield track_csv.HEADER + "\n"
        query = f"SELECT {track_csv.HEADER} FROM {self.name} WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        for row in self.store.connection.execute(query, (after_row, self.row_count)):
            yield track_csv.line(row) + "\n"

    def _mend_file(self) -> None:
        """Finish a write that was cut short. A file that is not as it was left is kept under another name."""
        rows_before, size_before, size_after = self.store.meta(
            self.path.name, (0, 0, len(track_csv.HEADER) + 1)
        )
        size = self._size_on_disk()
        if size and size_before <= size <= size_after:
            due = "".join(self._committed_lines(rows_before, with_header=not size_before))
            with self.path.open("rb") as file:
                file.seek(size_before)
                if due.encode().startswith(file.read()):
                    self.size = self._append([due[size - size_before :]])
                    return
        if size:
            names = (self.path.with_suffix(f".{number}.csv") for number in itertools.count(1))
            self.store.set_aside.append(self.path.rename(next(name for name in names if not name.exists())))
        self.size = self._append(self._committed_lines(0, with_header=True))
        self.store.put_meta(self.path.name, [self.row_count, self.size, self.size])
