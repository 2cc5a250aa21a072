"""A new adapter gets a script that runs, whatever its code looks like."""

import json

import pytest

from arena import worker
from arena.commands.repro import repro_script
from arena.load.adapters import load_adapters
from arena.model import CALL_CAP
from arena.run.engine import run
from arena.run.options import RunOptions
from tests.repro.running import ADAPTERS, differences, needs_node, run_all

ANY_PYTHON = f"""
from arena.worker import {", ".join(worker.__all__)}
SEEN = []
SEEN.append({", ".join(worker.__all__).join("[]")})

class Client:
    async def send(self, task):
        for _ in range(3):
            try:
                return post(task, *[name for name in vars(task) if name == "prompt"])
            finally:
                assert SEEN

def ask(task):
    match task.endpoint.dialect:
        case "gemini":
            return unreached()
        case "anthropic" | "openai-chat":
            return last([wait(Client().send(task))])

def unreached(): ...
"""
A_WHOLE_MODULE = """
import helpers.text
from arena import worker

def ask(task: worker.Task):
    return helpers.text.same(post(task))
"""
THE_SCRIPTS_OWN_NAMES = """
REPLIES, task = None, None

def ask(given):
    return REPLIES or task or post(given)
"""
REPEATS = """
def ask(task):
    ids = set()
    for turn in range(30):
        history = [{"role": role, "content": "a"} for role in ["user", "assistant"] * turn]
        body = {"model": "m", "messages": [*history, {"role": "user", "content": "a"}]}
        request = Request(f"{task.endpoint.base_url}/chat/completions", json.dumps(body).encode())
        ids.add(json.load(urlopen(request))["id"])
        assert len(ids) == turn + 1
"""
ANY_TYPESCRIPT = """import { InexpressibleError, type Task } from "./arena/task.ts";
IMPORT
class Client {
  async send(task: Task) {
    let tries = 0;
    for (const content of [task.prompt]) {
      try {
        const body = JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
        const url = `${task.endpoint.base_url}/chat/completions`;
        return (await (await fetch(url, { method: "POST", body })).json()).choices[0].message;
      } finally {
        if (++tries > 1) throw new InexpressibleError("never");
      }
    }
  }
}
export const ask = async (task: Task) => same(await new Client().send(task)).content;
"""


def script_of_mine(folder, monkeypatch, exact=False):
    """Runs the entry and then its script, from another folder. Both must do the same."""
    monkeypatch.chdir(folder)
    stored = run(
        ["schema_violation"], RunOptions.from_flags(entries=["mine"], cases=["valid"], out="run")
    )
    (row,) = stored.rows()
    assert row["calls"] > 0
    script = repro_script(stored, row, exact=exact)
    (folder / "elsewhere").mkdir()
    (seen,) = run_all([script], load_adapters()["mine"], folder / "elsewhere")
    assert differences(seen, row, stored.evidence(row)) == {}, seen.stderr
    return script


@pytest.mark.parametrize(
    ("code", "needs_files"),
    [(ANY_PYTHON, False), (A_WHOLE_MODULE, True), (THE_SCRIPTS_OWN_NAMES, True)],
    ids=["any statement", "a whole module", "the script's own names"],
)
def test_in_python(code, needs_files, adapter, write, tmp_path, monkeypatch):
    adapter("mine", code)
    write("adapters/mine/helpers/text.py", "def same(x):\n return x\ndef unreached(): ...")
    script = script_of_mine(tmp_path, monkeypatch)
    assert "unreached" not in script and ("FILES" in script) == needs_files


@pytest.mark.parametrize(("exact", "listed"), [(False, 1), (True, CALL_CAP)])
def test_a_repeated_reply_has_new_ids(exact, listed, adapter, tmp_path, monkeypatch):
    adapter("mine", REPEATS)
    assert script_of_mine(tmp_path, monkeypatch, exact).count("chatcmpl-") == listed


@pytest.mark.slow
@needs_node
@pytest.mark.parametrize(
    "line", ["const same = (value: any) => value;", 'import { same } from "./same.ts";']
)
def test_in_typescript(line, write, tmp_path, monkeypatch):
    write("adapters/mine/adapter.ts", ANY_TYPESCRIPT.replace("IMPORT", line))
    write("adapters/mine/same.ts", "export const same = (value: any) => value;")
    manifest = 'runtime = "node"\ntools = "none"\n[entries.mine]\ncall = "ask"'
    write("adapters/mine/adapter.toml", manifest)
    pinned = json.loads((ADAPTERS["vercel_ai"].folder / "package.json").read_text())
    wanted = {name: pinned["dependencies"][name] for name in ("tsx", "zod")}
    write("adapters/mine/package.json", json.dumps({"type": "module", "dependencies": wanted}))
    script_of_mine(tmp_path, monkeypatch)
