"""Where a site's nodes stand."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggestion
from ..inputs.gpx import is_gpx, read_waypoints
from ..inputs.numbering import Spellings, number_labels
from ..inputs.table import Table, as_text, read_table, tidy_label, tidy_name, write_table
from ..limits import MAX_COORDINATE_M, MAX_NODE_FILE_BYTES, MAX_NODE_FILE_LINES, MAX_NODES
from .model import Site
from .outputs import Map
from .places import DEGREES, METRES, PROJECTED, SYNONYMS, place_nodes
from .plans import Plan, plans_by_floor
from .power_columns import POWER_COLUMNS, POWER_SYNONYMS, battery_cell, stated_batteries_j
from .room_columns import ON_THE_WALL_M, ROOM_COLUMNS, above_own_floor_m, stated_floors, stated_rooms
from .rooms import OUTSIDE, OUTSIDE_NAME, UNKNOWN

if TYPE_CHECKING:
    from .building import Building

_LAYOUT_STREAM = 0  # the emulator numbers its streams from 1
_REQUIRED = ("node", "x", "y")
_OPTIONAL = ("z", "heading_deg", "bias", "name", "sensor")
_NODE_SYNONYMS = {"node": ("node_?(?:id|name|number|no)", "id", "name")}
# Points that span less than this share of a sensor's reach are all one place to it. A degree is 111 km,
# so in degrees any site up to a hundred reaches wide is that small.
_ONE_PLACE_REACHES = 1e-3


@dataclass(frozen=True)
class Layout:
    """One entry for each node, in order of id. The first is the sink."""

    ids: NDArray[np.int64]
    labels: list[str]  # the node list's `node` column
    names: list[str]
    xy_m: NDArray[np.float64]  # all 0 unless `Site.has_positions`
    z_m: NDArray[np.float64]  # above the node's floor; `motion.height_m` where the node list gives none
    heading_deg: NDArray[np.float64]
    bias: NDArray[np.float64]  # what the node's own sensor adds to its range, energy or signal strength
    sensor: NDArray[np.int64]  # index into `Site.sensor_table`
    stated_battery_j: NDArray[np.float64]  # see `batteries_j`; NaN where the node list does not say
    field_m: tuple[float, float, float, float]  # least x, least y, greatest x, greatest y
    room: NDArray[np.int64]  # index into `Site.rooms`, OUTSIDE or UNKNOWN
    floor: NDArray[np.int64]
    map: Map  # the site file's, and what the node list adds: where these metres are on Earth
    building: "Building | None" = None  # None on a site with no rooms

    @property
    def ground_floor(self) -> int:
        return self.building.ground_floor if self.building else 0

    @cached_property
    def off_wall_m(self) -> NDArray[np.float64]:
        """`xy_m` for counting walls: a node on a wall is moved to the side of its own room."""
        if self.building is None:
            return self.xy_m
        return np.array(list(map(self.building.inside, self.xy_m, self.room.tolist())))

    def find(self, node: int | str) -> int | None:
        """The index of the node with this label, id or name, in any letter case."""
        text = tidy_name(str(node)).casefold()
        label = tidy_label(text)
        found = (key for key in (text, label, self._spellings.meant(label)) if key in self._indices)
        return next((self._indices[key] for key in found), None)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._indices)

    @cached_property
    def _indices(self) -> dict[str, int]:
        names = [name.casefold() for name in self.names]
        uses = Counter(names)
        return (
            {name: index for index, name in enumerate(names) if uses[name] == 1}
            | {str(node): index for index, node in enumerate(self.ids.tolist())}
            | {label.casefold(): index for index, label in enumerate(self.labels)}
        )


def load_layout(site: Site, seed: int | None = None) -> Layout:
    """The nodes of the site's file, or `nodes.count` of them drawn from the seed's layout stream."""
    if site.nodes.file is not None:
        return _read_layout(site, site.nodes.file)
    assert site.nodes.count is not None and site.nodes.field_m is not None
    count = site.nodes.count
    shares = np.random.default_rng([site.seed if seed is None else seed, _LAYOUT_STREAM]).random((count, 2))
    ids = np.arange(1, count + 1)
    labels = [str(node) for node in range(1, count + 1)]
    xy_m = np.floor(shares * site.nodes.field_m * 1e3) / 1e3
    facts = np.hstack([xy_m, np.tile((site.motion.height_m, 0, 0, np.nan), (count, 1))])
    return _in_rooms(site, _with_sink(site, ids, labels, labels, facts, np.zeros(count, np.int64)))


def batteries_j(site: Site, layout: Layout) -> NDArray[np.float64]:
    """Each board's full charge: infinite on mains, as for the sink."""
    return np.where(np.isnan(layout.stated_battery_j), site.nodes.battery_j, layout.stated_battery_j)


def write_nodes(site: Site, layout: Layout, path: Path) -> None:
    """Write the node list that `load_layout` reads back as this very layout."""
    sensors = ["", *map(as_text, site.sensors)]
    places = np.column_stack([layout.xy_m, layout.z_m, layout.heading_deg, layout.bias]).tolist()
    header = [*_REQUIRED, *_OPTIONAL]
    rows = [
        [as_text(label), *place, "" if name == label else as_text(name), sensors[sensor]]
        for label, place, name, sensor in zip(layout.labels, places, layout.names, layout.sensor, strict=True)
    ]
    if site.rooms:
        rooms = {UNKNOWN: "", OUTSIDE: OUTSIDE_NAME} | dict(
            enumerate(as_text(room.name) for room in site.rooms)
        )
        header += ROOM_COLUMNS
        rows = [
            [*row, rooms[room], floor]
            for row, room, floor in zip(rows, layout.room, layout.floor, strict=True)
        ]
    if not np.isnan(layout.stated_battery_j[1:]).all():
        header.append("battery_j")
        rows = [
            [*row, battery_cell(j)] for row, j in zip(rows, layout.stated_battery_j.tolist(), strict=True)
        ]
    if not site.has_positions:
        header, *rows = ([row[0], *row[len(_REQUIRED) :]] for row in [header, *rows])
    if layout.labels != [str(node) for node in layout.ids]:  # the air log and the boards know only ids
        header.append("id")
        rows = [[*row, node] for row, node in zip(rows, layout.ids.tolist(), strict=True)]
    write_table(path, map(str, header), rows[1:])


def saved_keys(site: Site, layout: Layout) -> dict[str, Any]:
    """The overrides with which a saved site goes with the nodes.csv of `write_nodes`, which is in metres."""
    keys: dict[str, Any] = {"nodes.file": "nodes.csv"}
    if layout.map != site.map:
        keys["map"] = layout.map.model_dump(mode="json", exclude_defaults=True)
    if site.has_positions:
        keys |= {"nodes.sink_m": layout.xy_m[0].tolist(), "nodes.sink_deg": None}
    return keys


def floor_plans(site: Site, layout: Layout) -> dict[int, Plan]:
    """By floor. A site without positions has none."""
    plans = plans_by_floor(site.plans, site.map, layout.field_m, layout.ground_floor)
    return plans if site.has_positions else {}


def looks_like_degrees(site: Site, xy_m: NDArray[np.float64]) -> bool:
    """Whether the points could be longitudes and latitudes, and make no sense as metres."""
    if not len(xy_m):
        return False
    lesser, greater = np.sort(abs(xy_m).max(axis=0))
    reach_m = min(sensor.reach_m for sensor in site.sensor_table)
    return bool(
        lesser <= 90 and greater <= 180 and 0 < np.ptp(xy_m, axis=0).max() < _ONE_PLACE_REACHES * reach_m
    )


def _read_layout(site: Site, path: Path) -> Layout:
    site, table = place_nodes(site, read_node_table(site, path))
    if not 1 <= len(table) <= MAX_NODES + sum(not label.strip("0") for label in table.labels("node")):
        raise InputError(f"{path}: lists {len(table):,} nodes, but a site has from 1 to {MAX_NODES:,}")
    unplaced_m = None if site.has_positions else 0
    xy_m = np.column_stack([table.numbers(axis, unplaced_m, MAX_COORDINATE_M) for axis in "xy"])
    labels = _distinct_labels(table)
    if (
        labels[-1].casefold() in ("total", "sum")
        and site.has_positions
        and np.allclose(xy_m[-1], xy_m[:-1].sum(axis=0))
    ):
        raise table.error(len(table) - 1, "this row is the sum of the others, not a node; delete it")
    ids = np.array(list(number_labels(labels, MAX_NODES).values()))
    if looks_like_degrees(site, xy_m[ids > 0]):
        raise InputError(
            f"{path}: x and y look like degrees of longitude and latitude, since as metres the nodes "
            f"would all stand within {np.ptp(xy_m[ids > 0], axis=0).max():.2g} m. "
            "Name the columns longitude and latitude, or give metres"
        )
    for row in np.flatnonzero((ids == 0) & (xy_m != (site.nodes.sink_m or 0)).any(axis=1)):
        raise table.error(row, "node 0 is the sink, which stands at nodes.sink_m; number the others from 1")
    order = np.argsort(ids)[np.count_nonzero(ids == 0) :]
    if not len(order):
        raise InputError(f"{path}: lists no node but the sink")
    names = table.names("name")
    z_m = table.numbers("z", site.motion.height_m, MAX_COORDINATE_M)
    facts = [xy_m, z_m, table.numbers("heading_deg", 0), table.numbers("bias", 0), stated_batteries_j(table)]
    layout = _with_sink(
        site,
        ids[order],
        [labels[row] for row in order],
        [names[row] or labels[row] for row in order],
        np.column_stack(facts)[order],
        _sensor_indices(site, table)[order],
    )
    return _in_rooms(site, layout, table, order)


def read_node_table(site: Site, path: Path) -> Table:
    if is_gpx(path):
        table = read_waypoints(path)
    else:
        table = read_table(
            path,
            ["node"],
            [*_OPTIONAL, *((*METRES, *ROOM_COLUMNS) if site.rooms else ())],
            MAX_NODE_FILE_BYTES,
            MAX_NODE_FILE_LINES,
            one_of=[METRES, DEGREES, PROJECTED, *([()] if site.rooms else [])],
            synonyms=SYNONYMS | _NODE_SYNONYMS | POWER_SYNONYMS,
            exact=POWER_COLUMNS,
        )
    if not site.rooms:
        return table
    is_placed = any((table.texts(axis) != "").any() for axis in (*METRES, *DEGREES, *PROJECTED))
    if is_placed and not site.has_positions:
        raise InputError(f"{path}: gives places, so the site file needs nodes.sink_m too, or nodes.sink_deg")
    if site.has_positions and len(table) and not is_placed:
        raise InputError(f"{path}: gives no x and y; add them, or remove nodes.sink_m to go by rooms alone")
    return table


def _in_rooms(
    site: Site, layout: Layout, table: Table | None = None, rows: NDArray[np.intp] | None = None
) -> Layout:
    """The layout with its building, and each node's room and floor. `rows` are the nodes' in the table."""
    if not site.rooms:
        return layout
    from .building import Building  # only sites with rooms wait for shapely to load

    building = Building(site.rooms, site.doors, site.building)
    room, floor = layout.room.copy(), np.full_like(layout.floor, building.ground_floor)
    if table is not None and rows is not None:
        stated = stated_rooms(site, table)
        room[1:], floor[1:] = stated[rows], stated_floors(building, table, stated)[rows]
        for row, own, xy_m in zip(rows, room[1:].tolist(), layout.xy_m[1:], strict=True):
            if not site.has_positions and own == UNKNOWN:
                raise table.error(row, "the node needs a room, since it has no x and y")
            if site.has_positions and (out_m := np.hypot(*building.inside(xy_m, own) - xy_m)) > ON_THE_WALL_M:
                raise table.error(row, f"x and y are {out_m:.1f} m outside the room {building.names[own]!r}")
        layout = replace(layout, z_m=above_own_floor_m(site, layout.z_m, floor))
    if site.nodes.sink_floor is not None:
        floor[0] = site.nodes.sink_floor
    if not (site.has_positions and building.is_drawn.any()):
        return replace(layout, room=room, floor=floor, building=building)
    room = np.where(room == UNKNOWN, building.room_at(layout.xy_m, floor, ON_THE_WALL_M), room)
    field_m = _bounds_m(np.vstack([np.reshape(layout.field_m, (2, 2)), building.corners_m]))
    return replace(layout, room=room, floor=floor, building=building, field_m=field_m)


def _bounds_m(xy_m: NDArray[np.float64]) -> tuple[float, float, float, float]:
    (x0, y0), (x1, y1) = xy_m.min(axis=0).tolist(), xy_m.max(axis=0).tolist()
    return x0, y0, x1, y1


def _distinct_labels(table: Table) -> list[str]:
    labels = table.labels("node")
    first_rows: dict[str, int] = {}
    for row, label in enumerate(labels):
        if not label:
            raise table.error(row, "the node has no number or name")
        first = first_rows.setdefault(label.casefold(), row)
        if first != row:
            raise table.error(row, f"duplicate node {label!r}, first listed on line {table.lines[first]}")
    return labels


def _sensor_indices(site: Site, table: Table) -> NDArray[np.int64]:
    indices = {tidy_name(name).casefold(): index for index, name in enumerate(["", *site.sensors])}
    spellings, written = Spellings(indices), table.names("sensor")
    names = [name if name.casefold() in indices else spellings.meant(tidy_label(name)) for name in written]
    for row, name in enumerate(names):
        if name.casefold() not in indices:
            hint = suggestion(name, site.sensors) if site.sensors else "an empty cell stands for [sensor]"
            raise table.error(row, f"the site file has no [sensors.{name}] table; {hint}")
    return np.array([indices[name.casefold()] for name in names])


def _with_sink(
    site: Site,
    ids: NDArray[np.int64],
    labels: list[str],
    names: list[str],
    facts: NDArray[np.float64],
    sensor: NDArray[np.int64],
) -> Layout:
    """`facts` has a row for each node: x, y, z, heading, bias and battery."""
    facts = np.vstack([(*(site.nodes.sink_m or (0, 0)), site.motion.height_m, 0, 0, np.inf), facts])
    xy_m = facts[:, :2].copy()
    spanned = xy_m if site.nodes.field_m is None else np.vstack([xy_m, (0, 0), site.nodes.field_m])
    return Layout(
        ids=np.insert(ids, 0, 0),
        labels=["0", *labels],
        names=["sink", *names],
        xy_m=xy_m,
        z_m=facts[:, 2],
        heading_deg=facts[:, 3],
        bias=facts[:, 4],
        sensor=np.insert(sensor, 0, 0),
        stated_battery_j=facts[:, 5],
        field_m=_bounds_m(spanned),
        room=np.full(len(xy_m), UNKNOWN),
        floor=np.zeros(len(xy_m), np.int64),
        map=site.map,
    )
