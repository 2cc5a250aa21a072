import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import scorer
from arena.scoring import extraction
from arena.scoring.validation import UncheckableError

RECORD = {"name": "Eiffel Tower", "year": 1889}
TEXT = json.dumps(RECORD)

scalars = st.none() | st.booleans() | st.integers() | st.text() | st.text('{}[]"\\`\n')
scalars |= st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=8)
records = st.dictionaries(st.text(), values, max_size=4)
prose = st.text(st.characters(exclude_characters="{[`\\"))


@pytest.mark.parametrize(
    ("text", "step"),
    [
        (TEXT, "whole"),
        (f"\n  {TEXT}\n", "whole"),
        (f"```json\n{TEXT}\n```", "fence"),
        (f"```json\r\n{TEXT}\r\n```\r\n", "fence"),
        (f'Not {{"a": 1}}, but:\n```\n{TEXT}\n```', "fence"),
        (f"```python\nprint()\n```\n```json\n{TEXT}\n```", "fence"),
        (f"Sure! {TEXT} Anything else?", "span"),
        (f'A 12" rule says {TEXT}', "span"),
        (f"Fill in {{name}}: {TEXT}", "span"),
        (f'{TEXT}\n{{"name": "other"}}', "span"),
    ],
)
def test_extraction_says_which_step_found_the_json(text, step):
    assert scorer.extract_json(text) == scorer.Extracted(RECORD, step)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Paris",
        '{"a": NaN}',
        '{"a": Infinity}',
        '{"a": -Infinity}',
        '{"a": 1e999}',
        '{"a": 1, "a": 1}',
        '{"a": {"b": 1, "b": 2}}',
        '{"a": 1,}',
        "{'a': 1}",
        '{"place": {"city": "Paris"}, "name": "Eif',
        "[" * 100_000,
        "[" * 100_000 + "]" * 100_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_json_is_not_found(text):
    assert scorer.extract_json(text) is None


@given(values)
def test_any_json_is_found_whole(value):
    assert scorer.extract_json(json.dumps(value)) == scorer.Extracted(value, "whole")


@given(records, prose, prose, st.booleans(), st.sampled_from([None, 2]))
def test_a_record_is_found_in_any_prose(record, before, after, fenced, indent):
    text = json.dumps(record, indent=indent)
    wrapped = f"\n```json\n{text}\n```\n" if fenced else text
    found = scorer.extract_json(f"Here: {before}{wrapped}{after}")
    assert found == scorer.Extracted(record, "fence" if fenced else "span")


@given(records, st.data())
def test_no_part_of_a_cut_off_record_passes_for_the_answer(record, data):
    text = json.dumps(record)
    assert scorer.extract_json(text[: data.draw(st.integers(0, len(text) - 1))]) is None


@given(st.text('{}[]"\\`\n,:1 '))
def test_whatever_is_found_is_json(text):
    found = scorer.extract_json(text)
    assert found is None or scorer.parse_json(json.dumps(found.value)) == found.value


@pytest.mark.parametrize("unit", ["{", "{x}", '{"', "```\n", "[x]", "\\", '{"a":', "```\n{\n"])
def test_extraction_parses_each_character_a_fixed_number_of_times(unit, monkeypatch):
    parsed, parse = [], scorer.parse_json
    monkeypatch.setattr(extraction, "parse_json", lambda t: parsed.append(len(t)) or parse(t))
    text = unit * 20_000
    scorer.extract_json(text)
    assert len(text) <= sum(parsed) <= 3 * len(text)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer"}, 1889.0, True),
        ({"type": "integer"}, 10**30, 1.5),
        ({"type": "number"}, 1.5, float("nan")),
        ({}, {"a": [1.0]}, {"a": [float("inf")]}),
        ({"enum": [1]}, 1.0, True),
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"pattern": r"^\d+$"}, "12", "١٢"),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"format": "date"}, "1889-03-31", "1889-02-30"),
        ({"format": "date-time"}, "1889-03-31T10:00:00Z", "1889-03-31"),
        ({"format": "time"}, "10:00:00Z", "ten"),
        ({"format": "duration"}, "P1D", "a day"),
        ({"format": "regex"}, "a{2}", "a{2400000000000}"),
        ({"format": "email"}, "a@example.com", "a"),
        ({"format": "email"}, '"a b"@[127.0.0.1]', "a..b@example.com"),
        ({"format": "idn-email"}, "ädä@exämple.com", "ädä@"),
        ({"format": "iri"}, "https://exämple.com/é", "/é"),
        ({"format": "iri-reference"}, "/é#ü", "#a\\b"),
        ({"format": "time"}, "00:59:60+01:00", "23:59:60+01:00"),
        ({"format": "date-time"}, "1998-12-31t23:59:60z", "1998-12-31T23:58:60Z"),
        ({"format": "hostname"}, "example.com", "-"),
        ({"format": "uri"}, "https://example.com", "no scheme"),
        ({"format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "123"),
        ({"format": "ipv4"}, "127.0.0.1", "127.0.0"),
        ({"prefixItems": [{"type": "string"}], "items": False}, ["a"], ["a", "b"]),
        (
            {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]},
            ["a", 1],
            [1],
        ),
        (
            {
                "$schema": "https://json-schema.org/draft-04/schema#",
                "minimum": 1,
                "exclusiveMinimum": True,
            },
            2,
            1,
        ),
        ({"$schema": "http://[", "const": 1}, 1, 2),
        (
            {"properties": {"const": {"$schema": "http://[", "const": 1}}},
            {"const": 1},
            {"const": 2},
        ),
        (
            {"properties": {"$schema": {"const": {"$schema": "a"}}}},
            {"$schema": {"$schema": "a"}},
            {"$schema": {}},
        ),
    ],
)
def test_validity(schema, good, bad):
    assert scorer.is_valid(schema, good)
    assert not scorer.is_valid(schema, bad)


@pytest.mark.parametrize(
    "schema",
    [{"$ref": "#/$defs/gone"}, {"$ref": "#"}, {"$ref": "urn:elsewhere"}, {"pattern": "("}],
)
def test_a_schema_that_cannot_be_applied_gives_no_verdict(schema):
    with pytest.raises(UncheckableError):
        scorer.mismatches(schema, "text")


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        (12, 12.0, True),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, True),
        ("2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00.000Z", True),
        ("PT60M", "PT1H", True),
        ("https://example.com", "https://example.com/", True),
        (float("nan"), float("nan"), True),
        ("2020-01-01T01:00:00+01:00", "2020-01-01T01:00:00Z", False),
        (True, 1, False),
        ([False], [0], False),
        ("1", 1, False),
        ([1, 2], [2, 1], False),
        ({"a": None}, {}, False),
        (10**30 + 1, 1e30, False),
    ],
)
def test_values_are_equal_by_meaning(left, right, equal):
    assert scorer.same(left, right) is scorer.same(right, left) is equal


def test_a_valid_value_that_nobody_said_is_unfaithful():
    schema = {"properties": {"year": {"type": "integer"}}}
    assert scorer.score(schema, TEXT, [RECORD], is_text=True) == scorer.Score(True, True, "whole")
    assert scorer.score(schema, {"year": 18}, [RECORD], is_text=False) == scorer.Score(True, False)


def test_a_problem_names_its_place():
    schema = {"properties": {"a/b": {"items": {"type": "integer"}}}}
    score = scorer.score(schema, {"a/b": [1, "2"]}, is_text=False)
    assert score.problems == ("/a~1b/1: '2' is not of type 'integer'",)
