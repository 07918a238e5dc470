"""What the commands for boards share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..provision.owner import Owner
    from ..site import Layout, Site

NOT_ALL_CONFIRMED = 3


class Board(StrEnum):
    esp32 = "esp32"
    esp32s3 = "esp32s3"
    esp32c3 = "esp32c3"
    pycom = "pycom"


SiteFile = Annotated[str, typer.Argument(metavar="SITE", help="The site file.")]
NewKey = Annotated[
    bool, typer.Option("--new-key", help="Create the site's key file, which must not exist yet.")
]
GatewayFolder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The gateway's folder, whether it is running or not.")
]
SinkPort = Annotated[
    str | None, typer.Option("--port", metavar="PORT", help="The sink's, where no gateway is running.")
]
Whole = Annotated[bool, typer.Option("--whole", help="Send every file, whatever the boards hold.")]
Lost = Annotated[
    list[str] | None,
    typer.Option(metavar="BOARD", help="Shut out this node or tag, by id or name. May be repeated."),
]
ChangeKey = Annotated[
    bool, typer.Option("--change-key", help="Give the network a new key, as a lost node does by itself.")
]
Wait = Annotated[
    float | None,
    typer.Option(
        min=0, metavar="SECONDS", help="How long to wait for the boards. Default: while they progress."
    ),
]


def load_keys(site: "Site", create: bool) -> "tuple[bytes, Owner]":
    from ..provision.keys import add_secret, read_owner, site_key

    path = site.hardware.key_file
    key = site_key(path, create)
    if add_secret(path):
        typer.echo(f"{path} now also holds the secret that updates need. Renew your copy of it.")
    return key, read_owner(path)


def load_for_boards(site_file: str) -> "tuple[Site, Layout]":
    from ..planning.links import check_hops
    from ..site import load_layout, load_site

    site = load_site(site_file)
    layout = load_layout(site)
    check_hops(site, layout)
    return site, layout
