"""`frugal`, its messages and its filter give their numbers names."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIRMWARE = ROOT / "firmware/swarmtrack_firmware"
FILTERS = "gaussian_sum evidence mixture hypothesis cells vague gaussian samples weights".split()  # noqa: SIM905
FILES = [
    *FIRMWARE.glob("schemes/frugal/*.py"),
    *(FIRMWARE / f"filters/{name}.py" for name in FILTERS),
    *(
        ROOT / f"protocol/swarmtrack_protocol/{name}.py"
        for name in ("messages/frugal", "messages/places", "estimate")
    ),
]


def bare_numbers(node):
    """How many literals above 2 stand outside a `const()`."""
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "const":
        return 0
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float) and node.value > 2
    return sum(map(bare_numbers, ast.iter_child_nodes(node)))


def test_only_unnamed_numbers_above_two_count():
    assert bare_numbers(ast.parse("_A = const(1 << 20)\nb = f(_A, 2, -3)[4]  # 5")) == 2


def test_at_most_six_bare_numbers_in_a_hundred_lines():
    for path in FILES:
        source = path.read_text()
        assert 100 * bare_numbers(ast.parse(source)) <= 6 * len(source.splitlines()), path.name
