"""Each kind of expression: its value where that is known, and otherwise its code."""

import ast
import builtins
import copy
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from keyword import iskeyword

from arena.repro.specialise.contents import Contents
from arena.repro.specialise.output import reread
from arena.repro.specialise.tidy import as_one_expression
from arena.repro.specialise.values import (
    LOCK,
    Builtin,
    Function,
    OneOf,
    Record,
    Region,
    Scope,
    Static,
    TooDynamicError,
    definition,
    dict_of,
    is_display,
    members,
    name,
)

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
CACHES = ("functools.cache", "functools.lru_cache")
_SEES_ITS_SCOPE = ("locals", "globals", "vars", "eval", "exec", "__name__")


class Expressions(Contents):
    def __init__(self) -> None:
        super().__init__()
        self.callbacks: list[Scope] = []  # of the functions that are being written

    @abstractmethod
    def call(
        self, function: Function, args: list[ast.expr], named: list[ast.keyword], is_awaited: bool
    ) -> ast.expr: ...

    @abstractmethod
    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> Function: ...

    @abstractmethod
    def bind(self, target: ast.expr, value: ast.expr, scope: Scope) -> None: ...

    @abstractmethod
    def target(self, node: ast.expr, scope: Scope) -> ast.expr:
        """As code, where the script itself does the assigning."""

    def code(self, node: ast.expr, scope: Scope) -> ast.expr:
        return self.residual(self.value(node, scope))

    def value(self, node: ast.expr, scope: Scope) -> ast.expr:
        match node:
            case ast.Constant():
                return node
            case ast.Name():
                return self._name(node.id, scope)
            case ast.Attribute():
                return self._attribute(self.value(node.value, scope), node.attr)
            case ast.Subscript():
                return self.subscript(*self.values([node.value, node.slice], scope))
            case ast.Call():
                return self._call(node, scope, is_awaited=False)
            case ast.Await(value=ast.Call() as called):
                return self._call(called, scope, is_awaited=True)
            case ast.Dict():
                return self._dict(node, scope)
            case ast.List() | ast.Tuple():
                items = self._spread(self.values(node.elts, scope))
                made = type(node)(items, ast.Load())
                if is_display(made):
                    return type(node)([self.item(item) for item in items], ast.Load())
                return self.residual(made)
            case ast.Starred():
                inner = self.value(node.value, scope)
                return ast.Starred(self.display(inner) or self.residual(inner), ast.Load())
            case ast.BinOp():
                return self._operation(node.op, *self.values([node.left, node.right], scope))
            case ast.Compare(ops=[operator], comparators=[right]):
                return self._comparison(operator, *self.values([node.left, right], scope))
            case ast.UnaryOp(op=ast.Not()):
                truth = self.truth(operand := self.value(node.operand, scope))
                if truth is None:
                    return ast.UnaryOp(node.op, self.residual(operand))
                return ast.Constant(not truth)
            case ast.BoolOp():
                return self._either(node, scope)
            case ast.IfExp():
                truth = self.truth(test := self.value(node.test, scope))
                if truth is not None:
                    return self.value(node.body if truth else node.orelse, scope)
                arms = (self.alone(arm, scope) for arm in (node.body, node.orelse))
                return ast.IfExp(self.residual(test), *arms)
            case ast.JoinedStr():
                return _joined(self._with_code(node, scope))
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node, scope)
            case ast.Lambda():
                return self.function(definition("", node.args, [ast.Return(node.body)]), scope)
            case ast.NamedExpr(target=ast.Name(id=text)) if (
                len(self.output.regions) == scope.depth or text in scope.variables
            ):
                self.bind(node.target, self.value(node.value, scope), scope)
                return self._name(text, scope)
            case ast.Await() | ast.UnaryOp() | ast.Set() | ast.Slice() | ast.FormattedValue():
                return self._with_code(node, scope)
        raise TooDynamicError(f"it has an expression of the kind {type(node).__name__}")

    def values(self, nodes: Sequence[ast.expr], scope: Scope) -> list[ast.expr]:
        """In order: where a later one writes statements, an earlier one is computed before them."""
        found = []
        for node in nodes:
            found.append((self.value(node, scope), self.output.slot(), self.output.emitted))
        values, emitted = [], self.output.emitted
        for value, slot, then in found:
            with self.output.into(slot.body):
                values.append(value if then == emitted else self._computed(value))
        return values

    def alone(self, node: ast.expr, scope: Scope, *, repeats: bool = False) -> ast.expr:
        """As code, in a place that may not be reached and that has no room for statements."""
        with self.output.into([], Region(repeats, is_an_expression=True)) as block:
            block.append(ast.Expr(self.code(node, scope)))
        return as_one_expression(reread(block), self.output.changing)

    def subscript(self, owner: ast.expr, key: ast.expr) -> ast.expr:
        table = self.table(owner)
        if table and isinstance(key, ast.Constant) and key.value in table:
            return table[key.value]
        if table and all(isinstance(each, Record) for each in table.values()):
            return OneOf(dict_of(table), self.residual(self.atom(key)))
        items = self.items(owner) if table is None else None
        if items and isinstance(key, ast.Constant) and key.value in range(len(items)):
            return items[range(len(items)).index(key.value)]  # type: ignore[arg-type]
        return ast.Subscript(self.residual(owner), self.residual(key), ast.Load())

    def _name(self, text: str, scope: Scope) -> ast.expr:
        owner = scope.owner(text)
        if owner is None:
            if text in _SEES_ITS_SCOPE or not hasattr(builtins, text):
                raise TooDynamicError(f"it uses the name {text}")
            return name(text)
        if self.callbacks and owner.depth < self.callbacks[-1].depth:
            owner.captured.add(text)
            is_changing = getattr(owner.names[text], "id", None) in self.output.changing
            if is_changing and text not in owner.variables:
                raise TooDynamicError(f"a callback keeps {text}, which its caller may change")
        return owner.names[text]

    def _attribute(self, owner: ast.expr, member: str) -> ast.expr:
        if isinstance(owner, OneOf):
            table = members(owner.table)
            chosen = dict_of({key: self._attribute(each, member) for key, each in table.items()})
            return ast.Subscript(self.residual(chosen), owner.key, ast.Load())
        if isinstance(owner, Record) and member in owner.members:
            return owner.members[member]()
        return ast.Attribute(self.to_be_changed(owner), member, ast.Load())

    def _computed(self, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Attribute | ast.Starred):
            value = copy.copy(value)
            value.value = self._computed(value.value)
            return value
        if isinstance(value, ast.FormattedValue | ast.Slice):
            raise TooDynamicError("a helper is called inside a formatted string or a slice")
        return value if isinstance(value, ast.Name) else self.item(value)

    def item(self, value: ast.expr, hint: str = "") -> ast.expr:
        """A display holds no call, so that it can be copied, searched and thrown away."""
        return value if is_display(value) else self.atom(value, hint)

    def _with_code(self, node: ast.expr, scope: Scope) -> ast.expr:
        """The same node, with each expression in it as code."""
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        done = iter([self.residual(value) for value in self.values(children, scope)])
        made = copy.copy(node)
        for field, old in ast.iter_fields(node):
            if isinstance(old, list):
                setattr(made, field, [next(done) for _ in old])
            elif isinstance(old, ast.expr):
                setattr(made, field, next(done))
        return made

    def _spread(self, values: list[ast.expr]) -> list[ast.expr]:
        spread: list[ast.expr] = []
        for value in values:
            items = self.items(value.value) if isinstance(value, ast.Starred) else None
            spread += [value] if items is None else items
        return spread

    def _dict(self, node: ast.Dict, scope: Scope) -> ast.expr:
        pairs = zip(node.keys, node.values, strict=True)
        found = iter(self.values([part for pair in pairs for part in pair if part], scope))
        made = ast.Dict([], [])
        for written in node.keys:
            key, value = written and next(found), next(found)
            if key is None and (table := self.table(value)) is not None:
                made.keys += dict_of(table).keys
                made.values += table.values()
            else:
                made.keys.append(key and self.residual(key))
                made.values.append(value)
        if not is_display(made):
            return self.residual(made)
        made.values = [self.item(value) for value in made.values]
        return dict_of(members(made))

    def _operation(self, operator: ast.operator, left: ast.expr, right: ast.expr) -> ast.expr:
        match operator, left, right:
            case ast.Add(), ast.Constant(value=str(start)), ast.Constant(value=str(end)):
                return ast.Constant(start + end)
            case ast.Add(), _, ast.Constant(value=""):
                return self.residual(left)
            case ast.BitOr(), _, _:
                first, second = self.table(left), self.table(right)
                if first is not None and second is not None:
                    return dict_of(first | second)
        return ast.BinOp(self.residual(left), operator, self.residual(right))

    def _comparison(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> ast.expr:
        answers: list[bool | None] = [None]
        if isinstance(operator, ast.In | ast.NotIn):
            if (items := self.items(right)) is not None and self.is_atom(left):
                answers = [self._is_equal(left, item) for item in items]
        elif isinstance(operator, ast.Eq | ast.NotEq) or (
            isinstance(operator, ast.Is | ast.IsNot) and _is_none(right)
        ):
            answers = [self._is_equal(left, right)]
        if None in answers:
            return ast.Compare(self.residual(left), [operator], [self.residual(right)])
        return ast.Constant(any(answers) == isinstance(operator, ast.In | ast.Eq | ast.Is))

    def _is_equal(self, left: ast.expr, right: ast.expr) -> bool | None:
        match left, right:
            case ast.Constant(), ast.Constant():
                return left.value == right.value
            case (ast.Constant(value=None), other) | (other, ast.Constant(value=None)):
                is_a_type = (self.output.origin(other) or "").startswith(("typing.", "types."))
                is_known = isinstance(other, Static) or is_display(other) or self._is_class(other)
                return False if is_a_type or is_known else None
        return None

    def _is_class(self, value: ast.expr) -> bool:
        return isinstance(value, ast.Name) and value.id in self.classes

    def _either(self, node: ast.BoolOp, scope: Scope) -> ast.expr:
        first, *others = node.values
        rest = ast.BoolOp(node.op, others) if others[1:] else others[0]
        truth = self.truth(value := self.value(first, scope))
        if truth is None:
            return ast.BoolOp(node.op, [self.residual(value), self.alone(rest, scope)])
        return value if truth == isinstance(node.op, ast.Or) else self.value(rest, scope)

    def _comprehension(self, node: Comprehension, scope: Scope) -> ast.expr:
        first = node.generators[0]
        source = self.value(first.iter, scope)
        items = None if first.ifs or node.generators[1:] else self.items(source)
        if items is not None and isinstance(node, ast.ListComp | ast.DictComp):
            return self._unrolled(node, items, scope)
        inner, made = Scope(scope, len(self.output.regions)), copy.copy(node)
        made.generators = []
        for each in node.generators:
            over = self.residual(source) if each is first else self.alone(each.iter, inner)
            target = self.target(each.target, inner)
            tests = [self.alone(test, inner, repeats=True) for test in each.ifs]
            made.generators.append(ast.comprehension(target, over, tests, each.is_async))
        for field in ("key", "value") if isinstance(node, ast.DictComp) else ("elt",):
            setattr(made, field, self.alone(getattr(node, field), inner, repeats=True))
        return made

    def _unrolled(
        self, node: ast.ListComp | ast.DictComp, items: list[ast.expr], scope: Scope
    ) -> ast.expr:
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        inner, made = Scope(scope, len(self.output.regions)), []
        for item in items:
            self.bind(node.generators[0].target, item, inner)
            made += [self.item(self.value(part, inner)) for part in parts]
        if isinstance(node, ast.ListComp):
            return ast.List(made, ast.Load())
        table = ast.Dict([self.residual(key) for key in made[::2]], made[1::2])
        return dict_of(members(table)) if is_display(table) else self.residual(table)

    def _call(self, node: ast.Call, scope: Scope, *, is_awaited: bool) -> ast.expr:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        head = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        given = [head, *node.args, *(keyword.value for keyword in node.keywords)]
        owner, *values = self.values(given, scope)
        args, named = self._spread(values[: len(node.args)]), []
        for keyword, value in zip(node.keywords, values[len(node.args) :], strict=True):
            if keyword.arg is None and (table := self.table(value)) is not None:
                named += _keywords(table)
            else:
                named.append(ast.keyword(keyword.arg, value))
        if method and not named and (known := self.known_method(owner, method, args)):
            return known
        called = self._attribute(owner, method) if method else owner
        if isinstance(called, Function):
            return self.call(called, args, named, is_awaited)
        if not (named or is_awaited) and (known := self._known_call(called, args)):
            return known
        made = self.call_as_code(called, args, named)
        return ast.Await(made) if is_awaited else made

    def call_as_code(
        self, called: ast.expr, args: list[ast.expr], named: list[ast.keyword]
    ) -> ast.expr:
        keywords = [ast.keyword(each.arg, self.residual(each.value)) for each in named]
        return ast.Call(self.residual(called), [self.residual(arg) for arg in args], keywords)

    def _known_call(self, called: ast.expr, args: list[ast.expr]) -> ast.expr | None:
        if isinstance(called, Builtin):
            return called.apply(*args)
        match self.output.origin(called) or getattr(called, "id", None), args:
            case origin, [Function() as function] if origin in CACHES:
                return replace(function, results={})
            case "threading.Lock" | "threading.RLock", []:
                return LOCK
            case "typing.get_origin", [kind] if self._is_class(kind):
                return ast.Constant(None)
            case "bool", [value] if (truth := self.truth(value)) is not None:
                return ast.Constant(truth)
        return None

    def known_method(self, owner: ast.expr, method: str, args: list[ast.expr]) -> ast.expr | None:
        match method, args:
            case "get", [ast.Constant(value=key), *default] if all(map(self.is_atom, default)):
                if (table := self.table(owner)) is not None:
                    return table.get(key, default[0] if default else ast.Constant(None))
            case "setdefault", [ast.Constant(value=key), default]:
                if (table := self.changeable(owner)) is not None:
                    found = table.setdefault(key, self.atom(default))
                    self.change(owner, table)
                    return found
            case "pop", [ast.Constant(value=key)]:
                if (table := self.changeable(owner)) and key in table:
                    found = table.pop(key)
                    self.change(owner, table)
                    return found
        return None


def _keywords(table: dict[object, ast.expr]) -> list[ast.keyword]:
    if all(isinstance(key, str) and key.isidentifier() and not iskeyword(key) for key in table):
        return [ast.keyword(str(key), value) for key, value in table.items()]
    return [ast.keyword(None, dict_of(table))]


def _joined(node: ast.expr) -> ast.expr:
    """A formatted string with its known parts written out."""
    assert isinstance(node, ast.JoinedStr)
    parts: list[ast.expr] = []
    for part in node.values:
        match part:
            case ast.FormattedValue(ast.Constant(value=str()) as known, -1, None):
                parts.append(known)
            case _:
                parts.append(part)
    texts = [str(part.value) for part in parts if isinstance(part, ast.Constant)]
    return ast.Constant("".join(texts)) if len(texts) == len(parts) else ast.JoinedStr(parts)


def _is_none(value: ast.expr) -> bool:
    return isinstance(value, ast.Constant) and value.value is None
