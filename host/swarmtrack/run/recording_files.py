"""Writes the readings.csv and truth.csv that `load_recording` reads back exactly, a chunk at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..inputs.table import as_text, write_table
from ..site import Layout, Site
from ..site.recording import _columns, _own_columns
from .rows import TARGET_COLUMN, as_readings, as_truth
from .spool import Floats, Spool
from .world import World

Columns = dict[str, list[object]]


def write_world(site: Site, layout: Layout, world: World, folder: Path) -> None:
    names = {tag: as_text(name) for tag, name in world.tag_names.items()}
    labels = np.array([as_text(label) for label in layout.labels], object)
    named = world.truth_rows is not None and world.truth_rows.distinct(TARGET_COLUMN).any()

    def reading_columns(rows: Floats) -> Columns:
        readings = as_readings(rows)
        columns = {"time": readings.time_s.tolist(), "node": labels[readings.node].tolist()}
        if world.tags.any():
            columns["tag"] = [names.get(tag, tag or None) for tag in readings.tag.tolist()]
        for column in _columns(site):
            given = np.array([column in _own_columns(sensor) for sensor in site.sensor_table])
            cells = (readings.bearing_deg if column == "bearing" else readings.value).astype(object)
            cells[~given[layout.sensor[readings.node]]] = None
            columns[column] = cells.tolist()
        return columns

    def truth_columns(rows: Floats) -> Columns:
        truth = as_truth(rows)
        x, y = truth.xy_m.T.tolist()
        columns = {"time": truth.time_s.tolist(), "x": x, "y": y}
        if named:
            columns["target"] = [names.get(target, target) for target in truth.target.tolist()]
        return columns

    _write(folder / "readings.csv", world.reading_rows, reading_columns)
    if world.truth_rows is not None:
        _write(folder / "truth.csv", world.truth_rows, truth_columns)


def _write(path: Path, spool: Spool, columns: Callable[[Floats], Columns]) -> None:
    cells = (row for rows in spool.chunks() for row in zip(*columns(rows).values(), strict=True))
    write_table(path, columns(spool.rows(0, 0)), cells)
