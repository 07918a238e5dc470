"""`swarmtrack init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..sensors.drivers import PARTS


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new site.")],
    sensor: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(PARTS)}. A tag is one more board. Unset: tag; in a home, beacon.",
        ),
    ] = None,
    home: Annotated[
        bool, typer.Option("--home", help="Start from a house with rooms, doors and two floors.")
    ] = False,
    rooms_only: Annotated[
        bool,
        typer.Option("--rooms-only", help="Start a home that gives only each node's room, and no positions."),
    ] = False,
) -> None:
    """Start a site: a commented site file, a node list and a fresh key."""
    from ..planning.starter import create_site

    create_site(
        folder, sensor or ("beacon" if home or rooms_only else "tag"), home=home, rooms_only=rooms_only
    )
    site = shlex.quote(str(folder / "site.toml"))
    typer.echo(
        f"Wrote site.toml, nodes.csv and the private site.key in {folder}.\n"
        f"Put {'your rooms in site.toml and ' * (home or rooms_only)}your nodes' places in nodes.csv, then:\n"
        f"  swarmtrack check {site}\n"
        f"  swarmtrack emulate {site} --out run"
    )
