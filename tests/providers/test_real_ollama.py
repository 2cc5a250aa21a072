"""The rules for Ollama, against the real server. It needs the program, and the package gguf:

micromamba create -n ollama -c conda-forge 'ollama=0.24.0=cpu*'
"""

import json
import os
import shutil

import pytest
import tomli_w

from arena.load.arenas import load_arena
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.schema import rules
from arena.schema.keywords import CONSTRAINTS
from arena.schema.tree import Tree
from arena.schema.values.examples import examples
from arena.schema.values.violations import violations
from arena.scorer import is_valid
from tests.providers import real_ollama

pytestmark = pytest.mark.slow

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
# For the rules that no schema of wire_fidelity meets.
MEMBERS = {
    "true": True,
    "untyped": {"minimum": 3},
    "unanchored": {**TEXT, "pattern": "^a"},
    "class_escape": {**TEXT, "pattern": r"^[a\.]$"},
    "escaped_dot": {**TEXT, "pattern": r"^a\.b$"},
    "plain_group": {**TEXT, "pattern": "^(a|b)c$"},
    "pattern_and_length": {**TEXT, "pattern": "^a+$", "maxLength": 2},
    "long": {**TEXT, "maxLength": 2001},
    "nearly_long": {**TEXT, "maxLength": 2000},
    "number": {"type": "number", "minimum": 3},
    "multiple": {**WHOLE, "multipleOf": 3, "exclusiveMaximum": 10},
    "bare_array": {"type": "array", "minItems": 2},
    "tuple": {"type": "array", "prefixItems": [WHOLE, TEXT]},
    "root_reference": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
}
SCHEMAS = {c.details["name"]: c.schema for c in load_arena("wire_fidelity").cases} | {
    name: {"type": "object", "properties": {"x": member}, "required": ["x"]}
    for name, member in MEMBERS.items()
}


def findings(name, slot, effect):
    found = rules.findings(SCHEMAS[name], "ollama", strict=False, slot=slot)
    return [each for each in found if each.effect == effect]


def text_of(value):
    return json.dumps(value, separators=(",", ":"))


def _says_more(value):
    """No rule reports `additionalProperties: false`, since nothing holds a tool to it anyway."""
    return value and value is not True


def values(schema):
    return [each.value for each in (*examples(schema), *violations(schema))]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    pytest.importorskip("gguf")
    if not (program := os.environ.get("ARENA_OLLAMA") or shutil.which("ollama")):
        pytest.skip("ollama is not on the PATH, and ARENA_OLLAMA does not name it")
    texts = {text_of(value) for schema in SCHEMAS.values() for value in values(schema)}
    with real_ollama.serving(program, tmp_path_factory.mktemp("ollama"), sorted(texts)) as running:
        yield running


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_tool_is_refused_or_loses_what_the_rules_say(server, name):
    shown = server.shown(SCHEMAS[name])
    assert (shown is None) == bool(findings(name, "tool", "refused"))
    if shown is not None:
        kept = {node.pointer: node.schema for node in Tree(shown).nodes}
        dropped = {
            (node.pointer, keyword)
            for node in Tree(SCHEMAS[name]).nodes
            if node.pointer in kept
            for keyword in node.schema.keys() & CONSTRAINTS - kept[node.pointer].keys()
            if keyword not in ("additionalProperties", "required")
            or _says_more(node.schema[keyword])
        }
        assert dropped == {(f.pointer, f.keyword) for f in findings(name, "tool", "ignored")}


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_format_is_refused_or_enforced_as_the_rules_say(server, name):
    schema = SCHEMAS[name]
    is_refused = bool(findings(name, "output", "refused"))
    assert server.takes(schema) != is_refused
    if is_refused:
        return
    enforced = rules.as_enforced(schema, "ollama", strict=True, slot="output")
    is_narrowed = any(each.source.rewrites for each in findings(name, "output", "advice"))
    passes = [server.lets_through(schema, text_of(value)) for value in values(schema)]
    expected = [is_valid(enforced, value) for value in values(schema)]
    wrong = [(v, p) for v, p, e in zip(values(schema), passes, expected, strict=True) if p != e]
    assert [(value, passed) for value, passed in wrong if passed or not is_narrowed] == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "outcome"), [("plain_group", "passed_through"), ("unanchored", "provider_rejected")]
)
def test_a_live_run_reads_the_servers_reply(server, write, tmp_path, name, outcome, stream):
    answer = text_of(values(SCHEMAS[name])[0])
    case = {"id": name, "schema": SCHEMAS[name], "replies": [answer]}
    table = {"id": "real", "kind": "answer", "prompt": server.cue_for(answer), "cases": [case]}
    target = f"ollama:{real_ollama.MODEL},base_url={server.address},temperature=0,max_tokens=1"
    options = RunOptions.from_flags(
        entries=["raw"], target_specs=[target], stream=stream, out=tmp_path / "run"
    )
    (row,) = run([write("real.toml", tomli_w.dumps(table))], options).rows()
    assert (row["outcome"], row["calls"]) == (outcome, 1)
    assert outcome == "provider_rejected" or row["value"] == answer
