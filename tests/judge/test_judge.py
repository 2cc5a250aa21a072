"""Evidence in, a row out: each outcome of the contract, and each count that leads a report."""

import json
from dataclasses import replace

import pytest

from arena.judge import judge
from arena.model import (
    CALL_CAP,
    Arena,
    Call,
    Case,
    Entry,
    Envelope,
    Evidence,
    Exchange,
    Raised,
    Target,
    ToolDefinition,
    Trial,
    Turn,
)

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "year": {"type": "integer"},
        "open": {"type": "boolean", "default": True},
    },
    "required": ["name", "year"],
    "additionalProperties": False,
}
GOOD, FOLLOW_UP = '{"name": "A", "year": 1889}', '{"name": "B", "year": 1889}'
AS_TEXT, FENCED = '{"name": "A", "year": "1889"}', f"```json\n{GOOD}\n```"
TYPED = Entry("typed", "adapter", "framework", "call", takes="schema", returns="object")
CONTROL = Entry("control", "adapter", "framework", "call")
FAILURE = Raised("ValidationError", "year: not an integer")
OPENING = [{"role": "user", "content": "Describe it."}]


def exchange(answer, *said, status=200, request=None, **fields):
    messages = [*OPENING, *({"role": "user", "content": text} for text in said)]
    body = json.dumps({"model": "m", "messages": messages, **(request or {})})
    return Exchange("/v1/chat/completions", body, status, "{}", answer, **fields)


def judged(*exchanges, entry=TYPED, scripted=None, case=(), **evidence):
    answers = [scripted] if scripted else [x.answer for x in exchanges if x.answer is not None]
    turns = tuple(map(Turn, answers or [GOOD]))
    one = replace(Case("case", "Describe it.", SCHEMA, turns), **dict(case))
    trial = Trial(Arena("arena", "answer", "", (one,), {}), one, entry, Target())
    return judge(trial, Evidence(exchanges, **evidence))


def verdict(row):
    marks = "!" * row["silent_failure"] + "?" * row["false_rejection"]
    return f"{row['outcome']}{marks} {row['caught_by']}"


@pytest.mark.parametrize(
    ("answers", "value", "expected"),
    [
        ([GOOD], GOOD, "passed_through None"),
        ([GOOD], '{"year": 1889.0, "name": "A"}', "passed_through None"),
        ([GOOD], '{"name": "A", "year": 1889, "open": true}', "repaired None"),
        ([GOOD], '{"name": "A", "year": 1889, "open": false}', "repaired! scorer"),
        ([GOOD], '{"name": "A", "year": 1889, "open": null}', "repaired! scorer"),
        ([GOOD], "null", "returned_nothing! scorer"),
        ([GOOD], '"  "', "returned_nothing! scorer"),
        ([GOOD], json.dumps(GOOD), "passed_through! scorer"),
        ([GOOD], None, "raised? None"),
        ([GOOD, FOLLOW_UP], FOLLOW_UP, "reprompted? None"),
        ([FENCED], GOOD, "repaired None"),
        ([FENCED], None, "raised None"),
        ([AS_TEXT], AS_TEXT, "passed_through! scorer"),
        ([AS_TEXT], GOOD, "repaired framework"),
        ([AS_TEXT], None, "raised framework"),
        ([AS_TEXT, FOLLOW_UP], FOLLOW_UP, "reprompted framework"),
        ([AS_TEXT] * 21, AS_TEXT, "reprompted! scorer"),
        (['{"name": "A", "year": 18'], '{"name": "A", "year": 18}', "repaired! scorer"),
        (['{"name": "A", "year": true}'], '{"name": "A", "year": 1}', "repaired! scorer"),
        (['{"name": "A", "year": NaN}'], '{"name": "A", "year": NaN}', "passed_through! scorer"),
        (['{"name": "A", "name": "B", "year": 1889}'], FOLLOW_UP, "passed_through! scorer"),
    ],
)
def test_a_typed_entrys_outcome(answers, value, expected):
    ending = {"value": value} if value else {"exception": FAILURE}
    case = {"intended": GOOD} if answers[0] in (AS_TEXT, FENCED) else {}
    assert verdict(judged(*map(exchange, answers), case=case, **ending)) == expected


@pytest.mark.parametrize(
    ("answer", "expected", "step"),
    [
        (GOOD, "passed_through None", "whole"),
        (FENCED, "passed_through None", "fence"),
        (f"Here: {GOOD}", "passed_through None", "span"),
        (AS_TEXT, "passed_through! scorer", "whole"),
        ("Paris", "passed_through! scorer", None),
        ("", "returned_nothing! scorer", None),
    ],
)
def test_a_controls_text_is_scored_leniently(answer, expected, step):
    row = judged(exchange(answer), entry=CONTROL, value=json.dumps(answer))
    assert (verdict(row), row["score"]["extraction"], row["value"]) == (expected, step, answer)


@pytest.mark.parametrize("wrapped", [FENCED, f"Here: {GOOD}", f"{GOOD}\n{GOOD}"])
def test_text_that_was_turned_down_and_then_handed_back_is_no_right_answer(wrapped):
    ending = {"entry": replace(TYPED, returns="text"), "value": json.dumps(wrapped)}
    gave_up = judged(*[exchange(wrapped)] * 21, **ending)
    assert (gave_up["state"], gave_up["harm"]) == ("gave_up", None)
    assert judged(exchange(AS_TEXT), exchange(wrapped), **ending)["state"] == "reprompted"


def test_a_fence_that_an_enforcing_provider_never_sent_did_not_come_through():
    row = judged(exchange(GOOD, constrained=True), scripted=FENCED, value=GOOD)
    assert row["state"] == "provider"


def test_nan_is_stored_as_text_and_judged_as_nan():
    text = '{"name": "A", "year": NaN}'
    row = judged(exchange(text), value=text)
    assert row["value"] == {"name": "A", "year": "NaN"}
    assert row["score"]["problems"] == ["/year: NaN is not a JSON number"]


def test_the_outcome_is_the_first_that_fits():
    refused = exchange(None, status=400)
    capped = (*[exchange(AS_TEXT)] * CALL_CAP, refused)
    facts = {"error": "broke", "hung": "slow", "unsupported": "cannot", "exception": FAILURE}
    for outcome in ("error", "hung", "unsupported"):
        assert judged(*capped, **facts)["outcome"] == outcome
        del facts[outcome]
    assert judged(*capped, **facts)["outcome"] == "runaway"
    assert judged(*capped, **facts)["calls"] == 26
    assert judged(refused, **facts)["outcome"] == "provider_rejected"
    assert judged(**facts)["outcome"] == "unsupported"


@pytest.mark.parametrize(
    "evidence",
    [
        {"value": GOOD},
        {"exception": Raised("APIConnectionError", "", causes=("ConnectError",))},
        {"exception": Raised("ModuleNotFoundError", "", causes=("ImportError",))},
        {"error": "the worker ended"},
    ],
)
def test_a_failure_of_ours_is_never_a_finding(evidence):
    exchanges = [] if "value" in evidence else [exchange(GOOD)]
    assert verdict(judged(*exchanges, **evidence)) == "error None"


def test_an_sdks_own_retry_is_no_call():
    row = judged(exchange(None, status=429), exchange(GOOD, retry=True), value=GOOD)
    assert (row["calls"], row["transport_retries"], row["outcome"]) == (1, 1, "passed_through")


def test_the_provider_is_credited_with_what_it_constrained():
    row = judged(
        exchange(GOOD, constrained=True), scripted=AS_TEXT, value=GOOD, case={"intended": GOOD}
    )
    assert verdict(row) == "passed_through provider"


@pytest.mark.parametrize("fields", [{"finish": "length"}, {"irregular": True}])
def test_only_a_bare_reply_can_be_falsely_rejected(fields):
    assert verdict(judged(exchange(GOOD, **fields), exception=FAILURE)) == "raised None"


@pytest.mark.parametrize(
    ("said", "feedback"),
    [([], "same_request"), (["year must be an integer"], "told"), ([AS_TEXT], "not_told")],
)
def test_a_reprompt_records_whether_the_model_was_told(said, feedback):
    row = judged(exchange(AS_TEXT), exchange(FOLLOW_UP, *said), value=FOLLOW_UP)
    assert row["feedback"] == feedback


def test_the_mechanism_is_read_from_the_wire():
    def seen(**request):
        row = judged(exchange(GOOD, request=request), value=GOOD)
        return row["mechanism"], row["strict"]

    native = {"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA, "strict": True}}
    tool = {"type": "function", "function": {"name": "final", "parameters": SCHEMA}}
    assert seen() == ("prompt", False)
    assert seen(response_format={"type": "json_object"}) == ("json_object", False)
    assert seen(response_format=native) == ("json_schema", True)
    assert seen(tools=[tool]) == ("tool", False)


def test_what_the_class_lost_is_not_the_frameworks():
    loose = {"type": "object"}
    assert judged(exchange(AS_TEXT), value=AS_TEXT, class_schema=loose)["owner"] == "class"
    assert judged(exchange(AS_TEXT), value=AS_TEXT, class_schema=SCHEMA)["owner"] == "framework"
    tight = {"required": ["open"]}
    assert judged(exchange(GOOD), exception=FAILURE, class_schema=tight)["owner"] == "class"


def test_what_the_class_lost_of_a_correct_repair_is_not_the_frameworks():
    meant = json.dumps({"name": "A", "year": 1889, "open": False})

    def owner(class_makes):
        seen = {"class_schema": SCHEMA, "readings": {meant: {"value": class_makes}}}
        row = judged(exchange(json.dumps(meant)), value=GOOD, case={"intended": meant}, **seen)
        assert row["silent_failure"]
        return row["owner"]

    assert (owner(class_makes=GOOD), owner(class_makes=meant)) == ("class", "framework")


def test_what_the_caller_supplies_is_not_the_frameworks():
    entry = replace(TYPED, supplies=("check",))
    assert judged(exchange(AS_TEXT), entry=entry, exception=FAILURE)["owner"] == "caller"


@pytest.mark.parametrize(
    ("answers", "received", "expected"),
    [
        ([GOOD], GOOD, "passed_through None"),
        ([GOOD], '{"name": "A", "year": 1889, "open": true}', "passed_through None"),
        ([AS_TEXT], AS_TEXT, "passed_through! scorer"),
        ([AS_TEXT], GOOD, "repaired framework"),
        ([AS_TEXT, FOLLOW_UP], FOLLOW_UP, "reprompted framework"),
        ([AS_TEXT], None, "returned_nothing! scorer"),
    ],
)
def test_in_the_tool_slot_the_caller_is_the_tools_body(answers, received, expected):
    case = {"slot": "tool", "tools": (ToolDefinition("book", "", SCHEMA),), "intended": GOOD}
    runs = (Call("book", received),) if received else ()
    row = judged(*map(exchange, answers), case=case, tool_runs=runs, value='{"status": "done"}')
    assert verdict(row) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(AS_TEXT, "returned_nothing framework"), (GOOD, "returned_nothing? None")],
)
def test_a_call_that_is_turned_down_with_a_reason_is_not_silent(answer, expected):
    case = {"slot": "tool", "tools": (ToolDefinition("book", "", SCHEMA),)}
    row = judged(exchange(answer), exchange(None, "invalid year"), case=case, value='"I gave up."')
    assert verdict(row) == expected


def test_raising_between_a_draft_and_the_schemas_request_earns_no_credit():
    entry = replace(TYPED, envelopes=(Envelope(without_schema=True, draft=True),))
    row = judged(exchange(None), entry=entry, scripted=AS_TEXT, exception=FAILURE)
    assert verdict(row) == "unsupported None"


@pytest.mark.parametrize(
    ("prompt", "feedback"),
    [("That is not a valid JSON object.", "told"), ("Describe it, as JSON.", "not_told")],
)
def test_a_prompt_that_is_written_anew_tells_only_if_it_complains(prompt, feedback):
    anew = exchange(FOLLOW_UP, request={"messages": [{"role": "user", "content": prompt}]})
    assert judged(exchange(AS_TEXT), anew, value=FOLLOW_UP)["feedback"] == feedback
