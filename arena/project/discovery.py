"""What a project asks models for, and through which frameworks. It reads code, and runs none."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from arena.model import Slot
from arena.project.layout import Project, own_files
from arena.project.modules import last_name
from arena.project.resolver import Resolver

_OUTPUT_KEYWORDS = (
    *("output_type", "result_type", "response_format", "response_model", "text_format"),
    *("output_schema", "response_schema", "output_pydantic", "output_json", "output_cls"),
    *("structured_output_model", "pydantic_object"),
)
_OUTPUT_CALLS = ("with_structured_output", "as_structured_llm", "structured_predict")
_TOOL_CALLS = ("bind_tools", "ToolNode")
# A web framework's `response_model=` describes what the server sends, and no model's answer.
_WEB_ROUTES = ("get", "post", "put", "patch", "delete", "api_route", "add_api_route")
_MODEL = re.compile(r"(?:[\w-]+[:/])?((?:gpt|claude|gemini)-[\w.-]+|o\d(?:-mini|-pro)?)")


@dataclass(frozen=True)
class Use:
    file: Path  # that defines it, so that loading it runs as little as can be
    name: str
    slot: Slot
    imports: frozenset[str]  # of the module that hands it to a framework


@dataclass(frozen=True)
class Lost:
    """An output type that is handed over, but cannot be followed to its definition."""

    file: Path
    line: int
    written: str
    imports: frozenset[str]


@dataclass
class Survey:
    uses: list[Use] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # every name, attribute, keyword and keyword=text
    models: list[str] = field(default_factory=list)
    mcp_servers: list[Path] = field(default_factory=list)


def uses_any(imports: Sequence[str] | frozenset[str] | set[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"{name}.", f"{glob}.*") for name in imports for glob in globs)


def survey(project: Project, folder: Path) -> Survey:
    found, resolver = Survey(), Resolver(project, own_files(folder, ".py"))
    for module in resolver.modules:
        found.imports |= module.imports
        found.mcp_servers += [module.file] if module.is_mcp_server else []
        found.uses += [
            Use(module.file, n, "tool", module.imports) for n in module.decorated_tools()
        ]
        for node in module.nodes:
            found.names.update(_names(node))
            if isinstance(node, ast.Constant) and (named := _MODEL.fullmatch(str(node.value))):
                found.models.append(named[1])
            for value, slot in _handed_over(node) if isinstance(node, ast.Call) else ():
                places = resolver.definitions(module, value, slot)
                found.uses += [Use(file, name, slot, module.imports) for file, name in places]
                if slot == "output" and not places and _may_be_a_schema(value):
                    found.lost.append(
                        Lost(module.file, value.lineno, ast.unparse(value), module.imports)
                    )
    return found


def _handed_over(call: ast.Call) -> Iterator[tuple[ast.expr, Slot]]:
    name = last_name(call)
    if name in _WEB_ROUTES:
        return
    for keyword in call.keywords:
        if keyword.arg in _OUTPUT_KEYWORDS or (keyword.arg == "schema" and name in _OUTPUT_CALLS):
            yield keyword.value, "output"
        elif keyword.arg == "tools":
            yield keyword.value, "tool"
    if call.args and name in (*_OUTPUT_CALLS, *_TOOL_CALLS):
        yield call.args[0], "tool" if name in _TOOL_CALLS else "output"
    for argument in call.args[1:2]:  # agents take a model, and then their tools
        if isinstance(argument, ast.List) and "agent" in name.lower():
            yield argument, "tool"


def _may_be_a_schema(value: ast.expr) -> bool:
    """Not so `str`, `None` or `{"type": "json_object"}`."""
    if isinstance(value, ast.Dict):
        return not all(isinstance(each, ast.Constant) for each in value.values)
    names = (node.id for node in ast.walk(value) if isinstance(node, ast.Name))
    return not all(hasattr(builtins, name) for name in names)


def _names(node: ast.AST) -> list[str]:
    match node:
        case ast.keyword(arg=str(name), value=ast.Constant(value=str(text))):
            return [name, f"{name}={text}"]
        case ast.keyword(arg=str(name)):
            return [name]
        case ast.Name() | ast.Attribute():
            return [last_name(node)]
    return []
