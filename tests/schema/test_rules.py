import json
import re

import pytest

from arena.schema.fix import fix
from arena.schema.fix.repairs import REPAIRS
from arena.schema.rules import as_enforced, findings, request_refusal
from arena.schema.rules.catalogue import all_rules
from arena.scoring.validation import errors
from tests.paths import ROOT

VERDICTS = ROOT.parent / "shared/data/fidelity/verdicts.jsonl"
TEXT = {"type": "string"}


def record(**properties):
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def nested(levels):
    return record(a=nested(levels - 1)) if levels else TEXT


def many(count, schema=TEXT):
    return record(**{f"p{n}": schema for n in range(count)})


def enum(count, width=1):
    return {**TEXT, "enum": [str(n).zfill(width) for n in range(count)]}


def defining(schema, **definitions):
    return {**schema, "$defs": definitions}


def open_(schema):
    return {key: value for key, value in schema.items() if key != "additionalProperties"}


REF = {"$ref": "#/$defs/a"}
EITHER = [record(a=TEXT), record(b=TEXT)]
TUPLE = {"type": "array", "prefixItems": [TEXT, {"type": "integer"}], "items": False}
TITLED = {"oneOf": [{"const": "a", "title": "Apple"}, {"const": "b", "title": "Bean"}]}
TREE = defining(record(a=REF), a=record(a={"type": "array", "items": REF}))

# For each rule, a schema that breaks it at the root...
AT_THE_ROOT = {
    "OC-OBJECT OR-OBJECT OS-ROOT AP-OBJECT GJ-ROOT GO-ROOT M-ROOT P-ROOT B-OBJECT": TEXT,
    "OC-ROOT AP-ROOT C-ROOT": {"type": "object", "oneOf": EITHER},
    "OR-ROOT OS-ROOT-UNION": {"type": "object", "anyOf": EITHER},
    "OR-AUTO OS-REQUIRED": {**record(a=TEXT), "required": []},
    "OP-PROPS": {"type": "object"},
    "OP-OUTPUT M-STRICT C-STRICT GO-ADDITIONAL": record(),
    "OS-ENUMS M-ENUMS": record(a=enum(1001)),
    "OS-PROPERTIES M-PROPERTIES": many(5001),
    "OS-CHARACTERS": record(a=enum(200, 601)),
    "AP-KEYS GO-KEYS": record(**{"filter[id]": TEXT}),
    "AS-OPTIONAL": {**many(25), "required": []},
    "AS-UNIONS": many(17, {"type": ["string", "null"]}),
    "OT-ROOT": {"type": ["object", "null"]},
    "OT-BOOLEAN OF-BOOLEAN": record(a=True),
    "OT-TOP": {**record(), "minProperties": 1},
    "BS-MODEL": record(),
    "C-REF": defining(record(a=REF), a=TEXT),
}
# ... or as the property "a", or somewhere else.
IN_A_PROPERTY = {
    "OS-ONEOF AS-ONEOF GJ-ONEOF GO-UNLISTED": {"oneOf": EITHER},
    "OS-COMPOSE AS-COMPOSE C-LLAMA": {**TEXT, "not": {"const": "x"}},
    "OS-REFSIB GJ-REFSIB M-REF-TYPE P-REF GO-FIELD": {**REF, **TEXT},
    "OS-TYPE GO-TYPE GJ-CONST-OTHER GJ-LITERAL": {"const": "x"},
    "OS-OTHER AS-ARRAY": {"type": "array", "items": TEXT, "uniqueItems": True},
    "OS-EXTRA M-REQUIRED P-REQUIRED": {**record(), "required": ["ghost"]},
    "OS-CLOSED AS-CLOSED": {"type": "object", "additionalProperties": TEXT},
    "OS-ITEMS OS-PREFIX M-ITEMS GO-TUPLE": TUPLE,
    "OP-ITEMS GO-ITEMS GO-TYPELIST": {"type": ["array", "null"]},
    "OS-FORMAT AS-FORMAT": {**TEXT, "format": "iri"},
    "OS-LONG-ENUM": enum(251, 60),
    "OS-UNLISTED AS-LENGTH GJ-IGNORED P-DESCRIPTION": {**TEXT, "minLength": 1},
    "OP-DANGLING AP-DANGLING": {"$ref": "#/$defs/gone"},
    "AP-DRAFT": {"type": "number", "minimum": 0, "exclusiveMinimum": True},
    "AS-ALLOF": {"allOf": [REF, TEXT]},
    "AS-ANYOF M-ANYOF": {**TEXT, "anyOf": [{"format": "date"}, {"format": "time"}]},
    "AS-CAPITALS": {**TEXT, "enum": ["tower"]},
    "AS-NUMBER C-OLLAMA": {"type": "integer", "maximum": 5},
    "AS-MINITEMS": {"type": "array", "items": TEXT, "minItems": 2},
    "AS-ENUM GO-ENUM GJ-ENUM GJ-ENUM-TOOL": {"enum": [[1]]},
    "AS-REGEX": {**TEXT, "pattern": "^(?!x)"},
    "AS-WIDE": {**TEXT, "pattern": "^a{1,900}$"},
    "AS-EMPTY": record(),
    "AS-UNTYPED GO-EMPTY": {},
    "AS-UNLISTED": {**TEXT, "x-unit": "cm"},
    "GO-SHAPE": {**TEXT, "items": TEXT},
    "OT-REF GV-UNLISTED OF-ONEOF BS-UNLISTED": {"oneOf": EITHER},
    "OT-MAP BS-CLOSED": {"type": "object", "additionalProperties": TEXT},
    "OT-DROPPED OF-SKIPPED BS-BOUNDS OS-TUNED": {"type": "number", "minimum": 1},
    "OT-DEFAULT": {**TEXT, "default": "x"},
    "OF-UNTYPED": {"maxLength": 3},
    "OF-ANCHORS": {**TEXT, "pattern": "^a"},
    "OF-REGEX": {**TEXT, "pattern": r"^\d+$"},
    "OF-REPEATS": {**TEXT, "maxLength": 5000},
    "OF-REF OF-DANGLING BS-EXTERNAL": {"$ref": "other.json"},
    "OF-ANY": {},
    "OF-ALLOF": {"allOf": EITHER},
    "BS-MINITEMS": {"type": "array", "items": TEXT, "minItems": 3},
    "BS-ENUM GV-FIELD": {"type": "array", "items": TEXT, "const": ["x"]},
    "M-REF": {"$ref": "#/properties/b"},
}
ELSEWHERE = {
    "GJ-CONST": (record(a=TITLED), "/properties/a/oneOf/0"),
    "AS-REF GJ-UNROLLED BS-REF": (TREE, "/$defs/a/properties/a/items"),
    "GJ-CYCLE": (defining(record(), a=record(a=REF)), "/$defs/a/properties/a"),
    "G-SIZE": (nested(5), "/properties/a" * 4),
    "OS-DEPTH": (nested(11), "/properties/a" * 10),
    "M-DEPTH": (nested(31), "/properties/a" * 30),
}
CASES = {
    rule: case
    for rules, case in {
        **{rules: (schema, "") for rules, schema in AT_THE_ROOT.items()},
        **{
            rules: (defining(record(a=schema, b=TEXT), a=TEXT), "/properties/a")
            for rules, schema in IN_A_PROPERTY.items()
        },
        **ELSEWHERE,
    }.items()
    for rule in rules.split()
}
ABOUT_REQUESTS = ("OP-NAME", "OC-TOOLS", "AP-NAME", "G-NAME", "G-TOOLS", "AS-TOOLS", "B-NAME")
MODELS = {"BS-MODEL": "anthropic.claude-3-haiku", "BS-UNLISTED": "qwen.qwen3", "OS-TUNED": "ft:gpt"}


@pytest.mark.parametrize(
    "rule", [rule for rule in all_rules() if rule.id not in ABOUT_REQUESTS], ids=lambda r: r.id
)
def test_each_rule_finds_its_case_and_its_repair_mends_it(rule):
    schema, pointer = CASES[rule.id]
    provider = rule.books[-1] + ("-auto" if rule.mode == "auto" else "")
    how = {"strict": rule.mode == "strict", "slot": rule.slot or "tool"}
    found = findings(schema, provider, **how, model=MODELS.get(rule.id, ""))
    assert (rule.id, pointer) in [(f.rule, f.pointer) for f in found]
    if rule.models:
        assert rule.id not in [f.rule for f in findings(schema, provider, **how)]
    elif rule.repair:
        assert [f.rule for f in fix(schema, [provider], **how).left if f.effect == "refused"] == []


def test_each_rule_is_sourced():
    rules = all_rules()
    assert len({rule.id for rule in rules}) == len(rules)
    for rule in rules:
        assert re.fullmatch(r"20\d\d(-\d\d)?", rule.date)
        assert rule.repair in (None, *REPAIRS)
        assert rule.sources and all(re.search("https://|for Python", s) for s in rule.sources)
        assert rule.evidence in ("recorded", "vendor", "report") or rule.effect == "unknown"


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
    schema = record(a={"type": "array", "items": {**TEXT, "minLength": 1}, "maxItems": 2})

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


def test_the_docs_list_every_rule():
    def row(rule):
        scope = ", ".join(filter(None, (*rule.books, rule.slot, rule.mode)))
        scope += ", some models" if rule.models else ""
        keywords = rule.when["keywords"] if rule.when.get("check") == "has" else ["…"]
        message = rule.message.format(keyword=" / ".join(keywords), detail="…").replace("$", r"\$")
        cells = (rule.id, scope, rule.effect, message, f"{rule.evidence}, {rule.date}")
        return f"| {' | '.join(cells)} |\n"

    table = "".join(map(row, all_rules()))
    page = (ROOT / "docs/provider-rules.md").read_text(encoding="utf-8")
    assert page.endswith("|---|\n" + table), f"end docs/provider-rules.md with:\n{table}"
