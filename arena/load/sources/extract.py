"""Makes a whole schema of one part of a document, with all that it refers to under `$defs`.

A `$ref` may lead into another file, by a relative path. Nothing is fetched.
"""

import json
import os
import pathlib
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote, urlsplit

from arena.errors import InputError, bad_input
from arena.escaping import one_line
from arena.load import text
from arena.load.sources.documents import Origins, Part, SourceDocument
from arena.load.sources.files import documents
from arena.load.sources.named import NamedSchema
from arena.model import Json, Schema
from arena.scoring.references import draft_of
from arena.scoring.subschemas import DEFINITIONS, JsonPath, pointer, subschemas


def with_references(named: NamedSchema, part: Part) -> NamedSchema:
    """The named schema, with this part as its schema and the targets of its `$ref`s inside.

    A `$ref` to a file that cannot be read becomes its problem.
    """
    try:
        schema, origins = _extracted(part)
    except InputError as error:
        return replace(named, problems=error.problems)
    notes = (*named.notes, *_other_drafts(schema, origins))
    return replace(named, schema=schema, origins=origins, notes=notes)


def _extracted(start: Part) -> tuple[Schema, Origins]:
    start = Part(start.document, start.path)
    root: Schema = _copy(start)
    addresses = {start.at(*path): _address(path) for path, _ in _walk(root)}
    own = root["$defs"] if isinstance(root.get("$defs"), dict) else {}
    added: Schema = {}
    origins: dict[JsonPath, Part] = {(): start}
    pieces = [(start, root)]
    for part, piece in pieces:  # grows with each new definition
        for path, subschema in _walk(piece):
            if (target := target_of(part.at(*path))) is None:
                continue
            if target not in addresses:
                name = _free_name(target, own, added)
                addresses[target], origins["$defs", name] = _address(("$defs", name)), target
                added[name] = _as_a_definition(target)
                pieces.append((target, added[name]))
            subschema["$ref"] = addresses[target]
    for _, piece in pieces:
        for _, subschema in _walk(piece):
            for keyword in ("$id", "id"):  # each `$ref` now starts at the root
                if isinstance(subschema.get(keyword), str):
                    del subschema[keyword]
    if added:
        root["$defs"] = own | added
    if draft := start.document.top.words("$schema"):
        root = {"$schema": draft, **root}
    return root, Origins(origins)


def refers_to_a_file(part: Part) -> bool:
    return any(
        _relative_file(part.document, reference) is not None and not _inside(part.at(*path))
        for path, subschema in _walk(part.value)
        if isinstance(reference := subschema.get("$ref"), str)
    )


def target_of(part: Part) -> Part | None:
    """The part that this one's `$ref` leads to, if there is one."""
    if not (reference := part.words("$ref")):
        return None
    if inside := _inside(part):
        return inside
    if (file := _relative_file(part.document, reference)) is not None:
        other = _opened(file, part)
        if (path := other.references.target("", "#" + reference.partition("#")[2])) is not None:
            return Part(other, path)
    elif not reference.startswith("#") or part.document.referrer is None:
        return None
    # Left as it is, it would be looked up in the wrong file.
    raise _bad_reference(part, "leads nowhere", "add that definition, or correct the $ref.")


def _inside(part: Part) -> Part | None:
    path = part.document.references.target(pointer(part.path), part.words("$ref"))
    return None if path is None else Part(part.document, path)


def _relative_file(document: SourceDocument, reference: str) -> str | None:
    """An address in the same folder as the document's own `$id` also names a file beside it."""
    address = reference.partition("#")[0]
    folder = posixpath.dirname(document.top.words("$id") or document.top.words("id"))
    if "//" in folder:
        address = address.removeprefix(f"{folder}/")
    with suppress(ValueError):  # no address at all
        if (
            address
            and not urlsplit(address).scheme
            and not unquote(address).startswith(("/", "\\"))
        ):
            return unquote(address)
    return None


def _opened(name: str, referrer: Part) -> SourceDocument:
    holder = referrer.document
    file = os.path.normpath(pathlib.Path(holder.file).parent / name)
    if file not in holder.neighbours:
        if holder.file == text.STANDARD_INPUT:
            raise _bad_reference(referrer, "names a file", "give the schema as a file beside it.")
        if not os.path.isfile(file):  # noqa: PTH113 (which never raises, whatever the name)
            fix = "correct the path, or save the file there: nothing is ever fetched."
            raise _bad_reference(referrer, f"names {one_line(file, 200)}, which is no file", fix)
        found = documents(text.read_text(pathlib.Path(file)), file)
        if len(found) != 1 or found[0].problems:
            raise _bad_reference(referrer, "names a file that is not one document", "split it.")
        holder.neighbours[file] = found[0].beside(holder)
    return holder.neighbours[file]


def _bad_reference(part: Part, what: str, fix: str) -> Exception:
    shown, where = one_line(part.words("$ref"), 200), part.at("$ref").location()
    place = f"line {where.line}" if where else ""
    return bad_input(f'the $ref "{shown}" {what}', fix, file=part.document.file, place=place)


def _other_drafts(root: Schema, origins: Origins) -> Iterator[str]:
    for document in dict.fromkeys(part.document for part in origins.pieces.values()):
        if document.top.words("$schema") and draft_of(document.value) is not draft_of(root):
            yield f"{document.file} was read in the draft of the schema that refers to it."


def _as_a_definition(target: Part) -> Json:
    """A copy of a schema, less its own definitions. The used ones get a place beside it."""
    definition = _copy(target)
    for keyword in (*DEFINITIONS, "$schema") if isinstance(definition, dict) else ():
        definition.pop(keyword, None)
    return definition


def _walk(schema: Json) -> Iterator[tuple[JsonPath, Schema]]:
    waiting: list[tuple[JsonPath, Schema]] = [((), schema)] if isinstance(schema, dict) else []
    for path, subschema in waiting:
        yield path, subschema
        waiting += ((path + steps, below) for steps, below in subschemas(subschema))


def _free_name(target: Part, *tables: Schema) -> str:
    stem = re.sub(r"[^\w.-]", "_", target.name)
    name, number = stem, 1
    while any(name in table for table in tables):
        number += 1
        name = f"{stem}_{number}"
    return name


def _address(path: JsonPath) -> str:
    return "#" + quote(pointer(path), safe="/~$", errors="replace")


def _copy(part: Part) -> Json:
    return json.loads(json.dumps(part.value))
