"""Whole runs of `frugal` beside bare SimPy, and the cost of an event as the network grows."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from swarmtrack.run import Emulation
from swarmtrack.site import load_site
from tests.benchmarks.harness import alternate, process, ratios, show

DURATION_S = 600
BARE_SIMPY = """
import simpy
def node(world):
    while True:
        yield world.timeout(1)
world = simpy.Environment()
for _ in range({nodes}):
    world.process(node(world))
world.run(until={duration_s})
"""


def at_walks_density(nodes):
    width_m = int(100 * math.sqrt(nodes / 200))
    return [
        f"nodes.count={nodes}",
        f"nodes.field_m=[{width_m},{width_m}]",
        f"nodes.sink_m=[{width_m // 2},{width_m // 2}]",
    ]


def whole_process(nodes, duration_s):
    """CPU seconds, peak MiB and the summary of one `swarmtrack emulate`."""
    settings = [*at_walks_density(nodes), f"target.duration_s={duration_s}"]
    options = [part for setting in settings for part in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "swarmtrack", "emulate", "walk", *options, "--out", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            usage = os.wait4(child.pid, 0)[2]
        summary = json.loads((Path(folder) / "summary.json").read_text())
    return (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024),
        summary,
    )


def beside_simpy(nodes, rounds):
    measures = {
        "ours": lambda: whole_process(nodes, DURATION_S),
        "simpy": process(sys.executable, "-c", BARE_SIMPY.format(nodes=nodes, duration_s=DURATION_S)),
    }
    results = alternate(measures, rounds, warm_up=nodes < 1000)
    times_s, peaks_mib, summaries = zip(*results["ours"], strict=True)
    note = f"coverage {summaries[0]['coverage']:.1%}, at most {max(peaks_mib):.0f} MiB"
    show(f"emulate walk, {nodes:,} nodes, {DURATION_S} s", times_s, " s", note)
    show("bare SimPy, waking as many once a second", results["simpy"], " s")
    show("times as long", ratios(times_s, results["simpy"]), "×")


def growth(rounds):
    """Without numba, which `advance` never calls on."""

    def event_us(nodes):
        emulation = Emulation(load_site("walk", [*at_walks_density(nodes), "target.duration_s=60"]))
        before_s = time.process_time()
        emulation.advance(math.inf)
        return 1e6 * (time.process_time() - before_s) / emulation.network.loop.events_run

    def idle_hour_s():
        emulation = Emulation(load_site("walk", ["target.count=0", "target.duration_s=7200"]))
        emulation.advance(3600)
        before_s = time.process_time()
        emulation.advance(math.inf)
        return time.process_time() - before_s

    costs_us = alternate(
        {1000: lambda: event_us(1000), 10_000: lambda: event_us(10_000)}, rounds, warm_up=False
    )
    for nodes, cost_us in costs_us.items():
        show(f"an event among {nodes:,} nodes, firmware included", cost_us, " µs")
    show("times as long", ratios(costs_us[10_000], costs_us[1000]), "×")
    show("an hour of 200 nodes with no target", [idle_hour_s() for _ in range(3)], " s")


def main():
    parts = {
        "small": lambda rounds: beside_simpy(200, 2 * rounds + 3),
        "large": partial(beside_simpy, 10_000),
        "growth": growth,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    for name in options.only or parts:
        parts[name](options.rounds)


if __name__ == "__main__":
    main()
