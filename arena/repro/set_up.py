"""An entry's call as a user would write it against the real provider: code to paste."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace

from arena.dialects import DEFAULT_MODELS
from arena.escaping import for_shell
from arena.model import Adapter, Arena, Case, Entry, Json, Target, Trial
from arena.repro import python
from arena.repro.definitions import import_lines, imports_of
from arena.repro.requirements import Packages
from arena.repro.specialise.values import TooDynamicError
from arena.repro.task import BASE_URL, KnownTask
from arena.repro.typescript import script as typescript
from arena.repro.typescript.task import KnownTask as NodeTask
from arena.run.tasks import API_KEY, task_message

PROMPT = "What is the capital of Portugal?"
SCHEMA = {
    "title": "City",
    "type": "object",
    "properties": {"name": {"type": "string"}, "population": {"type": "integer"}},
    "required": ["name", "population"],
    "additionalProperties": False,
}
_PYDANTIC = """
from pydantic import BaseModel

class City(BaseModel):
    name: str
    population: int
"""
_ZOD = "z.object({ name: z.string(), population: z.number().int() })"
_CLASS = {"name": "City", "source": _PYDANTIC, "zod": _ZOD}


def set_up(adapter: Adapter, entry: Entry, dialect: str, versions: Mapping[str, str]) -> str | None:
    """The SDK finds the provider and the key by itself. None if there is no plain way to say it."""
    if adapter.command:
        return None
    case = Case("example", PROMPT, SCHEMA, ())
    target = Target(dialect=dialect, model=DEFAULT_MODELS[dialect])
    classless = replace(entry, takes="schema")  # the class is written here, and not generated
    trial = Trial(Arena("example", "answer", "", (case,), {}), case, classless, target)
    message = task_message(trial, "") | {"class": _CLASS}
    write = _for_node if adapter.runtime == "node" else _for_python
    try:
        return write(message, Packages(adapter, versions, [dialect]))
    except TooDynamicError:
        return None


def _for_python(message: Json, packages: Packages) -> str:
    task = KnownTask(message, described=True, reports=None)
    statements = _without_access(task.through(packages.adapter.folder / "adapter.py"))
    made = python.program(statements, task.definitions, "print(_)")
    standard = import_lines(each for each in made.imports if each.is_standard)
    others = import_lines(each for each in made.imports if not each.is_standard)
    paragraphs = ["\n".join(standard), "\n".join(others), *made.definitions, _spaced(made.call)]
    code = python.checked("\n\n".join(filter(None, paragraphs)))
    return f"# {for_shell('pip', 'install', *packages.direct(made.imported))}\n{code}\n"


def _spaced(code: str) -> str:
    """With a blank line on each side of a class or a function."""
    spaced = re.sub(r"^(class|def) .*\n( .*\n)+", r"\n\g<0>\n", code, flags=re.MULTILINE)
    return spaced.replace("\n\n\n", "\n\n").lstrip()


def _for_node(message: Json, packages: Packages) -> str:
    task = NodeTask(message, described=True, reports=None)
    statements = _without_access(task.through(packages.adapter.folder / "adapter.ts"))
    imports, call = typescript.program(statements, task)
    code = "\n\n".join(["\n".join(imports), *task.definitions.values(), call])
    wanted = packages.direct(typescript.sources(imports))
    return f"// {for_shell('npm', 'install', *wanted)}\n{code}\n"


def _without_access(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Less each argument, member and assignment that holds the local address or the dummy key."""
    module = _WithoutAccess().visit(ast.Module(statements, []))
    if any(map(_is_access, ast.walk(module))):
        raise TooDynamicError("the framework must be told the provider's address or key")
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    return [each for each in module.body if not _is_unused_import(each, used)]


def _is_unused_import(statement: ast.stmt, used: set[str]) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    return not any(each.bound in used for each in imports_of(statement))


class _WithoutAccess(ast.NodeTransformer):
    def visit_keyword(self, node: ast.keyword) -> ast.AST | None:
        return None if _is_access(node.value) else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        is_setting = isinstance(node.targets[0], ast.Subscript) and _is_access(node.value)
        return None if is_setting else self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        pairs = [
            pair for pair in zip(node.keys, node.values, strict=True) if not _is_access(pair[1])
        ]
        return self.generic_visit(ast.Dict([key for key, _ in pairs], [item for _, item in pairs]))


def _is_access(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name):
            return name == BASE_URL
        case ast.Constant(value=value):
            return value == API_KEY
        case (
            ast.BinOp(left=part) | ast.FormattedValue(value=part) | ast.JoinedStr(values=[part, *_])
        ):
            return _is_access(part)
        case ast.Call(func=ast.Attribute(), args=[wrapped], keywords=[]):  # such as a secret
            return _is_access(wrapped)
        case ast.Dict(values=[_, *_] as values):
            return all(map(_is_access, values))
    return False
