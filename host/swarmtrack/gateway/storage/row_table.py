"""A table with rows for each period, and the CSV file that copies those which are committed."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...errors import InputError
from ..line.stream import Notice
from . import privacy, rooms_csv, track_csv
from .database import Database

_ROWS_A_READ = 1000


class CsvForm(NamedTuple):
    header: str  # these are the table's first columns
    lines: Callable[[Iterable[tuple[Any, ...]]], str]


TRACK_FORM = CsvForm(track_csv.HEADER, track_csv.lines)
ROOMS_FORM = CsvForm(rooms_csv.HEADER, rooms_csv.lines)


class RowTable:
    """Each commit notes how long the file was, and will be."""

    def __init__(
        self, database: Database, name: str, form: CsvForm, notices: list[Notice], always: bool
    ) -> None:
        self.form = form
        self.database = database
        self.notices = notices
        self.name = name
        self.file_mode = privacy.mode_of(database.path)  # for a new file
        self.path = database.path.with_name(f"{name}.csv")
        self.row_count: int = database.value(f"SELECT max(rowid) FROM {name}") or 0
        last_s = database.value(f"SELECT time FROM {name} ORDER BY rowid DESC LIMIT 1")
        self.last_s: float = -math.inf if last_s is None else last_s
        self._columns = [row[1] for row in database.connection.execute(f"PRAGMA table_info({name})")]
        self.added: list[tuple[Any, ...]] = []
        self.unwritten = b""
        self.written_rows = self.size = 0
        if always or self.row_count:
            self._mend_file()

    def prepare(self) -> None:
        # A restart with a longer latency or lag gives some periods a second time.
        rows = [row for row in self.added if row[0] > self.last_s]
        self.added = []
        if rows:
            if not self.unwritten:
                if not self.size or self._size_on_disk() != self.size:
                    self._mend_file()
                self.written_rows = self.row_count
            for width, alike in itertools.groupby(rows, len):  # sqlite3 is slow to bind None
                self.database.insert(f"{self.name} ({', '.join(self._columns[:width])})", list(alike))
            self.unwritten += self.form.lines(rows).encode()
            self.database.put_meta(
                self.path.name, [self.written_rows, self.size, self.size + len(self.unwritten)]
            )
            self.row_count += len(rows)
            self.last_s = rows[-1][0]

    def write_file(self) -> None:
        if self.unwritten:
            self.size = self._append([self.unwritten])
            self.unwritten = b""

    def _size_on_disk(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _append(self, lines: Iterable[bytes], mode: int | None = None) -> int:
        try:
            if not self.path.exists():
                privacy.make_file(self.path, mode or self.file_mode)
            with self.path.open("ab") as file:
                file.writelines(lines)
                return file.tell()
        except OSError as error:
            raise InputError(
                f"{self.path}: {error.strerror}. The database is sound, and has every row"
            ) from None

    def _committed_lines(self, after_row: int, with_header: bool) -> Iterator[bytes]:
        if with_header:
            yield f"{self.form.header}\n".encode()
        query = f"SELECT {self.form.header} FROM {self.name} WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        cursor = self.database.connection.execute(query, (after_row, self.row_count))
        while rows := cursor.fetchmany(_ROWS_A_READ):
            yield self.form.lines(rows).encode()

    def _mend_file(self) -> None:
        """Finish a write that was cut short. A file that is not as it was left is kept under another name."""
        noted = self.database.meta(self.path.name)
        rows_before, size_before, size_after = noted or (0, 0, len(self.form.header) + 1)
        size = self._size_on_disk()
        mode = privacy.mode_of(self.path) if self.path.exists() else None
        if mode and not noted:
            # Someone else's file, or one with no row yet, whose mode says nothing of who may see ours.
            mode = self.file_mode
            if size <= size_after:
                privacy.set_mode(self.path, mode)
        if size and size_before <= size <= size_after:
            due = b"".join(self._committed_lines(rows_before, with_header=not size_before))
            with self.path.open("rb") as file:
                file.seek(size_before)
                if due.startswith(file.read()):
                    self.size = self._append([due[size - size_before :]])
                    return
        if size:
            names = (self.path.with_suffix(f".{number}.csv") for number in itertools.count(1))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            text = f"{kept.name} keeps a file that was not as this gateway left it"
            self.notices.append(Notice("file kept", text))
        self.size = self._append(self._committed_lines(0, with_header=True), mode)
        self.database.put_meta(self.path.name, [self.row_count, self.size, self.size])
