"""`worker/node/task.ts` as the specialiser sees it, and where JavaScript differs from Python."""

import ast
import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from arena.load.text import read_text
from arena.model import Json
from arena.repro.specialise import specialised
from arena.repro.specialise.statements import Statements
from arena.repro.specialise.values import (
    NEVER_RAISED,
    Builtin,
    Function,
    Record,
    TooDynamicError,
    dict_of,
    name,
    of_json,
    only_reads,
)
from arena.repro.task import BASE_URL, MCP_URL, known_members
from arena.repro.typescript import reader, users_code, writer
from arena.run import node

GLOBALS = (reader.NEW, "Object", "JSON", "Promise", "Error", "Array", "String", "URL", "console")


class _JavaScript(Statements):
    def truth(self, value: ast.expr) -> bool | None:
        if isinstance(value, ast.Constant):
            return value.value is not ... and bool(value.value)
        return True if self.items(value) is not None else super().truth(value)

    def known_method(self, owner: ast.expr, method: str, args: list[ast.expr]) -> ast.expr | None:
        match method, args:
            case "map", [Function() as function] if len(function.node.args.args) == 1:
                if self.table(owner) is None and (items := self.items(owner)) is not None:
                    made = (self.call(function, [item], [], False) for item in items)
                    return ast.List([self.item(each) for each in made], ast.Load())
            case "fromEntries", [listed] if getattr(owner, "id", None) == "Object":
                pairs = [self.items(pair) for pair in self.items(listed) or ()]
                known = [(p[0].value, p[1]) for p in pairs if p and isinstance(p[0], ast.Constant)]
                if self.items(listed) is not None and len(known) == len(pairs):
                    return dict_of(dict(known))
        return None


class KnownTask:
    """As `repro/task.py`. A class with `zod` gives the Zod object's code."""

    def __init__(self, message: Json, *, described: bool, reports: Collection[str] | None) -> None:
        self.definitions: dict[str, str] = {}  # by name, in order
        self.imports: list[str] = []
        self._message, self._described, self._reports = message, described, reports
        self._walker = _JavaScript()
        self._walker.addresses.add(MCP_URL)

    def through(self, adapter: Path) -> list[ast.stmt]:
        known: dict[str, ast.expr] = {word: name(word) for word in GLOBALS}
        known |= dict.fromkeys(("InexpressibleError", "UnknownDialectError"), NEVER_RAISED)
        module = reader.module(read_text(adapter))
        return specialised(module, self._message["call"], self._task(), known, self._walker)

    def _task(self) -> Record:
        message = self._message
        told = known_members(message["endpoint"], "dialect", "api_key", "model", "stream")
        endpoint = Record({**told, "base_url": lambda: name(BASE_URL)})
        tools: list[ast.expr] = [self._tool(spec) for spec in message["tools"]]
        return Record(
            {
                **known_members(message, "instructions", "prompt", "options"),
                **self._forms("Answer", message),
                "modelOptions": partial(of_json, message["model_options"]),
                "endpoint": lambda: endpoint,
                "tools": lambda: ast.List(list(tools), ast.Load()),
                "mcpUrl": lambda: name(MCP_URL) if message["mcp"] else reader.UNDEFINED,
                "report": lambda: Builtin(self._report),
            }
        )

    def _tool(self, spec: Json) -> Record:
        title = "".join(word.title() for word in re.findall("[A-Za-z0-9]+", spec["name"]))
        label, result = (
            writer.quoted(text) for text in (f"{spec['name']} ran with:", spec["result"])
        )
        body = f"function run{title}(input: unknown) {{\n  console.log({label}, input);\n"
        return Record(
            {
                **known_members(spec, "name", "description"),
                **self._forms(f"Input{title}", spec),
                "run": partial(self._define, f"run{title}", f"{body}  return {result};\n}}"),
            }
        )

    def _forms(self, title: str, spec: Json) -> dict[str, Callable[[], ast.expr]]:
        def schema() -> ast.expr:
            word = f"{title[0].lower()}{title[1:]}Schema"
            shown = spec["schema"] if self._described else _undescribed(spec["schema"])
            return self._define(word, f"const {word} = {writer.expression(of_json(shown))};")

        def zod() -> ast.expr:
            own = spec["class"] or {}
            if own.get("language") == "zod":
                users_code.carry(Path(own["file"]), own["name"], self.imports, self.definitions)
                return name(own["name"])
            self.imports.append('import { z } from "zod";')
            if "zod" in own:
                return self._define(own["name"], f"const {own['name']} = {own['zod']};")
            convert = "z.fromJSONSchema"
            if _has_open_object(spec["schema"]):
                convert = ast.unparse(self._define("zodOf", _of_the_worker("zodOf")))
            return self._define(title, f"const {title} = {convert}({ast.unparse(schema())});")

        return {"schema": schema, "zod": lambda: Builtin(zod)}

    def _define(self, word: str, code: str) -> ast.expr:
        code = code if "\n" in code else writer.wrapped(code)
        if self.definitions.setdefault(word, code) != code:
            raise TooDynamicError(f"two things are called {word}")
        return name(word)

    def _report(self, field: ast.expr, value: ast.expr) -> ast.expr:
        if not isinstance(field, ast.Constant):
            raise TooDynamicError("it reports a field whose name is not known")
        if not only_reads(value := self._walker.residual(value)):
            value = self._walker.atom(value)
        if self._reports is None or field.value in self._reports:
            log = ast.Attribute(name("console"), "log", ast.Load())
            printed = self._walker.call_as_code(log, [ast.Constant(f"{field.value!s}:"), value], [])
            self._walker.output.emit(ast.Expr(printed))
        return reader.UNDEFINED


def _of_the_worker(function: str) -> str:
    source = read_text(node.WORKER / "task.ts")
    found = re.search(rf"^function {function}\(.*?^}}", source, re.MULTILINE | re.DOTALL)
    assert found
    return found[0].replace("Json", "any")


def _has_open_object(schema: Json) -> bool:
    """Only then does the worker's `zodOf` differ from Zod's own conversion."""
    if isinstance(schema, list):
        return any(map(_has_open_object, schema))
    if not isinstance(schema, dict):
        return False
    others = schema.get("additionalProperties", "properties" in schema)
    return others in (True, {}) or any(map(_has_open_object, schema.values()))


def _undescribed(schema: Json) -> Json:
    """Of an object's own words, and its properties'."""
    if not isinstance(schema, dict):
        return schema
    plain = {key: value for key, value in schema.items() if key != "description"}
    if isinstance(properties := schema.get("properties"), dict):
        plain["properties"] = {key: _undescribed(each) for key, each in properties.items()}
    return plain
