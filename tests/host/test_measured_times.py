"""From a board's stopwatch to the site file."""

import pytest

from swarmtrack.boards.measured_times import BEACON_PYSTONES, YARDSTICK_PYSTONES, measure_times, settle_times
from swarmtrack.planning.starter import create_site
from swarmtrack.radios.processors import PYSTONES_PER_S
from swarmtrack.site import load_site
from swarmtrack.site.loader import site_path
from swarmtrack.wire.timing import board_times

TIMES = {"packet_ms": 2.5, "estimate_ms": 70.0, "wake_ms": 40.0}


@pytest.fixture
def path(tmp_path):
    create_site(tmp_path, "tag")
    return tmp_path / "site.toml"


def settle(source, times=TIMES):
    said = []
    return settle_times(times, str(source), load_site(source), "esp32", said.append), said[-1]


@pytest.mark.parametrize("slowness", [0.5, 1, 2])
@pytest.mark.parametrize("board", ["esp32", "pycom"])
def test_a_board_that_is_slower_throughout_gets_the_tables_times_in_proportion(board, slowness):
    pystone_us = slowness * 1e6 / PYSTONES_PER_S
    stopwatch = {
        "beacon_us": BEACON_PYSTONES * pystone_us,
        "yardstick_us": YARDSTICK_PYSTONES * pystone_us,
        "wake_us": 41_000,
    }
    usual = board_times(load_site("walk", {"radio.profile": "lora", "hardware.board": board}, "frugal"))
    site = load_site("walk", {"hardware.times.scale": 3}, "ctci")
    wanted = {"packet_ms": slowness * usual.packet_ms, "estimate_ms": slowness * usual.estimate_ms}
    assert measure_times(None, site, board, stopwatch) == pytest.approx(wanted | {"wake_ms": 41}, rel=0.01)


def test_a_linked_file_keeps_its_link_its_mark_and_its_line_ends(path):
    written = b"\xef\xbb\xbf" + path.read_bytes().rstrip().replace(b"\n", b"\r\n")
    path.write_bytes(written)
    link = path.with_name("link.toml")
    link.symlink_to(path)
    assert settle(link)[0] and link.is_symlink()
    assert path.read_bytes().startswith(written) and b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert load_site(path).hardware.times.model_dump(exclude_unset=True) == TIMES


@pytest.mark.parametrize("cause", ["read-only", "built in", "not laid out"])
def test_a_file_that_cannot_take_the_times_gives_a_message(path, cause):
    if cause == "read-only":
        path.chmod(0o444)
    elif cause == "not laid out":
        path.write_text("hardware = {channel = 6}\n" + path.read_text().partition("[hardware]")[0])
    source = "walk" if cause == "built in" else path
    written = site_path(source).read_bytes()
    is_saved, said = settle(source)
    assert not is_saved and cause in said and "packet_ms = 2.5" in said
    assert site_path(source).read_bytes() == written


def test_a_drift_below_the_emulators_is_not_saved(path):
    path.write_text(path.read_text().replace("[radio]", "[radio]\nbattery_mode = true"))
    assert settle(path, TIMES | {"sleep_drift_ppm": 100})[0]
    assert load_site(path).hardware.times.sleep_drift_ppm is None
