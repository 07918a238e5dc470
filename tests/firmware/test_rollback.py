"""No update leaves a board dead. `tests/benchmarks/bench_update.py` cuts the power at every write."""

import pytest

from swarmtrack.boards.compiler import compile_source
from swarmtrack.boards.node_files import node_configs, node_files
from swarmtrack.provision.owner import Owner
from swarmtrack.site import load_layout, load_site
from swarmtrack.updating.ledger import Ledger
from swarmtrack.updating.planning import plan_update
from tests.firmware.air import ESP32, PYCOM
from tests.firmware.power_cuts import FILE_SYSTEMS, OTHER_SITE, run_updates
from tests.firmware.test_ports import LORA, build, run

MODULE = "swarmtrack_firmware/net/health.mpy"
CRASHES_LATER = """
class Health:
    def __init__(self, board, settings, *_):
        self.board, self.settings, self.turn_away = board, settings, None
        if not settings.is_on_trial:
            raise ValueError
    def greet(self, *_):
        self.board.set_timer(3, 30000)
    def on_timer(self):
        raise ValueError
"""


def with_module(source):
    return lambda files: files | {MODULE: compile_source(source, "health", ESP32.interpreter)}


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_after_a_power_cut_a_board_rejoins_on_the_old_or_the_new_version(tmp_path, file_system):
    found = run_updates(tmp_path, file_system, [OTHER_SITE], every=700, last=3)
    assert found["boots"] == [0, 1] and found["old"] > 1


@pytest.mark.parametrize(
    ("spoil", "trial"),
    [
        pytest.param(with_module("raise ValueError"), None, id="raises at import"),
        pytest.param(with_module("import time\nwhile True: time.sleep_ms(1000)"), None, id="hangs"),
        pytest.param(lambda files: files | {"site.key": bytes(16)}, 1, id="cannot hear the network"),
    ],
)
def test_a_version_that_fails_its_trial_is_rolled_back(tmp_path, spoil, trial):
    boots = run_updates(tmp_path, "VfsLfs2", [{}], spoil, seconds=450)["boots"]
    assert boots[:2] == [0, trial] and boots[-1] == 0 and len(boots) < 20


def test_a_version_that_keeps_crashing_after_it_was_kept_is_rolled_back(tmp_path):
    boots = run_updates(tmp_path, "VfsLfs2", [{}], with_module(CRASHES_LATER), seconds=250)["boots"]
    assert boots[:3] == [0, 1, None] and boots[-1] == 0 and len(boots) < 20


def test_a_pycom_builds_a_version_and_starts_it(tmp_path):
    folder, ledger = build(tmp_path, "pycom"), Ledger()
    flashed = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    ledger.note_flashed(1, "pycom", PYCOM.interpreter, flashed)
    site = load_site(tmp_path / "site.toml", LORA | {"scheme": "central"})
    layout = load_layout(site)
    files = node_files(node_configs(site, layout, "pycom", 1)[1], flashed["site.key"], PYCOM.interpreter)
    delivery = plan_update(site, layout, {1: files}, ledger, Owner(bytes(16))).delivery
    (folder / "parcel").write_bytes(delivery.parcel)
    code = f"""
import os
from swarmtrack_firmware.ports.assembly import assemble
board = assemble()
agent = board.node.updates._load()
agent._advance(9, {delivery.links[1]})
os.rename("parcel", "update.bin")
agent.size, agent.spread.pages, agent._is_time = {len(delivery.parcel)}, 1000, True
agent.on_page()
while True:
    board.step()
"""
    assert run("pycom", folder, "-c", code) == (3, "\n[reset]\n")
    assert {path: (folder / "v-a" / path).read_bytes() for path in files} == files
    code = """
import main, sys, time
def sleep_ms(milliseconds):
    if "swarmtrack_firmware.update.agent" in sys.modules:
        raise KeyboardInterrupt
time.sleep_ms = sleep_ms
main.main()
print(*sys.modules)
"""
    status, printed = run("pycom", folder, "-c", code)
    assert status == 0 and "central.stream" in printed and "frugal" not in printed
