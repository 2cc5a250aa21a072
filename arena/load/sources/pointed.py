"""What `FILE#/json/pointer` names."""

from dataclasses import replace
from urllib.parse import unquote

from arena.errors import bad_input, suggest
from arena.escaping import one_line
from arena.load.sources import forms, openapi
from arena.load.sources.documents import Part, SourceDocument
from arena.load.sources.recognise import has_constraint, is_schema
from arena.scoring.subschemas import DEFINITIONS, pointer

_TABLES = (*DEFINITIONS, "schemas")


def schemas_at(document: SourceDocument, fragment: str) -> forms.Found:
    """A table of definitions gives each of them."""
    part = _followed(document.top, fragment)
    is_table = bool(part.path) and part.path[-1] in _TABLES and not is_schema(part.value)
    for each in [part.at(name) for name in part.fields] if is_table else [part]:
        each = each.named("#" + one_line(pointer(each.path), 200))
        scope = _scope(each)
        if openapi.version_of(document) and has_constraint(each.value):
            yield openapi.schema_at(document, each, each.name)
        elif scope and has_constraint(each.value):
            inside = Part(scope.alone().document, each.path[len(scope.path) :], each.place)
            yield forms.part_of_a_schema(inside)
        else:
            yield from forms.schemas_in(each)


def _followed(part: Part, fragment: str) -> Part:
    for step in fragment.split("/")[1:]:
        keys = range(len(part.value)) if isinstance(part.value, list) else part.fields
        known: dict[str, str | int] = {str(key): key for key in keys}
        spellings = (each.replace("~1", "/").replace("~0", "~") for each in (step, unquote(step)))
        if (name := next((name for name in spellings if name in known), None)) is None:
            what = f'has no "{one_line(step, 80)}" at #{one_line(pointer(part.path), 200)}'
            raise bad_input(what, suggest(step, known), file=part.document.file)
        part = part.at(known[name])
    return part


def _scope(part: Part) -> Part | None:
    """What "#" means in the part's `$ref`s, unless that is the part itself."""
    for depth in range(len(part.path)):
        above = replace(part, path=part.path[:depth])
        if is_schema(above.value) or not above.fields.keys().isdisjoint(
            (*DEFINITIONS, "components")
        ):
            return above
    return None
