"""Runs an adapter as far as one trial's known values take it, and writes down what is left.

Helpers are inlined, known values are put in, and branches that cannot run are dropped. Nothing of
the adapter is executed. What this cannot follow raises `TooDynamicError`, and is never guessed.
"""

import ast
from collections.abc import Mapping

from arena.repro.specialise.statements import Statements
from arena.repro.specialise.tidy import tidied
from arena.repro.specialise.values import Function, Scope, TooDynamicError


def specialised(
    module: ast.Module,
    call: str,
    task: ast.expr,
    known: Mapping[str, ast.expr],
    walker: Statements,
) -> list[ast.stmt]:
    """Statements that do what `call(task)` does. The last is its result, and calls nothing."""
    scope = Scope(None, depth=1, names=dict(known))
    try:
        walker.run(module.body, scope)
        function = scope.find(call)
        if not isinstance(function, Function):
            raise TooDynamicError(f"{call} is not a plain function")
        value = walker.call(function, [task], [], isinstance(function.node, ast.AsyncFunctionDef))
        walker.output.emit(ast.Expr(_named(walker.residual(value), walker)))
        return tidied(walker.output.statements(), walker.output.changing)
    except RecursionError:
        raise TooDynamicError("it calls itself") from None
    except SyntaxError as error:  # such as a `yield` or a `break` that inlining has stranded
        raise TooDynamicError(f"its shortened code would not be valid: {error.msg}") from None


def _named(code: ast.expr, walker: Statements) -> ast.expr:
    """`agent.run(...).output` becomes `result = agent.run(...)`, and then `result.output`."""
    match code:
        case ast.Await(value=ast.Attribute() as awaited):
            return ast.Await(_named(awaited, walker))
        case ast.Attribute():
            return ast.Attribute(_named(code.value, walker), code.attr, ast.Load())
        case ast.Subscript(slice=ast.Constant() | ast.UnaryOp(operand=ast.Constant())):
            return ast.Subscript(_named(code.value, walker), code.slice, ast.Load())
    return walker.residual(walker.atom(code, "result"))
