"""The live page in a real browser."""

import os
import re
import signal
import socket

import pytest
from playwright.sync_api import expect

from tests.browser import browser
from tests.host.gateway.rig import GIVE_UP_S, Bench, stop, stored_time_s, wait_for

NAME = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=1000 * GIVE_UP_S)


@pytest.fixture(scope="module")
def chromium():
    with browser() as launched:
        yield launched


@pytest.fixture
def page(chromium):
    page = chromium.new_page(viewport={"width": 1100, "height": 700})
    page.set_default_timeout(1000 * GIVE_UP_S)
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    yield page
    page.close()


def url_in(log):
    return wait_for(lambda: re.search(r"http://\S+", log.read_text())).group()


def place(page):
    cells = page.locator("#targets tr:first-child td").all_text_contents()
    return tuple(map(float, cells[1:3])) if cells else None


def truth(page):
    return page.evaluate("import('./model.js').then(({model}) => model.latest.truth[0].slice(1))")


def test_an_emulation_is_watched_and_steered(page, launch, log, out):
    settings = ["nodes.count=30", "nodes.field_m=[35,35]", "nodes.sink_m=[17,17]", "nodes.health_s=4"]
    settings += ["target.duration_s=5000", "motion.max_speed_m_s=3"]
    options = [part for setting in settings for part in ("--set", setting)]
    emulation = launch("emulate", "walk", *options, "--live", "--speed", 8, "--http", 0, "--out", out)
    url = url_in(log)
    page.goto(url)
    expect(page.locator("#status")).to_have_text("live")
    first = wait_for(lambda: place(page))
    wait_for(lambda: place(page) not in (first, None), pause_s=0.1)

    page.get_by_label("Find nodes").fill("7")
    page.get_by_label("Switch 7 off", exact=True).press("Enter")
    expect(page.locator("#nodes tr:first-child td").nth(5)).to_have_text("silent")
    expect(page.locator("#log")).to_contain_text("node 7 is silent")
    page.keyboard.press("Enter")  # the button has kept the focus
    expect(page.locator("#log")).to_contain_text("node 7 is back")

    page.locator("#map").press("Shift+ArrowLeft")
    wait_for(lambda: truth(page) == (page.wait_for_timeout(500) or truth(page)))
    box = page.locator("#map").bounding_box()
    scale = 0.92 * min(box["width"], box["height"]) / 35

    def point(x, y):
        return box["x"] + box["width"] / 2 + (x - 17.5) * scale, box["y"] + box["height"] / 2 - (
            y - 17.5
        ) * scale

    page.mouse.move(*point(*truth(page)))
    page.mouse.down()
    page.mouse.move(*point(12, 22), steps=3)
    page.mouse.up()
    wait_for(lambda: place(page) == pytest.approx((12, 22), abs=1), pause_s=0.1)
    assert truth(page) == pytest.approx((12, 22), abs=0.2)

    assert page.errors == []
    assert all(request.startswith(url) for request in page.requests)
    page.close()
    os.kill(emulation.pid, signal.SIGINT)
    emulation.join()
    assert emulation.exitcode == 0 and (out / "track.csv").exists()


def test_history_a_restart_a_phone_and_names(page, start_gateway, recorded, cable, out, log):
    (recorded.folder / "plan.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    site = recorded.site_with(
        f'[[zones]]\nname = "{NAME}"\ncentre_m = [50, 50]\nradius_m = 99\n[map]\nplan = "plan.svg"\n', "page"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    bench = Bench(recorded)

    def stream_until(time_s):
        cable.write(bench.take(time_s - (bench.sink.clock.period - 65536)))
        wait_for(lambda: stored_time_s(out) >= time_s)

    gateway = start_gateway("--http", port, site=site)
    page.goto(url_in(log))
    cable.write(f"{NAME}\r\n".encode())
    stream_until(30)
    expect(page.locator("#clock")).to_contain_text("29 s")
    expect(page.locator("#targets")).to_contain_text(NAME)
    expect(page.locator("#log .console")).to_have_text(NAME)
    assert page.locator("img").count() == 0
    assert any(request.endswith("/plan") for request in page.requests)

    lines = [line.split(",") for line in (out / "track.csv").read_text().splitlines()[1:]]
    rows = {float(line[0]): tuple(map(float, line[2:4])) for line in lines}

    def expect_moment(time_s):
        expect(page.locator("#clock")).to_have_text(re.compile(f"^{time_s} s"))
        assert place(page) == pytest.approx(rows[time_s], abs=0.006)

    page.get_by_label("Time", exact=True).fill("12")
    expect_moment(12)
    page.get_by_label("Time", exact=True).press("ArrowRight")
    expect_moment(13)
    expect(page.locator("#status")).to_have_text("history")
    page.get_by_role("button", name="Replay").click()
    wait_for(lambda: place(page) != pytest.approx(rows[13], abs=0.006))
    page.get_by_role("button", name="Live").click()
    expect_moment(29)
    assert page.errors == []

    gateway.kill()
    gateway.join()
    expect(page.locator("#status")).to_contain_text("no gateway")
    gateway = start_gateway("--http", port, site=site)
    stream_until(40)
    expect(page.locator("#status")).to_have_text("live")
    expect(page.locator("#clock")).to_contain_text("39 s")

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # The browser itself notes each attempt to connect while the gateway is away.
    assert [error for error in page.errors if not error.startswith("WebSocket connection to")] == []
    stop(gateway)
