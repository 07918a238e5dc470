"""A run's memory does not grow with its length, and its results do not depend on how it is cut up."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest

from swarmtrack.errors import InputError
from swarmtrack.run import Emulation, deliveries, emulate, excerpts, scoring, spool, true_places, world
from swarmtrack.run.bound import run_bound_m
from swarmtrack.run.outputs import write_run
from swarmtrack.run.result import finish_run
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.recording import Truth
from swarmtrack_emulator import motion


@pytest.fixture
def small_parts(monkeypatch):
    """Called, it makes a run of minutes go through all that a run of weeks does."""

    def shrink():
        monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1000)
        monkeypatch.setattr(spool, "CHUNK_ROWS", 50)
        monkeypatch.setattr(spool, "_PENDING_VALUES", 50)
        monkeypatch.setattr(world, "MAX_READINGS_A_PERIOD", 200)
        monkeypatch.setattr(motion, "BLOCK_STEPS", 64)
        monkeypatch.setattr(scoring, "WINDOW_PERIODS", 16)
        monkeypatch.setattr(true_places, "WINDOW_PERIODS", 16)

    return shrink


@pytest.fixture
def traced():
    """Gives the bytes gained since the first call, and the most since the last."""

    def measure():
        tracemalloc.start()
        gc.collect()
        held = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        return held

    yield measure
    tracemalloc.stop()


def world_of(site_file, settings):
    site = load_site(site_file, settings)
    return world.make_world(site, load_layout(site), 0)


def test_an_emulation_keeps_next_to_nothing_of_each_period(small_site, small_parts, traced):
    small_parts()
    emulation = Emulation(load_site(small_site, {"target.duration_s": 100, "nodes.count": 3}))
    emulation.advance(20)
    traced()
    emulation.advance(40)  # by then what is replaced each period counts on both sides
    before_bytes, _ = traced()
    emulation.advance(90)
    assert traced()[0] - before_bytes < 50 * 300  # a period's row of the track alone takes more


def test_a_long_world_is_simulated_scored_and_written_in_the_memory_of_a_short_one(
    small_site, small_parts, traced, tmp_path
):
    def peak_bytes(duration_s):
        site = load_site(small_site, {"target.duration_s": duration_s, "faults.outlier_share": 0.1})
        before_bytes, _ = traced()
        emulation = Emulation(site)
        for places in emulation.world.truth_rows.chunks():
            emulation.track.rows.extend(
                np.hstack([places[:, :4], np.tile([0, 0, 1, 0, 1], (len(places), 1))])
            )
        run = finish_run(emulation)
        write_run(run, tmp_path / "run", picture=False)
        assert run.summary["rmse_m"] == 0 and run.summary["coverage"] == 1
        return traced()[1] - before_bytes

    small_parts()
    write_run(emulate(load_site(small_site)), tmp_path / "run", picture=False)  # imports and caches
    assert peak_bytes(1100) - peak_bytes(100) < 1000 * 100  # a period's readings alone take 250 bytes


def test_paths_bound_and_stuck_sensors_go_on_across_spans(small_site, small_parts):
    stuck = {"node": 3, "at_s": 30, "stuck": True}
    settings = {"target.duration_s": 150, "target.count": 2, "faults.sensors": [stuck]}
    whole = world_of(small_site, settings)
    small_parts()
    parts = world_of(small_site, settings)
    assert parts.span_periods < 20 < 150 < whole.span_periods
    assert np.array_equal(parts.truth.xy_m, whole.truth.xy_m)
    early_s = parts.truth.time_s[:10:2]
    assert parts.movers[0].path.at(early_s) == pytest.approx(whole.truth.xy_m[:10:2], abs=1e-4)
    assert run_bound_m(parts, 1) == pytest.approx(run_bound_m(whole, 1))
    readings = parts.readings
    assert np.array_equal(readings.time_s, whole.readings.time_s)
    assert np.array_equal(readings.node, whole.readings.node)
    repeated = readings.value[(readings.node == 3) & (readings.time_s >= 30)]
    assert len(repeated) == 121 and len(set(repeated)) == 1


def test_a_score_is_the_same_in_any_windows(small_parts):
    random = np.random.default_rng(0)
    known_s = np.sort(random.uniform(3, 200, 24))  # so seldom that some windows hold none
    truth = Truth(known_s, np.arange(24) % 3 + 1, random.uniform(0, 6, (24, 2)))
    track = np.tile([0.0, 0, 0, 0, 0, 0, 1, 0, 1], (400, 1))
    track[:, 0], track[:, 1] = np.arange(400) // 2, np.arange(400) % 2 * (2 + np.arange(400) // 90) + 1
    track[:, 2:4] = random.uniform(0, 6, (400, 2))
    whole = scoring.score(track, truth, 1, np.array([1]))
    small_parts()
    parts = scoring.score(track, truth, 1, np.array([1]))
    assert parts.id_switches == whole.id_switches > 0
    assert parts.gospa_m == pytest.approx(whole.gospa_m)
    assert parts.figures() == pytest.approx(whole.figures()) and parts.coverages == whole.coverages
    assert np.array_equal(parts.row, whole.row) and np.array_equal(parts.error_m, whole.error_m)


def test_a_spooled_run_writes_the_same_files_and_can_be_pickled(small_site, small_parts, tmp_path):
    run = emulate(load_site(small_site))
    write_run(run, tmp_path / "whole", picture=False)
    small_parts()
    write_run(pickle.loads(pickle.dumps(run)), tmp_path / "parts", picture=False)
    for name in ("readings.csv", "truth.csv", "track.csv", "air.csv", "serial.bin"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_the_picture_of_a_long_run_has_its_start_and_a_sample_of_its_errors(small_site, monkeypatch):
    run = emulate(load_site(small_site, {"target.duration_s": 40}))
    monkeypatch.setattr(excerpts, "MAX_ROWS", 15)
    part = excerpts.excerpt(run)
    assert np.array_equal(part.track, run.track[:15]) and len(part.truth.time_s) == 15
    rows, error_m, stride = excerpts.thinned(run)
    assert stride == 3 and np.array_equal(rows, run.track[run.track[:, 0] % 3 == 0])
    assert np.array_equal(
        error_m[~np.isnan(error_m)], run.score.error_m[run.track[run.score.row, 0] % 3 == 0]
    )


def test_a_picture_ends_before_its_paths_would_fill_the_field(small_site, monkeypatch):
    route = {"waypoints_m": [[5, 10], [15, 10]] * 3, "speed_m_s": 1}
    run = emulate(load_site(small_site, {"target": route}))
    assert excerpts.excerpt(run).span_s is None
    monkeypatch.setattr(excerpts, "MAX_PATH_WIDTHS", 1)
    assert 10 < excerpts.excerpt(run).span_s[1] < 30


def test_lost_reports_are_counted_and_not_kept(small_site, monkeypatch):
    site = load_site(small_site, {"nodes.health_s": 2, "faults.serial_outages": [{"at_s": 0}]})
    reports = emulate(site).summary["network"]["reports"]
    monkeypatch.setattr(deliveries, "MAX_UNDER_WAY", 3)
    emulation = Emulation(site)
    assert emulation.finish().summary["network"]["reports"] >= reports > 3
    assert len(emulation.deliveries.under_way) == 3


TOO_LARGE = {
    "meet_within_m ask for 2,600,000 places": {"target.duration_s": 2_600_000, "target.meet_within_m": 1},
    "one period would hold about": {"target.count": 1000, "nodes.count": 500, "target.duration_s": 1},
}


@pytest.mark.parametrize("message", TOO_LARGE)
def test_what_cannot_be_cut_into_spans_is_refused(small_site, message):
    with pytest.raises(InputError, match=message):
        world_of(small_site, TOO_LARGE[message])


def test_a_runs_readings_name_the_nodes_as_its_node_list_does(small_site, tmp_path):
    (tmp_path / "nodes.csv").write_text("node,x,y\nporch,5,5\n007,15,5\n=shed,10,15\n")
    run = emulate(load_site(small_site, {"nodes.file": tmp_path / "nodes.csv"}))
    write_run(run, tmp_path / "run", picture=False)
    lines = (tmp_path / "run" / "readings.csv").read_text().splitlines()[1:]
    assert {line.split(",")[1] for line in lines} == {"porch", "007", "'=shed"}
    assert np.array_equal(world_of(tmp_path / "run" / "scenario.toml", {}).readings.node, run.readings.node)
