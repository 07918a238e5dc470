"""`swarmtrack update`."""

from typing import Annotated

import typer

from ._boards import NOT_ALL_CONFIRMED, ChangeKey, GatewayFolder, Lost, SinkPort, Wait, Whole


def command(
    site: Annotated[str, typer.Argument(help="The site file, as the boards are to have it.")],
    out: GatewayFolder,
    port: SinkPort = None,
    whole: Whole = False,
    wait: Wait = None,
    lost: Lost = None,
    change_key: ChangeKey = False,
) -> None:
    """Bring a running site to this site file and this release, by radio. Exits with 3 until all have it."""
    from ..updating.remote import update_site

    if not update_site(site, out, port, whole, wait, lost or (), change_key):
        raise typer.Exit(NOT_ALL_CONFIRMED)
