import csv
import json
import math
from datetime import datetime
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.gateway.core import Final, Update
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage.export import Place
from swarmtrack.tracking.rows import Row

START_UTC_S = 1_800_000_000.25  # 2027-01-15T08:00:00.25Z


@pytest.fixture
def export(recorded, out):
    """Of a gateway that is still running, with two targets; the second is away from 4 s to 6 s."""
    with Service(recorded.site, recorded.layout, out) as service:
        for time_s in range(10):
            rows = [
                Row(target, time_s, 0, 1, 0, 1, 0, 1)
                for target in (7, 9)
                if target == 7 or not 3 < time_s < 7
            ]
            service.store.add(Update(track=[Final(time_s, rows, START_UTC_S + time_s)]), [])
        service.commit()
        service.store.add(Update(track=[Final(10, [Row(7, 0, 0, 0, 0, 1, 0, 1)])]), [])

        def export(*options):
            arguments = ["export", str(out), *map(str, options)]
            return CliRunner().invoke(create_app("export"), arguments, catch_exceptions=False).stdout

        yield export


@pytest.fixture
def placed(recorded):
    return recorded.site_with("[map]\nlatitude = 52\nlongitude = 5\nrotation_deg = 90\n", "placed")


def test_csv_is_the_track_and_the_wall_clock(export, out, tmp_path):
    export("--format", "csv", "--out", tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert [line.rpartition(",")[0] for line in lines] == (out / "track.csv").read_text().splitlines()
    assert datetime.fromisoformat(list(csv.DictReader(lines))[-1]["utc"]).timestamp() == START_UTC_S + 9


@pytest.mark.parametrize(
    "span",
    [
        ("2", "4"),
        ("2027-01-15T08:00:02.250Z", "2027-01-15T08:00:04.250Z"),
        ("2027-01-15 09:00:02+01:00", "4"),
    ],
)
def test_a_span_includes_both_ends(export, span):
    rows = map(json.loads, export("--format", "jsonl", "--from", span[0], "--to", span[1]).splitlines())
    assert [(row["time"], row["target"]) for row in rows] == [(2, 7), (2, 9), (3, 7), (3, 9), (4, 7)]


def test_geojson_turns_the_site(export, placed):
    features = json.loads(export("--format", "geojson", "--site", placed))["features"]
    # +x points north, where a degree is 111,267 m at this latitude.
    assert features[-1]["geometry"]["coordinates"] == pytest.approx([5, 52 + 9 / 111_267], abs=2e-8)
    assert json.loads(export("--format", "geojson", "--site", placed, "--from", 99))["features"] == []


def test_gpx_has_a_track_for_each_target_broken_where_it_was_away(export, placed, tmp_path):
    export("--out", tmp_path / "a.gpx", "--site", placed)
    tracks = ElementTree.parse(tmp_path / "a.gpx").getroot()
    assert [[len(part) for part in track.findall("{*}trkseg")] for track in tracks] == [[10], [4, 3]]
    assert tracks.findtext(".//{*}time") == "2027-01-15T08:00:00.250Z"


def test_places_agree_with_vincentys_example():
    """Flinders Peak to Buninyong: 54,972.271 m at an azimuth of 306° 52' 05.37"."""
    azimuth = math.radians(306 + 52 / 60 + 5.37 / 3600)
    locate = Place(-(37 + 57 / 60 + 3.7203 / 3600), 144 + 25 / 60 + 29.5244 / 3600, 0).locator()
    buninyong = (143 + 55 / 60 + 35.3839 / 3600, -(37 + 39 / 60 + 10.1561 / 3600))
    assert locate(54_972.271 * math.sin(azimuth), 54_972.271 * math.cos(azimuth)) == pytest.approx(
        buninyong, abs=3e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "gpx"], "latitude"),
        (["--from", "yesterday"], "--from yesterday"),
        (["--from", 5, "--to", 2], "is after"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_earlier_export(export, tmp_path, options, message):
    (tmp_path / "old").write_text("earlier")
    with pytest.raises(InputError, match=message):
        export(*options, "--out", tmp_path / "old")
    assert (tmp_path / "old").read_text() == "earlier"


def test_the_gateways_own_files_are_not_replaced(export, out):
    with pytest.raises(InputError, match="own files"):
        export("--out", out / "track.csv")
