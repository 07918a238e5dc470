"""Where a site's nodes stand."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggestion
from ..limits import MAX_NODE_FILE_BYTES, MAX_NODES
from .model import Site
from .table import Table, read_table

_LAYOUT_STREAM = 0  # the emulator numbers its streams from 1


@dataclass(frozen=True)
class Layout:
    """One entry for each node, in order of id. The first is the sink."""

    ids: NDArray[np.int64]
    names: list[str]
    xy_m: NDArray[np.float64]
    z_m: NDArray[np.float64]  # `motion.height_m` where the node list gives none
    heading_deg: NDArray[np.float64]
    sensor: NDArray[np.int64]  # index into `Site.sensor_table`
    field_m: tuple[float, float, float, float]  # least x, least y, greatest x, greatest y


def load_layout(site: Site, seed: int | None = None) -> Layout:
    """The nodes of the site's file, or `nodes.count` of them drawn from the seed's layout stream."""
    if site.nodes.file is not None:
        return _read_layout(site, site.nodes.file)
    assert site.nodes.count is not None
    assert site.nodes.field_m is not None
    count = site.nodes.count
    shares = np.random.default_rng([site.seed if seed is None else seed, _LAYOUT_STREAM]).random((count, 2))
    ids = np.arange(1, count + 1)
    return _with_sink(
        site,
        ids,
        [str(node) for node in ids],
        np.floor(shares * site.nodes.field_m * 1e3) / 1e3,
        np.full(count, site.motion.height_m),
        np.zeros(count),
        np.zeros(count, np.int64),
    )


def write_nodes(site: Site, layout: Layout, path: Path) -> None:
    """Write the node list that `load_layout` reads back as this very layout."""
    sensors = ["", *site.sensors]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["node", "x", "y", "z", "heading_deg", "name", "sensor"])
        for i, node in enumerate(layout.ids.tolist()[1:], 1):
            name = "" if layout.names[i] == str(node) else layout.names[i]
            place = [*layout.xy_m[i].tolist(), float(layout.z_m[i]), float(layout.heading_deg[i])]
            writer.writerow([node, *place, name, sensors[layout.sensor[i]]])


def _read_layout(site: Site, path: Path) -> Layout:
    table = read_table(path, ["node", "x", "y"], ["z", "heading_deg", "name", "sensor"], MAX_NODE_FILE_BYTES)
    if not 1 <= len(table) <= MAX_NODES:
        raise InputError(f"{path}: lists {len(table):,} nodes; a site has 1 to {MAX_NODES:,}")
    labels = table.texts("node")
    ids = np.array([int(label) for label in labels])
    order = np.argsort(ids)
    names = [name or label for name, label in zip(table.texts("name"), labels, strict=True)]
    return _with_sink(
        site,
        ids[order],
        [names[i] for i in order],
        np.column_stack([table.numbers("x"), table.numbers("y")])[order],
        table.numbers("z", site.motion.height_m)[order],
        table.numbers("heading_deg", 0)[order],
        _sensor_indices(site, table)[order],
    )


def _sensor_indices(site: Site, table: Table) -> NDArray[np.int64]:
    indices = {name: index for index, name in enumerate(["", *site.sensors])}
    for row, name in enumerate(table.texts("sensor")):
        if name not in indices:
            hint = f"; {suggestion(name, site.sensors)}" if site.sensors else ""
            raise table.error(row, f"the site file has no [sensors.{name}] table{hint}")
    return np.array([indices[name] for name in table.texts("sensor")])


def _with_sink(
    site: Site,
    ids: NDArray[np.int64],
    names: list[str],
    xy_m: NDArray[np.float64],
    z_m: NDArray[np.float64],
    heading_deg: NDArray[np.float64],
    sensor: NDArray[np.int64],
) -> Layout:
    xy_m = np.vstack([site.nodes.sink_m, xy_m])
    spanned = xy_m if site.nodes.field_m is None else np.vstack([xy_m, (0, 0), site.nodes.field_m])
    (x0, y0), (x1, y1) = spanned.min(axis=0).tolist(), spanned.max(axis=0).tolist()
    return Layout(
        ids=np.insert(ids, 0, 0),
        names=["sink", *names],
        xy_m=xy_m,
        z_m=np.insert(z_m.astype(float), 0, site.motion.height_m),
        heading_deg=np.insert(heading_deg, 0, 0),
        sensor=np.insert(sensor, 0, 0),
        field_m=(x0, y0, x1, y1),
    )
