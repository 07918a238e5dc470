"""The one reader of tables: node lists, readings and truth, as people and spreadsheets save them."""

import csv
import io
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..limits import MAX_TITLE_LINES
from .text import read_text


@dataclass(frozen=True)
class Table:
    path: Path
    lines: list[int]
    columns: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def texts(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self)

    def numbers(self, name: str, default: float | None = None) -> NDArray[np.float64]:
        values = np.empty(len(self))
        for row, text in enumerate(self.texts(name)):
            if not text and default is not None:
                values[row] = default
                continue
            try:
                values[row] = float(text.replace(",", "."))
            except ValueError:
                values[row] = math.nan
            if not math.isfinite(values[row]):
                raise self.error(row, f"{name} must be a finite number, not {text!r}")
        return values


def read_table(path: Path, required: Sequence[str], optional: Sequence[str], max_bytes: int) -> Table:
    stream = io.StringIO(read_text(path, max_bytes))
    for line, text in enumerate(itertools.islice(stream, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t":
            header = [cell.strip().lower() for cell in next(csv.reader([text], delimiter=delimiter))]
            if set(required) <= set(header):
                reader = csv.reader(stream, delimiter=delimiter)
                rows = [(line + reader.line_num, row) for row in reader if "".join(row).strip()]
                columns = {
                    name: [row[i].strip() if i < len(row) else "" for _, row in rows]
                    for i, name in enumerate(header)
                }
                return Table(path, [line for line, _ in rows], columns)
    raise InputError(f"{path}: found no header with the columns {', '.join(required)}")
