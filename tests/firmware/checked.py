"""Rewrites firmware so that it notes each float, and each integer past 31 bits, intermediates included."""

import ast

from swarmtrack.boards.strip import strip_viper

_GROWING = (ast.Add, ast.Sub, ast.Mult, ast.LShift, ast.Pow, ast.Div, ast.FloorDiv)
_SOURCES = {"abs", "sum", "pow", "int", "from_bytes", "float"}


def checked(source: str, name: str) -> str:
    tree = _Checker(name).visit(ast.parse(strip_viper(source)))
    return "from small_integers import small as _small\n" + ast.unparse(tree)


class _Checker(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self.name = name

    def _check(self, value: ast.expr, origin: ast.expr | ast.stmt) -> ast.expr:
        return ast.Call(ast.Name("_small"), [value, ast.Constant(f"{self.name}:{origin.lineno}")], [])

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return self._check(node, node) if isinstance(node.op, _GROWING) else node

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        negates = isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant)
        return self._check(node, node) if negates else node

    def visit_AugAssign(self, node):
        """Worked out once more beforehand, since an array would cut the result short in silence."""
        self.generic_visit(node)
        if not isinstance(node.op, _GROWING):
            return node
        scratch = ast.Assign([ast.Name("_operand")], node.value, lineno=node.lineno)
        node.value = ast.Name("_operand")
        is_number = ast.parse("type(_operand) in (int, float)", mode="eval").body
        check = ast.Expr(self._check(ast.BinOp(node.target, node.op, node.value), node))
        return [scratch, ast.If(is_number, [check], []), node]

    def visit_Assign(self, node):
        self.generic_visit(node)
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "const":
            return [node, ast.Expr(self._check(node.targets[0], node))]
        return node

    def visit_Constant(self, node):
        is_wide = type(node.value) is float or (type(node.value) is int and node.value >= 1 << 30)
        return self._check(node, node) if is_wide else node

    def visit_Call(self, node):
        called = ast.unparse(node.func)
        if called == "const":  # folded by the compiler, which must see it as it is
            return node
        self.generic_visit(node)
        return self._check(node, node) if called.rpartition(".")[2] in _SOURCES else node

    def visit_Subscript(self, node):
        """Fields of `struct.unpack` and items of arrays are values too."""
        self.generic_visit(node)
        return self._check(node, node) if isinstance(node.ctx, ast.Load) else node

    def visit_FunctionDef(self, node):
        node.returns = None
        for argument in node.args.args:
            argument.annotation = None
        return self.generic_visit(node)
