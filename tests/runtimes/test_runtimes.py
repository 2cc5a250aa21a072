"""What an adapter gets from the harness's workers, in Python and on Node."""

import json

import pytest

from arena.load.adapters import load_adapters
from arena.runtimes.node import pins
from tests.conftest import needs_node, rows

POST = """
async function post({ base_url, model }) {
  const body = JSON.stringify({ model, messages: [{ role: "user", content: "Describe it." }] });
  const response = await fetch(`${base_url}/chat/completions`, { method: "POST", body });
  return (await response.json()).choices[0].message.content;
}
"""
TYPESCRIPT = """
import { UnknownDialectError } from "./arena/task.ts";

export async function ask(task) {
  if (task.endpoint.dialect !== "openai-chat") throw new UnknownDialectError(task.endpoint.dialect);
  const result = task.zod().safeParse(JSON.parse(await post(task.endpoint)));
  if (task.options.logs && result.error) console.warn("could not parse %s", "it");
  else task.report("error", result.error?.name);
  return result.data;
}
"""
OWN_WORKER = """
import { createInterface } from "node:readline";

console.log('{"protocol": 1}');
for await (const line of createInterface({ input: process.stdin })) {
  const { lane, endpoint } = JSON.parse(line);
  post(endpoint).then((text) => console.log(JSON.stringify({ lane, value: JSON.stringify(text) })));
}
"""
NODE_MANIFEST = """
runtime = "node"
dialects = ["openai-chat", "gemini"]
[entries.mine]
call = "ask"
takes = "class"
[entries.mine_logs]
extends = "mine"
options.logs = true
"""


def test_a_declared_dialect_with_no_code_is_an_error_and_no_finding(adapter, cli, tmp_path):
    code = "def ask(task):\n return task.endpoint.pick({'openai-chat': post})(task)"
    adapter("mine", code, 'dialects = ["openai-chat", "gemini"]')
    cli("run", "--entry", "mine", "--case", "valid", "--dialect", "all", "--out", "R", exits=3)
    by_dialect = {row["dialect"]: row for row in rows(tmp_path / "R")}
    assert by_dialect["openai-chat"]["outcome"] == "passed_through"
    assert by_dialect["gemini"]["outcome"] == "error"
    assert 'no code for the dialect "gemini"' in by_dialect["gemini"]["reason"]


@pytest.mark.parametrize("command", [("validate", "."), ("run", "--entry", "mine")])
def test_an_adapter_is_told_what_its_worker_needs(cli, write, command):
    write("adapters/mine/adapter.toml", '[entries.mine]\ncall = "ask"')
    assert "no adapter.py" in cli(*command, exits=2).stderr
    write("adapters/mine/adapter.toml", NODE_MANIFEST)
    assert "no adapter.ts" in cli(*command, exits=2).stderr
    write("adapters/mine/adapter.ts", "")
    write("adapters/mine/package.json", '{"dependencies": {"zod": "4"}}')
    assert "npm install tsx`" in cli(*command, exits=2).stderr


@needs_node
@pytest.mark.slow
def test_a_second_javascript_adapter_copies_nothing(cli, write, tmp_path):
    versions = pins.versions(load_adapters()["vercel_ai"])
    package = {"type": "module", "dependencies": {name: versions[name] for name in ("tsx", "zod")}}
    write("adapters/mine/package.json", json.dumps(package))
    write("adapters/mine/adapter.toml", NODE_MANIFEST)
    write("adapters/mine/adapter.ts", TYPESCRIPT + POST)
    cases = ("--case", "valid", "--case", "enum_always")
    cli("run", "--entry", "mine*", *cases, "--dialect", "all", "--out", "R", exits=3)
    seen = {(r["entry"], r["case"], r["dialect"]): r for r in rows(tmp_path / "R")}
    assert seen["mine", "valid", "openai-chat"]["outcome"] == "passed_through"
    assert seen["mine", "enum_always", "openai-chat"]["signal"] == "error: ZodError"
    logged = seen["mine_logs", "enum_always", "openai-chat"]["signal"]
    assert logged == "WARNING console: could not parse it"
    assert 'no code for the dialect "gemini"' in seen["mine", "valid", "gemini"]["reason"]


@needs_node
def test_a_node_adapter_may_still_bring_its_own_worker(cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    manifest = 'runtime = "node"\ncommand = ["node", "worker.mjs"]\n[entries.mine]\ncall = "ask"'
    write("adapters/mine/adapter.toml", manifest)
    write("adapters/mine/package.json", "{}")
    write("adapters/mine/worker.mjs", OWN_WORKER + POST)
    cli("run", "--entry", "mine", "--case", "valid", "--out", "R")
    assert [row["outcome"] for row in rows(tmp_path / "R")] == ["passed_through"]
