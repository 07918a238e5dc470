"""How long targets spent in each square of a grid.

Each full block of the track's rows is summed once, so a span of any length reads at most two blocks' rows.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...limits import MAX_FLOOR
from ...site import Layout
from .database import Database

BLOCK_ROWS = 1 << 15  # read in some 50 ms; three people fill 250 blocks in a month
FINEST_CELL_M = 0.25
MOST_CELLS_ACROSS_FIELD = 80
SIDE_CELLS = 256  # the grid reaches well beyond the field
_MIDDLE_STEP_CELLS = 32  # so that a slightly changed field keeps its grid

_KEY_SHAPE = (1 << 32, 2 * MAX_FLOOR + 1, SIDE_CELLS, SIDE_CELLS)  # target, floor, column and row
_KEYS_A_TARGET = math.prod(_KEY_SHAPE[1:])
_SUM = np.dtype([("key", "<i8"), ("seconds", "<f4")])

Sums = NDArray[np.void]


class Grid(NamedTuple):
    left_m: float
    bottom_m: float
    cell_m: float
    ground_floor: int  # of rows that name none

    @classmethod
    def of(cls, layout: Layout) -> Self:
        low_m, high_m = np.reshape(layout.field_m, (2, 2))
        least_m = max(FINEST_CELL_M, (high_m - low_m).max() / MOST_CELLS_ACROSS_FIELD)
        cell_m = 2.0 ** math.ceil(math.log2(least_m))
        middle = ((low_m + high_m) / 2 / cell_m / _MIDDLE_STEP_CELLS).round() * _MIDDLE_STEP_CELLS
        left_m, bottom_m = ((middle - SIDE_CELLS // 2) * cell_m).tolist()
        return cls(left_m, bottom_m, cell_m, layout.ground_floor)


class Blocks:
    """Keeps the table `heat` up with the track."""

    def __init__(self, database: Database, grid: Grid) -> None:
        self._database = database
        self._grid = grid
        if database.meta("heat_grid") != list(grid):
            database.connection.execute("DELETE FROM heat")
            database.put_meta("heat_grid", grid)
        self._count: int = database.value("SELECT max(block) + 1 FROM heat") or 0
        self.catch_up()

    def catch_up(self) -> None:
        full = (self._database.value("SELECT max(rowid) FROM track") or 0) // BLOCK_ROWS
        for block in range(self._count, full):
            sums = _sums_of_rows(self._database, self._grid, block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS)
            self._database.insert("heat", [(block, sums.tobytes())])
        self._count = full


def cells(
    database: Database, grid: Grid, from_s: float, to_s: float, target: int | None
) -> list[tuple[float, float, int, float]]:
    """The lower left corner, floor and seconds of each square that one target, or any, was in."""
    after, last = _last_row(database, "<", from_s), _last_row(database, "<=", to_s)
    query = "SELECT block, sums FROM heat WHERE block >= ? AND block < ? ORDER BY block"
    blocks = database.connection.execute(
        query, (math.ceil(after / BLOCK_ROWS), last // BLOCK_ROWS)
    ).fetchall()
    edges = [(after, last)]
    if blocks:
        edges = [(after, blocks[0][0] * BLOCK_ROWS), ((blocks[-1][0] + 1) * BLOCK_ROWS, last)]
    parts = [np.frombuffer(stored, _SUM) for _, stored in blocks]
    sums = np.concatenate([*parts, *(_sums_of_rows(database, grid, *edge) for edge in edges)])
    if target is not None:
        sums = sums[sums["key"] // _KEYS_A_TARGET == target]
    sums = _summed(sums["key"] % _KEYS_A_TARGET, sums["seconds"])
    floor, column, row = np.unravel_index(sums["key"], _KEY_SHAPE[1:])
    x_m, y_m = grid.left_m + column * grid.cell_m, grid.bottom_m + row * grid.cell_m
    columns = (x_m, y_m, floor - MAX_FLOOR, sums["seconds"])
    return list(zip(*(each.tolist() for each in columns), strict=True))


def _last_row(database: Database, test: str, time_s: float) -> int:
    """Rows are stored in order of time."""
    query = f"SELECT rowid FROM track WHERE time {test} ? ORDER BY time DESC, rowid DESC LIMIT 1"
    return database.value(query, time_s) or 0


def _sums_of_rows(database: Database, grid: Grid, after_row: int, last_row: int) -> Sums:
    query = (
        "SELECT time, target, coalesce(floor, ?), x, y FROM track "
        "WHERE rowid > ? AND rowid <= ? AND x NOT NULL"
    )
    rows = database.connection.execute(query, (grid.ground_floor, after_row, last_row)).fetchall()
    table = np.array(rows, float).reshape(-1, 5)
    squares = (table[:, 3:] - (grid.left_m, grid.bottom_m)) // grid.cell_m
    indices = np.column_stack([table[:, 1], table[:, 2] + MAX_FLOOR, squares])
    is_on_grid = ((indices >= 0) & (indices < _KEY_SHAPE)).all(axis=1)
    starts_s, periods_s = np.array(database.periods()).T
    seconds = periods_s[np.searchsorted(starts_s[1:], table[is_on_grid, 0], "right")]
    return _summed(np.ravel_multi_index(tuple(indices[is_on_grid].astype(np.int64).T), _KEY_SHAPE), seconds)


def _summed(keys: NDArray[np.int64], seconds: NDArray[np.floating]) -> Sums:
    distinct, which = np.unique(keys, return_inverse=True)
    sums = np.empty(len(distinct), _SUM)
    sums["key"], sums["seconds"] = distinct, np.bincount(which, seconds)
    return sums
