"""Readings and truth as the rows of a spool, and back as columns."""

import numpy as np

from swarmtrack_emulator.sensing import Samples

from ..site.recording import Truth
from .spool import Floats

READING_WIDTH = len(Samples._fields)
TAG_COLUMN = Samples._fields.index("tag")
TRUTH_WIDTH = 6  # time, target, x, y, room and floor; the last two are NaN on a site with no rooms
TARGET_COLUMN = 1  # of the truth, and of a track


def reading_rows(readings: Samples) -> Floats:
    return np.column_stack(readings)


def as_readings(rows: Floats) -> Samples:
    time_s, node, tag, value, bearing_deg = rows.T
    return Samples(time_s, node.astype(np.int64), tag.astype(np.int64), value, bearing_deg)


def truth_rows(truth: Truth) -> Floats:
    indoors = [
        np.full(len(truth.time_s), np.nan) if each is None else each for each in (truth.room, truth.floor)
    ]
    return np.column_stack([truth.time_s, truth.target, truth.xy_m, *indoors])


def as_truth(rows: Floats) -> Truth:
    room, floor = (None, None) if np.isnan(rows[:, 4:]).all() else rows[:, 4:].T.astype(np.int64)
    return Truth(rows[:, 0], rows[:, TARGET_COLUMN].astype(np.int64), rows[:, 2:4], room, floor)
