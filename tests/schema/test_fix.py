import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.commands.lint import FIXED_BY_DEFAULT
from arena.load.schema_checks import check_schema
from arena.providers import BOOKS
from arena.schema.fix import fix
from arena.schema.values.examples import examples
from arena.scoring.validation import errors
from tests.schema.strategies import quick, schemas
from tests.schema.test_rules import (
    REF,
    TEXT,
    TITLED,
    TREE,
    TUPLE,
    defining,
    record,
)

providers = st.sampled_from([FIXED_BY_DEFAULT, *([provider] for provider in BOOKS)])
BEYOND_REPAIR = {"DS-FORMAT", "CO-REQUIRED", "GQ-PROPS"}  # only the author can choose what to do
slots = st.sampled_from(["tool", "output"])
with_references = st.builds(
    lambda first, second: defining(record(a=first, b={**REF, "title": "B"}), a=second),
    schemas,
    schemas | st.just(TREE["$defs"]["a"]),
)


@quick
@given(schemas | with_references, providers, st.booleans(), slots)
def test_the_result_lints_clean_and_each_change_of_meaning_is_owned_up_to(
    schema, providers, strict, slot
):
    fixed = fix(schema, providers, strict=strict, slot=slot)
    check_schema(fixed.schema, "fixed")
    assert {each.rule for each in fixed.left if each.effect == "refused"} <= BEYOND_REPAIR
    kinds = {change.kind for change in fixed.changes}
    if not kinds & {"given up", "reshaped"}:
        assert not any(errors(schema, example.value) for example in examples(fixed.schema))
    if not kinds & {"tightened", "reshaped"}:
        assert not any(errors(fixed.schema, example.value) for example in examples(schema))


def fixed(schema, provider, strict=True):
    result = fix(schema, [provider], strict=strict, slot="tool")
    return result.schema, [(change.pointer, change.kind) for change in result.changes]


def test_an_accepted_schema_is_left_alone():
    assert fixed(TREE, "openai-chat") == (TREE, [])


def test_a_dropped_bound_is_listed_and_moves_into_prose():
    assert fixed(record(a={"type": "integer", "maximum": 5}), "anthropic") == (
        record(a={"type": "integer", "description": "(maximum: 5)"}),
        [("/properties/a", "given up")],
    )


def test_titled_consts_become_an_enum():
    words = '("a": Apple; "b": Bean)'
    assert fixed(record(a=TITLED), "gemini")[0] == record(
        a={**TEXT, "enum": ["a", "b"], "description": words}
    )


def test_a_tuple_keeps_its_meaning_on_moonshot():
    schema, changes = fixed(record(a=TUPLE), "moonshot", strict=False)
    assert changes == [("/properties/a", "same meaning")]
    verdicts = [not errors(schema, {"a": value}) for value in (["x", 1], [1, "x"], ["x", 1, 1])]
    assert verdicts == [True, False, False]


def test_all_of_is_merged_before_its_parts_are_closed():
    def part(name):
        return {"type": "object", "properties": {name: TEXT}, "required": [name]}

    schema = defining({"allOf": [REF, part("b")]}, a=part("a"))
    assert fixed(schema, "openai-chat")[0] == record(a=TEXT, b=TEXT)


def test_a_union_folded_into_one_object_shows_a_value_that_it_shuts_out():
    by_code = {"properties": {"code": {"type": "integer"}}, "required": ["code"]}
    by_title = {"properties": {"title": TEXT}, "required": ["title"]}
    schema = {"type": "object", "anyOf": [by_code, by_title]}
    result = fix(schema, ["anthropic"], strict=False, slot="tool")
    said, *shown = [change.what for change in result.changes if change.kind == "tightened"]
    assert said.startswith('"code", "title": now checked in every value')
    value = json.loads(shown[0].partition(" no longer fits")[0])
    assert not errors(schema, value) and errors(result.schema, value)


def test_an_old_draft_is_rewritten_by_its_own_meaning():
    bound = {"type": "number", "minimum": 0, "exclusiveMinimum": True}
    old = {"$schema": "http://json-schema.org/draft-04/schema#", **record(a=bound)}
    old["dependentSchemas"] = {"a": {"not": {}}}  # not a keyword yet
    schema, _ = fixed(old, "anthropic", strict=False)
    assert schema == record(a={"type": "number", "exclusiveMinimum": 0})


def test_providers_that_contradict_each_other_leave_a_refusal():
    result = fix(record(a=TEXT), ["openai-chat", "gemini-openapi"], strict=True, slot="tool")
    assert {finding.rule for finding in result.left} & {"OS-CLOSED", "GO-ADDITIONAL"}


@pytest.mark.parametrize("level", [lambda r: record(a=r, b=r), lambda r: {**TEXT, "anyOf": [r, r]}])
def test_a_fan_out_is_not_inlined_without_end(level):
    levels = {f"d{n}": level({"$ref": f"#/$defs/d{n + 1}"}) for n in range(40)}
    schema = defining(record(a={"$ref": "#/$defs/d0"}), **levels, d40=TEXT)
    result = fix(schema, ["gemini-openapi"], strict=False, slot="tool")
    check_schema(result.schema, "fixed")
    assert result.left == ()
