"""The schemas of an OpenAPI or Swagger document, as JSON Schema."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from arena.dialects.gemini import openapi as gemini_openapi
from arena.errors import bad_input
from arena.escaping import one_line
from arena.load.sources.documents import Part, SourceDocument
from arena.load.sources.extract import target_of, with_references
from arena.load.sources.named import NamedSchema
from arena.load.sources.recognise import has_constraint
from arena.model import Schema
from arena.scoring.subschemas import pointer, subschemas

MAX_CHARACTERS = 64_000_000  # in all, as each schema gets its own copy of what it refers to

_METHODS = ("get", "put", "post", "delete", "patch", "options", "head", "trace", "query")


def version_of(document: SourceDocument) -> str | None:
    """The document's version, such as "OpenAPI 3.1.0", or None if it is not OpenAPI."""
    fields = document.top.fields
    for key, name in (("openapi", "OpenAPI"), ("swagger", "Swagger")):
        if re.fullmatch(r"\d[\w.-]{0,20}", str(fields.get(key))):
            return f"{name} {fields[key]}"
    return None


def schemas_in(api: SourceDocument) -> Iterator[NamedSchema]:
    """The named schemas, then those that a request or a response of an operation spells out."""
    size = 0
    for name, part in (*_components(api.top), *_bodies(api.top)):
        file = "" if part.document is api else part.document.file
        named = schema_at(api, part.named(one_line(f"{file}#{pointer(part.path)}", 200)), name)
        size += len(json.dumps(named.schema))
        if size > MAX_CHARACTERS:
            what = f"its schemas, each with what it refers to, pass {MAX_CHARACTERS:,} characters"
            fix = "name one, as in FILE#/components/schemas/NAME."
            raise bad_input(what, fix, file=api.file)
        yield named


def schema_at(api: SourceDocument, part: Part, name: str) -> NamedSchema:
    version = version_of(api) or ""
    notes = (f"{api.file} was read as {version}, with each of its schemas as JSON Schema.",)
    named = NamedSchema(
        name, part.words("description"), {}, None, api.file, part.place, notes=notes
    )
    named = with_references(named, part)
    if version.startswith(("Swagger", "OpenAPI 3.0")):
        return replace(named, schema=_from_3_0(named.schema))
    return named


def _components(top: Part) -> Iterator[tuple[str, Part]]:
    for written in (top.at("components", "schemas"), top.at("definitions")):
        table = target_of(written) or written
        yield from ((name, table.at(name)) for name in table.fields if _constrains(table.at(name)))


def _bodies(top: Part) -> Iterator[tuple[str, Part]]:
    tables = (
        top.at("paths"),
        top.at("webhooks"),
        top.at("x-webhooks"),
        top.at("components", "pathItems"),
    )
    callbacks = top.at("components", "callbacks")
    met: set[int] = set()
    for table in (*tables, *map(callbacks.at, callbacks.fields)):
        yield from _of_paths(table, met)
    for name in top.at("parameters").fields:
        yield from _in_the_body(name, [top.at("parameters", name)])
    for name in top.at("responses").fields:
        yield from _spelled_out(name, top.at("responses", name))
    for kind in ("requestBodies", "responses"):
        for name in top.at("components", kind).fields:
            yield from _spelled_out(name, top.at("components", kind, name))


def _of_paths(table: Part, met: set[int]) -> Iterator[tuple[str, Part]]:
    """The schemas under `paths`. `met` keeps a path item from being read twice."""
    for route in table.fields:
        item = target_of(table.at(route)) or table.at(route)
        if id(item.value) in met:
            continue
        met.add(id(item.value))
        yield from _in_the_body(f"{route} request", item.at("parameters").items())
        others = item.at("additionalOperations")
        operations = {method: item.at(method) for method in _METHODS}
        operations |= {method: others.at(method) for method in others.fields}
        for method, operation in operations.items():
            name = operation.words("operationId") or f"{method} {route}"
            yield from _spelled_out(f"{name} request", operation.at("requestBody"))
            yield from _in_the_body(f"{name} request", operation.at("parameters").items())
            for status in operation.at("responses").fields:
                yield from _spelled_out(f"{name} {status}", operation.at("responses", status))
            for callback in operation.at("callbacks").fields:
                yield from _of_paths(operation.at("callbacks", callback), met)


def _in_the_body(name: str, parameters: Iterable[Part]) -> Iterator[tuple[str, Part]]:
    """Swagger's form of a request's body."""
    for parameter in parameters:
        if parameter.words("in") == "body":
            yield from _spelled_out(name, replace(parameter, place=""))


def _spelled_out(name: str, body: Part) -> Iterator[tuple[str, Part]]:
    """The schema of a body's JSON, unless that is only a `$ref` to a named one."""
    media = next((kind for kind in body.at("content").fields if "json" in kind), None)
    schema = body.at("content", media, "schema") if media else body.at("schema")
    if _constrains(schema) and not schema.words("$ref").startswith("#"):
        yield name, schema


def _constrains(part: Part) -> bool:
    return has_constraint(part.value) and part.words("type") != "file"


def _from_3_0(schema: Schema) -> Schema:
    """A schema of OpenAPI 3.0 as JSON Schema: `nullable` and draft 4's bounds are rewritten."""
    waiting = [schema]
    for subschema in waiting:
        if "$ref" in subschema:  # what stands beside it is ignored
            for keyword in subschema.keys() - {"$ref", "$defs", "$schema"}:
                del subschema[keyword]
        waiting += (below for _, below in subschemas(subschema))
        flags = [subschema.pop(name, None) is True for name in ("nullable", "x-nullable")]
        if any(flags) and isinstance(subschema.get("type"), str):  # an enum must list null itself
            subschema["type"] = [subschema["type"], "null"]
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if not isinstance(subschema.get(flag), bool):
                continue
            if subschema.pop(flag) and bound in subschema:
                subschema[flag] = subschema.pop(bound)
    return gemini_openapi.meaning(schema)  # which is a subset of the same version
