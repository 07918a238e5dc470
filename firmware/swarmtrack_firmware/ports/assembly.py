"""Puts a node together from the files that `swarmtrack build` wrote."""

import json

from swarmtrack_protocol.native import const

from ..settings import Settings, load
from .thrift import drop_spent, import_sparingly, share_names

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
    settings = config["settings"]
    # Wi-Fi, Bluetooth and I2S take their memory from what the heap grows into, so they come first.
    is_sensing = config["role"].endswith("Node")  # the other roles have heap to spare
    driver = config["driver_settings"]
    if is_sensing:
        import_sparingly([config["radio"], driver and driver["bus"]])
    radio = part(config["radio"], config["radio_settings"])
    if driver:
        driver["folder"] = folder
    bus = driver and load(driver.pop("bus"), "connect")(driver)
    if is_sensing:
        scheme = None if settings["tuning"].get("stream") else settings["scheme"]
        models = [sensor["model"] for sensor in settings["sensors"]]
        import_sparingly([config["board"], config["role"], driver and driver["module"], scheme] + models)
    config["board_settings"]["folder"] = folder
    if folder:
        settings.update(folder=folder, version=version, is_on_trial=is_on_trial)
    board = part(config["board"], radio, config["board_settings"])
    board.node = part(config["role"], board, Settings(settings))
    if config["console"]:
        part(config["console"], board)
    if driver:
        board.driver = load(driver.pop("module"), "Device")(bus, driver, board.node.on_reading)
        board.driver.node = board.node
    drop_spent()
    return board


def part(name: str, *args: object) -> "Any":
    return load(*name.split(":"))(*args)
