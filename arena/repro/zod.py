"""The user's own Zod object as they wrote it, with the declarations that it mentions."""

import re
from collections.abc import Collection
from pathlib import Path

from arena.load.text import read_text

# A declaration runs from the margin to the next line that starts a statement there.
_STATEMENT = re.compile(r"^(?=[A-Za-z_$/])", re.MULTILINE)
_DECLARED = re.compile(r"(?:export )?(?:async )?(?:const|let|var|function|class|enum)\s+([\w$]+)")
_IMPORT = re.compile(r"""import\s+(?!type\s)(.*?)\s*from\s*["']([^"']+)["']""", re.DOTALL)
_SPECIFIER = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"'\s]+)["']""")
_TEXT = re.compile(r""""(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|//[^\n]*""")
_LOCAL = (".", "@/", "~", "#")
_SUFFIXES = ("", ".ts", ".mts", ".tsx", ".js", ".mjs", "/index.ts", "/index.js")


class _NoExcerptError(Exception):
    """The declarations cannot be told apart by their lines, or two share a name."""


def excerpt(file: Path, name: str, beside: str, reserved: Collection[str]) -> str | None:
    """Code that declares `name`, for a module that holds `beside`. None if it needs its files."""
    statements: dict[str, str] = {}
    try:
        _add(file, name, statements, set())
    except _NoExcerptError:
        return None
    taken = dict.fromkeys(reserved, "") | _bindings(beside)
    if any(taken.get(word, code) != code for word, code in statements.items()):
        return None
    return "\n".join(dict.fromkeys(c for word, c in statements.items() if word not in taken))


def local_imports(source: str) -> list[str]:
    """The specifiers by which the source imports files of its own project."""
    return [each for each in _SPECIFIER.findall(source) if each.startswith(_LOCAL)]


def packages(source: str) -> set[str]:
    """The specifiers by which the source imports packages."""
    return {each for each in _SPECIFIER.findall(source) if not each.startswith(_LOCAL)}


def file_of(specifier: str, importer: Path) -> Path | None:
    """The imported file. An alias, such as `@/lib`, is looked for under each folder above."""
    folders = [importer.parent]
    if not specifier.startswith("."):
        specifier = specifier.lstrip("@~#/")
        folders = [folder for each in importer.parents for folder in (each, each / "src")]
    stems = (specifier, re.sub(r"\.m?js$", "", specifier))
    files = (folder / f"{stem}{end}" for folder in folders for stem in stems for end in _SUFFIXES)
    return next((file.resolve() for file in files if file.is_file()), None)


def _add(file: Path, name: str, statements: dict[str, str], done: set[tuple[Path, str]]) -> None:
    """Adds the statements that `name` needs, in order, by the names that they bind."""
    done.add((file, name))
    source = read_text(file)
    bindings = _bindings(source)
    if name not in bindings or "require(" in source:
        raise _NoExcerptError
    needed, waiting = set[str](), {name}
    while waiting:
        needed |= waiting
        codes = (bindings[word] for word in waiting if word in bindings)
        waiting = {word for code in codes for word in _mentioned(code)} - needed
    is_cut = any(bindings[word].count("`") % 2 for word in needed & bindings.keys())
    if is_cut or (needed - bindings.keys()) & _declared_otherwise(source):
        raise _NoExcerptError
    for word, code in bindings.items():
        imported = _IMPORT.match(code)
        if word in needed and imported and imported[2].startswith(_LOCAL):
            other = file_of(imported[2], file)
            if other is None or imported[1] != f"{{ {word} }}":
                raise _NoExcerptError
            if (other, word) not in done:
                _add(other, word, statements, done)
        elif word in needed and statements.setdefault(word, code) != code:
            raise _NoExcerptError


def _bindings(source: str) -> dict[str, str]:
    """Each top-level name with its statement. Each imported name gets an import of its own."""
    found = {}
    for text in map(str.strip, _STATEMENT.split(source)):
        if declared := _DECLARED.match(text):
            found[declared[1]] = text.removeprefix("export").lstrip()
        elif imported := _IMPORT.match(text):
            plain, _, braced = imported[1].rstrip("}").partition("{")
            clauses = [each.strip() for each in plain.split(",")]
            clauses += [f"{{ {each.strip()} }}" for each in braced.split(",")]
            for clause in clauses:
                if words := re.findall(r"[\w$]+", clause):
                    found[words[-1]] = f'import {clause} from "{imported[2]}";'
    return found


def _declared_otherwise(source: str) -> set[str]:
    """The names declared as `b` and `c` are in `const a = 1, b = 2` and `const { c } = d`."""
    after_commas = re.findall(r",\s*([\w$]+)\s*=[^=>]", source)
    patterns = re.findall(r"^(?:export )?(?:const|let|var)\s*[{\[]([^=]*)", source, re.MULTILINE)
    return {*after_commas, *re.findall(r"[\w$]+", " ".join(patterns))}


def _mentioned(code: str) -> list[str]:
    """The variables that the code mentions, and not the members or the keys of objects."""
    if _IMPORT.match(code):
        return []
    return re.findall(r"(?:(?<=\.\.\.)|(?<![\w$.]))[\w$]+(?![\w$]|:)", _TEXT.sub("", code))
