"""A whole node's heap on the 31-bit build. `make bench` measures every scheme, and 100,000 periods."""

import shutil

import pytest

from swarmtrack.boards.build import write_build
from swarmtrack.boards.node_files import node_configs
from swarmtrack.provision.owner import Owner
from swarmtrack.site import load_layout
from tests.firmware.air import ESP32
from tests.firmware.heap import DENSE_SITE, SMALL_SITE, growth, measure, with_driver
from tests.firmware.replay import ONBOARD, busiest, record
from tests.firmware.sites import starter_room
from tests.firmware.test_ports import build, run

KIB = 1024
LIMIT = 96 * KIB


@pytest.mark.parametrize("scheme", ["frugal", "ctci"])
def test_a_node_fits_in_96_kib(scheme):
    """Tracking, and at last taking an update."""
    site = with_driver("walk", DENSE_SITE | {"target": {"duration_s": 12}}, scheme)
    [trace] = busiest(record(site), 1)
    assert 20 * KIB < measure(site, trace, samples=30, updating=["short"]).peak <= LIMIT


def test_a_node_among_32_tags_fits_in_96_kib(tmp_path):
    site = starter_room(tmp_path, "beacon", duration_s=8)
    [trace] = busiest(record(site), 1)
    assert 80 * KIB < measure(site, trace, samples=60).peak <= LIMIT


def test_a_nodes_heap_stays_flat():
    site = with_driver("walk", SMALL_SITE | {"target": {"duration_s": 400}}, "frugal")
    [trace] = busiest(record(site), 1)
    assert growth(measure(site, trace, samples=100)) < 400  # a byte a period


def late_imports(radio, folder):
    status, printed = run(radio, folder, shutil.copy(ONBOARD / "late_imports.py", folder))
    assert status == 0, printed[-3000:]
    return printed.split()


@pytest.mark.parametrize("radio", ["espnow", "pycom"])
def test_a_node_that_has_unloaded_modules_can_still_import(tmp_path, radio):
    assert late_imports(radio, build(tmp_path, radio)) == [
        "False",
        "False",
        "Agent",
        "[]",
        "Scheme",
        "Frugal",
    ]


def test_a_node_with_a_users_model_keeps_its_packages(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("from swarmtrack_firmware.models.rssi import Model")
    monkeypatch.syspath_prepend(tmp_path)
    site = starter_room(tmp_path, "tag")
    configs = node_configs(site, load_layout(site), "esp32", 1)
    configs[1]["settings"]["sensors"][0]["model"] = "mine"
    write_build(configs, bytes(16), ESP32.interpreter, tmp_path / "build", Owner(bytes(16)))
    assert late_imports("espnow", tmp_path / "build/node-1")[:2] == ["True", "True"]
