"""The answers about the past, against plain counting of the stored rows."""

import json
from collections import Counter
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
import pytest

from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage import heat
from swarmtrack.run.live import LiveRun, advice
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.run.targets import draw_targets
from swarmtrack.site import load_layout, load_site
from tests.host.gateway.lives import live_through

ZERO_S = 1.8e9
DURATION_S = 3000


def ask(server, path, **parameters):
    with urlopen(f"{server.url}{path}?{urlencode(parameters)}") as answer:
        return json.load(answer)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Its server, and the time, target, x, y, floor and room of each row."""
    site = load_site("home", ["tags=[{id=1,name='Åsa [*]'},{id=2,name='Ben'},{id=3,name='Cleo'}]"])
    with ExitStack() as running:
        running.enter_context(pytest.MonkeyPatch.context()).setattr(heat, "BLOCK_ROWS", 1000)
        service = running.enter_context(Service(site, load_layout(site), tmp_path_factory.mktemp("home")))
        live_through(service, DURATION_S, 5, ZERO_S)
        assert service.store.value("SELECT count(*) FROM heat") == 9
        rows = service.store.connection.execute(
            "SELECT time, target, x, y, floor, room FROM track"
        ).fetchall()
        yield running.enter_context(WebServer(service, Address.parse("0", None))), rows


@pytest.mark.parametrize(
    ("from_s", "to_s", "target"), [(0, 2999, None), (333, 2400, 2), (700, 710, None), (-9, -1, 1)]
)
def test_heat_is_the_count_of_rows_in_each_square(home, from_s, to_s, target):
    server, rows = home
    answer = ask(
        server, "history/heat", **{"from": from_s, "to": to_s}, **({"target": target} if target else {})
    )
    own = [row for row in rows if from_s <= row[0] <= to_s and target in (None, row[1])]
    squares = Counter((x // 0.25 * 0.25, y // 0.25 * 0.25, floor) for _, _, x, y, floor, _ in own)
    assert {(x, y, floor): seconds for x, y, floor, seconds in answer["cells"]} == squares
    spent = Counter(row[-1] for row in own if row[0] < to_s)
    assert {room: seconds for room, seconds in answer["rooms"] if seconds} == spent


def test_visits_give_the_last_entry_by_then_and_the_time_in_the_span(home):
    server, rows = home
    rooms = [row[-1] for row in rows if row[1] == 2]
    entered = {room: at for at, room in enumerate(rooms[:1001]) if not at or room != rooms[at - 1]}
    answer = ask(server, "history/visits", target=2, time=1000, **{"from": 500, "to": 2000})
    visits = [each for each in answer["visits"] if each["kind"] == "room"]
    assert {each["name"]: each["utc_s"] - ZERO_S for each in visits} == entered
    assert {each["name"]: each["seconds"] for each in visits} == Counter(rooms[500:2000])


@pytest.mark.parametrize(("to_s", "least_share"), [(300, 1), (2999, 0.75)])
def test_a_timeline_is_exact_when_short_and_bounded_when_long(home, to_s, least_share):
    server, rows = home
    lane = ask(server, "history/timeline", **{"from": 0, "to": to_s})["lanes"][2]
    drawn = np.full(to_s, "", object)
    for stay in lane["stays"]:
        if stay["kind"] == "room":
            drawn[round(stay["from_s"]) : round(stay["to_s"])] = stay["name"]
    assert np.mean(drawn == [row[-1] for row in rows if row[1] == 3][:to_s]) >= least_share
    assert len(lane["stays"]) < 800


def test_the_log_is_searched_for_plain_words_in_any_case(home):
    server, _ = home
    answer = ask(server, "history/log", search="åSA [*] KITCHEN", time=1500, count=10)
    assert len(answer["events"]) == 10 and answer["has_more"]
    assert {event["text"] for event in answer["events"] + answer["later"]} == {
        "Åsa [*] entered kitchen",
        "Åsa [*] left kitchen",
    }
    assert answer["events"][0]["time_s"] <= 1500 < answer["later"][-1]["time_s"]
    assert ask(server, "history/log", search="B?n", count=10)["events"] == []


def test_a_time_outside_the_record_is_said_to_be_and_a_bad_one_is_refused(home):
    server, _ = home
    recorded = [
        ask(server, "history", utc=ZERO_S + time_s)["is_recorded"] for time_s in (-60, 60, DURATION_S + 60)
    ]
    assert recorded == [False, True, False]
    for path in ("history", "history/heat", "history/visits", "history/timeline", "history/log"):
        with pytest.raises(HTTPError, match="400"):
            ask(server, path, time="1e99", count="many")


def test_history_keeps_the_cloud(out):
    site = load_site(
        "walk",
        ["nodes.count=16", "nodes.field_m=[20,20]", "nodes.sink_m=[10,10]", "target.duration_s=12"],
        "ctci",
    )
    emulation, told = SteeredEmulation(site, 1000), []
    with Service(site, emulation.layout, out) as service:
        run = LiveRun(emulation, service)
        service.attach(type("Listener", (), {"tell": lambda _, news: told.extend(news.track)})())
        with run.served(Address.parse("0", None)) as server:
            run.advance(10)
            service.commit()
            time_s, row = next((final.time_s, row) for final in told for row in final.rows if row.cloud)
            cloud = ask(server, "history", time=time_s)["clouds"][str(row.target)]
    for name, live in vars(row.cloud).items():
        assert np.ravel(cloud[name]) == pytest.approx(np.ravel(live), abs=1e-4)


def test_the_advice_for_a_longer_run_leaves_nobody_standing():
    setting = advice(load_site("crowd"), 60).split()[-1].rstrip(".")
    site = load_site("crowd", [setting])
    movers, duration_s = draw_targets(site, load_layout(site), 0)
    assert duration_s == 3600
    assert all(mover.leave_s - mover.enter_s <= mover.path.duration_s for mover in movers)
    assert "--set" not in advice(load_site("walk", ["target={waypoints_m=[[0,0],[9,9]],speed_m_s=1}"]), 60)
