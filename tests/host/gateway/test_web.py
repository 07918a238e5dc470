import asyncio
import http.client
import json
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote, quote_plus, urlsplit

import pytest
from aiohttp import ClientSession

from swarmtrack.errors import InputError
from swarmtrack.gateway.line.stream import Counts
from swarmtrack.gateway.page.drawing import site_drawing
from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.rollout import Progress, Standing
from swarmtrack.gateway.service import LISTENING, News, Service
from swarmtrack.site import load_layout, load_site
from swarmtrack_protocol.update.packets import FETCHING
from tests.host.gateway.rig import Bench, stalled_viewer, stored, wait_for

TOKEN = "a-token-for-this-test"
PATHS = ["/", "/main.js", "/live", "/history?time=1", "/history/log?count=1", "/health", "/plan"]


@pytest.fixture
def clock():
    return SimpleNamespace(now_s=0.0)


@pytest.fixture
def serve(recorded, out, clock):
    with ExitStack() as running:
        service = running.enter_context(Service(recorded.site, recorded.layout, out))
        yield lambda token=None: (
            service,
            running.enter_context(WebServer(service, Address.parse("0", token), clock_s=lambda: clock.now_s)),
        )


def get(server, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_and_any_other_address_needs_a_token():
    assert Address.parse("8000", None).host == "127.0.0.1"
    assert Address.parse("[::1]:8000", None).host == "::1"
    for text in ("0.0.0.0:8000", "[::]:8000", "gateway.example:8000"):
        with pytest.raises(InputError, match="needs a token"):
            Address.parse(text, "")
        assert Address.parse(text, TOKEN).token == TOKEN
    with pytest.raises(InputError, match="at least 16"):
        Address.parse("0.0.0.0:8000", "1234")
    with pytest.raises(InputError, match="write PORT"):
        Address.parse("eighty", None)


def test_foreign_hosts_and_origins_are_refused(serve):
    _, server = serve()
    for path in PATHS:
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80"):
            assert get(server, path, Host=host).status == 403
        for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
            assert get(server, path, Origin=origin).status == 403
    assert get(server, "/", Host="localhost:9", Origin="http://localhost:9").status == 200
    assert "default-src 'self'" in get(server, "/").headers["Content-Security-Policy"]
    assert get(server, "/missing.js").status == 404
    assert get(server, "/history?time=nan").status == 400


def test_a_token_is_asked_everywhere_and_moves_into_a_cookie(serve):
    _, server = serve(TOKEN)
    for path in [*PATHS, "/?token=wrong", "/?token=%C3%A9"]:
        assert get(server, path).status == get(server, path, Authorization="Bearer wrong").status == 401
    assert get(server, "/", Authorization=f"Bearer {TOKEN}", Host="gateway.example").status == 200
    cookie = get(server, f"/?token={TOKEN}").headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert get(server, "/", Cookie=cookie.split(";")[0]).status == 200
    assert get(server, "/live", Cookie=cookie.split(";")[0], Origin="http://other.example").status == 403


def test_a_token_with_signs_works_in_a_link_as_pasted_or_escaped(serve):
    token = "a+b/c=d&e%41;0123456789"
    _, server = serve(token)
    for written in (token, quote(token, safe=""), quote_plus(token)):
        cookie = get(server, f"/?token={written}").headers["Set-Cookie"]
        assert get(server, "/", Cookie=cookie.split(";")[0]).status == 200


def test_a_backlog_and_a_capture_are_not_live(serve, recorded):
    service, server = serve()
    bench = Bench(recorded)

    def sink():
        return json.loads(get(server, "/health").body)["sink"]

    bench.sink.on_serial(service.feed(bench.take(5), 1e9))
    bench.take(60)  # which nobody reads
    bench.sink.on_serial(service.feed(bench.take(1), 1e9 + 61))
    bench.run(500)
    backlog = bench.take()
    service.feed(backlog[: len(backlog) // 2], 1e9 + 61)
    assert sink() == "catching up"
    service.feed(backlog[len(backlog) // 2 :], 1e9 + 61)
    assert sink() == "listening"
    service.gateway.dating.file_time_s = 1e9
    service.note("note", "any")
    assert sink() == "reading a capture"


def test_health_follows_the_sink(serve, recorded, clock):
    service, server = serve()
    assert get(server, "/health").status == 503
    service.feed(recorded.serial, 1e9)
    wait_for(lambda: json.loads(get(server, "/health").body)["targets"])
    health = json.loads(get(server, "/health").body)
    assert (health["nodes"], health["targets"], health["counts"]["lost"]) == (200, 1, 0)
    assert get(server, "/health").status == 200
    clock.now_s += 5  # with no news, as when the tracking thread is stuck
    health = json.loads(get(server, "/health").body)
    assert [health[name] for name in ("sink", "age_s", "targets", "targets_last_seen")] == [
        "sink silent",
        5,
        0,
        1,
    ]
    assert get(server, "/health").status == 503


def test_a_page_is_told_where_a_long_burst_began_and_how_an_update_stands(serve, recorded):
    service, server = serve()
    service.feed(Bench(recorded).take(100), 1e9)
    progress = Progress(number=2, standings={7: Standing(phase=0, stage=FETCHING, percent=40)})
    server.tell(News(100, 1e9, LISTENING, Counts(), [], [], [], {}, None, progress))

    async def first_message():
        async with ClientSession() as session, session.ws_connect(f"{server.url}live") as page:
            return await page.receive_json()

    message = asyncio.run(first_message())
    assert message["first_s"] < 10 < message["rows"][0][0]
    assert message["update"] == {"number": 2, "state": "sending", "standings": {"7": "fetching, 40%"}}


def test_each_floor_has_its_own_plan_in_which_no_script_runs(tmp_path, out):
    (tmp_path / "up.svg").write_text("<svg/>")
    site = load_site("home", [f"plans=[{{file='{tmp_path / 'up.svg'}',floor=1,box_m=[0,0,10,8]}}]"])
    with (
        Service(site, load_layout(site), out) as service,
        WebServer(service, Address.parse("0", None)) as server,
    ):
        [plan] = site_drawing(site, service.layout)["plans"]
        answer = get(server, f"/{plan['url']}")
        assert (plan["floor"], answer.body) == (1, b"<svg/>")
        assert "sandbox" in answer.headers["Content-Security-Policy"]
        assert get(server, "/plan?floor=0").status == 404


def test_a_stalled_viewer_is_cut_off(serve):
    _, server = serve()

    def viewers():
        return json.loads(get(server, "/health").body)["viewers"]

    with stalled_viewer(server.url):
        wait_for(lambda: viewers() == 1)
        wait_for(lambda: viewers() == 0, lambda: [server.send({"padding": "x" * 10_000}) for _ in range(100)])


def test_a_port_in_use_is_named(serve):
    service, server = serve()
    with pytest.raises(InputError, match=r"--http 127\.0\.0\.1:\d+: .*in use"):
        WebServer(service, Address.parse(urlsplit(server.url).netloc, None)).__enter__()


def test_setting_the_clock_corrects_the_pages_log_and_nodes(serve, recorded, out):
    service, server = serve()

    async def logs():
        async with ClientSession() as session, session.ws_connect(f"{server.url}live") as open_page:
            await open_page.receive_json()
            service.feed(recorded.serial, 1000, 0)
            service.feed(b"", 1.8e9, 1)
            server.send({"end": True})
            last = None
            while "end" not in (message := await open_page.receive_json()):
                last = message if "events" in message else last
            async with session.ws_connect(f"{server.url}live") as new_page:
                return last, await new_page.receive_json()

    views = asyncio.run(logs())
    service.commit()
    expected = stored(out, "SELECT kind, utc FROM events ORDER BY rowid")
    assert len(expected) > 1 and min(utc_s for _, utc_s in expected) > 1.7e9
    for view in views:
        assert [(event["kind"], event["utc_s"]) for event in view["events"]] == expected
        assert "site" in view  # which has a page drop what it had
        assert min(node["utc_s"] for node in view["nodes"] if "utc_s" in node) > 1.7e9
