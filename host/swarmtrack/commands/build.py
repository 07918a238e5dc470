"""`swarmtrack build`: every board's files, compiled."""

from pathlib import Path
from typing import Annotated

import typer

from ._boards import Board, NewKey, SiteFile, load_for_boards, load_keys


def command(
    site_file: SiteFile,
    board: Annotated[Board, typer.Option(help="The kind of board.")],
    out: Annotated[Path, typer.Option(help="Gets a folder node-N for the sink, each node and each tag.")],
    new_key: NewKey = False,
) -> None:
    """Write each node's files, compiled for a kind of board. They hold the site's key."""
    from ..boards.build import check_folder, write_build
    from ..boards.compiler import INTERPRETERS
    from ..boards.node_files import describe_radio, node_configs
    from ..provision.identity_keys import read_identity_keys
    from ..updating.ledger import Ledger

    site, layout = load_for_boards(site_file)
    configs = node_configs(site, layout, board.value)
    check_folder(out)
    identity_keys = read_identity_keys(site)
    key, owner = load_keys(site, new_key)
    with Ledger.editing(site.hardware.key_file) as ledger:
        builds = write_build(configs, key, INTERPRETERS[board], out, owner, ledger.number, identity_keys)
        for node, files in builds.items():
            ledger.note_built(node, board.value, INTERPRETERS[board], files)
    typer.echo(f"Built {len(configs)} {board} boards in {out}; node-0 is the sink.")
    typer.echo(describe_radio(site, board.value))
