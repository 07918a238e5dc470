"""Everything that goes on one board: its configuration, the code that this calls for, and the key."""

import functools
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from swarmtrack_protocol.update.parcel import KEYS

from ..errors import InputError
from ..provision.driver_settings import driver_settings, tag_settings
from ..provision.keys import tag_key
from ..provision.node_settings import node_settings
from ..provision.roles import role_name
from ..radios.processors import PROCESSORS
from ..radios.profile import radio_name_on, radio_profile
from ..site.layout import Layout, batteries_j
from ..site.model import Site
from ..wire.schedule import reading_ms
from . import spent
from .bundle import FIRMWARE, OWN_PACKAGES, bundle, module_name, source_of
from .compiler import Interpreter, compile_files, compile_source

PORTS = f"{FIRMWARE}.ports"
FORMAT = 1
RESTART_SILENCE_S = 60  # before a radio that hears nothing is restarted
SILENT_MEETINGS = 3  # likewise, in battery mode
LEAST_SILENCE_S = 1800  # before a board that hears nothing resets
SILENT_HEALTH_ROUNDS = 3  # likewise, where health reports are so rare
# ESP-IDF starts in its world-safe country, and MicroPython has no call that changes it.
LAST_WIFI_CHANNEL = 11

Config = dict[str, Any]  # node.json: see `swarmtrack_firmware.ports.assembly`


def on_real_radio(site: Site, board: str) -> Site:
    """The site with the radio profile that this board has, from which the nodes' timing follows."""
    radio = site.radio.model_copy(update={"profile": radio_name_on(board, site)})
    return site.model_copy(update={"radio": radio})


def describe_radio(site: Site, board: str) -> str:
    real = radio_profile(on_real_radio(site, board))
    text = f"{real.describe()}."
    if board not in radio_profile(site).boards:
        text += f' Set radio.profile = "{real.name}" so that the emulator, and every other board, use it too.'
    return text


def node_configs(
    site: Site,
    layout: Layout,
    board: str,
    only: int | Collection[int] | None = None,
    needs_drivers: bool = True,
) -> dict[int, Config]:
    """By id: the sink, the nodes and the tags, or only some. Emulated sensors need no drivers."""
    chosen = {only} if isinstance(only, int) else only
    site = on_real_radio(site, board)
    configs = {}
    full_j = batteries_j(site, layout)
    for index, settings in enumerate(node_settings(site, layout) + tag_settings(site, layout)):
        if chosen is not None and settings["node"] not in chosen:
            continue
        on_mains = index < len(layout.ids) and bool(full_j[index] == math.inf)
        is_sensing = 0 < index < len(layout.ids)
        has_driver = is_sensing and (needs_drivers or site.sensor_table[layout.sensor[index]].driver)
        driver = driver_settings(site, layout, index, board) if has_driver else None
        radio = radio_profile(site).on_board(board, driver is not None and "bluetooth" in driver["bus"])
        reading = reading_ms(site, site.sensor_table[layout.sensor[index]]) if is_sensing else 0
        # The sink must hear its gateway.
        sleeps = index > 0 and _sleeps_on(site, board) and reading < site.period_ms
        port = "sleeping" if sleeps else "pycom" if board == "pycom" else "esp32"
        sleep_settings = {"reading_ms": reading, "waking_pin": radio.waking_pin} if sleeps else {}
        if sleeps and settings["deep_sleep_ms"]:
            port = "deep_sleeping"
            sleep_settings["has_duty_cycle"] = radio_profile(site).duty_prices() is not None
        console = f"{PORTS}.console:{'on_pycom_uart' if board == 'pycom' else 'on_stdio'}"
        config = {
            "format": FORMAT,
            "role": role_name(site, "Node" if is_sensing else "Tag" if index else "Sink"),
            "settings": settings,
            "board": f"{PORTS}.{port}_board:Board",
            "board_settings": _board_settings(site, settings, is_sensing, on_mains, driver) | sleep_settings,
            "radio": f"{PORTS}.{radio.module}:Radio",
            "radio_settings": radio.settings,
            "console": None if index else console,
            "driver_settings": driver,
        }
        _check_pins(config, radio.pins)
        _check_wifi_channel(config)
        configs[settings["node"]] = config
    if not configs:
        raise InputError(f"--node {only}: the site has no such node or tag; the sink is node 0")
    return configs


def role_modules(role: str, settings: dict[str, Any]) -> Iterator[str]:
    """The role's own module, and those that it finds in its settings."""
    yield role.partition(":")[0]
    if not role.endswith("Sink"):
        yield from (sensor["model"] for sensor in settings["sensors"])
    if role.endswith("Node"):
        yield settings["scheme"]


def config_modules(config: Config) -> list[str]:
    parts = [config[part] for part in ("board", "radio", "console") if config[part]]
    driver = config["driver_settings"]
    return [
        f"{PORTS}.selftest",
        *role_modules(config["role"], config["settings"]),
        *(part.partition(":")[0] for part in parts),
        *([driver["module"], driver["bus"]] if driver else []),
    ]


def node_files(
    config: Config,
    key: bytes,
    interpreter: Interpreter,
    identity_keys: Mapping[int, bytes] = {},
    losses: Sequence[int] = (),
) -> dict[str, bytes]:
    """A board's version, by path: what an update can change. `losses` are the owner's."""
    if tag_boards := config["settings"].get("tag_boards"):
        lost_tags = [board for board in losses if board in tag_boards]
        config = config | {"settings": config["settings"] | {"lost_tags": lost_tags}}
    # A line for each key, since an update sends the lines that differ.
    settings = re.sub(r',(?="\w+":)', ",\n", json.dumps(config, separators=(",", ":")))
    scheme = config["settings"]["scheme"] if config["role"].endswith("Node") else None
    modules = _compiled(tuple(config_modules(config)), scheme, interpreter)
    if config["role"].endswith("Tag"):
        tag = config["settings"]["node"]
        key = tag_key(key, tag, losses.count(tag))
    key += b"".join(identity_keys[tag] for tag in (config["driver_settings"] or {}).get("private_tags", ()))
    return modules | {"node.json": settings.encode(), "site.key": key}


def with_lasting_files(
    files: dict[str, bytes], update_key: bytes, interpreter: Interpreter
) -> dict[str, bytes]:
    """And what only a cable changes. main.py comes last, so a board with half the files does not start."""
    main, versions = source_of(f"{FIRMWARE}.main"), source_of(f"{FIRMWARE}.boot_versions")
    assert main and versions
    return (
        files
        | compile_files({versions.name: versions}, interpreter)
        | {KEYS: update_key, "main.py": main.read_bytes()}
    )


@functools.cache
def _compiled(modules: tuple[str, ...], scheme: str | None, interpreter: Interpreter) -> dict[str, bytes]:
    sources = bundle(modules)
    files = compile_files(sources, interpreter)
    if all(name.partition(".")[0] in OWN_PACKAGES for name in modules):  # a user's code might reach anything
        text = spent.spent_source(sources, scheme)
        files[spent.PLACE.replace(".py", ".mpy")] = compile_source(
            text, module_name(spent.PLACE), interpreter
        )
    return files


def _sleeps_on(site: Site, board: str) -> bool:
    return radio_profile(site).sleeps and PROCESSORS[board].light_sleep_a is not None


def _board_settings(
    site: Site, settings: dict[str, Any], is_sensing: bool, on_mains: bool, driver: object
) -> dict[str, Any]:
    hardware = site.hardware
    battery = None
    if hardware.battery_pin is not None and not on_mains:
        battery = [
            hardware.battery_pin,
            *(round(1000 * v / hardware.battery_divider) for v in hardware.battery_v),
        ]
    silence_s = max(RESTART_SILENCE_S, SILENT_MEETINGS * settings.get("meeting_periods", 0) * site.period_s)
    return {
        "patience_ms": settings["guard_ms"] + settings["slot_ms"],
        "silence_ms": round(1000 * silence_s),
        "most_silences": math.ceil(max(LEAST_SILENCE_S, SILENT_HEALTH_ROUNDS * site.health_s) / silence_s),
        # Where tag boards call, a node with another sensor would take their calls for its own readings.
        "signal": (is_sensing and not driver)
        or bool(settings["tuning"].get("probes") and not site.tag_boards),
        "battery": battery,
    }


def _check_wifi_channel(config: Config) -> None:
    if config["radio_settings"].get("channel", 1) > LAST_WIFI_CHANNEL:
        raise InputError(
            f"hardware.channel: MicroPython cannot tell an ESP32 its country, "
            f"so everywhere it has only channels 1 to {LAST_WIFI_CHANNEL}"
        )


def _check_pins(config: Config, radio_pins: Sequence[int]) -> None:
    battery = config["board_settings"]["battery"]
    uses = [(pin, "hardware.modem_pins") for pin in radio_pins]
    uses += [
        (pin, f"driver.{key}")
        for key, pin in (config["driver_settings"] or {}).items()
        if key.endswith("_pin")
    ]
    uses += [(battery[0], "hardware.battery_pin")] if battery else []
    taken: dict[str, str] = {}
    for pin, use in uses:
        number = str(pin).removeprefix("P")
        if number in taken:
            raise InputError(f"{use}: pin {pin} already serves {taken[number]}")
        taken[number] = use
