"""`swarmtrack flash`: one node onto one board."""

from pathlib import Path
from typing import Annotated

import typer

from ._boards import Board, NewKey, SiteFile, load_for_boards, load_keys


def command(
    site_file: SiteFile,
    node: Annotated[int, typer.Option(help="The id of a node or a tag; the sink is 0.")],
    port: Annotated[str | None, typer.Option(help="Serial port. Default: the only board plugged in.")] = None,
    board: Annotated[Board | None, typer.Option(help="The kind of board. Default: ask it.")] = None,
    image: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="First install this MicroPython image.")
    ] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Erase the whole chip before the image.")] = False,
    self_test: Annotated[
        bool, typer.Option(help="Try the radio, storage and sensor, and time the board.")
    ] = True,
    new_key: NewKey = False,
) -> None:
    """Copy a node's files to a board, verify them, test the board and start it. Safe to run again."""
    from rich.progress import Progress

    from ..boards import flash
    from ..boards.device import connect
    from ..boards.measured_times import measure_times, settle_times
    from ..boards.node_files import (
        describe_radio,
        node_configs,
        node_files,
        on_real_radio,
        with_lasting_files,
    )
    from ..errors import InputError
    from ..gateway.sources.port import find_sink
    from ..provision.identity_keys import read_identity_keys
    from ..radios.profile import radio_profile
    from ..updating.ledger import Ledger

    if erase and not image:
        raise InputError("--erase removes MicroPython too, so it needs --image")
    if image and not board:
        raise InputError("--image needs --board")
    site, layout = load_for_boards(site_file)
    if board:
        node_configs(site, layout, board.value, node)  # refuses a wrong site before the chip is touched
    identity_keys = read_identity_keys(site)
    key, owner = load_keys(site, new_key)
    update_key = owner.key_files([node], Ledger.read(site.hardware.key_file).number)[node]
    port = port or find_sink()
    if image and board:
        port = flash.wait_for_micropython(flash.install_image(port, board.value, image, erase))

    with connect(port) as device:
        kind = device.board or (board and board.value)
        if not kind:
            raise InputError(
                f"{port}: {device.machine or device.platform} is not a known board; name one with --board"
            )
        if board and kind != board:
            raise InputError(f"{port}: this board is an {kind}, not {board}")
        radio = radio_profile(on_real_radio(site, kind))
        radio.check_before_flashing()
        config = node_configs(site, layout, kind, node)[node]
        files = with_lasting_files(
            node_files(config, key, device.interpreter, identity_keys, owner.losses),
            update_key,
            device.interpreter,
        )
        library = radio.on_board(kind).library
        missing = (
            library.mip_packages if library and not device.can_import(library.module, library.name) else ()
        )
    if missing:
        flash.install_packages(port, missing)

    with connect(port) as device:
        with Progress(transient=True) as progress:
            task = progress.add_task("Copying", total=len(files))
            copied = flash.copy_files(device, files, typer.echo, lambda: progress.advance(task))
        with Ledger.editing(site.hardware.key_file) as ledger:
            ledger.note_flashed(node, kind, device.interpreter, files)
        typer.echo(f"Verified {len(files)} files, of which {copied} had to be copied.")
        if self_test:
            times = measure_times(device, site, kind, flash.self_test(device, typer.echo))
            if settle_times(times, site_file, site, kind, typer.echo):
                config = node_configs(*load_for_boards(site_file), kind, node)[node]
                files |= node_files(config, key, device.interpreter, identity_keys, owner.losses)
                flash.copy_files(device, files, typer.echo, lambda: None)
                with Ledger.editing(site.hardware.key_file) as ledger:
                    ledger.note_flashed(node, kind, device.interpreter, files)
        device.restart()
    typer.echo(f"Node {node} is starting on the {kind} at {port}. {describe_radio(site, kind)}")
