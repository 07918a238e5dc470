import runpy
from pathlib import Path

import pytest

from tests.toolchain import run_micropython

SCRIPT = Path(__file__).with_name("onboard") / "serial_extremes.py"


@pytest.mark.parametrize("interpreter", ["micropython", "micropython-old", "wasm"])
def test_micropython_makes_the_same_bytes(interpreter, capsys):
    runpy.run_path(str(SCRIPT))
    assert run_micropython(interpreter, SCRIPT).strip() == capsys.readouterr().out.strip()
