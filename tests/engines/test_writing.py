"""A value is offered in whatever order and spelling a grammar wants. These need no engine."""

import json
from itertools import permutations

import pytest

from arena import api
from arena.errors import InputError
from arena.worker.grammar import ValueWriter


class OneOf:
    """A grammar of just these texts."""

    start = ""

    def __init__(self, *texts):
        self.texts = texts

    def after(self, state, text):
        return state + text if any(each.startswith(state + text) for each in self.texts) else None

    def is_complete(self, state):
        return state in self.texts


def compact(value):
    return json.dumps(value, separators=(",", ":"))


@pytest.mark.parametrize("has_optional_keys", [False, True])
def test_any_order_of_keys_finds_the_grammars_own(has_optional_keys):
    whole = {"a": 1, "b": {"x": 1, "y": 2}, "c": 3, "d": 4}
    subsets = [{k: whole[k] for n, k in enumerate(whole) if mask >> n & 1} for mask in range(16)]
    writer = ValueWriter(OneOf(*map(compact, subsets if has_optional_keys else [whole])))
    for order in permutations(whole):
        value = {key: whole[key] for key in order} | {"b": {"y": 2, "x": 1}}
        assert writer.offer(value) == {"text": compact(whole)}


@pytest.mark.parametrize(
    "text", ['["é"]', '["\\u00e9"]', '{"\\u00e9":1}', "[2.0]", "[2]", "[0.0000001]", '["\\ud800"]']
)
def test_another_spelling_is_no_other_value(text):
    for value in (json.loads(text), json.loads(text, parse_int=float)):
        assert ValueWriter(OneOf(text)).offer(value) == {"text": text}


@pytest.mark.parametrize(
    ("value", "path"),
    [
        ({"a": [10, 3]}, ("a", 1)),
        ({"a": [1, 2]}, ("a", 0)),
        ({"a": [10]}, ("a",)),
        ({"z": 1, "a": [10, 2]}, ("z",)),
        ({}, ()),
    ],
)
def test_a_stopped_value_names_the_place(value, path):
    assert ValueWriter(OneOf('{"a":[10,2]}')).offer(value) == {"stopped_at": path}


def test_no_engine_runs_unless_it_is_named():
    [result] = api.lint({"type": "object"}, providers="all")
    assert result.measured == ()
    assert "xgrammar" not in result.providers


def test_a_misspelt_engine_stops_a_check_before_it_runs():
    with pytest.raises(InputError, match='did you mean "xgrammar"'):
        api.check({"type": "object"}, engines="xgramar")


def test_an_engine_has_no_rules_to_fix_by():
    with pytest.raises(InputError, match="a grammar engine has none"):
        api.lint({"type": "object"}, providers="xgrammar", fix=True)
