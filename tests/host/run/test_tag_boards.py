"""Tag boards in an emulated run."""

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.explain.history import History
from swarmtrack.explain.listing import lines
from swarmtrack.planning.starter import create_site
from swarmtrack.run.emulation import emulate
from swarmtrack.run.network_faults import find_board
from swarmtrack.run.outputs import write_run
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.site import load_site
from swarmtrack_protocol import kinds

TAG = 101
WALK = {"tag": TAG, "waypoints_m": [[0.5, 1], [5.5, 4]], "speed_m_s": 0.5, "duration_s": 12}
QUIET = {"sensor.rssi_sigma_db": 0.01}


@pytest.fixture
def starter(tmp_path):
    create_site(tmp_path, "tag")
    return lambda changes=(), scheme=None: load_site(tmp_path / "site.toml", dict(changes), scheme)


def call_times_s(run, tag=TAG):
    return run.air.time_s[(run.air.sender == tag) & (run.air.kind == kinds.READINGS)]


def distances_m(run, start_m, velocity_m_s):
    """Of each reading, from a target that walks straight on."""
    places_m = np.add(start_m, np.outer(run.readings.time_s, velocity_m_s))
    return np.hypot(*(places_m - run.layout.xy_m[run.readings.node]).T)


def test_the_starter_site_tracks_its_tag_by_its_calls(starter):
    run = emulate(starter())
    assert set(run.track[:, 1]) == {TAG}
    assert run.summary["coverage"] > 0.98
    assert run.summary["network"]["joined"] == 5
    assert run.summary["readings"] == len(run.readings.time_s) > 290
    later_s = run.readings.time_s[run.readings.time_s > 0]
    assert np.abs(later_s[:, None] - call_times_s(run)).min(axis=1).max() < 2e-6


def test_a_call_is_as_strong_as_the_law_gives_where_the_tag_is_as_it_calls(starter):
    walk = {"tag": TAG, "waypoints_m": [[-3, 1], [21, 1]], "speed_m_s": 0.3}
    run = emulate(starter(QUIET | {"period_s": 8, "sensor.reach_m": 6, "target": walk}))
    distance_m = distances_m(run, (-3, 1), (0.3, 0))
    assert len(distance_m) > 10
    assert distance_m.max() <= 6
    assert run.readings.value == pytest.approx(-40 - 22 * np.log10(distance_m), abs=0.05)


def test_every_scheme_meets_the_same_noise_whatever_is_lost(starter):
    still = {"target": WALK | {"waypoints_m": [[2, 2]]}, "radio.loss": 0.2}
    first, second = (
        {(round(time_s), node): value for time_s, node, _, value, _ in zip(*run.readings, strict=True)}
        for run in (emulate(starter(still, scheme)) for scheme in ("frugal", "central"))
    )
    shared = first.keys() & second.keys()
    assert 25 < len(shared) < len(first) < 13 * 5
    assert all(first[key] == second[key] for key in shared)


def test_a_tag_is_heard_only_within_the_radios_range_and_on_its_side_of_a_partition(starter):
    leaving = {"tag": TAG, "waypoints_m": [[3, 2], [15, 2]], "speed_m_s": 1}
    run = emulate(starter({"target": leaving, "radio.range_m": 7}))
    assert 6 < distances_m(run, (3, 2), (1, 0)).max() < 7.1

    run = emulate(starter({"target": WALK, "faults.partitions": [{"line_m": [[4, 0], [4, 5]]}]}))
    east = run.layout.xy_m[run.readings.node, 0] > 4
    assert run.readings.time_s[~east].max() < run.readings.time_s[east & (run.readings.time_s > 0)].min()


def test_a_tag_is_away_before_its_target_enters_and_after_it_leaves(starter):
    run = emulate(
        starter({"targets": [WALK | {"enter_s": 5, "duration_s": 4}, {"count": 0, "duration_s": 15}]})
    )
    assert set(run.readings.time_s.round()) == {5, 6, 7, 8, 9}
    calls = (run.air.sender == TAG) & (run.air.time_s > 0) & (run.air.receivers > 0)
    assert set(run.air.time_s[calls].round()) == {5, 6, 7, 8, 9}


def test_a_target_table_that_names_nobody_is_that_of_the_tag_boards(starter):
    run = emulate(starter({"target.duration_s": 8}))
    assert (run.duration_s, set(run.track[:, 1])) == (8, {TAG})
    assert TAG in run.air.sender


@pytest.mark.parametrize("tag", [None, 7])
def test_a_target_without_a_tag_board_is_read_at_each_periods_start(starter, tag):
    run = emulate(starter({"target": {"duration_s": 5, "count": 1}, "target.tag": tag}))
    assert run.readings.time_s.tolist() == np.repeat(range(6), 5).tolist()
    assert set(run.readings.tag) == {tag or 0}
    assert TAG not in run.air.sender


def test_a_tag_drains_its_own_battery_and_then_falls_silent(starter):
    life_days = emulate(starter({"target": WALK})).summary["batteries"]["life_days"]
    assert life_days[str(TAG)] / life_days["1"] == pytest.approx(12_000 / 20_000, rel=0.1)

    battery_j = 126 * 12_000 / (life_days[str(TAG)] * 86_400 + 120)  # for the set-up and six seconds more
    run = emulate(starter({"target": WALK, "tags": [{"id": TAG, "name": "Keys", "battery_j": battery_j}]}))
    first = run.summary["batteries"]["first_to_run_out"]
    assert first["node"] == TAG
    assert 2 < run.readings.time_s.max() < first["at_s"] < 10


def test_a_tag_is_described_once(starter):
    with pytest.raises(InputError, match="2 tags have the id 101"):
        starter({"tags": [{"id": TAG}, {"id": TAG, "name": "Keys"}]})


def test_faults_of_tags_and_sensors_show_in_what_is_heard(starter):
    faults = {
        "crashes": [{"node": TAG, "at_s": 8.5}],
        "sensors": [{"node": 1, "at_s": 2, "stuck": True}, {"node": 2, "bias": 50}],
    }
    readings = emulate(starter({"target": WALK, "faults": faults})).readings
    assert round(readings.time_s.max()) == 8
    stuck = readings.value[(readings.node == 1) & (readings.time_s > 2.5)]
    assert len(stuck) > 4
    assert len(set(stuck)) == 1
    assert readings.value[readings.node == 2].min() > readings.value[readings.node != 2].max()


@pytest.mark.parametrize(
    "changes",
    [
        {
            "target": WALK | {"enter_s": 2},
            "radio.range_m": 5.5,
            "radio.loss": 0.1,
            "faults.outlier_share": 0.1,
        },
        {"sensor.driver.tags": [*range(101, 111)], "target": {"tag": 102, "count": 10, "duration_s": 8}},
        {"target": WALK | {"duration_s": 300}, "radio.profile": "lora", "period_s": 30},
    ],
)
def test_a_runs_folder_replays_byte_for_byte(starter, tmp_path, changes):
    run = emulate(starter(changes))
    write_run(run, tmp_path / "run", picture=False)
    again = emulate(load_site(tmp_path / "run/scenario.toml"))
    assert len(run.track) > 5
    assert again.serial == run.serial
    assert np.array_equal(again.air.time_s, run.air.time_s)
    assert np.array_equal(np.column_stack(again.readings), np.column_stack(run.readings), equal_nan=True)


def test_explain_lists_a_tags_calls_and_what_nodes_read_of_them(starter, tmp_path):
    write_run(emulate(starter({"target": WALK})), tmp_path / "run", picture=False)
    history = History(tmp_path / "run", 2.5, 3.01)
    emulation = history.emulation
    assert find_board(emulation.network, emulation.layout, str(TAG), "--node").id == TAG
    text = "\n".join(lines(history, {1, TAG}))
    assert text.count("a tag's call") == text.count("  reads ") == 1


def test_a_dragged_tag_calls_from_where_it_is_put(starter):
    emulation = SteeredEmulation(starter(QUIET))
    emulation.advance(2.2)
    emulation.drag(TAG, 1, 0)
    emulation.advance(12.2)
    assert emulation.network.medium.places_m[-1] == (1, 0)
    readings = emulation.stop().readings
    assert round(readings.time_s.max()) == 12
    assert readings.value[readings.node == 1][-1] == pytest.approx(-40, abs=0.05)
