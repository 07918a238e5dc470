"""How time and memory grow with the input, and how quickly oversized input is refused under a 1 GiB cap."""

import multiprocessing
import os
import resource
import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

from swarmtrack import limits
from swarmtrack.run import Emulation
from swarmtrack.run.accelerator import Accelerator
from swarmtrack.run.outputs import write_run
from swarmtrack.run.result import finish_run
from swarmtrack.site import load_layout, load_recording, load_site
from tests.benchmarks.bench_startup import SWARMTRACK
from tests.benchmarks.harness import alternate, cpu_s, ratios, show, timed

STARTER = Path(__file__).parents[1] / "releases" / "0.1.0" / "starter" / "site.toml"
MONTH = {"target.duration_s": limits.MAX_RECORDING_S}
REAL_S = 600  # of a long run, really emulated
LONG_RUNS = {
    "the starter site, 31 days": (STARTER, MONTH | {"target.tag": 101}),
    "walk with no target, 31 days": ("walk", MONTH | {"target.count": 0}),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def nodes(count):
    return "node,x,y\n" + "".join(f"{node},{node % 100}.25,{node // 100}.5\n" for node in range(1, count + 1))


def readings(count):
    rows = (f"{row / 20},{row % 200 + 1},{row % 15}.125,{row % 360}.25\n" for row in range(count))
    return "time,node,range,bearing\n" + "".join(rows)


def read(key, path):
    site = load_site("walk", {key: path})
    layout = load_layout(site)
    return site.recording and load_recording(site, layout)


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling(folder, key, make, usual):
    works = {}
    for count in (usual, 10 * usual):
        (path := folder / f"{count}.csv").write_text(make(count))
        works[count] = partial(read, key, path)
    seconds = alternate({count: timed(work) for count, work in works.items()}, 3)
    small, large = map(peak_bytes, works.values())
    show(f"reading {usual:,} {make.__name__}", seconds[usual], " s", f"{small / 1e6:.1f} MB")
    show(
        "ten times as many",
        ratios(seconds[10 * usual], seconds[usual]),
        "×",
        f"{large / small:.1f}× the memory",
    )


def whole_run(folder, *settings):
    """The command's CPU seconds and peak resident megabytes."""
    command = [
        SWARMTRACK,
        "emulate",
        "walk",
        "--out",
        folder / "run",
        *(f"--set={each}" for each in settings),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def whole_runs(folder):
    usual = "target.duration_s=600"
    cases = {
        "emulate walk, 200 nodes, 600 s": [usual],
        "ten times as long": ["target.duration_s=6000"],
        "ten times the nodes": [
            usual,
            "nodes.count=2000",
            "nodes.field_m=[316,316]",
            "nodes.sink_m=[158,158]",
        ],
    }
    results = alternate({name: partial(whole_run, folder, *own) for name, own in cases.items()}, 1, False)
    [(usual_s, usual_mb)] = next(iter(results.values()))
    for name, [(seconds, mb)] in results.items():
        print(f"{name}: {seconds:.1f} s ({seconds / usual_s:.1f}×), {mb:.0f} MB ({mb / usual_mb:.1f}×)")


def refused(folder, *arguments):
    done = subprocess.run(
        [SWARMTRACK, *arguments, "--out", "out"],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=cap_memory,
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: "), done.stderr


def refusals(folder):
    with (folder / "huge").open("wb") as file:
        file.truncate(8 << 30)
    (folder / "long").write_text(
        "time,node,range,bearing\n" + "0,1,2,3\n" * 4 * limits.MAX_RECORDING_FILE_LINES
    )
    (folder / "wide").write_text("a," * 50_000_000)
    (folder / "many").write_text(nodes(limits.MAX_NODE_FILE_LINES - 1))
    (folder / "deep").write_text("a = " + "[\n" * 40_000)
    cases = {
        "a site file of 8 GiB": ["emulate", "huge"],
        "a site file nested 40,000 deep": ["emulate", "deep"],
        "readings of 8 GiB": ["emulate", "walk", "--set", "recording.readings=huge"],
        "20 million readings": ["emulate", "walk", "--set", "recording.readings=long"],
        "a line of 100 MB": ["emulate", "walk", "--set", "recording.readings=wide"],
        "a list of 25,000 nodes": ["emulate", "walk", "--set", "nodes.file=many"],
        "a billion nodes": ["emulate", "walk", "--set", "nodes.count=1000000000"],
        "1,000 targets for a month": [
            "emulate",
            "walk",
            "--set=target.count=1000",
            "--set=target.duration_s=2e6",
        ],
        "a sweep of a billion seeds": ["sweep", "walk", "--seeds", "1000000000"],
    }
    measures = {name: timed(partial(refused, folder, *arguments)) for name, arguments in cases.items()}
    for name, seconds in alternate(measures, 3, warm_up=False).items():
        show(f"refusing {name}", seconds, " s")


def repeat_to_the_end(emulation):
    """Fills the logs with copies of what was emulated. The tracks' copies follow the truth."""
    air, latencies_s = emulation.air._rows, emulation.deliveries.latencies_s
    sent, delays_s, serial = air.between(0, REAL_S), latencies_s.rows(), emulation.serial.read()
    later_s = np.eye(1, air.width) * REAL_S
    for copy in range(1, int(emulation.world.duration_s // REAL_S)):
        air.extend(sent + copy * later_s)
        latencies_s.extend(delays_s)
        emulation.serial.write(serial)
    truth = emulation.world.truth_rows
    for places in truth.chunks(truth.count_before(REAL_S)) if truth else ():
        for log in (emulation.track, emulation.smoothed):
            rows = np.resize(log.rows.rows(0, REAL_S // 2), (len(places), log.rows.width))
            rows[:, :4] = places
            rows[:, 2:4] += np.random.default_rng(0).normal(0, 0.5, (len(places), 2))
            log.rows.extend(rows)
    emulation.network.loop.now_s = emulation.end_s


def long_run(folder, name):
    """All but the network at its full size, with the address space that numba and scipy take."""
    cap_memory()
    os.environ["SWARMTRACK_NUMBA"] = "1"
    import scipy.optimize  # noqa: F401

    emulation = Emulation(load_site(*LONG_RUNS[name]))
    with Accelerator() as accelerator:
        emulation.advance(0)
        accelerator.consider(0, booted=True)
        emulation.advance(REAL_S)
    repeat_to_the_end(emulation)
    run = finish_run(emulation)
    write_run(run, folder / "long-run")
    peak_kb = int(Path("/proc/self/status").read_text().partition("VmPeak:")[2].split()[0])
    files_gb = sum(path.stat().st_size for path in (folder / "long-run").iterdir()) / 1e9
    print(
        f"{name}: {run.summary['readings']:,} readings, {run.summary['network']['packets']:,} packets, "
        f"{files_gb:.1f} GB of files, {cpu_s():.0f} s, {peak_kb / 1024:.0f} MiB of address space",
        flush=True,
    )


def long_runs(folder):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command line has it
    for name in LONG_RUNS:
        process = multiprocessing.get_context("spawn").Process(target=long_run, args=(folder, name))
        process.start()
        process.join()
        assert process.exitcode == 0


def main():
    with tempfile.TemporaryDirectory() as name:
        whole_runs(Path(name))
        scaling(Path(name), "nodes.file", nodes, 1000)
        scaling(Path(name), "recording.readings", readings, 50_000)
        refusals(Path(name))
        long_runs(Path(name))


if __name__ == "__main__":
    main()
