"""A release that the adapter does not fit is a gap, and never a result."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.history.cells import MODEL_DAYS, FollowedCell, gap, results_of, symptom_of_harm
from arena.judge import judge
from arena.model import Arena, Case, Evidence, Raised, Target, Trial, Turn
from tests.judge.test_judge import GOOD, SCHEMA, TYPED, exchange

BAD = '{"name": "A"}'
CELL = FollowedCell("openai-chat", "schema_violation", "missing")
CAME_THROUGH = Evidence((exchange(GOOD),), value=GOOD)


def trial(name, *answers):
    case = Case(name, "Describe it.", SCHEMA, tuple(map(Turn, answers)))
    return Trial(Arena(CELL.arena, "answer", "", (case,), {}), case, TYPED, Target())


def result(seen, control=CAME_THROUGH):
    trials = {"valid": trial("valid", GOOD), "missing": trial("missing", BAD)}
    evidence = {"valid": control, "missing": seen}
    run = SimpleNamespace(
        rows=lambda: [judge(trials[name], evidence[name]) for name in trials],
        evidence=lambda row: evidence[row["case"]],
        trial=lambda row: trials[row["case"]],
    )
    return results_of(run, [CELL])[CELL]


def raised(name, message, file, *, asked=True):
    traceback = f'File "kit/adapter.py", line 1\n  File "{file}", line 2\n{name}: {message}'
    exception = Raised(name, message, traceback, (name,))
    return Evidence((exchange(BAD),) if asked else (), exception=exception)


@pytest.mark.parametrize(
    "seen",
    [
        raised("ValidationError", "year is missing", "kit/core.py"),
        raised("AttributeError", "'list' object has no attribute 'items'", "kit/core.py"),
        raised("KeyError", "'structured_response'", "kit/adapter.py"),
    ],
)
def test_what_a_framework_raises_on_a_bad_reply_is_a_result(seen):
    assert result(seen)["state"] == "raised"


@pytest.mark.parametrize(
    "seen",
    [
        raised("AttributeError", "'Result' object has no attribute 'error'", "kit/adapter.py"),
        raised("TypeError", "retry() got an unexpected keyword argument 'wait'", "kit/core.py"),
        raised("ImportError", "No module named 'json_repair'", "kit/core.py"),
        raised("ValueError", "tools must be a list", "kit/core.py", asked=False),
        Evidence(error="the request could not be read"),
        Evidence((exchange(BAD),), hung="silent for over 60 s"),
    ],
)
def test_a_misfit_in_one_cell_is_a_gap(seen):
    assert list(result(seen)) == ["gap"]


@pytest.mark.parametrize(
    "control",
    [
        replace(CAME_THROUGH, value="null"),
        replace(CAME_THROUGH, value=json.dumps({"response": json.loads(GOOD)})),
        replace(CAME_THROUGH, exchanges=(exchange(GOOD), exchange(GOOD))),
        raised("TypeError", "no", "kit/core.py", asked=False),
    ],
)
def test_no_cell_counts_where_the_valid_reply_does_not_come_through(control):
    let_in = Evidence((exchange(BAD),), value=BAD)
    assert result(let_in)["findings"] == {("bad_data", "required", ("always",))}
    assert result(let_in, control)["gap"].startswith("a valid reply does not come through")


@pytest.mark.parametrize("reply", ['{"year": "x"}', f"```json\n{BAD}\n```", "[1]", "no"])
def test_a_reply_with_no_single_plain_fault_matches_nothing(reply):
    asked = trial("case", reply)
    row = judge(asked, Evidence((exchange(reply),), value=BAD))
    assert row["harm"] and symptom_of_harm(row, asked.case) is None


def test_a_reason_names_no_folder_and_no_host():
    said = r"in 'kit' (/home/ann/env/kit/a.py), C:\Users\ann\b.py, https://index.example/kit @ai/x"
    assert gap(said)["gap"] == "in 'kit' (a.py), b.py, @ai/x"


def test_each_simulated_model_has_its_day():
    assert {DEFAULT_MODELS[dialect] for dialect in DEFAULT_DIALECTS} <= set(MODEL_DAYS)
