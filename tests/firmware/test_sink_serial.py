import runpy
from pathlib import Path

import pytest

from swarmtrack.run import emulate
from swarmtrack.site import load_site
from tests.firmware.heap import SMALL_SITE
from tests.firmware.replay import Recorder, replay, write_sources
from tests.toolchain import run_micropython

SCRIPT = Path(__file__).with_name("onboard") / "serial_extremes.py"


@pytest.mark.parametrize("interpreter", ["micropython", "micropython-old", "wasm"])
def test_micropython_makes_the_same_bytes(interpreter, capsys, tmp_path):
    modules = [
        "swarmtrack_firmware.roles.backlog",
        "swarmtrack_protocol.serial.cbor",
        "swarmtrack_protocol.serial.framing",
    ]
    write_sources(modules, "source" if interpreter == "micropython" else "stripped", tmp_path)
    runpy.run_path(str(SCRIPT))
    assert run_micropython(interpreter, SCRIPT, path=[tmp_path]).strip() == capsys.readouterr().out.strip()


def test_an_emulated_outage_that_reaches_flash_loses_no_row_and_replays_within_31_bits():
    changes = SMALL_SITE | {"target": {"duration_s": 200}}
    outage = {"faults.serial_outages": [{"at_s": 5, "for_s": 180}]}
    recorder = Recorder(only=[0])
    run = emulate(load_site("walk", changes | outage, "central"), 0, make_node=recorder.make_node)
    assert any("read_file" in line for line in recorder.traces[0].lines)
    assert run.track.tobytes() == emulate(load_site("walk", changes, "central"), 0).track.tobytes()
    assert replay(recorder.traces, "micropython", "checked") == {}
