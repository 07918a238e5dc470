"""Which track carries on an anonymous target that has gone quiet, so that one person does not count twice.

A radar drops whoever sits still, and finds them again under a new id.
"""

import math
from collections.abc import Iterable, Mapping

from ...tracking.rows import Row
from .state import Target
from .zones import deviation_m, distance_to_segment_m

GATE_SIGMAS = 3
SHIFT_M = 0.5  # how far a body's echo moves while its owner stays in one seat
TRACK_START_S = 4  # how long a target may have moved before its track's first row


def place_of(row: Row) -> tuple[float, float, float] | None:
    return (row.x, row.y, deviation_m(row.sxx, row.syy)) if row.has_place else None


def predecessor(row: Row, quiet: Mapping[int, Target]) -> int | None:
    """Of the quiet targets, the nearest one from whose place this new track can have set out."""
    candidates = []
    for number, target in quiet.items():
        if target.place and (place := place_of(row)):
            x, y, sigma_m = target.place
            walked_m = TRACK_START_S * math.hypot(row.vx, row.vy)
            apart_m = math.hypot(x - row.x, y - row.y)
            gate_m = SHIFT_M + GATE_SIGMAS * math.hypot(sigma_m, place[2])
            # Only someone who walks can have reached another room.
            may_have_come = target.room == row.room or (walked_m > SHIFT_M and target.floor == row.floor)
            if may_have_come and _from_way_here_m(row, x, y) <= gate_m:
                candidates.append((apart_m, number))
        elif target.room == row.room:
            candidates.append((math.inf, number))
    return min(candidates)[1] if candidates else None


def is_merged(target: Target, rows: Iterable[Row]) -> bool:
    """Whether a track has ended only because another one is in its very place, such as its tag's."""
    if not target.place:
        return False
    x, y, sigma_m = target.place
    return any(
        row.room == target.room and math.hypot(row.x - x, row.y - y) <= GATE_SIGMAS * sigma_m for row in rows
    )


def _from_way_here_m(row: Row, x: float, y: float) -> float:
    """How far a point is from the line along which a new track has come."""
    return distance_to_segment_m(
        x, y, (row.x, row.y), (row.x - TRACK_START_S * row.vx, row.y - TRACK_START_S * row.vy)
    )
