"""Turns viper kernels into plain functions, for interpreters that have no native emitter."""

import ast

CASTS = frozenset({"int", "uint", "ptr", "ptr8", "ptr16", "ptr32"})


def strip_viper(source: str) -> str:
    """The source without viper's decorators and casts. All else keeps its line, for tracebacks."""
    lines = source.encode().splitlines(keepends=True)  # the parser counts columns in bytes
    casts: list[ast.expr] = []
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        for decorator in function.decorator_list:
            if ast.unparse(decorator) == "micropython.viper":
                lines[decorator.lineno - 1] = b"\n"
                casts += [
                    call.func for call in ast.walk(function) if isinstance(call, ast.Call) and _is_cast(call)
                ]
    for name in sorted(casts, key=lambda name: -name.col_offset):
        line = lines[name.lineno - 1]
        lines[name.lineno - 1] = line[: name.col_offset] + line[name.end_col_offset :]
    return b"".join(lines).decode()


def _is_cast(call: ast.Call) -> bool:
    """`int(a < b)` is a conversion in plain Python too, so it stays."""
    return (
        isinstance(call.func, ast.Name)
        and call.func.id in CASTS
        and not isinstance(call.args[0], ast.Compare)
    )
