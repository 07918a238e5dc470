from dataclasses import replace

import numpy as np
import pytest

from swarmtrack.calibration import calibrate
from swarmtrack.calibration.outputs import calibrate_into
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.run import emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.run.world import make_world
from swarmtrack.site import load_layout, load_recording, load_site
from swarmtrack.site.recording import Readings, RecordedRun
from tests.benchmarks.bench_calibrate import RECORDINGS, compare, spoil

TURN_DEG = np.array([0, 9, -7, 3, -10, 5])
BIAS_M = np.array([0, 0.3, -0.3, 0.3, 0.1, 0])
WALK = {"target.duration_s": 150, "period_s": 0.25, "motion.height_m": 0}


@pytest.fixture
def room(tmp_path):
    """A starter site as its file states it, and a walk through it as it really is. Nodes are 1 m up."""

    def record(part, really=None, turn_deg=0, bias=0, **stated):
        if not (tmp_path / "site.toml").exists():
            create_site(tmp_path, part)
        changes = WALK | {key.replace("__", "."): value for key, value in stated.items()}
        site = load_site(tmp_path / "site.toml", changes)
        layout = load_layout(site)
        actual = replace(layout, heading_deg=layout.heading_deg + turn_deg, bias=layout.bias + bias)
        world = make_world(load_site(tmp_path / "site.toml", changes | (really or {})), actual, 1)
        readings = Readings(*world.readings)
        misread_deg = readings.bearing_deg - (actual.heading_deg - layout.heading_deg)[readings.node]
        return site, layout, RecordedRun(replace(readings, bearing_deg=misread_deg), world.truth)

    return record


def turned_deg(calibration, layout):
    return (calibration.layout.heading_deg - layout.heading_deg + 180) % 360 - 180


def with_outliers(recorded, share):
    readings, random = recorded.readings, np.random.default_rng(0)
    wild = random.random(len(readings.node)) < share
    value = readings.value + wild * random.uniform(-2, 5, len(wild))
    bearing_deg = readings.bearing_deg + wild * random.uniform(-90, 90, len(wild))
    return replace(recorded, readings=replace(readings, value=value, bearing_deg=bearing_deg))


@pytest.mark.parametrize("has_truth", [True, False])
@pytest.mark.parametrize("kind", ["range-bearing", "bearing", "range"])
def test_headings_biases_and_noise_are_found_among_outliers(room, kind, has_truth):
    really = {"sensor.range_sigma_m": 0.06, "sensor.bearing_sigma_deg": 2}
    stated = {"sensor.range_sigma_m": 0.03, "sensor.bearing_sigma_deg": 1, "sensor.kind": kind}
    site, layout, recorded = room("makerfabs-uwb", really, TURN_DEG, BIAS_M, **stated)
    recorded = with_outliers(recorded, 0.05)
    found = calibrate(site, layout, recorded if has_truth else replace(recorded, truth=None))
    assert found.outlier_share == pytest.approx(0.045, abs=0.02) and not found.mirrored
    if "bearing" in kind:
        assert turned_deg(found, layout) == pytest.approx(TURN_DEG, abs=0.3 if has_truth else 1)
        assert found.changes["sensor.bearing_sigma_deg"] == pytest.approx(2, rel=0.15)
    if "range" in kind:
        bias_m = found.layout.bias[1:] + found.changes["sensor.range_bias_m"]
        assert bias_m == pytest.approx(BIAS_M[1:], abs=0.01 if has_truth else 0.04)
        assert found.changes["sensor.range_sigma_m"] == pytest.approx(0.06, rel=0.15)


def test_sound_nodes_are_left_alone_and_a_second_fit_changes_nothing(room):
    site, layout, recorded = room("ld2450")
    found = calibrate(site, layout, recorded)
    assert np.abs(turned_deg(found, layout)).max() < 0.4 and np.abs(found.layout.bias).max() < 0.02
    site, layout, recorded = room("ld2450", None, TURN_DEG, BIAS_M)
    found = calibrate(site, layout, recorded)
    again = calibrate(site, found.layout, found.recorded)
    assert np.abs(turned_deg(again, found.layout)).max() < 0.1
    assert again.layout.bias == pytest.approx(found.layout.bias, abs=0.002)


def test_any_heading_is_found_with_truth(room):
    turn_deg = np.array([0, 170, -95, 0, 60, -179])
    site, layout, recorded = room("ld2450", None, turn_deg, sensor__field_of_view_deg=360)
    assert turned_deg(calibrate(site, layout, recorded), layout) == pytest.approx(turn_deg, abs=0.7)


@pytest.mark.parametrize("has_truth", [True, False])
def test_mirrored_bearings_switch_the_driver(room, has_truth):
    site, layout, recorded = room("ld2450", None, TURN_DEG, target__duration_s=60)
    readings = recorded.readings
    mirrored = replace(readings, bearing_deg=2 * layout.heading_deg[readings.node] - readings.bearing_deg)
    found = calibrate(site, layout, RecordedRun(mirrored, recorded.truth if has_truth else None))
    assert found.changes["sensor.driver.mirrored"] is True
    assert turned_deg(found, layout) == pytest.approx(TURN_DEG, abs=1.5)
    restored_deg = found.recorded.readings.bearing_deg - readings.bearing_deg - TURN_DEG[readings.node]
    assert (restored_deg + 180) % 360 == pytest.approx(180, abs=1.5)


def test_signal_strength(room):
    really = {"sensor.dbm_at_1m": -55, "sensor.path_exponent": 3, "sensor.rssi_sigma_db": 2}
    bias_db = np.array([0, 4, -4, 0, 2, -2])
    site, layout, recorded = room("tag", really, bias=bias_db)
    found = calibrate(site, layout, recorded)
    assert found.changes == pytest.approx(really, rel=0.04)
    assert found.layout.bias == pytest.approx(bias_db, abs=0.3)
    with pytest.raises(InputError, match="give the true path with --truth"):
        calibrate(site, layout, replace(recorded, truth=None))


@pytest.mark.parametrize("source", [40, 400_000])
def test_acoustic_source_and_background_from_a_guess_far_off(room, source):
    really = {"sensor.source": source, "sensor.energy_sigma": source / 200}
    background = source * np.array([0, 0.05, 0.05, 0.1, 0.02, 0.05])
    found = calibrate(*room("inmp441", really, bias=background))
    assert found.changes["sensor.source"] == pytest.approx(source, rel=0.03)
    assert found.changes["sensor.energy_sigma"] == pytest.approx(source / 200, rel=0.15)
    assert found.layout.bias == pytest.approx(background, abs=source / 500)


def test_several_tags_each_have_a_path(room):
    site, layout, recorded = room("makerfabs-uwb", None, TURN_DEG, target__count=3, target__tag=5, period_s=1)
    for given in (recorded, replace(recorded, truth=None)):
        assert turned_deg(calibrate(site, layout, given), layout) == pytest.approx(TURN_DEG, abs=1.2)


def test_a_fan_is_masked(room):
    site, layout, recorded = room("ld2450", None, TURN_DEG, masks=[{"centre_m": [2, 2], "radius_m": 0.5}])
    readings = recorded.readings
    fan = (readings.node == 1) & (np.arange(len(readings.node)) % 3 > 0)
    value, bearing_deg = np.where(fan, 3, readings.value), np.where(fan, 45, readings.bearing_deg)
    found = calibrate(
        site, layout, RecordedRun(replace(readings, value=value, bearing_deg=bearing_deg), None)
    )
    assert turned_deg(found, layout) == pytest.approx(TURN_DEG, abs=1.5)


@pytest.mark.parametrize("part", ["ld2450", "tag", "inmp441"])
def test_truth_on_another_clock_is_refused(room, part):
    site, layout, recorded = room(part)
    truth = recorded.truth
    with pytest.raises(InputError, match="nothing was written"):
        calibrate(site, layout, replace(recorded, truth=replace(truth, time_s=truth.time_s + 40)))
    with pytest.raises(InputError, match="the truth covers 0 of"):
        calibrate(site, layout, replace(recorded, truth=replace(truth, time_s=truth.time_s + 1e4)))


def test_one_node_cannot_check_itself(room):
    site, layout, recorded = room("ld2450")
    for kept in (recorded.readings.node == 1, recorded.readings.node < 0):
        alone = Readings(*(column[kept] for column in vars(recorded.readings).values()))
        with pytest.raises(InputError, match="cannot check each other"):
            calibrate(site, layout, RecordedRun(alone, None))


def test_the_track_is_as_good_as_before_the_nodes_were_turned(tmp_path):
    create_site(tmp_path, "makerfabs-uwb")
    site = load_site(tmp_path / "site.toml", {"sensor.bearing_sigma_deg": 2, "target.duration_s": 150})
    write_run(emulate(site), tmp_path / "run", picture=False)
    summaries, _ = compare(tmp_path / "run/scenario.toml", 0, tmp_path)
    clean, spoilt, with_truth, without = (summary["rmse_m"] for summary in summaries)
    assert spoilt > 2 * clean and max(with_truth, without) < 1.2 * clean


def test_a_site_in_degrees_keeps_its_place_on_earth(small_site, tmp_path):
    path = tmp_path / "gps.csv"
    path.write_text("node,lat,lon\n0,52,13\n1,52.00005,13\n2,52,13.00008\n3,52.00005,13.00008\n")
    target = {"waypoints_m": [[1, 1], [4, 2], [2, 5]], "speed_m_s": 0.3}
    site = load_site(small_site, {"nodes": {"file": str(path)}, "target": target, "sensor.reach_m": 10})
    layout = load_layout(site)
    world = make_world(site, layout, 1)
    recorded = RecordedRun(Readings(*world.readings), world.truth)
    kept = load_layout(load_site(calibrate_into(site, layout, recorded, tmp_path / "new").site_file))
    assert kept.map == layout.map and (kept.map.latitude, kept.map.longitude) == pytest.approx((52, 13))
    assert kept.xy_m == pytest.approx(layout.xy_m, abs=0.001)


@pytest.mark.skipif(not RECORDINGS.exists(), reason="the recordings are not here")
def test_real_readings_without_truth():
    site = load_site(RECORDINGS / "woods/scenario.toml")
    layout = load_layout(site)
    recorded = load_recording(site, layout)
    found = calibrate(site, layout, replace(spoil(layout, recorded, 0), truth=None))
    assert found.changes["sensor.range_bias_m"] == pytest.approx(0.3, abs=0.03)
    assert found.changes["sensor.bearing_sigma_deg"] == site.sensor.bearing_sigma_deg
    restored_deg = found.recorded.readings.bearing_deg - recorded.readings.bearing_deg
    assert (restored_deg + 180) % 360 == pytest.approx(180, abs=0.6)


def test_the_command_overwrites_nothing_unasked(swarmtrack, small_site, tmp_path):
    write_run(emulate(load_site(small_site)), tmp_path / "run", picture=False)
    assert "has no [recording] table" in swarmtrack("calibrate", small_site).stderr
    done = swarmtrack("calibrate", small_site, "--readings", "run/readings.csv", "--truth", "run/truth.csv")
    assert "against the truth" in done.stdout, done.stderr
    assert load_site(tmp_path / "calibrated/site.toml").hardware.key_file == tmp_path / "site.key"

    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "--force" in swarmtrack("calibrate", "run/scenario.toml").stderr
    assert "its own input" in swarmtrack("calibrate", "run/scenario.toml", "--out", "run", "--force").stderr
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert (
        "against each other" in swarmtrack("calibrate", "run/scenario.toml", "--no-truth", "--force").stdout
    )
    assert load_site(tmp_path / "calibrated/site.toml").recording.truth is None
