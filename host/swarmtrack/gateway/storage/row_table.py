"""A table of the track's rows, and the CSV file that copies those which are committed."""

import itertools
import math
from collections.abc import Iterable, Iterator

from ...errors import InputError
from ..core import Final
from ..line.stream import Notice
from . import privacy, track_csv
from .database import Database


class RowTable:
    """Each commit notes how long the file was, and will be."""

    def __init__(self, database: Database, name: str, notices: list[Notice], always: bool) -> None:
        self.database = database
        self.notices = notices
        self.name = name
        self.file_mode = privacy.mode_of(database.path)  # for a new file
        self.path = database.path.with_name(f"{name}.csv")
        self.row_count: int = database.value(f"SELECT max(rowid) FROM {name}") or 0
        last_s = database.value(f"SELECT max(time) FROM {name}")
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
            self.database.insert(self.name, rows)
            self.unwritten += track_csv.lines(rows)
            self.database.put_meta(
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
                privacy.make_file(self.path, mode or self.file_mode)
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
        for row in self.database.connection.execute(query, (after_row, self.row_count)):
            yield track_csv.line(row) + "\n"

    def _mend_file(self) -> None:
        """Finish a write that was cut short. A file that is not as it was left is kept under another name."""
        noted = self.database.meta(self.path.name)
        rows_before, size_before, size_after = noted or (0, 0, len(track_csv.HEADER) + 1)
        size = self._size_on_disk()
        mode = privacy.mode_of(self.path) if self.path.exists() else None
        if mode and not noted:
            # Someone else's file, or one with no row yet, whose mode says nothing of who may see ours.
            mode = self.file_mode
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
            self.notices.append(Notice("file kept", text))
        self.size = self._append(self._committed_lines(0, with_header=True), mode)
        self.database.put_meta(self.path.name, [self.row_count, self.size, self.size])
