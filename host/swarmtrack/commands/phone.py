"""`swarmtrack phone`."""

import getpass
import sys
from typing import Annotated

import typer


def command(
    site: Annotated[str, typer.Argument(help="The site file.")],
    tag: Annotated[int, typer.Argument(help='A tag whose address is "irk" in the site file.')],
) -> None:
    """Store the identity resolving key of a phone or watch. It is asked for, or read from a pipe."""
    from ..provision.identity_keys import check_tag, save_identity_key
    from ..site import load_site

    loaded = load_site(site)
    check_tag(loaded, tag)
    text = (
        getpass.getpass("Its key, in hexadecimal or base64: ") if sys.stdin.isatty() else sys.stdin.readline()
    )
    path = save_identity_key(loaded, tag, text)
    typer.echo(f"The key of tag {tag} is in the private {path}. Now flash or update the boards.")
