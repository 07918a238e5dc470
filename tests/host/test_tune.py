import csv

import pytest

from swarmtrack.errors import InputError
from swarmtrack.site import dump_site, load_site
from swarmtrack.studies import Interval
from swarmtrack.studies.tune import Trial, descend
from tests.host.acoustic_site import SMALL_ACOUSTIC


@pytest.fixture
def tiny_site(tmp_path):
    path = tmp_path / "acoustic.toml"
    settings = SMALL_ACOUSTIC | {"nodes.count": 16, "nodes.field_m": [240, 220], "target.free_s": 10}
    path.write_text(dump_site(load_site("csifp", settings), {}))
    return path


def model(theta1_m, theta2_m):
    rmse_m = (1 + theta1_m**2 / 9 + theta2_m**2 / 4) ** 0.5
    energy_j = 1 / (1 + theta1_m) + 1 / (2 + theta2_m)
    return Trial(theta1_m, theta2_m, Interval(rmse_m, 0, 0), Interval(energy_j, 0, 0), 1)


@pytest.mark.parametrize("error_m", [1.01, 1.5, 3, 10])
def test_the_walk_finds_what_a_whole_grid_would(error_m):
    trials, best = descend(model, error_m)
    ladder = [0, *(float(f"{error_m / 4 * 1.5**step:.2g}") for step in range(8))]
    allowed = [trial for a in ladder for b in ladder if (trial := model(a, b)).rmse_m.value <= error_m]
    assert best == min(allowed, key=lambda trial: trial.energy_j.value)
    assert len(trials) <= 2 * len(ladder)


def test_an_error_out_of_reach_is_refused():
    with pytest.raises(InputError, match="no dead-band the error is 1 m"):
        descend(model, 0.5)


def test_tune_prints_the_cheapest_allowed_trial(swarmtrack, tiny_site, tmp_path):
    result = swarmtrack("tune", tiny_site, "--error-m", 5, "--seeds", 2, "--jobs", 1, "--out", "tuned")
    assert result.returncode == 0, result.stderr
    with (tmp_path / "tuned" / "tune.csv").open() as file:
        trials = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    best = min((trial for trial in trials if trial["rmse_m"] <= 5), key=lambda trial: trial["energy_j"])
    assert best["energy_j"] < trials[0]["energy_j"]
    assert f"[csifp]\ntheta1_m = {best['theta1_m']:g}\ntheta2_m = {best['theta2_m']:g}" in result.stdout


def test_tune_names_a_sensor_that_csifp_cannot_use(swarmtrack):
    result = swarmtrack("tune", "walk", "--error-m", 1)
    assert result.returncode
    assert "range-bearing" in result.stderr
    assert "Traceback" not in result.stderr
