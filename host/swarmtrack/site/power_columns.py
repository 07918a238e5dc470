"""The columns of a node list that say what powers each node."""

import re

import numpy as np
from numpy.typing import NDArray

from ..inputs.table import Table

MAINS = "mains"
CELL_V = 3.7  # of a lithium cell, by which a capacity in mAh counts
MOST_BATTERY_J = 1e12
_JOULES = {"battery_j": 1.0, "battery_mah": 3.6 * CELL_V}  # in each column's unit
POWER_COLUMNS = ("power", MAINS, "battery", *_JOULES)
POWER_SYNONYMS = {
    "power": ("power_?(?:source|supply|type)", "supply", "powered_?by"),
    MAINS: ("(?:is_|on_|has_)?mains(?:_?power(?:ed)?)?", "plugged(?:_?in)?"),
}

_MAINS = re.compile(
    r"(?:on )?(?:mains?|grid|ac|usb(?:.?c)?|wall|plug(?:ged)?|socket|outlet|wired|line|poe"
    r"|[12][0-4]\d ?v(?:ac)?)(?:.?(?:power(?:ed)?|in|plug|socket|adapter))?"
)
_YES = re.compile(r"y|yes|true|1(?:\.0)?|x|[✓✔]")
_BATTERY = re.compile(r"|-|n|no|false|0(?:\.0)?|(?:on )?batt.*")


def stated_batteries_j(table: Table) -> NDArray[np.float64]:
    """What each row gives its node: infinite on mains, and NaN where it does not say."""
    says_mains = {column: _matches(table, column, _MAINS) for column in POWER_COLUMNS}
    says_mains[MAINS] |= _matches(table, MAINS, _YES)
    for column in ("power", MAINS):
        for row in np.flatnonzero(~says_mains[column] & ~_matches(table, column, _BATTERY))[:1]:
            table.warn(
                row, f"{column} {table.texts(column)[row][:40]!r} is taken as a battery; else write {MAINS}"
            )
    batteries_j = np.full(len(table), np.nan)
    for column, unit_j in _JOULES.items():
        is_given = (table.texts(column) != "") & ~says_mains[column]
        given = table.select(is_given)
        sizes = given.numbers(column, limit=MOST_BATTERY_J / unit_j)
        for row in np.flatnonzero(sizes <= 0)[:1]:
            raise given.error(row, f"{column} must be above 0, or {MAINS}")
        batteries_j[is_given] = unit_j * sizes
    return np.where(np.any([*says_mains.values()], axis=0), np.inf, batteries_j)


def battery_cell(battery_j: float) -> float | str:
    """For the column `battery_j`."""
    return "" if np.isnan(battery_j) else MAINS if np.isinf(battery_j) else battery_j


def _matches(table: Table, column: str, words: re.Pattern[str]) -> NDArray[np.bool_]:
    return np.array([bool(words.fullmatch(text.casefold())) for text in table.texts(column).tolist()], bool)
