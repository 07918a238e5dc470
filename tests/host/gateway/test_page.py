"""The live page in a real browser. The tests turn the gateway's clock, the emulation's and the page's."""

import json
import threading
from contextlib import ExitStack
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.sources import port
from swarmtrack.run.live import LiveRun
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol import bits, kinds
from swarmtrack_protocol.link.health import HEALTH_FIELDS
from tests.browser import SIZES, cut_off, next_frames, resize
from tests.host.gateway.lives import live_through
from tests.host.gateway.rig import Bench, Cable, stored, wait_for

NAME = "<img src=x onerror=alert(1)> and a long name"
NOON_S = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()
SMALL = ["nodes.count=24", "nodes.field_m=[30,30]", "nodes.sink_m=[15,15]", "nodes.health_s=4"]
WHITE_PLAN = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><path d="M0 0h9v9H0" fill="#fff"/></svg>'
)
LABELS_AT_THE_EDGES = """async (name) => {
  const { Painter } = await import("./map/painter.js");
  const [painter, extents] = [new Painter(new OffscreenCanvas(1, 1), { width: 300, height: 300 }), []];
  painter.text = (text, [x]) => extents.push([x, x + painter.pen.measureText(text).width]);
  for (const x of [0, 299]) painter.label(name, [x, x], "ink");
  return extents;
}"""
ROOMS_ONLY = """
period_s = 1
rooms = [{ name = "hall" }, { name = "kitchen" }, { name = "attic", floor = 1 }]
tags = [{ id = 1, name = "Ada" }]
nodes = { file = "nodes.csv" }
radio = { range_m = 30 }
sensor = { kind = "rssi", reach_m = 20, dbm_at_1m = -59, path_exponent = 2.2, rssi_sigma_db = 6 }
"""


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack


def gateway(running, site, folder, http="0", token=None):
    """Its clock stands still, so the sink is never silent."""
    service = running.enter_context(Service(site, load_layout(site), folder))
    return service, running.enter_context(WebServer(service, Address.parse(http, token), clock_s=lambda: 0))


def emulation(running, site, folder, until_s, http="0"):
    steered = SteeredEmulation(site, 1000)
    run = LiveRun(steered, running.enter_context(Service(site, steered.layout, folder)))
    server = running.enter_context(run.served(Address.parse(http, None)))
    run.advance(until_s)
    run.service.commit()
    return run, server


def in_page(page, module, expression):
    return page.evaluate(f"import('./{module}').then((module) => module.{expression})")


def targets(page):
    return in_page(page, "live/targets.js", "shownTargets()")


def point(page, x_m, y_m):
    """Where a place of the small field is in the window."""
    box = page.locator("#map").bounding_box()
    scale = (min(box["width"], box["height"]) - 48) / 30
    return box["x"] + box["width"] / 2 + (x_m - 15) * scale, box["y"] + box["height"] / 2 - (y_m - 15) * scale


def health(page, server):
    answer = page.request.get(f"{server.url}health")
    return answer.status, answer.json()["sink"], answer.json()["targets"]


def go_to(page, value):
    page.get_by_label("Go to").fill(value)
    page.keyboard.press("Enter")


def expect_not_live(page, status, last_seen):
    for size in ("phone", "desktop"):
        resize(page, size)
        expect(page.locator("#status.down")).to_contain_text(status)
        expect(page.locator("#outage")).to_be_in_viewport()
        expect(page.locator("#people .stale").first).to_contain_text(last_seen)
        expect(page.locator("#summary")).not_to_contain_text("tracked")
        assert page.locator(".occupied").count() == 0
        assert {target["colour"] for target in targets(page)} == {"stale"}


def test_a_port_vanishes_and_returns_under_another_name_and_a_link_goes_dark(
    page, running, recorded, tmp_path, out, monkeypatch
):
    site = load_site(
        recorded.site_with('[[zones]]\nname = "all"\ncentre_m = [50, 50]\nradius_m = 99\n', "all")
    )
    bench, cables, made = (
        Bench(recorded),
        [Cable(tmp_path / "ttyUSB0")],
        SimpleNamespace(server=None, now_s=0),
    )
    board = {"vid": 0x303A, "pid": 1, "serial_number": "a", "location": "1-1"}
    attached = SimpleNamespace(
        comports=lambda: [SimpleNamespace(device=str(c.path), **board) for c in cables]
    )
    monkeypatch.setattr(port, "list_ports", attached)
    stop = threading.Event()

    def serve():
        with (
            Service(site, recorded.layout, out) as service,
            WebServer(service, Address.parse("0", None), clock_s=lambda: made.now_s) as made.server,
        ):
            reader = port.Port(str(cables[0].path))
            reader.serve(service, stop)
            reader.close()

    thread = threading.Thread(target=serve)
    thread.start()
    running.callback(thread.join)
    running.callback(stop.set)
    server = wait_for(lambda: made.server)
    cables[0].exchange(bench, 20)
    page.clock.install()
    page.goto(server.url)
    expect(page.locator("#clock")).not_to_be_empty()
    expect(page.locator("#status")).to_have_text("live")
    expect(page.locator(".occupied").filter(has_text="all")).to_be_visible()
    page.get_by_role("tab", name="Nodes").click()
    sink = page.locator("#nodes tr").filter(has_text="sink").first

    server.send({"update": {"number": 2, "state": "sending", "standings": {0: "ready"}}})
    expect(sink).to_contain_text("update 2: ready")
    bench.sink.deliver(kinds.HEALTH, bits.pack(HEALTH_FIELDS, (7, 0, 1, 20, 0, 0, 0)))
    cables[0].exchange(bench)
    expect(page.locator("#summary")).to_contain_text("1 low battery")
    expect(page.locator("#nodes tr").first).to_contain_text("▲ 8%")

    cables.pop().unplug()
    expect(page.locator("#status")).to_contain_text("sink unplugged")
    made.now_s += 60
    expect_not_live(page, "sink unplugged since", "last seen 1 min ago")
    expect(sink).to_contain_text("1 min agounplugged")
    assert health(page, server) == (503, "not connected", 0)
    made.now_s += 60
    expect(page.locator("#people")).to_contain_text("last seen 2 min ago")

    cables.append(Cable(tmp_path / "ttyUSB1"))
    running.callback(cables[0].unplug)
    cables[0].exchange(bench, 2)
    expect(page.locator("#status")).to_have_text("live")
    assert health(page, server) == (200, "listening", 1)

    thaw = threading.Event()  # as under SIGSTOP, its sockets stay open and nothing comes
    running.callback(thaw.set)
    frozen = threading.Event()
    server.loop.call_soon_threadsafe(lambda: (frozen.set(), thaw.wait()))
    frozen.wait()
    page.clock.fast_forward(5000)
    next_frames(page)
    assert "no gateway since" in page.locator("#status").text_content()
    page.clock.fast_forward("03:00")
    expect_not_live(page, "no gateway since", "last seen 3 min ago")
    thaw.set()
    expect(page.locator("#status")).to_have_text("live")


def test_an_emulation_is_watched_and_steered_and_the_next_run_starts_afresh(page, running, tmp_path):
    west, east = "waypoints_m=[[4,4],[4,26]],enter_s=3", "waypoints_m=[[26,4],[26,26]]"
    routes = f"targets=[{{{west},speed_m_s=0.5}},{{{east},speed_m_s=0.5}}]"
    site = load_site(
        "walk", [*SMALL, routes, "target={duration_s=200}", "sensor.reach_m=9", "tracking.max_targets=2"]
    )
    with ExitStack() as first:
        run, server = emulation(first, site, tmp_path / "first", 12)
        requests, obeyed = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on(
            "websocket", lambda socket: socket.on("framesent", lambda text: obeyed.append(json.loads(text)))
        )
        page.goto(server.url)
        expect(page.locator("#clock")).to_have_text("10 s")
        truth = in_page(page, "live/targets.js", "shownTruth()")
        assert [(each["x"], each["y"]) for each in truth] == [(4, 7.5), (26, 9)]  # at 10 s, not at 12

        east = next(target for target in targets(page) if target["x"] > 15)
        assert east["target"] != truth[1]["name"]
        x, y = point(page, 26, 9)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 3, y)
        page.mouse.up()
        expect(page.locator(".who[aria-pressed=true]")).to_contain_text(east["name"])
        page.locator("#map").press("Shift+ArrowLeft")
        page.mouse.move(*point(page, 4, 7.5))
        page.mouse.down()
        page.mouse.move(*point(page, 8, 12), steps=2)
        page.mouse.up()
        page.get_by_role("tab", name="Nodes").click()
        page.get_by_label("Switch 3 off", exact=True).dblclick()
        place = page.get_by_label("Switch 3 off", exact=True).bounding_box()

        def is_switched(node):
            run.advance(run.time_s)
            return page.get_by_label(f"Switch {node} on", exact=True).count()

        wait_for(lambda: is_switched(3))
        assert [each.get("drag", each.get("switch")) for each in obeyed] == [
            truth[1]["name"],
            truth[0]["name"],
            3,
        ]
        run.advance(30)
        expect(page.locator("#nodes tr").filter(has_text="silent")).to_have_count(1)
        assert page.get_by_label("Switch 3 on", exact=True).bounding_box()["y"] == pytest.approx(
            place["y"], abs=2
        )
        dragged, nudged = run.emulation.truth(30)
        assert (dragged.x, dragged.y, nudged.y) == pytest.approx((8, 12, 9), abs=0.2) and 20 < nudged.x < 25

        page.get_by_label("Switch sink off").click()
        wait_for(lambda: is_switched("sink"))
        run.advance(95)
        expect_not_live(page, "sink silent since", "last seen 1 min ago")
        assert health(page, server) == (503, "sink silent", 0)

        run.service.commit()
        go_to(page, "1000")
        expect(page.locator("#status")).to_have_text("no record of 1000 s")
        go_to(page, "10")
        expect(page.locator("#status")).to_have_text("history: 10 s")
        assert in_page(page, "live/targets.js", "shownTruth()") == truth
        assert all(request.startswith(server.url) for request in requests)

    empty = load_site("walk", [*SMALL, "target.enter_s=50"])
    emulation(running, empty, tmp_path / "second", 12, urlsplit(server.url).netloc)
    expect(page.locator("#status")).to_have_text("live")
    assert targets(page) == []


def test_history_is_looked_up_by_the_clock_across_a_stop(phone, running, recorded, out):
    service, server = gateway(running, recorded.site, out)
    bench = Bench(recorded)
    for second in range(40):
        service.feed(bench.take(1), NOON_S + second + 0.5)
    bench.reboot()
    for second in range(40):  # a pause so long is left out of track time
        service.feed(bench.take(1), NOON_S + 400 * 86_400 + second + 0.5)
    service.commit()
    phone.clock.install()
    phone.goto(server.url)

    go_to(phone, "2026-03-04T12:00:20")
    expect(phone.locator("#status")).to_contain_text("12:00:20")
    [(time_s, x_m)] = stored(out, f"SELECT time, x FROM track WHERE abs(utc - {NOON_S + 20.5}) < 0.01")
    assert [(each["row"]["time_s"], each["x"]) for each in targets(phone)] == [(time_s, x_m)]
    phone.get_by_label("Replay speed").select_option("4")
    phone.clock.pause_at(phone.evaluate("Date.now()") / 1000 + 600)
    phone.get_by_role("button", name="Replay").tap(force=True)
    phone.clock.run_for(2000)
    wait_for(lambda: in_page(phone, "live/model.js", "shownTime()") == time_s + 8)
    phone.clock.resume()

    go_to(phone, "2026-03-04T15:00")
    expect(phone.locator("#status")).to_contain_text("no record of 4 Mar")
    assert targets(phone) == []

    phone.locator("#log li").filter(has_text="found").last.get_by_role("button").tap()
    expect(phone.locator("#status")).to_contain_text("history: 4 Mar")
    expect(phone.locator("#map")).to_be_in_viewport(ratio=0.9)
    expect(phone.locator("#status")).to_be_in_viewport()


def test_a_homes_history_answers_questions_and_its_names_are_whole_and_inert(page, running, tmp_path, out):
    (tmp_path / "plan.svg").write_text(WHITE_PLAN)
    tags = [f"{{id = {tag}, name = '{NAME if tag == 1 else f'Person {tag}'}'}}" for tag in range(1, 11)]
    site = load_site("home", [f"tags=[{','.join(tags)}]", f"map.plan='{tmp_path / 'plan.svg'}'"])
    service = running.enter_context(Service(site, load_layout(site), out))
    live_through(service, 900, 30, NOON_S)
    service.note("console", NAME)
    server = running.enter_context(WebServer(service, Address.parse("0", None)))
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    expect(page.locator("#log .console")).to_have_text(NAME)

    go_to(page, "2026-03-04T12:02")
    rooms = stored(out, "SELECT room FROM track WHERE time = 120 ORDER BY target")
    expect(page.locator("#people b")).to_have_text([room for (room,) in rooms])
    expect(page.locator("#people small").first).to_have_text("90%")
    expect(page.locator("#people .name").first).to_have_text(NAME)
    expect(page.locator("#people tr").last).to_be_in_viewport(ratio=1)
    assert len({target["colour"] for target in targets(page)}) == 10
    expect(page.locator("#lanes li").nth(1).locator(".room")).not_to_have_count(0)

    query = "SELECT time, room FROM events WHERE kind = 'room enter' AND target = 2 AND time <= 120"
    time_s, room = stored(out, query)[-1]  # far beyond the newest 200 events
    clock = datetime.fromtimestamp(NOON_S + time_s, UTC).strftime("%H:%M:%S")
    page.get_by_label("Search the log").fill("PERSON 2 entered")
    expect(page.locator("#log li:not(.later)").first).to_contain_text(f"{clock}Person 2 entered {room}")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text(clock)
    page.locator(".who").nth(1).click()
    page.get_by_role("tab", name="Visits").click()
    expect(page.locator("#visits tr").first).to_contain_text(f"{room}4 Mar")
    expect(page.locator("#visits tr").first).to_contain_text(clock)

    brightness = """() => {
      const ground = document.getElementById("ground");
      const { data } = ground.getContext("2d").getImageData(0, 0, ground.width, ground.height);
      return data.filter((value, at) => at % 4 === 2 && value > 128).length / (data.length / 4);
    }"""
    assert 0 < page.evaluate(brightness) < 0.05  # the white plan is not
    page.get_by_label("heat map").check()
    page.get_by_label("Span").select_option("custom")
    page.get_by_label("to", exact=True).fill("2026-03-04T12:05")
    expect(page.locator("#heat-caption")).to_contain_text("Person 2")
    expect(page.locator("#heat-caption")).to_contain_text("12:05: up to")

    for size in SIZES:
        resize(page, size)
        for tab in page.get_by_role("tab").all():
            tab.click()
            next_frames(page)
            assert cut_off(page) == []
            assert page.locator(f"#{tab.get_attribute('aria-controls')}").bounding_box()["height"] > 200
    assert page.locator("img").count() == 0
    expect(page.locator("#nodes tr").filter(has_text="mains")).to_have_count(12)
    lefts, rights = zip(*page.evaluate(LABELS_AT_THE_EDGES, NAME), strict=True)
    assert min(lefts) >= 0 and max(rights) <= 300


def test_rooms_without_positions_are_drawn_as_tiles(page, running, tmp_path, out):
    (tmp_path / "nodes.csv").write_text("node,room\n1,hall\n2,kitchen\n3,attic\n")
    (tmp_path / "site.toml").write_text(ROOMS_ONLY)
    run, server = emulation(running, load_site(tmp_path / "site.toml"), out, 20)
    page.goto(server.url)
    room = run.service.watch.presence.whereabouts()[1].room
    expect(page.locator("#people b")).to_have_text(room)
    [ada], tiles = targets(page), in_page(page, "live/model.js", "model.site.rooms")
    (left, bottom), _, (right, top), _ = next(tile["corners_m"] for tile in tiles if tile["name"] == room)
    assert left < ada["x"] < right and bottom < ada["y"] < top


def test_a_timeline_grows_unasked_until_something_happens(page, running, tmp_path, out):
    route = "target={waypoints_m=[[9,9],[9,12],[9,90]],waits_s=[0,20],speed_m_s=2,duration_s=60}"
    site = load_site("walk", [*SMALL, "sensor.reach_m=12", "presence.away_s=5", route])
    run, server = emulation(running, site, out, 6)
    page.clock.install()
    page.goto(server.url)

    def go_on(until_s):
        run.advance(until_s + 2)
        run.service.commit()
        expect(page.locator("#clock")).to_have_text(f"{until_s} s")
        page.clock.fast_forward(2000)
        expect(page.locator("#span-to")).to_have_text(f"{until_s} s")

    def lane_ends_px():
        boxes = [page.locator(each).last.bounding_box() for each in (".lane", ".lane span")]
        return [box["x"] + box["width"] for box in boxes]

    go_on(8)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    go_on(20)
    lane_px, stay_px = lane_ends_px()
    assert not asked and stay_px == pytest.approx(lane_px, abs=1)
    go_on(56)  # it has left the field
    lane_px, stay_px = lane_ends_px()
    assert asked and stay_px < lane_px - 20


def test_tokens_are_asked_for_and_explained_and_a_broken_plan_is_named(page, running, recorded, tmp_path):
    (recorded.folder / "plan.png").write_text("%PDF-1.4")
    site = load_site(recorded.site_with('[map]\nplan = "plan.png"\n', "broken"))
    one, other, changed = "one+token/with=signs", "another token, é and all", "the-first-one-changed"
    with ExitStack() as first:
        _, server = gateway(first, site, tmp_path / "one", token=one)
        _, neighbour = gateway(running, recorded.site, tmp_path / "other", token=other)
        page.goto(neighbour.url)
        for reason, token in (("needs its token", "a guess"), ("not this gateway's token", other)):
            expect(page.get_by_role("alert")).to_contain_text(reason)
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator("#status")).to_have_text("sink unplugged")
        page.goto(f"{server.url}?token={one}")
        expect(page.locator("#plan-trouble")).to_contain_text("plan.png cannot be drawn")
        assert page.url == server.url and page.request.get(neighbour.url).ok
    gateway(running, site, tmp_path / "one", urlsplit(server.url).netloc, changed)
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    expect(page.get_by_label("Token")).to_be_focused()
