"""The live page's questions about the past. Each is read in a thread, from what has been committed."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from aiohttp import web

from ...site.names import tag_names
from ..events import TARGET_WENT_OUT
from ..service import Service
from ..storage import clouds, heat, moments, questions, stays
from ..storage.database import Database
from ..storage.moments import Moment
from .drawing import Message
from .view import TRAIL_PERIODS, Presence, cloud_message, stored_rows

MAX_LANES = 30
TIMELINE_STEPS = 400  # about two pixels each
MAX_EVENTS = 5000
MAX_SEARCH_CHARACTERS = 200
LATER_EVENTS = 20
_RECORDED_WITHIN_PERIODS = 2
_LARGEST_NUMBER = 1e12
_INSTANT_S = 1e-6

Query = Mapping[str, str]


class History:
    def __init__(
        self, service: Service, final_s: Callable[[], float], truth: Callable[[float], Message]
    ) -> None:
        """`final_s` gives the newest time that pages know of, and `truth` an emulation's for any time."""
        self._folder = service.folder
        self._named = list(tag_names(service.site))
        self._grid = heat.Grid.of(service.layout)
        self._latency_s = service.gateway.latency_periods * service.site.period_s
        self._final_s = final_s
        self._truth = truth

    def routes(self) -> list[web.RouteDef]:
        answers = {
            "/history": self._moment,
            "/history/time": self._time,
            "/history/log": self._log,
            "/history/timeline": self._timeline,
            "/history/visits": self._visits,
            "/history/heat": self._heat,
        }
        return [self._route(path, answer) for path, answer in answers.items()]

    def _route(self, path: str, answer: Callable[[Database, Query], Message]) -> web.RouteDef:
        def read(query: Query) -> web.Response:
            with Database.reading(self._folder) as database:
                return web.json_response(answer(database, query))

        async def handle(request: web.Request) -> web.Response:
            return await asyncio.to_thread(read, request.query)

        return web.get(path, handle)

    def _time(self, database: Database, query: Query) -> Message:
        return _asked_moment(database, query)._asdict()

    def _moment(self, database: Database, query: Query) -> Message:
        asked = _asked_moment(database, query)
        period_s = moments.period_at(database, asked.time_s)
        time_s = round(round(asked.time_s / period_s) * period_s, 3)
        stored_s, first_s = self._stored_s(database), moments.first_s(database)
        if stored_s < time_s <= self._final_s() + self._latency_s:
            time_s = stored_s  # the rest is committed within a moment
        utc_s = asked.utc_s and asked.utc_s + time_s - asked.time_s
        is_recorded = first_s is not None and first_s - period_s <= time_s <= stored_s
        if is_recorded and utc_s is not None:
            is_recorded = moments.was_recording(database, utc_s, _RECORDED_WITHIN_PERIODS * period_s)
        answer = Moment(time_s, utc_s)._asdict() | {
            "period_s": period_s,
            "is_recorded": is_recorded,
            "first": None if first_s is None else moments.at_time(database, first_s)._asdict(),
        }
        if not is_recorded:
            return answer | {"rows": [], "presence": []}
        trail_s = (time_s - TRAIL_PERIODS * period_s, time_s + _INSTANT_S)
        rows = database.rows(times_s=trail_s, with_rooms=True).fetchall()
        return (
            answer
            | self._truth(time_s)
            | {
                "rows": stored_rows(rows, self._grid.ground_floor),
                "presence": [each._asdict() for each in self._presence(database, time_s, rows)],
                "clouds": {
                    target: cloud_message(cloud) for target, cloud in clouds.at(database, time_s).items()
                },
            }
        )

    def _presence(self, database: Database, time_s: float, rows: list[Any]) -> list[Presence]:
        probabilities = {row[1]: row[-2] for row in rows if row[0] > time_s - _INSTANT_S}  # of those heard
        lasting: dict[int, list[stays.Stay]] = defaultdict(list)
        for stay in stays.at(database, time_s):
            lasting[stay.target].append(stay)
        everyone = []
        for target in {*lasting, *self._named}:
            own, is_heard = lasting[target], bool(lasting[target]) and target in probabilities
            room = next((stay for stay in own if stay.kind == "room"), None)
            last = None if own else stays.last(database, target, "site", "", time_s)
            everyone.append(
                Presence(
                    target,
                    bool(own),
                    is_heard,
                    time_s if is_heard else questions.last_seen_s(database, target, time_s),
                    room and room.name,
                    probabilities.get(target),
                    [stay.name for stay in own if stay.kind == "zone"],
                    room and room.from_s,
                    last is not None and last.ended_by == TARGET_WENT_OUT,
                )
            )
        return everyone

    def _log(self, database: Database, query: Query) -> Message:
        search = query.get("search", "")[:MAX_SEARCH_CHARACTERS]
        time_s = _number(query, "time", math.inf) + _INSTANT_S
        count = max(1, min(int(_number(query, "count")), MAX_EVENTS))
        events = questions.find_events(database, search, time_s, count + 1, is_after=False)
        later = questions.find_events(database, search, time_s, LATER_EVENTS, is_after=True)
        return {
            "events": [event._asdict() for event in events[:count]],
            "later": [event._asdict() for event in later],
            "has_more": count < min(len(events), MAX_EVENTS),
        }

    def _timeline(self, database: Database, query: Query) -> Message:
        span = self._span(database, query)
        present, chosen = questions.targets_during(database, span), _target(query)
        wanted = dict.fromkeys([*([chosen] if chosen in present else []), *self._named, *present])
        shown = set(list(wanted)[:MAX_LANES])
        lanes: dict[int, list[Message]] = {
            target: [] for target in [*self._named, *sorted(shown)] if target in shown
        }
        for stretch in questions.timeline(database, span, list(lanes), TIMELINE_STEPS):
            lanes[stretch.target].append(stretch._asdict())
        return _ends(database, span) | {
            "lanes": [{"target": target, "stays": stretches} for target, stretches in lanes.items()]
        }

    def _visits(self, database: Database, query: Query) -> Message:
        target, until_s = int(_number(query, "target")), _number(query, "time", math.inf) + _INSTANT_S
        visits = questions.visits(database, target, self._span(database, query), until_s)
        return {"target": target, "visits": [each._asdict() for each in visits]}

    def _heat(self, database: Database, query: Query) -> Message:
        span, target = self._span(database, query), _target(query)
        return _ends(database, span) | {
            "target": target,
            "cell_m": self._grid.cell_m,
            "cells": heat.cells(database, self._grid, span.from_s, span.to_s, target),
            "rooms": questions.seconds_by_room(database, span, target),
        }

    def _span(self, database: Database, query: Query) -> questions.Span:
        from_s, to_s = _number(query, "from"), _number(query, "to")
        now_s = max(self._stored_s(database), self._final_s())
        return questions.Span(from_s, max(from_s, min(to_s, now_s)), now_s)

    def _stored_s(self, database: Database) -> float:
        """Up to which the committed rows are final."""
        time_s = database.meta("progress", {}).get("time_s")
        return -math.inf if time_s is None else round(time_s - self._latency_s, 3)


def _asked_moment(database: Database, query: Query) -> Moment:
    if "utc" in query:
        return moments.at_utc(database, _number(query, "utc"))
    return moments.at_time(database, _number(query, "time"))


def _ends(database: Database, span: questions.Span) -> Message:
    ends_s = {"from": span.from_s, "to": span.to_s}
    return {end: moments.at_time(database, time_s)._asdict() for end, time_s in ends_s.items()}


def _target(query: Query) -> int | None:
    return int(_number(query, "target")) if "target" in query else None


def _number(query: Query, name: str, default: float | None = None) -> float:
    if name not in query and default is not None:
        return default
    try:
        number = float(query.get(name, ""))
    except ValueError:
        number = math.nan
    if not abs(number) < _LARGEST_NUMBER:
        raise web.HTTPBadRequest(text=f"Give ?{name}= as a number.")
    return number
