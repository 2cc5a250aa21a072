"""What to change, in the language that the schema was written in."""

from arena.model import Language

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "pattern", "format"),
)

IN_THE_SERVER = (
    "check them in the server, as the protocol requires. Many servers do so already, "
    "and arena cannot tell, since it never calls yours."
)

_FIXES: dict[str, dict[Language, str]] = {
    "map": {
        "python": "use a list of pairs in place of the dict: `list[Pair]`, with `key` and `value`",
        "zod": "use `z.array(z.object({ key: …, value: … }))` in place of `z.record`",
        "json": "use an array of objects with a `key` and a `value` in place of the map",
    },
    "closed": {
        "python": 'set `model_config = ConfigDict(extra="forbid")`, and replace each dict with a '
        "list of pairs",
        "zod": "use `z.strictObject`, and replace each `z.record` with an array of pairs",
        "json": 'set `"additionalProperties": false`, and send a map as an array of pairs',
    },
    "not closed": {
        "python": 'drop `extra="forbid"`, and replace each dict with a list of pairs',
        "zod": "use `z.object` in place of `z.strictObject`, and no `z.record`",
        "json": "remove `additionalProperties`, and send a map as an array of pairs",
    },
    "optional": {
        "python": "drop the default: with a bare `X | None`, the model sends null for none",
        "zod": "use `.nullable()` in place of `.optional()`",
        "json": "require it, and allow null where it was optional",
    },
    "oneOf": {
        "python": "use a plain union, `A | B`, with no `discriminator`",
        "zod": "use `z.union` in place of `z.discriminatedUnion`",
        "json": "use `anyOf` in place of `oneOf`",
    },
    "bound": {
        "python": "say it in `Field(description=…)`, and check it in a `@field_validator`",
        "zod": "say it in `.describe(…)`, and check it in `.refine(…)`",
        "json": "say it in the `description`, and check it in your own code",
    },
    "describe": {
        "python": "say it in `Field(description=…)` too, so that the model knows of it",
        "zod": "say it in `.describe(…)` too, so that the model knows of it",
        "json": "say it in the `description` too, so that the model knows of it",
    },
    "root": {
        "python": "wrap it in a model with one field",
        "zod": "wrap it in a `z.object` with one member",
        "json": "wrap it in an object with one property",
    },
    "alias": {
        "python": "drop the alias, or set `model_config = ConfigDict(populate_by_name=True)`",
        "zod": "rename the member",
        "json": "rename the property to an identifier in snake case",
    },
    "validate": {
        "python": "validate what you get yourself, with `TypeAdapter({name}).validate_python(…)`",
        "zod": "validate what you get yourself, with `{name}.parse(…)`",
        "json": "validate what you get against the schema yourself",
    },
    "validator": {
        "python": "check it in a `@field_validator`: the class only states it, and accepts this",
        "zod": "check it in `.refine(…)`: the schema only states it, and accepts this",
        "json": "validate what you get against the schema yourself",
    },
}


def fix(topic: str, language: Language, name: str = "") -> str:
    return _FIXES[topic][language].replace("{name}", name) + "."


def for_rule(keyword: str, field: str, by_rule: str, language: Language) -> str:
    """`by_rule` is the rule's own fix, which speaks of JSON Schema."""
    if language == "json":
        return by_rule
    topics = {
        "oneOf": "oneOf",
        "discriminator": "oneOf",
        "required": "optional",
        "propertyNames": "map",
        "patternProperties": "map",
        "additionalProperties": "closed" if by_rule.startswith("set") else "not closed",
        **dict.fromkeys(_BOUNDS, "bound"),
    }
    if keyword in ("type", "anyOf") and not field:
        return fix("root", language)
    return fix(topics[keyword], language) if keyword in topics else by_rule
