import csv
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed
from scipy import stats

from swarmtrack import api
from swarmtrack.studies import Case, grid, mean_interval, pooled_rmse, ratio_interval, sweep
from swarmtrack.studies.workers import on_dask

LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

# Counts its runs in a file beside it, and stalls, raises or dies when told to.
PATH = """
import os, pathlib, time
from swarmtrack_emulator.motion import Route

def path(target, site, layout, random):
    here = pathlib.Path(__file__).parent
    with open(here / "runs.log", "a") as log:
        log.write(".")
    while (here / "stall").exists() and (here / "runs.log").stat().st_size > 3:
        time.sleep(0.05)
    if target.enter_s == 1:
        raise ZeroDivisionError("=on purpose")
    if target.enter_s == 2:
        os._exit(1)
    return Route([random.uniform(0, 20, 2), (10, 10)], 1, [])
"""


@pytest.fixture
def counted(small_site):
    """The small site with the path above, and a function that says how many runs have begun."""
    small_site.with_name("path.py").write_text(PATH)
    small_site.write_text(small_site.read_text() + 'model = "path.py"\n')
    (log := small_site.with_name("runs.log")).touch()
    return lambda: log.stat().st_size


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def tables(folder):
    return [(folder / name).read_text() for name in ("runs.csv", "summary.csv")]


def test_the_table_is_the_same_on_one_core_on_two_on_dask_and_after_a_kill(small_site, counted, tmp_path):
    distributed = pytest.importorskip("distributed")
    cases = grid(small_site, ["ctci", "frugal"], {"radio.loss": [0, 0.2]})
    alone = sweep(cases, range(2), jobs=1)
    assert not alone.failures and len(set(alone.values("rmse_m").flat)) == 8
    alone.write(tmp_path / "alone")
    assert sweep(cases, range(2), jobs=2).texts == alone.texts
    with distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster:
        assert sweep(cases, range(2), dask=cluster.scheduler_address).texts == alone.texts

    command = [
        sys.executable,
        "-m",
        "swarmtrack",
        "sweep",
        small_site,
        "--scheme",
        "ctci,frugal",
        "--seeds",
        "2",
    ]
    command += ["--vary", "radio.loss=0,0.2", "--jobs", "1", "--out", tmp_path / "killed"]
    (tmp_path / "runs.log").write_text("")
    (tmp_path / "stall").touch()
    with subprocess.Popen(command) as victim:
        while counted() < 4 and victim.poll() is None:
            time.sleep(0.05)
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    (tmp_path / "stall").unlink()
    resumed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "3 of 8 runs are done" in resumed.stderr and counted() == 4 + 5
    assert tables(tmp_path / "killed") == tables(tmp_path / "alone")
    assert (tmp_path / "killed" / "sweep.png").read_bytes().startswith(b"\x89PNG")

    rows = table(tmp_path / "alone" / "runs.csv")
    assert [(row["scheme"], row["radio.loss"], row["seed"]) for row in rows[:3]] == [
        ("ctci", "0", "0"),
        ("ctci", "0", "1"),
        ("frugal", "0", "0"),
    ]
    assert rows[0]["bound_m"] == rows[2]["bound_m"] != rows[1]["bound_m"]  # the schemes share their worlds
    energy = [
        row for row in table(tmp_path / "alone" / "summary.csv") if row["figure"] == "energy_j.tracking"
    ]
    assert float(energy[1]["ratio"]) == pytest.approx(float(energy[1]["mean"]) / float(energy[0]["mean"]))


def test_a_run_that_raises_or_dies_spoils_no_other(small_site, counted, tmp_path):
    results = sweep(grid(small_site, ["central"], {"target.enter_s": [0, 1, 2, 3]}), [0], jobs=2)
    assert np.isnan(results.values("rmse_m")[:, 0]).tolist() == [False, True, True, False]
    assert [failure.error[:30] for failure in results.failures] == [
        "ZeroDivisionError: =on purpose",
        "RuntimeError: the run's proces",
    ]
    results.write(tmp_path)
    assert [bool(row["error"]) for row in table(tmp_path / "runs.csv")] == [False, True, True, False]


def track_length(run):
    return {"rows": len(run.track), "x": run.track[:2, 2]}


def test_kept_runs_are_reused_only_while_nothing_has_changed(small_site, counted, tmp_path):
    def begun(cases, seeds, **options):
        before = counted()
        sweep(cases, seeds, out=tmp_path, jobs=1, **options)
        return counted() - before

    case = Case(small_site, "central")
    assert begun([case, case], [0]) == 1
    assert begun([case], [0, 1]) == 1
    assert begun([Case(small_site, "central", {"radio.loss": np.float64(0.1)})], [0]) == 1
    assert [begun([case], [0], measure=track_length) for _ in range(2)] == [1, 0]
    (tmp_path / "path.py").write_text(PATH.replace("(10, 10)", "(11, 10)"))
    os.utime(tmp_path / "path.py", (1, 1))
    assert begun([case], [0]) == 1


def test_a_store_from_a_newer_version_is_left_alone(small_site, tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(api.InputError, match="newer"):
        sweep([Case(small_site)], [0], out=tmp_path)


def test_the_python_api_gives_the_arrays_of_the_files(small_site, tmp_path):
    run = api.emulate(small_site, "central", 3, {"radio.loss": 0.1}, out=tmp_path / "run")
    written = np.loadtxt(tmp_path / "run" / "track.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(run.track, written, rtol=1e-3, atol=1e-3)
    results = api.sweep([Case(small_site, "central", {"radio.loss": 0.1})], [3])
    assert results.values("rmse_m").tolist() == [[run.summary["rmse_m"]]]


def test_intervals_agree_with_scipy():
    random = np.random.default_rng(1)
    below = random.uniform(1, 5, 60)
    above = below * random.normal(2, 0.3, 60)
    expected = stats.ttest_1samp(above, 0).confidence_interval()
    assert mean_interval([*above, np.nan]) == pytest.approx((above.mean(), *expected))
    expected = stats.bootstrap(
        (above, below),
        lambda a, b, axis: a.mean(axis) / b.mean(axis),
        paired=True,
        method="percentile",
        rng=1,
    ).confidence_interval
    assert ratio_interval(above, below) == pytest.approx((above.mean() / below.mean(), *expected), rel=0.005)
    assert pooled_rmse([1, 3, np.nan], [30, 10, 0]).value == pytest.approx(3**0.5)
    assert np.isnan(mean_interval([4.0])).tolist() == [False, True, True]


def test_the_example_in_the_docs_runs(small_site, capsys):
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    exec(example.replace('"walk"', repr(str(small_site))).replace("range(10)", "range(2), jobs=1"), {})
    printed = capsys.readouterr().out
    assert "Interval(value=" in printed and "nan" not in printed


def test_a_batch_on_dask_keeps_each_outcome_with_its_task():
    distributed = pytest.importorskip("distributed")

    def work(number):
        return str(100 // (number - 3))

    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp://", **LOOPBACK) as cluster:
        outcomes = dict(on_dask(work, range(100), cluster.scheduler_address))
    assert isinstance(outcomes.pop(3), ZeroDivisionError)
    assert outcomes == {number: work(number) for number in range(100) if number != 3}


def test_the_callers_joblib_works_after_a_sweep(small_site):
    sweep([Case(small_site)], range(4), jobs=2)
    assert Parallel(2)(delayed(abs)(value) for value in (-1, -2)) == [1, 2]
