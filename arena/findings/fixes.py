"""Changes to a schema that several findings advise, in the language that it was written in."""

from collections.abc import Mapping

from arena.model import Language
from arena.schema.rules.catalogue import rule_named

Fix = str | Mapping[Language, str]  # a template, as a code's message is

MAP: Fix = {
    "python": "use a list of pairs in place of the dict: `list[Pair]`, with `key` and `value`.",
    "zod": "use `z.array(z.object({{ key: …, value: … }}))` in place of `z.record`.",
    "json": "use an array of objects with a `key` and a `value` in place of the map.",
}
DESCRIBE: Fix = {
    "python": "say it in `Field(description=…)` too, so that the model knows of it.",
    "zod": "say it in `.describe(…)` too, so that the model knows of it.",
    "json": "say it in the `description` too, so that the model knows of it.",
}
VALIDATE: Fix = {
    "python": "validate what you get yourself, with `TypeAdapter({subject}).validate_python(…)`.",
    "zod": "validate what you get yourself, with `{subject}.parse(…)`.",
    "json": "validate what you get against the schema yourself.",
}

# A rule's own fix speaks of JSON Schema. These say the same in the other languages.
BY_RULE = "{advice}"
_CLOSED: Fix = {
    "python": 'set `model_config = ConfigDict(extra="forbid")`, and replace each dict with a '
    "list of pairs.",
    "zod": "use `z.strictObject`, and replace each `z.record` with an array of pairs.",
}
_NOT_CLOSED: Fix = {
    "python": 'drop `extra="forbid"`, and replace each dict with a list of pairs.',
    "zod": "use `z.object` in place of `z.strictObject`, and no `z.record`.",
}
_REQUIRED: Fix = {
    "python": "drop the default. Where there may be no value, write `X | None`, or let a list be "
    "empty.",
    "zod": "use `.nullable()` in place of `.optional()`, and drop any `.default(…)`.",
}
_PLAIN_UNION: Fix = {
    "python": "use a plain union, `A | B`, with no `discriminator`.",
    "zod": "use `z.union` in place of `z.discriminatedUnion`.",
}
_BOUND: Fix = {
    "python": "say it in `Field(description=…)`, and check it in a `@field_validator`.",
    "zod": "say it in `.describe(…)`, and check it in `.refine(…)`.",
}
_WRAPPED: Fix = {
    "python": "wrap it in a model with one field.",
    "zod": "wrap it in a `z.object` with one member.",
}
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "pattern", "format"),
)
_BY_CHECK = {
    "open_object": _CLOSED,
    "empty_object": MAP,
    "holds_a_schema": MAP,
    "optional_properties": _REQUIRED,
}
_BY_KEYWORD = {
    "oneOf": _PLAIN_UNION,
    "discriminator": _PLAIN_UNION,
    "propertyNames": MAP,
    "patternProperties": MAP,
    "additionalProperties": _NOT_CLOSED,
    **dict.fromkeys(_BOUNDS, _BOUND),
}


def for_rule(rule: str | None, keyword: str, field: str, language: Language) -> Fix:
    """The fix for a schema that meets this provider's rule."""
    known = rule_named(rule) if rule and language != "json" else None
    if known is None or not (check := known.when.get("check")):
        return BY_RULE
    if keyword in ("type", "anyOf") and not field:
        return _WRAPPED
    return _BY_CHECK.get(check) or _BY_KEYWORD.get(keyword, BY_RULE)
