"""The firmware on boards that take time.

python -m tests.benchmarks.bench_board_timing [--seeds FIRST LAST] [--only PART]... [--jobs N]

`starts` runs ten starts for each seed. `first_order` compares with the installation that the environment
variable SWARMTRACK_RELEASE names by its Python.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from swarmtrack.run import Emulation, emulate
from swarmtrack.site import load_site
from swarmtrack.wire.timing import guard_ms
from tests.benchmarks.seeded import line, main
from tests.firmware.sites import starter_room
from tests.firmware.starts import random_start, slower_than_assumed, starter_site

STARTS_PER_SEED = 10
STARTER_S = 120
ESPNOW = {"radio.profile": "espnow"}
BATTERY = {"radio.battery_mode": True}
LINKS = {
    "shadowing of 6 dB": {"faults.shadowing_db": 6},
    "20% one way": {"faults.one_way_share": 0.2},
    "40% one way, and that shadowing": {"faults.one_way_share": 0.4, "faults.shadowing_db": 6},
}
IDEAL_RUNS = """
import json, sys
from swarmtrack import api
_, scenario, scheme, *seeds = sys.argv
print(json.dumps([api.emulate(scenario, scheme, int(seed)).summary for seed in seeds]))
"""


def each(work, seeds, options):
    with ProcessPoolExecutor(options.jobs) as pool:
        return list(pool.map(work, seeds))


def summary(site, seed):
    return emulate(site, seed).summary


def slow_summary(site, seed):
    with slower_than_assumed(2):
        emulation = Emulation(site, seed)
    return emulation.finish().summary


def pooled_rmse_m(summaries):
    return (
        np.average([run["rmse_m"] ** 2 for run in summaries], weights=[run["rows"] for run in summaries])
        ** 0.5
    )


def show(label, summaries, goal=""):
    coverage = np.mean([run["coverage"] for run in summaries])
    resent = np.mean([run["network"]["resent_share"] for run in summaries])
    line(label, f"{coverage:.1%}, {resent:.1%}, {pooled_rmse_m(summaries):.3f} m", goal)


def both_sites(folder, changes):
    return {"starter": starter_site(folder, STARTER_S, changes), "walk": load_site("walk", ESPNOW | changes)}


def starts(seeds, options):
    """The starter site's boards, powered at random over half an hour"""
    numbers = range(STARTS_PER_SEED * seeds.start, STARTS_PER_SEED * seeds.stop)
    with tempfile.TemporaryDirectory() as folder:
        guard = guard_ms(starter_site(Path(folder), 1))
        waits_s, errors_ms = zip(*each(partial(random_start, Path(folder)), numbers, options), strict=True)
    line(f"longest wait for a track, in {len(numbers)} starts", f"{max(waits_s):.1f} s", "20 s")
    line("worst clock", f"{max(errors_ms)} ms", f"{guard} ms")


def speeds(seeds, options):
    """Coverage, reports sent again and RMSE over ESP-NOW. Only in battery mode does a radio ever wake"""
    with tempfile.TemporaryDirectory() as folder:
        for scale in (0.5, 1, 2):
            for wake_ms in (None, 30, 60, 100):
                changes = {"hardware.times.scale": scale}
                changes |= BATTERY | {"hardware.times.wake_ms": wake_ms} if wake_ms else {}
                for name, site in both_sites(Path(folder), changes).items():
                    label = f"{name}, times x{scale}" + f", waking in {wake_ms} ms" * bool(wake_ms)
                    show(label, each(partial(summary, site), seeds, options), f"{98 if wake_ms else 99}%, 5%")


def surprise(seeds, options):
    """The same, on boards that compute and wake twice as slowly as their settings assume"""
    with tempfile.TemporaryDirectory() as folder:
        for mode, changes in {"": {}, ", battery mode": BATTERY}.items():
            for name, site in both_sites(Path(folder), changes).items():
                show(name + mode, each(partial(slow_summary, site), seeds, options))


def tags(seeds, options):
    """The same of the worst of 32 tag boards in the starter room, for a minute"""
    for period_s, scale in ((1, 1), (2, 1), (2, 2)):
        with tempfile.TemporaryDirectory() as folder:
            changes = {"period_s": period_s, "hardware.times.scale": scale}
            site = starter_room(Path(folder), "tag", duration_s=60, changes=changes)
            show(f"a period of {period_s} s, times x{scale}", each(partial(summary, site), seeds, options))


def links(seeds, options):
    """The same of `walk` over ESP-NOW, where links are not discs"""
    for name, faults in LINKS.items():
        show(name, each(partial(summary, load_site("walk", ESPNOW | faults)), seeds, options))


def first_order(seeds, options):
    """RMSE, coverage and energy in the papers' ideal world"""
    pythons = {"now": sys.executable, "release": os.environ.get("SWARMTRACK_RELEASE")}
    for case in ("walk frugal", "ctci frugal", "csifp frugal", "ctci ctci", "csifp csifp"):
        for name, python in pythons.items():
            if python:
                command = [python, "-I", "-c", IDEAL_RUNS, *case.split(), *map(str, seeds)]
                runs = json.loads(subprocess.check_output(command))
                coverage = np.mean([run["coverage"] for run in runs])
                energy_mj = 1000 * np.mean([run["energy_j"]["tracking"] for run in runs])
                line(f"{case}, {name}", f"{pooled_rmse_m(runs):.3f} m, {coverage:.1%}, {energy_mj:.1f} mJ")


if __name__ == "__main__":
    main(__doc__, [starts, speeds, surprise, tags, links, first_order])
