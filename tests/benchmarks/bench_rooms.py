"""Rooms on the real flat, as it is and calibrated, and the tracker's speed in a home and a large building.

python -m tests.benchmarks.bench_rooms [flat] [speed]
"""

import sys
import tempfile
import time
from pathlib import Path

from swarmtrack.calibration.outputs import calibrate_into
from swarmtrack.gateway.core import Gateway
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_recording, load_site

RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"
FLAT, TEST = RECORDINGS / "flat" / "scenario.toml", RECORDINGS / "flat-test"
ON_TEST = {"recording.readings": str(TEST / "readings.csv"), "recording.truth": str(TEST / "truth.csv")}


def rooms_only(folder, has_doors):
    site = load_site(FLAT)
    layout = load_layout(site)
    lines = [f"{node},{site.rooms[room].name}\n" for node, room in zip(layout.ids, layout.room, strict=True)]
    (folder / "nodes.csv").write_text("node,room\n" + "".join(lines[1:]))
    return {
        "nodes": {"file": str(folder / "nodes.csv")},
        "rooms": [{"name": room.name} for room in site.rooms],
        "doors": [{"between": door.between} for door in site.doors if has_doors],
    }


def show(title, site):
    summary = emulate(site).summary
    rooms, rule = summary["rooms"], summary["rooms"]["strongest_node"]
    places = (
        f", RMSE {summary['rmse_m']:.2f} m, {summary['inside_95']:.1%} inside" if site.has_positions else ""
    )
    print(
        f"{title}: right {rooms['right']:.1%}, {rooms['changes']} changes of {rooms['true_changes']}"
        f"{places}; the strongest node {rule['right']:.1%}, {rule['changes']}",
        flush=True,
    )


def flat(folder):
    sites = {"plan": {}, "rooms only": rooms_only(folder, False), "rooms and doors": rooms_only(folder, True)}
    for title, changes in sites.items():
        show(title, load_site(FLAT, changes | ON_TEST))
        site = load_site(FLAT, changes)
        layout = load_layout(site)
        outcome = calibrate_into(site, layout, load_recording(site, layout), folder / title)
        show(f"{title}, calibrated", load_site(outcome.site_file, ON_TEST))


def offices(folder):
    """Fifty rooms with a node in each, and 32 tags."""
    origins_m = [(4 * (room % 10), 4 * (room // 10)) for room in range(50)]
    lines = [f"{room + 1},{x + 1},{y + 1}\n" for room, (x, y) in enumerate(origins_m)]
    (folder / "offices.csv").write_text("node,x,y\n" + "".join(lines))
    return {
        "nodes.file": str(folder / "offices.csv"),
        "nodes.sink_m": [21, 10],
        "rooms": [
            {"name": room, "corners_m": [[x, y], [x + 4, y], [x + 4, y + 4], [x, y + 4]]}
            for room, (x, y) in enumerate(origins_m)
        ],
        "doors": [],
        "sensor.reach_m": 8,
        "sensor.driver.addresses": {str(tag): f"C3:00:00:12:34:{tag:02X}" for tag in range(1, 33)},
        "targets": [{"tag": tag} for tag in range(1, 33)],
        "target.duration_s": 300,
    }


def speed(folder):
    for title, changes in (("home", {"target.duration_s": 900}), ("50 rooms, 32 tags", offices(folder))):
        run = emulate(site := load_site("home", changes))
        serial, start_s = run.serial, time.process_time()
        Gateway(site, run.layout).feed(serial)
        times = changes["target.duration_s"] / (time.process_time() - start_s)
        print(f"{title}: from serial bytes to rows at {times:.0f} times real time", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["flat", "speed"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"flat": flat, "speed": speed}[part](Path(scratch))
