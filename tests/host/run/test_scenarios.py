"""The worlds that scenario files describe, their faults included."""

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.run import Emulation, emulate
from swarmtrack.run.network_faults import role_of
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_site


def world(source, *settings, seed=0):
    site = load_site(source, settings)
    return make_world(site, load_layout(site, seed), seed)


def test_the_path_depends_on_neither_nodes_nor_sensors_and_may_have_its_own_seed():
    path_m = world("walk").truth.xy_m
    assert path_m[0].tolist() == [20, 20] and len(path_m) == 61
    assert np.array_equal(world("walk", "nodes.count=9", "sensor.kind=range").truth.xy_m, path_m)
    assert np.array_equal(world("walk", "target.seed=0", seed=1).truth.xy_m, path_m)
    assert not np.array_equal(world("walk", seed=1).truth.xy_m, path_m)


def test_turns_has_legs_of_ten_seconds_at_right_angles_and_two_stops():
    legs = np.diff(world("turns").truth.xy_m, axis=0).reshape(-1, 10, 2)
    assert np.allclose(legs, legs[:, :1])
    moving = legs[legs.any(axis=(1, 2)), 0]
    assert len(moving) == len(legs) - 2 and np.allclose(np.hypot(*moving.T), 2)
    assert np.allclose((moving[1:] * moving[:-1]).sum(axis=1), 0)


def test_the_crowd_enters_and_leaves_and_readings_carry_tags():
    crowd = world("crowd")
    assert set(crowd.readings.tag.tolist()) == set(range(1, 11))
    assert crowd.truth.time_s[crowd.truth.target == 9][[0, -1]].tolist() == [10, 54]
    assert crowd.readings.time_s[crowd.readings.tag == 9][[0, -1]].tolist() == [10, 54]


def test_anonymous_targets_can_be_made_to_meet():
    crossing = world("walk", "target.count=5", "target.meet_within_m=3")
    assert not crossing.readings.tag.any()
    assert np.hypot(*(crossing.truth.xy_m[crossing.truth.time_s == 30] - 50).T).max() <= 3.001
    assert len(np.unique(crossing.truth.xy_m[:5], axis=0)) == 5


@pytest.mark.parametrize(
    ("settings", "level"),
    [
        (["sensor.kind=range", "sensor.range_sigma_m=0.001", "sensor.range_bias_m=0.3"], lambda d: d + 0.3),
        (["sensor.kind=acoustic", "sensor.source=50", "sensor.energy_sigma=1e-6"], lambda d: 50 / d**2),
        (
            [
                "sensor.kind=rssi",
                "sensor.dbm_at_1m=-60",
                "sensor.path_exponent=2",
                "sensor.rssi_sigma_db=0.01",
            ],
            lambda d: -60 - 20 * np.log10(d),
        ),
    ],
)
def test_each_sensor_follows_its_law(settings, level):
    made, layout = world("walk", *settings), load_layout(load_site("walk"), 0)
    readings = made.readings
    distance_m = np.hypot(*(made.truth.xy_m[readings.time_s.astype(int)] - layout.xy_m[readings.node]).T)
    assert readings.value == pytest.approx(level(np.maximum(distance_m, 0.1)), abs=0.04)
    assert np.isnan(readings.bearing_deg).all() and readings.node.min() > 0


def test_sensor_faults_touch_only_what_they_name():
    clean, wild = world("walk").readings, world("walk", "faults.outlier_share=0.2").readings
    assert np.mean(clean.value != wild.value) == pytest.approx(0.2, abs=0.05)

    stuck = world("walk", "faults.stuck_sensors=1").readings
    (node,) = set(stuck.node[stuck.time_s == 60]) - set(clean.node[clean.time_s == 60])
    late = (stuck.node == node) & (stuck.time_s >= 30)
    assert late.sum() == 31 and len(set(stuck.value[late])) == 1
    assert stuck.value[late][0] in clean.value[clean.node == node]
    assert np.array_equal(stuck.value[stuck.node != node], clean.value[clean.node != node])

    biased = world("walk", f"faults.sensors=[{{node={node},bias=1.5}}]").readings
    assert biased.value - clean.value == pytest.approx(1.5 * (clean.node == node))


@pytest.mark.parametrize(("masks", "tracked"), [("[]", True), ("[{centre_m=[8,8],radius_m=3}]", False)])
def test_a_mask_hides_a_ghost(small_site, masks, tracked):
    site = load_site(small_site, ["target.count=0", "faults.ghosts=[{place_m=[8,8]}]", f"masks={masks}"])
    assert bool(emulate(site).summary["tracks"]) == tracked


def test_heights_and_headings_cancel_between_world_and_node(small_site, tmp_path):
    lines = [f"{n + 1},{10 * (n % 3)},{10 * (n // 3) + 1},{n % 4},{40 * n}" for n in range(9)]
    (tmp_path / "nodes.csv").write_text("\n".join(["node,x,y,z,heading_deg", *lines]))
    small_site.write_text(small_site.read_text().replace("count = 9", 'file = "nodes.csv"'))
    settings = ["sensor.range_sigma_m=0.05", "sensor.range_bias_m=0.4", "motion.height_m=-1"]
    summary = emulate(load_site(small_site, settings, "central")).summary
    assert summary["rmse_m"] < 2 * summary["bound_m"] < 0.3


def test_crashes_find_their_victims_and_end(small_site):
    crashes = '[{node="leader",at_s=5.5},{node="sink",at_s=7,for_s=1},{node="all",at_s=10,for_s=2}]'
    emulation = Emulation(load_site(small_site, [f"faults.crashes={crashes}"]))
    boards = emulation.network.boards
    emulation.advance(5.499)
    (leader,) = [board for board in boards if role_of(board) == "leader"]
    for time_s, off in (6, [leader]), (7.5, [boards[0], leader]), (11, boards), (13, [leader]):
        emulation.advance(time_s)
        assert [board for board in boards if board.node is None] == off


def test_a_share_of_the_nodes_dies_during_the_run(small_site):
    emulation = Emulation(load_site(small_site, ["nodes.count=20", "faults.crash_share=0.2"], "central"))
    emulation.finish()
    assert sum(board.node is None for board in emulation.network.boards[1:]) == 4
    assert all(0 < time_s < 15 for time_s, _ in emulation.faults.crashed)


def test_a_short_serial_outage_loses_no_row(small_site):
    clean = emulate(load_site(small_site))
    run = emulate(load_site(small_site, ["faults.serial_outages=[{at_s=4,for_s=5}]"]))
    assert run.serial != clean.serial
    assert np.array_equal(run.track, clean.track)
    assert run.summary["network"]["latency_s"]["max"] > 3


def test_nodes_that_cannot_join_and_batteries_that_run_out_are_counted(small_site):
    assert emulate(load_site(small_site, ["radio.range_m=0.2"])).summary["network"]["joined"] == 0
    batteries = emulate(load_site(small_site, ["radio.profile=espnow", "nodes.battery_j=10"])).summary[
        "batteries"
    ]
    assert batteries["ran_out"] == 9 and batteries["first_to_run_out"]["at_s"] == 0  # in the set-up


def test_battery_life_under_a_real_radio_is_that_of_its_listening(small_site):
    batteries = emulate(load_site(small_site, ["radio.profile=espnow"])).summary["batteries"]
    assert batteries["radio_on_share"] == pytest.approx(1)
    assert list(batteries["life_days"].values()) == pytest.approx([20_000 / 0.363 / 86_400] * 9, rel=0.02)


def test_a_steered_target_goes_where_it_is_dragged_and_the_run_replays(small_site, tmp_path):
    from swarmtrack.run.outputs import write_run

    emulation = SteeredEmulation(load_site(small_site, ["target.duration_s=100"]))
    emulation.advance(3.5)
    emulation.drag(0, 12, 99)
    emulation.advance(25.5)
    assert emulation.truth(25.5) == [(0, 12, 20, 0, False)]
    run = emulation.stop()
    assert run.track[-1, [0, 2, 3]] == pytest.approx([25, 12, 20], abs=0.7)
    write_run(run, tmp_path / "run", picture=False)
    assert emulate(load_site(tmp_path / "run" / "scenario.toml")).serial == run.serial


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("target.start_m=[500,0]", "outside the field"),
        ("target.velocity_m_s=[50,0]", "no path of 60 s"),
        ("targets=[{tag=1,count=2},{tag=2}]", "same tag"),
        ("targets=[{count=1000,duration_s=432000}]", "at most 100,000,000"),
        ("targets=[{count=100,duration_s=432000}]", "the limit is 100,000,000"),
        ("target.waypoints_m=[[0,0],[1,1]]", "needs speed_m_s"),
    ],
)
def test_impossible_targets_are_refused(setting, message):
    with pytest.raises(InputError, match=message):
        world("walk", setting)


def test_a_sink_that_was_cut_off_is_found_again_before_its_next_wave():
    settings = ["nodes.count=30", "nodes.field_m=[40,40]", "nodes.sink_m=[-4,20]", "target.duration_s=45"]
    wall = "faults.partitions=[{line_m=[[-1,0],[-1,1]],at_s=5,for_s=3}]"
    run = emulate(load_site("walk", [*settings, wall]))
    assert np.count_nonzero(run.track[:, 0] > 35) == 10
