"""RMSE of a recording as it is, with nodes turned by up to 10° and ranges 0.3 m long, and once calibrated.

python -m tests.benchmarks.bench_calibrate [SEEDS]
"""

import math
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from swarmtrack.calibration import calibrate
from swarmtrack.calibration.outputs import write_calibration
from swarmtrack.run import emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.site import load_layout, load_recording, load_site
from swarmtrack.site.recording import write_recording

RECORDINGS = Path(__file__).resolve().parents[3] / "shared/recordings"
COLUMNS = ("clean", "spoilt", "with truth", "without")


def spoil(layout, recorded, seed):
    readings = recorded.readings
    turn_deg = np.random.default_rng(seed).uniform(-10, 10, len(layout.ids))
    bearing_deg = readings.bearing_deg + turn_deg[readings.node]
    return replace(recorded, readings=replace(readings, value=readings.value + 0.3, bearing_deg=bearing_deg))


def compare(scenario, seed, folder, scheme=None):
    """The summaries of the runs that `COLUMNS` names, and the CPU seconds of the two fits."""
    site = load_site(scenario, scheme=scheme)
    layout = load_layout(site)
    spoilt = spoil(layout, load_recording(site, layout), seed)
    write_recording(site, layout, spoilt, folder)
    sites = [site, load_site(scenario, {"recording.readings": str(folder / "readings.csv")}, scheme)]
    fits_s = []
    for name, truth in (("with", spoilt.truth), ("without", None)):
        before_s = time.process_time()
        calibration = calibrate(site, layout, replace(spoilt, truth=truth))
        fits_s.append(time.process_time() - before_s)
        write_calibration(site, calibration, folder / name)
        sites.append(load_site(folder / name / "site.toml", {"recording.truth": str(site.recording.truth)}))
    return [emulate(each).summary for each in sites], fits_s


def show(name, results):
    pooled_m = [
        math.sqrt(np.average([run["rmse_m"] ** 2 for run in runs], weights=[run["rows"] for run in runs]))
        for runs in zip(*(summaries for summaries, _ in results), strict=True)
    ]
    cells = "".join(f"{rmse_m:8.3f} m {rmse_m / pooled_m[0]:5.2f}x" for rmse_m in pooled_m)
    with_s, without_s = np.mean([fits_s for _, fits_s in results], axis=0)
    print(f"{name:<20}{cells}   fit in {with_s:.1f} s and {without_s:.1f} s", flush=True)


def main(seeds):
    print(" " * 20 + "".join(f"{column:>17}" for column in COLUMNS))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for recording in ("woods", "woods-bearing", "labyrinth") if RECORDINGS.exists() else ():
            show(recording, [compare(RECORDINGS / recording / "scenario.toml", 0, folder)])
        results = []
        for seed in range(seeds):
            write_run(emulate(load_site("walk"), seed), folder / "walk", picture=False)
            results.append(compare(folder / "walk/scenario.toml", seed, folder))
            shutil.rmtree(folder / "walk")
        show(f"walk, seeds 0-{seeds - 1}", results)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
