"""The one format of `track.csv` and `smoothed.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..core import Final

COLUMNS = ("time", "target", "x", "y", "vx", "vy", "sxx", "sxy", "syy")
HEADER = ",".join(COLUMNS)
FORMATS = ("%.15g", "%d", *["%.4f"] * 4, *["%.7g"] * 3)
_LINE = ",".join(FORMATS)


def line(values: Sequence[Any]) -> str:
    """The values of `COLUMNS`, without a line end."""
    return _LINE % tuple(values)


def lines(rows: Iterable[tuple[Any, ...]]) -> str:
    """Each row begins with the values of `COLUMNS`. Those whose x is None have only a room."""
    template = _LINE + "\n"
    return "".join([template % row[:9] for row in rows if row[2] is not None])


def values_of(track: Iterable[Final]) -> Iterator[tuple[Any, ...]]:
    return ((final.time_s, *row[:8]) for final in track for row in final.rows if row.has_place)
