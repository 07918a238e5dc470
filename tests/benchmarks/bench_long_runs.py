"""Peak memory against a run's length, each run in a process of its own.

`emulate` runs a small site. `around` leaves out the boards, which are what takes the time: it draws the
world of `herd`, scores a track that follows the truth, and writes every file and the report.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from swarmtrack.run import Emulation, emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.run.result import finish_run
from swarmtrack.site import load_site

DAY_S = 86_400
SMALL = {
    "period_s": 3600,
    "nodes": {"count": 4, "field_m": [600, 600], "sink_m": [300, 300], "battery_j": 1e9, "health_s": 21_600},
    "radio.battery_mode": False,
    "sensor.driver.tags": [101],
    "tags": [{"id": 101, "battery_j": 1e9}],
    "motion": {"noise_m2_s3": 1e-6, "max_speed_m_s": 0.2},
}
DAYS = {"emulate": (30, 366), "around": (4, 16)}


def measure(kind, days, folder):
    settings = {"target.duration_s": days * DAY_S}
    if kind == "emulate":
        run = emulate(load_site("herd", settings | SMALL))
    else:
        emulation = Emulation(load_site("herd", settings))
        for places in emulation.world.truth_rows.chunks():
            emulation.track.rows.extend(
                np.hstack([places[:, :4], np.tile([0, 0, 1, 0, 1], (len(places), 1))])
            )
        run = finish_run(emulation)
    write_run(run, folder)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    files_mb = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    print(
        f"{kind:8}{days:4g} days: peak {usage.ru_maxrss / 1024:4.0f} MiB, "
        f"{run.summary['readings']:10,} readings, "
        f"{files_mb:4.0f} MB of files, {usage.ru_utime:.0f} s of CPU"
    )


def main():
    environment = os.environ | {"SWARMTRACK_NUMBA": "0"}  # only long runs would load it
    for kind, lengths in DAYS.items():
        for days in lengths:
            subprocess.run(
                [sys.executable, "-m", __spec__.name, kind, str(days)], check=True, env=environment
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        with tempfile.TemporaryDirectory() as name:
            measure(sys.argv[1], float(sys.argv[2]), Path(name) / "run")
    else:
        main()
