"""What `build` and `flash` share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ..site import Layout, Site


class Board(StrEnum):
    esp32 = "esp32"
    esp32s3 = "esp32s3"
    esp32c3 = "esp32c3"
    pycom = "pycom"


SiteFile = Annotated[str, typer.Argument(metavar="SITE", help="The site file.")]
NewKey = Annotated[
    bool, typer.Option("--new-key", help="Create the site's key file, which must not exist yet.")
]


def load_for_boards(site_file: str) -> "tuple[Site, Layout]":
    from ..planning.links import check_hops
    from ..site import load_layout, load_site

    site = load_site(site_file)
    layout = load_layout(site)
    check_hops(site, layout)
    return site, layout
