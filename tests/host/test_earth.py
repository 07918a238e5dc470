"""Node lists and walks in degrees, in projected systems and in GPX."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from pyproj import Geod, Transformer

from swarmtrack.errors import InputError
from swarmtrack.inputs.degrees import parse_degrees
from swarmtrack.site import dump_site, load_layout, load_recording, load_site, write_nodes
from swarmtrack.site.layout import saved_keys
from swarmtrack.site.places import checked_frame

SITE = """period_s = 1
nodes.file = "nodes.csv"
radio.range_m = 900
sensor = { kind = "range", reach_m = 900, range_sigma_m = 1 }
tags = [{ id = 7, name = "Alma" }]
"""
XY_M = np.array([[0, 0], [600, 0], [0, 800], [-300, -400]])  # the sink first
LABELS = ("sink", 1, 2, 3)
START = datetime(2027, 3, 1, 10, tzinfo=UTC)


def places(latitude=49.6, longitude=13.2, xy_m=XY_M):
    azimuth_deg, count = np.degrees(np.arctan2(*xy_m.T)), len(xy_m)
    east, north, _ = Geod(ellps="WGS84").fwd(
        [longitude] * count, [latitude] * count, azimuth_deg, np.hypot(*xy_m.T)
    )
    return np.column_stack([north, east])


def projected(code, places_deg):
    return np.column_stack(Transformer.from_crs(4326, code, always_xy=True).transform(*places_deg.T[::-1]))


def csv(header, *columns, first=0):
    rows = zip(LABELS, np.hstack(columns).tolist(), strict=True)
    return "\n".join([header, *[",".join(map(str, [label, *row])) for label, row in rows][first:]])


def gpx(body, prologue=""):
    return f'{prologue}<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">\n{body}</gpx>'


@pytest.fixture
def load(tmp_path):
    def load(nodes, *overrides, name="nodes.csv", encoding="utf-8"):
        (tmp_path / name).write_text(nodes, encoding=encoding)
        (tmp_path / "site.toml").write_text(SITE.replace("nodes.csv", name))
        site = load_site(tmp_path / "site.toml", overrides)
        return site, load_layout(site)

    return load


def on_earth(layout):
    return checked_frame(layout.map, layout.xy_m, "this").to_earth(layout.xy_m)


@pytest.mark.parametrize(
    "text",
    [
        "-52.505",
        "−52,505",
        "52.505 S",
        "s52.505°",
        "S 52° 30.300'",
        "52°30'18\"S",
        "-52:30:18",
        "52 30 18.0 S",
    ],
)
def test_an_angle_may_be_written_in_many_ways(text):
    assert parse_degrees(text, "latitude") == pytest.approx(-52.505)


@pytest.mark.parametrize("text", ["", "nan", "52 61 N", "52.5 30", "-52 S", "52 E", "91", "5499700"])
def test_what_is_no_latitude_is_refused(text):
    with pytest.raises(ValueError, match="^(is|has|needs) "):
        parse_degrees(text, "latitude")


@pytest.mark.parametrize(
    ("header", "where"),
    [
        ("node,latitude,longitude", (49.6, 13.2)),
        ("NodeId,lat,lng", (-16.8, 179.999)),  # across the date line
        ("Name,Latitude (°),Longitude (°)", (78.2, -15.6)),
        ("id,decimalLatitude,location-long", (0, 0)),
    ],
)
def test_degrees_become_true_metres_east_and_north_of_the_sink(load, header, where):
    _, layout = load(csv(header, places(*where)))
    assert layout.xy_m == pytest.approx(XY_M, abs=1e-3)
    assert on_earth(layout) == pytest.approx(places(*where), abs=1e-7)


def test_the_map_sets_the_origin_and_the_axes(load):
    keys = ["map.latitude=49.6", "map.longitude=13.2", "map.rotation_deg=90", "nodes.sink_m=[5,5]"]
    _, layout = load(csv("node,lat,lon", places(), first=1), *keys)
    assert layout.xy_m == pytest.approx(np.array([[5, 5], [0, -600], [800, 0], [-400, 300]]), abs=1e-3)


@pytest.mark.parametrize(
    ("code", "crs", "where", "is_kept"),
    [
        (32633, "utm zone 33N", (49.6, 13.2), True),
        (32755, "UTM 55 south", (-37, 145), True),
        (3857, "3857", (49.6, 13.2), False),  # Web Mercator's metre is two thirds of one there
        (2263, "EPSG:2263", (40.7, -73.9), False),  # in feet
    ],
)
@pytest.mark.parametrize("header", ["node,x,y", "node,Easting,Northing"])
def test_a_projected_list_gives_true_metres_and_its_places_back(load, header, code, crs, where, is_kept):
    grid = projected(code, places(*where))
    _, layout = load(csv(header, grid, first=1), f"map.crs={crs}", f"nodes.sink_m={grid[0].tolist()}")
    assert layout.xy_m == pytest.approx(grid if is_kept else XY_M, abs=0.01)
    assert on_earth(layout) == pytest.approx(places(*where), abs=1e-7)


def test_metres_beside_degrees_stay_and_are_placed_by_them_against_a_wrong_map(load, caplog):
    grid = projected(32633, places())
    keys = ["map.latitude=0", "map.longitude=10.5", f"nodes.sink_m={grid[0].tolist()}"]
    _, layout = load(csv("node,x,y,lat,lng", grid, places(), first=1), *keys)
    assert np.array_equal(layout.xy_m, grid)
    assert on_earth(layout) == pytest.approx(places(), abs=3e-6)
    assert "disagree with [map]" in caplog.text
    _, layout = load(csv("node,x,y", grid, first=1), *keys)
    with pytest.raises(InputError, match="5,5.. km from .* map.crs"):
        on_earth(layout)


def test_a_gis_layer_whose_x_and_y_are_its_degrees_is_read_by_them(load):
    assert load(csv("node,X,Y,lat,lon", places()[:, ::-1], places()))[1].xy_m == pytest.approx(XY_M, abs=1e-3)


UTM = projected(32633, places())
ORIGIN = ["map.latitude=49.6", "map.longitude=13.2"]


@pytest.mark.parametrize(
    ("nodes", "overrides", "message"),
    [
        (csv("node,lon,lat", places()), ORIGIN, "line 2: .* swapped"),
        (csv("node,lon,lat", places(40, -105)), [], "line 2: .* swapped"),
        (csv("node,lat,lon", places()) + "\n4,0,0", [], "line 6: .* km from most of the others"),
        (csv("node,lat,lon", places(), first=1), ["nodes.sink_m=[0,0]"], "where on Earth is the sink"),
        (csv("node,lat,lon", places(), first=1), ["nodes.sink_deg=[13.2,49.6]"], "from the sink.* swapped"),
        (csv("node,lat,altitude", places()), [], "no column 'longitude'"),
        (csv("node,easting,northing", UTM), [], "need their system"),
        (csv("node,northing,easting", UTM), ["map.crs=32633"], "columns swapped"),
        (csv("node,easting,northing", UTM), ["map.crs=32632", *ORIGIN], "4.. km from .* zone"),
        (csv("node,x,y,lat,lon", UTM, places()), ["map.crs=32632"], "wrong zone"),
        (csv("node,x,y", UTM), ["map.crs=UTM 33S"], "UTM 33 south"),
        (csv("node,x,y", UTM), ["map.crs=99999"], "no known coordinate system"),
    ],
)
def test_a_mistake_in_places_is_named(load, nodes, overrides, message):
    with pytest.raises(InputError, match=message):
        load(nodes, *overrides)


def test_a_saved_site_keeps_its_metres_and_its_place(load, tmp_path):
    site, layout = load(csv("node,lat,lon", places(), first=1), "nodes.sink_deg=[49.6,13.2]")
    write_nodes(site, layout, tmp_path / "nodes.csv")
    (tmp_path / "saved.toml").write_text(dump_site(site, saved_keys(site, layout)))
    again = load_layout(load_site(tmp_path / "saved.toml"))
    assert np.array_equal(again.xy_m, layout.xy_m) and again.map == layout.map


@pytest.mark.parametrize("encoding", ["utf-8", "ISO-8859-1", "utf-16"])
def test_waypoints_are_a_node_list(load, encoding):
    points = zip(["Sink", "001", "Süd", "3"], places(), strict=True)
    body = "".join(
        f'<wpt lat="{lat}" lon="{lon}"><ele>400</ele><name>{name}</name></wpt>' for name, (lat, lon) in points
    )
    _, layout = load(
        gpx(body, f'<?xml version="1.0" encoding="{encoding}"?>'), name="a.GPX", encoding=encoding
    )
    assert layout.labels[1:] == ["001", "Süd", "3"]
    assert layout.xy_m == pytest.approx(XY_M, abs=1e-3) and not layout.z_m.any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(gpx("&a;", '<!DOCTYPE gpx [<!ENTITY a "aa">]>'), "entities are not read", id="entity"),
        pytest.param(gpx('<wpt lat="1" lon="2"/>' * 100_001), "100,000 points", id="points"),
        pytest.param(gpx(" xmlns" * 50_000), "XML namespaces", id="namespaces"),
        (gpx('<wpt lat="1" lon="2"/>'), "line 2: the node has no number or name"),
        (gpx('<wpt lat="north" lon="2"/>'), "not valid GPX"),
        (gpx("<wpt>"), "line 2: not valid GPX: mismatched tag"),
        (gpx(""), "no waypoints"),
        ("<kml/>", "not GPX"),
    ],
)
def test_a_bad_gpx_file_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "nodes.sink_deg=[1,2]", name="a.gpx")


@pytest.fixture
def walk(load, tmp_path):
    """The truth of readings at 0 and 3 s, from a receiver that also holds last year's track."""

    def walk(first="2027-03-01T11:00:00+01:00", last="2027-03-01T11:00:03+01:00", name="walk.gpx"):
        times = [(START + timedelta(seconds=second)).isoformat() for second in (-3e7, 0, 1, 2, 3)]
        points = list(zip(times, *np.vstack([(1, 1), places()]).T, strict=True))
        body = "".join(
            f'<trkpt lat="{lat}" lon="{lon}"><time>{time}</time></trkpt>' for time, lat, lon in points
        )
        (tmp_path / "walk.gpx").write_text(gpx(f"<trk><name>Alma</name><trkseg>{body}</trkseg></trk>"))
        (tmp_path / "walk.csv").write_text(
            "time,Lat,Long\n" + "\n".join(",".join(map(str, row)) for row in points[1:])
        )
        (tmp_path / "r.csv").write_text(f"time,node,tag,range\n{first},1,7,5\n{last},1,8,5")
        files = [f"recording.readings={tmp_path / 'r.csv'}", f"recording.truth={tmp_path / name}"]
        return load_recording(*load(csv("node,lat,lon", places()), *files)).truth

    return walk


def test_a_receivers_track_is_matched_to_the_readings_by_the_clock(walk):
    unix_s = START.timestamp()
    for truth, target in (walk(), 7), (walk(unix_s, unix_s + 3), 7), (walk(name="walk.csv"), 0):
        assert truth.time_s.tolist() == [0, 1, 2, 3] and set(truth.target) == {target}
        assert truth.xy_m == pytest.approx(XY_M, abs=1e-3)


def test_a_track_that_cannot_be_matched_says_why(walk):
    with pytest.raises(InputError, match="1.00 hours before the readings"):
        walk("2027-03-01T11:00:00Z", "2027-03-01T11:00:03Z")
    with pytest.raises(InputError, match="no zone or count from 0"):
        walk(0, 3)
