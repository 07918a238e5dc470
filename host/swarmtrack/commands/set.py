"""`swarmtrack set`."""

from typing import Annotated

import typer

from ._boards import NOT_ALL_CONFIRMED, GatewayFolder, SinkPort, Wait


def command(
    site: Annotated[str, typer.Argument(help="The site file that the boards were built from.")],
    out: GatewayFolder,
    changes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SECTION.KEY=VALUE]...",
            help="Added to earlier ones. With none, shows who has confirmed.",
        ),
    ] = None,
    port: SinkPort = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the site file's values first.")] = False,
    wait: Wait = None,
) -> None:
    """Change settings over the air. Exits with 3 while some node has not confirmed."""
    from ..updating.retune import change_settings

    if not change_settings(site, changes or [], out, port, reset, wait):
        raise typer.Exit(NOT_ALL_CONFIRMED)
