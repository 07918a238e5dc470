"""`swarmtrack init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..sensors.drivers import PARTS


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new site.")],
    sensor: Annotated[
        str,
        typer.Option(metavar="NAME", help=f"{', '.join(PARTS)}. A tag is one more board, and no sensor."),
    ] = "tag",
) -> None:
    """Start a site: a commented site file, a node list and a fresh key."""
    from ..planning.starter import create_site

    create_site(folder, sensor)
    site = shlex.quote(str(folder / "site.toml"))
    typer.echo(
        f"Wrote site.toml, nodes.csv and the private site.key in {folder}.\n"
        f"Put your nodes' places in nodes.csv, then:\n"
        f"  swarmtrack check {site}\n"
        f"  swarmtrack emulate {site} --out run"
    )
