"""No update leaves a board dead. `tests/benchmarks/bench_update.py` cuts the power at every write."""

import pytest

from swarmtrack.boards.compiler import compile_source
from tests.firmware.air import ESP32
from tests.firmware.power_cuts import FILE_SYSTEMS, OTHER_SITE, run_updates

MODULE = "swarmtrack_firmware/net/health.mpy"
CRASHES_LATER = """
class Health:
    def __init__(self, board, settings, *_):
        self.board, self.settings, self.turn_away = board, settings, None
        if not settings.is_on_trial:
            raise ValueError
    def greet(self):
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
