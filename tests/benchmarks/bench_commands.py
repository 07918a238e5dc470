"""Each command, and the Python API, on a small and a large site that nothing was tuned on, as Markdown."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.bench_startup import SWARMTRACK
from tests.benchmarks.harness import process

SIZES = {"20 nodes, a minute": (20, 1, 60), "2,000 nodes, ten tags, ten minutes": (2000, 10, 600)}
SITE = """
period_s = 1
seed = 777
nodes = {{ count = {nodes}, field_m = [{side_m}, {side_m}], sink_m = [{middle_m}, {middle_m}] }}
radio = {{ range_m = 25, profile = "espnow" }}
motion = {{ noise_m2_s3 = 0.05, max_speed_m_s = 3 }}
map = {{ latitude = 52, longitude = 5 }}
target = {{ count = {tags}, tag = 1, duration_s = {duration_s} }}

[sensor]
kind = "range-bearing"
reach_m = 20
range_sigma_m = 0.2
bearing_sigma_deg = 5
driver = {{ name = "makerfabs-uwb" }}
"""


def commands(folder):
    """In an order in which each finds what it reads."""
    site, run, data = folder / "site.toml", folder / "run", folder / "data"
    replay = run / "scenario.toml"
    yield "`emulate`", (SWARMTRACK, "emulate", site, "--out", run)
    yield "`api.emulate`", (sys.executable, "-c", f"from swarmtrack import api; api.emulate({str(site)!r})")
    yield "`emulate`, replaying that run", (SWARMTRACK, "emulate", replay, "--out", folder / "again")
    yield "`explain`, 10 s of it", (SWARMTRACK, "explain", run, "--from", 30, "--to", 40)
    yield (
        "`gateway` on its capture",
        (SWARMTRACK, "gateway", run / "serial.bin", "--site", replay, "--out", data),
    )
    for name in ("csv", "geojson", "gpx"):
        yield f"`export`, {name}", (SWARMTRACK, "export", data, "--format", name, "--out", folder / name)
    yield "`check`", (SWARMTRACK, "check", site, "--out", folder / "check.png")
    yield "`calibrate`", (SWARMTRACK, "calibrate", replay, "--out", folder / "calibrated")
    yield "`build`", (SWARMTRACK, "build", site, "--board", "esp32", "--new-key", "--out", folder / "build")


def main():
    cells = {}
    for nodes, tags, duration_s in SIZES.values():
        side_m = round(9 * nodes**0.5)
        site = SITE.format(nodes=nodes, side_m=side_m, middle_m=side_m / 2, tags=tags, duration_s=duration_s)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "site.toml").write_text(site)
            for label, command in commands(Path(folder)):
                cells.setdefault(label, []).append(f"{process(*command)():.2f}")
    print("| CPU seconds |", " | ".join(SIZES), "|\n|---|---|---|")
    for label, times in cells.items():
        print(f"| {label} |", " | ".join(times), "|")


if __name__ == "__main__":
    main()
