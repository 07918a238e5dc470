"""A run says so where a target outruns `motion.max_speed_m_s`."""

from pathlib import Path

from swarmtrack.run import emulate
from swarmtrack.run.terminal import describe
from swarmtrack.site import load_site


def described(path, changes):
    return describe(emulate(load_site(path, changes)).summary, Path())


def test_a_simulated_target_that_is_too_fast_is_named(small_site):
    lap = {"target": {"waypoints_m": [[0, 0], [70, 0]], "speed_m_s": 14}}
    assert "moves at 14 m/s, but motion.max_speed_m_s is 2" in described(small_site, lap)
    assert "max_speed_m_s" not in described(small_site, lap | {"motion.max_speed_m_s": 14})


def test_a_wanderer_at_the_limit_is_not(small_site):
    assert "max_speed_m_s" not in described(small_site, {"motion.max_speed_m_s": 0.5, "target.push_m_s2": 5})


def test_a_recorded_target_that_is_too_fast_is_named(small_site, tmp_path):
    (tmp_path / "readings.csv").write_text("time,node,range,bearing\n0,1,1,0\n")
    (tmp_path / "truth.csv").write_text("time,x,y\n" + "".join(f"{n / 5},{2 * n},0\n" for n in range(30)))
    recording = {"readings": str(tmp_path / "readings.csv"), "truth": str(tmp_path / "truth.csv")}
    assert "moves at 10 m/s" in described(small_site, {"recording": recording})
