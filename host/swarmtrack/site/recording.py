"""Recorded readings, and the truth beside them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..limits import MAX_RECORDING_FILE_BYTES
from .layout import Layout
from .model import Site
from .table import read_table

LEVEL_COLUMNS = {"range-bearing": "range", "range": "range", "acoustic": "energy", "rssi": "rssi"}


@dataclass(frozen=True)
class Readings:
    """One entry for each reading, in order of time."""

    time_s: NDArray[np.float64]
    node: NDArray[np.int64]  # index into the `Layout`
    tag: NDArray[np.int64]  # 0 where the target is anonymous
    value: NDArray[np.float64]  # range, energy or rssi; NaN from a bearing sensor
    bearing_deg: NDArray[np.float64]  # as recorded; NaN where the sensor gives none


@dataclass(frozen=True)
class Truth:
    """One entry for each known place of a target, in order of time."""

    time_s: NDArray[np.float64]
    target: NDArray[np.int64]  # 0 where the file names none
    xy_m: NDArray[np.float64]


@dataclass(frozen=True)
class RecordedRun:
    readings: Readings
    truth: Truth | None


def load_recording(site: Site, layout: Layout) -> RecordedRun:
    if site.recording is None:
        raise InputError("the site file has no [recording] table")
    table = read_table(site.recording.readings, ["time", "node"], [], MAX_RECORDING_FILE_BYTES)
    index = {str(node): i for i, node in enumerate(layout.ids)}
    node = np.array([index[text] for text in table.texts("node")], dtype=np.int64)
    value = np.full(len(table), math.nan)
    for number, sensor in enumerate(site.sensor_table):
        if sensor.kind in LEVEL_COLUMNS:
            own = layout.sensor[node] == number
            value[own] = table.numbers(LEVEL_COLUMNS[sensor.kind], math.nan)[own]
    time_s = table.numbers("time")
    order = np.argsort(time_s, kind="stable")
    tag = table.numbers("tag", 0).astype(np.int64)
    bearing_deg = table.numbers("bearing", math.nan)
    readings = Readings(time_s[order], node[order], tag[order], value[order], bearing_deg[order])
    if site.recording.truth is None:
        return RecordedRun(readings, None)
    table = read_table(site.recording.truth, ["time", "x", "y"], [], MAX_RECORDING_FILE_BYTES)
    time_s = table.numbers("time")
    order = np.argsort(time_s, kind="stable")
    xy_m = np.column_stack([table.numbers("x"), table.numbers("y")])
    return RecordedRun(readings, Truth(time_s[order], table.numbers("target", 0).astype(np.int64)[order], xy_m[order]))
