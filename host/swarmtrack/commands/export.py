"""`swarmtrack export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError

_TIME_HELP = "Seconds of track time, a day, or a time such as 2027-01-31T08:00 (local) or 2027-01-31T08:00Z."


class Format(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    geojson = "geojson"
    gpx = "gpx"
    movebank = "movebank"


def command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A gateway's folder, even while it runs, or an emulated run's."),
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Standard output if not given.")] = None,
    format_name: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="By default the file's ending, else csv."),
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="TIME", help=_TIME_HELP)] = None,
    end: Annotated[
        str | None,
        typer.Option("--to", metavar="TIME", help="As --from; both ends are included, a day whole."),
    ] = None,
    smoothed: Annotated[bool, typer.Option("--smoothed", help="The smoothed track.")] = False,
    events: Annotated[bool, typer.Option("--events", help="The events, in place of the track.")] = False,
    site: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Take the place on Earth and tags' names from this site file."),
    ] = None,
    time_0: Annotated[
        str | None, typer.Option("--start", metavar="TIME", help="The date of an emulated run's time 0.")
    ] = None,
) -> None:
    """Write a track or its events as CSV, JSON Lines, GeoJSON or GPX, or for Movebank."""
    from ..gateway.sources.run_folder import is_run, reading_run
    from ..gateway.storage.database import FILE_NAME, Database
    from ..gateway.storage.export import Export, parse_span, parse_time
    from ..site import load_layout, load_site
    from ..site.names import tag_names
    from ..writing import Output, unlisted

    if events and smoothed:
        raise InputError("give either --events or --smoothed")
    table = "events" if events else "smoothed" if smoothed else "track"
    spans, (_, start_utc_s) = parse_span(start, end), parse_time("--start", time_0)
    is_emulated = is_run(folder) and not (folder / FILE_NAME).exists()
    if time_0 and not (is_emulated and start_utc_s is not None):
        raise InputError(
            "--start takes a date and time, and is for an emulated run; to choose rows, use --from"
        )
    stated = load_site(site) if site else None
    site_map, names = (load_layout(stated).map, tag_names(stated)) if stated else (None, None)
    chosen = format_name or Format.__members__.get(out.suffix[1:].lower() if out else "", Format.csv)
    output = Output.file("export", out, unlisted.is_export, private=True) if out else None
    with reading_run(folder, table, start_utc_s) if is_emulated else Database.reading(folder) as database:
        export = Export(database, spans, site_map, names)
        pieces = export.events(chosen) if events else export.track(chosen, table)
        if output is None:
            sys.stdout.writelines(pieces)
            return
        with output.replacing_file() as staged, staged.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
