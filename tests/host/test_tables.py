"""Node lists and recordings as people save them."""

import re
from dataclasses import astuple
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from swarmtrack.errors import InputError
from swarmtrack.site import load_layout, load_recording, load_site, write_nodes, write_recording

FILES = {
    "nodes": "node,x,y,heading_deg\n1,0.5,-2.25,90\n2,12.125,7,180\n3,4,1.5,0\n",
    "readings": "time,node,range,bearing\n0.25,1,2.048,54.1\n0.25,3,1.5,-20\n0.25,3,3.5,2\n1.5,2,3.505,347\n",
    "truth": "time,x,y\n0,1.5,2\n1,1.75,2.5\n2,2,3\n",
}
START = datetime(2026, 3, 29, 0, 59, 59, tzinfo=UTC)
EAR = {"kind": "acoustic", "reach_m": 9, "source": 100, "energy_sigma": 1}


@pytest.fixture
def load(small_site):
    def load(changes=(), **texts):
        paths = {name: small_site.with_name(f"{name}.csv") for name in FILES}
        for name, text in (FILES | texts).items():
            paths[name].write_bytes(text if isinstance(text, bytes) else text.encode())
        recording = {"readings": paths["readings"], "truth": paths["truth"]}
        site = load_site(small_site, {"nodes.file": paths["nodes"], "recording": recording, **dict(changes)})
        layout = load_layout(site)
        return site, layout, load_recording(site, layout)

    return load


def numbers(site, layout, recorded):
    nodes = (layout.ids, layout.xy_m, layout.z_m, layout.heading_deg, layout.bias, layout.sensor)
    return [*nodes, *astuple(recorded.readings), *astuple(recorded.truth)]


def each_row(change):
    return lambda text: "".join(",".join(change(line.split(","))) + "\n" for line in text.splitlines())


def each_time(spell):
    return lambda text: re.sub(r"(?m)^[\d.]+", lambda t: spell(float(t[0])), text) if "time" in text else text


def header(change):
    return lambda text: change(text[: text.index("\n")]) + text[text.index("\n") :]


def named_nodes(text):
    names = {"1": "Küche", "2": '"hall, north"', "3": "A4:C1:38:00:00:01"}
    return re.sub(r"(?m)(^|(?<=5,))([123])(?=,)", lambda m: names[m[2]], text) if "node" in text else text


WAYS_TO_SAVE = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "semicolons, decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs, decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": each_row(lambda cells: [f'"{cell.replace(".", ",")}"' for cell in cells]),
    "capitals": str.upper,
    "units": header(
        lambda line: line.replace("x,", "X (m),").replace("time", "time_s").replace("_deg", " [°]")
    ),
    "column order": each_row(reversed),
    "extra column": each_row(lambda cells: ["note", *cells, ""]),
    "spaces": each_row(lambda cells: [f" {cell} " for cell in cells]),
    "empty rows": lambda text: text.replace("\n", "\n\n  \n,,\n"),
    "title": lambda text: 'Survey; "hall", 3 May\nsep=,\n\n' + text,
    "row order": lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    "minus sign": lambda text: text.replace("-", "−"),
    "whole numbers with a point": lambda text: re.sub(r"(?m)(^|,)(\d+)(?=,)", r"\1\2.0", text),
    "ISO stamps": each_time(lambda s: (START + timedelta(seconds=s)).replace(tzinfo=None).isoformat(" ")),
    "ISO stamps, clocks go forward": each_time(
        lambda s: (
            (START + timedelta(seconds=s)).astimezone(timezone(timedelta(hours=1 + (s >= 1)))).isoformat()
        )
    ),
    "Unix times": each_time(lambda s: str(START.timestamp() + s)),
    "names as ids": named_nodes,
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, way):
    clean = numbers(*load())
    assert clean[1].tolist() == [[10, 10], [0.5, -2.25], [12.125, 7], [4, 1.5]]
    assert clean[9].tolist() == [2.048, 1.5, 3.5, 3.505]
    saved = {name: WAYS_TO_SAVE[way](text) for name, text in FILES.items()}
    assert saved != FILES
    np.testing.assert_equal(numbers(*load(**saved)), clean)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("nodes", "3,4,", "\n1.0,4,", "line 5: duplicate node '1', first listed on line 2"),
        ("nodes", "3,4,1.5", "Total,12.625,4.75", "line 4: this row is the sum of the others"),
        ("nodes", "3,4,", "0,4,", "line 4: node 0 is the sink"),
        ("nodes", "3,4,", ",4,", "line 4: the node has no number or name"),
        ("nodes", "12.125", "inf", "line 3: x must be a finite number, not 'inf'"),
        ("nodes", "12.125", "", "line 3: x must be a finite number, but is empty"),
        ("nodes", "12.125", "1e30", "line 3: x 1e30 is beyond the limit"),
        ("nodes", "12.125", "12,125", "line 3: has 5 cells, but the header has 4"),
        ("nodes", "12.125", '"12,125"', "line 3: the comma in x '12,125' is ambiguous"),
        ("nodes", "12.125", '"12.125', "line 3: a quotation mark is out of place"),
        ("nodes", "x,y", "x_cm,y", "line 1: no column 'x' (in m) among 'node', 'x_cm'"),
        ("nodes", "heading_deg", "haeding", "line 1: unknown column 'haeding'; did you mean 'heading_deg'"),
        ("nodes", "heading_deg", "heading (rad)", "line 1: unknown column 'heading (rad)'"),
        ("nodes", "heading_deg", "X", "line 1: the column 'x' appears twice"),
        ("nodes", "heading_deg", "sensor", "line 2: the site file has no [sensors.90] table"),
        ("readings", "1.5,2,", "1.5,9,", "line 5: unknown node '9'"),
        ("readings", "1.5,2,", "1.5,0,", "line 5: node 0 is the sink"),
        ("readings", "3.505", "NaN", "line 5: range must be a finite number, not 'NaN'"),
        ("readings", ",347\n", "", "line 5: bearing must be a finite number, but is empty"),
        ("readings", "bearing", "angle", "line 2: the header has no column 'bearing'"),
        ("readings", "1.5,2,", "-1.5,2,", "line 5: time is negative"),
        ("readings", "1.5,2,", "1e9,2,", "line 5: time is more than the limit of 31 days"),
        ("readings", "0.25,1", "01/02/2026 10:00,1", "line 2: time '01/02/2026 10:00' is no ISO 8601"),
        ("truth", "1.75", "#DIV/0!", "line 3: x must be a finite number, not '#DIV/0!'"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(load, name, old, new, message):
    with pytest.raises(InputError, match=re.escape(f"{name}.csv, {message}")):
        load(**{name: FILES[name].replace(old, new)})


def test_a_comma_that_may_separate_thousands_is_not_guessed_at(load):
    with pytest.raises(InputError, match="line 2: the comma in x '1,250' is ambiguous"):
        load(nodes="node\tx\ty\n1\t1,250\t3\n")


def test_another_encoding_is_named_as_the_cause(load):
    with pytest.raises(InputError, match="nodes.csv: not UTF-8"):
        load(nodes=FILES["nodes"].encode("utf-16"))


def test_the_sink_may_be_listed_where_it_stands(load):
    np.testing.assert_equal(numbers(*load(nodes=FILES["nodes"] + "0,10,10\n")), numbers(*load()))


def test_numbers_stay_and_names_take_the_free_ones(load):
    nodes = "node,x,y,name\ndoor,0,0,\n1,1,1,\n7,2,2,Stairs\n900001,3,3,\n"
    readings = "time,node,tag,range,bearing\n0,DOOR,ann,1,1\n1,stairs,1,1,1\n2,900001,,1,1\n"
    _, layout, recorded = load(nodes=nodes, readings=readings, truth="time,target,x,y\n0,1,0,0\n1,ann,0,0\n")
    assert (layout.ids.tolist(), layout.names) == ([0, 1, 2, 3, 7], ["sink", "1", "door", "900001", "Stairs"])
    assert layout.ids[recorded.readings.node].tolist() == [2, 7, 3]
    assert (recorded.readings.tag.tolist(), recorded.truth.target.tolist()) == ([2, 1, 0], [1, 2])
    assert recorded.tag_names == {2: "ann"}


def test_a_mixed_site_is_written_as_it_was_read_and_names_stay_text(load, tmp_path):
    nodes = "node,x,y,z,bias,name,sensor\n1,0.1,0.2,2,0.3,=1+1,\n2,1,1,,,,Ear\n"
    readings = "time,node,tag,range,bearing,energy\n0,1,ann,0.30000000000000004,9,\n1,2,,,,17\n"
    site, layout, recorded = first = load({"sensors.ear": EAR}, nodes=nodes, readings=readings)
    (folder := tmp_path / "saved").mkdir()
    write_nodes(site, layout, folder / "nodes.csv")
    write_recording(site, layout, recorded, folder)
    again = load({"sensors.ear": EAR}, **{name: (folder / f"{name}.csv").read_text() for name in FILES})
    np.testing.assert_equal(numbers(*again), numbers(*first))
    assert recorded.readings.value.tolist() == [0.1 + 0.2, 17]
    assert again[2].tag_names == {1: "ann"}
    assert again[1].names[1] == "=1+1" and ",'=1+1," in (folder / "nodes.csv").read_text()


def test_ids_are_kept_as_written(load, tmp_path):
    nodes = "node,x,y,name\n007,0,0,\n7,1,1,\n00410017,2,2,gate\n1E234567,3,3,2.0\n08,4,4,01\n"
    rows = ["007,07335261", "7.0,007", "410017,7.0", "1e234567,1E234567", "8,000"]
    readings = "time,node,tag,range,bearing\n" + "".join(f"{t},{row},1,1\n" for t, row in enumerate(rows))
    truth = "time,target,x,y\n0,7335261,0,0\n1,7,5,5\n"
    site, layout, recorded = first = load(nodes=nodes, readings=readings, truth=truth)
    assert layout.ids.tolist() == [0, 1, 2, 3, 7, 8]
    assert layout.names[1:] == ["007", "gate", "2.0", "7", "01"]
    assert layout.ids[recorded.readings.node].tolist() == [1, 7, 2, 3, 8]
    assert (recorded.readings.tag.tolist(), recorded.truth.target.tolist()) == ([1, 2, 7, 3, 0], [1, 7])
    assert recorded.tag_names == {1: "07335261", 2: "007", 3: "1E234567"}

    (folder := tmp_path / "saved").mkdir()
    write_nodes(site, layout, folder / "nodes.csv")
    write_recording(site, layout, recorded, folder)
    saved = {name: (folder / f"{name}.csv").read_text() for name in FILES}
    assert "\n00410017,2.0,2.0,0.0,0.0,0.0,gate,,2\n" in saved["nodes"]
    assert "\n0.0,007,07335261," in saved["readings"] and ",07335261\n" in saved["truth"]
    np.testing.assert_equal(numbers(*load(**saved)), numbers(*first))


def test_readings_may_pad_a_nodes_number(load):
    padded = FILES["readings"].replace(",3,", ",003,")
    np.testing.assert_equal(numbers(*load(readings=padded)), numbers(*load()))


SECONDS = ["0", "1", "2"]
UNIX_TIMES = ["1774745999", "1774746000", "1774746001"]
STAMPS = [f"2026-03-29T00:00:0{second}Z" for second in range(3)]


def with_stray(times, name, place, stray):
    rows = {"readings": "time,node,range,bearing\n", "truth": "time,x,y\n"}
    for file, rest in ("readings", "1,2,3"), ("truth", "1,2"):
        own = [*times[:place], stray, *times[place:]] if file == name else times
        rows[file] += "".join(f"{time},{rest}\n" for time in own)
    return rows


@pytest.mark.parametrize("name", ["readings", "truth"])
@pytest.mark.parametrize(
    ("times", "strays"),
    [
        (SECONDS, ["-1e8", UNIX_TIMES[0], STAMPS[0]]),
        (UNIX_TIMES, ["0", "-1", "946684800", "1774745999000", STAMPS[0]]),
        (STAMPS, ["1970-01-01T00:00:00Z", "2106-02-07T06:28:15Z", "0", "2026-03-29T00:00:01"]),
    ],
)
def test_one_stray_time_is_named_by_its_own_line(load, name, times, strays):
    for stray in strays:
        for place in (0, 2):
            with pytest.raises(InputError, match=f"{name}.csv, line {place + 2}: "):
                load(**with_stray(times, name, place, stray))


@pytest.mark.parametrize(
    ("name", "day", "remark"), [("readings", "27", "48.0 hours before"), ("truth", "30", "24.0 hours after")]
)
def test_a_lone_time_within_the_limit_is_kept_and_named(load, caplog, name, day, remark):
    _, _, recorded = load(**with_stray(STAMPS, name, 1, f"2026-03-{day}T00:00:00Z"))
    assert len(getattr(recorded, name).time_s) == 4
    assert f"{name}.csv, line 3: time is {remark} all the others" in caplog.text


def test_a_spreadsheets_day_numbers_are_remarked_on(load, caplog):
    load(readings="time,node,range,bearing\n45426.270833,1,2,3\n45426.270891,1,2,3\n")
    assert "readings.csv, line 2: time is read as seconds; if it is a spreadsheet's date" in caplog.text


def test_degrees_given_as_metres_are_named(load, caplog):
    with pytest.raises(InputError, match="nodes.csv: x and y look like degrees"):
        load(nodes="node,x,y\n1,5.00297,52.00176\n2,5.00319,52.00182\n3,5.00268,52.00190\n")
    load(nodes="node,x,y\n1,5,52\n2,5.1,52\n3,5,52.1\n")  # a small array
    assert not caplog.text
    load(truth="time,x,y\n0,5.00297,52.00176\n1,5.00298,52.00177\n")
    assert "truth.csv, line 2: x and y hardly change; if they are degrees" in caplog.text


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 90),
    st.integers(0, 9),
    st.text('",;\t\n\r\0.:-e09x²', max_size=5),
)
def test_a_damaged_file_is_read_or_refused_by_name(load, name, at, lost, noise):
    try:
        _, layout, recorded = load(**{name: FILES[name][:at] + noise + FILES[name][at + lost :]})
    except InputError as error:
        message = str(error)
    else:
        assert np.isfinite(layout.xy_m).all() and np.isfinite(recorded.readings.value).all()
        return
    assert ".csv" in message
