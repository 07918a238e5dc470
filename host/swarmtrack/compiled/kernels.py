"""The viper kernels in the compiled copy.

They call each other directly. Other code calls those that work on arrays through a module's variable, so that
a long run can swap in numba's, which index arrays faster.
"""

import ast
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any, TypeGuard

from .sources import PACKAGE

_VARIABLE = "_swappable_"  # before a kernel's name


def array_kernels(source: str) -> list[str]:
    return [
        kernel.name
        for kernel in ast.parse(source).body
        if _is_kernel(kernel) and "ptr" in ast.unparse(kernel.args)
    ]


def make_swappable(module: ast.Module, kernels: Collection[str]) -> None:
    imported = (
        alias.name for line in module.body if isinstance(line, ast.ImportFrom) for alias in line.names
    )
    kernels = {*imported, *(line.name for line in module.body if _is_kernel(line))}.intersection(kernels)
    called = set()
    for function in ast.walk(module):
        if _is_kernel(function):
            function.decorator_list = []
        elif isinstance(function, ast.FunctionDef):
            for call in ast.walk(function):
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id in kernels:
                    called.add(call.func.id)
                    call.func.id = _VARIABLE + call.func.id
    module.body += ast.parse("\n".join(f"{_VARIABLE}{name} = {name}" for name in sorted(called))).body


def swappable() -> Iterator[tuple[dict[str, Any], str, object]]:
    """Each such variable of the modules imported so far, with the kernel as written."""
    for name, module in list(sys.modules.items()):
        for variable in list(vars(module)) if name.startswith(PACKAGE) else ():
            if variable.startswith(_VARIABLE):
                written = import_module(name.removeprefix(f"{PACKAGE}."))
                yield vars(module), variable, getattr(written, variable.removeprefix(_VARIABLE))


def _is_kernel(node: ast.AST) -> TypeGuard[ast.FunctionDef]:
    return isinstance(node, ast.FunctionDef) and "micropython.viper" in map(ast.unparse, node.decorator_list)
