"""`frugal`'s update beside the same filter in floats, on MicroPython, given the readings of `walk`."""

import json
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from swarmtrack.provision.node_settings import node_settings
from swarmtrack.run import emulate
from swarmtrack.site import load_layout, load_site
from swarmtrack_firmware.filters.evidence import Evidence
from swarmtrack_firmware.filters.hypothesis import COST
from swarmtrack_firmware.schemes.frugal.leader import Leader
from tests.benchmarks.bench_board_times import FORMS
from tests.firmware.replay import write_sources
from tests.toolchain import run_micropython

ONBOARD = Path(__file__).with_name("onboard")
MODULES = ["settings", "net.neighbours", "models.range", "filters.evidence", "filters.gaussian_sum"]
SEEDS = range(3)


def recorded_updates(site):
    """Of tracks that are under way, and have a reading."""
    updates, estimate = [], Leader._estimate

    def record(leader, inquiry):
        belief, inflation = inquiry.track.belief, inquiry.track.noise.inflation()
        if belief[COST] >= 0 and inquiry.heard() and not leader.filter.sown:
            readings = Evidence(inquiry.readings, leader.node.sensors, inflation).readings
            heard = [[each.sender.x, each.sender.y, *each[1:]] for each in readings]
            updates.append([list(belief), heard, inflation])
        estimate(leader, inquiry)

    with mock.patch.object(Leader, "_estimate", record):
        for seed in SEEDS:
            emulate(site, seed)
    return updates


def main():
    site = load_site("walk", scheme="frugal")
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary, "updates.json")
        path.write_text(json.dumps([node_settings(site, load_layout(site))[1], recorded_updates(site)]))
        for name, form in FORMS.items():
            code = Path(temporary, name)
            write_sources([f"swarmtrack_firmware.{module}" for module in MODULES], form, code)
            printed = run_micropython("micropython", ONBOARD / "time_floats.py", path, path=[code, ONBOARD])
            ours_us, theirs_us, apart = np.array(printed.split(), float).reshape(-1, 3).T
            assert np.median(apart) < 0.1, "the two filters differ"
            print(
                f"{name}, {len(apart)} updates: {np.median(theirs_us / ours_us):.2f} times as fast as floats,"
                f" {np.median(ours_us):.0f} µs for {np.median(theirs_us):.0f};"
                f" the means are {np.median(apart):.3f} deviations apart"
            )


if __name__ == "__main__":
    main()
