"""Checks generated code before anyone runs it, and rewrites it as a person would have."""

import ast
from collections.abc import Iterator

from arena.schema.class_input import NoClassError

# `int | None = None` would accept null, and show the model a default that the schema forbids.
_OPTIONAL = """
from pydantic import Field as _Field

def _optional():
    '''A property that may be left out, but is never null.'''
    if "exclude_if" not in _Field.__kwdefaults__:  # before Pydantic 2.12
        return _Field(default_factory=lambda: None)
    return _Field(default_factory=lambda: None, exclude_if=lambda value: value is None)
"""

_SENTINEL = "pydantic.experimental.missing_sentinel"
_MODULES = {"datetime", "ipaddress", "pydantic", "typing", "typing_extensions", "uuid"}
_MODULES |= {_SENTINEL}
_BUILTIN_TYPES = {"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"}
_CALLS = {"ConfigDict", "Field", "confloat", "conint", "constr", "StringConstraints"}
_CALLS |= {"TypeAliasType"}
_DECLARATIONS = (ast.Module, ast.ClassDef, ast.AnnAssign, ast.Assign, ast.Expr, ast.Pass)
_TYPES = (ast.Name, ast.Subscript, ast.BinOp, ast.BitOr, ast.expr_context, ast.keyword, ast.alias)
_LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.Dict, ast.UnaryOp, ast.USub)


def parsed(source: str) -> ast.Module:
    """Without the `cast(...)` around a default, which is only there for type checkers."""
    module: ast.Module = _Uncast().visit(ast.parse(source))
    return module


class _Uncast(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="cast" | "cast_aliased"), args=[_, value]):
                return value
        return node


def check_inert(module: ast.Module) -> None:
    """Raises NoClassError unless the code only declares classes, out of types and literals."""
    for node in ast.walk(module):
        match node:
            case ast.ImportFrom(module=source, level=0) if source in _MODULES:
                continue
            case ast.ImportFrom(module="builtins", level=0, names=names):
                if all(alias.name in _BUILTIN_TYPES for alias in names):  # a field hides the name
                    continue
            case ast.Call(func=ast.Name(id=called)) if called.removesuffix("_aliased") in _CALLS:
                continue
            case ast.Call(func=ast.Attribute(), args=[], keywords=[]):
                continue
            case ast.Attribute(value=ast.Name(), attr="model_rebuild"):
                continue
            case ast.keyword(arg="default_factory", value=ast.Name(id=factory)):
                if factory.removesuffix("_aliased") in ("list", "dict"):
                    continue
            case ast.ClassDef(decorator_list=[_, *_]):
                pass
            case _ if isinstance(node, _DECLARATIONS + _TYPES + _LITERALS):
                continue
        raise NoClassError(f"the generated class would run code: {ast.unparse(node)[:80]}")
    for text in _forward_references(module):  # Pydantic evaluates them
        check_inert(ast.parse(f"field: {text}"))


def _forward_references(node: ast.AST) -> Iterator[str]:
    """The strings that stand for types."""
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Call(func=ast.Name(id="TypeAliasType" | "TypeAliasType_aliased")):
            for argument in (*node.args[1:], *node.keywords):
                yield from _forward_references(argument)
        case ast.Call() | ast.Expr() | ast.Subscript(value=ast.Name(id="Literal")):
            pass
        case ast.AnnAssign(annotation=annotation):
            yield from _forward_references(annotation)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _forward_references(child)


def tidied(module: ast.Module, root: str) -> str:
    """Without the generator's marker for an absent field, and its wrappers around plain types."""
    tidier = _Tidier()
    quoted = " ".join(text for line in module.body for text in _forward_references(line))
    bases = {ast.unparse(base) for line in module.body for base in getattr(line, "bases", ())}
    lines = []
    for line in map(tidier.visit, module.body):
        match line:
            case ast.ImportFrom(module=source) if source == _SENTINEL:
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
