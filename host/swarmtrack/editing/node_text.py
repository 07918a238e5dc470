"""Changes cells and rows of a node list, and keeps all else: title lines, other columns, the decimal mark."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from ..inputs.table import Table, as_text
from .draft import Difference

_NUMERIC = ("x", "y", "z", "heading_deg", "bias")


def edited_node_list(text: str, table: Table, difference: Difference) -> str:
    """`table` is what the text holds, and nodes' labels are the keys. None empties a cell."""
    assert table.heading is not None
    lines, delimiter = io.StringIO(text).readlines(), table.heading.delimiter
    places, starts = dict(table.heading.places), [table.heading.line, *table.lines.tolist()]
    (header, header_end), *rows = (_row_at(lines, start - 1, delimiter) for start in starts)
    numeric = [places[column] for column in _NUMERIC if column in places]
    has_commas = any("," in cell for cells, _ in rows for place, cell in enumerate(cells) if place in numeric)

    given = [*difference.changed.values(), *difference.added]
    columns = dict.fromkeys(name for values in given for name, value in values.items() if value is not None)
    missing = [column for column in columns if column not in places]
    places |= {column: place for place, column in enumerate(missing, len(header))}
    header += missing

    def line(cells: list[str], values: Mapping[str, Any]) -> str:
        cells = cells + [""] * (len(header) - len(cells))
        for column in values.keys() & places.keys():
            cells[places[column]] = _cell(values[column], has_commas)
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter, lineterminator="\n").writerow(cells)
        return written.getvalue()

    if not lines[-1].endswith("\n"):
        lines[-1] += "\n"
    end = rows[-1][1] if rows else header_end
    lines[end:end] = [line([], values) for values in difference.added]
    for label, start, (cells, end) in reversed([*zip(table.labels("node"), starts[1:], rows, strict=True)]):
        if label in difference.removed:
            del lines[start - 1 : end]
        elif missing or label in difference.changed:
            lines[start - 1 : end] = [line(cells, difference.changed.get(label, {}))]
    if missing:
        lines[starts[0] - 1 : header_end] = [line(header, {})]
    return "".join(lines)


def _row_at(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """Its cells, and the index of the line after it. A quoted cell may span lines."""
    rest = (lines[index] for index in range(start, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    return next(reader), start + reader.line_num


def _cell(value: str | float | None, has_commas: bool) -> str:
    if value is None or isinstance(value, str):
        return as_text(value or "")
    return f"{value:z.12g}".replace(".", "," if has_commas else ".")
