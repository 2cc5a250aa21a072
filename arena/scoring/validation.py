"""jsonschema, set up so that it asserts formats, fetches nothing and always finishes."""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

import regex
from jsonschema import ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from arena.model import Json, Schema
from arena.scoring.formats import format_checker
from arena.scoring.references import References

PATTERN_SECONDS = 1.0
MAX_UNROLLED = 100_000
MAX_REFERENCES = 200_000  # followed while checking one value

_schema: ContextVar[References] = ContextVar("schema")  # the one that is being applied
_references_left: ContextVar[int] = ContextVar("references_left", default=MAX_REFERENCES)

# JSON Schema's patterns are ECMA-262, where these are ASCII and `$` allows no final newline.
_OUTSIDE_A_CLASS = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": r"(?a:\w)", r"\W": r"(?a:\W)"}
_OUTSIDE_A_CLASS |= {"$": r"\Z", "[^]": r"[\s\S]"}
_INSIDE_A_CLASS = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_PATTERN_TOKEN = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", regex.DOTALL)
_REPEAT_TOKEN = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\{([0-9]+)(?:,[0-9]*)?\}|.", regex.DOTALL)


class UncheckableError(ValueError):
    """The schema cannot be applied: a dangling or endless `$ref`, or a pattern that never ends."""


def errors(schema: Schema | bool, value: Json) -> list[ValidationError]:
    return errors_at(_references(json.dumps(schema)), "", value)


def errors_at(schema: References, pointer: str, value: Json) -> list[ValidationError]:
    """A value's errors against the subschema at a pointer."""
    return list(_applied(_validator(schema.draft), schema, pointer, value))


def fits(schema: References, pointer: str, value: Json) -> bool:
    """Whether `errors_at` would find none. It stops at the first, in each branch too."""
    found = _applied(_validator(schema.draft, explains=False), schema, pointer, value)
    return next(found, None) is None


def _applied(
    validator: Any, schema: References, pointer: str, value: Json
) -> Iterator[ValidationError]:
    part = schema.part(pointer)
    _schema.set(schema)
    _references_left.set(MAX_REFERENCES)
    try:
        yield from validator.descend(value, part.contents, resolver=part.resolver)
    except Unresolvable as error:
        raise UncheckableError(f"the $ref {error.ref!r} leads nowhere") from None
    except RecursionError:
        raise UncheckableError("a $ref leads back to itself, or the value is too deep") from None


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    def translate(token: regex.Match[str]) -> str:
        if token[0] in _OUTSIDE_A_CLASS:
            return _OUTSIDE_A_CLASS[token[0]]
        if token[0].startswith("["):
            return regex.sub(r"\\.", lambda m: _INSIDE_A_CLASS.get(m[0], m[0]), token[0])
        return token[0]

    if _unrolled_length(pattern) > MAX_UNROLLED:
        raise UncheckableError(f"the pattern {pattern!r} asks for over {MAX_UNROLLED:,} characters")
    try:
        return regex.compile(_PATTERN_TOKEN.sub(translate, pattern))
    except regex.error as error:
        raise UncheckableError(f"the pattern {pattern!r} is not valid: {error}") from None


def _unrolled_length(pattern: str) -> int:
    """Compiling writes each `{n}` out, and has no time limit."""
    groups, last = [0], 0
    for token in _REPEAT_TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            groups[-1] += last * max(int(token[1][:12]) - 1, 0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


def matches(pattern: str, text: str) -> bool:
    try:
        return compile_pattern(pattern).search(text, timeout=PATTERN_SECONDS) is not None
    except TimeoutError:
        raise UncheckableError(f"the pattern {pattern!r} backtracks without end") from None


@lru_cache(maxsize=2048)
def _references(schema_text: str) -> References:
    return References(schema_text)


@cache
def _validator(draft: Any, *, explains: bool = True) -> Any:
    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "multipleOf": _multiple_of,
        "$ref": _counted(draft.VALIDATORS["$ref"]),
    }
    if not explains:
        keywords |= {"anyOf": _any_of, "oneOf": _one_of}
    bounded = validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    return bounded({}, registry=Registry(), format_checker=format_checker())


def _any_of(validator: Any, branches: Json, value: Json, _: Schema) -> Iterator[ValidationError]:
    if not any(_fits_branch(validator, branch, value) for branch in branches):
        yield ValidationError("fits no branch")


def _one_of(validator: Any, branches: Json, value: Json, _: Schema) -> Iterator[ValidationError]:
    if sum(_fits_branch(validator, branch, value) for branch in branches) != 1:
        yield ValidationError("does not fit exactly one branch")


def _fits_branch(validator: Any, branch: Json, value: Json) -> bool:
    if "const" in validator.VALIDATORS and _has_another_tag(_schema.get().followed(branch), value):
        return False
    return next(validator.descend(value, branch), None) is None


def _has_another_tag(branch: Json, value: Json) -> bool:
    """Rules out most branches of a tagged union, at a tenth of what validating them costs."""
    if not (isinstance(branch, dict) and isinstance(value, dict)) or "$ref" in branch:
        return False
    for name, member in branch.get("properties", {}).items():
        is_tag = isinstance(member, dict) and "const" in member and "$ref" not in member
        if is_tag and name in value and value[name] != member["const"]:
            return True
    return False


def _counted(follow: Callable[..., Iterator[ValidationError]]) -> Any:
    def reference(*arguments: Any) -> Iterator[ValidationError]:
        left = _references_left.get()
        if not left:
            raise UncheckableError(f"one value needs over {MAX_REFERENCES:,} $ref look-ups")
        _references_left.set(left - 1)
        return follow(*arguments)

    return reference


def _pattern(_: Any, pattern: str, value: Json, __: Schema) -> Iterator[ValidationError]:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, patterns: Schema, value: Json, _: Schema
) -> Iterator[ValidationError]:
    for name in value if isinstance(value, dict) else ():
        for pattern, subschema in patterns.items():
            if matches(pattern, name):
                yield from validator.descend(value[name], subschema, path=name, schema_path=pattern)


def _additional_properties(
    validator: Any, allowed: Schema | bool, value: Json, schema: Schema
) -> Iterator[ValidationError]:
    declared, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
    for name in value if isinstance(value, dict) else ():
        if name in declared or any(matches(pattern, name) for pattern in patterns):
            continue
        if allowed is False:
            yield ValidationError(f"{name!r} is not an allowed property")
        else:
            yield from validator.descend(value[name], allowed, path=name)


def _multiple_of(validator: Any, step: float, value: Json, _: Schema) -> Iterator[ValidationError]:
    from fractions import Fraction

    # By the decimal digits that were written: in binary, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")
