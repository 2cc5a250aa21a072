"""The rules for Ollama and llama.cpp, against the real servers. It needs the package gguf too:

micromamba create -n servers -c conda-forge 'ollama=0.24.0=cpu*' 'llama.cpp=9222=cpu*'
micromamba run -n servers pytest -m slow tests/providers/test_real_servers.py

It runs `--verify` against each server that is on the PATH, and replays every schema of
wire_fidelity. Of 18 rules for Ollama 0.24.0 and 12 for llama.cpp b9222, none is in disagreement.

These are older than the releases that the rules describe. A tool's rules (OT-) were also read in
Ollama 0.33.0-rc2, and a grammar's (OF-, LC-) in llama.cpp's source of late 2026. Those with the
evidence `source` have not been run. OF-OLD- and LC-OLD- hold for the older releases alone.
"""

import asyncio
import json
import re
import shutil

import pytest
import tomli_w

from arena.commands.verify import RELEASE
from arena.load.arenas import load_arena
from arena.model import Target
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.schema import rules
from arena.schema.keywords import CONSTRAINTS
from arena.schema.rules.catalogue import release_at
from arena.schema.tree import Tree
from arena.schema.values.examples import examples
from arena.schema.values.violations import violations
from arena.scorer import is_valid
from arena.server.secrets import Secrets
from arena.server.upstream import Upstream
from tests.providers import real_servers
from tests.schema.releases import as_of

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
# llama.cpp b9222 fails to parse the grammar of these, and answers with none.
UNCONSTRAINED = ("class_escape", "long", "nearly_long")
CALL = '<tool_call>{"name": "t", "arguments": {}}</tool_call>'
SCHEMAS = {c.details["name"]: c.schema for c in load_arena("wire_fidelity").cases} | {
    name: {"type": "object", "properties": {"x": member}, "required": ["x"]}
    for name, member in MEMBERS.items()
}


def findings(server, name, slot, effect):
    with as_of(server.release):
        found = rules.findings(SCHEMAS[name], server.name, strict=False, slot=slot)
    return [each for each in found if each.effect == effect]


def text_of(value):
    return json.dumps(value, separators=(",", ":"))


def _says_more(value):
    """No rule reports `additionalProperties: false`, since nothing holds a tool to it anyway."""
    return value and value is not True


def values(schema):
    return [each.value for each in (*examples(schema), *violations(schema))]


def serving(kind, folders):
    pytest.importorskip("gguf")
    if not (program := shutil.which(kind.program)):
        pytest.skip(f"{kind.program} is not on the PATH")
    texts = {text_of(value) for schema in SCHEMAS.values() for value in values(schema)}
    return kind([*sorted(texts), CALL]).serving(program, folders.mktemp("server"))


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    with serving(real_servers.Ollama, tmp_path_factory) as running:
        yield running


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory):
    with serving(real_servers.LlamaCpp, tmp_path_factory) as running:
        yield running


@pytest.fixture(params=["ollama", "llama_cpp"])
def server(request):
    return request.getfixturevalue(request.param)


def test_verify_finds_that_the_server_keeps_the_rules_of_its_release(server, cli):
    where = ["--base-url", server.address + server.api, "--model", real_servers.MODEL]
    if server.name == "llama.cpp":  # conda-forge's build does not know its own number
        where += ["--release", server.release]
    done = cli("rules", server.name, "--verify", *where)
    assert f" {server.release}." in done.stderr
    assert re.search(r"Refused, as the rule says[^:]*-OLD-ANCHORS", done.stdout)


def test_llama_cpp_tells_its_build_where_its_file_says(llama_cpp):
    target, where = Target("llama.cpp", base_url=f"{llama_cpp.address}/v1"), release_at("llama.cpp")
    reply = asyncio.run(Upstream(target, Secrets([target]), 10).get(where["path"]))
    assert re.match(RELEASE, json.loads(reply)[where["field"]])


def test_llama_cpp_calls_no_tool_beside_a_format(llama_cpp):
    tools = [
        {
            "type": "function",
            "function": {"name": "t", "parameters": SCHEMAS["flat"] | {"required": []}},
        }
    ]
    cue = llama_cpp.cue_for(CALL)
    assert llama_cpp.answer(cue, None, tools=tools)["tool_calls"]
    assert "tool_calls" not in llama_cpp.answer(cue, SCHEMAS["flat"], tools=tools)


@pytest.mark.parametrize("name", SCHEMAS)
def test_llama_cpp_refuses_a_tool_as_the_rules_say(llama_cpp, name):
    tools = [{"type": "function", "function": {"name": "t", "parameters": SCHEMAS[name]}}]
    is_refused = llama_cpp.answer(" ", None, tools=tools) is None
    assert is_refused == bool(findings(llama_cpp, name, "tool", "refused"))


@pytest.mark.parametrize("name", SCHEMAS)
def test_ollama_refuses_a_tool_or_drops_what_the_rules_say(ollama, name):
    shown = ollama.shown(SCHEMAS[name])
    assert (shown is None) == bool(findings(ollama, name, "tool", "refused"))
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
        assert dropped == {
            (f.pointer, f.keyword) for f in findings(ollama, name, "tool", "ignored")
        }


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_format_is_refused_or_enforced_as_the_rules_say(server, name):
    schema = SCHEMAS[name]
    is_refused = bool(findings(server, name, "output", "refused"))
    assert server.takes(schema) != is_refused
    if is_refused:
        return
    with as_of(server.release):
        enforced = rules.as_enforced(schema, server.name, strict=True, slot="output")
    if server.name == "llama.cpp" and name in UNCONSTRAINED:
        enforced = {}
    is_narrowed = any(each.source.rewrites for each in findings(server, name, "output", "advice"))
    passes = [server.lets_through(schema, text_of(value)) for value in values(schema)]
    expected = [is_valid(enforced, value) for value in values(schema)]
    wrong = [(v, p) for v, p, e in zip(values(schema), passes, expected, strict=True) if p != e]
    assert [(value, passed) for value, passed in wrong if passed or not is_narrowed] == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "outcome"), [("plain_group", "passed_through"), ("unanchored", "provider_rejected")]
)
def test_a_live_run_reads_the_servers_reply(ollama, write, tmp_path, name, outcome, stream):
    answer = text_of(values(SCHEMAS[name])[0])
    case = {"id": name, "schema": SCHEMAS[name], "replies": [answer]}
    table = {"id": "real", "kind": "answer", "prompt": ollama.cue_for(answer), "cases": [case]}
    target = f"ollama:{real_servers.MODEL},base_url={ollama.address},temperature=0,max_tokens=1"
    options = RunOptions.from_flags(
        entries=["raw"], target_specs=[target], stream=stream, out=tmp_path / "run"
    )
    (row,) = run([write("real.toml", tomli_w.dumps(table))], options).rows()
    assert (row["outcome"], row["calls"]) == (outcome, 1)
    assert outcome == "provider_rejected" or row["value"] == answer
