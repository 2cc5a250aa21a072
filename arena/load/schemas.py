"""Finds the schemas in what people have to hand: schemas, tool definitions, lists, classes."""

import os
import re
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError, bad_input
from arena.load import text
from arena.load.schema_checks import check_schema
from arena.load.sources import forms, openapi, pointed
from arena.load.sources.documents import SourceDocument
from arena.load.sources.files import documents
from arena.load.sources.named import NamedSchema
from arena.load.sources.recognise import FORMS, likeness
from arena.model import Json

STDIN = "-"

_MARK_OF_A_SCHEMA = re.compile(
    r'//json-schema\.org/|"type"\s*:\s*"object"|^type: object|^openapi:', re.MULTILINE
)


def read_schemas(source: str) -> list[NamedSchema]:
    """Reads the schemas in a file, at `FILE#/json/pointer`, or on standard input for "-".

    An invalid schema among several carries its `problems`. Alone, it raises `InputError`.
    """
    file, fragment = _split(source)
    if file == STDIN:
        file, content = text.STANDARD_INPUT, text.read_standard_input()
    else:
        content = text.read_text(Path(file))
    return all_checked(_from_documents(documents(content, file), file, fragment))


def schemas_if_any(path: Path) -> list[NamedSchema]:
    """The schemas in a file that was found in a folder, and so may hold any data.

    A broken one carries its `problems`, if the file is plainly meant to hold schemas.
    """
    file, content = path.as_posix(), ""
    try:
        content = text.read_text(path)
        found = [_checked(each) for each in _from_documents(documents(content, file), file)]
    except InputError as error:
        broken = NamedSchema(path.stem, "", {}, None, file, problems=error.problems)
        return [broken] if _MARK_OF_A_SCHEMA.search(content) else []
    if _MARK_OF_A_SCHEMA.search(content) and any(each.origins for each in found):
        return found
    return [each for each in found if not each.problems]


def schemas_in(value: Json, name: str) -> list[NamedSchema]:
    """The schemas in a value that is in no file, such as a server's list of tools."""
    text.check_nesting(value, name)
    return all_checked(_from_documents([SourceDocument(name, value)], name))


def _split(source: str) -> tuple[str, str]:
    """A file's own name may hold "#/", if a folder's ends in "#"."""
    if os.path.isfile(source):  # noqa: PTH113 (which never raises, whatever the name)
        return source, ""
    file, mark, fragment = source.rpartition("#/")
    return (file, f"/{fragment}") if mark else (source.removesuffix("#"), "")


def all_checked(found: list[NamedSchema]) -> list[NamedSchema]:
    checked = [_checked(named) for named in found]
    if len(checked) == 1 and checked[0].problems:
        raise InputError(*checked[0].problems)
    return checked


def _checked(named: NamedSchema) -> NamedSchema:
    try:
        if not named.problems:
            check_schema(named.schema, named.file, named.place)
    except InputError as error:
        schema = named.schema if isinstance(named.schema, dict) else {}
        return replace(named, schema=schema, problems=error.problems)
    return named


def _from_documents(read: list[SourceDocument], file: str, fragment: str = "") -> list[NamedSchema]:
    if fragment and len(read) != 1:
        what = f"holds {len(read)} documents, and a pointer needs one"
        raise bad_input(what, "leave the pointer out.", file=file)
    found = [each for document in read for each in _from_document(document, fragment)]
    notes = tuple(each for each in found if isinstance(each, str))
    schemas = [each for each in found if isinstance(each, NamedSchema)]
    if not schemas:
        raise bad_input(" ".join(("holds no schema.", *notes[:3])).rstrip("."), FORMS, file=file)
    return [replace(named, notes=notes + named.notes) for named in schemas]


def _from_document(document: SourceDocument, fragment: str) -> forms.Found:
    file, place = document.file, document.place
    if document.problems:
        yield NamedSchema(place, "", {}, None, file, place, problems=document.problems)
    elif fragment:
        yield from pointed.schemas_at(document, fragment)
    elif openapi.version_of(document):
        yield from openapi.schemas_in(document)
    elif document.is_fenced and not forms.holds_a_schema(document.top):
        yield f"{file}, {place}: the block was skipped, as {likeness(document.value)[0]}."
    else:
        yield from forms.schemas_in(document.top)
