"""Options that `build` and `flash` share."""

from enum import StrEnum
from typing import Annotated

import typer


class Board(StrEnum):
    esp32 = "esp32"
    esp32s3 = "esp32s3"
    esp32c3 = "esp32c3"
    pycom = "pycom"


SiteFile = Annotated[str, typer.Argument(metavar="SITE", help="The site file.")]
NewKey = Annotated[
    bool, typer.Option("--new-key", help="Create the site's key file, which must not exist yet.")
]
