"""What people ask of the stored stays and events, each within a second over months of them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..events import Event
from .database import Database

_IN_SPAN = "from_time <= :to AND coalesce(to_time, :now) >= :from"
_START = "max(from_time, :from)"
_END = "min(coalesce(to_time, :now), :to)"


class Span(NamedTuple):
    from_s: float
    to_s: float
    now_s: float  # up to which a stay that has not ended is known to last

    @property
    def values(self) -> dict[str, float]:
        return {"from": self.from_s, "to": self.to_s, "now": self.now_s}


class Stretch(NamedTuple):
    """A part of a timeline."""

    target: int
    kind: str
    name: str
    from_s: float
    to_s: float


class Visits(NamedTuple):
    """Of one target to one place: the last entry, and the count and length of those in a span."""

    kind: str
    name: str
    time_s: float
    utc_s: float | None
    stays: int
    seconds: float


def targets_during(database: Database, span: Span) -> list[int]:
    """Those that came last are first."""
    query = (
        f"SELECT target FROM stays NOT INDEXED WHERE kind = 'site' AND {_IN_SPAN} "
        "GROUP BY target ORDER BY max(rowid) DESC"
    )
    return [target for (target,) in database.connection.execute(query, span.values)]


def timeline(database: Database, span: Span, targets: Sequence[int], steps: int) -> list[Stretch]:
    """Each stay that is longer than a step of the span. Of shorter ones, the longest fills its step."""
    step_s = (span.to_s - span.from_s) / steps or 1.0
    query = f"""
        SELECT target, kind, name, start, max(seconds), step FROM (
            SELECT *, iif(seconds < :step, CAST((start - :from) / :step AS INTEGER), -id) AS step FROM (
                SELECT rowid AS id, target, kind, name, {_START} AS start, {_END} - {_START} AS seconds
                FROM stays NOT INDEXED WHERE {_IN_SPAN} AND target IN ({",".join(map(str, targets))})))
        GROUP BY step, target, kind ORDER BY step < 0, start
    """
    stretches = []
    for target, kind, name, from_s, seconds, step in database.connection.execute(
        query, span.values | {"step": step_s}
    ):
        if step >= 0:
            from_s, seconds = span.from_s + step * step_s, step_s
        stretches.append(Stretch(target, kind, name, from_s, from_s + seconds))
    return stretches


def visits(database: Database, target: int, span: Span, until_s: float) -> list[Visits]:
    """For each place that it had entered by then, the latest first."""
    query = f"""
        SELECT kind, name, time, (SELECT from_utc FROM stays WHERE rowid = last), count, seconds FROM (
            SELECT kind, name, max(from_time) FILTER (WHERE from_time <= :until) AS time,
                max(rowid) FILTER (WHERE from_time <= :until) AS last, sum({_IN_SPAN}) AS count,
                total({_END} - {_START}) FILTER (WHERE {_IN_SPAN}) AS seconds
            FROM stays WHERE target = :target GROUP BY kind, name)
        WHERE last NOT NULL ORDER BY last DESC
    """
    values = span.values | {"target": target, "until": until_s}
    return [Visits(*row) for row in database.connection.execute(query, values)]


def seconds_by_room(database: Database, span: Span, target: int | None) -> list[tuple[str, float]]:
    query = (
        f"SELECT name, total({_END} - {_START}) FROM stays NOT INDEXED "
        f"WHERE kind = 'room' AND {_IN_SPAN} AND target = coalesce(:target, target) GROUP BY name"
    )
    return database.connection.execute(query, span.values | {"target": target}).fetchall()


def last_seen_s(database: Database, target: int, until_s: float) -> float | None:
    """The time of its last row, which is looked for only within its last stay."""
    query = (
        "SELECT from_time, min(coalesce(to_time, :until), :until) FROM stays "
        "WHERE target = :target AND kind = 'site' AND name = '' AND from_time <= :until "
        "ORDER BY rowid DESC LIMIT 1"
    )
    stay = database.connection.execute(query, {"target": target, "until": until_s}).fetchone()
    query = "SELECT time FROM track WHERE time BETWEEN ? AND ? AND target = ? ORDER BY time DESC LIMIT 1"
    seen_s: float | None = stay and database.value(query, *stay, target)
    return seen_s


def find_events(database: Database, search: str, time_s: float, count: int, *, is_after: bool) -> list[Event]:
    """The nearest on one side of a time that hold every word of the search, newest first."""
    patterns = [f"*{''.join(map(_any_case, word))}*" for word in search.split()]
    tests = ["coalesce(time, 0) > ?" if is_after else "coalesce(time, 0) <= ?"]
    tests += ["(text GLOB ? OR kind GLOB ?)"] * len(patterns)
    order = "ASC" if is_after else "DESC"
    query = f"SELECT * FROM events WHERE {' AND '.join(tests)} ORDER BY rowid {order} LIMIT ?"
    values = [time_s, *(pattern for pattern in patterns for _ in range(2)), count]
    events = [Event(*row) for row in database.connection.execute(query, values)]
    return events[::-1] if is_after else events


def _any_case(character: str) -> str:
    """For GLOB, since LIKE knows the cases of English letters only."""
    if character in "]^":  # which are plain only outside brackets
        return character
    forms = {form for form in (character, character.lower(), character.upper()) if len(form) == 1}
    return f"[{''.join(forms)}]"
