"""Long runs beside release 0.1.0, which is taken from git: plain, with numba, and compiled as well.

Each is timed as a call of `emulate` and as a whole command. It first builds the compiled copy, and checks on
random worlds that this gives the same bytes.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

from swarmtrack import compiled
from swarmtrack.run import accelerator
from swarmtrack.run.compiling import compile_and_check, gives_the_same_bytes
from swarmtrack.site import load_site
from tests.benchmarks.harness import alternate, cpu_s, ratios, show
from tests.soak.worlds import random_world

RELEASE = "afe384e"
ROOT = Path(__file__).parents[2]
HERD = ROOT.parent / "shared" / "cases" / "herd" / "site.toml"
TIMED_COMMAND = """
import json, sys, time
from swarmtrack.cli import main
from swarmtrack.run import terminal
emulate = terminal.emulate_with_progress
def timed(*arguments):
    before_s = time.process_time()
    run = emulate(*arguments)
    print(json.dumps(time.process_time() - before_s), file=sys.stderr)
    return run
terminal.emulate_with_progress = timed
main()
"""
PLAIN = {accelerator.SWITCH: "0", compiled.SWITCH: "0"}
INSTALLS = {"compiled": {compiled.SWITCH: "1"}, "numba": {compiled.SWITCH: "0"}, "plain": PLAIN}


def unpack_release(folder):
    """The variables under which Python runs it."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    roots = (folder / name for name in ("host", "emulator", "firmware", "protocol"))
    return {"PYTHONPATH": os.pathsep.join(map(str, roots))}


def workloads(folder, release):
    command = [sys.executable, "-m", "swarmtrack", "init", folder / "starter"]
    subprocess.run(command, env=os.environ | release, stdout=subprocess.DEVNULL, check=True)
    three_tags = ["sensor.driver.tags=[101,102,103]", "target.count=3", "target.tag=101"]
    found = {
        "starter": (folder / "starter" / "site.toml", [*three_tags, "target.duration_s=3600"]),
        "walk": ("walk", ["target.duration_s=600"]),
    }
    return found | ({"herd": (HERD, ["target.duration_s=14400"])} if HERD.exists() else {})


def times_s(scenario, settings, variables):
    """Of the call, and of the whole command."""
    options = [part for setting in settings for part in ("--set", setting)]
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", TIMED_COMMAND, "emulate", scenario, *options, "--out", out]
        before_s = cpu_s()
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)
        return json.loads(done.stderr.splitlines()[-1]), cpu_s() - before_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("starter", "herd", "walk"), action="append")
    parser.add_argument("--install", choices=INSTALLS, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--worlds", type=int, default=20)
    options = parser.parse_args()
    if not compiled.is_ready():
        compile_and_check()
    for seed in range(options.worlds):
        scenario, scheme, settings = random_world(seed)
        assert gives_the_same_bytes(load_site(scenario, settings, scheme), seed), f"world {seed} differs"
    with tempfile.TemporaryDirectory() as scratch:
        release = unpack_release(Path(scratch, "release"))
        installs = {"release": release} | {name: INSTALLS[name] for name in options.install or INSTALLS}
        for name, workload in workloads(Path(scratch), release).items():
            if options.only and name not in options.only:
                continue
            measures = {install: partial(times_s, *workload, own) for install, own in installs.items()}
            results = alternate(measures, options.rounds, warm_up=False)
            for install, pairs in results.items():
                for index, part in enumerate(("call", "command")):
                    ours_s, theirs_s = (
                        [pair[index] for pair in each] for each in (pairs, results["release"])
                    )
                    label = f"{name}, {install}, the {part}: times as fast"
                    show(label, ratios(theirs_s, ours_s), "×", f"{min(ours_s):.2f} s")


if __name__ == "__main__":
    main()
