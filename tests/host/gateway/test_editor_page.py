"""The editor in a real browser: from a picture of a floor to a site that tracks, and its calibration."""

import re
from contextlib import ExitStack

import numpy as np
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from swarmtrack.cli import create_app
from swarmtrack.editing import beside
from swarmtrack.editing.routes import EditorPages
from swarmtrack.gateway.page.guard import Address
from swarmtrack.gateway.page.server import PageServer
from swarmtrack.gateway.page.web import WebServer
from swarmtrack.gateway.service import Service
from swarmtrack.gateway.storage.beacons import Beacon
from swarmtrack.planning.starter import create_site
from swarmtrack.run.emulation import emulate
from swarmtrack.run.live import LiveRun
from swarmtrack.run.steering import SteeredEmulation
from swarmtrack.site import load_layout, load_site
from swarmtrack.site.survey import load_survey
from tests.browser import cut_off, next_frames

ANY_PORT = Address.parse("0", None)
NAME = "<img src=x onerror=alert(1)>"
# A flat of 8 m by 5 m, in a picture of 10 m by 7 m.
PLAN = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 70" width="1000" height="700">
<script>console.error("the plan ran")</script>
<path d="M10 10h80v50H10ZM50 10v50M50 35h40" fill="#fff" stroke="#000"/></svg>"""
PLAN_BOX_M = (0, 0, 10, 7)
HOME_BOX_M = (0, 0, 10, 8)


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack


def visit(page, server):
    page.goto(f"{server.url}edit/")
    expect(page.locator("#hint")).to_be_attached()
    expect(page.locator("#status")).not_to_be_empty()


def pixel(page, box_m, x_m, y_m):
    """Where a place is in the window, once the map is fitted to that box."""
    next_frames(page)
    frame, (left, bottom, right, top) = page.locator("#map").bounding_box(), box_m
    scale = min((frame["width"] - 48) / (right - left), (frame["height"] - 48) / (top - bottom))
    return (
        frame["x"] + frame["width"] / 2 + (x_m - (left + right) / 2) * scale,
        frame["y"] + frame["height"] / 2 - (y_m - (bottom + top) / 2) * scale,
    )


def click(page, *places_m, box_m=PLAN_BOX_M):
    for place_m in places_m:
        page.mouse.click(*pixel(page, box_m, *place_m))


def drag(page, from_m, to_m):
    start, end = (pixel(page, PLAN_BOX_M, *place_m) for place_m in (from_m, to_m))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=role == "button").click()


def type_in(page, text):
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def save(page):
    press(page, "Save")
    expect(page.locator("#status")).to_have_text("saved")


def test_from_a_picture_of_a_floor_to_a_site_that_tracks(page, running, tmp_path):
    folder = tmp_path / "flat"
    visit(page, running.enter_context(PageServer(ANY_PORT, EditorPages(folder).file_routes())))
    page.locator("#plan-file").set_input_files(
        {"name": "../a.svg", "mimeType": "image/svg+xml", "buffer": PLAN}
    )
    expect(page.locator("#hint")).to_contain_text("one end of a length")
    click(page, (1.2, 1.2), (10.8, 1.2), box_m=(0, 0, 12, 8.4))  # as wide as it is taken to be
    page.get_by_label("The length in metres").fill("8,0 m")
    page.keyboard.press("Enter")

    drag(page, (1, 1), (5, 6))
    type_in(page, "living room")
    click(page, (5.08, 1.07), (9, 1.04), (9.03, 3.5), (4.93, 3.5), (5, 1))  # each is a little off
    type_in(page, "kitchen")
    click(page, (5.05, 3.45), (9.02, 6.03))
    press(page, "Finish")
    type_in(page, NAME)
    press(page, "Door")
    click(page, (5.1, 2), (4.9, 5), (3, 0.9))
    press(page, "Zone")
    drag(page, (2, 4), (3.5, 5))
    type_in(page, "sofa")
    press(page, "Node")
    click(page, (4.5, 3.5), (1.3, 3))
    press(page, "Check", "tab")
    expect(page.locator("#troubles")).to_contain_text(f"No node is in kitchen, {NAME}")
    click(page, (8.7, 1.3), (8.7, 5.7), (2, 2))
    expect(page.locator("#troubles")).not_to_contain_text("No node")
    press(page, "Site", "tab")
    page.get_by_label("Sensor").select_option("radar")
    press(page, "Select")
    drag(page, (2, 2), (1.2, 1.2))
    x, y = pixel(page, PLAN_BOX_M, 1.2, 1.2)
    page.mouse.move(x + 44, y)  # its handle
    page.mouse.down()
    page.mouse.move(x + 50, y - 50)
    page.mouse.up()
    for key in ("]", "Delete", "Control+z"):
        page.keyboard.press(key)
    press(page, "Tags", "tab")
    page.get_by_label("Name of tag 1").fill("Ada")
    assert not folder.exists()
    save(page)
    expect(page.locator("#commands")).to_contain_text("swarmtrack update")

    site = load_site(folder / "site.toml", ["target.duration_s=40"])
    layout = load_layout(site)
    living, kitchen, third = site.rooms
    assert np.array(living.corners_m) == pytest.approx(np.array([(1, 1), (5, 1), (5, 6), (1, 6)]), abs=0.06)
    assert (kitchen.corners_m[0], third.corners_m[0]) == (living.corners_m[1], kitchen.corners_m[3])
    assert [{*door.between} - {"living room"} for door in site.doors] == [{"kitchen"}, {NAME}, {"outside"}]
    assert (site.zones[0].name, site.tags[0].name, site.plans[0].file.read_bytes()) == ("sofa", "Ada", PLAN)
    assert np.isinf(layout.stated_battery_j[1:]).all()
    assert layout.room.tolist() == [0, 0, 1, 2, 0]
    assert (layout.sensor[4], layout.heading_deg[4]) == (1, pytest.approx(40, abs=2))
    arguments = ["check", str(folder / "site.toml"), "--out", str(tmp_path / "check.svg")]
    assert CliRunner().invoke(create_app("check"), arguments).exit_code == 0
    summary = emulate(site, 1000).summary
    assert summary["rooms"]["right"] > 0.8, summary


def test_an_emulated_home_is_calibrated_by_taps_on_a_phone(phone, running, tmp_path):
    create_site(tmp_path / "home", "beacon", home=True)
    path = tmp_path / "home" / "site.toml"
    site = load_site(path, ["target.duration_s=400", "faults.wall_spread=1"])
    emulation = SteeredEmulation(site, 1000)
    run = LiveRun(emulation, running.enter_context(Service(site, emulation.layout, tmp_path / "live")))
    server = running.enter_context(run.served(ANY_PORT, EditorPages(path)))
    run.advance(5)
    visit(phone, server)
    press(phone, "Calibrate", "tab")
    places_m = [(1, 1), (3.5, 4), (1, 7), (5.5, 7), (9, 7), (9, 3), (5.5, 2)]
    for place_m in places_m:
        phone.get_by_label("What a tap means").select_option("room" if place_m == places_m[-1] else "place")
        with phone.expect_response("**/walk/tap"):
            phone.touchscreen.tap(*pixel(phone, HOME_BOX_M, *place_m))
        run.advance(phone.request.get(f"{server.url}edit/walk").json()["stays"][-1]["to_s"] + 1)
    run.service.commit()
    press(phone, "See the result")
    expect(phone.locator("#figures")).to_have_text(re.compile(r"place[\d.]+ m[\d.]+ mRight room\d+%\d+%"))
    before_m, after_m = map(float, re.findall(r"([\d.]+) m", phone.locator("#figures").inner_text()))
    assert after_m < before_m
    assert not cut_off(phone)
    assert load_site(path).tracking.survey is None
    press(phone, "Keep it")
    expect(phone.locator("#boards-text")).to_be_visible()

    kept = load_site(path)
    survey = load_survey(kept, load_layout(kept))
    apart_m = np.hypot(*(survey.xy_m[:, None] - places_m[:-1]).T)
    assert apart_m.min(axis=1).max() < 0.1
    assert "hall" in {kept.rooms[room].name for room in survey.room}
    assert "# the longest link that you trust" in path.read_text()


def test_changes_outlast_a_reload_a_refusal_and_an_edit_by_hand(phone, running, tmp_path, monkeypatch):
    heard = Beacon("AA:BB:CC:00:11:22", "fixed address", -40, "hall", "hall", 3, None, None)
    monkeypatch.setattr(beside, "heard_beacons", lambda *_: [heard])
    create_site(tmp_path, "beacon", rooms_only=True)
    path = tmp_path / "site.toml"
    site, pages = load_site(path), EditorPages(path)
    service = running.enter_context(Service(site, load_layout(site), tmp_path / "live"))
    visit(phone, running.enter_context(WebServer(service, ANY_PORT, routes=pages.routes(service))))
    press(phone, "hall")
    phone.get_by_label("Name", exact=True).fill("lobby")
    press(phone, "Tags", "tab")
    press(phone, "Add a tag")
    phone.get_by_label("Address of tag 2").fill("AA:BB")
    press(phone, "Save")
    expect(phone.locator("#notice")).to_contain_text("'AA:BB' is neither like")
    phone.on("dialog", lambda dialog: dialog.accept())
    phone.reload()
    press(phone, "Tags", "tab")
    phone.get_by_label(f"Tag for {heard.address}").select_option(label="tag 2")

    path.write_text(by_hand := path.read_text().replace("My keys", "Spare keys"))
    press(phone, "Save")
    expect(phone.locator("#notice")).to_contain_text("Not saved. The site's files have changed")
    assert path.read_text() == by_hand
    assert not cut_off(phone)
    press(phone, "Put my changes on top")
    expect(phone.get_by_label("Name of tag 1")).to_have_value("Spare keys")
    save(phone)
    saved = load_site(path)
    assert (saved.rooms[0].name, saved.tags[0].name) == ("lobby", "Spare keys")
    assert saved.sensor.driver.addresses[2] == heard.address
    assert not service.updates.must_restart

    press(phone, "Update by radio")
    expect(phone.locator("#progress")).to_contain_text("0 of 5 boards run version 1")
