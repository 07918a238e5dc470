"""Puts a node together from the files that `swarmtrack build` wrote."""

import json

from swarmtrack_protocol.native import const

from ..settings import Settings, load
from .thrift import drop_constructors, share_names, unload_spent_modules

TYPE_CHECKING = const(0)
if TYPE_CHECKING:
    from typing import Any


def assemble(folder: str = "", version: int = 0, is_on_trial: bool = False) -> "Any":
    """The board, with its node ready to start."""
    with open(folder + "node.json") as file:
        text = file.read()
    share_names(text)
    config = json.loads(text)
    if config["format"] != 1:
        raise ValueError("node.json is of another version: flash again")
    # Wi-Fi, Bluetooth and I2S take their memory from what the heap grows into, so they come first.
    radio = part(config["radio"], config["radio_settings"])
    driver = config["driver_settings"]
    if driver:
        driver["folder"] = folder
    bus = driver and load(driver["bus"], "connect")(driver)
    config["board_settings"]["folder"] = folder
    if folder:
        config["settings"].update(folder=folder, version=version, is_on_trial=is_on_trial)
    board = part(config["board"], radio, config["board_settings"])
    board.node = part(config["role"], board, Settings(config["settings"]))
    if config["console"]:
        part(config["console"], board)
    if driver:
        board.driver = load(driver["module"], "Device")(bus, driver, board.node.on_reading)
        board.driver.node = board.node
    if unload_spent_modules(config["settings"]["scheme"], config["settings"]["sensors"]):
        drop_constructors(board.node, [])
        drop_constructors(board.driver, [])
    return board


def part(name: str, *args: object) -> "Any":
    return load(*name.split(":"))(*args)
