"""What users stored with a release, and the programs that its docs showed, work in every later version."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from swarmtrack import api
from swarmtrack.cli import create_app
from swarmtrack.provision.keys import create_key

RELEASE = Path(__file__).with_name("0.1.0")
SHORTER = {"nodes.count": 40, "nodes.field_m": [45, 45], "nodes.sink_m": [22, 22], "target.duration_s": 30}
EXPORTS = ["track.csv", "track.jsonl", "track.geojson", "track.gpx", "smoothed.csv"]
# Tables have since gained two columns at the end of each line.
GAINED = re.compile(
    r'(,latitude,longitude|,52\.\d{8},5\.\d{8})$|, "latitude": 52\.\d+, "longitude": 5\.\d+(?=\}$)',
    re.MULTILINE,
)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run(command: str):
    arguments = shlex.split(command)
    assert not create_app(arguments[0])(arguments, standalone_mode=False)


def listings(page: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (RELEASE / f"{page}.txt").read_text(), re.DOTALL)


def export(name: str) -> str:
    run(f"export yard/gateway --out again/{name} {'--smoothed' * name.startswith('smoothed')}")
    return Path("again", name).read_text()


def test_a_site_from_init_is_checked_emulated_and_built():
    create_key(Path("starter/site.key"))
    run("check starter/site.toml")
    run("build starter/site.toml --board esp32 --out boards")
    assert len(list(Path("boards").glob("node-*"))) == 7
    assert api.emulate("starter/site.toml", settings={"target.tag": 101}).summary["coverage"] > 0.95


@pytest.mark.parametrize(("site", "scheme"), [("starter", "frugal"), ("yard", "frugal"), ("yard", "ctci")])
def test_a_capture_gives_the_same_track(site, scheme):
    site_file = Path(site, "site.toml")
    if scheme != "frugal":
        site_file.write_text(f'scheme = "{scheme}"\n{site_file.read_text()}')
    run(f"gateway {site}/{scheme}.bin --site {site_file} --out read")
    assert Path("read/track.csv").read_text() == Path(site, f"{scheme}.csv").read_text()


@pytest.mark.parametrize("name", EXPORTS)
def test_a_gateways_folder_gives_the_same_export(name):
    assert GAINED.sub("", export(name)) == Path("yard/exports", name).read_text()


def test_the_gained_columns_are_the_places_that_the_release_gave():
    features = json.loads(Path("yard/exports/track.geojson").read_text())["features"]
    rows = csv.DictReader(export("track.csv").splitlines())
    places = [[float(row["longitude"]), float(row["latitude"])] for row in rows]
    assert places == [feature["geometry"]["coordinates"] for feature in features]


def test_a_gateways_folder_is_continued():
    run("gateway yard/frugal.bin --site yard/site.toml --out yard/gateway")
    assert Path("yard/gateway/track.csv").read_text() == Path("yard/frugal.csv").read_text()
    exported = export("track.csv")
    assert GAINED.sub("", exported).startswith(Path("yard/exports/track.csv").read_text())
    stamps = [row["utc"] for row in csv.DictReader(exported.splitlines())]
    assert stamps == sorted(stamps)


@pytest.mark.parametrize("command", listings("extending", "sh"))
def test_the_listings_on_extending_run(command):
    page = (RELEASE / "extending.txt").read_text()
    for name, source in re.findall(r"`(\w+\.py)`:\n\n```python\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(source)
    _, verb, *arguments = shlex.split(command)
    arguments += [f"--set={key}={value}" for key, value in SHORTER.items()]
    run(shlex.join([verb, *arguments, *(["--seeds=1", "--jobs=1"] if verb == "sweep" else [])]))
    out = Path(arguments[arguments.index("--out") + 1])
    if verb == "sweep":
        runs = list(csv.DictReader((out / "runs.csv").read_text().splitlines()))
    else:
        runs = [json.loads((out / "summary.json").read_text())]
    assert runs and all(float(each["coverage"]) > 0.9 for each in runs)


def test_the_listing_on_studies_runs(small_site, capsys):
    (listing,) = listings("studies", "python")
    exec(listing.replace('"walk"', repr(str(small_site))).replace("range(10)", "range(2), jobs=1"), {})
    printed = capsys.readouterr().out
    assert "Interval(value=" in printed and "nan" not in printed


@pytest.mark.parametrize("made_by", ["the release", "this version"])
def test_the_listing_on_the_serial_line_runs(made_by, capsys):
    if made_by == "the release":
        shutil.copytree("yard", "run")
        Path("run/site.toml").rename("run/scenario.toml")
        Path("run/frugal.bin").rename("run/serial.bin")
    else:
        api.emulate("yard/site.toml", out="run")
    (listing,) = listings("serial", "python")
    exec(listing, {})
    assert re.fullmatch(r"Frame\(.*\) \[Row\(target=2, .*\)\]\n", capsys.readouterr().out)
