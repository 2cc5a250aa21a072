"""Each kind of statement: done now where that is possible, and otherwise left to the script."""

import ast
import copy
from collections.abc import Iterator

from arena.repro.specialise.expressions import CACHES
from arena.repro.specialise.functions import Definition, Functions
from arena.repro.specialise.output import reread
from arena.repro.specialise.values import (
    LOCK,
    NEVER_RAISED,
    Region,
    Scope,
    TooDynamicError,
    assignment,
    is_display,
    name,
    only_reads,
)

_OWN_SCOPES = (Definition, ast.Lambda, ast.ClassDef, ast.comprehension)


class Statements(Functions):
    def run(self, body: list[ast.stmt], scope: Scope) -> ast.expr | None:
        for statement in body:
            if result := self._statement(statement, scope):
                return result
        return None

    def bind(self, target: ast.expr, value: ast.expr, scope: Scope) -> None:
        match target:
            case ast.Name(id=text) if text not in scope.variables:
                if text in scope.captured:
                    raise TooDynamicError(f"{text} changes after a callback has read it")
                scope.names[text] = self.atom(value, text)
                return
            case ast.Tuple(elts=targets) if is_display(target):
                if (items := self.items(value)) and len(items) == len(targets):
                    for each, item in zip(targets, items, strict=True):
                        self.bind(each, item, scope)
                    return
            case ast.Subscript(value=ast.Name() as owner, slice=ast.Constant(value=key)):
                held = self.value(owner, scope)
                if (table := self.changeable(held)) is not None:
                    self.change(held, table | {key: value})
                    return
        code = self.residual(value)
        self.output.emit(assignment(self.target(target, scope), code))

    def target(self, node: ast.expr, scope: Scope) -> ast.expr:
        match node:
            case ast.Name():
                self._pin(node.id, scope, keep_value=False)
                return scope.names[node.id]
            case ast.Tuple() | ast.List():
                return ast.Tuple([self.target(each, scope) for each in node.elts], ast.Store())
            case ast.Starred():
                return ast.Starred(self.target(node.value, scope), ast.Store())
            case ast.Subscript():
                owner, key = self.values([node.value, node.slice], scope)
                return ast.Subscript(self.to_be_changed(owner), self.residual(key), ast.Store())
        return self.code(node, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> ast.expr | None:
        match node:
            case ast.Return():
                return self.value(node.value, scope) if node.value else ast.Constant(None)
            case ast.Expr():
                value = self.value(node.value, scope)
                if not (self.is_atom(value) or is_display(value)):
                    self.output.emit(ast.Expr(value))
            case ast.Assign(targets=[target], value=value):
                self.bind(target, self.value(value, scope), scope)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self.bind(target, self.value(value, scope), scope)
            case ast.AugAssign():
                self._update(node, scope)
            case ast.Delete(targets=[ast.Subscript() as target]):
                self._delete(target, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._definition(node, scope)
            case ast.ClassDef():
                self._class(node, scope)
            case ast.If():
                return self._if(node, scope)
            case ast.Match():
                return self._match(node, scope)
            case ast.For() | ast.AsyncFor():
                return self._for(node, scope)
            case ast.While():
                self._while(node, scope)
            case ast.With() | ast.AsyncWith():
                return self._with(node, scope)
            case ast.Try():
                self._try(node, scope)
            case ast.Raise():
                parts = (part and self.code(part, scope) for part in (node.exc, node.cause))
                self.output.emit(ast.Raise(*parts))
            case ast.Assert():
                message = node.msg and self.alone(node.msg, scope)
                self.output.emit(ast.Assert(self.code(node.test, scope), message))
            case ast.Pass() | ast.Break() | ast.Continue():
                self.output.emit(node)
            case _:
                raise TooDynamicError(f"it has a statement of the kind {type(node).__name__}")
        return None

    def _pin(self, text: str, scope: Scope, *, keep_value: bool = True) -> None:
        """From here on, the name is a variable of the script."""
        if text in scope.variables:
            return
        if text in scope.captured:
            raise TooDynamicError(f"{text} changes after a callback has read it")
        variable = self.output.fresh(text)
        if keep_value and text in scope.names:
            self.output.emit(assignment(variable, self.to_be_changed(scope.names[text])))
        scope.names[text] = variable
        scope.variables.add(text)
        self.output.changing.add(variable.id)

    def _pin_all(self, node: ast.stmt, scope: Scope) -> None:
        for text in dict.fromkeys(_assigned(node)):
            self._pin(text, scope)

    def _branch(self, body: list[ast.stmt], scope: Scope, repeats: bool = False) -> list[ast.stmt]:
        with self.output.into([], Region(repeats)) as block:
            if result := self.run(body, scope):
                self.output.emit(ast.Return(self.residual(result)))
        if result:
            scope.may_have_returned = True
        return block

    def _emit_branching(self, statement: ast.stmt, scope: Scope) -> None:
        self.output.emit(statement)
        if scope.may_have_returned:  # what follows may not run, so it changes nothing from before
            self.output.regions[-1] = Region(self.output.regions[-1].repeats)

    def _update(self, node: ast.AugAssign, scope: Scope) -> None:
        if isinstance(node.target, ast.Name):
            held, value = self.values([node.target, node.value], scope)
            old, new = self.changeable(held), self.table(value)
            if isinstance(node.op, ast.BitOr) and old is not None and new is not None:
                self.change(held, old | new)
                return
            self._pin(node.target.id, scope)
        else:
            value = self.value(node.value, scope)
        target = self.target(node.target, scope)
        self.output.emit(ast.AugAssign(target, node.op, self.residual(value)))  # type: ignore[arg-type]

    def _delete(self, target: ast.Subscript, scope: Scope) -> None:
        if isinstance(target.value, ast.Name) and isinstance(target.slice, ast.Constant):
            table = self.changeable(held := self.value(target.value, scope))
            if table and table.pop(target.slice.value, None):
                self.change(held, table)
                return
        self.output.emit(ast.Delete([self.target(target, scope)]))

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        """Every import goes to the top of the script."""
        if len(self.output.regions) > 1 + len(self.callbacks):
            raise TooDynamicError("it imports in a branch")
        for each in node.names:
            if isinstance(node, ast.Import):
                value = self.output.imported(each.name, alias=each.asname)
            elif node.module and not node.level and each.name != "*":
                value = self.output.imported(node.module, each.name)
            else:
                raise TooDynamicError("it has a relative import, or one with a star")
            self.bind(name(each.asname or each.name.partition(".")[0]), value, scope)

    def _definition(self, node: Definition, scope: Scope) -> None:
        plain = copy.copy(node)
        plain.decorator_list = [
            each for each in node.decorator_list if not self._caches(each, scope)
        ]
        function = self.function(plain, scope)
        if len(plain.decorator_list) < len(node.decorator_list):
            function.results = {}
        self.bind(
            name(node.name), self.define(function) if plain.decorator_list else function, scope
        )

    def _caches(self, decorator: ast.expr, scope: Scope) -> bool:
        named = decorator.func if isinstance(decorator, ast.Call) else decorator
        return self.output.origin(self.value(named, scope)) in CACHES

    def _class(self, node: ast.ClassDef, scope: Scope) -> None:
        made = copy.copy(node)
        made.name = self.output.fresh(node.name).id
        made.bases = [self.code(base, scope) for base in node.bases]
        made.keywords = [ast.keyword(k.arg, self.code(k.value, scope)) for k in node.keywords]
        made.decorator_list = [self.code(each, scope) for each in node.decorator_list]
        self.bind(name(node.name), name(made.name), scope)
        inner, made.body = Scope(scope, len(self.output.regions)), []
        for member in map(copy.copy, node.body):
            if isinstance(member, Definition):
                member = self.written(self.function(member, scope))
            elif isinstance(member, ast.Assign | ast.AnnAssign):
                member.value = member.value and self.alone(member.value, inner)
                if isinstance(member, ast.AnnAssign):
                    member.annotation = self.alone(member.annotation, inner)
                inner.names |= {text: name(text) for text in _assigned(member)}
            elif not isinstance(member, ast.Pass) and not _is_text(member):
                raise TooDynamicError(f"the class {node.name} runs code in its body")
            made.body.append(member)
        self.output.emit(made)

    def _if(self, node: ast.If, scope: Scope) -> ast.expr | None:
        match node:
            case ast.If(body=[ast.Raise(exc=ast.Call(func=ast.Name(id=error)))], orelse=[]):
                if scope.find(error) is NEVER_RAISED:
                    return None if only_reads(node.test) else self.run([ast.Expr(node.test)], scope)
        test = self.value(node.test, scope)
        if (truth := self.truth(test)) is not None:
            return self.run(node.body if truth else node.orelse, scope)
        self._pin_all(node, scope)
        made = ast.If(
            self.residual(test), *(self._branch(b, scope) for b in (node.body, node.orelse))
        )
        if reread(made.body) or reread(made.orelse) or not only_reads(node.test):
            self._emit_branching(made, scope)
        return None

    def _match(self, node: ast.Match, scope: Scope) -> ast.expr | None:
        subject = self.value(node.subject, scope)
        if not isinstance(subject, ast.Constant) or any(case.guard for case in node.cases):
            raise TooDynamicError("it matches on something that is not known")
        for case in node.cases:
            if _matches(case.pattern, subject.value):
                if isinstance(case.pattern, ast.MatchAs) and case.pattern.name:
                    self.bind(name(case.pattern.name), subject, scope)
                return self.run(case.body, scope)
        return None

    def _for(self, node: ast.For | ast.AsyncFor, scope: Scope) -> ast.expr | None:
        source = self.value(node.iter, scope)
        items = None if _has(node, ast.Break, ast.Continue) else self.items(source)
        if items is not None:
            for item in items:
                self.bind(node.target, item, scope)
                if result := self.run(node.body, scope):
                    return result
            return self.run(node.orelse, scope)
        self._pin_all(node, scope)
        made = copy.copy(node)
        made.iter, made.target = self.residual(source), self.target(node.target, scope)
        made.body = self._branch(node.body, scope, repeats=True)
        made.orelse = self._branch(node.orelse, scope)
        # A loop with nothing left in it may still be what reads a stream to its end.
        if reread([*made.body, *made.orelse]) or not _is_a_field(node.iter):
            self._emit_branching(made, scope)
        return None

    def _while(self, node: ast.While, scope: Scope) -> None:
        if node.orelse:
            raise TooDynamicError("a while loop has an else")
        first = node.test.values[0] if _is_and(node.test) else node.test  # type: ignore[attr-defined]
        if isinstance(first, ast.Name) and self.truth(self.value(first, scope)) is False:
            return
        if _has(node.test, ast.NamedExpr):  # its test needs room for statements
            leaving = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], [])
            node = ast.While(ast.Constant(True), [leaving, *node.body], [])
        self._pin_all(node, scope)
        test = self.alone(node.test, scope, repeats=True)
        self._emit_branching(ast.While(test, self._branch(node.body, scope, True), []), scope)

    def _with(self, node: ast.With | ast.AsyncWith, scope: Scope) -> ast.expr | None:
        first, *others = node.items
        manager = self.value(first.context_expr, scope)
        made = copy.copy(node)
        if others:
            made.items = others
        body: list[ast.stmt] = [copy.copy(made)] if others else node.body
        if manager is LOCK:
            return self.run(body, scope)
        if "suppress" in ast.unparse(first.context_expr):
            raise TooDynamicError("it suppresses an exception")
        target = first.optional_vars and self.target(first.optional_vars, scope)
        made.items = [ast.withitem(self.residual(manager), target)]
        with self.output.into([]) as made.body:
            result = self.run(body, scope)
            result = result and self.atom(result, "result")
        self.output.emit(made)
        return result

    def _try(self, node: ast.Try, scope: Scope) -> None:
        self._pin_all(node, scope)
        body, handlers = self._branch(node.body, scope), []
        for each in node.handlers:
            caught = each.type and self.alone(each.type, scope)
            bound = each.name and ast.unparse(self.target(name(each.name), scope))
            handlers.append(ast.ExceptHandler(caught, bound, self._branch(each.body, scope)))
        ends = (self._branch(part, scope) for part in (node.orelse, node.finalbody))
        self._emit_branching(ast.Try(body, handlers, *ends), scope)


def _assigned(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, Definition | ast.ClassDef):
        yield node.name
    if not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _assigned(child)


def _has(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(each, kinds) for each in ast.walk(node))


def _is_and(node: ast.expr) -> bool:
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And)


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_a_field(source: ast.expr) -> bool:
    if isinstance(source, ast.GeneratorExp):
        return not _has(source, ast.Call) and _is_a_field(source.generators[0].iter)
    return isinstance(source, ast.Attribute) and not _has(source, ast.Call)


def _matches(pattern: ast.pattern, value: object) -> bool:
    match pattern:
        case ast.MatchValue(value=ast.Constant(value=wanted)):
            return wanted == value
        case ast.MatchSingleton():
            return pattern.value is value
        case ast.MatchOr():
            return any(_matches(each, value) for each in pattern.patterns)
        case ast.MatchAs(pattern=None):
            return True
    raise TooDynamicError("it has a pattern that is no plain value")
