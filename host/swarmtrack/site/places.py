"""Turns the places of a node list or a truth into the site's metres, however they are given.

`x` and `y` are the site's metres already, and stay as they are. Other places are projected: about `[map]`'s
point if there is one, else into `map.crs` if that is in true metres, else about the sink.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs.degrees import read_degrees
from ..inputs.table import Table
from ..limits import MAX_COORDINATE_M, MAX_FROM_ANCHOR_M
from .earth import (
    MAX_SCALE_ERROR,
    Floats,
    Frame,
    Grid,
    Local,
    anchored_by,
    describe_place,
    distances_m,
    frame_of,
    grid_of,
    middle_deg,
)
from .model import Site
from .outputs import Map

METRES, DEGREES, PROJECTED = ("x", "y"), ("latitude", "longitude"), ("easting", "northing")
_BEFORE = r"(?:(?:gps|location|node|decimal|wgs_?84)_?)?"
_AFTER = r"(?:_?(?:°|deg|degrees?|decimal|dd|ddm|dms|wgs_?84|[nsewxy]))*"
SYNONYMS: dict[str, tuple[str, ...]] = {
    "latitude": (f"{_BEFORE}lat(?:itude)?{_AFTER}",),
    "longitude": (f"{_BEFORE}(?:longitude|long?|lng){_AFTER}",),
    "easting": (r"(?:utm_?)?east(?:ing)?(?:_m|_ft)?", r"utm_?[ex]|[ex]_utm"),
    "northing": (r"(?:utm_?)?north(?:ing)?(?:_m|_ft)?", r"utm_?[ny]|[ny]_utm"),
}
_GPS_ERROR_M = 10  # of a handheld receiver: two surveys of a place may differ by this
_DECIMALS = 3  # of a metre, so that the same list gives the same site with any build of PROJ
_NO_SINK = 'name one of its rows "sink", or give nodes.sink_deg = [latitude, longitude]'


def place_nodes(site: Site, table: Table) -> tuple[Site, Table]:
    """The same site and list with `x`, `y` and `sink_m`, and a `[map]` that says where those are."""
    grid = grid_of(site.map.crs) if site.map.crs else None
    if not len(table):
        return site, table
    if _gives(table, METRES) and grid:
        places_deg = _from_grid(grid, table, METRES)
        if grid.is_true_at(middle_deg(places_deg)):
            return _with_sink(site, table, _on_grid(site.map))
    elif _gives(table, METRES) and not _are_the_degrees(table):
        return _with_sink(site, table, _map_of_metres(site, table))
    elif _gives(table, PROJECTED) and grid:
        places_deg = _from_grid(grid, table, PROJECTED)
    elif _gives(table, DEGREES):
        places_deg = _degrees(table)
    elif _gives(table, PROJECTED):
        raise InputError(f'{table.path}: easting and northing need their system, as map.crs = "UTM 33 north"')
    else:
        return site, table
    return _projected(site, table, places_deg, grid)


def place_truth(site_map: Map, nodes_m: Floats, table: Table) -> Table:
    """The same truth with `x` and `y`. `site_map` is a `Layout`'s."""
    if _gives(table, METRES) or not _gives(table, DEGREES):
        return table
    frame = checked_frame(site_map, nodes_m, f"{table.path}: a truth in latitude and longitude")
    places_deg = _degrees(table)
    _refuse_far(table, places_deg, middle_deg(frame.to_earth(nodes_m)), "the nodes")
    return _with_metres(table, frame.to_site(places_deg))


def checked_frame(site_map: Map, xy_m: Floats, need: str) -> Frame:
    """The frame for these points of the site, or the reason why there is none for this need."""
    frame = frame_of(site_map)
    if frame is None:
        raise InputError(
            f"{need} needs the site's place on Earth: give [map] or the nodes a latitude and longitude"
        )
    if not site_map.crs and (far_m := _farthest_m(site_map, xy_m)) > MAX_FROM_ANCHOR_M:
        raise InputError(
            f"{need} needs the site's place on Earth, but x and y are {far_m / 1000:,.0f} km from [map]'s "
            'latitude and longitude. If they are projected, name their system, as map.crs = "UTM 33 north"'
        )
    return frame


def _projected(site: Site, table: Table, places_deg: Floats, grid: Grid | None) -> tuple[Site, Table]:
    among_deg = middle_deg(places_deg)
    _refuse_far(table, places_deg, among_deg, "most of the others")
    is_sink = np.array([label.casefold() == "sink" or not label.strip("0") for label in table.labels("node")])
    is_sink &= table.texts("node") != ""
    for row in np.flatnonzero(is_sink)[1:]:
        raise table.error(row, "this is a second sink, and a site has one")
    sink_deg = site.nodes.sink_deg or (places_deg[is_sink][0] if is_sink.any() else None)

    site_map = site.map.model_copy(update={"crs": None})
    if site_map.latitude is not None:
        anchor_deg = np.array([site_map.latitude, site_map.longitude], float)
        _refuse_far(table, places_deg, anchor_deg, "[map]'s latitude and longitude")
    elif grid and grid.is_true_at(among_deg):
        _refuse_outside(grid, table, places_deg, places_deg[:, ::-1])
        site_map = _on_grid(site.map)
    else:
        if sink_deg is None and grid and site.nodes.sink_m:
            sink_deg = grid.to_earth(np.array([site.nodes.sink_m]))[0]
        if sink_deg is None:
            raise InputError(
                f"{table.path}: where on Earth is the sink? Either {_NO_SINK}. "
                "nodes.sink_m counts from [map]'s latitude and longitude, which are not given"
            )
        latitude, longitude = map(float, sink_deg)
        at_m = (0, 0) if grid else site.nodes.sink_m or (0, 0)
        site_map = site_map.model_copy(update={"latitude": latitude, "longitude": longitude, "at_m": at_m})
    frame = frame_of(site_map)
    assert frame is not None
    if sink_deg is None:
        if site.nodes.sink_m is None:
            raise InputError(f"{table.path}: where is the sink? Either {_NO_SINK}")
        sink_at_deg = frame.to_earth(np.array([site.nodes.sink_m], float))[0]
        _refuse_far(table, places_deg, sink_at_deg, "nodes.sink_m")
    else:
        _refuse_far(table, places_deg, np.array(sink_deg, float), "the sink")
    return _with_sink(
        site, _with_metres(table, frame.to_site(places_deg)).select(~is_sink), site_map, sink_deg
    )


def _with_sink(site: Site, table: Table, site_map: Map, sink_deg: Any = None) -> tuple[Site, Table]:
    sink_m, sink_deg = site.nodes.sink_m, site.nodes.sink_deg if sink_deg is None else sink_deg
    if sink_deg is not None:
        frame = checked_frame(site_map, _numbers(table, METRES), "nodes.sink_deg")
        places_deg = frame.to_earth(_numbers(table, METRES))
        _refuse_far(table, places_deg, np.array(sink_deg, float), "nodes.sink_deg")
        sink_m = tuple((frame.to_site(np.array([sink_deg], float))[0].round(_DECIMALS) + 0.0).tolist())
    if sink_m is None:
        raise InputError(f"nodes.sink_m: is missing from the site file, and {table.path} gives x and y")
    nodes = site.nodes.model_copy(update={"sink_m": sink_m, "sink_deg": None})
    return site.model_copy(update={"nodes": nodes, "map": site_map}), table


def _map_of_metres(site: Site, table: Table) -> Map:
    """A list with both kinds of place shows where its metres are. Only a `[map]` that agrees is better."""
    if not _gives(table, DEGREES):
        return site.map
    both = table.select((table.texts("latitude") != "") & (table.texts("longitude") != ""))
    xy_m = _numbers(both, METRES)
    try:
        places_deg = _degrees(both)
    except InputError as error:
        table.warn(0, f"latitude and longitude are not used, since x and y are given and {error}")
        return site.map
    if not len(xy_m) or (span_m := np.ptp(xy_m, axis=0).max()) <= _GPS_ERROR_M:
        return site.map  # too near each other to show where north is
    tolerance_m = _GPS_ERROR_M + MAX_SCALE_ERROR * span_m

    def misses_m(site_map: Map) -> Floats:
        return np.asarray(np.hypot(*(Local(site_map).to_site(places_deg) - xy_m).T))

    is_stated = site.map.latitude is not None
    if is_stated and np.median(misses_m(site.map)) <= tolerance_m:
        return site.map
    fitted = anchored_by(xy_m, places_deg)
    if (missed_m := misses_m(fitted)).max() > 2 * tolerance_m:
        both.warn(
            missed_m.argmax(),
            f"latitude and longitude are not used, since they are {missed_m.max():,.0f} m from where x and y "
            "would put this node; is one mistyped, are two columns swapped, or are x and y not metres?",
        )
        return site.map
    if is_stated:
        both.warn(0, "latitude and longitude disagree with [map], so they place the site and it does not")
    return site.map.model_copy(update=fitted.model_dump(exclude_unset=True))


def _from_grid(grid: Grid, table: Table, columns: tuple[str, str]) -> Floats:
    coordinates = _numbers(table, columns)
    places_deg = grid.to_earth(coordinates)
    _refuse_outside(grid, table, places_deg, grid.to_earth(coordinates[:, ::-1]))
    if all((table.texts(column) != "").all() for column in DEGREES):
        stated_deg = middle_deg(_degrees(table))
        if distances_m(stated_deg, places_deg).min() > MAX_FROM_ANCHOR_M:
            raise InputError(
                f"{table.path}: in {grid.name} the nodes are at {describe_place(places_deg[0])}, but their "
                f"latitude and longitude say {describe_place(stated_deg)}; is map.crs the wrong zone?"
            )
    return places_deg


def _refuse_outside(grid: Grid, table: Table, places_deg: Floats, swapped_deg: Floats) -> None:
    for row in np.flatnonzero(~grid.covers(places_deg))[:1]:
        cause = (
            "are its two columns swapped" if grid.covers(swapped_deg)[row] else "is map.crs the wrong zone"
        )
        raise table.error(row, f"this place is outside the region of {grid.name}; {cause}?")


def _refuse_far(table: Table, places_deg: Floats, near_deg: Floats, what: str) -> None:
    away_m = distances_m(near_deg, places_deg)
    for row in np.flatnonzero(~(away_m <= MAX_FROM_ANCHOR_M))[:1]:
        cause = "is a sign, a digit or the zone wrong"
        if distances_m(near_deg, places_deg[row : row + 1, ::-1])[0] <= MAX_FROM_ANCHOR_M:
            cause = "are latitude and longitude swapped"
        raise table.error(
            row,
            f"{describe_place(places_deg[row])} is {away_m[row] / 1000:,.0f} km from {what}, at "
            f"{describe_place(near_deg)}, and the limit is {MAX_FROM_ANCHOR_M // 1000} km; {cause}?",
        )


def _are_the_degrees(table: Table) -> bool:
    """A GIS repeats longitude and latitude as X and Y."""
    return _gives(table, DEGREES) and all(
        metres.startswith(degrees.partition(".")[0] + ".")
        for axis, column in zip(METRES, DEGREES[::-1], strict=True)
        for metres, degrees in zip(table.texts(axis).tolist(), table.texts(column).tolist(), strict=True)
    )


def _farthest_m(site_map: Map, xy_m: Floats) -> float:
    return float(np.hypot(*(xy_m - site_map.at_m).T).max(initial=0))


def _on_grid(site_map: Map) -> Map:
    return site_map.model_copy(
        update={"latitude": None, "longitude": None, "at_m": (0, 0), "rotation_deg": 0}
    )


def _gives(table: Table, columns: tuple[str, str]) -> bool:
    return all(column in table.columns for column in columns) and bool((table.texts(columns[0]) != "").any())


def _numbers(table: Table, columns: tuple[str, str]) -> Floats:
    return np.column_stack([table.numbers(column, limit=MAX_COORDINATE_M) for column in columns])


def _degrees(table: Table) -> Floats:
    return np.column_stack([read_degrees(table, column) for column in DEGREES])


def _with_metres(table: Table, xy_m: Floats) -> Table:
    texts = (xy_m.round(_DECIMALS) + 0.0).T.astype(np.dtypes.StringDType())
    return replace(table, columns=table.columns | dict(zip(METRES, texts, strict=True)))
