import json

import pytest
from hypothesis import given

from arena import scorer
from arena.schema.compare import compare
from tests.schema.strategies import quick, schemas
from tests.schema.test_examples import fan_out

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def record(required=None, closed=False, **properties):
    names = list(properties) if required is None else required
    extra = {"additionalProperties": False} if closed else {}
    return {"type": "object", "properties": properties, "required": names, **extra}


def found(ours, theirs):
    differences = compare(ours, theirs).differences
    for difference in differences:
        if difference.verdict != "broken":
            witness = json.loads(difference.witness)
            assert scorer.is_valid(ours, witness) == (difference.verdict == "tightened")
            assert scorer.is_valid(theirs, witness) == (difference.verdict == "loosened")
    return {(d.verdict, d.pointer, d.keyword) for d in differences}


def test_the_order_of_keys_is_no_difference():
    assert compare({**TEXT, "title": "T"}, {"title": "T", **TEXT}).verdicts == ["verbatim"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"const": "a"}, {**TEXT, "enum": ["a"]}),
        ({"type": ["string", "null"]}, {"anyOf": [TEXT, NULL]}),
        ({**WHOLE, "exclusiveMinimum": 0}, {**WHOLE, "minimum": 1}),
        ({**record(a={"$ref": "#/$defs/a"}), "$defs": {"a": TEXT}}, record(a=TEXT)),
        ({"oneOf": [TEXT, WHOLE]}, {"anyOf": [TEXT, WHOLE]}),
        ({"allOf": [record(a=TEXT), record(b=WHOLE)]}, record(a=TEXT, b=WHOLE)),
    ],
)
def test_other_words_for_the_same_meaning(ours, theirs):
    assert compare(ours, theirs).verdicts == ["rebuilt"]


@pytest.mark.parametrize(
    ("tight", "loose", "keyword"),
    [
        ({**WHOLE, "maximum": 5}, {**WHOLE, "maximum": 6}, "maximum"),
        ({"type": "number", "exclusiveMinimum": 0}, {"type": "number", "minimum": 0},
         "exclusiveMinimum"),
        (WHOLE, {"type": "number"}, "type"),
        (TEXT, {"anyOf": [TEXT, NULL]}, "type"),
        ({"enum": list(range(40))}, {"enum": list(range(41))}, "enum"),
        ({**TEXT, "pattern": "^[a-c]$"}, {**TEXT, "pattern": "^[a-d]$"}, "pattern"),
        ({**TEXT, "format": "date"}, TEXT, "format"),
        ({"type": "array", "uniqueItems": True}, {"type": "array"}, "uniqueItems"),
        ({"oneOf": [WHOLE, {"type": "number"}]}, {"anyOf": [WHOLE, {"type": "number"}]}, "oneOf"),
    ],
)  # fmt: skip
def test_each_way_round(tight, loose, keyword):
    assert found(record(a=tight), record(a=loose)) == {("loosened", "/properties/a", keyword)}
    assert found(record(a=loose), record(a=tight)) == {("tightened", "/properties/a", keyword)}


def test_a_strict_rewrite_hides_no_lost_constraint():
    ours = record(["a"], a={**TEXT, "maxLength": 9}, b=WHOLE)
    theirs = record(closed=True, a=TEXT, b={"anyOf": [WHOLE, NULL]})
    assert found(ours, theirs) == {
        ("loosened", "/properties/a", "maxLength"),
        ("loosened", "/properties/b", "type"),
        ("tightened", "", "additionalProperties"),
        ("tightened", "", "required"),
    }


def test_a_map_that_was_closed():
    ours = record(bins={"type": "object", "additionalProperties": TEXT})
    (difference,) = compare(ours, record(bins=record(closed=True))).differences
    assert (difference.verdict, difference.pointer) == ("tightened", "/properties/bins")
    assert json.loads(difference.witness)["bins"]


def test_a_nullable_object_that_lost_its_members():
    ours = record(bus={**record(seats=WHOLE), "type": ["object", "null"]})
    theirs = record(bus={"anyOf": [{"type": "object"}, NULL]})
    assert ("loosened", "/properties/bus", "required") in found(ours, theirs)


def test_recursion_that_was_cut_deep_down():
    theirs = {}
    for _ in range(5):
        theirs = record([], name=TEXT, next=theirs)
    assert ("loosened", "", "type") in found(record([], name=TEXT, next={"$ref": "#"}), theirs)


@pytest.mark.parametrize(
    ("theirs", "pointer"),
    [
        (record(a={"$ref": "#/definitions/gone"}), "/properties/a"),
        (record(a={"type": "any"}), "/properties/a/type"),
        (record(a=WHOLE), ""),
        ({**record(a=TEXT), "properties": {}, "additionalProperties": False}, ""),
    ],
)
def test_broken(theirs, pointer):
    first = compare(record(a=TEXT), theirs).differences[0]
    assert (first.verdict, first.pointer) == ("broken", pointer)


def test_what_a_class_changed_is_left_out():
    ours = record(a={**WHOLE, "minimum": 1, "not": {"const": 3}})
    as_class = record(closed=True, a={**WHOLE, "minimum": 1})
    differences = compare(ours, record(a=WHOLE), handed=as_class).differences
    assert [(d.verdict, d.keyword) for d in differences] == [("loosened", "minimum")]
    assert compare(ours, as_class, handed=as_class).verdicts == ["verbatim"]


def test_lost_words_and_words_that_only_moved():
    ours = {**record(a={**TEXT, "title": "A", "description": "Why."}), "description": "Top."}
    assert compare(ours, record(a=TEXT), ["Top."]).lost == (
        "/properties/a/description",
        "/properties/a/title",
    )


def test_a_constraint_that_moved_into_prose():
    ours = {**WHOLE, "minimum": 1, "maximum": 5, "description": "Up to 5."}
    differences = compare(ours, {**WHOLE, "description": "Up to 5. {minimum: 1}"}).differences
    assert {d.keyword: d.in_prose for d in differences} == {"minimum": True, "maximum": False}


@pytest.mark.parametrize(
    "schema",
    [
        {"allOf": [{"$ref": "#"}]},
        {**TEXT, "pattern": r"^(\w+\s?)*(\w+\s?)*\1$", "minLength": 60},
        pytest.param(fan_out(40, lambda ref: {"anyOf": [ref, ref]}), marks=pytest.mark.slow),
    ],
)
def test_never_hangs(schema):
    assert "broken" not in compare(schema, TEXT).verdicts


@quick
@given(schemas, schemas)
def test_each_witness_tells_the_two_apart(ours, theirs):
    found(ours, theirs)


@quick
@given(schemas)
def test_a_wrapping_changes_nothing(schema):
    assert compare(schema, {"allOf": [schema]}).verdicts == ["rebuilt"]
