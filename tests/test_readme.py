"""The README claims only what runs bear out."""

import re
from pathlib import Path

import numpy as np
import pytest

from swarmtrack import api

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_its_headline_row_holds_and_counts_all_the_energy():
    row = re.search(r"\| `walk`.*\| `frugal` \| ([\d.]+) m \| ([\d.]+) J \| ([\d.]+) J \|", README)
    rmse_m, tracking_j, setup_j = map(float, row.groups())
    runs = [api.emulate("walk", seed=seed) for seed in range(3)]
    # Three of the fifty seeds give the mean to about this much.
    assert np.mean([run.summary["rmse_m"] for run in runs]) == pytest.approx(rmse_m, rel=0.25)
    assert np.mean([run.summary["energy_j"]["tracking"] for run in runs]) == pytest.approx(
        tracking_j, rel=0.25
    )
    assert np.mean([run.air.energy_j.sum() for run in runs]) == pytest.approx(tracking_j + setup_j, rel=0.1)
