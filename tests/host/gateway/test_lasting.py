"""Ids, presence, nodes' states and boots outlast restarts, edits and other captures."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from swarmtrack.gateway import tracker
from swarmtrack.gateway.core import Gateway
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage import export, migration, privacy, recovery, stays
from swarmtrack.gateway.storage.database import FILE_NAME, Database
from swarmtrack.gateway.tracker import Ids
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.outputs import Map
from swarmtrack.tracking.rows import Row
from swarmtrack.updating.retune import plan
from swarmtrack_protocol import kinds
from swarmtrack_protocol.link.health import encode_health
from tests.host.gateway.rig import Bench, ReleasedSink, record, stored
from tests.host.gateway.timed import START_UTC_S, Timed, read_capture, texts, written

YARD = Path(__file__).parents[2] / "releases" / "0.1.0" / "yard"
ROWS = "SELECT time, target, x, y, sxx FROM track"
EVENTS = "SELECT time, text FROM events WHERE target IS NOT NULL OR node IS NOT NULL"
PLUG_IN = """
from swarmtrack.gateway.tracker import Row
from swarmtrack_firmware.schemes.central.stream import create


class Tracker:
    def __init__(self, site, layout, units):
        pass

    def on_report(self, kind, payload, period):
        pass

    def rows(self, period):
        return [Row(1, period % 50, 0, 0, 0, 1, 0, 1)]
"""


@pytest.fixture(scope="module", params=["frugal", "ctci", "central"])
def yard(request, tmp_path_factory):
    without_zones = tmp_path_factory.mktemp("site") / "site.toml"
    without_zones.write_text((YARD / "site.toml").read_text().partition("[[zones]]")[0])
    shutil.copy(YARD / "nodes.csv", without_zones.parent)
    return record(tmp_path_factory.mktemp("yard"), request.param, scenario=str(without_zones))


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(YARD / "gateway", tmp_path / "released")


def open_yard(folder, overrides=()):
    site = load_site(YARD / "site.toml", overrides)
    return Service(site, load_layout(site), folder)


def targets(folder, after_s=-1e9):
    return {target for (target,) in stored(folder, f"SELECT target FROM track WHERE time > {after_s}")}


def last_s(folder):
    return stored(folder, "SELECT max(time) FROM track")[0][0]


def segments(folder):
    with Database.reading(folder) as database:
        spans = export.parse_span(None, None)
        text = "".join(export.Export(database, spans, Map(latitude=52, longitude=5)).track("gpx"))
    return [len(part) for part in ElementTree.fromstring(text).findall(".//{*}trkseg")]


def test_restarts_change_no_row_or_event(yard, out, tmp_path):
    read_capture(yard.site_file, yard.serial, tmp_path / "calm")
    for tenths in (5, 8, 10):
        read_capture(yard.site_file, yard.serial[: len(yard.serial) * tenths // 10], out)
    for query in (ROWS, EVENTS):
        assert stored(out, query) == stored(tmp_path / "calm", query) != []


def test_a_short_replay_keeps_the_ids_of_those_present(recorded, out, tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "REPLAYED_PERIODS", 20)
    data = Bench(recorded).take(500)
    read_capture(recorded.site_file, data, tmp_path / "calm")
    for tenths in range(1, 11):
        read_capture(recorded.site_file, data[: len(data) * tenths // 10], out)
    assert stored(out, ROWS) == stored(tmp_path / "calm", ROWS)
    assert len(targets(out)) > 3


def test_a_new_epoch_uses_no_id_again(yard, out):
    read_capture(yard.site_file, Bench(yard).take(30) + Bench(yard, seed=1).take(30), out)
    (_, (second_s,)) = stored(out, "SELECT time FROM stretches")
    assert targets(out, second_s - 1) == {2} and targets(out) == {1, 2}


def test_after_an_edit_the_next_person_has_a_new_id(yard, out):
    bench = Bench(yard)
    first = bench.take(38)
    read_capture(yard.site_file, first, out)
    read_capture(yard.site_file, first + bench.take(30), out, overrides={"zones": []})
    assert targets(out, 40) == {2} and targets(out) == {1, 2}


def test_another_scheme_uses_no_id_again(released, tmp_path):
    before_s = last_s(released)
    read_capture(YARD / "site.toml", (YARD / "ctci.bin").read_bytes(), released, overrides={"scheme": "ctci"})
    assert targets(released, before_s) == {3}
    assert stored(released, "SELECT time FROM events WHERE text = 'target 2 lost'") == [(64 + 60,)]


@pytest.mark.parametrize(("tag", "expected"), [({}, {1, 2}), ({"target.tag": 1}, {1})])
def test_a_plug_ins_ids_are_anonymous_unless_the_site_has_tags(recorded, out, tmp_path, tag, expected):
    (tmp_path / "mine.py").write_text(PLUG_IN)
    overrides = {"scheme": str(tmp_path / "mine.py"), **tag}
    gateway = Gateway(load_site(recorded.site_file, overrides), recorded.layout)
    for boot in (1, 2):
        read_capture(recorded.site_file, b"".join(written(gateway, [[]] * 9, boot)), out, overrides=overrides)
    assert targets(out) == expected


def test_a_change_of_settings_keeps_the_ids(recorded, out, tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "REPLAYED_PERIODS", 20)
    bench, site_file = ReleasedSink(Bench(recorded)), str(recorded.site_file)
    with Service(recorded.site, recorded.layout, out, partial(load_site, site_file)) as service:
        service.feed(bench.take(280), None)
        plan(site_file, [], ["tracking.accuracy_m=2"]).leave_in(out)
        service._offered_s = 0
        for _ in range(130):
            bench.on_serial(service.feed(bench.take(1), None))
    assert texts(out, "settings")
    assert texts(out, "target found") == [f"target {number} found" for number in (1, 2, 3, 4)]


def test_an_anonymous_target_gives_way_to_a_tag_of_its_number(recorded):
    names = Ids(recorded.site)
    person, tag = (Row(1, x, 0, 0, 0, 1, 0, 1, tagged=x == 9) for x in (5, 9))
    assert names.name([person]) == [person]
    assert [(row.target, row.x) for row in names.name([person, tag])] == [(1, 9), (65536, 5)]


def test_a_target_that_stays_keeps_its_id_however_many_pass(recorded, monkeypatch):
    monkeypatch.setattr(tracker, "REMEMBERED_TARGETS", 5)
    names = Ids(recorded.site)
    for number in range(2, 50):
        rows = names.name([Row(target, 0, 0, 0, 0, 1, 0, 1) for target in (1, number)])
        assert [row.target for row in rows] == [1, number]
    assert len(names.given) < 10


def test_presence_and_a_dead_node_outlast_an_edit(recorded, out):
    quick = {"nodes.health_s": 4}
    with Timed(recorded, out) as timed:
        before = timed.start(quick).run(25).service.watch
        assert before.nodes[5].silent and before.targets[1].zones == ["west"]
        after = timed.stop().start(quick | {"map.rotation_deg": 5}).service.watch
        assert (after.nodes, after.targets) == (before.nodes, before.targets)
        timed.run(15).stop().start(quick | {"zones": []}).stop()
    assert texts(out, "node silent").count("node 5 is silent") == len(texts(out, "target found")) == 1
    assert len(texts(out, "zone enter")) == len(texts(out, "zone leave")) == 1


def test_a_node_added_by_an_edit_has_time_to_report(out):
    def silent_after(count, periods):
        site = load_site("walk", {"nodes.count": count, "nodes.health_s": 10})
        with Service(site, load_layout(site), out) as service:
            low = [(kinds.HEALTH, encode_health(1, 0, 1, 9, 0, 0, 0, 0))]
            service.feed(b"".join(written(service.gateway, [low] * periods)), None)
        return [node for node, state in service.watch.nodes.items() if state.silent]

    assert (silent_after(2, 40), silent_after(3, 50), silent_after(3, 70)) == ([2], [2], [2, 3])
    assert len(texts(out, "battery low")) == 1


def test_gpx_knows_each_stretchs_period(recorded, out):
    read_capture(recorded.site_file, Bench(recorded).take(40), out)
    site = load_site(recorded.site_file, {"period_s": 0.5})
    bench = Bench(type(recorded)(**vars(recorded) | {"site": site}), seed=1)
    read_capture(recorded.site_file, bench.take(40), out, START_UTC_S + 500, {"period_s": 0.5})
    assert segments(out)[0] == 39 and min(segments(out)) > 1


def test_the_periods_of_a_released_folder_are_inferred(released):
    with closing(sqlite3.connect(released / FILE_NAME)) as connection, connection:
        rows = [(100 + step / 4, 9, 0, 0, 0, 0, 1, 0, 1, None) for step in (0, 1, 2, 3, 6, 7, 8)]
        connection.executemany("INSERT INTO track VALUES (?,?,?,?,?,?,?,?,?,?)", rows)
        connection.execute("REPLACE INTO meta VALUES ('period_s', '0.25')")
    assert segments(released) == [19, 19, 4, 3]
    with open_yard(released):
        assert segments(released) == [19, 19, 4, 3]


def test_reading_a_released_folder_writes_nothing(released):
    before = {path.name: path.read_bytes() for path in released.iterdir()}
    assert segments(released)
    assert {path.name: path.read_bytes() for path in released.iterdir()} == before


def test_the_migration_finds_the_state_in_the_tables(released):
    with closing(sqlite3.connect(released / FILE_NAME)) as connection, connection:
        events = [(60, "node silent", 2), (10, "node silent", 3), (50, "battery low", 1)]
        connection.executemany("INSERT INTO events (time, kind, node) VALUES (?, ?, ?)", events)
    with open_yard(released) as service:
        watch = service.watch
        assert {number: target.zones for number, target in watch.targets.items()} == {2: ["west"]}
        assert (watch.memory.silent, watch.memory.battery_low, service.gateway.ids.next_id) == ({2}, {1}, 3)
    assert stored(released, "PRAGMA user_version") == [(3,)]
    assert not stored(released, "SELECT * FROM sqlite_master WHERE name = 'snapshot'")


@pytest.mark.parametrize("version", [1, 2])
def test_the_migration_keeps_every_row_and_finds_the_stays(released, version):
    with closing(sqlite3.connect(released / FILE_NAME)) as connection:
        if version == 2:
            migration._to_version_2(Database(released / FILE_NAME, connection))
    before = {table: stored(released, f"SELECT * FROM {table}") for table in ("track", "smoothed", "events")}
    with open_yard(released) as service:
        entries = [event for event in service.store.events() if event.kind == "zone enter"]
        found = [stay for stay in stays.during(service.store, 0, 1e6) if stay.kind == "zone"]
        assert [(stay.target, stay.name, stay.from_s) for stay in found] == [
            (event.target, event.zone, event.time_s) for event in entries
        ]
        assert [(stay.target, stay.name) for stay in stays.at(service.store, 1e6)] == [(2, ""), (2, "west")]
    for table, rows in before.items():
        after = stored(released, f"SELECT * FROM {table}")
        assert [new[: len(old)] for old, new in zip(rows, after, strict=False)] == rows


def test_a_migration_killed_halfway_loses_nothing(released, tmp_path, monkeypatch):
    def dump(folder):
        with closing(sqlite3.connect(folder / FILE_NAME)) as connection:
            return [*connection.iterdump(), connection.execute("PRAGMA user_version").fetchone()]

    privacy.take_over(released / FILE_NAME)  # or one of the two would log that
    before, killed, watch = dump(released), tmp_path / "killed", migration._watch

    def copy_meanwhile(database):
        """With a full cache, the half-done pages are on the disk."""
        database.connection.execute("PRAGMA cache_size = 1")
        database.connection.execute("UPDATE frames SET utc = utc")
        shutil.copytree(released, killed)
        return watch(database)

    with monkeypatch.context() as patch:
        patch.setattr(migration, "_watch", copy_meanwhile)
        open_yard(released).__exit__(None)
    assert dump(killed) == before
    open_yard(killed).__exit__(None)
    assert dump(killed) == dump(released) != before


@pytest.fixture
def twins(recorded):
    """Captures with one boot id and the same first frames, by how many periods each has."""

    def capture(periods, without_period):
        reports = {period: some for period, some in recorded.reports.items() if period != without_period}
        return Bench(type(recorded)(**vars(recorded) | {"reports": reports})).take(periods)

    return capture


def frames_of(recorded, *captures):
    return [
        frame.item for data in captures for frame in Gateway(recorded.site, recorded.layout).feed(data).frames
    ]


@pytest.mark.parametrize("periods", [30, 70], ids=["shorter", "longer"])
@pytest.mark.parametrize("as_one_file", [False, True])
def test_another_capture_with_the_same_boot_id_is_appended_whole(recorded, twins, out, periods, as_one_file):
    first, second = twins(50, None), twins(periods, 20)
    for _ in range(2):
        for data in [first + second] if as_one_file else [first, second]:
            read_capture(recorded.site_file, data, out)
        assert [item for (item,) in stored(out, "SELECT cbor FROM frames")] == frames_of(
            recorded, first, second
        )
    assert len(stored(out, "SELECT * FROM stretches")) == len(targets(out)) == 2


def test_the_earlier_of_two_such_captures_can_grow(recorded, twins, out):
    for data in (twins(50, None), twins(30, 20), twins(60, None)):
        read_capture(recorded.site_file, data, out)
    items = Counter(item for (item,) in stored(out, "SELECT cbor FROM frames"))
    assert items == Counter(frames_of(recorded, twins(60, None), twins(30, 20)))


def test_two_such_captures_in_one_piece_need_no_store(recorded, twins):
    first, second = twins(50, None), twins(70, 20)
    assert frames_of(recorded, first + second) == frames_of(recorded, first, second)
