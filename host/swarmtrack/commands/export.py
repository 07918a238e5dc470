"""`swarmtrack export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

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
    from ..gateway.storage.database import Database
    from ..gateway.storage.export import export, parse_span
    from ..site import load_site
    from ..writing import Output, unlisted

    spans = parse_span(start, end)
    site_map = load_site(site).map if site else None
    chosen = format_name or Format.__members__.get(out.suffix[1:].lower() if out else "", Format.csv)
    output = Output.file("export", out, unlisted.is_export, private=True) if out else None
    with Database.reading(folder) as database:
        pieces = export(database, chosen, "smoothed" if smoothed else "track", spans, site_map)
        if output is None:
            sys.stdout.writelines(pieces)
            return
        with output.replacing_file() as staged, staged.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
