"""Rewrites a copy of the firmware and the emulator's boards into the idioms that mypyc compiles well.

No logic changes. The copy is a package of its own, so that a process can run it beside the sources.
"""

import ast
from collections.abc import Collection, Iterator
from pathlib import Path

from swarmtrack_emulator.meter import METERED

from .kernels import array_kernels, make_swappable
from .sources import PACKAGE, sources

_HEADER = f"""
from collections import namedtuple
from typing import TYPE_CHECKING, Any, Final, Protocol
from {PACKAGE}.swarmtrack_emulator import meter as _meter
"""
# A native field has one type, so a subclass may not narrow it.
_NARROWED = ("self.sleep", "self.turns")
_MOST_FIELDS = 8  # of a record; a longer tuple is a table
# By class. The host replaces these on single objects, to follow reports.
_REPLACEABLE = {"Reports": "report", "Link": "send"}


def stage(folder: Path) -> list[Path]:
    """Returns the files to compile, within the folder."""
    modules, staged = sources(), []
    texts = {module: source.read_text(encoding="utf-8") for module, source in modules.items()}
    kernels = {name for text in texts.values() for name in array_kernels(text)}
    for module, text in texts.items():
        path = Path(PACKAGE, *module.split(".")).with_suffix(".py")
        (folder / path.parent).mkdir(parents=True, exist_ok=True)
        for parent in path.parents[:-1]:
            (folder / parent / "__init__.py").touch()
        if not modules[module].is_relative_to(Path(__file__).parent):  # else it was written for the copy
            text = rewrite(text, module, modules, kernels)
        (folder / path).write_text(text, encoding="utf-8")
        staged.append(path)
    return staged


def rewrite(source: str, module: str, copied: Collection[str], kernels: Collection[str]) -> str:
    tree = _Rewriter(module, copied).visit(ast.parse(source, type_comments=True))
    make_swappable(tree, kernels)
    return ast.unparse(ast.fix_missing_locations(tree))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, module: str, copied: Collection[str]) -> None:
        self._module = module
        self._copied = copied

    def visit_Module(self, node: ast.Module) -> ast.Module:
        self.generic_visit(node)
        node.body = _statements(_HEADER) + [each for statement in node.body for each in _hoisted(statement)]
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Iterator[ast.ImportFrom]:
        """From the copy, where it has the module."""
        parents = self._module.split(".")[: -node.level] if node.level else []
        module = ".".join([*parents, *filter(None, [node.module])])
        for alias in node.names:
            is_copied = module in self._copied or f"{module}.{alias.name}" in self._copied
            yield ast.ImportFrom(f"{PACKAGE}.{module}" if is_copied else module, [alias], 0)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        function = ast.unparse(node.func)
        if function in ("__import__", "sys.modules.get"):
            node.args[0] = ast.BinOp(ast.Constant(f"{PACKAGE}."), ast.Add(), node.args[0])
        return node.args[0] if function == "const" else node

    def visit_arg(self, node: ast.arg) -> ast.arg:
        """A viper pointer takes any buffer."""
        is_pointer = isinstance(node.annotation, ast.Name) and node.annotation.id == "ptr8"
        return ast.arg(node.arg, ast.Name("Any")) if is_pointer else node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt | None:
        """A constant becomes `Final`, and so is compiled in."""
        self.generic_visit(node)
        target = node.targets[0]
        if (
            not isinstance(target, ast.Name)
            or not target.id.isupper()
            or node.col_offset
            or node.type_comment
        ):
            return node
        if target.id == "TYPE_CHECKING":
            return None
        # A tuple of known length would be built anew at each index.
        is_table = isinstance(node.value, ast.Tuple) and len(node.value.elts) > _MOST_FIELDS
        return ast.AnnAssign(
            target, ast.Name("Final[tuple[int, ...]]" if is_table else "Final"), node.value, 1
        )

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        self.generic_visit(node)
        node.body = [declared for statement in node.body for declared in _declarations(statement)]
        for inner in ast.walk(node) if node.bases else ():
            if isinstance(inner, ast.Assign) and ast.unparse(inner.targets[0]) in _NARROWED:
                inner.type_comment = None
        methods = {method.name: method for method in node.body if isinstance(method, ast.FunctionDef)}
        for name, method in methods.items():
            _meter(method, f"{self._module.partition('.')[2]}:{node.name}.{name}")
        if name := _REPLACEABLE.get(node.name, ""):
            methods[name].name = f"_own_{name}"
            methods["__init__"].body[:0] = _statements(f"self.{name}: Any = self._own_{name}")
        return node


def _statements(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def _meter(method: ast.FunctionDef, name: str) -> None:
    if name in METERED:
        place, arguments = list(METERED).index(name), ", ".join(each.arg for each in method.args.args)
        call = f"charge_by_size({place}, ({arguments},))" if METERED[name] else f"charge({place})"
        method.body[:0] = _statements(f"_meter.{call}")


def _hoisted(statement: ast.stmt) -> list[ast.stmt]:
    """Classes that only name a type stand at the top level too. The header has what an `else` imports."""
    if not isinstance(statement, ast.If):
        return [statement]
    classes: list[ast.stmt] = [inner for inner in statement.body if isinstance(inner, ast.ClassDef)]
    statement.body = [inner for inner in statement.body if inner not in classes]
    statement.orelse = []
    return [statement, *classes]


def _declarations(statement: ast.stmt) -> Iterator[ast.stmt]:
    """A class declares each field plainly and by itself, and not again with a `cast`."""
    if isinstance(statement, ast.If):
        for inner in statement.body:
            yield from _declarations(inner)
    elif not isinstance(statement, ast.Assign):
        yield statement
    elif not ast.unparse(statement.value).startswith("cast("):
        for target in statement.targets:
            yield ast.Assign([target], statement.value, statement.type_comment, lineno=0)
