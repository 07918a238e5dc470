"""`swarmtrack edit`."""

import os
from typing import Annotated

import typer


def command(
    site: Annotated[
        str, typer.Argument(help="A site file, or a folder for site.toml. A new one starts an empty home.")
    ],
    http: Annotated[
        str,
        typer.Option(
            metavar="[ADDRESS:]PORT",
            help="Where to serve it. An address other than loopback needs a token in SWARMTRACK_TOKEN.",
        ),
    ] = "8000",
) -> None:
    """Set a site up in a browser: draw its rooms on a floor plan, place its nodes and name its tags."""
    from ..editing.routes import EditorPages, redirect
    from ..gateway.page.guard import TOKEN_VARIABLE, Address
    from ..gateway.page.server import PageServer
    from ..gateway.run import until_stopped, wait

    address = Address.parse(http, os.environ.get(TOKEN_VARIABLE))
    routes = [redirect("/"), *EditorPages(site).file_routes()]
    with until_stopped() as stop, PageServer(address, routes) as server:
        print(f"The editor is at {server.url}\nCtrl-C ends it.", flush=True)
        wait(stop)
