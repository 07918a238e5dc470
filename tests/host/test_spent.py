"""What a booted board may let go of."""

import ast

import pytest

from swarmtrack.boards import spent
from swarmtrack.boards.compiler import Interpreter, compile_source
from swarmtrack.boards.padding import with_a_constant
from tests.toolchain import run_micropython

SOURCE = """
from swarmtrack_protocol.native import const
LIMIT = const(3)
UNUSED = const(4)

def in_a_callback(): return LIMIT
def in_a_closure(): pass
def at_boot(): pass

class Record:
    def __init__(self): pass

class Base:
    def __init__(self): pass

class Board(Base):
    def __init__(self):
        self.prepare()
        self.steps = self.generate()
    def prepare(self):
        at_boot()
        self.callback = self.called_back
        self.later = lambda: in_a_closure()
    def called_back(self): in_a_callback()
    def generate(self): yield
    def step(self): getattr(self, "by_text")(Record())
    def by_text(self): pass
    def never(self): pass
    def __len__(self): return 0
"""


def test_only_what_no_running_code_can_reach_is_spent(tmp_path):
    (tmp_path / "made_up.py").write_text(SOURCE)
    text = spent.spent_source({"made_up.py": tmp_path / "made_up.py"}, None)
    _, line = ast.literal_eval(text.partition("=")[2].strip())
    methods = {"Base.__init__", "Board.__init__", "Board.prepare", "Board.never"}
    assert set(line.split()) == {"made_up", "Base", "Board", "UNUSED", "at_boot", "__name__", *methods}


@pytest.mark.parametrize("names", [1, 200])
def test_a_module_that_is_given_a_constant_still_runs(tmp_path, names):
    source = "".join(f"name_{number} = {number}\n" for number in range(names)) + "print(name_0, len([]))"
    compiled = compile_source(source, "padded", Interpreter())
    assert with_a_constant(compiled) == compiled
    (tmp_path / "padded.mpy").write_bytes(compiled)
    (tmp_path / "run.py").write_text("import padded")
    assert run_micropython("micropython", tmp_path / "run.py", path=[tmp_path]) == "0 0\n"
