import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from swarmtrack import api
from swarmtrack.gateway.storage.track_csv import COLUMNS
from swarmtrack_firmware.scheme import Scheme

NOTEBOOK = Path(__file__).parents[2] / "examples" / "study.ipynb"
TINY = {"nodes.count": 9, "nodes.field_m": [20, 20], "nodes.sink_m": [10, 10], "target.duration_s": 8}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture(scope="module")
def run():
    return api.emulate("walk", settings=TINY)


def test_the_example_runs_with_its_scheme_on_other_processes(tmp_path):
    cells = json.loads(NOTEBOOK.read_text())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    checks = "results.check(); print(results.schemes, (results.values('coverage') > 0.5).all())"
    done = subprocess.run(
        [sys.executable, "-c", "\n".join([*code, checks])],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == "['frugal', 'Nearby', 'frugal', 'Nearby'] True\n", done.stderr


def test_a_run_shows_briefly_and_has_named_tables(run):
    assert len(repr(run)) < 300
    assert "RMSE" in run._repr_html_()
    track = run.table()
    assert np.array_equal(track[list(COLUMNS)], run.track)
    assert (track.error_m**2).mean() ** 0.5 == pytest.approx(run.summary["rmse_m"])
    assert run.table("air").query("time >= 0").energy_j.sum() == pytest.approx(
        run.summary["energy_j"]["tracking"]
    )
    assert set(run.table("readings").node) <= set(run.table("nodes").node)
    assert [len(run.table(name)) > 0 for name in ("smoothed", "truth", "rooms")] == [True, True, False]
    with pytest.raises(api.InputError, match="did you mean 'track'"):
        run.table("tracks")


def test_a_mistyped_figure_is_refused_but_one_that_a_run_lacks_is_nan():
    results = api.sweep([api.Case("walk", Scheme, TINY, "<b>idle</b>")], range(1))
    assert np.isnan(results.values("rmse_m")).all()
    with pytest.raises(api.InputError, match="did you mean 'coverage'"):
        results.values("coverge")
    with pytest.raises(api.InputError, match="did you mean 'rmse_m'"):
        results.values("rmse")
    assert "&lt;b&gt;idle" in results._repr_html_()
    assert results.plot("coverage")._repr_png_().startswith(b"\x89PNG")


def test_a_scheme_in_memory_runs_as_itself_and_its_tuning_is_checked():
    seen = []

    class Counting(Scheme):
        TUNING = {"step": 2}  # noqa: RUF012

        def on_reading(self, tag, level, bearing):
            seen.append(self.node.settings.tuning["step"])

    api.emulate("walk", Counting, settings=TINY | {"tuning.step": 3})
    assert set(seen) == {3}
    Counting.TUNING = {"step": 0.5}
    with pytest.raises(api.InputError, match=r"TUNING\['step'\] is 0.5.*whole numbers"):
        api.emulate("walk", Counting, settings=TINY)
