"""A run's folder: it repeats, it replays, and its figures follow from its files."""

import csv
import json
import math
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from swarmtrack.errors import InputError
from swarmtrack.inputs.table import write_table
from swarmtrack.run import emulate, outputs
from swarmtrack.site import load_site
from tests.soak.worlds import small_site

SCORER = Path(__file__).parents[4] / "shared" / "score.py"
FAULTS = ["faults.crash_share=0.1", "faults.outlier_share=0.05", "faults.stuck_sensors=1", "radio.loss=0.1"]
CASES = {
    "ctci": ("walk", "ctci", []),
    "csifp": ("csifp", "csifp", ["tracking.samples=20"]),
    "faults": ("walk", "frugal", FAULTS),
    "tags": ("walk", "frugal", ["target.count=2", "target.tag=7", "period_s=0.7"]),
}


def run_into(folder, source, settings=(), scheme=None, seed=None):
    outputs.write_run(emulate(load_site(source, settings, scheme), seed), folder, picture=False)
    return folder


def run_case(name, folder):
    scenario, scheme, settings = CASES[name]
    settings = [*small_site(scenario, 16)[1], "target.duration_s=16", *settings]
    return run_into(folder, scenario, settings, scheme, seed=3)


@pytest.fixture(scope="module", params=CASES)
def folder(request, tmp_path_factory):
    return run_case(request.param, tmp_path_factory.mktemp("runs") / request.param)


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def files(folder):
    found = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
    return found | {"scenario.toml": tomllib.loads(found["scenario.toml"].decode())}


def test_the_same_seed_gives_the_same_files(folder, tmp_path):
    assert files(run_case(folder.name, tmp_path)) == files(folder)


def test_the_saved_scenario_replays_to_the_same_bytes(folder, tmp_path):
    again, first = files(run_into(tmp_path, folder / "scenario.toml")), files(folder)
    assert again.keys() == first.keys()
    assert {name for name in first if again[name] != first[name]} <= {"summary.json"}  # a replay has no bound


def test_neither_truth_nor_later_readings_change_a_row(folder, tmp_path):
    cut = shutil.copytree(folder, tmp_path / "cut")
    (cut / "truth.csv").unlink()
    (cut / "scenario.toml").write_text((cut / "scenario.toml").read_text().replace('truth = "truth.csv"', ""))
    head, *lines = (cut / "readings.csv").read_text().splitlines(keepends=True)
    (cut / "readings.csv").write_text("".join([head, *(x for x in lines if float(x.split(",")[0]) <= 10)]))
    replayed = run_into(tmp_path / "replayed", cut / "scenario.toml")
    first, again = ([r for r in table(f / "track.csv") if float(r["time"]) <= 10] for f in (folder, replayed))
    assert first == again
    assert len(first) >= 6
    assert "rmse_m" not in json.loads((replayed / "summary.json").read_text())


def test_energy_follows_from_the_air_log(folder):
    energy_j = {"setup": 0.0, "tracking": 0.0}
    for row in table(folder / "air.csv"):
        reach_m = float(row["reach_m"])
        sending_j = 50e-9 + (10e-12 * reach_m**2 if reach_m < 87.7 else 0.0013e-12 * reach_m**4)
        bit_j = sending_j * (row["sender"] != "0") + 50e-9 * int(row["receivers"])
        energy_j["setup" if float(row["time"]) < 0 else "tracking"] += 8 * int(row["bytes"]) * bit_j
    summary = json.loads((folder / "summary.json").read_text())
    assert {key: summary["energy_j"][key] for key in energy_j} == pytest.approx(energy_j, rel=1e-9)
    # The batteries keep their own count, packet by packet.
    assert summary["batteries"]["tracking_j"] == pytest.approx(energy_j["tracking"], rel=1e-9)


def test_every_live_battery_node_in_reach_pays(folder):
    sink_m = load_site(folder / "scenario.toml").nodes.sink_m
    nodes = {row["node"]: (float(row["x"]), float(row["y"])) for row in table(folder / "nodes.csv")}
    for row in table(folder / "air.csv"):
        if float(row["time"]) < 0 or folder.name != "faults":
            place_m = nodes.get(row["sender"], sink_m)
            near = [node for node in nodes if math.dist(nodes[node], place_m) <= float(row["reach_m"])]
            assert int(row["receivers"]) == len(set(near) - {row["sender"]})


@pytest.mark.skipif(not SCORER.exists(), reason="needs the independent scorer")
def test_the_summary_agrees_with_the_independent_scorer(folder):
    summary = json.loads((folder / "summary.json").read_text())
    command = [sys.executable, SCORER, folder / "track.csv", folder / "truth.csv", str(summary["period_s"])]
    expected = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert {key: summary[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_a_run_that_fails_while_writing_leaves_the_earlier_one(small_site, tmp_path, monkeypatch):
    before = files(run_into(tmp_path / "run", small_site))

    def full_disk(*_):
        raise OSError("no space")

    monkeypatch.setattr(outputs, "_write_air", full_disk)
    with pytest.raises(OSError, match="no space"):
        run_into(tmp_path / "run", small_site, seed=1)
    assert files(tmp_path / "run") == before


def test_an_idle_run_replaces_all_of_an_earlier_one_and_replays(small_site, tmp_path):
    run_into(tmp_path / "run", small_site)
    idle = files(run_into(tmp_path / "run", small_site, ["target.count=0", "target.duration_s=3600"]))
    summary = json.loads(idle["summary.json"])
    assert "truth.csv" not in idle and summary["tracks"] == 0
    assert summary["energy_j"]["idle_hour"] == pytest.approx(summary["energy_j"]["tracking"], rel=0.001)
    assert files(run_into(tmp_path / "again", tmp_path / "run" / "scenario.toml")) == idle


def test_a_run_replaces_neither_its_input_nor_a_users_files(small_site, tmp_path):
    folder = run_into(tmp_path / "run", small_site)
    with pytest.raises(InputError, match="its own input"):
        run_into(folder, folder / "scenario.toml")
    (tmp_path / "nodes.csv").write_text("surveyed")
    with pytest.raises(InputError, match="will not replace"):
        run_into(tmp_path, small_site)
    assert (tmp_path / "nodes.csv").read_text() == "surveyed"


def test_the_command_writes_every_file_and_says_what_it_found(small_site, swarmtrack, tmp_path):
    done = swarmtrack("emulate", small_site, "--seed", 2, "--out", "run")
    assert "RMSE" in done.stdout and not done.stderr
    before = files(tmp_path / "run")
    assert before.keys() == set(outputs.RUN_FILES) - {"rooms.csv"} and before["report.png"].startswith(
        b"\x89PNG"
    )
    failed = swarmtrack("emulate", small_site, "--set", "faults.crashes=[{node=99}]", "--out", "run")
    assert (failed.returncode, failed.stderr) == (1, "Error: faults.crashes: the site has no node 99\n")
    assert files(tmp_path / "run") == before


def test_tags_given_as_names_keep_them(small_site, tmp_path):
    first = run_into(tmp_path / "first", small_site, ["target.count=2", "target.tag=7"])
    for name, column in ("readings.csv", "tag"), ("truth.csv", "target"):
        rows = [row | {column: {"7": "cow, red", "8": "8"}[row[column]]} for row in table(first / name)]
        write_table(first / name, rows[0], [row.values() for row in rows])
    named = run_into(tmp_path / "named", first / "scenario.toml")
    assert {row["target"] for row in table(named / "track.csv")} == {"cow, red", "8"}
    assert json.loads((named / "summary.json").read_text())["targets"].keys() == {"cow, red", "8"}
