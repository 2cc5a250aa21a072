"""vLLM and SGLang, whose real engines the first run downloads."""

import json

import pytest

from arena import api
from arena.dialects.neutral import Request, WireSchema
from arena.engines import SERVERS, process
from arena.engines.measure import measure
from arena.load.arenas import load_arena
from arena.schema import rules
from arena.schema.rules import requests

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}
PAIR = {"type": "object", "properties": {"a": TEXT, "b": TEXT}}
EVEN = {**WHOLE, "multipleOf": 2}  # which takes the whole schema to llguidance on vLLM
UNIQUE = {**TEXTS, "uniqueItems": True}
FORMATS = ("date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri")
# For what no schema of wire_fidelity has.
MEMBERS = {
    "true": True,
    "false": False,
    "untyped": {"minimum": 3},
    "not_unique": {**TEXTS, "uniqueItems": False},
    "contains": {**TEXTS, "contains": {"const": "a"}},
    "look_ahead": {**TEXT, "pattern": "^(?!x)[a-z]+$"},
    "back_reference": {**TEXT, "pattern": r"^(a)\1$"},
    "dependent": {**PAIR, "dependentSchemas": {"a": {"required": ["b"]}}},
    "names": {"type": "object", "propertyNames": {"pattern": "^a$"}},
    "unevaluated": {**PAIR, "unevaluatedProperties": False},
    "no_values": {"enum": []},
    "huge": {**WHOLE, "maximum": 2**63},
    "safe": {**WHOLE, "minimum": -(2**53) + 1, "maximum": 2**53 - 1},
    "fraction": {**WHOLE, "minimum": 0.5},
    "long": {**TEXT, "maxLength": 100_000},
    "enum_and_length": {**TEXT, "enum": ["a", "bbb"], "maxLength": 2},
    "undeclared": {**PAIR, "required": ["c"]},
    "beside_a_union": {**PAIR, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
    "width": {**WHOLE, "format": "int32"},
    "format_and_length": {**TEXT, "format": "uri", "maxLength": 200},
    **{name: {**TEXT, "format": name} for name in (*FORMATS, "uuid", "json-pointer", "path")},
}


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def verdicts(schema, *providers, slot="output"):
    [result] = api.lint(schema, providers=providers, slot=slot)
    return [result.verdict(server) for server in SERVERS if server in result.providers], result


@pytest.mark.slow
@pytest.mark.parametrize("server", SERVERS)
def test_the_rules_never_claim_what_the_real_engine_does_not_do(server):
    alone = [case.schema for case in load_arena("wire_fidelity").cases]
    alone += [record(x=member) for member in MEMBERS.values()]
    beside = [
        s | {"properties": {**s["properties"], "n": EVEN}} for s in alone if "properties" in s
    ]
    schemas = alone + beside if server == "vllm" else alone
    claims, wrong = set(), []
    for schema, [real] in zip(schemas, measure([server], schemas), strict=True):
        found = rules.findings(schema, server, strict=True, slot="output")
        if any(f.effect == "refused" and not f.source.predicts_engine for f in found):
            continue  # the server's screen refuses it before any engine
        effects, did = {f.effect for f in found}, {f.effect for f in real.findings()}
        claim = next((each for each in ("refused", "ignored", "unknown") if each in effects), "")
        claims.add(claim)
        holds = claim in did if claim else not did - {"unknown"}
        if claim != "unknown" and not holds:
            wrong.append((json.dumps(schema), claim, did))
    assert wrong == []
    assert "" in claims and (server != "vllm" or {"refused", "ignored"} <= claims)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("member", "expected", "engine"),
    [
        (WHOLE, ["accepted", "accepted"], "xgrammar 0.2.9"),
        (EVEN, ["accepted", "refused"], "llguidance 1.7."),
        (UNIQUE, ["refused", "refused"], "llguidance 1.7."),
        ({**TEXT, "not": {"const": "a"}}, ["ignored", "refused"], "xgrammar 0.2.9"),
        (MEMBERS["fraction"], ["accepted", "refused"], "llguidance 1.7."),  # as XGrammar refuses
        ({**PAIR, "patternProperties": {"^x$": TEXT}}, None, "outlines-core 0.2.14"),
    ],
)
def test_a_server_gives_the_verdict_of_the_engine_that_it_picks(member, expected, engine):
    """The engines' releases are those that vLLM 0.36.0 and SGLang 1.0.1 pin."""
    found, result = verdicts(record(x=member), *SERVERS)
    assert found == (expected or found)
    assert result.measured[0].release.startswith(f"vLLM 0.36.0 with {engine}")
    assert not any(each.source.predicts_engine for each in result.findings)


def test_no_engine_starts_for_all_providers_for_a_tool_or_after_a_screen(monkeypatch):
    monkeypatch.delattr(process.Engine, "compile")
    patterned = record(x={**TEXT, "pattern": "^a+$"})
    assert verdicts(record(x=TEXT), "all")[0] == ["accepted", "accepted"]
    assert verdicts(patterned, "all")[0] == ["unknown", "unknown"]
    assert verdicts(record(x=UNIQUE), "all")[0] == ["refused", "refused"]
    assert verdicts(record(x=UNIQUE), *SERVERS, slot="tool")[0] == ["unknown", "unknown"]
    assert verdicts(record(x=EVEN), "sglang")[0] == ["refused"]


def test_vllm_compiles_no_definition_that_is_not_used():
    unused = record(x=TEXT) | {"$defs": {"tags": UNIQUE}}
    assert verdicts(unused, "all")[0] == ["unknown", "refused"]


@pytest.mark.parametrize(
    ("server", "strict", "choice", "expected"),
    [
        ("vllm", False, "auto", ["uncallable"]),
        ("vllm", True, "auto", ["maybe_uncallable"]),
        ("vllm", False, "required", []),
        ("sglang", True, "auto", ["uncallable"]),
        ("sglang", False, "required", ["refused"]),
        ("sglang", False, "none", []),
    ],
)
def test_a_tool_beside_an_output_format(server, strict, choice, expected):
    wire = WireSchema(PAIR, PAIR, server, strict, "pair")
    request = Request("qwen3", (), (wire,), choice, output=wire, rule_book=server)
    assert [each.effect for each in requests.about_settings(request)] == expected
