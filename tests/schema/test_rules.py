import json

import pytest

from arena.dialects import BY_NAME
from arena.dialects.neutral import Request, WireSchema
from arena.schema.rules import as_enforced, findings, requests
from arena.scoring.validation import errors
from tests.paths import ROOT

VERDICTS = ROOT.parent / "shared/data/fidelity/verdicts.jsonl"
HOST_VERDICTS = ROOT.parent / "shared/data/host-verdicts.jsonl"
TEXT = {"type": "string"}


def record(**properties):
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def nested(levels):
    return record(a=nested(levels - 1)) if levels else TEXT


def many(count, schema=TEXT):
    return record(**{f"p{n}": schema for n in range(count)})


def defining(schema, **definitions):
    return {**schema, "$defs": definitions}


def open_(schema):
    return {key: value for key, value in schema.items() if key != "additionalProperties"}


REF = {"$ref": "#/$defs/a"}
EITHER = [record(a=TEXT), record(b=TEXT)]
TUPLE = {"type": "array", "prefixItems": [TEXT, {"type": "integer"}], "items": False}
TITLED = {"oneOf": [{"const": "a", "title": "Apple"}, {"const": "b", "title": "Bean"}]}
TREE = defining(record(a=REF), a=record(a={"type": "array", "items": REF}))


def request_refusal(sent, model=""):
    wires = [(slot, WireSchema(s, s, book, strict, name)) for s, book, strict, slot, name in sent]
    tools = tuple(wire for slot, wire in wires if slot == "tool")
    output = next((wire for slot, wire in wires if slot == "output"), None)
    return requests.refusal(Request(model, (), tools, output=output))


@pytest.mark.skipif(not VERDICTS.exists(), reason="the recorded answers are not here")
def test_the_rules_agree_with_every_recorded_answer():
    rows = [json.loads(line) for line in VERDICTS.read_text().splitlines()]
    accepted = {
        row["id"]: not request_refusal(
            [(row["schema"], row["provider"], row["strict"], "tool", "t")]
        )
        for row in rows
    }
    assert accepted == {row["id"]: row["accepted"] for row in rows}


@pytest.mark.parametrize(
    ("schema", "strict", "refusers"),
    [
        ({**record(), "oneOf": EITHER}, False, "openai-chat anthropic"),
        ({**record(), "oneOf": EITHER}, True, "openai-chat openai-responses anthropic"),
        (record(a={"oneOf": EITHER}), False, ""),
        (record(a={"anyOf": EITHER}), True, ""),
        (record(a=TUPLE), False, "moonshot"),
        (record(a={"const": "x"}), True, "openai-chat openai-responses"),
        (record(a={"type": "number", "minimum": 0}), True, "anthropic"),
        ({**record(a=TEXT), "required": []}, True, "openai-chat openai-responses"),
        ({**record(a=TEXT), "if": {"required": ["a"]}, "then": {}}, False, ""),
        (defining(record(a=REF), a=record(b=TEXT)), True, ""),
        (TREE, True, "anthropic"),
        (nested(10), True, ""),
        (record(minimum=TEXT, oneOf={**TEXT, "default": {"not": 1}}), True, ""),
        (record(a={**TEXT, "pattern": r"^[\b(?=]\\b$"}), True, ""),
    ],
)
def test_who_refuses_what(schema, strict, refusers):
    providers = ["openai-chat", "openai-responses", "anthropic", "gemini", "moonshot", "compatible"]
    refused = [p for p in providers if request_refusal([(schema, p, strict, "tool", "t")])]
    assert refused == refusers.split()


def test_on_bedrock_claude_alone_has_anthropics_rules_too():
    schema = record(a={"type": "array", "items": {"type": "integer", "minimum": 1}, "maxItems": 2})

    def found(model):
        ruled = findings(schema, "bedrock", strict=False, slot="output", model=model)
        return [f.rule for f in ruled]

    assert found("eu.anthropic.claude-opus-4-6-v1") == found("") == ["AS-ARRAY", "BS-BOUNDS"]
    assert found("mistral.mistral-large-3") == ["BS-UNLISTED", "BS-BOUNDS"]


def test_vertex_takes_the_maps_that_the_developer_api_refuses():
    schema = record(a={"type": "object", "additionalProperties": TEXT})
    assert findings(schema, "gemini-openapi", strict=False, slot="tool")
    assert not findings(schema, "vertex", strict=False, slot="tool")


def test_anthropics_output_format_is_always_strict():
    assert "AS-CLOSED" in request_refusal([(open_(record()), "anthropic", False, "output", "")])


def test_the_openapi_subset_is_judged_in_its_own_spelling():
    sent = {"type": "OBJECT", "properties": {"a": {"type": 1, "nullable": True, "max_length": "3"}}}
    assert findings(sent, "gemini-openapi", strict=True, slot="output") == []
    enforced = as_enforced(sent, "gemini-openapi", strict=True, slot="output")
    assert enforced["properties"]["a"] == {"type": ["string", "null"], "maxLength": 3}


@pytest.mark.parametrize(
    ("provider", "schema", "name", "most", "rule"),
    [
        ("openai-chat", record(), "a.b", 0, "OP-NAME"),
        ("gemini", record(), "a" * 129, 0, "G-NAME"),
        ("openai-chat", record(), "a", 128, "OC-TOOLS"),
        ("gemini", record(), "1st", 0, "G-NAME"),
        ("gemini", record(), "files/read", 0, "G-NAME"),
        ("anthropic", record(), "files.read", 0, "AP-NAME"),
        ("bedrock", record(), "a" * 65, 0, "B-NAME"),
        ("bedrock", record(), "a", 20, "AS-TOOLS"),
        ("gemini", record(), "files.read:all", 512, "G-TOOLS"),
        ("anthropic", record(), "a", 20, "AS-TOOLS"),
        ("anthropic", {**many(12), "required": []}, "a", 2, "AS-OPTIONAL"),
    ],
)
def test_limits_on_a_whole_request(provider, schema, name, most, rule):
    tool = (schema, provider, True, "tool", name)
    assert request_refusal([tool] * most) is None
    assert f"[{rule}]" in request_refusal([tool] * (most + 1))


def test_what_is_ignored_is_not_enforced():
    schema = record(a={**TEXT, "pattern": "^a$"}, b={"enum": ["x"]}, c={**TEXT, "enum": ["x"]})
    enforced = as_enforced(schema, "gemini", strict=True, slot="output")
    assert enforced == record(a=TEXT, b={}, c={**TEXT, "enum": ["x"]})
    assert as_enforced(schema, "openai-chat", strict=True, slot="output") == schema


def test_branches_that_lose_their_const_let_anything_through():
    enforced = as_enforced(record(a=TITLED), "gemini", strict=True, slot="tool")
    assert errors(enforced, {"a": "Apple"}) == []


def test_responses_makes_a_tool_strict_where_it_can():
    auto = {"book": "openai-responses-auto", "strict": True, "slot": "tool"}
    loose = {"type": "object", "properties": {"a": TEXT}}
    assert [f.effect for f in findings(loose, **auto)] == ["advice"]
    assert as_enforced(loose, **auto) == record(a=TEXT)
    assert as_enforced(record(a=TITLED), **auto) == {}


@pytest.mark.skipif(not HOST_VERDICTS.exists(), reason="the hosts' verdicts are not here")
def test_the_rules_agree_with_what_is_settled_of_the_hosts():
    rows = [json.loads(line) for line in HOST_VERDICTS.read_text().splitlines()]
    sent = {r["id"]: (r["schema"], r["provider"], r["strict"], r["slot"], "t") for r in rows}
    accepted = {name: not request_refusal([each]) for name, each in sent.items()}
    assert accepted == {row["id"]: row["accepted"] for row in rows}


def effects(schema, book, model="", slot="output"):
    return {f.rule: f.effect for f in findings(schema, book, strict=True, slot=slot, model=model)}


def test_anthropics_limits_skip_definitions_and_the_models_that_have_none():
    nullable = many(17, {"type": ["string", "null"]})
    assert effects(nullable, "anthropic") == {"AS-UNIONS": "refused"}
    assert effects(defining(record(a=REF), a=nullable), "anthropic") == {}
    assert effects(nullable, "anthropic", "claude-sonnet-5-6") == {}


def test_on_bedrock_a_length_is_in_doubt_and_ergo_takes_bounds():
    assert effects(record(a={**TEXT, "maxLength": 5}), "bedrock") == {"BS-LENGTH": "doubtful"}
    bounded = record(a={"type": "integer", "maximum": 5})
    assert "refused" not in effects(bounded, "bedrock", "us.amazon.ergo-1.0").values()


def test_one_report_is_a_warning_that_says_so_and_is_not_refused():
    schema = record(a={"type": "array", "items": TEXT, "minItems": 1})
    (found,) = findings(schema, "groq", strict=False, slot="output")
    assert found.effect == "doubtful" and found.message.endswith("(this rests on one report)")
    assert request_refusal([(schema, "groq", False, "output", "t")]) is None


def test_what_a_vendor_does_not_list_is_unknown():
    schema = record(a={**TEXT, "minLength": 1})
    for book in ("mistral", "cerebras", "fireworks", "cohere", "together", "groq"):
        assert set(effects(schema, book).values()) - {"advice"} == {"unknown"}, book


def test_openrouter_has_openais_rules_for_openais_models_alone():
    schema = open_(record(a=TEXT))
    assert effects(schema, "openrouter", "openai/gpt-4.1") == {"OS-CLOSED": "refused"}
    assert effects(schema, "openrouter", "openai/gpt-oss-20b") == {"RT-HOST": "unknown"}


SEARCH = {"type": "web_search_20250305", "name": "web_search"}
NOTE = {"name": "note", "input_schema": record()}


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ({"thinking": {"type": "enabled"}, "tool_choice": {"type": "any"}}, "A-THINKING"),
        ({"thinking": {"type": "adaptive"}, "tool_choice": {"type": "any"}}, None),
        ({"thinking": {"type": "enabled"}}, None),
        ({"model": "claude-opus-5-5", "tool_choice": {"type": "any"}}, "A-FORCED"),
        ({"model": "claude-opus-5", "tool_choice": {"type": "any"}}, None),
        ({"tool_choice": {"type": "tool", "name": "gone"}}, "A-CHOICE"),
        ({"tools": [SEARCH], "tool_choice": {"type": "tool", "name": "web_search"}}, None),
    ],
)
def test_settings_that_anthropic_refuses(body, rule):
    body = {"model": "claude-sonnet-4-6", "messages": [], "tools": [NOTE], **body}
    request = BY_NAME["anthropic"].read_request("/v1/messages", json.dumps(body))
    assert [f.rule for f in requests.about_settings(request)] == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("provider", "more", "rules"),
    [
        ("deepseek", {}, ["DS-THINKING"]),
        ("deepseek", {"thinking": {"type": "disabled"}}, []),
        ("deepseek", {"model": "deepseek-chat"}, []),
        ("groq", {}, []),
        (None, {"response_format": {"type": "json_object"}}, []),
        ("openai", {"response_format": {"type": "json_object"}}, ["OP-JSON"]),
    ],
)
def test_settings_are_judged_by_the_hosts_own_rules(provider, more, rules):
    tools = [{"type": "function", "function": {"name": "note", "parameters": record()}}]
    body = {"model": "deepseek-flash", "messages": [], "tools": tools, "tool_choice": "required"}
    request = BY_NAME["openai-chat"].read_request("/v1/chat/completions", json.dumps(body | more))
    taken = requests.under_rules_of(provider, request)
    assert [f.rule for f in requests.about_settings(taken)] == rules
