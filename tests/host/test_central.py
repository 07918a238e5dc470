"""The central tracker, fed readings with no network between."""

import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from swarmtrack import api
from swarmtrack.run import emulate
from swarmtrack.run.bound import run_bound_m
from swarmtrack.run.scoring import score
from swarmtrack.run.world import board_readings, make_world
from swarmtrack.schemes.central.tracker import CentralTracker
from swarmtrack.site import load_layout, load_site
from swarmtrack.wire.format import WireFormat
from swarmtrack_protocol.kinds import READINGS
from swarmtrack_protocol.messages.readings import encode_readings

RECORDINGS = Path(__file__).parents[3] / "shared" / "recordings"
GUARD_MS = 3
RANGE = {"kind": "range", "reach_m": 15, "range_sigma_m": 0.5}
BEARING = {"kind": "bearing", "reach_m": 15, "bearing_sigma_deg": 2}
RSSI = {"kind": "rssi", "reach_m": 15, "dbm_at_1m": -50, "path_exponent": 2.5, "rssi_sigma_db": 3}


class Bench:
    def __init__(self, scenario, settings=(), seed=1000):
        self.site = site = load_site(scenario, settings, "central")
        self.layout = layout = load_layout(site, seed)
        self.world = make_world(site, layout, seed)
        units = WireFormat.of(site, layout)
        self.tracker = CentralTracker(site, layout, units, GUARD_MS)
        self.reports = defaultdict(list)
        for time_s, index, *reading in board_readings(site, layout, units, self.world.readings):
            period, time_ms = divmod(round(1000 * time_s), site.period_ms)
            self.reports[period].append(
                encode_readings(int(layout.ids[index]), period, [(time_ms, *reading)])
            )

    def track(self, arriving=None, extra_periods=0):
        rows = []
        for period in range(int(self.world.duration_s / self.site.period_s) + 1 + extra_periods):
            for payload in arriving(period) if arriving else self.reports[period]:
                self.tracker.on_report(READINGS, payload, period)
            rows += [(period * self.site.period_s, *row[:8]) for row in self.tracker.rows(period)]
        return np.array(rows).reshape(-1, 9)

    def score(self, arriving=None):
        return score(
            self.track(arriving), self.world.truth, self.site.period_s, np.unique(self.world.readings.tag)
        )


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [("walk", {}), ("csifp", {}), *(("walk", {"sensor": sensor}) for sensor in (RANGE, BEARING, RSSI))],
    ids=["range-bearing", "acoustic", "range", "bearing", "rssi"],
)
def test_error_is_near_the_bound_and_inside_the_ellipse(scenario, settings):
    benches = [Bench(scenario, settings, seed) for seed in range(1000, 1003)]
    figures = [bench.score().figures() for bench in benches]
    assert (
        np.median([f["rmse_m"] / run_bound_m(b.world, 1) for f, b in zip(figures, benches, strict=True)])
        < 1.2
    )
    assert min(f["coverage"] for f in figures) == 1
    assert 0.88 < np.mean([f["inside_95"] for f in figures]) < 0.995


def test_a_mixed_site_beats_its_bearing_nodes_alone(tmp_path):
    places = np.random.default_rng(0).uniform(0, 100, (200, 2))
    errors_m = []
    for count in (100, 200):
        lines = [f"{i + 1},{x},{y},{'uwb' * (i >= 100)}" for i, (x, y) in enumerate(places[:count])]
        (tmp_path / "nodes.csv").write_text("\n".join(["node,x,y,sensor", *lines]))
        nodes = {"file": str(tmp_path / "nodes.csv"), "field_m": [100, 100], "sink_m": [50, 50]}
        bench = Bench("walk", {"nodes": nodes, "sensor": BEARING, "sensors.uwb": RANGE})
        errors_m.append(bench.score().figures()["rmse_m"])
    assert errors_m[1] < 0.9 * errors_m[0]


@pytest.mark.parametrize("scenario", ["walk", "csifp"])
def test_outliers_cost_little(scenario):
    def rmse_m(share, seed):
        return Bench(scenario, {"faults.outlier_share": share}, seed).score().figures()["rmse_m"]

    # The median, since an outlier in a track's first seconds can pass for a true reading.
    assert np.median([rmse_m(0.05, seed) / rmse_m(0, seed) for seed in range(1000, 1003)]) < 1.3


def test_duplicates_early_reports_and_pickling_change_no_row():
    expected = Bench("walk").track()
    bench = Bench("walk")

    def arriving(period):
        bench.tracker = pickle.loads(pickle.dumps(bench.tracker))
        return bench.reports[period + 1] + bench.reports[period][::-1] + bench.reports[period - 1]

    assert np.array_equal(bench.track(arriving), expected)


def test_late_readings_count_at_their_own_time():
    bench = Bench("walk")
    figures = bench.score(lambda period: bench.reports[period - 1]).figures()
    assert figures["rmse_m"] < 0.7  # the target moves about 2 m a period
    assert figures["inside_95"] > 0.85


def test_a_target_that_is_gone_has_no_rows():
    bench = Bench("walk")
    assert bench.track(extra_periods=20)[-1, 0] <= bench.world.duration_s + 5


def test_each_tag_has_its_own_track():
    result = Bench("crowd", {"targets": [{"count": 4, "tag": 7, "duration_s": 20}]}).score()
    assert result.coverages == dict.fromkeys(range(7, 11), 1)
    assert result.figures()["rmse_m"] < 0.4


def test_anonymous_targets_are_told_apart_in_clutter():
    crossing = {"count": 4, "duration_s": 40, "meet_within_m": 10}
    result = Bench("walk", {"target": crossing, "sensor.detection": 0.9, "sensor.false_alarms": 0.1}).score()
    assert result.gospa_m < 0.7
    assert result.false_tracks == 0


def test_a_sharp_turn_keeps_the_track():
    bench = Bench("turns")
    assert len(np.unique(bench.track()[:, 1])) == 1


def on_nodes(folder, places, settings):
    lines = [f"{node},{x},{y}" for node, (x, y) in enumerate(places, 1)]
    (folder / "nodes.csv").write_text("\n".join(["node,x,y", *lines]))
    return Bench("walk", {"nodes": {"file": str(folder / "nodes.csv"), "sink_m": [1, 1]}} | settings)


def along_a_fence(folder, more_places):
    fence = [(x, 0) for x in range(0, 41, 5)]
    target = {"waypoints_m": [[5, 4], [35, 4]], "speed_m_s": 1}
    sensor = RANGE | {"range_sigma_m": 0.1, "detection": 1}
    return on_nodes(folder, fence + more_places, {"sensor": sensor, "target": target}).score().figures()


def test_the_ellipse_covers_a_mirror_place_that_nothing_refutes(tmp_path):
    figures = along_a_fence(tmp_path, [])
    assert figures["rmse_m"] == pytest.approx(4, rel=0.1)
    assert figures["inside_95"] > 0.85


def test_silence_weighs_a_mirror_place_down(tmp_path):
    # These nodes reach only the mirror place, and say nothing. Equal weights would leave an error of metres.
    assert along_a_fence(tmp_path, [(x, -16) for x in (10, 20, 30)])["rmse_m"] < 0.5


def test_false_alarms_make_no_track(tmp_path):
    grid = [(x, y) for x in (0, 8, 16) for y in (0, 8, 16)]
    settings = {"sensor": RANGE | {"false_alarms": 0.1}, "target": {"count": 0, "duration_s": 120}}
    bench = on_nodes(tmp_path, grid, settings)
    assert len(bench.world.readings.time_s) > 50
    assert not len(bench.track())


def test_readings_of_an_unknown_node_are_malformed():
    with pytest.raises(ValueError, match="node 999"):
        Bench("walk").tracker.on_report(READINGS, encode_readings(999, 0, [(0, 0, 5, 5)]), 0)


@pytest.mark.skipif(not RECORDINGS.exists(), reason="the recordings are not here")
@pytest.mark.parametrize(("name", "reference_m"), [("labyrinth", 0.165), ("office-rssi", 2.63)])
def test_recordings_are_tracked_as_well_as_by_their_references(name, reference_m):
    figures = Bench(RECORDINGS / name / "scenario.toml").score().figures()
    assert figures["rmse_m"] < 1.05 * reference_m
    assert figures["coverage"] > 0.99


def test_through_the_network(small_site):
    summary = emulate(load_site(small_site, scheme="central")).summary
    assert summary["coverage"] == 1
    assert summary["rmse_m"] < 1.5 * summary["bound_m"]


def test_a_target_that_passes_close_by_a_microphone_is_not_thrown_off():
    field = {"nodes.count": 40, "nodes.field_m": [350, 350], "nodes.sink_m": [175, 175]}
    assert api.emulate("csifp", "central", 0, field | {"target.duration_s": 25}).summary["rmse_m"] < 0.4
