"""Recorded readings, and the truth beside them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..inputs.gpx import is_gpx, read_track
from ..inputs.numbering import Spellings, number_labels
from ..inputs.table import Table, as_text, read_table, write_table
from ..inputs.times import Origin, meeting, start_of, times_from, utc_of
from ..limits import MAX_COORDINATE_M, MAX_RECORDING_FILE_BYTES, MAX_RECORDING_FILE_LINES, MAX_TAG
from ..sensors.kinds import KINDS
from .layout import Layout, looks_like_degrees
from .model import Site
from .places import DEGREES, METRES, SYNONYMS, place_truth
from .room_columns import ON_THE_WALL_M, ROOM_COLUMNS, stated_floors, stated_rooms
from .rooms import AWAY_NAME, OUTSIDE, UNKNOWN


@dataclass(frozen=True)
class Readings:
    """One entry for each reading, in order of time."""

    time_s: NDArray[np.float64]
    node: NDArray[np.int64]  # index into the `Layout`
    tag: NDArray[np.int64]  # 0 where the target is anonymous
    value: NDArray[np.float64]  # range, energy or rssi; NaN from a bearing sensor
    bearing_deg: NDArray[np.float64]  # as recorded; NaN where the sensor gives none

    def ordered(self) -> "Readings":
        """In the one order that does not depend on the order of a file's rows."""
        columns = list(vars(self).values())
        order = np.lexsort(columns[::-1])
        return Readings(*(column[order] for column in columns))


@dataclass(frozen=True)
class Truth:
    """One entry for each known place of a target, in order of time."""

    time_s: NDArray[np.float64]
    target: NDArray[np.int64]  # 0 where the file names none
    xy_m: NDArray[np.float64]  # NaN where only the room is known
    room: NDArray[np.int64] | None = None  # index into `Site.rooms`, OUTSIDE or UNKNOWN; None with no rooms
    floor: NDArray[np.int64] | None = None

    def select(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Truth":
        columns = {name: column[rows] for name, column in vars(self).items() if column is not None}
        return Truth(**columns)

    def placed(self) -> "Truth":
        """The entries that give a position."""
        return self.select(np.isfinite(self.xy_m[:, 0]))


@dataclass(frozen=True)
class RecordedRun:
    readings: Readings
    truth: Truth | None
    tag_names: dict[int, str] = field(default_factory=dict)  # of the tags that the files give as names
    start: datetime | None = None  # of time 0, where the files tell it


def load_recording(site: Site, layout: Layout) -> RecordedRun:
    if site.recording is None:
        raise InputError("the site file has no [recording] table")
    limits = (MAX_RECORDING_FILE_BYTES, MAX_RECORDING_FILE_LINES)
    units = {column.name: column.units for kind in KINDS.values() for column in kind.columns()}
    optional = ["tag", *measured_columns(site)]
    table = read_table(site.recording.readings, ["time", "node"], optional, *limits, units)
    origin, time_s = start_of(table)
    for row in np.flatnonzero(time_s < 0)[:1]:
        raise table.error(row, "time is negative; a recording starts at 0")

    tags, node = table.labels("tag"), _node_indices(table, layout)
    measurements = _measurements(site, table, layout.sensor[node])
    del table  # the texts of two full files would not fit in memory together

    known = None
    if path := site.recording.truth:
        known = (
            _read_walk(site, path, origin, time_s, tags) if is_gpx(path) else _read_truth_table(site, path)
        )
        known = place_truth(layout.map, layout.xy_m, known)
    targets = _as_the_readings_spell_them(known.labels("target") if known else [], tags)
    in_time = _in_order_of_first_reading(tags, time_s)
    numbers = number_labels(filter(None, in_time + sorted(set(targets))), MAX_TAG)
    if len(numbers) > MAX_TAG:
        raise InputError(f"{site.recording.readings}: has more than the limit of {MAX_TAG:,} tags")
    tag_names = {number: label for label, number in numbers.items() if number and label != str(number)}
    numbers[""] = 0

    tag = np.array([numbers[label] for label in tags], np.int64)
    readings = Readings(time_s, node, tag, *measurements).ordered()
    if not known:
        return RecordedRun(readings, None, tag_names, utc_of(origin))
    truth_s = times_from(known, origin) if len(time_s) else start_of(known)[1]
    truth = _truth(site, layout, known, truth_s, [numbers[label] for label in targets])
    if looks_like_degrees(site, truth.placed().xy_m):
        known.warn(0, "x and y hardly change; if they are degrees of longitude and latitude, give metres")
    return RecordedRun(readings, truth, tag_names, utc_of(origin))


def write_recording(site: Site, layout: Layout, recorded: RecordedRun, folder: Path) -> None:
    """Write the readings.csv and, given truth, the truth.csv that `load_recording` reads back exactly."""
    readings, truth, names = recorded.readings, recorded.truth, recorded.tag_names
    write_readings(site, layout, [readings], names, folder, tagged=bool(readings.tag.any()))
    if truth is not None:
        write_truth(site, [truth], names, folder, named=bool(truth.target.any()))


def write_readings(
    site: Site,
    layout: Layout,
    chunks: Iterable[Readings],
    tag_names: dict[int, str],
    folder: Path,
    *,
    tagged: bool,
) -> None:
    """Write readings.csv a chunk at a time, so that a long run need not fit in memory."""
    names = {tag: as_text(name) for tag, name in tag_names.items()}
    labels = np.array([as_text(label) for label in layout.labels], object)
    measured = measured_columns(site)

    def rows(readings: Readings) -> Iterator[tuple[object, ...]]:
        cells = {name: np.full(len(readings.node), None) for name in measured}
        for index, sensor in enumerate(site.sensor_table):
            own = layout.sensor[readings.node] == index
            if sensor.level_column:
                cells[sensor.level_column.name][own] = readings.value[own]
            if sensor.bearing_column:
                cells[sensor.bearing_column.name][own] = readings.bearing_deg[own]
        tags = [[names.get(tag, tag or None) for tag in readings.tag.tolist()]] if tagged else []
        return zip(readings.time_s.tolist(), labels[readings.node], *tags, *cells.values(), strict=True)

    header = ["time", "node", *["tag"] * tagged, *measured]
    write_table(folder / "readings.csv", header, chain.from_iterable(map(rows, chunks)))


def write_truth(
    site: Site, chunks: Iterable[Truth], tag_names: dict[int, str], folder: Path, *, named: bool
) -> None:
    """Write truth.csv a chunk at a time."""
    names = {tag: as_text(name) for tag, name in tag_names.items()}
    rooms = {UNKNOWN: "", OUTSIDE: AWAY_NAME} | dict(enumerate(as_text(room.name) for room in site.rooms))

    def rows(truth: Truth) -> Iterator[tuple[object, ...]]:
        targets = [[names.get(target, target) for target in truth.target.tolist()]] if named else []
        xy_m = np.where(np.isnan(truth.xy_m), np.array(None), truth.xy_m).T.tolist()
        indoors = []
        if truth.room is not None and truth.floor is not None:
            indoors = [[rooms[room] for room in truth.room.tolist()], truth.floor.tolist()]
        return zip(truth.time_s.tolist(), *xy_m, *targets, *indoors, strict=True)

    header = ["time", "x", "y", *["target"] * named, *(ROOM_COLUMNS if site.rooms else ())]
    write_table(folder / "truth.csv", header, chain.from_iterable(map(rows, chunks)))


def measured_columns(site: Site) -> list[str]:
    """The columns that the site's sensors fill in a recording."""
    return list(dict.fromkeys(column.name for sensor in site.sensor_table for column in sensor.columns()))


def _in_order_of_first_reading(tags: list[str], time_s: NDArray[np.float64]) -> list[str]:
    first_s: dict[str, float] = {}
    for row in np.argsort(time_s) if any(tags) else ():
        first_s.setdefault(tags[row], time_s[row])
    return sorted(first_s, key=lambda tag: (first_s[tag], tag))


def _as_the_readings_spell_them(targets: list[str], tags: list[str]) -> list[str]:
    """A truth's 7 is the readings' 007, unless either file has both."""
    spellings, distinct = Spellings(tags), set(targets)
    meant = {target: tag for target in distinct if (tag := spellings.meant(target)) not in distinct}
    return [meant.get(target, target) for target in targets]


def _node_indices(table: Table, layout: Layout) -> NDArray[np.int64]:
    labels = table.labels("node")
    indices = {label: layout.find(label) for label in dict.fromkeys(labels)}
    for label, index in indices.items():
        if index is None:
            raise table.error(labels.index(label), f"unknown node {label!r}: it is not in the node list")
        if index == 0:
            raise table.error(labels.index(label), f"node {label} is the sink, which senses nothing")
    return np.array([indices[label] for label in labels], np.int64)


def _measurements(
    site: Site, table: Table, sensor_of_row: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    value, bearing_deg = np.full((2, len(table)), np.nan)
    for index in np.unique(sensor_of_row):
        sensor, rows = site.sensor_table[index], sensor_of_row == index
        own = table if rows.all() else table.select(rows)
        for column, numbers in ((sensor.level_column, value), (sensor.bearing_column, bearing_deg)):
            if column is None:
                continue
            if column.name not in table.columns:
                raise own.error(
                    0, f"the header has no column {column.name!r}, which a {sensor.kind} sensor needs"
                )
            numbers[rows] = own.numbers(column.name, limit=1e100)
    return value, bearing_deg


def _read_truth_table(site: Site, path: Path) -> Table:
    limits = (MAX_RECORDING_FILE_BYTES, MAX_RECORDING_FILE_LINES)
    if not site.rooms:
        return read_table(path, ["time"], ["target"], *limits, one_of=[METRES, DEGREES], synonyms=SYNONYMS)
    optional = [*METRES, "target", *ROOM_COLUMNS]
    table = read_table(path, ["time"], optional, *limits, one_of=[DEGREES, ()], synonyms=SYNONYMS)
    if not any(table.columns.keys() >= {*columns} for columns in (METRES, DEGREES, ["room"])):
        raise InputError(f"{path}: needs the columns x and y, or room")
    return table


def _read_walk(site: Site, path: Path, origin: Origin, time_s: NDArray[np.float64], tags: list[str]) -> Table:
    """What a receiver logged during the readings. A track named as a tag is that tag's."""
    table = meeting(read_track(path), origin, time_s.max(initial=0))
    carried = {tag.name: str(tag.id) for tag in site.tags if tag.name} | {tag: tag for tag in tags}
    targets = np.array([carried.get(name, "") for name in table.labels("track")], np.dtypes.StringDType())
    return replace(table, columns=table.columns | {"target": targets})


def _truth(
    site: Site, layout: Layout, table: Table, time_s: NDArray[np.float64], targets: list[int]
) -> Truth:
    target, xy_m = np.array(targets, np.int64), np.full((len(table), 2), np.nan)
    is_placed = (table.texts("x") != "") | (table.texts("y") != "") | ("room" not in table.columns)
    placed = table if is_placed.all() else table.select(is_placed)
    xy_m[is_placed] = np.column_stack([placed.numbers(axis, limit=MAX_COORDINATE_M) for axis in "xy"])
    order = np.lexsort((xy_m[:, 1], xy_m[:, 0], target, time_s))
    if layout.building is None:
        return Truth(time_s, target, xy_m).select(order)
    room = stated_rooms(site, table)
    floor = stated_floors(layout.building, table, room)
    if not site.has_positions:
        xy_m[:] = np.nan
    elif layout.building.is_drawn.any():
        unnamed = is_placed & (room == UNKNOWN)
        room[unnamed] = layout.building.room_at(xy_m[unnamed], floor[unnamed], ON_THE_WALL_M)
    return Truth(time_s, target, xy_m, room, floor).select(order)
