"""What a project asks models for, and through which frameworks. It reads code, and runs none."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from arena.model import Slot
from arena.project.layout import Project, own_files

_OUTPUT_KEYWORDS = (
    *("output_type", "result_type", "response_format", "response_model", "text_format"),
    *("output_schema", "response_schema", "output_pydantic", "output_json", "output_cls"),
    *("structured_output_model", "pydantic_object"),
)
_OUTPUT_CALLS = ("with_structured_output", "as_structured_llm", "structured_predict")
_TOOL_CALLS = ("bind_tools", "ToolNode")
_TOOL_DECORATORS = ("tool", "tool_plain", "function_tool", "ai_function")
_MCP_SERVERS = ("mcp.server", "fastmcp")
_MODEL = re.compile(r"(?:[\w-]+[:/])?((?:gpt|claude|gemini)-[\w.-]+|o\d(?:-mini|-pro)?)")
_MOST_HOPS = 10  # of a name, from one module's import to the next


@dataclass(frozen=True)
class Use:
    file: Path  # that defines it, so that loading it runs as little as can be
    name: str
    slot: Slot
    imports: frozenset[str]  # of the module that hands it to a framework


@dataclass
class Survey:
    uses: list[Use] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # every name, attribute and keyword
    models: list[str] = field(default_factory=list)
    mcp_servers: list[Path] = field(default_factory=list)


class Module:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self.tree: ast.Module | None = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):
            self.tree = None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree)) if self.tree else []

    @property
    def statements(self) -> list[ast.stmt]:
        return self.tree.body if self.tree else []

    @cached_property
    def imports(self) -> frozenset[str]:
        found = set()
        for node in self.nodes:
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
        return frozenset(found)

    @property
    def is_mcp_server(self) -> bool:
        return any(name.startswith(_MCP_SERVERS) for name in self.imports)

    @property
    def may_define_subjects(self) -> bool:
        """One that cannot be read may too, and importing it will say what is wrong."""
        classes = (each for each in self.statements if isinstance(each, ast.ClassDef))
        has_fields = any(isinstance(line, ast.AnnAssign) for each in classes for line in each.body)
        return self.tree is None or has_fields or any(self.decorated_tools())

    def decorated_tools(self) -> Iterator[str]:
        for each in () if self.is_mcp_server else self.statements:
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef) and any(
                _last_name(decorator) in _TOOL_DECORATORS for decorator in each.decorator_list
            ):
                yield each.name


def uses_any(imports: Sequence[str] | frozenset[str] | set[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"{name}.", f"{glob}.*") for name in imports for glob in globs)


def survey(project: Project, folder: Path) -> Survey:
    found, resolver = Survey(), _Resolver(project)
    for file in own_files(folder, ".py"):
        module = resolver.module(file.resolve())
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
    return found


def _handed_over(call: ast.Call) -> Iterator[tuple[ast.expr, Slot]]:
    for keyword in call.keywords:
        if keyword.arg in (*_OUTPUT_KEYWORDS, "tools"):
            yield keyword.value, "tool" if keyword.arg == "tools" else "output"
    name = _last_name(call)
    if call.args and name in (*_OUTPUT_CALLS, *_TOOL_CALLS):
        yield call.args[0], "tool" if name in _TOOL_CALLS else "output"
    for argument in call.args[1:2]:  # agents take a model, and then their tools
        if isinstance(argument, ast.List) and "agent" in name.lower():
            yield argument, "tool"


class _Resolver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._modules: dict[Path, Module] = {}

    def module(self, file: Path) -> Module:
        if file not in self._modules:
            self._modules[file] = Module(file)
        return self._modules[file]

    def definitions(
        self, module: Module, value: ast.expr, slot: Slot, hops: int = 0
    ) -> Iterator[tuple[Path, str]]:
        """Where each type or function that the expression stands for is defined."""
        if hops > _MOST_HOPS:
            return
        inner: list[ast.expr] = []
        match value:
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                inner = parts
            case ast.Starred(value=part):
                inner = [part]
            case ast.Call():  # a wrapper, as in Wrapper(Model) or Tool(function)
                inner = [*value.args[:1], *(keyword.value for keyword in value.keywords[:1])][:1]
            case ast.Name(id=name):
                yield from self._named(module, name, slot, hops)
            case ast.Attribute(value=ast.Name(id=owner), attr=name):
                if other := self._imported_module(module, owner):
                    yield from self._named(other, name, slot, hops + 1)
            case ast.Subscript() | ast.BinOp() if slot == "output":
                if self._is_of_own_types(module, value):
                    yield module.file, ast.unparse(value)
        for part in inner:
            yield from self.definitions(module, part, slot, hops + 1)

    def _named(
        self, module: Module, name: str, slot: Slot, hops: int
    ) -> Iterator[tuple[Path, str]]:
        for each in module.statements:
            if isinstance(each, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                if each.name == name and (slot == "tool" or isinstance(each, ast.ClassDef)):
                    yield module.file, name
            elif isinstance(each, ast.Assign | ast.AnnAssign) and each.value:
                targets = each.targets if isinstance(each, ast.Assign) else [each.target]
                if name in map(_last_name, targets):
                    is_alias = slot == "output" and isinstance(
                        each.value, ast.Subscript | ast.BinOp
                    )
                    found = self.definitions(module, each.value, slot, hops + 1)
                    yield from [(module.file, name)] if is_alias else found
        for node in module.nodes:
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                assert isinstance(node, ast.ImportFrom)
                other = self._source(module, node.module or "", node.level)
                if other and name == (alias.asname or alias.name) and hops < _MOST_HOPS:
                    yield from self._named(other, alias.name, slot, hops + 1)

    def _is_of_own_types(self, module: Module, value: ast.expr) -> bool:
        """Such as `list[Item]`, where each name is known at the top of the module."""
        names = [node.id for node in ast.walk(value) if isinstance(node, ast.Name)]
        imported = {
            alias.asname or alias.name
            for each in module.statements
            if isinstance(each, ast.Import | ast.ImportFrom)
            for alias in each.names
        }
        own = [name for name in names if any(self._named(module, name, "output", 1))]
        return bool(own) and all(n in (*own, *imported) or hasattr(builtins, n) for n in names)

    def _imported_module(self, module: Module, name: str) -> Module | None:
        for node in module.nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                if name == (alias.asname or alias.name):
                    parts = (getattr(node, "module", None), alias.name)
                    dotted, level = ".".join(filter(None, parts)), getattr(node, "level", 0)
                    return self._source(module, dotted, level)
        return None

    def _source(self, module: Module, dotted: str, level: int) -> Module | None:
        if level > len(module.file.parents):
            return None
        near = module.file.parents[max(level - 1, 0)]
        file = self._project.file_of(dotted or "__init__", near)
        return self.module(file) if file else None


def _names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.keyword):
        return [node.arg or ""]
    return [_last_name(node)] if isinstance(node, ast.Name | ast.Attribute) else []


def _last_name(node: ast.AST) -> str:
    """Such as "tool", of `agent.tool(retries=2)`."""
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""
