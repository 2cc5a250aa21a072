"""One of the project's Python files, read and never run."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

Function = ast.FunctionDef | ast.AsyncFunctionDef

_TOOL_DECORATORS = ("tool", "tool_plain", "function_tool", "ai_function")
_MCP_SERVERS = ("mcp.server", "fastmcp")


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
            if isinstance(each, Function) and any(
                last_name(decorator) in _TOOL_DECORATORS for decorator in each.decorator_list
            ):
                yield each.name

    @cached_property
    def top_names(self) -> dict[str, list[ast.ClassDef | Function | ast.expr]]:
        """What the module's own statements define or assign, by name."""
        found: dict[str, list[ast.ClassDef | Function | ast.expr]] = defaultdict(list)
        for each in self.statements:
            if isinstance(each, ast.ClassDef | Function):
                found[each.name].append(each)
            for target, value in assignments(each):
                if isinstance(target, ast.Name):
                    found[target.id].append(value)
        return found

    @cached_property
    def origins(self) -> dict[str, list[tuple[str, int]]]:
        """For each name that an import gives: its dotted name, and how many dots lead that."""
        found = defaultdict(list)
        for node in self.nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                dotted = ".".join(filter(None, (getattr(node, "module", None), alias.name)))
                found[alias.asname or alias.name].append((dotted, getattr(node, "level", 0)))
        return found

    def owner_of(self, name: ast.Name) -> Function | None:
        """The innermost function around it that has this name as its own."""
        functions = (each for each in self.around(name) if isinstance(each, Function))
        return next((each for each in functions if name.id in own_names(each)), None)

    def around(self, node: ast.AST) -> Iterator[ast.AST]:
        """What holds the node, from the inside out."""
        while node in self._parents:
            node = self._parents[node]
            yield node

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}


@lru_cache(maxsize=4096)
def own_names(function: Function) -> dict[str, list[ast.expr]]:
    """Each with what the function assigns to it."""
    found: dict[str, list[ast.expr]] = {}
    for node in ast.walk(function):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.ClassDef(name=name):
                found.setdefault(name, [])
        for target, value in assignments(node):
            if isinstance(target, ast.Name):
                found.setdefault(target.id, []).append(value)
    return found


def last_name(node: ast.AST) -> str:
    """Such as "tool", of `agent.tool(retries=2)`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            return [(target, value)]
        case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
            return [(target, value)]
    return []
