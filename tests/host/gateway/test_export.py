import csv
import json
import math
import time
from datetime import datetime
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from swarmtrack.cli import create_app
from swarmtrack.errors import InputError
from swarmtrack.gateway.core import Final, Update
from swarmtrack.gateway.service import Service
from swarmtrack.run import emulate
from swarmtrack.run.outputs import write_run
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.earth import Local
from swarmtrack.site.outputs import Map
from swarmtrack.tracking.rows import Row

START_UTC_S = 1_800_000_000.25  # 2027-01-15T08:00:00.25Z


NAME = '=Alma, "the <first>"'


def exported(folder, *options):
    arguments = ["export", str(folder), *map(str, options)]
    return CliRunner().invoke(create_app("export"), arguments, catch_exceptions=False).stdout


def table(text):
    return list(csv.DictReader(text.splitlines()))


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

        yield lambda *options: exported(out, *options)


@pytest.fixture
def placed(recorded):
    place = "[map]\nlatitude = 52\nlongitude = 5\nrotation_deg = 90\n"
    return recorded.site_with(f"{place}[[tags]]\nid = 7\nname = '{NAME}'\n", "placed")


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
    peak = Map(latitude=-(37 + 57 / 60 + 3.7203 / 3600), longitude=144 + 25 / 60 + 29.5244 / 3600)
    buninyong = (-(37 + 39 / 60 + 10.1561 / 3600), 143 + 55 / 60 + 35.3839 / 3600)
    xy_m = 54_972.271 * np.array([[math.sin(azimuth), math.cos(azimuth)]])
    assert Local(peak).to_earth(xy_m)[0] == pytest.approx(buninyong, abs=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "gpx"], "latitude"),
        (["--from", "yesterday"], "--from yesterday"),
        (["--events", "--format", "gpx"], "csv or jsonl"),
        (["--start", "2027-01-01"], "for an emulated run"),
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


def test_a_row_has_its_place_and_a_name_that_stays_text(export, placed):
    first, second, *_ = table(export("--site", placed))
    assert (first["latitude"], first["longitude"]) == ("52.00000000", "5.00000000")
    assert (first["name"], second["name"]) == (f"'{NAME}", "")
    assert json.loads(export("--site", placed, "--format", "jsonl").splitlines()[0])["name"] == NAME
    assert ElementTree.fromstring(export("--site", placed, "--format", "gpx")).findtext(".//{*}name") == NAME


def test_movebank_gets_its_own_attributes_and_time_format(export, placed):
    assert table(export("--site", placed, "--format", "movebank"))[1] == {
        "timestamp": "2027-01-15 08:00:00.250",
        "location-long": "5.00000000",
        "location-lat": "52.00000000",
        "location-error-numerical": "2.45",
        "location-error-percentile": "95",
        "sensor-type": "radio-transmitter",
        "tag-local-identifier": "9",
        "individual-local-identifier": "9",
    }


@pytest.fixture
def run(small_site, tmp_path):
    def run(settings):
        write_run(emulate(load_site(small_site, settings)), tmp_path / "run", picture=False)
        return tmp_path / "run"

    return run


@pytest.fixture
def in_berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def test_a_day_is_taken_whole_also_when_the_clocks_change(run, in_berlin):
    folder, start = run({"target.duration_s": 20}), ("--start", "2027-10-31T23:59:50")
    first, second = (
        [float(row["time"]) for row in table(exported(folder, *start, "--from", day, "--to", day))]
        for day in ("2027-10-31", "2027-11-01")
    )
    assert (first[-1], second[0], second[-1]) == (9, 10, 20)


def test_a_run_of_a_gps_survey_is_exported_with_its_places_rooms_and_events(run, tmp_path):
    (tmp_path / "gps.csv").write_text("node,lat,lon\n1,52.00005,5.0001\n2,52.00005,4.9999\n3,51.99995,5\n")
    square_m = [[-9, -9], [9, -9], [9, 9], [-9, 9]]
    folder = run(
        {
            "nodes.file": tmp_path / "gps.csv",
            "nodes.sink_m": None,
            "nodes.sink_deg": [52, 5],
            "scheme": "frugal",
        }
        | {"nodes.field_m": None, "rooms": [{"name": "-pen", "corners_m": square_m}]}
        | {"target": {"tag": 7, "waypoints_m": [[0, 0], [1, 0]], "speed_m_s": 0.1}}
        | {"tags": [{"id": 7, "name": "Alma"}]}
    )
    rows = table(exported(folder))
    track = table((folder / "track.csv").read_text())
    assert [{column: row[column] for column in track[0]} for row in rows] == track
    last = rows[-1]
    assert (last["utc"], last["name"], last["room"]) == ("2000-01-01T00:00:10.000Z", "Alma", "'-pen")
    assert float(last["latitude"]) == pytest.approx(52 + float(last["y"]) / 111_267, abs=1e-7)
    found = table(exported(folder, "--events"))[0]
    assert (found["kind"], found["name"], float(found["time"])) == (
        "target found",
        "Alma",
        float(rows[0]["time"]),
    )


def test_a_replay_is_exported_with_the_recordings_tags_and_dates(run, tmp_path):
    readings = table((run({"target.tag": 1, "target.duration_s": 8}) / "readings.csv").read_text())
    with (tmp_path / "r.csv").open("w") as file:
        writer = csv.DictWriter(file, readings[0])
        writer.writeheader()
        writer.writerows(
            row | {"tag": "07335261", "time": 1_800_000_000 + float(row["time"])} for row in readings
        )
    folder = run({"recording.readings": tmp_path / "r.csv", "target": None})
    last = table(exported(folder))[-1]
    assert (last["target"], last["utc"]) == ("07335261", "2027-01-15T08:00:08.000Z")
    assert table(exported(folder, "--events"))[0]["target"] == "07335261"


def test_a_folder_is_not_continued_about_another_origin(small_site, tmp_path, out):
    (tmp_path / "gps.csv").write_text("node,lat,lon\n1,52.0001,5\n")

    def start(sink_deg, **more):
        site = load_site(
            small_site,
            {"nodes.file": tmp_path / "gps.csv", "nodes.sink_m": None, "nodes.sink_deg": sink_deg} | more,
        )
        with Service(site, load_layout(site), out) as service:
            service.store.add(Update(track=[Final(0, [Row(7, 0, 0, 0, 0, 1, 0, 1)], START_UTC_S)]), [])

    start([52, 5])
    assert table(exported(out))[0]["latitude"] == "52.00000000"
    with pytest.raises(InputError, match="latitude = 52.0, longitude = 5.0"):
        start([52.0002, 5])
    start([52.0002, 5], map={"latitude": 52, "longitude": 5})
