"""What grows with a run's length goes to temporary files, and is read back a part at a time."""

import io
import math
import tempfile
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

IN_MEMORY_BYTES = 1 << 20  # of each spool, so that a short run opens no file
CHUNK_ROWS = 16_384  # few enough to hold as Python objects while they are written out
_PENDING_VALUES = 8192  # a write for each row would slow the emulator
_VALUE_BYTES = 8

Floats = NDArray[np.float64]


class ByteSpool:
    """Bytes that are only added to. The file has no name, and goes with the spool."""

    def __init__(self, data: bytes = b"") -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.size_bytes = 0
        self.write(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByteSpool, (self.read(),)

    def write(self, data: bytes) -> None:
        self.size_bytes += self._file.write(data)

    def read(self, start: int = 0, count: int = -1) -> bytes:
        self._file.seek(start)
        data = self._file.read(count)
        self._file.seek(0, io.SEEK_END)
        return data

    def chunks(self) -> Iterator[bytes]:
        return (self.read(start, IN_MEMORY_BYTES) for start in range(0, self.size_bytes, IN_MEMORY_BYTES))


class Spool:
    """Rows of numbers that are only added to. To be searched, they must ascend in the first column."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._bytes = ByteSpool()
        self._pending = array("d")

    @classmethod
    def of(cls, width: int, parts: Iterable[Floats]) -> Self:
        spool = cls(width)
        for rows in parts:
            spool.extend(rows)
        return spool

    def __len__(self) -> int:
        return (self._bytes.size_bytes // _VALUE_BYTES + len(self._pending)) // self.width

    def append(self, row: Iterable[float]) -> None:
        self._pending.extend(row)
        if len(self._pending) >= _PENDING_VALUES:
            self._flush()

    def extend(self, rows: Floats) -> None:
        self._flush()
        for start in range(0, len(rows), CHUNK_ROWS):
            self._bytes.write(rows[start : start + CHUNK_ROWS].astype(float, copy=False).tobytes())

    def rows(self, start: int = 0, stop: int | None = None) -> Floats:
        self._flush()
        row_bytes = self.width * _VALUE_BYTES
        data = self._bytes.read(start * row_bytes, -1 if stop is None else (stop - start) * row_bytes)
        return np.frombuffer(data).reshape(-1, self.width).copy()

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[Floats]:
        stop = len(self) if stop is None else stop
        return (self.rows(first, min(first + CHUNK_ROWS, stop)) for first in range(start, stop, CHUNK_ROWS))

    def time_s(self, row: int) -> float:
        return float(self.rows(row, row + 1)[0, 0])

    def count_before(self, time_s: float) -> int:
        return bisect_left(range(len(self)), time_s, key=self.time_s)

    def count_until(self, time_s: float) -> int:
        """Those at that very time included."""
        return self.count_before(math.nextafter(time_s, math.inf))

    def between(self, from_s: float, before_s: float) -> Floats:
        return self.rows(self.count_before(from_s), self.count_before(before_s))

    def distinct(self, column: int) -> NDArray[np.int64]:
        values = np.empty(0, np.int64)
        for rows in self.chunks():
            values = np.union1d(values, rows[:, column].astype(np.int64))
        return values

    def _flush(self) -> None:
        self._bytes.write(self._pending.tobytes())
        del self._pending[:]
