"""The shapes of estimates, for the schemes that give them, so that a replay shows what was shown live."""

import cbor2
import numpy as np

from ...tracking.rows import Cloud
from ..core import Final
from .database import Database

_NUMBER = "<f4"


def add(database: Database, finals: list[Final]) -> None:
    rows = [
        (final.time_s, row.target, _packed(row.cloud)) for final in finals for row in final.rows if row.cloud
    ]
    database.insert("clouds", rows, "INSERT OR IGNORE")  # a restart may give a period a second time


def at(database: Database, time_s: float) -> dict[int, Cloud]:
    stored = database.connection.execute("SELECT target, shape FROM clouds WHERE time = ?", [time_s])
    return {target: _unpacked(shape) for target, shape in stored}


def _packed(cloud: Cloud) -> bytes:
    parts = (cloud.points, cloud.contour, cloud.shares, cloud.bound_m)
    return cbor2.dumps([np.array(part, _NUMBER).tobytes() for part in parts])


def _unpacked(shape: bytes) -> Cloud:
    points, contour, shares, bound_m = (np.frombuffer(part, _NUMBER) for part in cbor2.loads(shape))
    return Cloud(
        points.reshape(-1, 2).tolist(), contour.reshape(-1, 2).tolist(), shares.tolist(), bound_m.tolist()
    )
