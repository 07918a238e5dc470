"""Seeded small sites such as people build: few nodes, awkward layouts, and a target that turns and waits.

Places are complex numbers, in metres. Constants are chosen on `TUNING`; figures come from `REPORT`.
"""

import cmath
import json
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TUNING = range(100_000, 200_000)
REPORT = range(100_000)
PERIODS = 60  # a path ends at the first waypoint after so many
TAG = 101
# On some sites part of the stated noise lasts, in time and in place, and tags differ in power.
REAL_SHARE = 1 / 3
REAL_ERRORS = {
    "noise": {"white_sigmas": 0.7, "bias_sigmas": 0.4, "slow_sigmas": 0.4, "local_sigmas": 0.4},
    "tag_power_sigma_db": 6,
}

Table = dict[str, Any]


def _grid(draw: random.Random) -> list[complex]:
    columns, rows, step = draw.randint(2, 5), draw.randint(2, 4), draw.uniform(0.45, 0.8)
    return [step * complex(column, row) for column in range(columns) for row in range(rows)]


def _line(draw: random.Random) -> list[complex]:
    """Along a fence or a corridor: dead straight, or nearly."""
    step, wobble = draw.uniform(0.35, 0.7), draw.choice([0, 0.03])
    return [complex(step * index, draw.gauss(0, wobble)) for index in range(draw.randint(4, 9))]


def _corner(draw: random.Random) -> list[complex]:
    """Along two walls."""
    step = draw.uniform(0.35, 0.7)
    along = [complex(step * index) for index in range(draw.randint(3, 5))]
    return along + [1j * step * index for index in range(1, draw.randint(3, 5))]


def _scatter(draw: random.Random, count: int, side: float, origin: complex = 0) -> list[complex]:
    return [origin + complex(draw.uniform(0, side), draw.uniform(0, side)) for _ in range(count)]


def _clumps(draw: random.Random) -> list[complex]:
    """Where there is power: a few nodes at each of a few places."""
    step = draw.uniform(0.8, 1.4)
    origins = [0, step, step * cmath.exp(1j * draw.uniform(0.8, 2.2))][: draw.randint(2, 3)]
    return [place for origin in origins for place in _scatter(draw, draw.randint(2, 4), 0.3, origin)]


def _big_clump(draw: random.Random) -> list[complex]:
    """More nodes than a neighbour table holds, and a few farther out that it has no room for."""
    outposts = [cmath.rect(draw.uniform(0.7, 1.1), draw.uniform(0, math.tau)) for _ in range(3)]
    return _scatter(draw, 25, 0.4, -0.2 - 0.2j) + outposts


def _sparse(draw: random.Random) -> list[complex]:
    """About three nodes sense a place, so some places have one or none."""
    count = draw.randint(5, 12)
    return _scatter(draw, count, math.sqrt(count * draw.uniform(0.55, 0.9)))


# Each gives places in units of the sensors' reach.
LAYOUTS: dict[str, Callable[[random.Random], list[complex]]] = {
    "grid": _grid,
    "line": _line,
    "corner": _corner,
    "clumps": _clumps,
    "big-clump": _big_clump,
    "sparse": _sparse,
}
KINDS = ("range-bearing", "range", "bearing", "acoustic", "rssi")
MIXES = (("range", "bearing"), ("range-bearing", "range"), ("acoustic", "bearing"), ("rssi", "range"))


def _sensor(draw: random.Random, kind: str, reach_m: float, detection: float | None) -> Table:
    sensor: Table = {"kind": kind, "reach_m": reach_m}
    if detection:
        sensor["detection"] = detection
    if "range" in kind:
        sensor["range_sigma_m"] = draw.choice([0.05, 0.1, 0.3])
    if "bearing" in kind:
        sensor["bearing_sigma_deg"] = draw.choice([1.5, 3, 6])
    if kind == "acoustic":
        # At its reach a microphone hears the target a few deviations above its noise.
        sensor |= {"source": draw.choice([4, 10]) * reach_m**2, "energy_sigma": 1}
    if kind == "rssi":
        exponent, sigma_db = draw.choice([2, 2.5, 3]), draw.choice([3, 4, 6])
        sensor |= {"dbm_at_1m": -55, "path_exponent": exponent, "rssi_sigma_db": sigma_db}
    return sensor


def _path(
    draw: random.Random, nodes: list[complex], reach_m: float, speed_m_s: float, period_s: float
) -> Table:
    """Straight legs between places near the nodes, with waits, and on some sites a trip out of reach."""

    def near_a_node() -> complex:
        return draw.choice(nodes) + cmath.rect(reach_m * draw.uniform(0.1, 0.5), draw.uniform(0, math.tau))

    def out_of_reach(place: complex) -> complex:
        step = cmath.rect(reach_m / 10, draw.uniform(0, math.tau))
        while min(abs(place - node) for node in nodes) < 1.2 * reach_m:
            place += step
        return place

    leave_s = draw.choice([math.inf, math.inf, draw.uniform(0.1, 0.4) * PERIODS * period_s])
    places, waits_s, time_s, is_away = [near_a_node()], [0.0], 0.0, False
    while time_s < PERIODS * period_s or is_away:
        is_away = time_s > leave_s
        if is_away:
            leave_s = math.inf
        places.append(out_of_reach(places[-1]) if is_away else near_a_node())
        waits_s.append(period_s * draw.randint(3, 10) if is_away or draw.random() < 0.3 else 0.0)
        time_s += abs(places[-1] - places[-2]) / speed_m_s + waits_s[-1]
    return {"waypoints_m": [_pair(place) for place in places], "speed_m_s": speed_m_s, "waits_s": waits_s}


def _pair(place: complex) -> list[float]:
    return [round(place.real, 2), round(place.imag, 2)]


def _radio_range_m(places: list[complex], reach_m: float) -> int:
    """Nodes that sense one target hear each other, and the network is in one piece."""
    joined, apart, longest_m = places[:1], places[1:], 0.0
    while apart:
        gap_m, index = min((abs(a - b), index) for index, a in enumerate(apart) for b in joined)
        joined.append(apart.pop(index))
        longest_m = max(longest_m, gap_m)
    return math.ceil(max(2.5 * reach_m, 1.2 * longest_m))


@dataclass(frozen=True)
class OddSite:
    seed: int
    layout: str
    kind: str  # or "mixed"
    nodes: list[tuple[complex, str]]  # each one's place and its table among `sensors`, if any
    keys: Table  # of the site file

    def __str__(self) -> str:
        sensor = self.keys["sensor"]
        kinds = " + ".join(table["kind"] for table in [sensor, *self.keys.get("sensors", {}).values()])
        return (
            f"{self.seed}: {self.layout} of {len(self.nodes)}, {kinds}, reach {sensor['reach_m']} m, "
            f"detection {sensor.get('detection', 'unset')}, {self.keys['period_s']} s, "
            f"{self.keys['target']['speed_m_s']} m/s{', real errors' * ('faults' in self.keys)}"
        )

    def write(self, folder: Path) -> Path:
        """Writes the site file and its node list, and returns the former."""
        folder.mkdir(parents=True, exist_ok=True)
        rows = [
            f"{node},{place.real:.2f},{place.imag:.2f},{sensor}\n"
            for node, (place, sensor) in enumerate(self.nodes, 1)
        ]
        (folder / "nodes.csv").write_text("node,x,y,sensor\n" + "".join(rows))
        (folder / "site.toml").write_text(f"# {self}\n{_toml(self.keys)}")
        return folder / "site.toml"


def _toml(table: Table, prefix: str = "") -> str:
    return "".join(
        _toml(value, f"{prefix}{key}.")
        if isinstance(value, dict)
        else f"{prefix}{key} = {json.dumps(value)}\n"
        for key, value in table.items()
    )


def odd_site(seed: int) -> OddSite:
    """Any 36 consecutive seeds hold each layout with each kind of sensor, and with a mix."""
    draw = random.Random(seed)
    layout = list(LAYOUTS)[seed % len(LAYOUTS)]
    kind = (*KINDS, "mixed")[seed // len(LAYOUTS) % (len(KINDS) + 1)]
    kinds = draw.choice(MIXES) if kind == "mixed" else (kind,)
    reach_m, period_s = draw.choice([6, 10, 15, 25]), draw.choice([0.5, 1, 1, 2, 4])
    speed_m_s = draw.choice([0.7, 1.2, 1.2, 2, 3])
    detection = draw.choice([None, None, 0.8, 0.95, 1.0])
    turn = cmath.exp(1j * draw.choice([0, draw.uniform(0, math.tau)]))
    places = [reach_m * turn * place for place in LAYOUTS[layout](draw)]
    sink = draw.choice(places) + 1 + 1j
    keys: Table = {
        "period_s": period_s,
        "seed": seed,
        "nodes": {"file": "nodes.csv", "sink_m": _pair(sink)},
        "radio": {"range_m": _radio_range_m([sink, *places], reach_m)},
        "sensor": _sensor(draw, kinds[0], reach_m, detection),
        "target": _path(draw, places, reach_m, speed_m_s, period_s),
    }
    if kinds[1:]:
        keys["sensors"] = {"other": _sensor(draw, kinds[1], reach_m, detection)}
    if "rssi" in kinds or (kinds == ("range",) and draw.random() < 0.5):
        keys["target"]["tag"] = TAG
    if draw.random() < REAL_SHARE:
        keys["faults"] = REAL_ERRORS
    nodes = [(place, "other" if index % len(kinds) else "") for index, place in enumerate(places)]
    return OddSite(seed, layout, kind, nodes, keys)
