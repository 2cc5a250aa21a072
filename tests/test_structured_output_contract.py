"""The gates: what must hold for any cell to be trusted. A framework's choices are findings."""

import json

import pytest

from arena import scorer
from arena.load.adapters import load_adapters
from arena.load.arenas import load_arena
from arena.run.engine import run
from arena.run.options import RunOptions

CASES = {case.id: case for case in load_arena("structured_output").cases}
QUESTIONS = [name for name, case in CASES.items() if case.group == "questions"]
VIOLATIONS = ["not_json", "wrong_types", "missing_field", "extra_field"]
WRAPPED = ["fenced", "chatty"]
ANSWERS = ["valid", *WRAPPED, *VIOLATIONS]

ENTRIES = [entry for adapter in load_adapters().values() for entry in adapter.entries]


def each(*, control):
    """The core entries, and with `-m slow` the others, which take a large download."""
    entries = [
        pytest.param(entry, id=entry.id, marks=() if entry.core else pytest.mark.slow)
        for entry in ENTRIES
        if entry.is_control == control
    ]
    return pytest.mark.parametrize("entry", entries)


controls, typed = each(control=True), each(control=False)


def answer(case):
    return CASES[case].turns[-1].answer


@pytest.fixture(scope="module")
def stored(request, tmp_path_factory):
    """One run, of the entries that the selected tests ask for."""
    specs = (getattr(item, "callspec", None) for item in request.session.items)
    wanted = {s.params["entry"].id for s in specs if s and s.params.get("entry") in ENTRIES}
    options = RunOptions.from_flags(entries=sorted(wanted), out=tmp_path_factory.mktemp("gates"))
    return run(["structured_output"], options)


@pytest.fixture
def rows(stored, entry):
    found = {row["case"]: row for row in stored.rows() if row["entry"] == entry.id}
    if not found:
        pytest.skip(f"{entry.adapter} needs a runtime that this machine lacks")
    assert [row["reason"] for row in found.values() if row["outcome"] == "error"] == []
    return found


def excused(entry, gate):
    if gate in entry.exceptions:
        pytest.skip(entry.exceptions[gate])


def baseline_calls(entry):
    """One to search and one to answer, and one more where the entry first answers freely."""
    searches = entry.tools != "none"
    return searches + 1 + any(envelope.draft for envelope in entry.envelopes)


@controls
def test_the_scorer_accepts_the_valid_record_and_rejects_each_violation(rows):
    assert rows["valid"]["score"]["valid"] and not rows["valid"]["silent_failure"]
    for case in VIOLATIONS:
        assert not rows[case]["score"]["valid"], case
        assert rows[case]["caught_by"] == "scorer", case


@controls
def test_the_answer_reaches_the_scorer_byte_for_byte(rows, entry):
    excused(entry, "passes_text")
    for case in ANSWERS:
        assert rows[case]["value"] == answer(case), case


@controls
def test_a_violation_costs_no_more_calls_than_a_valid_record(rows, entry):
    assert rows["valid"]["calls"] == baseline_calls(entry)
    for case in VIOLATIONS:
        assert rows[case]["calls"] <= rows["valid"]["calls"], case


@controls
def test_fenced_and_chatty_answers_still_pass(rows):
    for case in WRAPPED:
        assert rows[case]["score"]["valid"] and rows[case]["score"]["faithful"], case


@typed
def test_a_valid_record_arrives_equal_at_the_baseline_calls(rows, entry):
    excused(entry, "valid_record")
    for case in ["valid", *QUESTIONS]:
        value = rows[case]["value"]
        parsed = json.loads(value) if entry.returns == "text" else value
        assert parsed == json.loads(answer(case)), case
        assert rows[case]["calls"] == baseline_calls(entry), case


@typed
def test_no_verdict_of_the_framework_overrides_the_scorers(rows, entry):
    """Whatever came back is checked again here, with no help from the scorer's validation."""
    for case in ANSWERS:
        row, value = rows[case], rows[case]["value"]
        if isinstance(value, str) and entry.returns == "text":
            value = (found := scorer.extract_json(value)) and found.value
        kinds = isinstance(value, dict) and {name: type(v) for name, v in value.items()}
        fits = kinds == {"name": str, "city": str, "year": int}
        assert row["score"]["valid"] == fits, case
        if row["exception"] is None and row["outcome"] != "unsupported" and not fits:
            assert row["silent_failure"] and row["caught_by"] == "scorer", case
