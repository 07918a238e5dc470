"""`swarmtrack beacons`."""

from typing import Annotated

import typer

from ._boards import GatewayFolder, SinkPort


def command(
    site: Annotated[str, typer.Argument(help="The site file that the boards were built from.")],
    out: GatewayFolder,
    port: SinkPort = None,
    wait: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="How long to wait for nodes that have not reported."),
    ] = None,
) -> None:
    """List the Bluetooth beacons that the nodes hear, the strongest first."""
    from ..updating.beacon_list import list_beacons

    typer.echo(list_beacons(site, out, port, wait))
