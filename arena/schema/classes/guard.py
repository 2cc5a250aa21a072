"""Checks generated code before anyone runs it."""

import ast
from collections.abc import Iterator

from arena.schema.classes.generator_input import NoClassError

SENTINEL_MODULE = "pydantic.experimental.missing_sentinel"
_MODULES = {"datetime", "ipaddress", "pydantic", "typing", "typing_extensions", "uuid"}
_MODULES |= {SENTINEL_MODULE}
_BUILTIN_TYPES = {"bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"}
_CALLS = {"ConfigDict", "Field", "confloat", "conint", "constr", "StringConstraints"}
_CALLS |= {"TypeAliasType"}
_DECLARATIONS = (ast.Module, ast.ClassDef, ast.AnnAssign, ast.Assign, ast.Expr, ast.Pass)
_TYPES = (ast.Name, ast.Subscript, ast.BinOp, ast.BitOr, ast.expr_context, ast.keyword, ast.alias)
_LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.Dict, ast.UnaryOp, ast.USub)


def check_only_declares(module: ast.Module) -> None:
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
    for text in forward_references(module):  # Pydantic evaluates them
        check_only_declares(ast.parse(f"field: {text}"))


def forward_references(node: ast.AST) -> Iterator[str]:
    """The strings that stand for types."""
    match node:
        case ast.Constant(value=str(text)):
            yield text
        case ast.Call(func=ast.Name(id="TypeAliasType" | "TypeAliasType_aliased")):
            for argument in (*node.args[1:], *node.keywords):
                yield from forward_references(argument)
        case ast.Call() | ast.Expr() | ast.Subscript(value=ast.Name(id="Literal")):
            pass
        case ast.AnnAssign(annotation=annotation):
            yield from forward_references(annotation)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from forward_references(child)
