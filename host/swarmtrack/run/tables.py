"""A run's arrays as named columns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from swarmtrack_protocol.kinds import EVERYONE

from ..errors import InputError, suggestion
from ..gateway.storage.track_csv import COLUMNS
from .room_log import room_names
from .spool import Floats

if TYPE_CHECKING:
    from .result import Run

Columns = dict[str, Any]


def columns_of(run: "Run", name: str) -> Columns:
    if name not in _TABLES:
        raise InputError(f"a run has no table {name!r}; {suggestion(name, _TABLES)}")
    return _TABLES[name](run)


def _rows(track: Floats) -> Columns:
    return dict(zip(COLUMNS, track.T, strict=True)) | {"target": track[:, 1].astype(int)}


def _track(run: "Run") -> Columns:
    """With truth, also each scored row's error."""
    columns = _rows(run.track)
    if run.score is not None:
        columns["error_m"] = np.full(len(run.track), np.nan)
        columns["error_m"][run.score.row] = run.score.error_m
    return columns


def _truth(run: "Run") -> Columns:
    if (truth := run.truth) is None:
        raise InputError("this recording has no truth")
    columns: Columns = {
        "time": truth.time_s,
        "target": truth.target,
        "x": truth.xy_m[:, 0],
        "y": truth.xy_m[:, 1],
    }
    if truth.room is not None:
        columns["room"] = list(map(room_names(run.site).get, truth.room.tolist()))
    return columns


def _rooms(run: "Run") -> Columns:
    time_s, target, room = run.room_rows.rows().T
    return {"time": time_s, "target": target.astype(int), "room": list(map(room_names(run.site).get, room))}


def _readings(run: "Run") -> Columns:
    time_s, node, tag, value, bearing_deg = run.readings[:5]
    return {
        "time": time_s,
        "node": run.layout.ids[node],
        "tag": tag,
        "value": value,
        "bearing_deg": bearing_deg,
    }


def _air(run: "Run") -> Columns:
    air = run.air
    return {
        "time": air.time_s,
        "sender": air.sender,
        "to": np.where(air.to == EVERYONE, np.nan, air.to),
        "kind": np.array(air.kind_names)[air.kind],
        "bytes": air.size_bytes,
        "reach_m": air.reach_m,
        "receivers": air.receivers,
        "energy_j": air.energy_j,
    }


def _nodes(run: "Run") -> Columns:
    layout = run.layout
    return {"node": layout.ids, "label": layout.labels, "x": layout.xy_m[:, 0], "y": layout.xy_m[:, 1]}


_TABLES: dict[str, Callable[["Run"], Columns]] = {
    "track": _track,
    "smoothed": lambda run: _rows(run.smoothed_log.rows.rows()),
    "truth": _truth,
    "rooms": _rooms,
    "readings": _readings,
    "air": _air,
    "nodes": _nodes,
}
