"""`arena.worker` as the specialiser sees it: each member of the task is a value or a definition."""

import ast
import inspect
import keyword
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from arena import worker
from arena.model import Json
from arena.repro import generated, users_code
from arena.repro.definitions import Definitions, Import
from arena.repro.excerpt import excerpt, with_own_modules
from arena.repro.specialise import specialised
from arena.repro.specialise.statements import Statements
from arena.repro.specialise.values import (
    NEVER_RAISED,
    Builtin,
    Record,
    TooDynamicError,
    assignment,
    expression,
    name,
    of_json,
    only_reads,
)
from arena.worker import references
from arena.worker.classes import Style

BASE_URL, MCP_URL = "base_url", "mcp_url"
_STYLES: dict[str, Style] = {
    "function": "field",
    "documented_function": "docstring",
    "annotated_function": "string",
}


class KnownTask:
    """`reports` are the fields of `task.report` to print, or None for all of them."""

    def __init__(self, message: Json, *, described: bool, reports: Collection[str] | None) -> None:
        self.definitions = Definitions()
        self._message, self._described, self._reports = message, described, reports
        self._walker = Statements()
        self._walker.addresses.add(MCP_URL)
        self._endpoint = self._known_endpoint()
        self._tools = [self._tool(spec) for spec in message["tools"]]

    def through(self, adapter: Path) -> list[ast.stmt]:
        """What the adapter's function does with this task. See `specialised`."""
        source = f"{inspect.getsource(worker.last)}\n{with_own_modules(adapter)}"
        module = ast.parse(excerpt(source, [self._message["call"]]))
        known: dict[str, ast.expr] = {
            **dict.fromkeys(("Task", "Endpoint", "Tool"), Record()),
            **dict.fromkeys(("InexpressibleError", "UnknownDialectError"), NEVER_RAISED),
            "wait": Builtin(self._wait),
            "written_out": Builtin(self._written_out),
        }
        return specialised(module, self._message["call"], self._task(), known, self._walker)

    def _task(self) -> Record:
        message = self._message
        return Record(
            {
                **known_members(message, "instructions", "prompt", "options"),
                "endpoint": lambda: self._endpoint,
                "schema": partial(self._constant, "SCHEMA", message["schema"]),
                "tools": lambda: ast.List(list(self._tools), ast.Load()),
                "mcp_url": lambda: name(MCP_URL) if message["mcp"] else ast.Constant(None),
                "report": lambda: Builtin(self._report),
                "output_class": partial(self._class, message["class"]),
                "output_type": partial(self._type, message["class"]),
            }
        )

    def _known_endpoint(self) -> Record:
        endpoint = self._message["endpoint"]
        pick = partial(self._walker.subscript, key=ast.Constant(endpoint["dialect"]))
        return Record(
            {
                **known_members(endpoint, "dialect", "api_key", "model", "stream"),
                "base_url": lambda: name(BASE_URL),
                "options": partial(of_json, self._message["model_options"]),
                "pick": lambda: Builtin(pick),
            }
        )

    def _tool(self, spec: Json) -> Record:
        title = spec["name"] if _is_identifier(spec["name"]) else "tool"
        return Record(
            {
                **known_members(spec, "name", "description"),
                **{form: partial(self._function, spec, style) for form, style in _STYLES.items()},
                "schema": partial(self._constant, f"{title.upper()}_SCHEMA", spec["schema"]),
                "run": partial(self._body, f"run_{title}", spec),
                "input_class": partial(self._class, spec["class"]),
                "decorated": partial(self._decorated, spec["class"]),
            }
        )

    def _constant(self, title: str, value: Json) -> ast.expr:
        self.definitions.add([assignment(name(title), of_json(value))])
        return name(title)

    def _class(self, spec: Json) -> ast.expr:
        if spec is None:
            raise TooDynamicError("it asks for a class that its entry does not take")
        if "source" in spec:
            self._generated(spec)
            self._walker.classes.add(spec["name"])
            return name(spec["name"])
        file = Path(spec["file"])
        if isinstance(users_code.definition(file, spec["name"]), ast.ClassDef):
            self._walker.classes.add(spec["name"])
        elif spec is not self._message["class"]:
            raise TooDynamicError("the tool is a function, and the framework takes a class")
        users_code.carry(file, spec["name"], self.definitions)
        return expression(spec["name"])

    def _generated(self, spec: Json) -> ast.ClassDef:
        statements = generated.parsed(spec["source"], described=self._described)
        self.definitions.add(statements)
        self.definitions.imports += [Import("typing", "Annotated"), Import("pydantic", "Field")]
        classes = (each for each in statements if isinstance(each, ast.ClassDef))
        return next(each for each in classes if each.name == spec["name"])

    def _type(self, spec: Json) -> ast.expr:
        if spec and "source" in spec and (bare := generated.bare_type(self._generated(spec))):
            self.definitions.add([assignment(name("OutputType"), bare)])
            return name("OutputType")
        return self._class(spec)

    def _decorated(self, spec: Json) -> ast.expr:
        if spec and "source" not in spec:
            users_code.plain_function(Path(spec["file"]), spec["name"])
        return ast.Constant(None)

    def _function(self, spec: Json, style: Style) -> ast.expr:
        """A user's function keeps its signature. Its body never runs, here as in the trial."""
        made = spec["class"]
        if made is None or not _is_identifier(spec["name"]):
            raise TooDynamicError("the tool has no form as a function")
        if "source" in made:
            model = self._generated(made)
            function = generated.as_function(model, spec["name"], spec["description"], style)
        else:
            function = users_code.plain_function(Path(made["file"]), made["name"])
            users_code.carry(Path(made["file"]), ast.unparse(function), self.definitions)
        function.body += _tool_body(spec, "locals()")
        self.definitions.add([function])
        return name(function.name)

    def _body(self, title: str, spec: Json) -> ast.expr:
        function = ast.parse(f"def {title}(*whole, **named): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.body = _tool_body(spec, "whole[0] if whole else named")
        self.definitions.add([function])
        return name(title)

    def _report(self, field: ast.expr, value: ast.expr) -> ast.expr:
        if not isinstance(field, ast.Constant):
            raise TooDynamicError("it reports a field whose name is not known")
        output, code = self._walker.output, self._walker.residual(value)
        if not only_reads(code):
            code = self._walker.atom(code)
        if self._reports is None or field.value in self._reports:
            label = ast.Constant(f"{field.value!s}:")
            printed = ast.Expr(ast.Call(name("print"), [label, code], []))
            is_tested = len(output.regions) > 1 and not output.regions[-1].repeats
            output.emit(printed if is_tested else ast.If(code, [printed], []))
        return ast.Constant(None)

    def _written_out(self, schema: ast.expr) -> ast.expr:
        """The script holds the worker's own function."""
        source = f"{inspect.getsource(worker.InexpressibleError)}\n{inspect.getsource(references)}"
        self.definitions.add(ast.parse(excerpt(source, ["written_out"])).body)
        return self._walker.call_as_code(name("written_out"), [schema], [])

    def _wait(self, work: ast.expr) -> ast.expr:
        run = ast.Attribute(self._walker.output.imported("asyncio"), "run", ast.Load())
        return self._walker.call_as_code(run, [work], [])


def known_members(table: Json, *names: str) -> dict[str, Callable[[], ast.expr]]:
    return {each: partial(of_json, table[each]) for each in names}


def _is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def _tool_body(spec: Json, arguments: str) -> list[ast.stmt]:
    label = ast.Constant(f"{spec['name']} ran with:")
    printed = ast.Call(name("print"), [label, expression(arguments)], [])
    return [ast.Expr(printed), ast.Return(ast.Constant(spec["result"]))]
