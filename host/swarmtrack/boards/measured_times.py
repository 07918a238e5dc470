"""A board's own times: taken from its self-test, shown beside the emulator's, and kept in the site file.

All boards of a site must agree on their timeouts. So the first board's times are saved, and later ones are
only held against them.
"""

from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InputError
from ..radios.processors import PYSTONES_PER_S
from ..site.hardware import Times
from ..site.model import Site
from ..wire.costs import USUAL_SCHEME
from ..wire.timing import BoardTimes, board_times
from .device import Device
from .node_files import PORTS, on_real_radio
from .site_edit import save_times

Measured = dict[str, float]  # by the keys of `[hardware.times]`

# What the stopwatch's two pieces of work cost, found as the emulator's table is: timed under unix
# MicroPython beside pystone (11.9 and 2.6), then multiplied by that table's 0.73 for a board.
YARDSTICK_PYSTONES = 8.7
BEACON_PYSTONES = 1.9
MUCH_SLOWER = 1.25  # boards of one kind differ by far less
SLEEP_S = 5  # the line's jitter of a millisecond is then 200 ppm
_DRIFT = "sleep_drift_ppm"
_LABELS = {
    "packet_ms": "Opening a packet, ms",
    "estimate_ms": f"An estimate of {USUAL_SCHEME}, ms",
    "wake_ms": "Waking the radio, ms",
    _DRIFT: "Drift in light sleep, ppm",
}


def measure_times(device: Device, site: Site, board: str, stopwatch: Mapping[str, int]) -> Measured:
    """The scheme is not run: the emulator's table is scaled by how long a fixed piece of work takes."""
    pystone_ms = 1000 / PYSTONES_PER_S
    slowness = stopwatch["yardstick_us"] / 1000 / (YARDSTICK_PYSTONES * pystone_ms)
    # An authentic packet costs more than the beacon: it is also checked for a replay, and handed on.
    usual_packet_ms = _emulated(_with_hardware(site, board=board, times=Times()), board).packet_ms
    packet_ms = stopwatch["beacon_us"] / 1000 + slowness * (usual_packet_ms - BEACON_PYSTONES * pystone_ms)
    # An estimate's own work is as slow as the yardstick, and its report as slow as the packet.
    pace = Times.model_construct(packet_ms=packet_ms / slowness, scale=slowness)
    measured = {
        "packet_ms": packet_ms,
        "estimate_ms": _emulated(_with_hardware(site, board=board, times=pace), board).estimate_ms,
        "wake_ms": stopwatch["wake_us"] / 1000,
    }
    if (
        site.radio.battery_mode and site.hardware.light_sleep and board == "esp32"
    ):  # the others' own USB port would go in sleep
        measured[_DRIFT] = _sleep_drift_ppm(device)
    return {key: float(f"{value:.3g}") for key, value in measured.items()}


def settle_times(measured: Measured, source: str, site: Site, board: str, say: Callable[[str], None]) -> bool:
    """Show the times, and save them if the site has none. Tells whether its file has changed."""
    emulated = _emulated(site, board)._asdict()
    say(f"{'':28}{'this board':>12}{'emulator':>12}")
    for key, value in measured.items():
        say(f"{_LABELS[key]:28}{value:12g}{round(emulated[key], 1):12g}")

    if "times" in site.hardware.model_fields_set:
        if slower := {key: value for key, value in measured.items() if value > MUCH_SLOWER * emulated[key]}:
            say(
                "This board is much slower than the site's timeouts allow for. Use another, or set "
                f"{_as_keys(slower)} in [hardware.times] and flash every board again."
            )
        return False

    # Drift follows temperature, so seconds on a desk can show that it is worse, but not that it is better.
    times = {key: value for key, value in measured.items() if key != _DRIFT or value > emulated[_DRIFT]}
    try:
        save_times(source, times)
    except InputError as error:
        say(f"Not saved: {error}. To use them, give your site [hardware.times] with {_as_keys(times)}.")
        return False
    say(
        f"Saved in {source} as [hardware.times], which its emulation and timeouts now follow. "
        "Flash again any board of this site that was flashed earlier, and restart its gateway."
    )
    return True


def _as_keys(times: Measured) -> str:
    return ", ".join(f"{key} = {value:g}" for key, value in times.items())


def _with_hardware(site: Site, **keys: Any) -> Site:
    return site.model_copy(update={"hardware": site.hardware.model_copy(update=keys)})


def _emulated(site: Site, board: str) -> BoardTimes:
    return board_times(on_real_radio(site, board).model_copy(update={"scheme": USUAL_SCHEME}))


def _sleep_drift_ppm(device: Device) -> float:
    """A board has no better clock than the one it sleeps by, so this computer's is the reference."""
    lags_s: dict[str, list[float]] = {"before": [], "after": []}
    code = f"from {PORTS}.stopwatch import mark_sleep; mark_sleep({1000 * SLEEP_S})"
    for heard_s, line in device.timed_lines(code):
        side, _, board_us = line.partition(" ")
        if side in lags_s:
            lags_s[side].append(heard_s - int(board_us) / 1e6)
    # The line only ever delays a mark, so the least lag is the truest.
    return 1e6 * abs(min(lags_s["after"]) - min(lags_s["before"])) / SLEEP_S
