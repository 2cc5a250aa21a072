import pytest
from hypothesis import given

from arena import scorer
from arena.schema.values.examples import examples
from tests.schema.strategies import quick, schemas

DRAFT4 = "http://json-schema.org/draft-04/schema#"
DRAFT7 = "http://json-schema.org/draft-07/schema#"
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def derived(schema):
    found = [example.value for example in examples(schema)]
    assert all(scorer.is_valid(schema, value) for value in found)
    return found


def fan_out(levels, level):
    definitions = {f"d{n}": level({"$ref": f"#/$defs/d{n + 1}"}) for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": {**definitions, f"d{levels}": TEXT}}


@pytest.mark.parametrize(
    "schema",
    [
        {**TEXT, "pattern": r"^[A-Z]{2}-\d{4}(/[a-f]+)?$", "minLength": 12},
        {**TEXT, "pattern": r"^(?=.*[A-Z])(?=.*\d).{8,}$"},
        {**TEXT, "pattern": r"^(?<word>\p{L}+) \1$"},
        {**TEXT, "pattern": r"^[^\s@]+@corp\.example$", "format": "email"},
        {**TEXT, "pattern": "^(a+)+$"},
        {**TEXT, "maxLength": 0},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.001},
        {"type": "number", "multipleOf": 0.01, "minimum": 19.985},
        {**WHOLE, "multipleOf": 1.5, "maximum": -100},
        {**WHOLE, "not": {"minimum": 0}},
        {"$schema": DRAFT4, **WHOLE, "minimum": 7, "exclusiveMinimum": True, "maximum": 8},
        {"$schema": DRAFT7, "items": [TEXT, WHOLE], "additionalItems": False, "minItems": 2},
        {"$schema": DRAFT7, "$ref": "#/definitions/a", **WHOLE, "definitions": {"a": TEXT}},
        {"$schema": DRAFT7, "required": ["a"],
         "dependencies": {"a": ["b"], "b": {"required": ["c"]}}},
        {"prefixItems": [TEXT, WHOLE], "items": False, "minItems": 2},
        {"type": "array", "items": WHOLE, "minItems": 40, "uniqueItems": True},
        {"type": "array", "contains": {"const": 3}, "minContains": 2},
        {"type": "object", "propertyNames": {"pattern": "^x-"}, "minProperties": 2},
        {"type": "object", "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        {"oneOf": [WHOLE, {"type": "number"}]},
        {"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#n"}},
         "$defs": {"n": {"$anchor": "n", **WHOLE}}},
        {"$id": "https://example.com/a", "type": "array", "minItems": 1, "items": {"$ref": "b"},
         "$defs": {"b": {"$id": "b", **WHOLE}}},
        {"type": "object", "required": ["next"],
         "properties": {"next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]}}},
    ],
)  # fmt: skip
def test_finds_a_value(schema):
    assert derived(schema)


def test_with_and_without_optional_members():
    schema = {"type": "object", "properties": {"a": TEXT, "b": WHOLE}, "required": ["a"]}
    assert derived(schema) == [{"a": "alpha", "b": 7}, {"a": "alpha"}]


def test_one_for_each_branch_however_deep():
    inner = {"properties": {"x": {"type": ["boolean", "null"]}}, "type": "object"}
    schema = {"type": "array", "items": {"anyOf": [TEXT, inner]}}
    assert derived(schema) == [["alpha"], [], [{"x": True}], [{}], [{"x": None}]]


def test_both_sides_of_a_condition():
    schema = {
        "type": "object",
        "properties": {"kind": {"enum": ["card", "cash"]}},
        "required": ["kind"],
        "if": {"properties": {"kind": {"const": "card"}}},
        "then": {"required": ["number"]},
    }
    assert {value["kind"] for value in derived(schema)} == {"card", "cash"}


def test_a_map_has_an_entry():
    assert derived({"type": "object", "additionalProperties": WHOLE}) == [{"alpha": 7}, {}]


def test_recursion_is_entered():
    schema = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}}
    assert derived(schema)[0] == {"kids": [{}]}


def test_a_given_value_comes_first():
    assert examples(TEXT, ["mine", 3])[0].value == "mine"


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]},
        {**TEXT, "minLength": 10**9},
        {"type": "array", "minItems": 10**9},
        fan_out(40, lambda ref: {"type": "object", "properties": {"a": ref, "b": ref},
                                 "required": ["a", "b"]}),
    ],
)  # fmt: skip
def test_gives_up_rather_than_hang(schema):
    assert derived(schema) == []


@quick
@given(schemas)
def test_every_example_is_valid(schema):
    derived(schema)


@pytest.mark.parametrize("pairs", [1, 4, 30])
def test_options_that_exclude_each_other(pairs):
    excludes = {}
    for n in range(pairs):
        excludes[f"on{n}"] = {"not": {"required": [f"off{n}"]}}
        excludes[f"off{n}"] = {"not": {"required": [f"on{n}"]}}
    schema = {"type": "object", "required": ["on0"], "dependentSchemas": excludes}
    assert examples(schema)[0].value == {"on0": "alpha"}


def test_a_shared_definition_is_explored_at_a_few_of_its_uses():
    uses = {f"p{n}": {"$ref": "#/$defs/either"} for n in range(20)}
    either = {"anyOf": [{"type": "string"}, {"type": "integer"}]}
    schema = {"type": "object", "properties": uses, "$defs": {"either": either}}
    assert [example.kind for example in examples(schema)].count("branch") == 3
