"""A sweep on two cores beside one, what a million runs would take, and where one sink saturates."""

import os
import subprocess
import tempfile
import time
from functools import partial

import numpy as np
from distributed import LocalCluster

from swarmtrack import api
from swarmtrack.gateway.sources.port import BAUD
from swarmtrack.radios.profile import radio_profile
from swarmtrack.site import load_site
from swarmtrack.studies import workers
from swarmtrack_protocol import kinds
from tests.benchmarks.bench_startup import SWARMTRACK
from tests.benchmarks.harness import alternate, cpu_s, ratios, show, timed

RUNS = (100, 500)
MILLION = 1_000_000


def whole_sweep_s(runs, jobs):
    with tempfile.TemporaryDirectory() as out:
        command = [SWARMTRACK, "sweep", "walk", "--seeds", str(runs), "--jobs", str(jobs), "--out", out]
        before_s = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - before_s


def cores():
    print(f"Load before: {os.getloadavg()[0]:.1f}. These are wall-clock times, so they need two idle cores.")
    for runs in RUNS:
        seconds = alternate({jobs: partial(whole_sweep_s, runs, jobs) for jobs in (1, 2)}, 2, warm_up=False)
        show(f"{runs} runs of walk, whole command, one core", seconds[1], " s")
        show("two cores", seconds[2], " s")
        show("times as fast", ratios(seconds[1], seconds[2]), "×")


def million_runs():
    case = api.Case("walk")
    run_s = alternate({"run": timed(lambda: api.sweep([case], range(5), jobs=1), 5)}, 3)["run"]
    (text,) = api.sweep([case], [0]).texts[0]
    tasks = [load_site("walk")] * 20_000
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        before_s = cpu_s()  # the scheduler lives in this process, beside the client
        done = sum(1 for _ in workers.on_dask(lambda _: text, tasks, cluster.scheduler_address))
        dispatch_s = (cpu_s() - before_s) / done
    show("one run of walk", run_s, " s")
    print(f"Client and scheduler spend {1000 * dispatch_s:.2f} ms a run, and keep {len(text):,} bytes of it.")
    print(
        f"A million runs: {np.median(run_s) * MILLION / 3600:.0f} core-hours and "
        f"{len(text) * MILLION / 1e9:.1f} GB; "
        f"one scheduler feeds {np.median(run_s) / dispatch_s:.0f} workers, "
        f"which take {dispatch_s * MILLION:.0f} s."
    )


def sink():
    """From the load of ten tagged targets, taken to grow in proportion to their number."""
    targets = 10
    for scheme in ("frugal", "central"):
        settings = {"target.count": targets, "target.tag": 1, "target.duration_s": 120}
        run = api.emulate("walk", scheme, 0, settings)
        idle = api.emulate("walk", scheme, 0, settings | {"target.count": 0})
        serial_bytes_s = (len(run.serial) - len(idle.serial)) / run.duration_s / targets
        print(
            f"{scheme}: {serial_bytes_s:.0f} serial bytes a second for each target; "
            f"{BAUD:,} baud is full at {BAUD / 10 / serial_bytes_s:.0f} targets."
        )
        air = run.air
        at_sink = ((air.to == kinds.SINK) | (air.sender == kinds.SINK)) & (air.time_s >= 0)
        sizes = air.size_bytes[at_sink & (air.kind != kinds.HEALTH)].tolist()
        for name in ("first-order", "espnow", "lora"):
            profile = radio_profile(load_site("walk", {"radio.profile": name}))
            share = sum(map(profile.airtime_s, sizes)) / run.duration_s / targets
            print(
                f"  {name}: {share:.3%} of the sink's airtime for each; all of it at {1 / share:.1f} targets."
            )


if __name__ == "__main__":
    cores()
    million_runs()
    sink()
