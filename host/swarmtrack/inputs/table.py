"""The one reader of tables: node lists, readings and truth, as people and spreadsheets save them."""

import csv
import functools
import io
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..limits import MAX_NAME_CHARACTERS, MAX_TITLE_LINES
from .text import count_lines, read_lines

Texts = NDArray[Any]  # of numpy's variable-width strings
# What may follow each numeric column's name, as in "x (m)" or "time_s". Other columns hold names.
ColumnUnits = Mapping[str, tuple[str, ...]]
# For a column, patterns of other headings, best first. They count only where its own name is absent.
Synonyms = Mapping[str, tuple[str, ...]]

METRES = ("m", "metres", "meters")
DEGREES = ("deg", "degrees", "°")
_UNITS = {
    "time": ("s", "sec", "seconds", "utc"),
    "x": METRES,
    "y": METRES,
    "z": METRES,
    "easting": METRES,
    "northing": METRES,
    "heading_deg": DEGREES,
    "bias": (*METRES, "db"),
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_MISSPELT_LIKENESS = 0.8  # a letter in five
_CHUNK_ROWS = 16_384  # rows wait as Python objects only this many at a time


@dataclass(frozen=True)
class Heading:
    """How a file is laid out, for whoever changes some cells and keeps the rest."""

    line: int
    delimiter: str
    places: dict[str, int]  # of the columns that were read


@dataclass(frozen=True)
class Table:
    path: Path
    lines: NDArray[np.int64]
    columns: dict[str, Texts]
    heading: Heading | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int | np.integer[Any], problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def warn(self, row: int | np.integer[Any], doubt: str) -> None:
        _warn_once(f"Warning: {self.error(row, doubt)}")

    def select(self, rows: NDArray[np.bool_]) -> "Table":
        return Table(self.path, self.lines[rows], {name: texts[rows] for name, texts in self.columns.items()})

    def texts(self, column: str) -> Texts:
        return (
            self.columns[column]
            if column in self.columns
            else np.full(len(self), "", np.dtypes.StringDType())
        )

    def names(self, column: str) -> list[str]:
        """A column of names, each on one line and in one Unicode form."""
        tidy: dict[str, str] = {}
        names = []
        for row, text in enumerate(self._cells(column)):
            if text not in tidy:
                name = tidy[text] = tidy_name(text)
                if len(name) > MAX_NAME_CHARACTERS:
                    raise self.error(row, f"{column} is over {MAX_NAME_CHARACTERS} characters long")
                if any(unicodedata.category(character) == "Cc" for character in name):
                    raise self.error(row, f"{column} {name!r} holds a control character")
            names.append(tidy[text])
        return names

    def labels(self, column: str) -> list[str]:
        """A column of names that may be whole numbers."""
        names = self.names(column)
        labels = {name: tidy_label(name) for name in dict.fromkeys(names)}
        return [labels[name] for name in names]

    def numbers(self, column: str, default: float | None = None, limit: float = 1e15) -> NDArray[np.float64]:
        """A column of finite numbers. An empty cell is an error, unless there is a default."""
        texts = self.texts(column)
        if default is not None:
            texts = np.where(texts == "", repr(float(default)), texts)
        try:
            values = texts.astype(np.float64)
        except ValueError:
            values = np.array([_number(text) for text in texts.tolist()])
        for row in np.flatnonzero(~(abs(values) <= limit))[:1]:
            if np.isfinite(values[row]):
                raise self.error(row, f"{column} {texts[row]:.40} is beyond the limit of ±{limit:g}")
            found = f"not {texts[row][:40]!r}" if texts[row] else "but is empty"
            raise self.error(row, f"{column} must be a finite number, {found}")
        return values

    def stamps(self, column: str) -> list[datetime] | None:
        """A column of ISO 8601 time stamps; None where it holds plain numbers."""
        texts = self.texts(column)
        if not _holds_stamps(texts):
            for row in np.flatnonzero(np.strings.find(texts, ":") >= 0)[:1]:
                self._stamp(column, row, texts[row])
                raise self.error(row, f"{column} is a time stamp, but the others are numbers")
            return None
        stamps = [self._stamp(column, row, text) for row, text in enumerate(self._cells(column))]
        has_zone = np.array([stamp.tzinfo is not None for stamp in stamps])
        for row in np.flatnonzero(has_zone != _is_mostly(has_zone))[:1]:
            raise self.error(row, "some time stamps have a time zone and others have none")
        return stamps

    def _cells(self, column: str) -> Iterator[str]:
        if column not in self.columns:
            return itertools.repeat("", len(self))
        texts = self.columns[column]
        chunks = (texts[start : start + _CHUNK_ROWS].tolist() for start in range(0, len(self), _CHUNK_ROWS))
        return itertools.chain.from_iterable(chunks)

    def _stamp(self, column: str, row: int, text: str) -> datetime:
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            problem = f"{column} {text[:40]!r} is no ISO 8601 time stamp, such as 2026-03-01T10:00:00.5Z"
            raise self.error(row, problem) from None


def read_table(
    path: Path,
    required: Iterable[str],
    optional: Iterable[str],
    max_bytes: int,
    max_lines: int,
    units: ColumnUnits | None = None,
    *,
    one_of: Sequence[Sequence[str]] = ((),),
    synonyms: Synonyms | None = None,
    exact: Iterable[str] = (),
) -> Table:
    """The named columns of a comma, semicolon or tab separated file. Other columns are ignored.

    `units` names numeric columns beyond those of time and place. `one_of` lists sets of columns, of which the
    file needs at least one whole. No heading is taken for a misspelling of the optional columns in `exact`.
    """
    units, required = {**_UNITS, **(units or {})}, list(required)
    choices = [[*required, *group] for group in one_of]
    with closing(read_lines(path, max_bytes, max_lines)) as lines:
        line, delimiter, header, names = _find_header(path, lines, choices, units, synonyms or {})
        wanted = [*required, *optional, *(column for group in one_of for column in group if column in names)]
        wanted += [column for column in exact if column in names]
        places = _place_columns(f"{path}, line {line}", header, names, wanted, units)
        # Filled in place, since joining chunks would take twice the memory.
        most_rows, count = count_lines(path), 0
        numbers = np.empty(most_rows, np.int64)
        cells = {column: np.empty(most_rows, np.dtypes.StringDType()) for column in places}
        rows = itertools.islice(_rows(path, lines, line, delimiter, len(header)), most_rows)
        while chunk := list(itertools.islice(rows, _CHUNK_ROWS)):
            start, count = count, count + len(chunk)
            numbers[start:count] = [number for number, _ in chunk]
            for column, place in places.items():
                cells[column][start:count] = [row[place].strip() for _, row in chunk]
    columns: dict[str, NDArray[Any]] = {column: texts[:count] for column, texts in cells.items()}
    table = Table(path, numbers[:count], columns, Heading(line, delimiter, places))
    _settle_decimal_mark(table, delimiter, units)
    return table


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a plain CSV file. Floats keep every digit, and None is an empty cell."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def csv_lines(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """What `write_table` writes, a row at a time."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in itertools.chain([header], rows):
        writer.writerow(row)
        yield text.getvalue()
        text.seek(0)
        text.truncate()


def as_text(name: str) -> str:
    """A name as a cell that no spreadsheet takes for a formula. `tidy_name` undoes it."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def tidy_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    return name[1:] if name.startswith("'") and name[1:].startswith(_FORMULA_STARTS) else name


def tidy_label(name: str) -> str:
    """A spreadsheet's 7.0 is 7. Any other id stays as written, with its leading zeros."""
    whole = re.fullmatch(r"([0-9]+)[.,]0+", name)
    return whole[1] if whole else name


@functools.cache  # a sweep reads its recording for every run
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return np.nan


def _holds_stamps(texts: Texts) -> bool:
    return len(texts) > 0 and _is_mostly(np.strings.find(texts, ":") >= 0)


def _is_mostly(flags: NDArray[np.bool_]) -> bool:
    """By the majority, so that an odd first row is the one that gets the blame. It only breaks a tie."""
    return bool(2 * flags.sum() + flags[0] > len(flags))


def _column_name(cell: str, units: ColumnUnits) -> str:
    """The column that a heading stands for, whatever its case, spacing and way of giving the unit."""
    words = re.findall(r"[^\W_]+|°", cell.casefold())
    for column, spellings in units.items():
        if words[:1] == column.split("_")[:1] and len(words) <= 2 and set(words[1:]) <= set(spellings):
            return column
    return "_".join(words)


def _column_names(cells: list[str], units: ColumnUnits, synonyms: Synonyms) -> list[str]:
    names = [_column_name(cell, units) for cell in cells]
    for column, patterns in synonyms.items():
        found = (name for pattern in patterns for name in names if re.fullmatch(pattern, name))
        if column not in names and (synonym := next(found, None)):
            names[names.index(synonym)] = column
    return names


def _find_header(
    path: Path, lines: Iterator[str], choices: list[list[str]], units: ColumnUnits, synonyms: Synonyms
) -> tuple[int, str, list[str], list[str]]:
    """Read up to the line that names one choice of columns: its number, delimiter, cells and columns."""
    best_count, problem = 0, f"{path}: found no header with the columns {', '.join(choices[0])}"
    for number, line in enumerate(itertools.islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = _column_names(cells, units, synonyms)
            required = min(choices, key=lambda columns: len({*columns}.difference(names)))
            missing = [name for name in required if name not in names]
            if not missing:
                return number, delimiter, cells, names
            if len(required) - len(missing) > best_count:
                best_count = len(required) - len(missing)
                found = ", ".join(repr(cell.strip()) for cell in cells)
                problem = (
                    f"{path}, line {number}: no column {_with_unit(missing[0], units)} among {found:.200}"
                )
    raise InputError(problem)


def _with_unit(column: str, units: ColumnUnits) -> str:
    return f"{column!r} (in {units[column][0]})" if units.get(column) else repr(column)


def _place_columns(
    where: str, header: list[str], names: list[str], wanted: list[str], units: ColumnUnits
) -> dict[str, int]:
    others = [name for name in names if name not in wanted]
    for column in wanted:
        if names.count(column) > 1:
            raise InputError(f"{where}: the column {column!r} appears twice")
        if column not in names:
            # To ignore "z_ft" or "haeding" as an unknown column would give a wrong result in silence.
            stem = column.split("_")[0]
            near = [name for name in others if column in units and name.startswith(f"{stem}_")]
            for word in (column, stem):
                near += get_close_matches(word, others, cutoff=_MISSPELT_LIKENESS)
            if near:
                cell = header[names.index(near[0])].strip()
                raise InputError(
                    f"{where}: unknown column {cell!r}; did you mean {_with_unit(column, units)}?"
                )
    return {column: names.index(column) for column in wanted if column in names}


def _rows(
    path: Path, lines: Iterator[str], header_line: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the number of its first line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            if "".join(row).strip():
                if len(row) != width:
                    if "".join(row[width:]).strip():
                        raise InputError(
                            f"{path}, line {line}: has {len(row)} cells, but the header has {width}; "
                            f"is there a stray {delimiter!r} in a number or a name?"
                        )
                    row += [""] * (width - len(row))
                yield line, row
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: a quotation mark is out of place ({error})") from None


def _settle_decimal_mark(table: Table, delimiter: str, units: ColumnUnits) -> None:
    """Turn decimal commas into points, unless a comma or point might be separating thousands."""
    numeric = {n: texts for n, texts in table.columns.items() if n in units and not _holds_stamps(texts)}
    commas = {name: np.flatnonzero(np.strings.find(texts, ",") >= 0) for name, texts in numeric.items()}
    name = next((name for name, rows in commas.items() if len(rows)), None)
    if name is None:
        return
    row = commas[name][0]
    mixed = any((np.strings.find(texts, ".") >= 0).any() for texts in numeric.values())
    cells = itertools.chain.from_iterable(numeric[name][rows] for name, rows in commas.items())
    if mixed or (delimiter != ";" and all(map(_THOUSANDS.fullmatch, cells))):
        cause = "the file's numbers hold both commas and points" if mixed else "it may separate thousands"
        raise table.error(
            row,
            f"the comma in {name} {numeric[name][row][:40]!r} is ambiguous, since {cause}; "
            "save the numbers with a decimal point and no thousands separator",
        )
    for name, texts in numeric.items():
        table.columns[name] = np.strings.replace(texts, ",", ".")
