"""Stored times are right within a period and in order, whatever the line and the computer's clock do."""

import random
from types import SimpleNamespace

import pytest

from swarmtrack.gateway.core import Gateway, Update
from swarmtrack.gateway.line.dating import LEAD_PATIENCE_S, Dating
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.sources import clocks, port
from swarmtrack.site.rooms import Presence
from tests.host.gateway.rig import Bench, stored
from tests.host.gateway.timed import START_UTC_S, Timed, assert_in_order, dates, read_capture, texts

NIGHT_S = 12 * 3600
IN_1970_S = 30 - START_UTC_S
RIGHT_S = 0.5  # half the period


@pytest.fixture
def timed(recorded, out):
    with Timed(recorded, out) as timed:
        yield timed


def until_tracked(timed):
    while not any(target.zones for target in timed.run(1).service.watch.targets.values()):
        pass
    return timed


def test_frames_that_waited_in_the_port_keep_their_time(timed):
    timed.start().run(20).run(90, reading=False).run(20).stop()
    assert timed.worst_error_s() < RIGHT_S
    assert not texts(timed.folder, "frames lost") + texts(timed.folder, "clock")


def test_the_very_first_frames_may_have_waited_too(timed):
    timed.start().run(90, reading=False).run(20)
    timed.service.commit()
    assert timed.worst_error_s() < RIGHT_S


@pytest.mark.parametrize("first_s", [0, 20], ids=["new folder", "used folder"])
def test_half_an_hour_of_backlog_keeps_its_time(timed, first_s):
    timed.start().run(first_s).stop().run(1800).start().run(60).stop()
    assert timed.worst_error_s() < RIGHT_S
    assert len(dates(timed.folder, "track")) > 500


@pytest.mark.parametrize("drift", [-0.01, -150e-6, 40e-6, 150e-6, 0.01])
def test_dates_follow_a_drifting_crystal_through_delays(drift):
    dating, update, chance = Dating(1), Update(), random.Random(0)
    dating.life = 1
    dating.hear(1, 0, START_UTC_S, update)
    dating.begin(1, 0, update)
    for period in range(1, 20_000):
        true_s = START_UTC_S + period * (1 + drift)
        dating.hear(1, period, true_s + chance.expovariate(200) + 3 * (chance.random() < 0.01), update)
        assert dating.date(period) == pytest.approx(true_s, abs=RIGHT_S)
    assert not (update.redatings or update.notices)


@pytest.mark.parametrize("drift", [-100e-6, 100e-6])
def test_a_nights_drift_is_spread_over_the_frames_that_waited(drift):
    dating, update = Dating(0.1), Update()
    dating.life = 1
    dating.resume(0, START_UTC_S, None)
    dating.hear(1, 10 * NIGHT_S, START_UTC_S + NIGHT_S * (1 + drift), update)
    for period in range(1, 10 * NIGHT_S, 1000):
        assert dating.date(period) == pytest.approx(START_UTC_S + period / 10 * (1 + drift), abs=0.01)


@pytest.mark.parametrize("error_s", [IN_1970_S, -3600, -2, 2, 3600])
def test_setting_the_clock_is_logged_and_corrects_what_is_stored(timed, error_s):
    timed.clock_error_s = error_s
    timed.start().run(30).power_cut(5).run(30)
    timed.clock_error_s = 0
    timed.run(20).stop()
    assert timed.worst_error_s() < RIGHT_S
    assert len(texts(timed.folder, "clock")) == 1
    assert all(START_UTC_S - 1 <= utc_s <= timed.true_s for utc_s in dates(timed.folder, "events"))


@pytest.mark.parametrize("error_s", [IN_1970_S, -NIGHT_S + 20], ids=["1970", "the time at shutdown"])
def test_a_computer_that_boots_with_a_wrong_clock_leaves_yesterday_alone(timed, error_s):
    until_tracked(timed.start()).stop()
    evening_s, yesterday = timed.true_s, dates(timed.folder, "track")
    timed.power_cut(NIGHT_S).clock_error_s = error_s - NIGHT_S * (error_s == IN_1970_S)
    timed.start().run(30).service.commit()
    assert_in_order(timed.folder)
    timed.clock_error_s = 0
    timed.run(30).stop()
    assert timed.worst_error_s() < RIGHT_S
    assert dates(timed.folder, "track")[: len(yesterday)] == yesterday
    assert stored(timed.folder, "SELECT max(utc) FROM track WHERE target = 1")[0][0] <= evening_s


def test_a_sink_that_ran_on_keeps_the_dates_right_while_the_clock_is_unset(timed):
    timed.start().run(20).stop().run(60)
    timed.clock_error_s = IN_1970_S
    timed.start().run(30).service.commit()
    assert timed.worst_error_s() < RIGHT_S
    timed.clock_error_s = 0
    assert timed.run(30).stop().worst_error_s() < RIGHT_S


def test_a_clock_set_while_the_gateway_is_stopped_corrects_the_same_network(timed):
    timed.clock_error_s = IN_1970_S
    timed.start().run(30).stop().run(10)
    timed.clock_error_s = 0
    assert timed.start().run(30).stop().worst_error_s() < RIGHT_S
    assert texts(timed.folder, "clock")


@pytest.mark.parametrize("restarts", [False, True])
def test_track_time_does_not_leap_by_decades(timed, restarts):
    timed.clock_error_s = IN_1970_S
    timed.start().run(20)
    timed.clock_error_s = 0
    if restarts:
        timed.stop().start()
    timed.power_cut(5).run(30).stop()
    assert 20 < stored(timed.folder, "SELECT max(time) FROM track")[0][0] < 100
    assert texts(timed.folder, "clock")


@pytest.mark.parametrize("night", ["sink off", "sink off, gateway on", "sink founds its own time", "sink on"])
def test_after_a_night_the_old_tracks_end_at_their_own_time(timed, night):
    until_tracked(timed.start())
    evening_s = timed.true_s
    if night != "sink off, gateway on":
        timed.stop()
    if night == "sink on":
        timed.true_s += NIGHT_S
        timed.bench.sink.clock.set_period += NIGHT_S
    else:
        timed.power_cut(NIGHT_S).run(60 * (night == "sink founds its own time"))
    (timed if timed.service else timed.start()).run(130).stop()
    old = stored(timed.folder, "SELECT kind, utc FROM events WHERE target = 1")
    assert [kind for kind, _ in old[-2:]] == ["zone leave", "target lost"]
    assert max(utc_s for _, utc_s in old) <= evening_s + Presence().away_s
    for table in ("track", "smoothed"):
        spans = stored(timed.folder, f"SELECT min(utc), max(utc) FROM {table} GROUP BY target")
        assert len(spans) > 1 and all(last_s - first_s < 130 for first_s, last_s in spans)
    assert timed.worst_error_s() < RIGHT_S


def test_a_capture_with_two_epochs_ends_at_the_files_time(recorded, out):
    read_capture(recorded.site_file, Bench(recorded).take(90) + Bench(recorded, seed=1).take(30), out)
    assert dates(out, "frames")[-1] == pytest.approx(START_UTC_S, abs=1e-3)
    offsets_s = [offset_s for (offset_s,) in stored(out, "SELECT utc - time FROM track")]
    assert max(offsets_s) - min(offsets_s) < 1e-3
    assert max(utc_s for (utc_s,) in stored(out, "SELECT utc FROM events WHERE target")) <= START_UTC_S


def test_a_capture_older_than_the_folder_is_stored_in_order_and_says_so(recorded, out):
    read_capture(recorded.site_file, Bench(recorded).take(30), out)
    read_capture(recorded.site_file, Bench(recorded, seed=1).take(30), out, START_UTC_S - 500)
    assert_in_order(out)
    assert ["file time" in text for text in texts(out, "clock")] == [True]


def test_without_a_clock_nothing_is_dated(recorded):
    update = Gateway(recorded.site, recorded.layout).feed(recorded.serial)
    assert {final.utc_s for final in update.track} == {None}


def test_a_pause_between_reading_the_two_clocks_is_no_step(monkeypatch):
    monkeypatch.setattr(clocks, "monotonic_s", iter([0, 90, 91, 91]).__next__)
    assert clocks.read_clocks()[1] == 91


def test_dates_that_were_ahead_of_a_right_clock_slow_down_to_meet_it():
    dating, update, given_s = Dating(1), Update(), []
    dating.life = 1
    dating.resume(0, START_UTC_S + 30, None)
    for period in range(1, LEAD_PATIENCE_S + 200):
        dating.hear(1, period, START_UTC_S + period, update)
        given_s.append(dating.date(period))
    assert given_s == sorted(set(given_s))
    assert given_s[-1] == pytest.approx(START_UTC_S + period, abs=0.01)
    assert [notice.kind for notice in update.notices] == ["clock"]


@pytest.mark.parametrize("is_plugged", [False, True])
def test_a_port_watches_the_clock_with_or_without_a_sink(recorded, out, cable, monkeypatch, is_plugged):
    readings = [(START_UTC_S + 2, 2), (START_UTC_S + 1, 1), (30, 0)]
    monkeypatch.setattr(port, "read_clocks", readings.pop)
    monkeypatch.setattr(port, "RECONNECT_S", 0)
    line = port.Port(str(cable.path if is_plugged else out.with_name("absent")), may_be_absent=True)
    with Service(recorded.site, recorded.layout, out) as service:
        line.serve(service, SimpleNamespace(is_set=lambda: not readings))
    line.close()
    assert ["set forward" in text for text in texts(out, "clock")] == [True]
