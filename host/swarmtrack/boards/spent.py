"""Finds what a board cannot reach once it has booted, for the firmware's `ports.thrift` to let go of.

It goes by names alone, and so errs towards keeping. A function or method is in use if code in use mentions
its name, on whatever object, or if any code mentions it other than to call it, as for a callback. A
constructor is in use if its class is. So node code must spell out every name that it reaches.
"""

import ast
import functools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .bundle import FIRMWARE, OWN_PACKAGES, bundle, imports_among, module_name, running_statements

PLACE = f"{FIRMWARE}/ports/spent.py"
# What main.py and the host call on a board, and the one call of theirs that is the boot itself.
ENTRIES = frozenset({"start", "step", "close", "run"})
BOOT = "assemble"
CREATE = "create"  # a scheme's function, or another name for its class
DROPPED_ANYWAY = frozenset({"TYPE_CHECKING", "const", "micropython", "ptr8", "ptr32"})  # by `thrift`
ALWAYS = ""  # as the name that puts code in use
# Modules that are loaded afresh when asked for: their importers copy what they need, or they run but briefly.
BRIEF = (".kinds", ".timers", ".native", ".assembly", ".importer", ".thrift", ".spent")
# Likewise a scheme's, which go together when it gives way to an update.
OF_A_SCHEME = (".schemes.", ".filters.", ".messages.")


@dataclass(frozen=True, eq=False)
class Code:
    name: str  # whose mention puts it in use
    method: str  # as `Class.method`, if it is one
    variables: frozenset[str]  # that it reads: its module's globals among them
    others: frozenset[str]  # attributes, texts and imported names, which may be any module's or object's
    loads: frozenset[str]  # modules, by a statement or by a text
    has_imports: bool


@dataclass(frozen=True)
class Module:
    codes: list[Code]
    names: frozenset[str]  # its globals
    imported: frozenset[tuple[str, str]]  # each a module, and a name that it takes from there
    passed: frozenset[str]  # names whose values it may hand on, even if only at boot


def spent_source(sources: Mapping[str, Path], scheme: str | None) -> str:
    """The text of `ports/spent.py` for a board with these files."""
    modules = {module_name(place): _read(module_name(place), source) for place, source in sources.items()}
    ever = _in_use(modules.values(), {BOOT})
    # A scheme is created once from the modules at hand. The rest must be ready for its next creation.
    of_scheme = {code for name in modules if _is_of_a_scheme(name) for code in modules[name].codes}
    used = (ever - of_scheme) | _in_use(modules.values(), {BOOT, CREATE})
    late = _with_imports(name for code in used for name in code.loads)
    again = _with_imports([scheme] if scheme else [])
    shared = late | {name for name in again if not _is_of_a_scheme(name)}
    asked = {pair for name in late | again for pair in modules[name].imported if pair[0] in shared}
    # Those whose names may be read as attributes of the module.
    held = {scheme, *(f"{base}.{name}" for module in modules.values() for base, name in module.imported)}
    held.update(*(code.loads for code in used))
    attributes = {name for code in ever for name in code.others}
    lines = [" ".join(sorted(name for name in shared if not name.endswith(BRIEF)))]
    for name, module in modules.items():
        own = [code for code in module.codes if code in used]
        kept = {member for base, member in asked if base == name}.union(*(code.variables for code in own))
        kept |= attributes if name in held else set()
        kept |= (
            {"__name__"} if any(code.has_imports for code in own) else set()
        )  # a relative import goes by it
        methods = [code.method for code in module.codes if code.method and code not in used]
        if module.codes and not name.endswith(BRIEF):
            lines.append(" ".join([name, *methods, *sorted(module.names - kept - DROPPED_ANYWAY)]))
    return f"SPENT = {tuple(lines)!r}\n"


def _is_of_a_scheme(module: str) -> bool:
    return any(part in module for part in OF_A_SCHEME)


def _in_use(modules: Collection[Module], never: set[str]) -> set[Code]:
    codes = [code for module in modules for code in module.codes if code.name not in never]
    names = {ALWAYS, *ENTRIES}.union(*(module.passed for module in modules))
    used: set[Code] = set()
    while found := {code for code in codes if code.name in names} - used:
        used |= found
        names.update(*(code.variables | code.others for code in found))
    return used


def _with_imports(modules: Iterable[str]) -> set[str]:
    return {module_name(place) for place in bundle(modules)}


@functools.cache
def _read(module: str, source: Path) -> Module:
    def code(name: str, method: str, statements: Sequence[ast.AST]) -> Code:
        nodes = _nodes(statements)
        loads = {found for _, found in imports_among(nodes, module, source)}
        own = frozenset(found for found in loads if found.partition(".")[0] in OWN_PACKAGES)
        others = _attributes(nodes) | _texts(nodes) | _aliases(nodes)
        return Code(name, method, _variables(nodes), others, own, bool(_aliases(nodes)))

    top = list(_statements(ast.parse(source.read_bytes()).body))
    codes, on_import, in_functions = list[Code](), list[ast.AST](), list[ast.AST]()
    for statement in top:
        owner, members = "", [statement]
        if isinstance(statement, ast.ClassDef):
            owner, members = statement.name, list(_statements(statement.body))
            codes.append(code(owner, "", statement.bases))
        for member in members:
            if isinstance(member, ast.FunctionDef):
                codes.append(code(_needed_by(member, owner), owner and f"{owner}.{member.name}", member.body))
                in_functions += _nodes([*member.body, *member.args.defaults])
            elif ast.unparse(member).startswith(f"{CREATE} = "):
                codes.append(code(CREATE, "", [member]))
            else:
                on_import += _nodes([member])
    nodes = on_import + in_functions
    codes += [code(ALWAYS, "", [node]) for node in nodes if isinstance(node, ast.Lambda | ast.FunctionDef)]
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    values = [node for node in nodes if node not in called]
    passed = _variables(values) | _attributes(values) | _texts(on_import)
    imported = frozenset(
        (imports_among([node], module, source)[0][1], alias.name)
        for node in on_import
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    )
    return Module(codes, frozenset(_globals(top)), imported, passed)


def _needed_by(function: ast.FunctionDef, owner: str) -> str:
    """A special method runs without a mention, and a generator long after one."""
    if function.name == "__init__":
        return owner
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    return ALWAYS if is_generator or function.name.startswith("__") else function.name


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            yield from statement.orelse
        else:
            yield statement


def _globals(statements: Sequence[ast.stmt]) -> Iterator[str]:
    yield "__name__"
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            yield from (alias.asname or alias.name for alias in statement.names)
        elif isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Name):
            is_folded = target.id.startswith("_") and ast.unparse(statement.value).startswith("const(")
            yield from () if is_folded else (target.id,)


def _nodes(statements: Sequence[ast.AST]) -> list[ast.AST]:
    return [node for statement in statements for node in running_statements(statement)]


def _variables(nodes: Sequence[ast.AST]) -> frozenset[str]:
    return frozenset(
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    )


def _attributes(nodes: Sequence[ast.AST]) -> frozenset[str]:
    return frozenset(
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    )


def _texts(nodes: Sequence[ast.AST]) -> frozenset[str]:
    return frozenset(
        node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )


def _aliases(nodes: Sequence[ast.AST]) -> frozenset[str]:
    return frozenset(node.name for node in nodes if isinstance(node, ast.alias))
