"""Puts a node together from the files that `swarmtrack build` wrote."""

import json

from swarmtrack_protocol.native import const

from ..settings import Settings

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def assemble() -> "Any":
    """The board, with its node ready to start."""
    with open("node.json") as file:
        config = json.load(file)
    if config["format"] != 1:
        raise ValueError("node.json is of another version: flash again")
    # The radio comes first, so that its driver gets its memory before the heap grows.
    radio = _part(config["radio"], config["radio_settings"])
    board = _part(config["board"], radio, config["board_settings"])
    board.node = _part(config["role"], board, Settings(config["settings"]))
    if config["console"]:
        board.console = _part(config["console"])
    if config["driver"]:
        board.driver = _part(config["driver"], config["driver_settings"], board.node.on_reading)
    return board


def _part(name: str, *arguments: object) -> "Any":
    module, maker = name.split(":")
    return getattr(__import__(module, None, None, (maker,)), maker)(*arguments)
