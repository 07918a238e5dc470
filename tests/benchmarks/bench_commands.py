"""Each command, and the Python API, on small and large sites that nothing was tuned on.

Arguments: kinds of site. It times the plain install, unless SWARMTRACK_NUMBA is set.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import tomli_w

from tests.benchmarks.bench_startup import SWARMTRACK
from tests.benchmarks.harness import process


def open_site(folder, nodes, tags, duration_s):
    side_m = round(9 * nodes**0.5)
    return {
        "nodes": {"count": nodes, "field_m": [side_m, side_m], "sink_m": [side_m / 2, side_m / 2]},
        "radio": {"range_m": 25, "profile": "espnow"},
        "sensor": {"kind": "range-bearing", "reach_m": 20, "range_sigma_m": 0.2, "bearing_sigma_deg": 5}
        | {"driver": {"name": "makerfabs-uwb"}},
        "motion": {"noise_m2_s3": 0.05, "max_speed_m_s": 3},
        "map": {"latitude": 52, "longitude": 5},
        "target": {"count": tags, "tag": 1, "duration_s": duration_s},
    }


def building(folder, rooms, tags, duration_s):
    origins_m = [(5 * (room % 10), 3 * (room // 10)) for room in range(rooms)]
    write_nodes(folder, "x,y", [(x + 1, y + 2) for x, y in origins_m])
    addresses = {str(tag): f"C3:00:00:12:34:{tag:02X}" for tag in range(1, tags + 1)}
    return {
        "nodes": {"file": "nodes.csv", "sink_m": [12, 1]},
        "radio": {"range_m": 40, "profile": "espnow"},
        "sensor": {"kind": "rssi", "reach_m": 9, "dbm_at_1m": -59, "path_exponent": 2.2, "rssi_sigma_db": 5}
        | {"driver": {"name": "beacon", "addresses": addresses}},
        "motion": {"max_speed_m_s": 1.5},
        "map": {"latitude": 52, "longitude": 5},
        "rooms": [
            {"name": f"room {room}", "corners_m": [[x, y], [x + 5, y], [x + 5, y + 3], [x, y + 3]]}
            for room, (x, y) in enumerate(origins_m)
        ],
        "target": {"count": tags, "tag": 1, "duration_s": duration_s},
    }


def pasture(folder, nodes, tags, duration_s):
    side_deg = 0.003 * nodes**0.5
    write_nodes(folder, "latitude,longitude", np.random.default_rng(7).uniform(0, side_deg, (nodes, 2)) + 10)
    return {
        "period_s": 600,
        "nodes": {"file": "nodes.csv", "sink_deg": [10 + side_deg / 2] * 2, "battery_j": 80000},
        "radio": {"profile": "lora", "range_m": 1000, "spreading_factor": 7, "battery_mode": True},
        "sensor": {"kind": "rssi", "reach_m": 700, "dbm_at_1m": -30, "path_exponent": 3, "rssi_sigma_db": 6}
        | {"driver": {"name": "tag", "tags": list(range(1001, 1001 + tags))}},
        "motion": {"noise_m2_s3": 0.0002, "max_speed_m_s": 1},
        "hardware": {"region": "EU868"},
        "target": {"duration_s": duration_s},
    }


def write_nodes(folder, header, places):
    lines = [f"{node},{a},{b}\n" for node, (a, b) in enumerate(places, 1)]
    (folder / "nodes.csv").write_text(f"node,{header}\n" + "".join(lines))


# Nodes, tags and seconds.
SIZES = {
    open_site: [(20, 1, 60), (2000, 10, 600)],
    building: [(4, 1, 300), (50, 32, 300)],
    pasture: [(8, 2, 21_600), (200, 30, 21_600)],
}


def commands(folder, kind):
    """In an order in which each finds what it reads."""
    site, run, data = folder / "site.toml", folder / "run", folder / "data"
    replay = run / "scenario.toml"
    yield "`emulate`", (SWARMTRACK, "emulate", site, "--out", run)
    yield "`api.emulate`", (sys.executable, "-c", f"from swarmtrack import api; api.emulate({str(site)!r})")
    yield "`gateway`", (SWARMTRACK, "gateway", run / "serial.bin", "--site", replay, "--out", data)
    yield "`export`", (SWARMTRACK, "export", data, "--format", "movebank", "--out", folder / "export.csv")
    yield "`check`", (SWARMTRACK, "check", site, "--out", folder / "check.png")
    yield "`calibrate`", (SWARMTRACK, "calibrate", replay, "--out", folder / "calibrated")
    yield "`build`", (SWARMTRACK, "build", site, "--board", "esp32", "--new-key", "--out", folder / "build")
    if kind is open_site:
        yield "`explain` of 10 s", (SWARMTRACK, "explain", run, "--from", 30, "--to", 40)


def main():
    os.environ.setdefault("SWARMTRACK_NUMBA", "0")
    for kind, sizes in SIZES.items():
        for size in sizes if kind.__name__ in (sys.argv[1:] or [kind.__name__]) else ():
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                site = {"period_s": 1, "seed": 777} | kind(folder, *size)
                (folder / "site.toml").write_text(tomli_w.dumps(site))
                times = [f"{label} {process(*command)():.2f} s" for label, command in commands(folder, kind)]
            print(f"{kind.__name__}, {size}: {', '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
