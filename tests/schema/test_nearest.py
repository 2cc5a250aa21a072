import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import scorer
from arena.schema.values.examples import examples
from arena.schema.values.nearest import nearest, nearest_json
from tests.schema.strategies import quick, schemas, values

RECORD = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 12},
        "year": {"type": "integer", "maximum": 2000},
        "size": {"enum": ["small", "large"]},
    },
    "required": ["name", "year"],
    "additionalProperties": False,
}
TOWER = {"name": "Tower", "year": 1889}


def test_a_valid_reply_keeps_its_bytes():
    text = '{ "year":1889.0,\n"name":"T\\u006fwer" }'
    assert nearest(text, RECORD) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('```json\n{"name": "Tower", "year": 1889}\n```', TOWER),
        ('Sure! {"name": "Tower", "year": 1889} Enjoy.', TOWER),
        ('<think>{"name": "No"}</think>{"name": "Tower", "year": 1889}', TOWER),
        ('[{"name": "Tower", "year": 1889}]', TOWER),
        ('{"result": {"name": "Tower", "year": 1889}}', TOWER),
        (json.dumps(json.dumps(TOWER)), TOWER),
        ("{'name': 'Tower', 'year': 1889,}", TOWER),
        ('{"name": "Tower", "year": "1889"}', TOWER),
        ('{"Name": "Tower", "year": 1889}', TOWER),
        ('{"name": "Tower", "year": 1, "year": 1889}', TOWER),
        ('{"name": "Tower", "year": 1889, "extra": 1, "size": null}', TOWER),
        ('{"name": "Tower", "year": 2500}', {**TOWER, "year": 2000}),
        ('{"name": "Tower", "year": 1889, "size": "LARGE"}', {**TOWER, "size": "large"}),
        ('{"name": "Tower of London", "year": 1889}', {**TOWER, "name": "Tower of Lon"}),
        ('{"name": "Tower", "year": NaN}', {**TOWER, "year": 7}),
        ('{"name": "Tower"}', {**TOWER, "year": 7}),
    ],
)
def test_keeps_what_is_valid_and_mends_the_rest(text, expected):
    assert json.loads(nearest(text, RECORD)) == expected


def test_a_missing_member_that_may_be_null_is_null():
    schema = {"properties": {"a": {"type": ["string", "null"]}}, "required": ["a"]}
    assert nearest("{}", schema) == '{"a": null}'


def test_takes_the_branch_that_keeps_most():
    def branch(tag, field):
        properties = {"by": {"const": tag}, field: {"type": "integer"}}
        return {"type": "object", "properties": properties, "required": ["by", field]}

    schema = {"anyOf": [branch("ferry", "pier"), branch("walk", "minutes")]}
    assert nearest('{"by": "walk", "minutes": "5"}', schema) == '{"by": "walk", "minutes": 5}'


@pytest.mark.parametrize(
    "schema",
    [{"type": "integer", "minimum": 2, "maximum": 1}, {"$ref": "#/nowhere"}, {"type": "any"}],
)
def test_none_when_nothing_fits(schema):
    assert nearest("1", schema) is None


@quick
@given(schemas, values.map(json.dumps) | st.text(max_size=20))
def test_the_reply_always_fits(schema, text):
    reply = nearest(text, schema)
    if reply is None:
        assert not examples(schema)
    else:
        assert scorer.is_valid(schema, scorer.parse_json(reply))


@quick
@given(values.map(json.dumps) | st.text('{}[]":,a1 \\', max_size=20))
def test_json_mode_always_gives_an_object(text):
    assert isinstance(scorer.parse_json(nearest_json(text)), dict)
