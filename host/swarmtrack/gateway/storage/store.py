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

from ...errors import InputError
from ..core import LIMIT_REACHED, UNREADABLE, Final, Health, Update
from ..line.boots import REMEMBERED_BOOTS, Run
from ..line.dating import UNSET_BEFORE_S, ClockStep, Redating
from ..line.stream import Frame, Notice
from ..watch import Event
from . import privacy, track_csv
from .database import FILE_NAME, SCHEMA, SCHEMA_VERSION, Database, explained
from .migration import migrate

ROWS_A_STATEMENT = 32  # quicker than one at a time
# The other events are lines of the log, which the wall clock dates directly.
_DATED_BY_PERIOD = f"(coalesce(target, node) IS NOT NULL OR kind IN ('{LIMIT_REACHED}', '{UNREADABLE}'))"


class FolderInUseError(InputError):
    pass


class Store(Database):
    def __init__(self, folder: Path) -> None:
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
            self.connection.execute("PRAGMA journal_size_limit = 16000000")
            if self.check_version() < SCHEMA_VERSION:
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
            self._track = _Table(self, "track", always=True)
            self._smoothed = _Table(self, "smoothed", always=False)
            self.commit()
            self._opened = opened.pop_all()

    def close(self) -> None:
        """What is not committed is dropped."""
        self._opened.close()

    def add(self, update: Update, events: list[Event]) -> None:
        self._frames += update.frames
        self._dates_s += update.dates_s
        self.last_frame_id += len(update.frames)
        self._health += update.health
        self._events += events
        self._track.finals += update.track
        self._smoothed.finals += update.smoothed

    def add_stretches(self, update: Update, period_s: float) -> None:
        """Before `add`."""
        rows = [(self.last_frame_id + 1 + index, time_s, period_s) for index, time_s in update.stretches]
        with explained(self.path):
            self.insert("stretches", rows)

    def add_runs(self, runs: list[Run]) -> None:
        with explained(self.path):
            self.insert("boots", [(run.first_frame, run.life, run.boot, run.sequence) for run in runs])

    def redate(self, redating: Redating) -> None:
        """Correct what has been added so far. Dates are in order, so the wrong ones end each table."""
        with explained(self.path):
            self._insert_added()
            tests = dict.fromkeys(("frames", "track", "smoothed", "health"), "1") | {
                "events": _DATED_BY_PERIOD
            }
            for table, test in tests.items():
                query = f"SELECT rowid FROM {table} WHERE {test} AND +utc <= ? ORDER BY rowid DESC LIMIT 1"
                last_right = self.value(query, redating.after_s) or 0
                self.connection.execute(
                    f"UPDATE {table} SET utc = utc + ? WHERE rowid > ? AND {test}",
                    (redating.shift_s, last_right),
                )
            self.connection.execute("UPDATE nodes SET utc = utc + ? WHERE utc > ?", redating[::-1])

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

    def insert(self, table: str, rows: Sequence[Sequence[Any]], verb: str = "INSERT") -> None:
        for start in range(0, len(rows), ROWS_A_STATEMENT):
            some = rows[start : start + ROWS_A_STATEMENT]
            places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self.connection.execute(f"{verb} INTO {table} VALUES {places}", [*itertools.chain(*some)])

    def put_meta(self, key: str, value: Any) -> None:
        with explained(self.path):
            self.connection.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def runs(self) -> list[Run]:
        query = "SELECT * FROM boots ORDER BY first_frame DESC LIMIT ?"
        return [Run(*row) for row in self.connection.execute(query, [10 * REMEMBERED_BOOTS])][::-1]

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
            self._track.write_file()
            self._smoothed.write_file()

    def _insert_added(self) -> None:
        # sqlite3 binds a bytearray at once, but looks for an adapter for bytes.
        items = [bytearray(frame.item) for frame in self._frames]
        self.insert("frames (cbor, utc)", [*zip(items, self._dates_s, strict=True)])
        health = [report[:-1] for report in self._health]
        self.insert("health", health)
        self.insert("nodes", health, "REPLACE")
        self.insert("events", self._events)
        self._track.prepare()
        self._smoothed.prepare()
        self._frames, self._dates_s, self._health, self._events = [], [], [], []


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
        self.written_rows = self.size = 0
        if always or self.row_count:
            self._mend_file()

    def prepare(self) -> None:
        # A restart with a longer latency or lag gives some periods a second time.
        rows = [
            (time_s, target, x, y, vx, vy, sxx, sxy, syy, utc_s)
            for time_s, rows, utc_s in self.finals
            if time_s > self.last_s
            for target, x, y, vx, vy, sxx, sxy, syy, _, _ in rows
        ]
        self.finals = []
        if rows:
            if not self.unwritten:
                if not self.size or self._size_on_disk() != self.size:
                    self._mend_file()
                self.written_rows = self.row_count
            self.store.insert(self.name, rows)
            self.unwritten += track_csv.lines(rows)
            self.store.put_meta(
                self.path.name, [self.written_rows, self.size, self.size + len(self.unwritten)]
            )
            self.row_count += len(rows)
            self.last_s = rows[-1][0]

    def write_file(self) -> None:
        if self.unwritten:
            self.size = self._append([self.unwritten])
            self.unwritten = ""

    def _size_on_disk(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _append(self, lines: Iterable[str], mode: int | None = None) -> int:
        try:
            if not self.path.exists():
                privacy.make_file(self.path, mode or self.store.file_mode)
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
        noted = self.store.meta(self.path.name)
        rows_before, size_before, size_after = noted or (0, 0, len(track_csv.HEADER) + 1)
        size = self._size_on_disk()
        mode = privacy.mode_of(self.path) if self.path.exists() else None
        if mode and not noted:
            # Someone else's file, or one with no row yet, whose mode says nothing of who may see ours.
            mode = self.store.file_mode
            if size <= size_after:
                privacy.set_mode(self.path, mode)
        if size and size_before <= size <= size_after:
            due = "".join(self._committed_lines(rows_before, with_header=not size_before))
            with self.path.open("rb") as file:
                file.seek(size_before)
                if due.encode().startswith(file.read()):
                    self.size = self._append([due[size - size_before :]])
                    return
        if size:
            names = (self.path.with_suffix(f".{number}.csv") for number in itertools.count(1))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            text = f"{kept.name} keeps a file that was not as this gateway left it"
            self.store.notices.append(Notice("file kept", text))
        self.size = self._append(self._committed_lines(0, with_header=True), mode)
        self.store.put_meta(self.path.name, [self.row_count, self.size, self.size])
