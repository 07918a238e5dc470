"""Every command replaces its own earlier output, and nothing else."""

import contextlib
import os
import pkgutil
import shutil
import sqlite3
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

from swarmtrack import api, commands
from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.run import emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.site import load_site
from swarmtrack.studies import tune
from swarmtrack.studies.reproduce import ctci
from swarmtrack.writing import Output, unlisted

RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0" / "yard"
# Each command's arguments, a file that it writes, and the function that does its long work.
WRITERS = {
    "build": ("home/site.toml --board esp32 --out out", "node-1/node.json", "boards.build.node_files"),
    "calibrate": ("run/scenario.toml --out out --force", "nodes.csv", "calibration.calibrate"),
    "check": ("site.toml --out out/site.png", "site.png", "planning.survey.Survey.of"),
    "emulate": ("site.toml --out out", "readings.csv", "run.terminal.emulate_with_progress"),
    "explain": ("run --pcap out/air.pcap", "air.pcap", "explain.history.History"),
    "export": ("gateway --out out/track.csv", "track.csv", "gateway.storage.track_csv.line"),
    "reproduce": ("ctci --out out", "claims.md", "studies.reproduce.ctci.reproduce"),
    "sweep": ("site.toml --seeds 1 --jobs 1 --out out", "summary.csv", "studies.sweep"),
    "tune": ("site.toml --error-m 1 --out out", "tune.csv", "studies.tune.tune"),
}
# `init` writes only where nothing is, `flash` writes to a board, `edit` changes the site that it has just
# read, `compile` keeps a cache, and the others keep a gateway's folder.
REPLACE_NOTHING = {"init", "edit", "flash", "compile", "gateway", "set", "update", "beacons", "phone"}


def run(name, arguments):
    return CliRunner().invoke(create_app(name), [name, *arguments.split()], catch_exceptions=False)


def contents(folder):
    """But for the side files that SQLite makes when a gateway's folder is only read."""
    paths = (path for path in Path(folder).rglob("*") if not path.name.endswith(("-shm", "-wal")))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def write(path, text, command="export", **options):
    with Output.file(command, Path(path), lambda path: False, **options).replacing_file() as staged:
        staged.write_text(text)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def input_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    small = ["nodes.count=9", "nodes.field_m=[20,20]", "nodes.sink_m=[10,10]", "target.duration_s=15"]
    site = load_site("walk", [*small, "target.start_m=[5,5]"])
    write_run(emulate(site), folder / "run", picture=False)
    create_site(folder / "home", "ld2450")
    (folder / "home" / "nodes.csv").write_text("node,x,y\n1,1,1\n")
    shutil.copytree(RELEASED / "gateway", folder / "gateway")
    return folder


@pytest.fixture
def inputs(input_folder, small_site, monkeypatch):
    """What the commands read. Two studies and two drawings that take long are cut short."""
    shutil.copytree(input_folder, ".", dirs_exist_ok=True)
    monkeypatch.setattr("swarmtrack.run.report.draw_report", lambda run, path: path.write_text("a report"))
    monkeypatch.setattr(
        "swarmtrack.planning.picture.draw_survey", lambda *given: given[2].write_text("a plan")
    )
    trial = tune.Trial(0, 0, api.mean_interval([1, 2]), api.mean_interval([1, 2]), 1.0)
    monkeypatch.setattr(tune, "tune", lambda *_, **__: tune.Tuning([trial], trial, trial))
    monkeypatch.setattr(ctci, "reproduce", lambda study: None)


def test_every_command_is_held_to_the_rule():
    names = {module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"}
    assert names == WRITERS.keys() | REPLACE_NOTHING


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_output_but_not_once_it_is_edited(name, monkeypatch):
    arguments, file, long_work = WRITERS[name]
    path = Path("out", file)
    run(name, arguments)
    path.chmod(0o640)
    first = path.stat().st_ino
    Path("out", "notes.txt").write_text("mine")
    run(name, arguments)
    assert (mode(path), Path("out", "notes.txt").read_text()) == (0o640, "mine")
    assert path.stat().st_ino != first  # swapped whole, not written over

    monkeypatch.setattr(f"swarmtrack.{long_work}", lambda *_, **__: pytest.fail("the work began"))
    path.write_bytes(path.read_bytes() + b"a remark\n")
    before = contents("out")
    with pytest.raises(InputError, match="changed since it was written"):
        run(name, arguments)
    assert contents("out") == before


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", WRITERS)
def test_a_command_refuses_a_users_file_of_the_same_name(name):
    arguments, file, _ = WRITERS[name]
    path = Path("out", file)
    path.parent.mkdir(parents=True)
    path.write_text("mine\n")
    with pytest.raises(InputError, match=r"will not replace|needs an empty folder"):
        run(name, arguments)
    assert contents("out") == {path: b"mine\n"}


def test_the_api_refuses_too(small_site):
    for name in ("summary.json", "readings.csv", "summary.csv"):
        Path(name).write_text("{}")
    results = api.sweep([api.Case(small_site)], [0], jobs=1)
    before = contents(".")
    with pytest.raises(InputError, match="will not replace readings.csv"):
        api.emulate(small_site, out=".")
    with pytest.raises(InputError, match="will not replace summary.csv"):
        results.write(".")
    assert contents(".") == before


def test_a_sweep_leaves_a_database_of_another_program_alone(small_site):
    with contextlib.closing(sqlite3.connect("runs.sqlite")) as database:
        database.execute("CREATE TABLE marathons (city)")
    before = contents(".")
    with pytest.raises(InputError, match="holds no runs of ours"):
        api.sweep([api.Case(small_site)], [0], out=".", jobs=1)
    assert contents(".") == before


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("export", "gateway --out home/site.key", "will not replace"),
        ("export", "gateway --out run/track.csv", "will not replace"),
        ("export", "gateway --out gateway/rooms.csv", "gateway's own files"),
        ("export", "gateway --out gateway/gateway.lock", "gateway's own files"),
        ("export", "gateway --out gateway/settings.request", "gateway's own files"),
        ("explain", "run --pcap gateway/gateway.sqlite", "gateway's own files"),
        ("emulate", "site.toml --out gateway", "gateway's own files"),
        ("emulate", "site.toml --out site.toml/run", "site.toml is a file"),
        ("calibrate", "site.toml --readings run/readings.csv --out home --force", "will not replace"),
    ],
)
def test_what_another_command_wrote_is_refused(name, arguments, message):
    before = contents(".")
    with pytest.raises(InputError, match=message):
        run(name, arguments)
    assert contents(".") == before


def test_a_new_export_is_private():
    shutil.copytree(RELEASED / "gateway", "gateway")
    run("export", "gateway --out track.gpx")
    assert mode("track.gpx") == 0o600


def test_a_named_link_is_followed_and_one_inside_a_folder_is_refused():
    Path("link").symlink_to("real")
    write("link", "first")
    write("link", "second")
    assert Path("link").is_symlink() and Path("real").read_text() == "second"
    with pytest.raises(InputError, match="it is a link"):
        Output("emulate", Path(), ["link"], lambda path: True).check()
    with pytest.raises(InputError, match="nothing shows"):
        write("link", "third", "explain")


def test_an_empty_file_has_nothing_to_lose():
    Path("made-by-mktemp").touch(0o600)
    write("made-by-mktemp", "rows")
    assert Path("made-by-mktemp").read_text() == "rows"


def test_a_file_that_appears_during_the_work_is_kept():
    def write_slowly():
        with Output.file("export", Path("a"), lambda path: False).replacing_file() as staged:
            staged.write_text("rows")
            Path("a").write_text("mine")

    with pytest.raises(InputError, match="will not replace"):
        write_slowly()
    assert contents(".") == {Path("a"): b"mine"}


def test_an_interrupted_replacement_can_be_run_again(monkeypatch):
    def write_both(text):
        with Output("emulate", Path(), ["a", "b"], lambda path: False).replacing() as staging:
            for name in "ab":
                (staging / name).write_text(text)

    def replace_all_but_b(staged, path):
        if path.name == "b":
            raise KeyboardInterrupt
        staged.rename(path)

    write_both("old")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_all_but_b)
        with pytest.raises(KeyboardInterrupt):
            write_both("half")
    assert (Path("a").read_text(), Path("b").read_text()) == ("half", "old")
    write_both("new")
    assert (Path("a").read_text(), Path("b").read_text()) == ("new", "new")


@pytest.mark.parametrize("name", ["track.csv", "track.jsonl", "track.geojson", "track.gpx"])
def test_a_released_export_is_known_by_its_content(name):
    shutil.copytree(RELEASED / "gateway", "gateway")
    released = (RELEASED / "exports" / name).read_bytes()
    Path(name).write_bytes(released + b"a remark\n")
    with pytest.raises(InputError, match="Move or delete it"):
        run("export", f"gateway --out {name}")
    Path(name).write_bytes(released)
    assert run("export", f"gateway --to 5 --out {name}").exit_code == 0
    assert Path(name).read_bytes() != released


def test_a_released_run_is_known_file_by_file():
    files = {
        "summary.json": '{"version": "0.1.0", "scheme": "frugal", "seed": 0, "nodes": 1, "readings": 1, '
        '"energy_j": {}, "network": {}}',
        "nodes.csv": "node,x,y,z,heading_deg,bias,name,sensor\n1,2.0,3.0,0.0,0.0,0.0,,\n",
        "readings.csv": "time,node,range\n0.0,1,2.5\n1.0,1,2.5\n",  # one more than the summary counts
        "truth.csv": "time,x,y\n0,1,2\n",  # typed
        "scenario.toml": "seed = 0  # mine\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
        os.utime(name, (0, 0))
    assert [name for name in files if unlisted.is_of_run(Path(name))] == ["summary.json", "nodes.csv"]
    os.utime("nodes.csv", (3600, 3600))
    assert not unlisted.is_of_run(Path("nodes.csv"))
