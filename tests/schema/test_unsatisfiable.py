import pytest

from arena.schema.values.examples import examples
from arena.schema.values.unsatisfiable import why_no_value


def holding(member):
    return {"type": "object", "properties": {"a": member}, "required": ["a"]}


@pytest.mark.parametrize(
    ("member", "why"),
    [
        ({"type": "integer", "minimum": 5, "maximum": 1}, "bounds"),
        ({"type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2}, "bounds"),
        ({"type": "string", "minLength": 5, "maxLength": 1}, "minLength"),
        ({"type": "string", "enum": [1]}, "lists"),
        ({"allOf": [{"type": "string"}, {"type": "integer"}]}, "types"),
        ({"not": {}}, "no value"),
        ({"type": "object", "required": ["b"], "additionalProperties": False}, "forbids"),
        ({"$ref": "#"}, "itself"),
    ],
)
def test_a_contradiction_is_placed(member, why):
    assert not examples(holding(member))
    found = why_no_value(holding(member))
    assert (found.pointer, found.proven) == ("/properties/a", True)
    assert why in found.why


def test_a_hard_pattern_is_not_called_a_contradiction():
    schema = holding({"type": "string", "pattern": r"^(?=.{9}$)(?=.*Q.*Q)(?!Q).*Z.$"})
    assert not examples(schema)
    assert (why_no_value(schema).pointer, why_no_value(schema).proven) == ("/properties/a", False)
