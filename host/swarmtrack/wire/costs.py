"""What the firmware's work costs on a site's boards.

costs.json gives it in pystones, with viper and as plain bytecode; `tests/benchmarks/bench_board_times.py`
writes it. Work is either the network's or the scheme's, so that a board's measured time for a packet can
scale the one, and its time for an estimate the other.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from ..plugins import is_plugin
from ..radios.processors import PROCESSORS, PYSTONES_PER_S
from ..site.model import Site

TABLE = Path(__file__).with_name("costs.json")
USUAL_SCHEME = "frugal"  # whose estimate the self-test times, and whose handlers stand for a plug-in's
# A plug-in scheme's own code is not metered. Each of these costs it about as much more as relaying a report.
PLUGIN_WORK = ("timer", "reading", "net.link:Link.open")
PLUGIN_PYSTONES = 5
# After each of these a node in battery mode plans its next span.
SLEEP_WORK = ("timer", "net.neighbours:Neighbours.hear", "schemes.frugal.member:Frugal._on_ask")
SLEEP_PYSTONES = 2


def is_scheme_work(name: str) -> bool:
    return name.startswith(("schemes.", "filters.", "models."))


@cache
def _table() -> Any:
    return json.loads(TABLE.read_text(encoding="utf-8"))


class Costs:
    def __init__(self, site: Site) -> None:
        times = site.hardware.times
        table = _table()["viper" if PROCESSORS[site.hardware.board].has_viper else "bytecode"]
        usual = table["handlers"][USUAL_SCHEME]
        self._prices: dict[str, float] = dict(table["prices"])
        self._handlers = table["handlers"].get(site.scheme, usual)
        self._plugin_pystones = PLUGIN_PYSTONES if is_plugin(site.scheme) else 0
        self._sleep_pystones = SLEEP_PYSTONES if site.radio.battery_mode else 0

        network_ms = scheme_ms = 1000 / PYSTONES_PER_S  # for a pystone
        if times.packet_ms:
            network_ms = times.packet_ms / usual["packet"]["network"]
        if times.estimate_ms:
            left_ms = times.estimate_ms - network_ms * usual["estimate"]["network"]
            scheme_ms = max(left_ms, 0) / usual["estimate"]["scheme"]
        self._network_ms, self._scheme_ms = times.scale * network_ms, times.scale * scheme_ms

    def prices_s(self) -> dict[str, float]:
        """For each kind of event, and for each method that the emulator meters."""
        prices_ms = {
            name: pystones * (self._scheme_ms if is_scheme_work(name) else self._network_ms)
            for name, pystones in self._prices.items()
        }
        for name in SLEEP_WORK:
            prices_ms[name] += self._sleep_pystones * self._network_ms
        for name in PLUGIN_WORK:
            prices_ms[name] += self._plugin_pystones * self._scheme_ms
        return {name: price_ms / 1000 for name, price_ms in prices_ms.items()}

    def handler_ms(self, name: str) -> float:
        """For one of the table's handlers: packet, relay, answer, estimate or longest."""
        pystones: dict[str, float] = self._handlers[name]
        scheme_pystones = pystones["scheme"] + self._plugin_pystones
        return pystones["network"] * self._network_ms + scheme_pystones * self._scheme_ms
