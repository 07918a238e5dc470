"""The stored track as CSV, JSON Lines, GeoJSON or GPX. Rows stream through, so any span fits in memory."""

import bisect
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any, NamedTuple

from ...errors import InputError
from ...site.outputs import Map
from . import track_csv
from .database import Database, Span

Rows = Iterable[tuple[Any, ...]]

_EQUATOR_M = 6_378_137  # WGS 84
_ECCENTRICITY_2 = 6.69437999014e-3
# A track is drawn as broken where a target has no row for this many periods.
_BREAK_PERIODS = 1.5


class Place(NamedTuple):
    latitude: float
    longitude: float
    rotation_deg: float

    def locator(self) -> Callable[[float, float], tuple[float, float]]:
        """From the site's metres to longitude and latitude, by the plane that touches the Earth there."""
        turn = math.radians(self.rotation_deg)
        cos_turn, sin_turn = math.cos(turn), math.sin(turn)
        cos_lat, sin_lat = math.cos(math.radians(self.latitude)), math.sin(math.radians(self.latitude))
        normal_m = _EQUATOR_M / math.sqrt(1 - _ECCENTRICITY_2 * sin_lat**2)

        def locate(x: float, y: float) -> tuple[float, float]:
            east, north = x * cos_turn - y * sin_turn, x * sin_turn + y * cos_turn
            from_axis = normal_m * cos_lat - north * sin_lat
            from_equator = normal_m * (1 - _ECCENTRICITY_2) * sin_lat + north * cos_lat
            longitude = self.longitude + math.degrees(math.atan2(east, from_axis))
            latitude = math.degrees(
                math.atan2(from_equator, (1 - _ECCENTRICITY_2) * math.hypot(from_axis, east))
            )
            return round((longitude + 180) % 360 - 180, 8), round(latitude, 8)

        return locate


def iso_time(utc_s: float | None) -> str | None:
    if utc_s is None:
        return None
    return datetime.fromtimestamp(utc_s, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def parse_span(start: str | None, end: str | None) -> tuple[Span, Span]:
    """The span in track time and in UTC. Each end is a number of seconds, or a date and time."""
    (start_s, start_utc_s), (end_s, end_utc_s) = _parse_end("--from", start), _parse_end("--to", end)
    for first, last in ((start_s, end_s), (start_utc_s, end_utc_s)):
        if first is not None and last is not None and first > last:
            raise InputError(f"--from {start} is after --to {end}")
    # Times are shown cut to the millisecond, and a span copied from them must take in its last row.
    return (start_s, end_s), (start_utc_s, end_utc_s and end_utc_s + 1e-3)


def _parse_end(option: str, text: str | None) -> Span:
    if text is None:
        return None, None
    try:
        if math.isfinite(seconds := float(text)):
            return seconds, None
    except ValueError:
        pass
    try:
        return None, datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} {text}: write seconds of track time, or a time such as 2027-01-31T08:00 (local) "
            "or 2027-01-31T08:00Z"
        ) from None


def export(
    database: Database, format_name: str, table: str, spans: tuple[Span, Span], site_map: Map | None = None
) -> Iterator[str]:
    """The file's text, in pieces. The default `site_map` is the one last run with."""
    if format_name in ("csv", "jsonl"):
        return (_csv if format_name == "csv" else _json_lines)(database.rows(table, *spans))
    facts = site_map.model_dump() if site_map else database.meta("map")
    if facts["latitude"] is None:
        raise InputError(
            f"{format_name} needs the site's place on Earth: give latitude and longitude "
            "in the site file's [map], and name that file with --site"
        )
    place = Place(*(facts[name] for name in Place._fields))
    if format_name == "geojson":
        return _geojson(database.rows(table, *spans), place)
    return _gpx(database.rows(table, *spans, order="target, time"), place, database.periods())


def _named(row: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip(track_csv.COLUMNS, row, strict=False), utc=iso_time(row[9]))


def _csv(rows: Rows) -> Iterator[str]:
    yield f"{track_csv.HEADER},utc\n"
    for row in rows:
        yield f"{track_csv.line(row[:9])},{iso_time(row[9]) or ''}\n"


def _json_lines(rows: Rows) -> Iterator[str]:
    return (json.dumps(_named(row)) + "\n" for row in rows)


def _geojson(rows: Rows, place: Place) -> Iterator[str]:
    locate = place.locator()
    yield '{"type": "FeatureCollection", "features": ['
    for number, row in enumerate(rows):
        point = {"type": "Point", "coordinates": locate(row[2], row[3])}
        feature = {"type": "Feature", "geometry": point, "properties": _named(row)}
        yield (",\n" if number else "\n") + json.dumps(feature)
    yield "\n]}\n"


def _gpx(rows: Rows, place: Place, periods: list[tuple[float, float]]) -> Iterator[str]:
    locate = place.locator()
    changes_s = [time_s for time_s, _ in periods[1:]]
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<gpx version="1.1" creator="swarmtrack" xmlns="http://www.topografix.com/GPX/1/1">\n'
    for target, its_rows in itertools.groupby(rows, itemgetter(1)):
        yield f"<trk><name>target {target:d}</name><trkseg>\n"
        before_s = math.inf
        for time_s, _, x, y, *_, utc_s in its_rows:
            _, period_s = periods[bisect.bisect(changes_s, time_s)]
            if time_s - before_s > _BREAK_PERIODS * period_s:
                yield "</trkseg><trkseg>\n"
            before_s = time_s
            longitude, latitude = locate(x, y)
            time = "" if utc_s is None else f"<time>{iso_time(utc_s)}</time>"
            yield f'<trkpt lat="{latitude:.8f}" lon="{longitude:.8f}">{time}</trkpt>\n'
        yield "</trkseg></trk>\n"
    yield "</gpx>\n"
