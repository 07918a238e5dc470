"""For docs/results.md: the CTCI family's error, coverage and energy on seeds 0-49; integers beside floats."""

import argparse
from pathlib import Path

import numpy as np

from swarmtrack.run import emulate
from swarmtrack.site import load_site
from swarmtrack.studies import Case, pooled_rmse, sweep
from swarmtrack.studies.intervals import show
from tests.firmware.sir_twin import rmse_m

WOODS = Path(__file__).parents[3] / "shared/recordings/woods/scenario.toml"
BEARINGS = {"sensor.kind": "bearing", "sensor.range_sigma_m": None}
CASES = [
    Case("ctci", "ctci", label="ctci on ctci"),
    Case("ctci", "tcat", label="tcat on ctci"),
    Case("ctci", "dcttp", label="dcttp on ctci"),
    Case("ctci", "ctci", BEARINGS, "ctci on ctci, bearings alone"),
    Case("walk", "ctci", label="ctci on walk"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    seeds = range(options.seeds)

    results = sweep(CASES, seeds, jobs=options.jobs)
    assert not results.failures, results.failures[0]
    for index, case in enumerate(CASES):
        rmse, rows, coverage, inside, energy_j = (
            results.values(key)[index]
            for key in ("rmse_m", "rows", "coverage", "inside_95", "energy_j.tracking")
        )
        print(
            f"{case.label:30} RMSE {show(pooled_rmse(rmse, rows))} m, coverage {np.nanmean(coverage):.1%}, "
            f"inside {np.nansum(inside * rows) / rows.sum():.0%}, {energy_j.mean():.4f} J",
            flush=True,
        )

    twins = [("ctci", seeds, 10), ("walk", seeds, 2)]
    if WOODS.exists():
        summary = emulate(load_site(WOODS, scheme="ctci")).summary
        print(
            f"{'ctci on woods':30} RMSE {summary['rmse_m']:.3f} m, coverage {summary['coverage']:.1%}, "
            f"inside {summary['inside_95']:.0%}, {summary['energy_j']['tracking']:.2f} J"
        )
        twins.append((WOODS, [0], 1))
    for scenario, own_seeds, repeats in twins:
        integer_m, float_m = rmse_m(load_site(scenario, scheme="ctci"), own_seeds, repeats)
        name = "woods" if scenario == WOODS else scenario
        print(f"{name:6} integers {integer_m:.3f} m, floats {float_m:.3f} m: {integer_m / float_m - 1:+.1%}")


if __name__ == "__main__":
    main()
