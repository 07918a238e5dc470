"""`swarmtrack set`."""

from pathlib import Path
from typing import Annotated

import typer

NOT_ALL_CONFIRMED = 3


def command(
    site: Annotated[str, typer.Argument(help="The site file that the boards were built from.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The gateway's folder, whether it is running or not.")
    ],
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SECTION.KEY=VALUE]...",
            help="Added to earlier ones. With none, shows who has confirmed.",
        ),
    ] = None,
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help="The sink's, where no gateway is running.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the site file's values first.")] = False,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for the nodes.")
    ] = 120,
) -> None:
    """Change settings over the air. Exits with 3 while some node has not confirmed."""
    from ..boards.retune import change_settings

    if not change_settings(site, changes or [], out, port, reset, wait):
        raise typer.Exit(NOT_ALL_CONFIRMED)
