"""`swarmtrack gateway`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError


def command(
    site: Annotated[str, typer.Option(metavar="FILE", help="The site file that the boards were built from.")],
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="Folder for the database and track.csv; continued if used before."),
    ],
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SOURCE]",
            help="A port, a pyserial URL or a capture file. Without it the sink is looked for.",
        ),
    ] = None,
    http: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS:]PORT",
            help="Serve the live page. An address other than loopback needs a token in SWARMTRACK_TOKEN.",
        ),
    ] = None,
    edit: Annotated[
        bool, typer.Option("--edit", help="With --http: whoever may see the page may also set the site up.")
    ] = False,
    baud: Annotated[int, typer.Option(min=1200, help="The port's speed.")] = 115_200,
) -> None:
    """Read a sink, store its track, and serve the live page and MQTT."""
    from ..gateway.run import run_gateway
    from ..site.loader import site_path

    if edit and http is None:
        raise InputError("--edit needs --http")
    address = editing = None
    if http is not None:
        from ..gateway.page.guard import TOKEN_VARIABLE, Address

        address = Address.parse(http, os.environ.get(TOKEN_VARIABLE))
    if edit:
        from ..editing.routes import EditorPages

        editing = EditorPages(site_path(site))
    run_gateway(source, site, out, address, baud, editing)
