"""One description for each radio: what follows from it, and what a new one takes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import swarmtrack as host
import swarmtrack_firmware as firmware
from swarmtrack.boards.node_files import node_configs
from swarmtrack.errors import InputError
from swarmtrack.planning.starter import create_site
from swarmtrack.radios.profile import radio_profile
from swarmtrack.site import load_layout, load_site
from swarmtrack_firmware.ports.duty_limiter import DutyLimiter
from tests.emulator.probes import probes, radio
from tests.host.test_build import swarmtrack

NEW_DESCRIPTION = """
from .base import BoardRadio, RadioProfile


class Serial(RadioProfile):
    name = "serial"
    backoff_s, detection_s, wake_s = 2e-3, 1e-4, 5e-3
    send_w, listen_w = 0.3, 0.1

    def airtime_s(self, size_bytes):
        return 10 * size_bytes / 115_200

    def on_board(self, board, uses_bluetooth=False):
        return BoardRadio("serial_radio", {"baud": 115_200})
"""
NEW_PORT = """
class Radio:
    def __init__(self, config):
        self.baud = config["baud"]
"""
THREE_COMMANDS = """
from swarmtrack.cli import create_app
for words in "emulate site.toml --set target.duration_s=5 --out run", "check site.toml", (
    "build site.toml --board esp32 --out built"
):
    assert not create_app(words.split()[0])(words.split(), standalone_mode=False)
"""


@pytest.fixture
def site(tmp_path):
    create_site(tmp_path / "site", "tag")
    return tmp_path / "site" / "site.toml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_new_radio_takes_a_file_in_the_host_a_file_in_the_firmware_and_its_registration(site, tmp_path):
    source = tmp_path / "source"
    for package in host, firmware:
        shutil.copytree(Path(package.__file__).parent, source / package.__name__)
    (source / "swarmtrack/radios/serial.py").write_text(NEW_DESCRIPTION)
    (source / "swarmtrack_firmware/ports/serial_radio.py").write_text(NEW_PORT)
    registry = source / "swarmtrack/radios/profile.py"
    edit(registry, "from .base", "from . import serial\nfrom .base")
    edit(registry, "lora.LoRa,", "lora.LoRa, serial.Serial,")
    edit(site, 'profile = "espnow"', 'profile = "serial"')

    folder, environment = site.parent, os.environ | {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, "-c", THREE_COMMANDS], cwd=folder, env=environment, check=True)
    summary = json.loads((folder / "run/summary.json").read_text())
    assert (summary["batteries"]["profile"], summary["network"]["joined"]) == ("serial", summary["nodes"])
    assert json.loads((folder / "built/node-1/node.json").read_text())["radio_settings"] == {"baud": 115_200}
    ports = folder / "built/node-1/swarmtrack_firmware/ports"
    assert [path.name for path in ports.glob("*_radio.mpy")] == ["serial_radio.mpy"]


@pytest.mark.parametrize("changes", [{}, {"radio.duty_cycle": 0.1}, {"hardware.frequency_mhz": 869}])
def test_emulated_boards_pay_the_prices_of_real_ones(site, changes):
    loaded = load_site(site, changes | {"radio.profile": "lora"})
    built = node_configs(loaded, load_layout(loaded), "esp32")[1]["radio_settings"]
    limiter = probes([0, 5], profile=radio_profile(loaded)).boards[1].limiter
    assert limiter.price_ms(30) == DutyLimiter(built, 0).price_ms(30) > 0


@pytest.mark.parametrize("factor", range(7, 13))
def test_every_size_of_packet_pays_alike_for_its_airtime(factor):
    profile = radio("lora", spreading_factor=factor)
    limiter = DutyLimiter(profile.duty_prices(), 0)
    rates = [limiter.price_ms(size) / profile.airtime_s(size) for size in range(1, 251)]
    assert max(rates) < 1.002 * min(rates)


@pytest.mark.parametrize(
    ("factor", "duty_cycle", "size"), [(7, 0.01, 20), (7, 0.1, 250), (12, 0.01, 250), (9, 0.001, 250)]
)
def test_no_hour_holds_more_than_the_duty_cycle_even_after_saving_up(factor, duty_cycle, size):
    profile = radio("lora", spreading_factor=factor, duty_cycle=duty_cycle)
    network = probes([0, 5], profile=profile, patience_s=2, wrap_within_s=3000)
    starts_s = []
    network.medium.observers.append(lambda time_s, *_: starts_s.append(time_s))
    for second in range(1000, 9000):
        network.loop.run_until(second)
        network.boards[1].send(bytes(size), 1)
    in_hour = np.searchsorted(starts_s, np.add(starts_s, 3600)) - np.arange(len(starts_s))
    assert 0.6 * duty_cycle < in_hour.max() * profile.airtime_s(size) / 3600 <= duty_cycle


def command_line(command, site):
    out, board = ["--out", site.with_name("out")], ["--board", "esp32"]
    options = {"build": out + board, "flash": [*board, "--node", 1, "--port", site.with_name("port")]}
    return [command, site, *options.get(command, out if command == "emulate" else [])]


@pytest.mark.parametrize("command", ["check", "build", "flash", "emulate"])
def test_a_tag_board_with_a_nodes_id_is_refused(site, command):
    edit(site, "tags = [101", "tags = [2")
    with pytest.raises(InputError, match="driver.tags: 2 is a node's id"):
        swarmtrack(*command_line(command, site))


@pytest.mark.parametrize("command", ["build", "flash"])
def test_boards_are_refused_a_node_too_many_hops_away(site, command):
    loaded = load_site(site)
    (x_m, y_m), step_m = loaded.nodes.sink_m, 0.9 * loaded.radio.range_m
    rows = [f"{node},{x_m + node * step_m},{y_m}" for node in range(1, 66)]
    loaded.nodes.file.write_text("\n".join(["node,x,y", *rows]))
    with pytest.raises(InputError, match="node 65 is more than 64 hops from the sink"):
        swarmtrack(*command_line(command, site))
