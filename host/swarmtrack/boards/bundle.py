"""Finds just the source files that a node needs."""

import ast
import functools
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError

FIRMWARE = "swarmtrack_firmware"
OWN_PACKAGES = frozenset({FIRMWARE, "swarmtrack_protocol"})
# What MicroPython, Pycom's fork of it, or micropython-lib supplies.
BOARD_MODULES = frozenset({
    "array", "binascii", "bluetooth", "builtins", "collections", "crypto", "cryptolib", "errno", "esp32",
    "espnow", "gc", "hashlib", "json", "lora", "machine", "math", "micropython", "network", "os", "pycom",
    "select", "socket", "struct", "sys", "time", "ucollections", "uio", "vfs",
})  # fmt: skip


def bundle(roots: Iterable[str]) -> dict[str, Path]:
    """The source of these modules and of all that they import, by its path on the board."""
    waiting = list(roots)
    packages = OWN_PACKAGES | {name.partition(".")[0] for name in waiting}
    files: dict[str, Path] = {}
    while waiting:
        name = waiting.pop()
        source = source_of(name)
        if source is None:
            raise InputError(f"the module {name} has no source file to put on a board")
        place = name.replace(".", "/") + ("/__init__.py" if source.name == "__init__.py" else ".py")
        if place in files:
            continue
        files[place] = source
        if "." in name:
            waiting.append(name.rpartition(".")[0])
        for line, imported in _imports(name, source):
            package = imported.partition(".")[0]
            if package in packages:
                waiting.append(imported)
            elif package not in BOARD_MODULES:
                raise InputError(
                    f"{source}, line {line}: a board has no {package}, so this runs only in the emulator"
                )
    return dict(sorted(files.items()))


def module_name(place: str) -> str:
    return place.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@functools.cache
def source_of(name: str) -> Path | None:
    """Found without importing the module, which may need a board."""
    package, *parts = name.split(".")
    module = sys.modules.get(package)
    spec = None if module else importlib.util.find_spec(package)
    origin = getattr(module, "__file__", None) or (spec and spec.origin)
    if not origin:
        return None
    if not parts:
        return Path(origin)
    stem = Path(origin).parent.joinpath(*parts)
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


@functools.cache
def _imports(name: str, source: Path) -> list[tuple[int, str]]:
    return imports_among(running_statements(ast.parse(source.read_bytes())), name, source)


def imports_among(nodes: Iterable[ast.AST], name: str, source: Path) -> list[tuple[int, str]]:
    """The line and the module of each, in code of this module."""
    package = name if source.name == "__init__.py" else name.rpartition(".")[0]
    found = []
    for statement in nodes:
        if isinstance(statement, ast.Import):
            found += [(statement.lineno, alias.name) for alias in statement.names]
        elif isinstance(statement, ast.Constant) and str(statement.value).startswith(FIRMWARE + "."):
            found.append((statement.lineno, str(statement.value)))  # imported by name, where it is needed
        elif isinstance(statement, ast.ImportFrom):
            base = importlib.util.resolve_name("." * statement.level + (statement.module or ""), package)
            found.append((statement.lineno, base))
            if base.partition(".")[0] not in BOARD_MODULES:
                members = [f"{base}.{alias.name}" for alias in statement.names]
                found += [(statement.lineno, member) for member in members if _is_module(member)]
    return found


def _is_module(name: str) -> bool:
    """`from .x import Node` must not find node.py where file names ignore case."""
    return name.islower() and source_of(name) is not None


def running_statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if isinstance(node, ast.If) and only_for_types else ast.iter_child_nodes(node):
        yield from running_statements(child)
