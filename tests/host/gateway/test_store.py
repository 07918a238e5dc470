import sqlite3
from contextlib import closing

import pytest

from swarmtrack.errors import InputError
from swarmtrack.gateway.service import Service
from swarmtrack.site import load_site
from tests.host.gateway.rig import Bench, stored


def run(recorded, out, data, overrides=(), utc_s=1e9):
    with Service(load_site(recorded.site_file, overrides), recorded.layout, out) as service:
        service.feed(data, utc_s)
    return (out / "track.csv").read_text()


@pytest.fixture
def halves(recorded):
    bench = Bench(recorded)
    return bench.take(30), bench.take(40)


@pytest.fixture
def whole(recorded, halves, tmp_path):
    return run(recorded, tmp_path / "whole", b"".join(halves))


@pytest.mark.parametrize("change", [{}, {"zones": []}], ids=["same site file", "edited site file"])
def test_a_restart_continues_the_track(recorded, out, halves, whole, change):
    run(recorded, out, halves[0])
    assert run(recorded, out, halves[1], change) == whole
    assert (out / "smoothed.csv").read_text() == (out.parent / "whole" / "smoothed.csv").read_text()


def test_a_site_flashed_with_another_period_goes_on_in_the_same_folder(recorded, out, halves):
    before = run(recorded, out, halves[0])
    site = load_site(recorded.site_file, {"period_s": 0.5})
    bench = Bench(type(recorded)(**vars(recorded) | {"site": site}), seed=1)
    after = run(recorded, out, bench.take(60), {"period_s": 0.5}, utc_s=1e9 + 500)
    keys = [tuple(map(float, line.split(",")[:2])) for line in after.splitlines()[1:]]
    assert after.startswith(before) and len(after) > len(before)
    assert keys == sorted(set(keys))


@pytest.mark.parametrize("cut", [1, 100, None])
def test_a_csv_file_cut_short_or_deleted_is_made_whole(recorded, out, halves, whole, cut):
    text = run(recorded, out, halves[0])
    (out / "track.csv").write_text(text[:-cut]) if cut else (out / "track.csv").unlink()
    assert run(recorded, out, halves[1]) == whole
    assert not (out / "track.1.csv").exists()


def test_a_csv_file_moved_away_while_running_starts_again_whole(recorded, out, halves, whole):
    with Service(recorded.site, recorded.layout, out) as service:
        service.feed(halves[0], 1e9)
        service.commit()
        (out / "track.csv").rename(out / "old.csv")
        service.feed(halves[1], 1e9)
    assert (out / "track.csv").read_text() == whole


@pytest.mark.parametrize("text", ["mine", "x" * 34, "mine\n" * 1000])
def test_someone_elses_track_is_kept(recorded, out, halves, whole, text):
    out.mkdir()
    (out / "track.csv").write_text(text)
    assert run(recorded, out, b"".join(halves)) == whole
    assert (out / "track.1.csv").read_text() == text


def test_a_full_disk_is_named_and_the_sink_still_has_the_rest(recorded, out):
    bench = Bench(recorded)

    def stream(service, periods):
        for _ in range(periods):
            bench.sink.on_serial(service.feed(bench.take(1), 1e9))

    def fill_disk():
        with Service(recorded.site, recorded.layout, out) as service:
            pages = service.store.value("PRAGMA page_count")
            service.store.connection.execute(f"PRAGMA max_page_count = {pages + 9}")
            stream(service, 2000)

    with pytest.raises(InputError, match=r"gateway\.sqlite: the disk is full"):
        fill_disk()
    assert stored(out, "PRAGMA integrity_check") == [("ok",)]
    with Service(recorded.site, recorded.layout, out) as service:
        stream(service, 5)
    assert len(stored(out, "SELECT id FROM frames")) == bench.sink._sequence > 100


def test_a_newer_or_foreign_database_is_left_alone(recorded, out):
    run(recorded, out, b"")
    with closing(sqlite3.connect(out / "gateway.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 4")
    with pytest.raises(InputError, match="schema is version 4"):
        run(recorded, out, b"")
    (out / "gateway.sqlite").write_text("not a database, " * 100)
    with pytest.raises(InputError, match="not a database"):
        run(recorded, out, b"")
    assert (out / "gateway.sqlite").read_text() == "not a database, " * 100


def test_rows_that_come_late_keep_their_own_wall_clock_time(recorded, out):
    bench = Bench(recorded)
    with Service(recorded.site, recorded.layout, out) as service:
        for second in range(60):
            data = bench.take(1)
            bench.sink.on_serial(service.feed(b"" if 10 < second < 50 else data, 1e9 + second))
    offsets_s = [utc_s - time_s for time_s, utc_s in stored(out, "SELECT time, utc FROM track")]
    assert len(offsets_s) > 50 and max(offsets_s) - min(offsets_s) < 1e-3
