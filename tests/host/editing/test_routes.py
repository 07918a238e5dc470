"""Who may edit, and what a page may send."""

import json
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from swarmtrack.editing.routes import EditorPages
from swarmtrack.editing.taps import WALKING_S, Stay, cut_short
from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.limits import MAX_PLAN_BYTES
from swarmtrack.planning.starter import create_site
from swarmtrack.site import load_layout, load_site

TOKEN = "0123456789abcdef"
JSON, BYTES = ({"Content-Type": f"application/{name}"} for name in ("json", "octet-stream"))


@pytest.fixture
def gateway(tmp_path):
    create_site(tmp_path, "beacon", rooms_only=True)
    site, pages = load_site(tmp_path / "site.toml"), EditorPages(tmp_path)
    with ExitStack() as running:
        service = running.enter_context(Service(site, load_layout(site), tmp_path / "live"))

        def serve(token=None, *, edit=True):
            routes = pages.routes(service) if edit else ()
            return running.enter_context(WebServer(service, Address.parse("0", token), routes=routes))

        yield serve, pages, service


def ask(server, path, body=None, headers=JSON):
    with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        answer = connection.getresponse()
        return answer.status, answer.read(), answer.headers


def test_every_address_needs_the_switch_and_passes_the_guard(gateway):
    serve, pages, service = gateway
    viewing, open_, locked = serve(edit=False), serve(), serve(TOKEN)
    for route in pages.routes(service):
        body = {} if route.method == "POST" else None
        assert ask(viewing, route.path, body)[0] == 404
        assert ask(locked, route.path, body)[0] == 401
        for header in ({"Origin": "http://localhost:1"}, {"Host": "elsewhere.invalid"}):
            assert ask(open_, route.path, body, JSON | header)[0] == 403
        if body is not None:
            assert ask(open_, route.path, body, {"Content-Type": "text/plain"})[0] == 415


def test_only_pictures_are_taken_and_they_are_served_inert(gateway):
    server = gateway[0]()
    assert ask(server, "/edit/plan", b"<html><script></script>", BYTES)[0] == 422
    assert ask(server, "/edit/plan", bytes(MAX_PLAN_BYTES + 1), BYTES)[:2] == (
        413,
        b"that is larger than the limit of 16 MiB",
    )
    name = json.loads(ask(server, "/edit/plan", b"<?xml?><svg><script/></svg>", BYTES)[1])
    headers = ask(server, f"/edit/plan?file={name}")[2]
    assert headers["Content-Type"] == "image/svg+xml"
    assert headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert ask(server, "/edit/plan?file=site.key")[0] == 404


def test_a_malformed_request_is_explained(gateway):
    server = gateway[0]()
    status, text, _ = ask(server, "/edit/save", {"revision": "", "draft": {"rooms": [{"key": "a"}]}})
    assert (status, text) == (400, b"draft.rooms.0.name: Field required")
    assert ask(server, "/edit/walk/tap", {"tag": 1, "room": "hall"})[1] == b"the sink has not been heard yet"


def test_an_early_tap_ends_the_stay_before_it_and_a_correction_drops_it():
    whole, under_way = Stay(0, 15, 0, 0, None), Stay(20, 50, 1, 0, None)
    assert cut_short([whole, under_way], 40) == [whole, under_way._replace(to_s=40 - WALKING_S)]
    assert cut_short([whole, under_way], 22) == [whole]
