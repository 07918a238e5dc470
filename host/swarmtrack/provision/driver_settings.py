"""Turns `[sensor.driver]` into the constants that a board's driver, or a tag board, starts with."""

import math
from typing import Any

from swarmtrack_protocol.kinds import MAX_PAYLOAD_BYTES

from ..errors import InputError
from ..radios.profile import radio_profile
from ..schemes import find_scheme
from ..sensors.driver_table import Driver, Pin
from ..sensors.drivers import ESP32_ONLY_BUSES, PARTS
from ..sensors.sensor import Sensor
from ..site.layout import Layout
from ..site.model import Site
from ..wire.format import SensorFormat, WireFormat
from ..wire.schedule import tag_schedule
from ..wire.tag_calls import call_spread_ms
from ..wire.timing import slot_ms
from .node_settings import node_settings, site_schedule

POLL_MS = 20
LEAST_WINDOW_MS = 3 * POLL_MS
FACTOR_BITS = 14
SLOWEST_ADVERT_MS = 2600  # of phones and of beacons as they are sold; a window this long misses none
SURVEY_S = 20
SURVEY_AIR_SHARE = 0.01  # of the channel, for all nodes' surveys together
MAX_SURVEYING_TAGS = 16  # a node that tracks more by itself has no heap to spare
# Of the sink's settings: what tells of places, or of other boards.
_KEPT_FROM_TAGS = ("x", "y", "heading", "field", "area", "description", "site_id", "tag_boards")

_SMALL_CHIP_PINS: dict[str, Pin] = {"rx": 4, "tx": 5, "sck": 4, "ws": 5, "sd": 6, "adc": 4}
DEFAULT_PINS: dict[str, dict[str, Pin]] = {
    "esp32": {"rx": 32, "tx": 33, "sck": 32, "ws": 33, "sd": 34, "adc": 34},
    "esp32s3": _SMALL_CHIP_PINS,
    "esp32c3": _SMALL_CHIP_PINS,
    "pycom": {"rx": "P4", "tx": "P3", "adc": "P16"},
}
# Pins that exist and serve neither the flash nor the console.
_ESP32_OUTPUTS = [0, 2, 4, 5, *range(12, 20), 21, 22, 23, 25, 26, 27, 32, 33]
_OUTPUTS: dict[str, list[Pin]] = {
    "esp32": [*_ESP32_OUTPUTS],
    "esp32s3": [*range(19), 21, *range(33, 43), *range(45, 49)],
    "esp32c3": [*range(11)],
    "pycom": [f"P{pin}" for pin in (2, 3, 4, *range(8, 13), *range(19, 24))],
}
_INPUTS_ONLY: dict[str, list[Pin]] = {"esp32": [*range(34, 40)], "pycom": [f"P{n}" for n in range(13, 19)]}
# The second ADC is unusable while Wi-Fi is on.
_ADC_PINS: dict[str, list[Pin]] = {
    "esp32": [*range(32, 40)],
    "esp32s3": [*range(1, 11)],
    "esp32c3": [*range(5)],
    "pycom": [f"P{pin}" for pin in range(13, 21)],
}


def driver_settings(site: Site, layout: Layout, index: int, board: str) -> dict[str, Any] | None:
    """What one node's bus and driver are made with. None where the node opens no hardware."""
    if index == 0:
        return None
    number = layout.sensor[index]
    sensor, table = site.sensor_table[number], f"{site.sensor_keys[number]}.driver"
    driver = sensor.driver
    if driver is None:
        parts = ", ".join(name for name, part in PARTS.items() if sensor.kind in part.kinds)
        raise InputError(f"a board must be told its sensor: add [{table}] with a name, one of {parts}")
    part, port = driver.part, "pycom" if board == "pycom" else "esp32"
    if part.module is None:
        return None
    if port == "pycom" and part.bus in ESP32_ONLY_BUSES:
        raise InputError(f"{table}: {driver.name} runs on ESP32 boards only")
    config: dict[str, Any] = {
        "module": f"swarmtrack_firmware.drivers.{part.module}",
        "bus": f"swarmtrack_firmware.drivers.buses.{part.bus}_{port}",
        **_pins(driver, board, table),
    }
    scale = WireFormat.of(site, layout).sensors[number]
    if "addresses" in part.keys:
        config["tags"] = driver.tag_of_address
    if "baud" in part.keys:
        config |= _serial(sensor, driver, scale)
    if "window_share" in part.keys:
        config |= _window(site, driver, table)
    if part.takes_ibeacons:
        config |= _beacon(site, layout, driver, config["closes_ms"] - config["opens_ms"])
    if part.energy_per_square:
        config |= _microphone(sensor, scale, part.energy_per_square[port], float(layout.bias[index]))
    return config


def tag_settings(site: Site, layout: Layout) -> list[dict[str, Any]]:
    """The settings of each tag board."""
    if not site.tag_boards:
        return []
    sink = node_settings(site, layout)[0]
    shared = {key: value for key, value in sink.items() if key not in _KEPT_FROM_TAGS}
    shared |= {"mount": {}, "call_ms": min(slot_ms(site), site.period_ms // 2)}
    shared |= {"call_spread_ms": call_spread_ms(site)}
    plan = site_schedule(site) if site.radio.battery_mode else None
    return [
        shared | {"node": tag.id} | (tag_schedule(site, plan, tag.id) if plan else {})
        for tag in site.tag_boards
    ]


def _pins(driver: Driver, board: str, table: str) -> dict[str, Pin]:
    pins: dict[str, Pin] = {}
    for key in driver.part.keys:
        if not key.endswith("_pin"):
            continue
        given = getattr(driver, key)
        pin = DEFAULT_PINS[board][key.removesuffix("_pin")] if given is None else given
        usable = _OUTPUTS[board] + (_INPUTS_ONLY.get(board, []) if key in ("rx_pin", "sd_pin") else [])
        usable = _ADC_PINS[board] if key == "adc_pin" else usable
        if pin not in usable:
            raise InputError(f"{table}.{key}: {pin!r} cannot serve on {board}; choose from {usable}")
        if pin in pins.values():
            raise InputError(f"{table}.{key}: pin {pin} is named twice")
        pins[key] = pin
    return pins


def _serial(sensor: Sensor, driver: Driver, scale: SensorFormat) -> dict[str, int]:
    factor, shift = _factor_and_shift(driver.part.step_m * scale.steps_per_unit if sensor.has_range else 0)
    return {
        "baud": driver.baud or driver.part.baud,
        "range_factor": factor,
        "range_shift": shift,
        "bearing_sign": sensor.has_bearing * (-1 if driver.mirrored else 1),
    }


def _window(site: Site, driver: Driver, table: str) -> dict[str, int]:
    # It closes early enough for a poll to push the reading before the next period starts.
    closes_ms = site.period_ms - 2 * POLL_MS
    opens_ms = closes_ms - round(driver.window_share * site.period_ms)
    if closes_ms - opens_ms < LEAST_WINDOW_MS:
        raise InputError(
            f"{table}: {driver.name} needs a window of {LEAST_WINDOW_MS} ms; raise period_s or window_share"
        )
    return {"period_ms": site.period_ms, "opens_ms": opens_ms, "closes_ms": closes_ms}


def surveys_beacons(site: Site, driver: Driver | None) -> bool:
    if driver is None or not driver.part.takes_ibeacons:
        return False
    has_heap = find_scheme(site).streams or len(driver.addresses) <= MAX_SURVEYING_TAGS
    return has_heap or bool(driver.private_tags)


def survey_interval_s(site: Site, layout: Layout) -> float:
    """Between a node's reports of the beacons that it hears."""
    round_s = radio_profile(site).airtime_s(MAX_PAYLOAD_BYTES) * (len(layout.ids) - 1)
    return site.period_s * math.ceil(max(SURVEY_S, round_s / SURVEY_AIR_SHARE) / site.period_s)


def _beacon(site: Site, layout: Layout, driver: Driver, window_ms: int) -> dict[str, Any]:
    config: dict[str, Any] = {"has_long_scans": window_ms < SLOWEST_ADVERT_MS}
    if surveys_beacons(site, driver):
        config |= {
            "module": "swarmtrack_firmware.drivers.surveying_beacon",
            "private_tags": driver.private_tags,
            "survey_periods": round(survey_interval_s(site, layout) / site.period_s),
        }
    if driver.private_tags:
        config["bus"] = "swarmtrack_firmware.drivers.buses.bluetooth_with_keys_esp32"
    return config


def _microphone(
    sensor: Sensor, scale: SensorFormat, energy_per_square: float, background: float
) -> dict[str, int]:
    factor, shift = _factor_and_shift(energy_per_square * scale.steps_per_unit)
    at_reach = scale.level(float(sensor.level(sensor.reach_m)))
    return {"factor": factor, "shift": shift, "least_level": at_reach + scale.level(background)}


def _factor_and_shift(gain: float) -> tuple[int, int]:
    """The gain as a factor below 2**14 and a shift to the right."""
    fraction, exponent = math.frexp(gain)
    return int(fraction * (1 << FACTOR_BITS)), FACTOR_BITS - exponent
