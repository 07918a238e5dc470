"""A GPX file's waypoints or track points, as the table that a CSV file of them would give."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING
from xml.parsers import expat

import numpy as np

from ..errors import InputError
from ..limits import MAX_GPX_BYTES, MAX_GPX_NAMESPACES, MAX_GPX_POINTS
from .table import Table
from .text import check_file

if TYPE_CHECKING:
    from gpxpy.gpx import GPX, GPXTrackPoint, GPXWaypoint

_POINTS = ("wpt", "rtept", "trkpt")


def is_gpx(path: Path) -> bool:
    return path.suffix.lower() == ".gpx"


def read_waypoints(path: Path) -> Table:
    """A node list, in which a waypoint's name is the node. A receiver's heights are too rough to use."""
    gpx, lines = _read(path)
    if not gpx.waypoints:
        raise InputError(f"{path}: holds no waypoints; mark one at each node, named as the node")
    rows = [(point.name or "", point.latitude, point.longitude) for point in gpx.waypoints]
    return _table(path, lines["wpt"], ("node", "latitude", "longitude"), rows)


def read_track(path: Path) -> Table:
    """A truth, with each track's name in `track`. A file without tracks may give waypoints with times."""
    gpx, lines = _read(path)
    points = [(track.name, point) for track in gpx.tracks for part in track.segments for point in part.points]
    named: list[tuple[str | None, GPXWaypoint | GPXTrackPoint]] = [*points]
    named += [] if points else [(None, point) for point in gpx.waypoints]
    rows = [
        # GPX's times are UTC, also where they do not say so.
        (time.replace(tzinfo=time.tzinfo or UTC).isoformat(), point.latitude, point.longitude, name or "")
        for name, point in named
        if (time := point.time)
    ]
    if not rows:
        raise InputError(f"{path}: holds no track with times; export the recorded track, not a route")
    all_lines = lines["trkpt" if points else "wpt"]
    timed = [line for line, (_, point) in zip(all_lines, named, strict=False) if point.time]
    return _table(path, timed, ("time", "latitude", "longitude", "track"), rows)


def _table(path: Path, lines: list[int], header: tuple[str, ...], rows: Sequence[Sequence[object]]) -> Table:
    cells = np.array([[str(cell).strip() for cell in row] for row in rows], np.dtypes.StringDType())
    return Table(path, np.array(lines[: len(rows)]), dict(zip(header, cells.T, strict=True)))


def _read(path: Path) -> tuple["GPX", dict[str, list[int]]]:
    import gpxpy.gpx

    try:
        check_file(path, MAX_GPX_BYTES)
        screen = _Screen(path)
        return gpxpy.parse(screen.text_of(path.read_bytes())), screen.lines
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise InputError(f"{path}, line {error.lineno}: not valid GPX: {problem}") from None
    except (gpxpy.gpx.GPXException, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{path}: not valid GPX: {error!s:.200}") from None


class _Screen:
    """A quick first pass. gpxpy has no limits, expands entities, and keeps no line numbers."""

    def __init__(self, path: Path) -> None:
        self.lines: dict[str, list[int]] = defaultdict(list)  # of each kind of point
        self._path = path
        self._encoding = "utf-8"
        self._root: str | None = None
        self._namespaces: list[tuple[str | None, str]] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.XmlDeclHandler = self._on_declaration
        parser.StartDoctypeDeclHandler = self._on_doctype
        parser.StartNamespaceDeclHandler = lambda prefix, uri: self._namespaces.append((prefix, uri))
        parser.StartElementHandler = self._on_element

    def text_of(self, data: bytes) -> str:
        self._parser.Parse(data, True)
        text = data.decode(self._encoding).removeprefix("\ufeff")
        # gpxpy's time grows with the square of these, and of "xmlns" outside a declaration.
        if len(set(self._namespaces)) + text.count("xmlns") - len(self._namespaces) > MAX_GPX_NAMESPACES:
            raise InputError(f"{self._path}: has more than the limit of {MAX_GPX_NAMESPACES} XML namespaces")
        return text

    def _on_declaration(self, _version: str, encoding: str | None, _standalone: int) -> None:
        self._encoding = encoding or self._encoding

    def _on_doctype(self, *_: object) -> None:
        raise self._error("GPX has no DOCTYPE, and XML entities are not read; delete the declaration")

    def _on_element(self, qualified: str, _attributes: object) -> None:
        name = qualified.rpartition(" ")[2]
        self._root = self._root or name
        if self._root != "gpx":
            raise self._error(f"not GPX, since it begins with <{name:.40}>")
        if name in _POINTS:
            self.lines[name].append(self._parser.CurrentLineNumber)
            if sum(map(len, self.lines.values())) > MAX_GPX_POINTS:
                raise self._error(f"more than the limit of {MAX_GPX_POINTS:,} points")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._path}, line {self._parser.CurrentLineNumber}: {problem}")
