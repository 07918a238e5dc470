"""Runs the soak. Each failure prints the command that repeats it."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import traceback

from tests.soak import small_integers
from tests.soak.worlds import PAPER_SCHEMES, long_world, random_world

PARTS = ("worlds", "fuzz", "day")
MAX_GROWTH = 1.15  # of the most values held in the run's second half, over the most in its first
HANG_S = 120  # of CPU time


def hung(*_):
    raise TimeoutError("the run hangs")


def world(seed, _):
    from swarmtrack.site import load_site
    from tests.soak.invariants import Watch

    scenario, scheme, settings = random_world(seed)
    options = [part for setting in settings for part in ("--set", setting)]
    command = shlex.join(
        ["swarmtrack", "emulate", scenario, "--scheme", scheme, "--seed", str(seed), *options]
    )
    try:
        summary = Watch(load_site(scenario, settings, scheme), seed).finish(step_s=10).summary
    except Exception as error:
        error.add_note(f"The same world: {command}")
        raise
    return f"{scheme} on {scenario}, {summary['nodes']} nodes, coverage {summary['coverage']:.0%}"


def fuzz(seed, options):
    from tests.soak.radio_fuzz import fuzz_on_air, fuzz_site, fuzz_under_tag
    from tests.soak.update_fuzz import fuzz_update

    cases = [
        (scenario, scheme) for scenario, schemes in PAPER_SCHEMES.items() for scheme in ("frugal", *schemes)
    ]
    scenario, scheme = cases[seed % len(cases)]
    site, count = fuzz_site(scenario, scheme), options.packets // len(cases) + 1
    on_air, under_tag = fuzz_on_air(site, seed, count), fuzz_under_tag(site, seed, count // 10)
    of_updates = fuzz_update(seed, count // 1000 + 1, False) + fuzz_update(seed, count // 10_000 + 1, True)
    return (
        f"{scheme} on {scenario}, {on_air:,} damaged on air, {under_tag:,} under a good tag, "
        f"{of_updates:,} of an update"
    )


def day(seed, options):
    from swarmtrack.site import load_site
    from tests.soak.invariants import Watch

    scenario, scheme, settings = long_world(seed, options.hours)
    watch, held = Watch(load_site(scenario, settings, scheme), seed), []
    for hour in range(1, options.hours + 1):
        watch.advance(3600 * hour, step_s=30)
        held.append(watch.held_values())
    network = watch.finish(step_s=30).summary["network"]
    early, late = max(held[: len(held) // 2] or held), max(held[len(held) // 2 :])
    assert late <= MAX_GROWTH * early, f"memory grows; values held each hour: {held}"
    return (
        f"{options.hours} h, {network['packets']:,} packets, {network['crashes']} power cuts, "
        f"at most {early:,} values held in the first half and {late:,} in the second"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="all three where none is named")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--count", type=int, help="of seeds")
    parser.add_argument("--packets", type=int, default=1_000_000)
    parser.add_argument("--hours", type=int, default=24)
    options = parser.parse_args()
    os.environ["SWARMTRACK_NUMBA"] = "0"  # compiled kernels would hide an overflow
    if options.part is None:  # each in its own process, since only the worlds run with checked arithmetic
        return max(
            subprocess.call([sys.executable, "-m", "tests.soak", part, *sys.argv[1:]]) for part in PARTS
        )
    if options.part == "worlds":
        small_integers.install()
    fuzz_cases = sum(len(schemes) + 1 for schemes in PAPER_SCHEMES.values())
    case, count = {"worlds": (world, 100), "fuzz": (fuzz, fuzz_cases), "day": (day, 1)}[options.part]
    failures = 0
    signal.signal(signal.SIGVTALRM, hung)
    for seed in range(options.seed, options.seed + (options.count or count)):
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S * (options.hours if case is day else 1))
        try:
            print(f"{options.part} {seed}: {case(seed, options)}", flush=True)
        except Exception:  # noqa: BLE001 (one failure must not hide the others)
            failures += 1
            again = (
                f"{options.part} --seed {seed} --count 1 --packets {options.packets} --hours {options.hours}"
            )
            print(
                f'{options.part} {seed}: FAILED\n{traceback.format_exc(-4)}Repeat: make soak SOAK="{again}"',
                flush=True,
            )
    print(f"{options.part}: {failures} of {options.count or count} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
