"""Plain TypeScript into the Python tree that means the same. Types are left out."""

import ast
import json
import keyword
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import TypeVar

from arena.repro.specialise.values import TooDynamicError, assignment, name
from arena.repro.typescript.tokens import END, Tokens

T = TypeVar("T")

UNDEFINED = ast.Constant(...)
NEW = "new"  # `new X(a)` is read as `new(X(a))`
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": ...}
_NOT_PLAIN = {
    *("let", "var", "for", "while", "do", "try", "class", "function", "this", "arguments"),
    *("typeof", "void", "delete", "yield", "break", "continue", "import", "enum", NEW),
}
_OUT_OF_REACH = ast.Global(["_"])  # the specialiser stops at it


def module(source: str) -> ast.Module:
    return ast.Module(_Reader(source).statements(END), [])


def as_identifier(word: str) -> str:
    """For a name that Python cannot spell, such as `finally` or that of a package."""
    if word.isidentifier() and not keyword.iskeyword(word):
        return word
    return f"x_{word.encode().hex()}_x"


def as_written(code: str) -> str:
    match = re.fullmatch(r"x_([0-9a-f]+)_x", code)
    return bytes.fromhex(match[1]).decode() if match else code


class _Reader:
    def __init__(self, source: str) -> None:
        self._tokens = Tokens(source)
        self._before: list[ast.stmt] = []  # functions that the statement being read holds
        self._declared: set[str] = set()
        self._is_async = False
        self._numbers = count()

    def statements(self, *ends: str) -> list[ast.stmt]:
        outer, found = self._before, []
        while self._tokens.peek() not in ends:
            self._before = []
            made = self._statement()
            found += [*self._before, *made]
        self._before = outer
        return found

    def _statement(self) -> list[ast.stmt]:
        tokens = self._tokens
        tokens.takes("export")
        if tokens.takes(";"):
            return []
        if tokens.takes("import", "type") or tokens.peek() == "type":
            tokens.skip_type(";")
            return []
        if tokens.takes("interface"):
            tokens.skip_type("{")
            tokens.skip_group()
            return []
        if tokens.takes("import"):
            members = self._members("as")
            tokens.expect("from")
            return self._ended(_import(self._primary(), members))
        if (is_async := tokens.takes("async", "function")) or tokens.takes("function"):
            title = self._declare(tokens.next())
            return [self._function(title, is_async, is_arrow=False)]
        if tokens.takes("{"):
            return self._block()
        if tokens.takes("const"):
            return self._ended(self._constant())
        if tokens.takes("if"):
            test, body = self._primary(), self._statement()
            return [ast.If(test, body, self._statement() if tokens.takes("else") else [])]
        if tokens.takes("switch"):
            return self._switch()
        if tokens.takes("throw"):
            error = self._expression()
            is_new = isinstance(error, ast.Call) and ast.unparse(error.func) == NEW
            is_ours = is_new and re.match(
                r"new\((Inexpressible|UnknownDialect)Error", ast.unparse(error)
            )
            return self._ended([ast.Raise(error.args[0] if is_ours else error, None)])  # type: ignore[attr-defined]
        if tokens.takes("return"):
            return self._ended(
                [self._return(UNDEFINED if tokens.peek() == ";" else self._expression())]
            )
        return self._ended([ast.Expr(self._expression())])

    def _ended(self, made: list[ast.stmt]) -> list[ast.stmt]:
        self._tokens.expect(";")
        return made

    def _block(self) -> list[ast.stmt]:
        body = self.statements("}")
        self._tokens.expect("}")
        return body

    def _return(self, value: ast.expr) -> ast.stmt:
        """An async function waits for a promise that it returns."""
        return ast.Return(_awaited(value) if self._is_async else value)

    def _declare(self, word: str) -> str:
        if word in self._declared:  # a block has a scope of its own, which Python's tree lacks
            raise TooDynamicError(f"a function declares {word} twice")
        self._declared.add(word)
        return as_identifier(word)

    def _constant(self) -> list[ast.stmt]:
        tokens = self._tokens
        target = self._members(":") if tokens.peek() == "{" else self._declare(tokens.next())
        if tokens.takes(":"):
            tokens.skip_type("=")
        tokens.expect("=")
        if isinstance(target, str):
            return [assignment(name(target), self._expression())]
        if tokens.takes("await", "import"):
            return _import(self._primary(), target)
        whole = f"whole_{next(self._numbers)}"
        return [assignment(name(whole), self._expression()), *_unpacked(whole, target)]

    def _members(self, renaming: str) -> list[tuple[str, str]]:
        """Of `{ a, b: c }` or `{ a, b as c }`: each member, and its name here."""

        def member() -> tuple[str, str]:
            is_type = self._tokens.peek(1) not in (",", "}", renaming) and self._tokens.takes(
                "type"
            )
            word = self._word()
            local = self._word() if self._tokens.takes(renaming) else word
            return ("", "") if is_type else (as_identifier(word), self._declare(local))

        self._tokens.expect("{")
        return [pair for pair in self._listed(member, "}") if pair[0]]

    def _switch(self) -> list[ast.stmt]:
        tokens, subject = self._tokens, f"subject_{next(self._numbers)}"
        made: list[ast.stmt] = [assignment(name(subject), self._primary())]
        tokens.expect("{")
        labels: list[ast.expr] = []
        while tokens.takes("case"):
            labels.append(self._primary())
            tokens.expect(":")
            if body := self.statements("case", "default", "}"):
                if not isinstance(body[-1], ast.Return | ast.Raise):
                    raise TooDynamicError("a case of a switch does not end in return or throw")
                tests: list[ast.expr] = [
                    ast.Compare(name(subject), [ast.Eq()], [x]) for x in labels
                ]
                made.append(
                    ast.If(ast.BoolOp(ast.Or(), tests) if tests[1:] else tests[0], body, [])
                )
                labels = []
        tokens.takes("default", ":")
        return made + self._block()

    def _function(self, title: str, is_async: bool, *, is_arrow: bool) -> ast.stmt:
        tokens, outer = self._tokens, (self._declared, self._is_async, self._before)
        self._declared, self._is_async, self._before = set(), is_async, []
        parameters = self._parameters()
        if tokens.takes(":"):
            tokens.skip_type("=>" if is_arrow else "{")
        body: list[ast.stmt] = []
        if is_arrow:
            tokens.expect("=>")
        if is_arrow and tokens.peek() != "{":
            body = [self._return(self._expression())]
        else:
            start = tokens.at
            try:
                tokens.expect("{")
                body = [*self._block(), ast.Return(UNDEFINED)]
            except TooDynamicError:
                tokens.at, body, self._before = start, [_OUT_OF_REACH], []
                tokens.skip_group()
        made = ast.parse(f"{'async ' if is_async else ''}def _(): pass").body[0]
        assert isinstance(made, ast.FunctionDef | ast.AsyncFunctionDef)
        made.name, made.args, made.body = (
            title,
            parameters[0],
            [*parameters[1], *self._before, *body],
        )
        self._declared, self._is_async, self._before = outer
        return made

    def _parameters(self) -> tuple[ast.arguments, list[ast.stmt]]:
        """With the statements that unpack them. Any may be left out, and is then `undefined`."""
        tokens = self._tokens
        unpacking: list[ast.stmt] = []

        def parameter() -> ast.arg:
            if tokens.peek() == "{":
                word = f"whole_{next(self._numbers)}"
                unpacking.extend(_unpacked(word, self._members(":")))
            else:
                word = self._declare(self._word())
            tokens.takes("?")
            if tokens.takes(":"):
                tokens.skip_type(",", ")", "=")
            return ast.arg(word)

        given = self._listed(parameter, ")") if tokens.takes("(") else [ast.arg(self._word())]
        return ast.arguments([], given, None, [], [], None, [UNDEFINED for _ in given]), unpacking

    def _expression(self) -> ast.expr:
        tokens = self._tokens
        if self._is_arrow():
            made = self._function("", tokens.takes("async"), is_arrow=True)
            match made:
                case ast.FunctionDef(body=[ast.Return(value=ast.expr() as value)]):
                    return ast.Lambda(made.args, value)
            made.name = f"callback_{next(self._numbers)}"  # type: ignore[attr-defined]
            self._before.append(made)
            return name(made.name)  # type: ignore[attr-defined]
        test = self._either("||")
        if not tokens.takes("?"):
            return test
        body = self._expression()
        tokens.expect(":")
        return ast.IfExp(test, body, self._expression())

    def _is_arrow(self) -> bool:
        tokens, start = self._tokens, self._tokens.at
        tokens.takes("async")
        if tokens.peek() == "(":
            tokens.skip_group()
        else:
            tokens.next()
        found, tokens.at = tokens.peek() == "=>", start
        return found

    def _either(self, sign: str) -> ast.expr:
        parts = [self._either("&&") if sign == "||" else self._comparison()]
        if self._tokens.takes(sign):
            parts.append(self._either(sign))
            return ast.BoolOp(ast.Or() if sign == "||" else ast.And(), parts)
        return parts[0]

    def _comparison(self) -> ast.expr:
        left = self._unary()
        while self._tokens.takes("+"):
            left = ast.BinOp(left, ast.Add(), self._unary())
        for sign, operator in (("===", ast.Eq()), ("!==", ast.NotEq())):
            if self._tokens.takes(sign):
                return ast.Compare(left, [operator], [self._unary()])
        return left

    def _unary(self) -> ast.expr:
        tokens = self._tokens
        if tokens.takes("!"):
            return ast.UnaryOp(ast.Not(), self._unary())
        if tokens.takes("await"):
            return _awaited(self._unary())
        is_new, value = tokens.takes(NEW), self._primary()
        while True:
            if tokens.takes("."):
                value = ast.Attribute(value, as_identifier(self._word()), ast.Load())
            elif tokens.takes("["):
                value = ast.Subscript(value, self._expression(), ast.Load())
                tokens.expect("]")
            elif tokens.takes("("):
                value = ast.Call(value, self._listed(self._item, ")"), [])
                value, is_new = ast.Call(name(NEW), [value], []) if is_new else value, False
            elif tokens.takes("as"):
                tokens.skip_type(",", ")", ";", "}", "]")
            elif is_new:
                raise TooDynamicError("it has `new` with no arguments")
            elif not tokens.takes("!"):
                return value

    def _primary(self) -> ast.expr:
        tokens = self._tokens
        token = tokens.next()
        if token == "(":
            value = self._expression()
            tokens.expect(")")
            return value
        if token == "[":
            return ast.List(self._listed(self._item, "]"), ast.Load())
        if token == "{":
            pairs = self._listed(self._property, "}")
            return ast.Dict([key for key, _ in pairs], [value for _, value in pairs])
        if token[0] == "`":
            return ast.JoinedStr(list(_template(token[1:-1])))
        if token[0] in "\"'":
            return ast.Constant(_text(token[1:-1]))
        if re.fullmatch(r"(0|[1-9]\d*)(\.\d*[1-9])?", token):
            return ast.Constant(json.loads(token))
        if token in _CONSTANTS:
            return ast.Constant(_CONSTANTS[token])
        if token in _NOT_PLAIN or not re.fullmatch(r"[^\W\d]\w*", token):
            raise TooDynamicError(f"it has `{token}`")
        return name(as_identifier(token))

    def _item(self) -> ast.expr:
        is_spread = self._tokens.takes("...")
        return ast.Starred(self._expression(), ast.Load()) if is_spread else self._expression()

    def _property(self) -> tuple[ast.expr | None, ast.expr]:
        tokens = self._tokens
        if tokens.takes("..."):
            return None, self._expression()
        key = _text(tokens.next()[1:-1]) if tokens.peek()[:1] in "\"'" else self._word()
        value = self._expression() if tokens.takes(":") else name(as_identifier(key))
        return ast.Constant(key), value

    def _word(self) -> str:
        if not re.fullmatch(r"[^\W\d]\w*", word := self._tokens.next()):
            raise TooDynamicError(f"it has `{word}` where plain code has a name")
        return word

    def _listed(self, read: Callable[[], T], closer: str) -> list[T]:
        found = []
        while not self._tokens.takes(closer):
            found.append(read())
            if self._tokens.peek() != closer:
                self._tokens.expect(",")
        return found


def _awaited(value: ast.expr) -> ast.expr:
    if isinstance(value, ast.IfExp):
        return ast.IfExp(value.test, _awaited(value.body), _awaited(value.orelse))
    return value if isinstance(value, ast.Await | ast.Constant) else ast.Await(value)


def _import(source: ast.expr, members: list[tuple[str, str]]) -> list[ast.stmt]:
    package = str(ast.literal_eval(source)) if isinstance(source, ast.Constant) else "."
    if package == "./arena/task.ts":
        return []
    if package.startswith("."):
        return [_OUT_OF_REACH]
    return [ast.ImportFrom(as_identifier(package), [ast.alias(*pair) for pair in members], 0)]


def _unpacked(whole: str, members: list[tuple[str, str]]) -> Iterator[ast.stmt]:
    for member, local in members:
        yield assignment(name(local), ast.Attribute(name(whole), member, ast.Load()))


def _template(body: str) -> Iterator[ast.expr]:
    for index, part in enumerate(re.split(r"\$\{([^{}]*)\}", body)):
        if index % 2:
            (field,) = module(f"({part});").body
            yield ast.FormattedValue(field.value, -1, None)  # type: ignore[attr-defined]
        elif "${" in part:
            raise TooDynamicError("it has braces within a template's field")
        elif part:
            yield ast.Constant(_text(part))


def _text(body: str) -> str:
    if re.search(r"""\\[^nt"'`\\]""", body):
        raise TooDynamicError("it has an unusual escape in a string")
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), body)
