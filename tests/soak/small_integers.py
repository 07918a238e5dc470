"""Imports node code with a check round every arithmetic result, so that no intermediate passes 31 bits."""

import ast
import builtins
import copy
import sys
from importlib.machinery import PathFinder, SourceFileLoader

PACKAGES = ("swarmtrack_firmware", "swarmtrack_protocol")
CHECK = "small_integer"


def small_integer(value):
    kind = type(value)
    if kind is float or (kind is int and not -(1 << 30) <= value < 1 << 30):
        raise OverflowError(f"{value} is no small integer")
    return value


def _checked(node):
    return ast.copy_location(ast.Call(ast.Name(CHECK, ast.Load()), [node], []), node)


class _AddChecks(ast.NodeTransformer):
    def visit_BinOp(self, node):
        return _checked(self.generic_visit(node))

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        if any(
            isinstance(part, ast.Call) and getattr(part.func, "id", "") != CHECK
            for part in ast.walk(node.target)
        ):
            return node  # reading the target again would repeat the call
        result = copy.deepcopy(node.target)
        result.ctx = ast.Load()
        return [node, ast.copy_location(ast.Expr(_checked(result)), node)]


def compile_checked(source, path):
    setattr(builtins, CHECK, small_integer)
    return compile(ast.fix_missing_locations(_AddChecks().visit(ast.parse(source))), path, "exec")


class _Loader(SourceFileLoader):
    def get_code(self, fullname):
        return compile_checked(self.get_data(self.path), self.path)


class _Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        spec = PathFinder.find_spec(name, path) if name.startswith(PACKAGES) and path else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def install():
    assert not any(name.startswith(PACKAGES) for name in sys.modules), "node code is already imported"
    sys.meta_path.insert(0, _Finder)
