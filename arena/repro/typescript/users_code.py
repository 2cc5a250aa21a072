"""The user's own Zod object as they wrote it, with the declarations that it mentions."""

import re
from pathlib import Path

from arena.load.text import read_text
from arena.repro.specialise.values import TooDynamicError

# A declaration runs from the margin to the next line that starts a statement there.
_STATEMENT = re.compile(r"^(?=[A-Za-z_$/])", re.MULTILINE)
_DECLARED = re.compile(r"(?:export\s+)?(?:const|let|var|function|class|enum)\s+([\w$]+)")
_IMPORT = re.compile(r"""import\s+(?!type\s)(.*?)\s*from\s*["']([^"']+)["']""", re.DOTALL)
_TEXT = re.compile(r""""(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|//[^\n]*""")
_SUFFIXES = ("", ".ts", ".mts", ".js", ".mjs", "/index.ts", "/index.js")


def carry(file: Path, wanted: str, imports: list[str], definitions: dict[str, str]) -> None:
    """Adds what `wanted` needs, from this file and from those beside it that it imports."""
    statements = [text.strip() for text in _STATEMENT.split(read_text(file))]
    declared = {found[1]: text for text in statements if (found := _DECLARED.match(text))}
    if wanted not in declared:
        raise TooDynamicError(f"{file.name} has no plain declaration of {wanted}")
    needed, waiting = set[str](), {wanted}
    while waiting:
        needed |= waiting
        texts = (declared[word] for word in waiting if word in declared)
        waiting = {word for text in texts for word in _mentioned(text)} - needed
    for found in filter(None, map(_IMPORT.match, statements)):
        members = needed & set(re.findall(r"[\w$]+", found[1]))
        if members and not found[2].startswith((".", "@/", "~", "#")):
            imports.append(f'import {found[1]} from "{found[2]}";')
        elif members:
            for member in sorted(members - definitions.keys()):
                carry(_file_of(found[2], file), member, imports, definitions)
    for word, text in declared.items():
        code = text.removeprefix("export").lstrip()
        if word in needed and definitions.setdefault(word, code) != code:
            raise TooDynamicError(f"two things are called {word}")


def _mentioned(code: str) -> list[str]:
    """Neither the members nor the keys of objects."""
    return re.findall(r"(?:(?<=\.\.\.)|(?<![\w$.]))[\w$]+(?![\w$]|:)", _TEXT.sub("", code))


def _file_of(source: str, importer: Path) -> Path:
    stems = dict.fromkeys((source, re.sub(r"\.m?js$", "", source)))
    files = (importer.parent / f"{stem}{suffix}" for stem in stems for suffix in _SUFFIXES)
    if found := next((file for file in files if file.is_file()), None):
        return found
    raise TooDynamicError(f"{importer.name} imports {source}, which is no file beside it")
