"""Rewrites a module so that its code comes to one line, past whatever fails or turns away.

A statement that raises, such as a query to a database, leaves stand-ins in its variables. The line
itself, and all that follows it, runs as it was written.
"""

import ast
import re
from collections.abc import Iterator
from typing import cast

from arena.worker.scan.module import Definition, Function

HELPER = "__arena_shortcut__"  # has `of`, `first`, `optional` and `assume`

# A step that is forced or skipped counts as an assumption where it could change the request.
_STEERS = re.compile(r"(?i)model|provider|llm|strict|mode\b|support|schema|format|tool|client")
_EXITS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def with_a_shortcut(tree: ast.Module, line: int | None, start: int | None) -> ast.Module:
    """The module, rewritten to come to `line`.

    With no `line`, it only gets past each of its own statements that fails.
    So does the function at the line `start`, which calls the one that leads to the line.
    """
    for function in [each for each in ast.walk(tree) if isinstance(each, Function)]:
        if _first_line(function) == start and not _holds(function, line or 0):
            function.body[:-1] = _block(function.body[:-1], None)  # the last may return the call
    tree.body = _block(tree.body, line, is_module=True)
    return ast.fix_missing_locations(tree)


def _block(body: list[ast.stmt], line: int | None, *, is_module: bool = False) -> list[ast.stmt]:
    block: list[ast.stmt] = []
    is_past = False
    for each in body:
        if line is not None and _holds(each, line):
            block += _through(each, line)
            is_past = True
        elif _is_declarative(each) or (is_past and not is_module):
            block.append(each)
        else:
            block.append(_guarded(each))
    return block


def _through(statement: ast.stmt, line: int) -> list[ast.stmt]:
    """The statement that holds the line, with each of its branches and loops made to go there."""
    holders = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = (getattr(each, name, []) for each in holders for name in ("body", "orelse"))
    body = next((block for block in blocks if any(_holds(each, line) for each in block)), None)
    if body is None:
        for call in [each for each in ast.walk(statement) if isinstance(each, ast.Call)]:
            if _is_marked(call):
                call.keywords = list(map(_optional, call.keywords))
        return [statement]
    inside = _block(body, line)
    match statement:
        case ast.If(test=test):
            is_met = test if body is statement.body else ast.UnaryOp(ast.Not(), test)
            check = ast.copy_location(ast.If(is_met, [ast.Pass()], _assuming(test)), statement)
            return [_guarded(check), *inside]
        case ast.For(target=target, iter=items) | ast.AsyncFor(target=target, iter=items):
            first = ast.Call(_helper("first"), [items], [])
            return [_assigned(target, first), _once(inside)]
        case ast.Try(handlers=handlers) if any(each.body is body for each in handlers):
            names = (each.name for each in handlers if each.body is body and each.name)
            return [*(ast.parse(f"{name} = Exception()").body[0] for name in names), *inside]
        case ast.While():
            return [_once(inside)]
        case ast.With(items=items) | ast.AsyncWith(items=items):
            named = (each for each in items if each.optional_vars)
            return [*(_assigned(w.optional_vars, w.context_expr) for w in named), *inside]
        case ast.ClassDef():  # its constructor has to come to an end too
            for each in (each for each in body if isinstance(each, Function)):
                if each.name == "__init__" and not _holds(each, line):
                    each.body = _block(each.body, None)
        case ast.Match(subject=subject):
            return [*_assuming(subject), *inside]
    body[:] = inside
    return [statement]


def _optional(keyword: ast.keyword) -> ast.keyword:
    """The argument, made to be left out if it fails, as a store or a web request would."""
    kinds = {type(node) for node in ast.walk(keyword.value)}
    is_plain = not kinds & {ast.Await, ast.Yield, ast.NamedExpr} and not _is_marked(keyword)
    can_fail = bool(kinds & {ast.Call, ast.Attribute})
    if not (keyword.arg and is_plain and can_fail) or _STEERS.search(keyword.arg):
        return keyword
    made = ast.parse(f"{HELPER}.optional({keyword.arg!r}, lambda: 0)", mode="eval").body
    for node in ast.walk(made):
        ast.copy_location(node, keyword)
    cast(ast.Lambda, cast(ast.Call, made).args[1]).body = keyword.value
    return ast.copy_location(ast.keyword(None, made), keyword)


def _is_marked(node: ast.AST) -> bool:
    return any(getattr(each, "id", "") == "__arena__" for each in ast.walk(node))


def _guarded(statement: ast.stmt) -> ast.stmt:
    """The statement with no way out of the function, and stand-ins for its names if it fails."""
    names = dict.fromkeys(_bound_by(statement))
    unbound = "(NameError, AttributeError)"
    fallback = "\n".join(f"try: {n}\nexcept {unbound}: {n} = {HELPER}.of({n!r})" for n in names)
    is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
    written = [ast.Name(name) for name in names] if is_an_import or names else [statement]
    assuming = [each for part in written for each in _assuming(part)][:1]
    handler = ast.ExceptHandler(
        ast.parse("(Exception, SystemExit)", mode="eval").body,
        None,
        [*assuming, *ast.parse(fallback).body, ast.Pass()],
    )
    for node in ast.walk(handler):
        ast.copy_location(node, statement)
    body = cast(ast.stmt, _WithoutExits().visit(statement))
    return ast.copy_location(ast.Try([body], [handler], [], []), statement)


class _WithoutExits(ast.NodeTransformer):
    def __init__(self, exits: tuple[type, ...] = _EXITS) -> None:
        self._exits = exits

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, Definition):
            return node
        if isinstance(node, ast.For | ast.AsyncFor):  # whose own `break` leads on
            return _WithoutExits((ast.Return, ast.Raise)).generic_visit(node)
        if isinstance(node, ast.While):  # which might never end without them
            return node
        if isinstance(node, ast.If) and any(isinstance(each, self._exits) for each in node.body):
            node.body = [*_assuming(node.test), *node.body]
        if isinstance(node, self._exits):
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    waiting: list[ast.AST] = [statement]
    for node in waiting:
        if isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.alias) and node.name != "*":
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield from filter(re.compile(r"self\.\w+").fullmatch, [ast.unparse(node)])
        elif not isinstance(node, ast.comprehension):
            waiting += ast.iter_child_nodes(node)


def _assuming(node: ast.AST) -> list[ast.stmt]:
    if not _STEERS.search(ast.unparse(node)):
        return []
    return [ast.Expr(ast.Call(_helper("assume"), [], []))]


def _assigned(target: ast.expr | None, value: ast.expr) -> ast.stmt:
    assert target is not None
    return _guarded(
        ast.fix_missing_locations(ast.copy_location(ast.Assign([target], value), target))
    )


def _once(body: list[ast.stmt]) -> ast.stmt:
    """A loop of one round, in which `break` and `continue` keep their meaning."""
    one = ast.Tuple([ast.Constant(0)], ast.Load())
    return ast.copy_location(ast.For(ast.Name("_", ast.Store()), one, body, []), body[0])


def _helper(name: str) -> ast.expr:
    return ast.Attribute(ast.Name(HELPER, ast.Load()), name, ast.Load())


def _holds(node: ast.stmt, line: int) -> bool:
    return _first_line(node) <= line <= (node.end_lineno or node.lineno)


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _is_declarative(statement: ast.stmt) -> bool:
    match statement:
        case ast.Global() | ast.Nonlocal() | ast.Expr(value=ast.Constant()):
            return True
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
