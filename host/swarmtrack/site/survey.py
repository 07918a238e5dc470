"""A survey: the mean signal strength that each node heard of a tag at some spots. `calibrate` writes it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..inputs.table import as_text, read_table, write_table
from ..limits import MAX_COORDINATE_M, MAX_RECORDING_S, MAX_SURVEY_FILE_BYTES, MAX_SURVEY_FILE_LINES
from .layout import Layout
from .model import Site
from .room_columns import stated_rooms

_COLUMNS = ("spot", "room", "x", "y", "seconds", "node", "dbm")
_MOST_DBM = 300


@dataclass(frozen=True)
class Survey:
    """One entry for each spot."""

    room: NDArray[np.int64]
    xy_m: NDArray[np.float64]  # meaningless on a site without positions
    seconds: NDArray[np.float64]  # that the tag spent there
    level: NDArray[np.float64]  # in dBm, with a column for each node of the layout; NaN where none was heard

    @classmethod
    def empty(cls, layout: Layout) -> "Survey":
        return cls(np.empty(0, np.int64), np.empty((0, 2)), np.empty(0), np.empty((0, len(layout.ids))))

    def joined(self, other: "Survey") -> "Survey":
        return Survey(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def take(self, which: NDArray[np.bool_]) -> "Survey":
        return Survey(*(column[which] for column in vars(self).values()))


def load_survey(site: Site, layout: Layout) -> Survey:
    """That of `tracking.survey`, if any. It leaves out nodes that have since been taken off the list."""
    if site.tracking.survey is None:
        return Survey.empty(layout)
    table = read_table(site.tracking.survey, _COLUMNS, (), MAX_SURVEY_FILE_BYTES, MAX_SURVEY_FILE_LINES)
    _, first, spot = np.unique(table.numbers("spot"), return_index=True, return_inverse=True)
    rooms, seconds = stated_rooms(site, table), table.numbers("seconds", limit=MAX_RECORDING_S)
    for row in np.flatnonzero((rooms < 0) | (seconds <= 0))[:1]:
        raise table.error(row, "a spot needs one of the site's rooms, and a time above 0")
    xy_m = np.zeros((len(table), 2))
    if site.has_positions:
        xy_m = np.column_stack([table.numbers(axis, limit=MAX_COORDINATE_M) for axis in "xy"])
    labels = table.labels("node")
    indices = {label: layout.find(label) or 0 for label in set(labels)}
    level = np.full((len(first), len(layout.ids)), np.nan)
    level[spot, [indices[label] for label in labels]] = table.numbers("dbm", limit=_MOST_DBM)
    level[
        :, [index == 0 or not site.sensor_table[own].is_vague for index, own in enumerate(layout.sensor)]
    ] = np.nan
    return Survey(rooms[first], xy_m[first], seconds[first], level)


def write_survey(site: Site, layout: Layout, survey: Survey, path: Path) -> None:
    rows = [
        [
            spot + 1,
            as_text(site.rooms[survey.room[spot]].name),
            *(survey.xy_m[spot].round(2).tolist() if site.has_positions else (None, None)),
            round(float(survey.seconds[spot]), 1),
            as_text(layout.labels[node]),
            round(float(survey.level[spot, node]), 1),
        ]
        for spot, node in np.argwhere(np.isfinite(survey.level)).tolist()
    ]
    write_table(path, _COLUMNS, rows)
