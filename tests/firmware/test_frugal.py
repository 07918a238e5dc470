"""`frugal` end to end, on small sites. `make bench` has the full figures."""

from pathlib import Path

import numpy as np
import pytest

from swarmtrack.run import Emulation, emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.site import load_site
from swarmtrack_firmware.schemes.frugal.sightings import Sighting
from swarmtrack_protocol import kinds
from tests.firmware.sites import small

RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"
SIGNAL = {"sensor.dbm_at_1m": -50, "sensor.path_exponent": 2.5, "sensor.rssi_sigma_db": 3}
CLUTTER = {"sensor.detection": 0.9, "sensor.false_alarms": 0.1}
MIDDLE = {"start_m": [25, 25]}
GENTLE = MIDDLE | {"velocity_m_s": [0, 0], "push_m_s2": 0.1}  # stays clear of the edges


def typical(site, seeds=(0, 1, 2)):
    summaries = [emulate(site, seed).summary for seed in seeds]
    figures = {
        key: np.median([summary[key] for summary in summaries])
        for key in ("rmse_m", "bound_m", "coverage", "inside_95", "gospa_m", "id_switches")
    }
    return figures | {"energy_j": np.mean([summary["energy_j"]["tracking"] for summary in summaries])}


@pytest.mark.parametrize("kind", ["range-bearing", "range", "bearing", "rssi", "acoustic"])
def test_every_sensor_is_tracked_near_its_bound(kind):
    site = (
        small("csifp", start_m=[200, 200], velocity_m_s=[2, 2])
        if kind == "acoustic"
        else small(changes=SIGNAL | {"sensor.kind": kind}, **GENTLE)
    )
    figures = typical(site)
    assert figures["coverage"] > 0.97
    assert figures["rmse_m"] < 1.8 * figures["bound_m"]
    assert figures["inside_95"] > 0.85


def test_range_nodes_among_bearing_nodes_beat_either_alone(tmp_path):
    places = np.random.default_rng(0).uniform(0, 40, (32, 2)).round(2)
    rows = [f"{index + 1},{x},{y},{'ranger' * (index % 2)}" for index, (x, y) in enumerate(places)]
    errors_m = []
    for name, chosen in {"bearing": rows[::2], "range": rows[1::2], "both": rows}.items():
        (tmp_path / name).write_text("\n".join(["node,x,y,sensor", *chosen]))
        changes = {
            "nodes": {"file": str(tmp_path / name), "sink_m": [20, 20], "field_m": [40, 40]},
            "radio.range_m": 30,
            "sensor": {"kind": "bearing", "reach_m": 25, "bearing_sigma_deg": 3},
            "sensors.ranger": {"kind": "range", "reach_m": 25, "range_sigma_m": 0.5},
            "target": {"duration_s": 40, "start_m": [20, 20]},
        }
        errors_m.append(typical(load_site("walk", changes, "frugal"))["rmse_m"])
    assert errors_m[2] < min(errors_m[:2])


def test_signal_strength_does_not_stay_on_the_wrong_side_of_the_nodes():
    changes = {
        "period_s": 0.5,
        "sensor": {"kind": "rssi", "reach_m": 12, "dbm_at_1m": -55, "path_exponent": 2.2, "rssi_sigma_db": 4},
        "nodes": {"count": 40, "field_m": [30, 30], "sink_m": [15, 0]},
        "radio.range_m": 13.5,
        "motion": {"noise_m2_s3": 1 / 6, "max_speed_m_s": 2},
        "target": {"duration_s": 50},
    }
    assert emulate(load_site("walk", changes), 1004).summary["rmse_m"] < 4  # 8.7 m without the search


def test_a_looser_accuracy_is_met_for_less_energy():
    best, loose = (
        typical(small(duration_s=50, changes=changes, **GENTLE))
        for changes in ({}, {"tracking.accuracy_m": 1.5})
    )
    assert best["rmse_m"] < loose["rmse_m"] < 1.5
    assert loose["energy_j"] < 0.7 * best["energy_j"]


def test_noise_beyond_the_site_files_is_learnt(tmp_path):
    site, inside = small(duration_s=120, changes={"sensor.bearing_sigma_deg": 4}, **MIDDLE), []
    for seed in range(3):  # one run's share varies by 8 points
        write_run(emulate(site, seed), tmp_path / str(seed))
        told_half = load_site(tmp_path / str(seed) / "scenario.toml", {"sensor.bearing_sigma_deg": 2})
        inside.append(emulate(told_half).score.inside[-60:].mean())
    assert np.mean(inside) > 0.75  # a filter that trusted the file would have 55%


@pytest.mark.parametrize("scenario", ["walk", "csifp"])
def test_a_dead_leaders_deputy_reports_within_three_periods(scenario):
    run = emulate(small(scenario, 25, {"faults.crashes": [{"node": "leader", "at_s": 14.9}]}), 3)
    reported_s = run.air.time_s[(run.air.kind == kinds.ESTIMATE) & (run.air.to == kinds.SINK)]
    assert ((reported_s > 15) & (reported_s < 17.9)).any()
    assert run.summary["tracks"] == 1


@pytest.mark.parametrize(
    "faults", [{"radio.loss": 0.3}, {"faults.outlier_share": 0.05, "faults.stuck_sensors": 1}]
)
def test_faults_cost_little(faults):
    figures = typical(small(changes=faults, **MIDDLE))
    assert figures["coverage"] > 0.95
    assert figures["rmse_m"] < 2.5 * figures["bound_m"]


def test_a_target_that_leaves_is_declared_lost():
    site = small(changes={"targets": [MIDDLE | {"duration_s": 15}, {"enter_s": 30, "duration_s": 1}]})
    times_s = emulate(site, 0).track[:, 0]
    assert 15 <= times_s[times_s < 30].max() <= 16


@pytest.mark.parametrize("scenario", ["walk", "csifp"])
def test_a_stuck_sensor_keeps_no_track_alive(scenario):
    targets = [{"duration_s": 20}, {"enter_s": 60, "duration_s": 1}]
    stuck = {"targets": targets, "faults.sensors": [{"node": 1, "stuck": True}]}
    times_s = emulate(small(scenario, changes=stuck), 0).track[:, 0]
    assert not ((times_s > 25) & (times_s < 60)).any()


def test_tags_keep_their_own_tracks_and_share_packets():
    emulation = Emulation(small(count=3, tag=7, push_m_s2=0.05, meet_within_m=1), 0)
    emulation.advance(16.9)
    led = [len(board.node.scheme.leader.tracks) for board in emulation.network.boards[1:]]
    run = emulation.finish()
    assert set(run.track[:, 1]) == {7, 8, 9}
    assert run.summary["coverage"] == 1
    assert run.summary["rmse_m"] < 0.4
    assert max(led) > 1


@pytest.mark.parametrize(("handicap", "is_given"), [(9, False), (1, True)])
def test_an_ousted_leader_is_told_to_yield_only_while_it_is_still_the_worse(handicap, is_given):
    sighting = Sighting(tag=1)
    assert sighting.give("first", 9, period=1) and sighting.give("rival", 5, period=1)
    assert sighting.give("first", handicap, period=2) is is_given
    assert sighting.give("rival", 5, period=2) is not is_given


def test_anonymous_targets_keep_their_ids_through_a_crossing():
    figures = typical(small(changes=CLUTTER, count=3, meet_within_m=4))
    assert figures["id_switches"] == 0
    assert figures["gospa_m"] < 0.8


def test_clutter_alone_confirms_no_track():
    assert emulate(small(changes=CLUTTER, duration_s=300, count=0), 0).summary["tracks"] == 0


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason="the recordings are not at hand")
@pytest.mark.parametrize(("name", "reference_m"), [("labyrinth", 0.165), ("office-rssi", 2.63)])
def test_real_recordings(name, reference_m):
    summary = emulate(load_site(RECORDINGS / name / "scenario.toml")).summary
    assert summary["rmse_m"] < 1.25 * reference_m
    assert summary["coverage"] >= 0.99
    assert 0.8 <= summary["inside_95"] <= 0.99
