"""What the benchmarks that sweep seeds share: their options, their runs and their lines."""

import argparse
from pathlib import Path

from swarmtrack.studies import figures, sweep

ENERGY = "energy_j.tracking"


def line(label, text, goal=""):
    print(f"  {label:44} {text:30} {goal}".rstrip(), flush=True)


def run(cases, seeds, options, measure=figures):
    results = sweep(cases, seeds, measure=measure, out=options.keep, jobs=options.jobs)
    if results.failures:
        raise SystemExit(f"a run failed: {results.failures[0]}")
    return results


def main(description, parts, last_seed=49):
    """Runs the chosen `parts`, each a function of the seeds and the options."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, last_seed), metavar=("FIRST", "LAST"))
    parser.add_argument("--only", choices=[part.__name__ for part in parts], action="append")
    parser.add_argument("--keep", type=Path, help="a folder in which finished runs are kept")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for part in parts:
        if not options.only or part.__name__ in options.only:
            print(part.__doc__, flush=True)
            part(range(options.seeds[0], options.seeds[1] + 1), options)
