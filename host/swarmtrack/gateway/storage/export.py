"""The stored track and events in other programs' formats. Rows stream through, so any span fits in memory."""

import bisect
import itertools
import json
import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from ...errors import InputError
from ...inputs.table import as_text, csv_lines
from ...site.earth import Frame, frame_of
from ...site.names import target_name
from ...site.outputs import Map
from ...site.places import checked_frame
from . import track_csv
from .database import Database, Span

Record = dict[str, Any]  # one exported row, by column

_EVENT_COLUMNS = ("time", "utc", "kind", "target", "name", "node", "zone", "room", "text")
# From the Movebank Attribute Dictionary, as Movebank's own files head them.
_MOVEBANK_COLUMNS = (
    "timestamp",
    "location-long",
    "location-lat",
    "location-error-numerical",
    "location-error-percentile",
    "sensor-type",
    "tag-local-identifier",
    "individual-local-identifier",
)
_ERROR_PERCENTILE = 95
_ERROR_CHI2 = -2 * math.log(1 - _ERROR_PERCENTILE / 100)
_DEGREE_DECIMALS = 8  # a millimetre
_CHUNK_ROWS = 4096  # projected at once
_SHOWN_S = 1e-3  # times are shown cut to this
# A track is drawn as broken where a target has no row for this many periods.
_BREAK_PERIODS = 1.5
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_log = logging.getLogger(__name__)


def iso_time(utc_s: float | None) -> str | None:
    if utc_s is None:
        return None
    return datetime.fromtimestamp(utc_s, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def parse_span(start: str | None, end: str | None) -> tuple[Span, Span]:
    """The span in track time and in UTC. Each end is a number of seconds, a day, or a date and time."""
    (start_s, start_utc_s), (end_s, end_utc_s) = parse_time("--from", start), parse_time("--to", end)
    if end is not None and end_utc_s is not None:
        if _DAY.fullmatch(end.strip()):
            # By the calendar, since a day on which the clocks change is not 24 hours long.
            last = datetime.fromisoformat(end.strip()) + timedelta(days=1, microseconds=-1)
            end_utc_s = last.timestamp()
        else:
            end_utc_s += _SHOWN_S  # so that a span copied from an export takes in its last row
    for first, final in ((start_s, end_s), (start_utc_s, end_utc_s)):
        if first is not None and final is not None and first > final:
            raise InputError(f"--from {start} is after --to {end}")
    return (start_s, end_s), (start_utc_s, end_utc_s)


def parse_time(option: str, text: str | None) -> Span:
    """As track time or as UTC, whichever it is."""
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
            f"{option} {text}: write seconds of track time, a day such as 2027-01-31, or a time such as "
            "2027-01-31T08:00 (local) or 2027-01-31T08:00Z"
        ) from None


class Export:
    """Each method gives a file's text in pieces, and refuses before the first."""

    def __init__(
        self,
        database: Database,
        spans: tuple[Span, Span],
        site_map: Map | None = None,
        names: Mapping[int, str] | None = None,
    ) -> None:
        """`site_map` and the tags' `names` are by default those last run with."""
        self._database = database
        self._spans = spans
        self._map = site_map or Map(**database.meta("map", {}))
        self._names = database.tag_names() if names is None else names
        # How a replayed recording writes its tags, where that is not as their numbers.
        self._labels = {int(tag): label for tag, label in database.meta("tag_labels", {}).items()}

    def track(self, format_name: str, table: str = "track") -> Iterator[str]:
        if format_name in ("csv", "jsonl"):
            frame = self._frame_if_any(table)
            records = self._records(table, frame, with_placeless=True)
            return _json_lines(records) if format_name == "jsonl" else _csv(self._columns(frame), records)
        frame = self._frame(table, format_name)
        if format_name == "gpx":
            return self._gpx(self._records(table, frame, order="target, time"))
        return (_geojson if format_name == "geojson" else _movebank)(self._records(table, frame))

    def events(self, format_name: str) -> Iterator[str]:
        if format_name not in ("csv", "jsonl"):
            raise InputError(f"--events are written as csv or jsonl, not as {format_name}")
        rows = (
            (
                *(event.time_s, iso_time(event.utc_s), event.kind, *self._identity(event.target)),
                *(event.node, event.zone, event.room, event.text),
            )
            for event in self._database.events(*self._spans)
        )
        if format_name == "jsonl":
            return _json_lines(dict(zip(_EVENT_COLUMNS, row, strict=True)) for row in rows)
        return csv_lines(_EVENT_COLUMNS, (map(_cell, row) for row in rows))

    def _frame(self, table: str, need: str) -> Frame:
        first = self._database.rows(table).fetchmany(1)
        return checked_frame(self._map, np.array([row[2:4] for row in first]).reshape(-1, 2), need)

    def _frame_if_any(self, table: str) -> Frame | None:
        try:
            return frame_of(self._map) and self._frame(table, "a column of latitude")
        except InputError as error:
            _log.warning("Warning: %s", error)
            return None

    def _columns(self, frame: Frame | None) -> list[str]:
        """Only those that the site can fill."""
        has_rooms = self._database.check_version() > 2 and self._database.value("SELECT 1 FROM rooms LIMIT 1")
        return [
            *track_csv.COLUMNS,
            "utc",
            *["latitude", "longitude"] * bool(frame),
            *["name"] * bool(self._names or self._labels),
            *["room"] * bool(has_rooms),
        ]

    def _identity(self, target: int | None) -> tuple[int | str | None, str | None]:
        """The columns `target` and `name`."""
        if target is None:
            return None, None
        return self._labels.get(target, target), self._names.get(target, self._labels.get(target))

    def _records(
        self, table: str, frame: Frame | None, order: str = "time", *, with_placeless: bool = False
    ) -> Iterator[Record]:
        columns = self._columns(frame)
        cursor = self._database.rows(table, *self._spans, order=order, with_rooms=True)
        while rows := cursor.fetchmany(_CHUNK_ROWS):
            xy_m = np.array([row[2:4] for row in rows], float)
            places_deg = frame.to_earth(xy_m).round(_DEGREE_DECIMALS) if frame else xy_m
            for row, place_deg in zip(rows, places_deg.tolist(), strict=True):
                time_s, number, *state, utc_s, room, _, _ = row
                if state[0] is None and not with_placeless:
                    continue
                target, name = self._identity(number)
                values = [time_s, target, *state, iso_time(utc_s)]
                if frame:
                    values += [None, None] if state[0] is None else place_deg
                values += [value for column, value in (("name", name), ("room", room)) if column in columns]
                yield dict(zip(columns, values, strict=True))

    def _gpx(self, records: Iterable[Record]) -> Iterator[str]:
        periods = self._database.periods()
        changes_s = [time_s for time_s, _ in periods[1:]]
        yield '<?xml version="1.0" encoding="UTF-8"?>\n'
        yield '<gpx version="1.1" creator="swarmtrack" xmlns="http://www.topografix.com/GPX/1/1">\n'
        for target, its_records in itertools.groupby(records, itemgetter("target")):
            name = target if isinstance(target, str) else target_name(self._names, target)
            yield f"<trk><name>{escape(_NOT_IN_XML.sub(' ', name))}</name><trkseg>\n"
            before_s = math.inf
            for record in its_records:
                _, period_s = periods[bisect.bisect(changes_s, record["time"])]
                if record["time"] - before_s > _BREAK_PERIODS * period_s:
                    yield "</trkseg><trkseg>\n"
                before_s = record["time"]
                time = f"<time>{record['utc']}</time>" if record["utc"] else ""
                yield '<trkpt lat="{latitude:.8f}" lon="{longitude:.8f}">{}</trkpt>\n'.format(time, **record)
            yield "</trkseg></trk>\n"
        yield "</gpx>\n"


def _cell(value: object) -> object:
    return as_text(value) if isinstance(value, str) else value


def _csv(columns: list[str], records: Iterable[Record]) -> Iterator[str]:
    """With the digits of track.csv."""
    formats = dict(zip(track_csv.COLUMNS, track_csv.FORMATS, strict=True))
    formats |= dict.fromkeys(("latitude", "longitude"), f"%.{_DEGREE_DECIMALS}f")
    rows = (
        [
            formats[column] % value if isinstance(value, int | float) else _cell(value)
            for column, value in record.items()
        ]
        for record in records
    )
    return csv_lines(columns, rows)


def _json_lines(records: Iterable[Record]) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in records)


def _geojson(records: Iterable[Record]) -> Iterator[str]:
    yield '{"type": "FeatureCollection", "features": ['
    for number, record in enumerate(records):
        point = {"type": "Point", "coordinates": [record.pop("longitude"), record.pop("latitude")]}
        feature = {"type": "Feature", "geometry": point, "properties": record}
        yield (",\n" if number else "\n") + json.dumps(feature)
    yield "\n]}\n"


def _movebank(records: Iterable[Record]) -> Iterator[str]:
    def rows() -> Iterator[tuple[object, ...]]:
        undated = 0
        for record in records:
            if record["utc"] is None:
                undated += 1
                continue
            sxx, sxy, syy = record["sxx"], record["sxy"], record["syy"]
            longest_m2 = (sxx + syy) / 2 + math.hypot((sxx - syy) / 2, sxy)
            yield (
                record["utc"].replace("T", " ").removesuffix("Z"),
                f"{record['longitude']:.8f}",
                f"{record['latitude']:.8f}",
                f"{math.sqrt(_ERROR_CHI2 * longest_m2):.2f}",
                _ERROR_PERCENTILE,
                "radio-transmitter",
                _cell(record["target"]),
                _cell(record.get("name") or record["target"]),
            )
        if undated:
            _log.warning("Warning: %d rows have no date, which Movebank needs, and are left out", undated)

    return csv_lines(_MOVEBANK_COLUMNS, rows())
