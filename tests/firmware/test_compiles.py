"""Every file that can reach a board compiles for every board."""

from pathlib import Path

import pytest

import swarmtrack_firmware
import swarmtrack_protocol
from swarmtrack.boards.compiler import INTERPRETERS, compile_source
from swarmtrack.errors import InputError

SOURCES = {
    f"{package.__name__}/{path.relative_to(package.__path__[0])}": path.read_text(encoding="utf-8")
    for package in (swarmtrack_protocol, swarmtrack_firmware)
    for path in sorted(Path(package.__path__[0]).rglob("*.py"))
    if path.name != "board.py"  # for type checkers only
}
# The start of a compiled file: M, its format, and in format 6 its architecture over the sub-version.
HEADERS = {
    "pycom": b"M\x04\x02",
    "esp32": bytes((77, 6, 10 << 2 | 3)),
    "esp32c3": bytes((77, 6, 11 << 2 | 3)),
}


@pytest.mark.parametrize("board", HEADERS)
def test_all_firmware_compiles(board):
    faults = []
    kernels = 0
    for name, source in SOURCES.items():
        try:
            compiled = compile_source(source, Path(name).stem, INTERPRETERS[board])
        except InputError as error:
            faults.append(f"{name}: {error}")
            continue
        if board == "pycom" or "\n@micropython.viper" in source:
            assert compiled.startswith(HEADERS[board]), name
            kernels += source.count("\n@micropython.viper")
    assert not faults, "\n".join(faults)
    assert kernels > 10


@pytest.mark.parametrize("line", ['f"{1}"', "x: int = 3", "(x := 3)"])
def test_the_pycom_compiler_is_the_old_one(line):
    compile_source(line, "example", INTERPRETERS["esp32"])
    with pytest.raises(InputError, match="SyntaxError"):
        compile_source(line, "example", INTERPRETERS["pycom"])
