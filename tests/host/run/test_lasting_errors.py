"""`[faults.noise]`, and tags of unequal power."""

import math

import numpy as np
import pytest

from swarmtrack import api
from swarmtrack.errors import InputError
from swarmtrack.run import emulate, world
from swarmtrack.run.sensor_models import site_sensors
from swarmtrack.site import load_layout, load_site

NODES = 3000
RADAR = {"kind": "range-bearing", "reach_m": 5000, "range_sigma_m": 0.1, "bearing_sigma_deg": 2}
RADIO = {"kind": "rssi", "reach_m": 30, "dbm_at_1m": -40, "path_exponent": 2, "rssi_sigma_db": 4}
TYPICAL = {"white_sigmas": 0.5, "bias_sigmas": 0.35, "slow_sigmas": 0.55, "local_sigmas": 0.6}


def errors(noise, *visits):
    """In deviations: for each visit of (time, x, tag), a row of all nodes' levels and then their bearings."""
    site = load_site(
        "walk", {"sensor": RADAR, "nodes.count": NODES, "faults.noise": {"white_sigmas": 0} | noise}
    )
    [sensors] = site_sensors(site, load_layout(site), seed=0)
    rows, random = [], np.random.default_rng(0)
    for time_s, x_m, tag in visits:
        place_m = np.array([[x_m, -200.0]])
        read, seen = (
            sensors.read(np.array([time_s]), np.array([tag]), place_m, random),
            sensors.sight(place_m),
        )
        bearing_deg = np.degrees(np.arctan2(seen.offset_m[:, 1], seen.offset_m[:, 0]))
        rows.append(np.append((read.value - seen.distance_m) / 0.1, (read.bearing_deg - bearing_deg) / 2))
    return np.array(rows)


@pytest.mark.parametrize(
    ("noise", "correlations"),
    [
        ({"white_sigmas": 2}, [0, 0, 0, 0, 0]),
        ({"bias_sigmas": 2}, [1, 1, 1, 1, 1]),
        ({"slow_sigmas": 2, "slow_s": 8}, [math.exp(-1 / 4), math.exp(-1), 1, 1, 0]),
        ({"local_sigmas": 2, "local_m": 3}, [1, 1, math.exp(-1 / 3), math.exp(-2), 1]),
    ],
)
def test_each_part_has_its_stated_size_and_correlation(noise, correlations):
    found = errors(noise, (0, 0, 1), (2, 0, 1), (8, 0, 1), (0, 1, 1), (0, 6, 1), (0, 0, 2))
    levels, bearings = found[0].reshape(2, NODES)
    assert [levels.std(), bearings.std()] == pytest.approx([2, 2], rel=0.05)
    assert abs(np.corrcoef(levels, bearings)[0, 1]) < 0.06
    assert np.mean(np.abs(found) < 1.96 * 2) == pytest.approx(0.95, abs=0.01)
    assert np.corrcoef(found)[0, 1:] == pytest.approx(correlations, abs=0.04)


def test_the_parts_add_and_none_changes_the_draws_of_another():
    parts = [errors({key: sigmas}, (3, 4, 1)) for key, sigmas in TYPICAL.items()]
    assert errors(TYPICAL, (3, 4, 1)) == pytest.approx(sum(parts), abs=0.005)


def readings(path, changes):
    site = load_site(path, changes)
    return world.make_world(site, load_layout(site), 0).readings


def test_errors_do_not_depend_on_the_spans_of_a_run(small_site, monkeypatch):
    changes = {"faults.noise": TYPICAL | {"white_sigmas": 0}}
    whole = readings(small_site, changes)
    monkeypatch.setattr(world, "MAX_READINGS_A_PERIOD", 40)
    np.testing.assert_array_equal(readings(small_site, changes), whole)


def test_each_tag_keeps_a_power_of_its_own(small_site):
    tags = {"sensor": RADIO, "target": {"count": 200, "tag": 1, "duration_s": 2}}
    plain = readings(small_site, tags)
    unequal = readings(small_site, tags | {"faults": {"tag_power_sigma_db": 5, "tag_power_db": {"7": -15}}})
    gains_db = {tag: (unequal.value - plain.value)[plain.tag == tag] for tag in range(1, 201)}
    assert max(map(np.ptp, gains_db.values())) < 0.01
    assert gains_db.pop(7) == pytest.approx(-15)
    assert np.std([gain_db[0] for gain_db in gains_db.values()]) == pytest.approx(5, rel=0.15)
    with pytest.raises(InputError, match="no target has the tag 300"):
        readings(small_site, tags | {"faults.tag_power_db": {"300": -15}})


def test_every_scheme_meets_the_same_errors_and_a_replay_has_them_once(small_site, tmp_path):
    faults = {"noise": TYPICAL, "tag_power_db": {"1": -15}}
    changes = {"sensor": RADIO, "target": {"tag": 1, "duration_s": 5}, "faults": faults}
    run = api.emulate(small_site, "frugal", settings=changes, out=tmp_path / "run")
    for other in (load_site(small_site, changes, "central"), load_site(tmp_path / "run/scenario.toml")):
        np.testing.assert_array_equal(emulate(other).world.readings, run.world.readings)
