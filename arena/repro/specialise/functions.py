"""A call of the adapter's own function is inlined. One that a framework calls is written out."""

import ast
import copy
from abc import abstractmethod

from arena.repro.specialise.expressions import Expressions
from arena.repro.specialise.values import (
    Function,
    Record,
    Region,
    Scope,
    Static,
    TooDynamicError,
    dict_of,
    name,
)

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Functions(Expressions):
    @abstractmethod
    def run(self, body: list[ast.stmt], scope: Scope) -> ast.expr | None:
        """The value that these statements return, if they are sure to end in a `return`."""

    def function(self, node: Definition, scope: Scope) -> Function:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        defaults = [
            *zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True),
            *zip(given.kwonlyargs, given.kw_defaults, strict=True),
        ]
        values = {arg.arg: self.atom(self.value(d, scope), arg.arg) for arg, d in defaults if d}
        repeating = sum(region.repeats for region in self.output.regions)
        return Function(node, scope, values, self.output.slot(), repeating > len(self.callbacks))

    def call(
        self, function: Function, args: list[ast.expr], named: list[ast.keyword], is_awaited: bool
    ) -> ast.expr:
        is_spread = any(isinstance(arg, ast.Starred) for arg in args) or not all(
            k.arg for k in named
        )
        if is_spread or self._would_not_fit(function, [*args, *(each.value for each in named)]):
            made = self.call_as_code(function, args, named)
            return ast.Await(made) if is_awaited else made
        scope = Scope(function.scope, len(self.output.regions))
        for parameter, value in _bound(function, args, named).items():
            scope.names[parameter] = value if _is_name(value) else self.atom(value, parameter)
        if function.results is None:
            return self._inlined(function.node, scope, is_awaited)
        key = repr([_identity(value) for value in scope.names.values()])
        # An adapter caches a client only to save time, so another branch may make its own.
        if key not in function.results or function.results[key][0] not in self.output.regions:
            value = self._inlined(function.node, scope, is_awaited)
            function.results[key] = self.output.regions[-1], self.atom(value, function.node.name)
        return function.results[key][1]

    def _would_not_fit(self, function: Function, given: list[ast.expr]) -> bool:
        """It branches on what only the script knows, in a place for an expression alone."""
        branches = any(isinstance(each, ast.If | ast.For) for each in function.node.body)
        is_plain = function.results is None and not any(isinstance(v, Record) for v in given)
        return self.output.regions[-1].is_an_expression and branches and is_plain

    def define(self, function: Function) -> ast.Name:
        if function.results is not None:
            raise TooDynamicError(f"{function.node.name} is cached, and handed to other code")
        if function.is_in_a_loop:
            raise TooDynamicError("it makes a callback in a loop")
        if function.name is None:
            function.name = self.output.fresh(function.node.name)
            with self.output.into(function.slot.body):
                made = self.written(function)
                made.name = function.name.id
                self.output.emit(made)
        return function.name

    def written(self, function: Function) -> Definition:
        """With its own parameters, and with what is known of everything else put in."""
        made = copy.copy(function.node)
        made.args = copy.deepcopy(made.args)
        made.decorator_list = [self.alone(each, function.scope) for each in made.decorator_list]
        made.returns = self._annotation(made.returns, function.scope)
        given = made.args
        given.defaults = [
            self.residual(function.defaults[each.arg])
            for each in (*given.posonlyargs, *given.args)
            if each.arg in function.defaults
        ]
        given.kw_defaults = [
            self.residual(function.defaults[each.arg]) if each.arg in function.defaults else None
            for each in given.kwonlyargs
        ]
        scope = Scope(function.scope, len(self.output.regions) + 1)
        for each in (node for node in ast.iter_child_nodes(given) if isinstance(node, ast.arg)):
            if any(each.arg in outer.names for outer in self.callbacks):
                raise TooDynamicError(f"two nested functions have a parameter {each.arg}")
            each.annotation = self._annotation(each.annotation, function.scope)
            scope.names[each.arg] = name(each.arg)
        self.callbacks.append(scope)
        with self.output.into([], Region(repeats=True)) as made.body:
            if ast.get_docstring(function.node):  # a framework may show it to the model
                self.output.emit(function.node.body[0])
            if result := self.run(function.node.body, scope):
                self.output.emit(ast.Return(self.residual(result)))
        self.callbacks.pop()
        return made

    def _annotation(self, node: ast.expr | None, scope: Scope) -> ast.expr | None:
        if node is None or (isinstance(node, ast.Name) and isinstance(scope.find(node.id), Record)):
            return None
        return self.alone(node, scope)

    def _inlined(self, node: Definition, scope: Scope, is_awaited: bool) -> ast.expr:
        """Where it may return early, or is a coroutine, it stays a function with no parameters."""
        is_async = isinstance(node, ast.AsyncFunctionDef)
        with self.output.into([]) as body:
            result = self.run(node.body, scope) or ast.Constant(None)
            stays = scope.may_have_returned or (is_async and not is_awaited)
            if stays:
                self.output.emit(ast.Return(self.residual(result)))
        if not stays:
            self.output.block += body
            if is_awaited and not is_async:
                return ast.Await(self.residual(result))
            return result
        made = copy.copy(node)
        made.name, made.body = self.output.fresh(node.name).id, body
        made.args = ast.arguments([], [], None, [], [], None, [])
        made.decorator_list, made.returns = [], None
        self.output.emit(made)
        called = ast.Call(name(made.name), [], [])
        return ast.Await(called) if is_awaited else called


def _bound(
    function: Function, args: list[ast.expr], named: list[ast.keyword]
) -> dict[str, ast.expr]:
    """Each parameter's value, in the order that the caller computed them."""
    given = function.node.args
    positional = [each.arg for each in (*given.posonlyargs, *given.args)]
    by_name = {each.arg for each in (*given.args, *given.kwonlyargs)}
    bound = dict(zip(positional, args, strict=False))
    rest: dict[object, ast.expr] = {}
    for keyword in named:
        if keyword.arg in by_name and keyword.arg not in bound:
            bound[keyword.arg] = keyword.value
        else:
            rest[keyword.arg] = keyword.value
    if given.vararg:
        bound[given.vararg.arg] = ast.Tuple(args[len(positional) :], ast.Load())
    if given.kwarg:
        bound[given.kwarg.arg] = dict_of(rest)
    bound |= {key: value for key, value in function.defaults.items() if key not in bound}
    has_extra = (rest and not given.kwarg) or (args[len(positional) :] and not given.vararg)
    if has_extra or not bound.keys() >= {*positional, *by_name}:
        raise TooDynamicError(f"a call does not fit {function.node.name}")
    return bound


def _is_name(value: ast.expr) -> bool:
    """Even a variable that changes is safe as an argument: the callee cannot assign to it."""
    return isinstance(value, ast.Name)


def _identity(value: ast.expr) -> object:
    if display := getattr(value, "display", None):
        return _identity(display)
    if isinstance(value, ast.Dict | ast.Tuple):
        return [
            _identity(each) for each in ast.iter_child_nodes(value) if isinstance(each, ast.expr)
        ]
    return id(value) if isinstance(value, Static) else ast.unparse(value)
