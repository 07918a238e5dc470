"""`swarmtrack calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError


def command(
    source: Annotated[
        str, typer.Argument(metavar="SITE", help="A site file or a recording's scenario.toml.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the calibrated site.")] = Path("calibrated"),
    readings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In place of the site file's.")
    ] = None,
    truth: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Where the walker was: a table of places or rooms, or a GPX track."
        ),
    ] = None,
    no_truth: Annotated[bool, typer.Option("--no-truth", help="Ignore the site file's truth.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier calibration in DIR.")] = False,
) -> None:
    """Fit the sensors, and the signal strengths in each room, to a recorded walk, and write a new site."""
    from ..calibration.outputs import calibrate_into, check_folder
    from ..site import load_layout, load_recording, load_site
    from ..site.loader import site_path

    if truth and no_truth:
        raise InputError("give either --truth or --no-truth")
    if not readings and load_site(source).recording is None:
        raise InputError(
            f"{source} has no [recording] table. Name the scenario.toml that the gateway saved while "
            "tracking.stream was on, or give --readings"
        )
    changes: dict[str, object] = {}
    if readings:
        changes |= {"recording": None, "recording.readings": str(readings)}
    if truth or no_truth:
        changes["recording.truth"] = truth and str(truth)
    site = load_site(source, changes)
    check_folder(out, site, site_path(source), force)
    layout = load_layout(site)
    typer.echo(calibrate_into(site, layout, load_recording(site, layout), out).text)
