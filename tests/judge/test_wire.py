"""The wire kind: verdicts from requests that are written by hand, then a real run."""

import json
from dataclasses import replace

import pytest

from arena import scorer
from arena.analysis.kinds import wire
from arena.judge import judge
from arena.judge.conclusions import conclude
from arena.model import (
    Arena,
    Case,
    Entry,
    Evidence,
    Exchange,
    Raised,
    Target,
    ToolDefinition,
    Trial,
    Turn,
)
from arena.store.labels import label
from arena.store.reader import Run
from tests.schema.test_rules import TEXT, record

LEVEL = {"type": "integer", "maximum": 5}
DISH = record(level=LEVEL)
OPEN = {key: value for key, value in DISH.items() if key != "additionalProperties"}
MAP = record(labels={"type": "object", "additionalProperties": TEXT})
SHUT_MAP = record(labels={"type": "object", "additionalProperties": False})
CAME_BACK = {"valid": True, "faithful": True}


def case_of(schema, slot="output", answer="{}", exact=False):
    tools = (ToolDefinition("submit", "Submits.", schema),) if slot == "tool" else ()
    details = {"name": "c", "has_example": False, "exact": exact}
    return Case("c", "Go.", schema, (Turn(answer),), slot, tools, details=details)


def trial_of(case):
    entry = Entry("e", "a", "f", "call", takes="schema", schema_in_prompt=False, returns="object")
    return Trial(Arena("w", "wire", "", (case,), {}), case, entry, Target())


def judged(given, sent=None, *, prompt="Go.", strict=False, handed=None, **options):
    case = case_of(given, **options)
    body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
    if case.slot == "tool":
        body["tools"] = [{"type": "function", "function": {"name": "submit", "parameters": sent}}]
    elif sent is not None:
        wanted = {"name": "answer", "schema": sent, "strict": strict}
        body["response_format"] = {"type": "json_schema", "json_schema": wanted}
    exchange = Exchange("/v1/chat/completions", json.dumps(body), 200, "{}", answer="{}")
    return judge(trial_of(case), Evidence((exchange,), "{}", class_schema=handed))


@pytest.mark.parametrize(
    ("given", "sent", "verdicts", "word"),
    [
        (DISH, DISH, ["verbatim"], "intact"),
        (
            DISH,
            {**record(level={"$ref": "#/$defs/n"}), "$defs": {"n": LEVEL}},
            ["rebuilt"],
            "intact",
        ),
        (DISH, record(level={"type": "integer"}), ["loosened"], "looser"),
        (MAP, SHUT_MAP, ["tightened"], "tighter"),
        (
            DISH,
            record(level={"type": "integer", "minimum": 0}),
            ["loosened", "tightened"],
            "altered",
        ),
        (DISH, record(level={"$ref": "#/$defs/gone"}), ["broken"], "broken"),
        (DISH, record(level=TEXT), ["loosened", "tightened", "broken"], "broken"),
        (DISH, OPEN, ["loosened"], "minor"),
        (OPEN, DISH, ["tightened"], "minor"),
        ({**OPEN, "additionalProperties": True}, DISH, ["tightened"], "tighter"),
        ({**OPEN, "required": []}, record(), ["tightened"], "tighter"),
    ],
)
def test_verdicts_and_their_witnesses(given, sent, verdicts, word):
    row = judged(given, sent)
    conclude(row := row | {"score": CAME_BACK})
    assert (row["verdicts"], row["state"]) == (verdicts, word)
    assert row["kept"] == (word in ("intact", "minor"))
    for finding in row["findings"]:
        if finding["verdict"] in ("loosened", "tightened"):
            witness = json.loads(finding["witness"])
            fits = scorer.is_valid(given, witness), scorer.is_valid(sent, witness)
            assert fits == ((False, True) if finding["verdict"] == "loosened" else (True, False))


def test_an_opened_object_counts_in_full_where_that_is_the_feature():
    assert label(judged(DISH, OPEN)) == "l"
    assert label(judged(DISH, OPEN, exact=True)) == "L"


def test_the_provider_refuses_what_was_sent_verbatim():
    row = judged(OPEN, OPEN, strict=True)
    assert (row["verdicts"], row["state"]) == (["verbatim", "rejected"], "refused")
    assert row["findings"][0]["rule"] and row["findings"][0]["fix"]


def test_what_the_class_lost_is_not_held_against_the_framework():
    as_class = record(level={"type": "integer"})
    row = judged(DISH, as_class, handed=as_class)
    assert (row["verdicts"], label(row)) == (["verbatim"], "=~")
    assert [finding["keyword"] for finding in row["class"]["findings"]] == ["maximum"]


def test_the_copy_in_the_prompt_is_compared_too():
    row = judged(DISH, DISH, prompt=f"Answer as {json.dumps(record(level={'type': 'integer'}))}.")
    assert [(f["verdict"], f["copy"]) for f in row["findings"]] == [("loosened", "prompt")]
    untyped = {key: value for key, value in DISH.items() if key != "type"}
    assert label(judged(DISH, prompt=json.dumps(untyped))) == "l"


@pytest.mark.parametrize("given", [DISH, {"type": "string", "enum": ["calm", "cross"]}])
def test_a_copy_with_doubled_braces_is_not_taken_for_the_schema(given):
    row = judged(given, prompt=json.dumps(given).replace("{", "{{").replace("}", "}}"))
    assert (row["outcome"], row["verdicts"]) == ("unsupported", [])


def test_lost_words_and_a_constraint_that_became_prose():
    given = {**DISH, "description": "A dish."}
    row = judged(given, record(level={"type": "integer", "description": "maximum: 5"}))
    assert row["lost"] == ["/description"] and row["findings"][0]["in_prose"]


def test_a_functions_only_parameter_may_be_offered_member_by_member():
    assert judged(record(dish=DISH), DISH, slot="tool")["verdicts"] == ["rebuilt"]
    row = judged(record(dish=DISH), record(level={"type": "integer"}), slot="tool")
    assert [f["pointer"] for f in row["findings"]] == ["/properties/dish/properties/level"]


def test_no_schema_and_no_request_are_told_apart():
    silent = judged(DISH)
    assert (silent["outcome"], silent["kept"]) == ("unsupported", None)
    raised = judge(trial_of(case_of(DISH)), Evidence(exception=Raised("KeyError", "'#'")))
    assert (raised["state"], raised["kept"], raised["calls"]) == ("raises", False, 0)
    draft = Exchange("/v1/chat/completions", '{"model": "m", "messages": []}', 200, "{}")
    later = judge(trial_of(case_of(DISH)), Evidence((draft,), exception=Raised("KeyError", "'#'")))
    assert later["state"] == "raises" and later["reason"].endswith("KeyError: '#'")


def test_a_schema_that_stops_going_out_is_a_regression():
    before, loose = judged(DISH, DISH), judged(DISH, record(level={"type": "integer"}))
    raised = judge(trial_of(case_of(DISH)), Evidence(exception=Raised("KeyError", "'#'")))
    assert wire.worse(wire.facts(before), wire.facts(loose)) == ["loosened schema"]
    assert wire.worse(wire.facts(loose), wire.facts(before)) == []
    assert wire.worse(wire.facts(before), wire.facts(raised)) == ["broken schema"]


def test_plain_http_is_verbatim_in_every_cell_of_wire_fidelity(cli, tmp_path):
    cli("run", "wire_fidelity", "--entry", "raw", "--out", "run", "--brief")
    run = Run(tmp_path / "run")
    rows, cases = list(run.rows()), run.arenas["wire_fidelity"].cases
    assert len({case.details["name"] for case in cases}) >= 30 and len(rows) == 4 * len(cases)
    assert {row["verdicts"][0] for row in rows} == {"verbatim"}
    assert {"rejected", "ignored"} < {verdict for row in rows for verdict in row["verdicts"]}


def test_a_rewrite_by_the_provider_is_shown_apart():
    optional = {**DISH, "required": []}
    trial = replace(trial_of(case_of(optional, "tool")), target=Target(dialect="openai-responses"))
    tool = {"type": "function", "name": "submit", "parameters": optional}  # `strict` is left out
    request = json.dumps({"model": "m", "input": "Go.", "tools": [tool]})
    row = judge(trial, Evidence((Exchange("/v1/responses", request, 200, "{}"),)))
    assert row["verdicts"] == ["verbatim"]
    assert "turns required" in row["provider_changes"][0]["message"]


@pytest.mark.parametrize(
    ("model", "rules"),
    [
        ("claude-sonnet-4-6", ["CONVERSATION"]),
        ("us.anthropic.claude-opus-5-v1", ["CONVERSATION"]),
        ("claude-sonnet-4-5-20250929", []),
        ("claude-sonnet-4-20250514", []),
        ("claude-3-7-sonnet-latest", []),
        ("llama3.1", []),
    ],
)
def test_a_last_turn_by_the_assistant_is_the_entrys_fault_from_claude_4_6(model, rules):
    schema = record(name=TEXT)
    messages = [{"role": role, "content": "Go."} for role in ("user", "assistant")]
    body = {"model": model, "messages": messages, "output_format": {"schema": schema}}
    exchange = Exchange("/v1/messages", json.dumps(body), 200, "{}", answer="{}")
    trial = replace(trial_of(case_of(schema)), target=Target("mock", "anthropic", model))
    row = judge(trial, Evidence((exchange,), "{}"))
    assert [finding["rule"] for finding in row["findings"]] == rules
    assert row["harms"] == (["rejected"] if rules else [])
