"""The tree follows each `$ref` to where jsonschema does, and copes where jsonschema cannot."""

import pytest
from jsonschema.validators import validator_for

from arena import scorer
from arena.schema.tree import Tree, root_of
from arena.schema.values.examples import examples
from arena.schema.values.violations import violations

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
SITE = "https://example.invalid"
WHOLE, TEXT = {"type": "integer"}, {"type": "string"}

# In each, the member "a" must be an integer, by the subschema at the pointer.
REFERENCES = {
    "escaped": ("#/$defs/a%20b~1c", {"$defs": {"a b/c": WHOLE}}, "/$defs/a b~1c"),
    "in_a_list": ("#/x/1", {"x": [TEXT, WHOLE]}, "/x/1"),
    "anchor": ("#n", {"$defs": {"t": TEXT, "n": {**WHOLE, "$anchor": "n"}}}, "/$defs/n"),
    "relative_id": (
        f"{SITE}/parts/n.json",
        {"$id": f"{SITE}/parts/all.json", "$defs": {"n": {**WHOLE, "$id": "n.json"}}},
        "/$defs/n",
    ),
    "same_ending": (
        "n.json",
        {
            "$id": f"{SITE}/all.json",
            "$defs": {"t": {**TEXT, "$id": "old/n.json"}, "n": {**WHOLE, "$id": "n.json"}},
        },
        "/$defs/n",
    ),
    "upwards": (
        "../n.json",
        {"$id": f"{SITE}/a/all.json", "$defs": {"n": {**WHOLE, "$id": f"{SITE}/n.json"}}},
        "/$defs/n",
    ),
    "inside_a_resource": (
        "urn:part#/$defs/n",
        {"$defs": {"n": TEXT, "part": {"$id": "urn:part", "$defs": {"n": WHOLE}}}},
        "/$defs/part/$defs/n",
    ),
    "empty_id": ("#/$defs/n", {"$defs": {"n": WHOLE, "t": {**TEXT, "$id": "#"}}}, "/$defs/n"),
    "repeated_id": (
        "#/$defs/n",
        {"$id": f"{SITE}/a.json", "$defs": {"n": WHOLE, "t": {**TEXT, "$id": "a.json"}}},
        "/$defs/n",
    ),
    "draft_7_anchor": (
        "#n",
        {**DRAFT_7, "definitions": {"n": {**WHOLE, "$id": "#n"}}},
        "/definitions/n",
    ),
    "draft_4_id": (
        "n.json",
        {**DRAFT_4, "id": f"{SITE}/all.json", "definitions": {"n": {**WHOLE, "id": "n.json"}}},
        "/definitions/n",
    ),
}


def holding(reference, rest):
    return {"type": "object", "properties": {"a": {"$ref": reference}}, "required": ["a"], **rest}


@pytest.mark.parametrize(("reference", "rest", "pointer"), REFERENCES.values(), ids=REFERENCES)
def test_a_reference_leads_where_jsonschema_says(reference, rest, pointer):
    schema = holding(reference, rest)
    theirs = validator_for(schema)(schema)
    assert theirs.is_valid({"a": 1}) and not theirs.is_valid({"a": "x"})
    member = root_of(schema).at("properties", "a")
    assert member.target.pointer == pointer
    assert member.accepts(1) and not member.accepts("x")
    assert [example.value for example in examples(schema)] == [{"a": 7}]
    assert f"{pointer}/type" in [violation.pointer for violation in violations(schema)]


def test_a_property_called_id_is_no_address_in_draft_4():
    rows = {"type": "array", "items": {"properties": {"id": WHOLE}}}
    schema = holding("#/definitions/rows/items/properties/id", DRAFT_4)
    schema["definitions"] = {"rows": rows}
    assert scorer.is_valid(schema, {"a": 1}) and not scorer.is_valid(schema, {"a": "x"})
    assert examples(schema)[0].value == {"a": 7}


@pytest.mark.parametrize("name", ["%41", "a/b~c #?", "\ud800"])
def test_a_member_may_have_any_name(name):
    schema = {"properties": {name: {"$ref": "#/$defs/n"}}, "$defs": {"n": WHOLE}}
    member = root_of(schema).at("properties", name)
    assert member.accepts(1) and not member.accepts("x")


def test_a_reference_can_lead_to_false():
    member = root_of(holding("#/$defs/never", {"$defs": {"never": False}})).at("properties", "a")
    assert (member.target.pointer, member.accepts(1)) == ("/$defs/never", False)


@pytest.mark.parametrize(
    "reference", ["#/type/x", "#/required/9", "#/required", "#gone", "other.json", "http://["]
)
@pytest.mark.parametrize(
    "rest", [{}, {"$id": 5, "$anchor": []}, {"$id": "http://[", "allOf": 3}, {**DRAFT_4, "id": {}}]
)
def test_a_reference_to_no_schema_dangles_however_malformed_the_rest(reference, rest):
    assert [node.pointer for node in Tree(holding(reference, rest)).unresolved] == ["/properties/a"]


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
@pytest.mark.parametrize("draft", [{}, DRAFT_4, DRAFT_7])
def test_the_quick_answer_is_the_scorers(union, draft):
    tagged = {name: {"properties": {"kind": {"const": name}, "n": WHOLE}} for name in ("a", "b")}
    ignored_before_2019 = {"properties": {"kind": {"const": "c"}}}
    branches = [{"$ref": "#/definitions/a"}, {"$ref": "#/definitions/b", **ignored_before_2019}]
    schema = {**draft, union: branches, "definitions": tagged}
    for value in ({}, 1, {"kind": "a", "n": "x"}, *({"kind": kind} for kind in "abc")):
        assert root_of(schema).accepts(value) == scorer.is_valid(schema, value)
