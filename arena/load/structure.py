"""Checks a TOML table against its published JSON Schema, and says what to change."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from arena.dialects import DIALECTS
from arena.errors import InputError, Problem, suggest
from arena.model import Json, Schema

FORMATS = Path(__file__).parent / "formats"
MOST_PROBLEMS = 20

_TYPES = {
    "string": "a string",
    "object": "a table",
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
}


def arena_kinds() -> list[str]:
    names = (path.name.split(".")[0].removeprefix("arena-") for path in FORMATS.glob("arena-*"))
    return sorted(set(names) - {"common"})


@cache
def format_schema(name: str) -> Schema:
    """The JSON Schema of one of arena's file formats, with "$DIALECTS" filled in."""
    text = (FORMATS / f"{name}.schema.json").read_text(encoding="utf-8")
    schema: Schema = json.loads(text.replace('"$DIALECTS"', json.dumps(DIALECTS)))
    return schema


def arena_schema(kind: str) -> Schema:
    """The keys that every arena has, joined with those of its kind."""
    common, own = format_schema("arena-common"), format_schema(f"arena-{kind}")
    joined = {key: common[key] | own.get(key, {}) for key in ("properties", "$defs")}
    return common | own | joined | {"required": common["required"] + own.get("required", [])}


def published_formats() -> list[str]:
    names = (path.name.split(".")[0].partition("-")[0] for path in FORMATS.glob("*.json"))
    return sorted({*names, "trials"})


def published_schema(name: str) -> Schema:
    """A format's schema for editors, which take one schema for a file whatever its kind."""
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    if name == "trials":
        from arena import results

        generated: Schema = results.json_schema()
        return draft | generated
    if name != "arena":
        return draft | format_schema(name)
    kinds: dict[str, Schema] = {}
    for kind in arena_kinds():
        text = json.dumps(arena_schema(kind)).replace('"#/$defs/', f'"#/$defs/{kind}/$defs/')
        kinds[kind] = json.loads(text)
        kinds[kind]["properties"]["kind"]["const"] = kind
    choices = [{"$ref": f"#/$defs/{kind}"} for kind in kinds]
    return draft | {"title": "arena.toml", "oneOf": choices, "$defs": kinds}


def check_structure(table: Json, schema: Schema, file: object) -> None:
    from jsonschema import Draft202012Validator

    errors = list(Draft202012Validator(schema).iter_errors(table))
    problems = dict.fromkeys(
        Problem(what, fix, str(file), _place(table, error.absolute_path))
        for error in errors
        for what, fix in _explain(error)
    )
    if problems:
        raise InputError(*list(problems)[:MOST_PROBLEMS])


def _explain(error: Any) -> Iterator[tuple[str, str]]:
    from difflib import get_close_matches

    known = error.schema.get("properties", {})
    hint = error.schema.get("description", "correct the value.")
    if error.validator == "additionalProperties":
        for key in error.instance:
            if key not in known:
                yield f'unknown key "{key}"', suggest(key, known)
    elif error.validator == "required":
        unknown = [key for key in error.instance if key not in known]
        for key in error.validator_value:
            # A misspelt key is one fault, and is reported as unknown.
            if key not in error.instance and not get_close_matches(key, unknown):
                purpose = known.get(key, {}).get("description", "")
                yield f'the key "{key}" is missing', f"add it. {purpose}".strip()
    elif error.validator == "enum":
        yield (
            f'unknown value "{error.instance}"',
            suggest(str(error.instance), error.validator_value),
        )
    elif error.validator == "type":
        wanted = error.validator_value
        names = [wanted] if isinstance(wanted, str) else wanted
        yield f"must be {' or '.join(_TYPES[name] for name in names)}", hint
    else:
        yield error.message[:200], hint


def _place(table: Json, path: Sequence[str | int]) -> str:
    parts: list[str] = []
    for step in path:
        table = table[step]
        if isinstance(step, str):
            parts.append(step)
        elif isinstance(table, dict) and (name := table.get("id", table.get("name"))):
            parts[-1] = f'{parts[-1].removesuffix("s")} "{name}"'
        else:
            parts[-1] += f" #{step + 1}"
    return ", ".join(parts)
