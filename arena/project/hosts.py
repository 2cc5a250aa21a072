"""The hosts that a project's code calls, of those whose dialect is no default, such as Bedrock's.

Only imports and whole texts count, so a comment or a field that has such a word names no host.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from arena.dialects import DEFAULT_DIALECTS, DIALECTS
from arena.project.layout import Project, own_files
from arena.providers.lookup import maker_of, provider_at, split_prefix

HOSTS = tuple(name for name in DIALECTS if name not in DEFAULT_DIALECTS)

Hosted = dict[str, list[str]]  # by dialect: the models that the code names there, perhaps none

_HAS_A_VERSION = re.compile(r"\S+-\S*\d\S*")  # unlike "amazon.com" and "meta.json"
_TAKES_A_MODEL = ("model", "model_id", "model_name", "id")


def in_project(project: Project) -> Hosted:
    """The hosts that any file of the project calls."""
    words = [*HOSTS, *filter(None, (maker_of(host).models for host in HOSTS))]
    may_name_one = re.compile("|".join(words), re.IGNORECASE).search
    found: Hosted = {}
    for file in own_files(project.root, ".py") if project.is_marked else ():
        if may_name_one(text := _text(file)):
            tree = _parsed(text)
            for host, models in _named(tree, tree).items():
                found[host] = list(dict.fromkeys([*found.get(host, ()), *models]))
    return found


def around(file: Path, line: int) -> tuple[Hosted, Hosted]:
    """The hosts that the function or statement at a line calls, and those that its file does."""
    tree = _parsed(_text(file))
    functions = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    holders = [n for n in (*tree.body, *functions) if n.lineno <= line <= (n.end_lineno or 0)]
    return _named(holders[-1], tree) if holders else {}, _named(tree, tree)


def with_dialect(model: str) -> str:
    """The model's name as DIALECT:NAME if it is one of these hosts', and otherwise as it is."""
    return next((f"{host}:{bare}" for host in HOSTS for bare in _in_a_text(host, model)), model)


def _named(scope: ast.AST, module: ast.Module) -> Hosted:
    found: Hosted = {}
    for host in HOSTS:
        if mentions := list(_mentions(host, scope, module)):
            found[host] = list(dict.fromkeys(filter(None, mentions)))
    return found


def _mentions(host: str, scope: ast.AST, module: ast.Module) -> Iterator[str]:
    """A model's name for each use of the host, or "" for a use that names none."""
    imported = set(_imported_for(host, module))
    for node in ast.walk(scope):
        match node:
            case ast.Constant(value=str(text)) if not _embeds(text):
                yield from _in_a_text(host, text)
            case ast.Call(func=ast.Name(name) | ast.Attribute(ast.Name(name))) if name in imported:
                if not _embeds(ast.unparse(node.func)):
                    given = (each.value for each in node.keywords if each.arg in _TAKES_A_MODEL)
                    yield _literal(next(given, None), module)


def _imported_for(host: str, module: ast.Module) -> Iterator[str]:
    """The module's names for what it imports from the host's SDK, or a framework's class for it."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                if host in f"{getattr(node, 'module', '')} {each.name}".lower():
                    yield each.asname or each.name


def _in_a_text(host: str, text: str) -> Iterator[str]:
    maker, (prefix, bare) = maker_of(host), split_prefix(text)
    if not re.fullmatch(r"[\w.:/-]+", text):
        return
    if maker.models and re.match(maker.models, text):
        if _HAS_A_VERSION.fullmatch(text):
            yield text
    elif any(fnmatchcase(prefix, glob) for glob in maker.prefixes):
        if not re.search(r"^/|^[A-Z]|^\d+$|\.[a-z]+$", bare):  # a URL, a permission, a port, a file
            yield bare.removeprefix("converse/")
    elif provider_at(f"{text}.") == maker.name:  # the service's name, as AWS's SDK takes it
        yield ""


def _literal(value: ast.expr | None, module: ast.Module) -> str:
    """The text that is written there, or that a constant of the module holds."""
    if isinstance(value, ast.Name):
        assigned = (each for each in module.body if isinstance(each, ast.Assign))
        value = next((a.value for a in assigned if ast.unparse(a.targets[0]) == value.id), None)
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else ""


def _embeds(name: str) -> bool:
    """Whether it is a model or a class for embeddings, which takes no schema."""
    return "embed" in name.lower()


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def _parsed(text: str) -> ast.Module:
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as for an invalid escape in the user's text
        return ast.parse(text)
    return ast.Module([], [])
