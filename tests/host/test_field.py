"""The field as evidence, against weighted samples and in the starter's room."""

import numpy as np
import pytest

from swarmtrack.planning.starter import create_site
from swarmtrack.run import emulate
from swarmtrack.site import load_site
from swarmtrack.tracking.field import Field
from swarmtrack.tracking.motion import State


@pytest.mark.parametrize("x_m", [3, 0.5, -2, -4, 8, 30])
def test_an_estimate_takes_the_moments_of_samples_weighed_by_the_edges(x_m):
    covariance = [[4, 1.5], [1.5, 2]]
    samples = np.random.default_rng(0).multivariate_normal([x_m, 50], covariance, 200_000)
    weights = np.where((samples[:, 0] > 0) & (samples[:, 0] < 6), 1, 0.05)
    found = Field((0, 0, 6, 100), 0.05).weigh(State(x_m, 50, 0, 0, 4, 1.5, 2, 0, 1))
    assert found[:2] == pytest.approx(np.average(samples, axis=0, weights=weights), abs=0.03)
    assert found[4:7] == pytest.approx(np.cov(samples.T, aweights=weights).flat[[0, 1, 3]], rel=0.04)


def in_the_room(folder, changes):
    create_site(folder, "tag")
    return emulate(load_site(folder / "site.toml", {"radio.profile": "first-order"} | changes), 0)


def test_a_tag_outside_the_room_is_not_reported_inside(tmp_path):
    target = {"tag": 101, "waypoints_m": [[12, 2], [12, 3]], "speed_m_s": 1, "waits_s": [0, 30]}
    run = in_the_room(tmp_path, {"target": target})
    assert np.mean(run.track[:, 2] > 6) > 0.8 and run.summary["inside_95"] > 0.85


def test_a_slow_tag_among_four_corners_is_not_taken_for_a_stronger_one_outside(tmp_path):
    (tmp_path / "corners.csv").write_text("node,x,y,z\n1,0,0,1\n2,6,0,1\n3,6,5,1\n4,0,5,1\n")
    target = {"tag": 101, "waypoints_m": [[5, 2.5], [3, 4.2]], "speed_m_s": 0.1}
    changes = {"nodes.file": str(tmp_path / "corners.csv"), "sensor.rssi_sigma_db": 2, "target": target}
    assert in_the_room(tmp_path / "site", changes).summary["rmse_m"] < 1.5


def test_a_weak_tag_is_not_carried_away(tmp_path):
    run = in_the_room(tmp_path, {"faults.tag_power_db": {"101": -15}, "target.duration_s": 30})
    assert run.summary["rmse_m"] < 2.5 and run.summary["inside_95"] > 0.85
