"""Rewrites generated code as a person would have written it."""

import ast

from arena.schema.classes.guard import SENTINEL_MODULE, forward_references

# `int | None = None` would accept null, and show the model a default that the schema forbids.
_OPTIONAL = """
from pydantic import Field as _Field

def _optional():
    '''A property that may be left out, but is never null.'''
    if "exclude_if" not in _Field.__kwdefaults__:  # before Pydantic 2.12
        return _Field(default_factory=lambda: None)
    return _Field(default_factory=lambda: None, exclude_if=lambda value: value is None)
"""


def parsed(source: str) -> ast.Module:
    """The generated source as a tree, less the `cast(...)` that only type checkers need."""
    module: ast.Module = _Uncast().visit(ast.parse(source))
    return module


class _Uncast(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="cast" | "cast_aliased"), args=[_, value]):
                return value
        return node


def tidied(module: ast.Module, root: str) -> str:
    """The source, less the generator's marker for an absent field and its needless wrappers."""
    tidier = _Tidier()
    quoted = " ".join(text for line in module.body for text in forward_references(line))
    bases = {ast.unparse(base) for line in module.body for base in getattr(line, "bases", ())}
    lines = []
    for line in map(tidier.visit, module.body):
        match line:
            case ast.ImportFrom(module=source) if source == SENTINEL_MODULE:
                continue
            case ast.ClassDef(
                name=name, bases=[ast.Subscript()], body=[ast.AnnAssign(annotation=wrapped)]
            ) if name != root and name not in quoted and name not in bases:
                tidier.unwrapped[name] = wrapped
                continue
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(args=[_, aliased])) if (
                name not in quoted
            ):
                tidier.unwrapped[name] = aliased  # of a TypeAliasType
                continue
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))) if not isinstance(
                owner, ast.Name
            ):
                continue  # the rebuilding of a wrapper that is gone
        lines.append(ast.unparse(line))
    if tidier.has_optional:
        lines.insert(0, _OPTIONAL.lstrip())
    return "\n".join(lines) + "\n"


class _Tidier(ast.NodeTransformer):
    def __init__(self) -> None:
        self.unwrapped: dict[str, ast.expr] = {}
        self.has_optional = False

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self.unwrapped.get(node.id, node) if isinstance(node.ctx, ast.Load) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return node.left if _is_missing(node.right) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.slice, ast.Tuple) and _is_missing(node.slice.elts[-1]):
            node.slice.elts.pop()
            return node if node.slice.elts[1:] else node.slice.elts[0]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if node.value and _is_missing(node.value):
            nullable = _is_nullable(node.annotation)
            self.has_optional |= not nullable
            node.value = ast.parse("None" if nullable else "_optional()", mode="eval").body
        return node


def _is_missing(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in ("MISSING", "MISSING_aliased")


def _is_nullable(annotation: ast.expr) -> bool:
    match annotation:
        case ast.Subscript(value=ast.Name(id="Annotated"), slice=ast.Tuple(elts=[inner, *_])):
            return _is_nullable(inner)
        case ast.Subscript(value=ast.Name(id="Union"), slice=ast.Tuple(elts=members)):
            return any(map(_is_nullable, members))
        case ast.BinOp(left=left, right=right):
            return _is_nullable(left) or _is_nullable(right)
        case ast.Subscript(value=ast.Name(id="Optional")) | ast.Constant(value=None):
            return True
    return False
