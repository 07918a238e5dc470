"""The one format of `track.csv` and `smoothed.csv`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core import Final

COLUMNS = ("time", "target", "x", "y", "vx", "vy", "sxx", "sxy", "syy")
HEADER = ",".join(COLUMNS)
_LINE = "%.15g,%d,%.4f,%.4f,%.4f,%.4f,%.7g,%.7g,%.7g"


def line(values: Sequence[Any]) -> str:
    """The values of `COLUMNS`, without a line end."""
    return _LINE % tuple(values)


def lines(rows: Iterable[tuple[Any, ...]]) -> str:
    """Each row begins with the values of `COLUMNS`."""
    template = _LINE + "\n"
    return "".join([template % row[:9] for row in rows])


def write_track(path: Path, track: "Iterable[Final]") -> None:
    rows = ((final.time_s, *row) for final in track for row in final.rows)
    path.write_text(f"{HEADER}\n{lines(rows)}", newline="\n")
