from array import array
from pathlib import Path

import numpy as np
import pytest

from swarmtrack.site import load_site
from swarmtrack_firmware.filters.moments import measure
from swarmtrack_firmware.filters.resample import inherit, resample
from swarmtrack_firmware.filters.sir import Sir
from swarmtrack_firmware.intmath import Random
from swarmtrack_firmware.models.range import Model
from swarmtrack_firmware.schemes.ctci.tcat import intersect
from tests.firmware.replay import ONBOARD, write_sources
from tests.firmware.sir_twin import rmse_m
from tests.toolchain import run_micropython

EVERYWHERE = array("i", (0, 0, 1 << 24, 1 << 24))


def new_filter(count):
    unused = {"detection": 0, "assumed_detection": 0, "false_alarm_cost": 0}
    sensor = Model({"reach": 7680, "level_sigma": 400, "bearing_sigma": 1000} | unused)
    return Sir(count, sensor, Random(5))


def test_integers_track_as_well_as_floats():
    """On `ctci` a few bad draws rule the RMSE, so it takes the 500 runs of bench_ctci to tell."""
    integer_m, float_m = rmse_m(load_site("walk", scheme="ctci"), range(50))
    assert integer_m == pytest.approx(float_m, rel=0.1)


def test_many_samples_give_the_kalman_update():
    sir = new_filter(1000)
    sir.scatter(24_000, 20_000, 400, 244)
    # Due east at 4000 units the reading's deviations equal the prior's, so the mean moves half way.
    sir.update(20_000, 20_000, 4300, 0, EVERYWHERE)
    assert list(sir.moments) == pytest.approx([24_150, 400 / 2**0.5, 20_000, 252 / 2**0.5], abs=30)


def test_a_cloud_that_misses_the_reading_restarts_from_it():
    sir = new_filter(200)
    sir.scatter(24_000, 20_000, 50, 50)
    sir.update(20_000, 20_000, 3000, 16384, EVERYWHERE)
    assert list(sir.moments) == pytest.approx([20_000, 183, 23_000, 400], abs=70)


def test_the_bounding_area_cuts_the_cloud():
    sir = new_filter(200)
    sir.restart(20_000, 20_000, 3000, 0, array("i", (23_000, 0, 40_000, 40_000)))
    assert np.mean(np.array(sir.cloud[:200]) >= 23_000) > 0.95


@pytest.mark.parametrize("count", [4, 20, 1000])
def test_each_sample_is_drawn_within_one_of_its_due(count):
    random = np.random.default_rng(count)
    for offset in (0, 100, 255):
        weights = random.choice([0, 1, 700, 4096], count) if offset else np.full(count, 4096)
        weights[random.integers(count)] = 4096
        names = np.arange(count)
        cloud = array("i", np.concatenate([names, 2 * names, names, weights]).tolist())
        speeds = array("i", (3 * names).tolist())
        resample(cloud, count, int(weights.sum()), offset)
        inherit(cloud, count, speeds, 0)
        drawn = np.array(cloud[:count])
        assert (abs(np.bincount(drawn, minlength=count) - count * weights / weights.sum()) < 1.01).all()
        assert weights[drawn].all()
        assert (list(cloud[count : 2 * count]), list(speeds)) == ((2 * drawn).tolist(), (3 * drawn).tolist())


@pytest.mark.parametrize("spread", [0, 3, 300, 8000])
def test_moments_agree_with_numpy(spread):
    values = np.random.default_rng(0).normal(1 << 23, spread, (2, 20)).astype(int)
    moments = array("i", (0, 0, 0, 0))
    measure(array("i", values.ravel().tolist()), 20, 2, moments)
    assert list(moments[::2]) == pytest.approx(values.mean(axis=1), abs=0.5)
    assert list(moments[1::2]) == pytest.approx(values.std(axis=1), rel=0.01, abs=0.6)


def test_covariance_intersection_agrees_with_floats():
    random = np.random.default_rng(0)
    for count in (1, 2, 2, 2, 3, 8) * 10:
        means, sigmas = random.integers(40_000, 42_000, (count, 2)), random.integers(150, 1500, (count, 2))
        weights = 1 / (sigmas**2).sum(axis=1, keepdims=True)
        information = weights / weights.sum() / sigmas**2
        fused = intersect(np.stack([means, sigmas], axis=2).reshape(count, 4).tolist())
        assert fused[::2] == pytest.approx(
            (information * means).sum(axis=0) / information.sum(axis=0), abs=12
        )
        assert fused[1::2] == pytest.approx(information.sum(axis=0) ** -0.5, rel=0.02)


@pytest.mark.parametrize(
    "site",
    [(6144, 60, 15), (8000, 8000, 24), (8000, 0, 24)],
    ids=["3 m room", "widest field", "bearings alone"],
)
def test_a_step_and_its_encoding_allocate_nothing_in_31_bits(site, tmp_path: Path):
    modules = ["filters.sir", "models.range", "models.bearing"]
    roots = [
        *(f"swarmtrack_firmware.{module}" for module in modules),
        "swarmtrack_protocol.messages.ctci.cloud_encoder",
    ]
    write_sources(roots, "stripped", tmp_path)
    script = ONBOARD / "sir_step.py"
    assert run_micropython("wasm", script, *site, path=[tmp_path]) == run_micropython(
        "micropython", script, *site
    )
