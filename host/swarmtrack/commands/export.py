"""`swarmtrack export`."""

import sys
import tempfile
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError

_TIME_HELP = "Seconds of track time, or a time such as 2027-01-31T08:00 (local) or 2027-01-31T08:00Z."


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    geojson = "geojson"
    gpx = "gpx"


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The gateway's folder. It may be running.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Standard output if not given.")] = None,
    format_name: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="By default the file's ending, else csv."),
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help=_TIME_HELP)] = None,
    end: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="As --from; both ends are included.")
    ] = None,
    smoothed: Annotated[bool, typer.Option("--smoothed", help="The smoothed track.")] = False,
    site: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take [map] from this site file, not the one last run.")
    ] = None,
) -> None:
    """Write a gateway's track as CSV, JSON Lines, GeoJSON or GPX."""
    from ..gateway.database import FILE_NAME, Database
    from ..gateway.export import export, parse_span
    from ..site import load_site

    spans = parse_span(start, end)
    site_map = load_site(site).map if site else None
    chosen = format_name or Format.__members__.get(out.suffix[1:].lower() if out else "", Format.csv)
    own_names = ("track.csv", "smoothed.csv", FILE_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-shm")
    if out and out.resolve() in [(folder / name).resolve() for name in own_names]:
        raise InputError(f"--out {out}: this is one of the gateway's own files")
    with Database.reading(folder) as database:
        pieces = export(database, chosen, "smoothed" if smoothed else "track", spans, site_map)
        if out is None:
            sys.stdout.writelines(pieces)
        else:
            _write_whole(out, pieces)


def _write_whole(path: Path, pieces: Iterable[str]) -> None:
    """An export that fails leaves an earlier one as it was."""
    if path.exists() and not path.is_file():
        raise InputError(f"--out {path}: this is not a file; omit --out to write to standard output")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as staging:
        partial = Path(staging, path.name)
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
        partial.replace(path)
