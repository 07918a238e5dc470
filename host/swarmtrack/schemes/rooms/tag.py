"""One tag as signal strength shows it: its readings into a filter, and the filter into rows."""

import math
from typing import NamedTuple

import numpy as np

from ...site.rooms import OUTSIDE
from ...tracking.rooms import place_within, steady_room
from ...tracking.rows import Row
from ..central.mixture import Floats
from ..central.targets import COAST_PERIODS, COAST_S
from .atlas import NEAR_NODES, Atlas, Singles
from .filter import WALKING, GridFilter
from .hearing import Hearing, Turn
from .verdict import Verdict

STIRRED_CHANCE, WALKED_CHANCE = 0.5, 0.8  # of walking, above which a tag has perhaps moved, and clearly
RESTING_S = 10.0  # it is at rest when it has not stirred for so long
POOLED_S = 6.0  # then the levels of so long are filtered as one
STIRRING_TURNS, STIRRING_SIGMAS = 2, 2.0  # unless the last so many are so far from those expected
FADING_DB = 2.0  # by which they drift all the same
HIDING_S = 20.0  # a longer pause may have hidden a whole walk
MOST_BLIND_STEPS = 20  # that a pause is walked through; by then a walker may be anywhere near
OUTSIDE_ODDS = 0.2  # before the evidence, against a place indoors: "away" sets off more than a wrong room
QUIET_INTERVALS = 3  # of its usual ones, after which a tag is quiet
QUIET_OUTSIDE_ODDS = 200.0  # how much likelier a tag is to fall quiet outside than indoors
VELOCITY_S = 3.0  # over which the velocity is smoothed
WIDENING = 1.2  # of the variance; from real recordings, whose law is never quite the site's
BLUR_M = 0.7  # allowed between a tag's place and that of its bearer, beyond the filter's own doubt
BODY_TRUST = 0.8  # that the body which seems to bear a tag does
THROUGH_WALL = 0.1  # of that allowance, for a cell of another room


class Pace(NamedTuple):
    period_s: float
    step_s: float  # a whole number of periods


class Tag:
    def __init__(self, tag: int, atlas: Atlas, pace: Pace, hearing: Hearing, doubt: float) -> None:
        """`doubt` is a factor on the lasting errors."""
        now_s = hearing.heard_s
        self.tag = tag
        self.hearing = hearing
        self._atlas, self._pace = atlas, pace
        self._filter = GridFilter(atlas.sheet(hearing.loudest), atlas.stride_m, hearing.lasting_db * doubt)
        self._filtered_s = self._turn_s = now_s - pace.step_s
        self._stirred_s = self._walked_s = now_s
        self._waiting: list[Turn] = []
        self._expected: dict[int, float] = {}  # each node's level, were the tag to stay
        self._cells: Singles = self._filter.weights.sum(axis=0)  # each one's probability
        self._rooms: Floats | None = None  # and each room's, once it has been filtered
        self._verdict: Verdict | None = None
        self._row: Row | None = None
        self._row_s = self._unheard_s = 0.0  # the filter's time in that row; the time since it was heard
        self._is_quiet = self._has_left = False

    @property
    def walking(self) -> float:
        """The probability."""
        return float(self._filter.weights[WALKING].sum())

    def step(self, now_s: float) -> bool:
        """Takes the next period, once `hearing` has its readings. Whether it has a row."""
        hearing, pace = self.hearing, self._pace
        self._unheard_s, self._has_left = round(now_s - hearing.heard_s, 3), False
        if hearing.has_news and now_s - self._turn_s > pace.step_s - pace.period_s / 2:
            self._turn_s = now_s
            self._hear(hearing.take(now_s))
        coast_s = max(COAST_S, COAST_PERIODS * pace.period_s)
        if not self._is_quiet and self._unheard_s >= max(coast_s, QUIET_INTERVALS * hearing.interval_s):
            self._is_quiet = True
            self._has_left = self._has_gone_out(now_s)
        return self._has_left or (self._rooms is not None and self._unheard_s <= coast_s)

    def row(self, body: Row | None) -> Row:
        """Asked once after such a step. A `body` that bears the tag lends its place in the named room."""
        assert self._rooms is not None
        if self._row and self._has_left:
            return self._row._replace(room=None, gone_out=True, unheard_s=self._unheard_s)
        space, rooms = self._atlas.space, self._rooms
        body_room = body and (space.building.names.index(body.room) if body.room else len(rooms) - 1)
        if body:
            rooms = (1 - BODY_TRUST) * rooms
            rooms[body_room] += BODY_TRUST
        self._verdict = verdict = self._verdict or Verdict(rooms)
        before = verdict.room
        verdict.weigh(rooms, self._pace.period_s, self._filtered_s - self._walked_s)
        if self._row is None or self._row_s != self._filtered_s or verdict.room != before:
            self._row = self._with_velocity(self._summary(self._cells, verdict.room))
            self._row_s = self._filtered_s
        if body and body_room == verdict.room:
            return body._replace(target=self.tag, tagged=True, unheard_s=min(body.unheard_s, self._unheard_s))
        return self._row._replace(unheard_s=self._unheard_s) if self._unheard_s else self._row

    def density(self, row: Row, room: int) -> float:
        """Of the bearer being where a row is: for each square metre, or for its room if it has no place."""
        places = self._filter.sheet.places
        if not row.has_place:
            return float(self._cells @ (places.room == room))
        weights = np.where(places.room == room, 1, THROUGH_WALL)
        return float(self._cells @ (weights * self._nearness(row, BLUR_M)))

    def sharpened(self, row: Row) -> Row:
        """The tag's row, given also one that another kind of sensor has made of it."""
        cells = self._cells * self._nearness(row, self._atlas.space.cell_m / 2)
        if self._verdict is None or not cells.sum() > 0:
            return row
        cells /= cells.sum()
        room = steady_room(self._by_room(cells), self._verdict.room)
        return self._summary(cells, room)._replace(vx=row.vx, vy=row.vy)

    def _nearness(self, row: Row, blur_m: float) -> Floats:
        """The density of the row's Gaussian at each cell."""
        places = self._filter.sheet.places
        sxx, syy = row.sxx + blur_m**2, row.syy + blur_m**2
        determinant = sxx * syy - row.sxy**2
        dx, dy = places.xy_m[:, 0] - row.x, places.xy_m[:, 1] - row.y
        squares = (syy * dx * dx - 2 * row.sxy * dx * dy + sxx * dy * dy) / determinant
        return np.asarray(np.exp(-squares / 2) * (places.floor == row.floor) / (math.tau * determinant**0.5))

    def _hear(self, turn: Turn) -> None:
        """A tag at rest is filtered only every few seconds, which saves most of the work in a home."""
        self._waiting.append(turn)
        if turn.time_s - self._stirred_s < RESTING_S or self._is_stirring():
            turns = self._waiting
        elif turn.time_s - self._filtered_s >= POOLED_S:
            turns = [Turn.pooled(self._waiting)]
        else:
            return
        steps = len(self._waiting) // len(turns)
        self._waiting = []
        for each in turns:
            self._take_in(each, steps)

    def _is_stirring(self) -> bool:
        """Whether the last levels differ from those expected by more than chance (a chi-square test)."""
        means, fresh_db2 = Turn.pooled(self._waiting[-STIRRING_TURNS:]).means, self.hearing.fresh_db2
        squares = [
            (level - self._expected[node]) ** 2 / (fresh_db2 / readings + FADING_DB**2)
            for node, (level, readings) in means.items()
            if node in self._expected
        ]
        is_beyond = sum(squares) > len(squares) + STIRRING_SIGMAS * math.sqrt(2 * len(squares))
        return is_beyond or not squares

    def _take_in(self, turn: Turn, pooled: int) -> None:
        grid = self._filter
        if (sheet := self._atlas.sheet(self.hearing.loudest)) is not grid.sheet:
            grid.move_to(sheet)
        elapsed_s = turn.time_s - self._filtered_s
        self._predict(turn.time_s, pooled)
        nodes = [node for node in turn.means if node in sheet.row_of]
        nodes = sorted(nodes, key=turn.means.__getitem__)[-NEAR_NODES:]
        if not nodes:
            return
        silence, fresh_db2 = sheet.silence(turn.hearers), self.hearing.fresh_db2
        levels, readings = np.array([turn.means[node] for node in nodes]).T
        grid.update([sheet.row_of[node] for node in nodes], levels, fresh_db2 / readings, silence)

        walking = self.walking
        if walking > WALKED_CHANCE or elapsed_s > HIDING_S:
            self._walked_s = turn.time_s
        if walking > STIRRED_CHANCE:
            self._stirred_s = turn.time_s
        if turn.time_s - self._stirred_s >= RESTING_S - self._pace.step_s:
            self._expected = dict(zip(sheet.row_of, grid.expected_levels().tolist(), strict=True))
        cells = grid.weights.sum(axis=0)
        if silence is not None:
            cells *= silence
        cells[sheet.is_outside] *= OUTSIDE_ODDS
        self._cells = cells / cells.sum()
        self._rooms = self._by_room(self._cells)
        self._is_quiet = False

    def _predict(self, now_s: float, pooled: int = 1) -> None:
        """Through a pause step by step, as it may hide a walk. The turns that were `pooled` hid none."""
        elapsed_s = now_s - self._filtered_s
        steps = min(max(round(elapsed_s / self._pace.step_s / pooled), 1), MOST_BLIND_STEPS)
        for _ in range(steps):
            self._filter.predict(round(elapsed_s / steps, 3), now_s - self._stirred_s)
        self._filtered_s = now_s

    def _has_gone_out(self, now_s: float) -> bool:
        """Whether a tag that has just fallen quiet was on its way out."""
        is_outside = self._filter.sheet.is_outside
        if self._row is None or not is_outside.any():
            return False
        for turn in self._waiting:
            self._take_in(turn, 1)
        self._waiting, self._is_quiet = [], True
        walking = self.walking  # one who sat by the door would have been heard getting up
        self._predict(now_s)
        outside = walking * float(self._filter.weights[:, is_outside].sum())
        return QUIET_OUTSIDE_ODDS * OUTSIDE_ODDS * outside > 1 - outside

    def _by_room(self, cells: Singles | Floats) -> Floats:
        """The last is OUTSIDE."""
        count = len(self._atlas.space.building.names) + 1
        return np.bincount(self._filter.sheet.room, cells, count).astype(float)

    def _summary(self, cells: Singles | Floats, room: int) -> Row:
        """The mean place, moved into the room, and the spread about it."""
        sheet, space = self._filter.sheet, self._atlas.space
        names, rooms = space.building.names, self._by_room(cells)
        room = OUTSIDE if room == len(names) else room
        rooms **= space.certainty
        is_out = room == OUTSIDE
        floor = int(
            sheet.places.floor[sheet.is_outside.argmax()] if is_out else space.building.room_floors[room]
        )
        name, probability = None if is_out else names[room], float(rooms[room] / rooms.sum())
        row = Row.without_place(self.tag, True)._replace(
            room=name, room_probability=probability, floor=floor, gone_out=is_out
        )
        if not space.has_positions:
            return row
        x, y, xx, xy, yy = (sheet.powers_m @ cells).tolist()
        x0, y0 = sheet.origin_m.tolist()
        at_x, at_y = place_within(space.building, x0 + x, y0 + y, room)
        dx, dy, cell_m2 = at_x - x0 - x, at_y - y0 - y, space.cell_m**2 / 12
        sxx, syy = xx - x * x + dx * dx + cell_m2, yy - y * y + dy * dy + cell_m2
        sxx, sxy, syy = WIDENING * sxx, WIDENING * (xy - x * y + dx * dy), WIDENING * syy
        return row._replace(x=at_x, y=at_y, vx=0.0, vy=0.0, sxx=sxx, sxy=sxy, syy=syy)

    def _with_velocity(self, row: Row) -> Row:
        """A still tag's place also moves, as evidence comes in, so only a walker's counts."""
        last, elapsed_s = self._row, self._filtered_s - self._row_s
        if last is None or not row.has_place:
            return row
        if not elapsed_s:
            return row._replace(vx=last.vx, vy=last.vy)
        kept = math.exp(-elapsed_s / VELOCITY_S)
        gain = (1 - kept) * self.walking / elapsed_s
        return row._replace(
            vx=kept * last.vx + gain * (row.x - last.x), vy=kept * last.vy + gain * (row.y - last.y)
        )
