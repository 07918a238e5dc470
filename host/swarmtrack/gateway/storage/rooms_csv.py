"""The one format of `rooms.csv`."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from ...inputs.table import as_text

HEADER = "time,target,room"


def lines(rows: Iterable[tuple[Any, ...]], labels: Mapping[int, str] = {}) -> str:
    """`labels` are the names that a recording gives its tags in place of numbers."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (f"{time_s:.15g}", as_text(labels.get(target, str(target))), as_text(room))
        for time_s, target, room in rows
    )
    return text.getvalue()
