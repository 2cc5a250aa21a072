"""What the specialiser left, as TypeScript."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from arena.escaping import for_terminal
from arena.model import Json
from arena.repro import layout
from arena.repro.specialise.values import TooDynamicError
from arena.repro.typescript.reader import NEW, as_written

_STEP = "  "
_SIGNS = {ast.Add: "+", ast.Eq: "===", ast.NotEq: "!==", ast.And: "&&", ast.Or: "||"}


def wrapped(code: str) -> str:
    return layout.wrapped(code, _STEP, aligns=False)


def quoted(value: Json) -> str:
    """A text, a number, a boolean or null."""
    literal = json.dumps(value, ensure_ascii=False)
    literal = literal if for_terminal(literal) == literal else json.dumps(value)
    if '\\"' in literal and "'" not in literal:  # JSON within a text reads better this way
        return "'" + re.sub(r"\\(.)", lambda m: '"' if m[1] == '"' else m[0], literal[1:-1]) + "'"
    return literal


def imports(statements: Sequence[ast.stmt]) -> dict[str, list[str]]:
    """By package, what is imported from it."""
    found = defaultdict(list)
    for each in statements:
        if isinstance(each, ast.ImportFrom):
            for alias in each.names:
                member, local = as_written(alias.name), as_written(alias.asname or alias.name)
                found[as_written(each.module or "")].append(
                    member if member == local else f"{member} as {local}"
                )
    return found


def code(statements: Sequence[ast.stmt]) -> str:
    return wrapped("\n".join(_block(statements)))


def _block(statements: Sequence[ast.stmt], margin: str = "") -> Iterator[str]:
    for statement in statements:
        yield from (margin + line for line in _statement(statement))


def _statement(node: ast.stmt) -> Iterator[str]:
    match node:
        case ast.ImportFrom() | ast.Pass():
            return
        case ast.Assign(targets=[ast.Name() as target]):
            yield f"const {expression(target)} = {expression(node.value)};"
        case ast.Expr():
            yield f"{expression(node.value)};"
        case ast.Return(value=ast.expr() as value):
            yield f"return {expression(value)};"
        case ast.Raise(exc=ast.expr() as error):
            yield f"throw {expression(error)};"
        case ast.If():
            yield f"if ({expression(node.test)}) {{"
            yield from _block(node.body, _STEP)
            if node.orelse:
                yield "} else {"
                yield from _block(node.orelse, _STEP)
            yield "}"
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            kind = "function" if isinstance(node, ast.FunctionDef) else "async function"
            yield f"{kind} {as_written(node.name)}({_parameters(node.args)}) {{"
            yield from _block(node.body, _STEP)
            yield "}"
        case _:
            raise TooDynamicError(f"it would need a statement of the kind {type(node).__name__}")


def expression(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=value):
            return "undefined" if value is ... else quoted(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=value)):
            return f"-{quoted(value)}"
        case ast.Name(id=word):
            return as_written(word)
        case ast.Attribute():
            return f"{_operand(node.value)}.{as_written(node.attr)}"
        case ast.Subscript():
            return f"{_operand(node.value)}[{expression(node.slice)}]"
        case ast.Call(func=ast.Name(id=word), args=[ast.Call() as made]) if word == NEW:
            return f"new {expression(made)}"
        case ast.Call(keywords=[]) if ast.unparse(node.func) != NEW:
            return f"{_operand(node.func)}({', '.join(map(expression, node.args))})"
        case ast.List():
            return f"[{', '.join(map(expression, node.elts))}]"
        case ast.Dict():
            members = ", ".join(map(_member, node.keys, node.values))
            return f"{{ {members} }}" if members else "{}"
        case ast.Starred():
            return f"...{_operand(node.value)}"
        case ast.Await():
            return f"await {_operand(node.value)}"
        case ast.UnaryOp(op=ast.Not()):
            return f"!{_operand(node.operand)}"
        case (
            ast.BinOp(left=left, op=sign, right=right)
            | ast.Compare(left=left, ops=[sign], comparators=[right])
        ):
            return f"{_operand(left)} {_SIGNS[type(sign)]} {_operand(right)}"
        case ast.BoolOp():
            return f" {_SIGNS[type(node.op)]} ".join(map(_operand, node.values))
        case ast.IfExp():
            return f"{_operand(node.test)} ? {expression(node.body)} : {expression(node.orelse)}"
        case ast.Lambda():
            body = expression(node.body)
            return f"({_parameters(node.args)}) => {f'({body})' if body[0] == '{' else body}"
        case ast.JoinedStr():
            return f"`{''.join(map(_template_part, node.values))}`"
    raise TooDynamicError(f"it would need an expression of the kind {type(node).__name__}")


def _operand(node: ast.expr) -> str:
    plain = (
        ast.Constant,
        ast.Name,
        ast.Attribute,
        ast.Subscript,
        ast.Call,
        ast.List,
        ast.JoinedStr,
    )
    return expression(node) if isinstance(node, plain) else f"({expression(node)})"


def _member(key: ast.expr | None, value: ast.expr) -> str:
    if key is None:
        return f"...{_operand(value)}"
    word, written = getattr(key, "value", None), expression(value)
    if not isinstance(word, str) or word == "__proto__":
        return f"[{expression(key)}]: {written}"
    if not re.fullmatch(r"[A-Za-z_$][\w$]*", word, re.ASCII):
        return f"{quoted(word)}: {written}"
    return word if isinstance(value, ast.Name) and word == written else f"{word}: {written}"


def _parameters(given: ast.arguments) -> str:
    return ", ".join(as_written(each.arg) for each in given.args)


def _template_part(node: ast.expr) -> str:
    if isinstance(node, ast.FormattedValue):
        return f"${{{expression(node.value)}}}"
    return re.sub(r"[`$]", r"\\\g<0>", json.dumps(ast.literal_eval(node))[1:-1])
