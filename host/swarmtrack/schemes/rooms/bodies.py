"""People as anonymous sensors see them: one lasting number each, also while a radar has dropped them.

A radar sees motion, and loses someone who sits still. So a body whose track ends is in one of three states:

- held, if it was still: it keeps its place for HOLD_S, and the next track that begins there is its own;
- gone out, if it was walking by an outer door;
- otherwise out of view, and forgotten.
"""

import math
from collections import deque
from dataclasses import dataclass, field

from ...site.building import Building
from ...site.rooms import OUTSIDE
from ...tracking.rows import Row

HOLD_S = 60.0  # an LD2450 drops a seated person for up to 45 s
STILL_S = 3.0  # a body is still if it has stayed so long
STILL_M, STILL_SIGMAS = 0.4, 2.5  # within so far of one place, and the track's own doubt
SAME_BODY_M, SAME_BODY_SIGMAS = 1.0, 3.0  # from a dropped body, within which a new track is its own
DOOR_M = 2.0  # a walker's last reading so near an outer door
AHEAD_S = 1.0  # and nearer still after so long, is on the way out


@dataclass(eq=False)
class Body:
    number: int
    row: Row
    track: int | None  # None once that has ended
    seen_s: float = 0
    recent: deque[tuple[float, Row]] = field(default_factory=deque)  # its last sightings, over STILL_S
    is_still: bool = False

    @property
    def is_seen(self) -> bool:
        return not self.row.unheard_s

    def see(self, row: Row, now_s: float) -> None:
        self.row, self.seen_s = row, now_s
        self.recent.append((now_s, row))
        while len(self.recent) > 2 and now_s - self.recent[1][0] >= STILL_S:
            self.recent.popleft()
        limit_m = STILL_M + STILL_SIGMAS * math.sqrt((row.sxx + row.syy) / 2)
        self.is_still = len(self.recent) > 1 and all(_apart_m(row, each) < limit_m for _, each in self.recent)

    def hold(self, now_s: float) -> None:
        """At the mean of its last places, which is better than the last and its chance velocity."""
        rows = [row for _, row in self.recent]
        x, y = (sum(column) / len(rows) for column in zip(*((row.x, row.y) for row in rows), strict=True))
        self.row = rows[-1]._replace(x=x, y=y, vx=0.0, vy=0.0, unheard_s=round(now_s - self.seen_s, 3))


class Bodies:
    def __init__(self, building: Building, has_positions: bool) -> None:
        self.present: list[Body] = []
        self._has_positions = has_positions
        self._count = 0
        self._outer_doors = [
            (building.room_floors[way.rooms[0]], way.ends_m[1].tolist())
            for way in building.ways
            if has_positions and way.rooms[1] == OUTSIDE and way.ends_m is not None
        ]

    def step(self, rows: list[Row], now_s: float) -> None:
        """Given the next period's anonymous tracks."""
        by_track = {row.target: row for row in rows}
        self.present = [body for body in self.present if self._follow(body, by_track, now_s)]
        followed = {body.track for body in self.present}
        for row in rows:
            if row.target not in followed and not row.unheard_s:
                body = self._found_again(row) or self._new_body(row)
                body.track = row.target
                body.see(row, now_s)

    def _follow(self, body: Body, by_track: dict[int, Row], now_s: float) -> bool:
        """Whether it still has a row."""
        row = None if body.track is None else by_track.get(body.track)
        if row is None:
            body.track = None
        if row and not row.unheard_s:
            body.see(row, now_s)
        elif body.row.gone_out:
            return False
        elif body.is_still:
            body.hold(now_s)
            return now_s - body.seen_s <= HOLD_S
        elif row:
            body.row = row
        elif self._was_leaving(last := body.recent[-1][1]):
            body.row = last._replace(room=None, gone_out=True, unheard_s=round(now_s - body.seen_s, 3))
        else:
            return False
        return True

    def _was_leaving(self, row: Row) -> bool:
        ahead = (row.x + AHEAD_S * row.vx, row.y + AHEAD_S * row.vy)
        return any(
            floor == row.floor and math.dist(ahead, door_m) < math.dist((row.x, row.y), door_m) < DOOR_M
            for floor, door_m in self._outer_doors
        )

    def _found_again(self, row: Row) -> Body | None:
        def is_near(last: Row) -> bool:
            doubt_m = math.sqrt((row.sxx + row.syy + last.sxx + last.syy) / 2)
            is_same_frame = last.floor == row.floor if self._has_positions else last.room == row.room
            return is_same_frame and _apart_m(row, last) < SAME_BODY_M + SAME_BODY_SIGMAS * doubt_m

        dropped = [body for body in self.present if body.is_still and not body.is_seen and is_near(body.row)]
        return min(dropped, key=lambda body: _apart_m(row, body.row), default=None)

    def _new_body(self, row: Row) -> Body:
        self._count += 1
        self.present.append(Body(self._count, row, row.target))
        return self.present[-1]


def _apart_m(one: Row, other: Row) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)
