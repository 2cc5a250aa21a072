"""Where a `$ref` leads. The validator and the schema tree both ask here, so they always agree.

`referencing` does the resolving, and nothing is fetched. Its own reading of each draft raises on
schemas that people do write, such as one in draft 4 with a property called "id", so it is given a
more tolerant one.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from jsonschema import Draft202012Validator, validators
from jsonschema_specifications import REGISTRY as META_SCHEMAS
from referencing import Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from arena.model import Json, Schema
from arena.scoring.subschemas import BY_NAME, JsonPath, subschemas
from arena.scoring.subschemas import pointer as pointer_to

_NAMING = frozenset(("$id", "id", "$anchor", "$dynamicAnchor"))


def draft_of(schema: Schema | bool) -> Any:
    """The validator class for the schema's `$schema`, and 2020-12 without one."""
    declared = schema.get("$schema") if isinstance(schema, dict) else None
    if not isinstance(declared, str):
        return Draft202012Validator
    address = declared.partition("://")[2]  # people mix up http and https
    for scheme in ("http", "https"):
        spelled = {"$schema": f"{scheme}://{address}"}
        try:
            draft = validators.validator_for(spelled, default=Draft202012Validator)
        except ValueError:  # not a URI
            break
        if draft is not Draft202012Validator:
            return draft
    return Draft202012Validator


class References:
    """Works on a copy of its own, so later edits to the schema do not show here."""

    def __init__(self, schema_text: str) -> None:
        self._schema = json.loads(schema_text)
        self.draft = draft_of(self._schema)
        resource = _tolerant(self.draft).create_resource(self._schema)
        address = resource.id() or ""
        for subschema in _objects(self._schema):
            # At a `$schema`, jsonschema and referencing would go back to their own classes.
            subschema.pop("$schema", None)
            if subschema is not self._schema:
                _disown(subschema, address)
        self._resolver = META_SCHEMAS.with_resource(address, resource).crawl().resolver(address)
        self._parts: dict[str, Any] = {}
        self._followed: dict[int, Json] = {}

    def part(self, pointer: str) -> Any:
        """The subschema at a pointer as `contents`, with the `resolver` for the `$ref`s in it."""
        if pointer not in self._parts:
            self._parts[pointer] = self._resolver.lookup("#" + pointer.replace("%", "%25"))
        return self._parts[pointer]

    def target(self, pointer: str, reference: str) -> JsonPath | None:
        """The path of the schema that a `$ref` at this pointer leads to, if it is in this one."""
        # A pointer that runs into a number or a text raises no `Unresolvable`.
        with suppress(Unresolvable, LookupError, TypeError, ValueError):
            resolver = self.part(pointer).resolver
            found = resolver.lookup(reference).contents
            if isinstance(found, dict):
                return self._paths[id(found)]
            if isinstance(found, bool):  # which has no identity, so its holder gives the place
                before, _, last = reference.rpartition("/")
                holder = resolver.lookup(before).contents
                key = unquote(last).replace("~1", "/").replace("~0", "~")
                return (*self._paths[id(holder)], int(key) if isinstance(holder, list) else key)
        return None

    def followed(self, subschema: Json) -> Json:
        """What a part's `$ref` names, None if nothing here, or the part itself if it has none."""
        if not (isinstance(subschema, dict) and "$ref" in subschema):
            return subschema
        if id(subschema) not in self._followed:
            found = None
            with suppress(Unresolvable, LookupError, TypeError, ValueError):
                here = self.part(pointer_to(self._paths[id(subschema)]))
                found = here.resolver.lookup(subschema["$ref"]).contents
            self._followed[id(subschema)] = found
        return self._followed[id(subschema)]

    @cached_property
    def _paths(self) -> dict[int, JsonPath]:
        """The path of each object and array, by its identity."""
        paths: dict[int, JsonPath] = {}
        waiting: list[tuple[JsonPath, Json]] = [((), self._schema)]
        for path, value in waiting:
            paths[id(value)] = path
            members = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += (((*path, key), m) for key, m in members if isinstance(m, dict | list))
        return paths


def _objects(schema: Json) -> Iterator[Schema]:
    """All that a `$ref` could show to be a subschema, under unknown keywords too."""
    waiting = [(schema, False)]
    for value, holds_names in waiting:
        if isinstance(value, list):
            waiting += ((item, False) for item in value)
        elif isinstance(value, dict) and holds_names:
            waiting += ((member, False) for member in value.values())
        elif isinstance(value, dict):
            yield value
            for keyword in value.keys() - {"const", "enum", "dependentRequired"}:
                waiting.append((value[keyword], keyword in BY_NAME))


def _disown(subschema: Schema, root_address: str) -> None:
    """A part that repeats the root's `$id`, or has an empty one, must not take the root's place."""
    for keyword in ("$id", "id"):
        name = subschema.get(keyword)
        if _is_address(name) and urljoin(root_address, str(name).rstrip("#")) == root_address:
            del subschema[keyword]


@cache
def _tolerant(draft: Any) -> Specification[Json]:
    official = specification_with(draft.META_SCHEMA["$schema"])

    def is_named(contents: Json) -> bool:
        return isinstance(contents, dict) and not _NAMING.isdisjoint(contents)

    def id_of(contents: Json) -> str | None:
        try:
            name = official.id_of(contents) if is_named(contents) else None
        except AttributeError:  # the name is no text
            return None
        return name if _is_address(name) else None

    def anchors_in(_: object, contents: Json) -> Iterator[Any]:
        with suppress(AttributeError):
            for anchor in official.anchors_in(contents) if is_named(contents) else ():
                if isinstance(anchor.name, str):
                    yield type(anchor)(
                        name=anchor.name, resource=tolerant.create_resource(contents)
                    )

    def subresources_of(contents: Json) -> list[Json]:
        return [sub for _, sub in subschemas(contents)] if isinstance(contents, dict) else []

    tolerant: Specification[Json] = Specification(  # type: ignore[call-arg]
        name=official.name,
        id_of=id_of,
        subresources_of=subresources_of,
        anchors_in=anchors_in,
        maybe_in_subresource=lambda segments, resolver, subresource: resolver.in_subresource(
            subresource
        ),
    )
    return tolerant


def _is_address(name: Json) -> bool:
    try:
        return isinstance(name, str) and urlsplit(name) is not None
    except ValueError:
        return False
