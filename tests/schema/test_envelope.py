"""Taking a wrapping key off must neither break a `$ref` nor mend one."""

import pytest
from jsonschema import Draft202012Validator

from arena.schema.envelope import unwrapped
from arena.schema.tree import Tree

NUMBER, TEXT = {"type": "integer"}, {"type": "string"}
VALUES = [{"n": n} for n in (1, "a", {}, {"n": {}}, {"answer": {}}, {"answer": {"n": 1}})]


def wrapped(reference, own=None, shared=None):
    inner = {"type": "object", "properties": {"n": {"$ref": reference}}} | (own or {})
    return {"properties": {"answer": inner}, "required": ["answer"]} | (shared or {})


@pytest.mark.parametrize(
    "schema",
    [
        wrapped("#/$defs/n", shared={"$defs": {"n": NUMBER}}),
        wrapped("#/definitions/n", shared={"definitions": {"n": NUMBER}}),
        wrapped("#/properties/answer/$defs/n", own={"$defs": {"n": NUMBER}}),
        wrapped("#/$defs/n", own={"$defs": {"n": TEXT}}, shared={"$defs": {"n": NUMBER}}),
        wrapped("#/$defs/n", own={"$id": "urn:own", "$defs": {"n": NUMBER}}),
        wrapped("#n", shared={"$defs": {"n": {"$anchor": "n", **NUMBER}}}),
        wrapped("#/properties/answer"),
        wrapped("#"),
    ],
)
def test_the_same_values_fit(schema):
    inside = Draft202012Validator(unwrapped(schema, "answer"))
    fits = [Draft202012Validator(schema).is_valid({"answer": value}) for value in VALUES]
    assert [inside.is_valid(value) for value in VALUES] == fits and len(set(fits)) == 2


def test_a_reference_that_the_wrapping_broke_stays_broken():
    schema = wrapped("#/$defs/n", own={"$defs": {"n": NUMBER}})
    assert Tree(schema).unresolved and Tree(unwrapped(schema, "answer")).unresolved
