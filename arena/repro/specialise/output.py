"""The script so far. Each new variable is `hint__NUMBER` until `naming.py` gives it its name."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from arena.repro.specialise.values import Region, Slot, assignment, name


class Output:
    def __init__(self) -> None:
        self.block: list[ast.stmt] = []
        self.regions = [Region()]
        self.emitted = 0
        self.changing: set[str] = set()  # variables that are assigned more than once
        self._imports: list[ast.stmt] = []
        self._origins: dict[str, str] = {}
        self._numbers = count()

    def emit(self, statement: ast.stmt) -> None:
        self.block.append(statement)
        self.emitted += 1

    def fresh(self, hint: str) -> ast.Name:
        return name(f"{hint}__{next(self._numbers)}")

    def assign(self, hint: str, code: ast.expr) -> ast.Name:
        variable = self.fresh(hint)
        self.emit(assignment(variable, code))
        return variable

    def slot(self) -> Slot:
        self.block.append(slot := Slot(next(self._numbers)))
        return slot

    @contextmanager
    def into(self, block: list[ast.stmt], region: Region | None = None) -> Iterator[list[ast.stmt]]:
        outer, depth = self.block, len(self.regions)
        self.block = block
        if region:
            self.regions.append(region)
        yield block
        self.block = outer
        del self.regions[depth:]

    def imported(
        self, module: str, member: str | None = None, alias: str | None = None
    ) -> ast.Name:
        if member:
            origin = f"{module}.{member}"
            if known := next((n for n, its in self._origins.items() if its == origin), None):
                return name(known)
            bound = self.fresh(member)
            self._imports.append(ast.ImportFrom(module, [ast.alias(member, bound.id)], 0))
        else:
            origin = module if alias else module.partition(".")[0]
            bound = self.fresh(alias) if alias else name(origin)
            self._imports.append(ast.Import([ast.alias(module, alias and bound.id)]))
        self._origins[bound.id] = origin
        return bound

    def origin(self, value: ast.expr) -> str | None:
        """The dotted name of something that was imported."""
        if isinstance(value, ast.Attribute):
            owner = self.origin(value.value)
            return owner and f"{owner}.{value.attr}"
        return self._origins.get(value.id) if isinstance(value, ast.Name) else None

    def statements(self) -> list[ast.stmt]:
        return reread([*self._imports, *self.block])


def reread(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A tree of its own, with no slots, where each name is marked as read or as written."""
    module = _WithoutSlots().visit(ast.Module(list(statements), []))
    return ast.parse(ast.unparse(ast.fix_missing_locations(module))).body


class _WithoutSlots(ast.NodeTransformer):
    def visit_Slot(self, node: Slot) -> list[ast.stmt]:
        super().generic_visit(node)
        return node.body

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.stmt | ast.ExceptHandler) and getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[union-attr]
        return node
