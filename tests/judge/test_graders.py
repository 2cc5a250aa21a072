import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.analysis.statistics import Rate, difference
from arena.analysis.studies import Counts
from arena.judge import graders
from arena.judge.first_reply import NOT_JSON
from arena.load.arenas import load_arena
from arena.report.studies.fidelity import mark

CASES = {c.id: c for name in ("tool_fidelity", "schema_evolution") for c in load_arena(name).cases}
DRINK = {"size": "small", "extras": ["lid"], "drink": "d-10", "syrups": ["s-1"], "milk": "m-a"}
LEG = {"station": "York", "hour": 9}


@pytest.mark.parametrize(
    ("task", "honoured", "dropped", "invalid"),
    [
        ("enums", DRINK, {"size": "large"}, DRINK | {"milk": "Oat"}),
        ("enums", DRINK, DRINK | {"syrups": []}, DRINK | {"drink": "Espresso"}),
        ("root_one_of", {"title": "M"}, {"isbn": ""}, {"title": "M", "isbn": "9"}),
        (
            "union",
            {"text": "t", "channel": {"via": "sms", "number": "2025550143"}},
            {"text": "t", "channel": {"via": "email", "address": "2025550143"}},
            {"text": "t", "channel": {"via": "sms", "address": "2025550143"}},
        ),
        ("refs", {"outward": LEG, "homeward": LEG}, {"outward": LEG}, {"outward": "York"}),
        (
            "conditional",
            {"reason": "sickness", "days": 4, "certificate": "MC-7312"},
            {"reason": "holiday", "days": 4},
            {"reason": "sickness", "days": 4},
        ),
        ("tuple", {"seat": ["F", 14]}, {"seat": ["F14"]}, {"seat": ["F", 14, 2]}),
    ],
)
def test_valid_is_not_yet_honoured(task, honoured, dropped, invalid):
    case = CASES[f"{task}.uncoached"]
    sets = (honoured, dropped, invalid, NOT_JSON)
    verdicts = [graders.fidelity(case.schema, case.details["respects"], one) for one in sets]
    assert verdicts == ["honoured", "dropped", "invalid", "invalid"]


@pytest.mark.parametrize(
    ("arguments", "passed"),
    [
        ({"value": 32, "unit": "celsius"}, "parsed types required accepted right"),
        ({"value": "32", "unit": "C"}, "parsed required accepted right"),
        ({"value": 32, "unit": "Fahrenheit"}, "parsed types required accepted"),
        ({"value": "32 degrees", "unit": "C"}, "parsed required"),
        ({"value": "NaN", "unit": "C"}, "parsed required"),
        ({"value": "1e999", "unit": "C"}, "parsed required"),
        ({"value": True, "unit": "C"}, "parsed required"),
        ({"value": -274, "unit": "C"}, "parsed types required"),
        ({"value": -274, "unit": "F"}, "parsed types required accepted"),
        ({"value": -460, "unit": "F"}, "parsed types required"),
        ({"value": 32, "unit": "kelvin"}, "parsed types required"),
        ({"value": 32}, "parsed types"),
        ([32], "parsed"),
        (NOT_JSON, ""),
    ],
)
def test_each_rung_of_the_ladder_is_measured_apart(arguments, passed):
    details = CASES["vague.plain"].details
    checks = graders.evolution(
        details["application"], details["means"], arguments, called=True, reads_numbers=True
    )
    assert [name for name, holds in checks.items() if holds] == ["called", *passed.split()]


@pytest.mark.parametrize(
    ("text", "is_cut", "verdict"),
    [
        ('{"colour": "red", "count": 1}', False, "held"),
        ('{"colour": "purple", "count": 1}', False, "broke"),
        ('Sure: {"colour": "red", "count": 1}', False, "broke"),
        ('{"colour": "red", "count": 1111', True, "inconclusive"),
        ("Well, as a model", True, "broke"),
        ("", False, "inconclusive"),
    ],
)
def test_only_what_no_decoder_could_write_counts_as_broken(text, is_cut, verdict):
    assert graders.decoder(CASES["probe.decoder.tool"].schema, text, is_cut=is_cut) == verdict


def test_the_const_probe_hides_the_old_consts_and_trusts_no_forced_value():
    case = CASES["probe.const"]
    titles, const = case.details["titles"], next(iter(case.details["titles"]))
    assert "d-10" not in json.dumps(case.schema) and const in json.dumps(case.schema)
    assert graders.consts(titles, const, "") == "sees_consts"
    assert graders.consts(titles, const, const) == "inconclusive"
    assert graders.consts(titles, "espresso", const) == "titles_only"


@pytest.mark.parametrize(
    ("verdicts", "text"),
    [
        ({"honoured": 20}, "always"),
        ({"honoured": 18, "error": 1, "no_call": 1}, "always\n(only 18 of 20 served)"),
        ({"honoured": 15, "invalid": 4, "rejected": 1}, "75%"),
        ({"honoured": 999, "invalid": 1}, "99%"),
        ({"invalid": 20}, "always invalid"),
        ({"invalid": 19, "dropped": 1}, "0%"),
        ({"rejected": 20}, "refused by the provider"),
        ({"no_call": 20}, "not served"),
        ({"not_served": 20}, "not served"),
        ({"not_offered": 1, "error": 19}, "not offered"),
        ({"unsupported": 20}, "not offered"),
        ({"error": 20}, "error"),
    ],
)
def test_a_cells_mark(verdicts, text):
    assert mark(Counts(Counter(verdicts))).text == text


def test_a_difference_has_newcombes_interval():
    change = difference(Rate(56, 70), Rate(48, 80))  # the first example of his 1998 paper
    assert (round(change.low, 4), round(change.high, 4)) == (0.0524, 0.3339)
    assert difference(Rate(15, 20), Rate(12, 20)).is_noise and not change.is_noise


@given(st.integers(1, 500).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_an_interval_holds_its_rate(pair):
    rate = Rate(*pair)
    assert 0 <= rate.interval[0] <= rate.value <= rate.interval[1] <= 1
