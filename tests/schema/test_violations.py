import json

import pytest
from hypothesis import given

from arena import scorer
from arena.schema.values.violations import null_for_optional, violations
from tests.schema.strategies import quick, schemas

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
DRAFT4 = "http://json-schema.org/draft-04/schema#"


def by_pointer(schema):
    return {violation.pointer: violation for violation in violations(schema)}


@pytest.mark.parametrize(
    ("schema", "keyword"),
    [
        ({**TEXT, "minLength": 3, "pattern": "^[a-z]+$"}, "minLength"),
        ({**TEXT, "maxLength": 3, "pattern": "^[A-Z]+$"}, "maxLength"),
        ({**TEXT, "maxLength": 3, "pattern": "^[A-Z]+$"}, "pattern"),
        ({**TEXT, "format": "date"}, "format"),
        ({**TEXT, "enum": ["a", "b"]}, "enum"),
        ({**WHOLE, "const": 7}, "const"),
        ({**WHOLE, "minimum": 10, "multipleOf": 5}, "minimum"),
        ({**WHOLE, "minimum": 10, "multipleOf": 5}, "multipleOf"),
        ({"type": "number", "multipleOf": 0.5}, "multipleOf"),
        ({"type": "number", "exclusiveMaximum": 1}, "exclusiveMaximum"),
        ({"type": "array", "items": WHOLE, "minItems": 2}, "minItems"),
        ({"type": "array", "items": WHOLE, "maxItems": 2, "uniqueItems": True}, "maxItems"),
        ({"type": "array", "items": WHOLE, "maxItems": 2, "uniqueItems": True}, "uniqueItems"),
        ({"type": "array", "items": WHOLE, "contains": {"const": 3}}, "contains"),
        ({"type": "array", "contains": {"const": 3}, "maxContains": 2}, "maxContains"),
        ({"type": "object", "minProperties": 2}, "minProperties"),
        ({"type": "object", "additionalProperties": WHOLE, "maxProperties": 2}, "maxProperties"),
        ({"type": "object", "propertyNames": {"pattern": "^[a-z]+$"}}, "pattern"),
        ({"type": "object", "unevaluatedProperties": False}, "unevaluatedProperties"),
        ({"prefixItems": [TEXT], "items": False}, "items"),
        ({**TEXT, "not": {"const": "root"}}, "not"),
        ({"oneOf": [{**WHOLE, "minimum": 3}, {**WHOLE, "maximum": 5}]}, "oneOf"),
    ],
)
def test_breaks_one_constraint_and_no_other(schema, keyword):
    stated = "propertyNames" if "propertyNames" in schema else keyword
    value = by_pointer(schema)[f"/{stated}"].value
    assert [problem.keyword for problem in scorer.mismatches(schema, value)] == [keyword]


def test_points_through_references_conditions_and_branches():
    schema = {
        "type": "object",
        "properties": {"a": {"anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}, "b": TEXT},
        "dependentRequired": {"a": ["b"]},
        "if": {"required": ["b"]},
        "then": {"properties": {"b": {"maxLength": 9}}},
        "$defs": {"n": {**WHOLE, "maximum": 9}},
    }
    expected = {"/$defs/n/maximum", "/dependentRequired/a/0", "/then/properties/b/maxLength"}
    assert expected <= by_pointer(schema).keys()


def test_draft_4_exclusive_bound():
    schema = {"$schema": DRAFT4, **WHOLE, "minimum": 0, "exclusiveMinimum": True}
    assert by_pointer(schema)["/exclusiveMinimum"].value == 0


def test_intended_only_where_a_repair_is_right():
    properties = {"n": {**WHOLE, "maximum": 9}}
    found = by_pointer({"properties": properties, "required": ["n"], "additionalProperties": False})
    assert found["/properties/n/type"].value == {"n": "7"}
    assert {pointer: violation.intended for pointer, violation in found.items()} == {
        "/required/0": None,
        "/additionalProperties": '{"n": 7}',
        "/properties/n/type": '{"n": 7}',
        "/properties/n/maximum": None,
    }


@quick
@given(schemas)
def test_every_violation_is_invalid_and_every_repair_valid(schema):
    for violation in violations(schema):
        assert not scorer.is_valid(schema, violation.value)
        assert violation.intended is None or scorer.is_valid(schema, json.loads(violation.intended))


def test_null_stands_in_for_the_first_optional_member_that_forbids_it():
    members = {"id": {"type": "string"}, "note": {}, "shuffle": {"type": "boolean"}}
    schema = {"type": "object", "properties": members, "required": ["id"]}
    found = null_for_optional(schema, {"id": "a", "note": 1, "shuffle": True})
    assert found.value == {"id": "a", "note": 1, "shuffle": None}
    assert json.loads(found.intended) == {"id": "a", "note": 1}
    assert null_for_optional(schema, {"id": "a"}) is None
