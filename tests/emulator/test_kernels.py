import sys
import types

import pytest

from swarmtrack_emulator.kernels import CompiledKernels
from swarmtrack_firmware import intmath

pytest.importorskip("numba")

SOURCE = """\
from swarmtrack_firmware.intmath import isqrt
from swarmtrack_protocol.native import micropython

@micropython.viper
def scaled_root(value: int) -> int:
    return SCALE * isqrt(value)
"""


def test_kernels_are_swapped_and_a_changed_constant_is_not_read_from_the_cache(tmp_path, monkeypatch):
    path, module, plain = tmp_path / "kernel.py", types.ModuleType("swarmtrack_firmware.probe"), intmath.isqrt
    path.write_text(SOURCE)
    exec(compile(SOURCE, str(path), "exec"), vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for module.SCALE in 2, 3:
        kernels = CompiledKernels(tmp_path / "cache")
        kernels.swap_in()
        try:
            assert module.scaled_root(10_001) == module.SCALE * 100
            assert module.scaled_root.signatures
        finally:
            kernels.swap_out()
    assert intmath.isqrt is module.isqrt is plain
