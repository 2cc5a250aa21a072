"""A script from --repro runs with the framework alone, and shows what the cell shows."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from arena.commands.repro import repro_script
from arena.repro.excerpt import Excerpt
from arena.repro.namespace import Namespace
from arena.run.engine import run
from arena.run.options import RunOptions
from arena.runtimes.requirements import with_layers
from arena.store.reader import Run
from tests.conftest import needs_node
from tests.repro.running import (
    ADAPTERS,
    ENTRIES,
    MATRIX,
    differences,
    marks,
    program_of,
    run_all,
    run_in,
)


def reproduced(folder, arena, entry, cases, **options):
    """Runs the cells and then their scripts, which must do the same. Returns rows and scripts."""
    stored = run(
        [arena], RunOptions.from_flags(entries=[entry], cases=cases, out=folder / "run", **options)
    )
    rows = list(stored.rows())
    scripts = [repro_script(stored, row) for row in rows]
    assert rows
    own = with_layers(ADAPTERS[ENTRIES[entry].adapter], [rows[0]["dialect"]])
    for row, seen in zip(rows, run_all(scripts, own, folder), strict=True):
        assert differences(seen, row, stored.evidence(row)) == {}, (row["key"], seen.stderr)
    return rows, scripts


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(name, marks=marks(name, in_ci=name == "pydantic_ai_typed"))
        for name in MATRIX
        if MATRIX[name]["recommended"]
    ],
)
def test_every_failing_cell_of_the_readmes_table_is_reproduced(tmp_path, entry):
    record = MATRIX[entry]
    rows, scripts = reproduced(tmp_path, "schema_violation", entry, list(record["failures"]))
    counted = {(fault, harm) for harm, faults in record["harms"].items() for fault in faults}
    assert {(row["fault"], row["harm"]) for row in rows} >= counted
    for script in scripts:
        assert "arena" not in script and "Expected: " in script and "FILES" not in script


def test_a_script_holds_only_what_its_entry_and_dialect_need_unless_it_is_exact(tmp_path):
    cases = ["refusal_always", "nan_always"]
    for script in reproduced(tmp_path, "schema_violation", "vanilla_typed", cases)[1]:
        assert "def typed(task: Task):" in script and "class Landmark(BaseModel)" in script
        assert "def control" not in script and "responses" not in script
        assert "httpx" not in script and "exclude-newer" in script
        assert ("The framework says: refusal" in script) == ("refuses" in script)
    stored = Run(tmp_path / "run")
    exact = repro_script(stored, next(stored.rows()), exact=True)
    assert '"pydantic-core==' in exact and "exclude-newer" not in exact


OTHER_CELLS = [
    ("vanilla_typed", "tool_arguments", "enum_then_valid", "openai-responses", False),
    ("pydantic_ai_typed", "wire_fidelity", "root_*.output", "anthropic", False),
    ("smolagents", "tool_arguments", "null_optional_then_valid", "openai-chat", False),
    ("haystack_typed", "wire_fidelity", "default.*", "openai-chat", False),
    ("strands_typed", "schema_violation", "valid", "bedrock", True),
    ("llama_index_typed_parser", "schema_violation", "valid", "ollama", True),
    ("openai_node_typed", "wire_fidelity", "discriminator.*", "openai-responses", False),
    ("openai_agents_js", "tool_arguments", "enum_then_valid", "openai-chat", True),
    ("langchain_js_typed_model", "wire_fidelity", "recursion.output", "bedrock", False),
    ("mastra_typed_dict", "tool_arguments", "valid", "gemini", False),
]


@pytest.mark.parametrize(
    ("entry", "arena", "case", "dialect", "stream"),
    [
        ("raw", "wire_fidelity", "map.*", "gemini", False),
        ("raw", "schema_violation", "valid", "gemini", True),
        *(pytest.param(*cell, marks=pytest.mark.slow) for cell in OTHER_CELLS),
    ],
)
def test_tools_streams_and_other_dialects(tmp_path, entry, arena, case, dialect, stream):
    reproduced(tmp_path, arena, entry, [case], dialects=[dialect], stream=stream)


def test_a_binary_stream_is_replayed(tmp_path):
    chosen = {"entries": ["raw"], "cases": ["valid"], "dialects": ["bedrock"], "stream": True}
    stored = run(["schema_violation"], RunOptions.from_flags(**chosen, out=tmp_path / "run"))
    (tmp_path / "repro.py").write_text(repro_script(stored, next(stored.rows())))
    assert "Eiffel Tower" in run_in(ADAPTERS["raw"], tmp_path, "repro.py").stdout


@pytest.mark.long
def test_the_users_class_comes_with_what_it_needs_and_nothing_else(cli, write, tmp_path):
    write("app/__init__.py", "")
    write("app/money.py", MONEY)
    write("app/models.py", MODELS)
    cli(
        "check", "app/models.py:Invoice", "--entry", "vanilla_typed", "--limit", "0", "--out", "run"
    )
    shown = cli("show", "run", "vanilla_typed", "valid_full", "--repro")
    assert "    total: Amount  # with tax\n" in shown.stdout and "class Money" in shown.stdout
    assert "hunter2" not in shown.stdout and "Unrelated" not in shown.stdout
    write("elsewhere/repro.py", shown.stdout)
    done = run_in(ADAPTERS["vanilla"], tmp_path / "elsewhere", "repro.py")
    assert "got: Invoice(total=Money(cents=" in done.stdout, done.stderr


MONEY = """
from pydantic import BaseModel, Field
LEAST = 1
class Money(BaseModel):
    cents: int = Field(ge=LEAST)
"""
MODELS = """
from __future__ import annotations
import pydantic
from .money import Money as Amount
password = "hunter2"
class Unrelated: ...
class Invoice(pydantic.BaseModel):
    total: Amount  # with tax
    note: Note
    def opens(self, password):
        return password
class Note(pydantic.BaseModel):
    text: str
Invoice.model_rebuild()
print(password)
"""


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(name, marks=marks(name, in_ci=False))
        for name in (
            *("pydantic_ai", "agno", "litellm"),
            *("vercel_ai", "langchain_js", "mastra", "openai_agents_js"),
        )
    ],
)
def test_an_mcp_cell_holds_its_server(entry, cli, write, tmp_path):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    tool = {"name": "count", "description": "Counts.", "inputSchema": schema}
    write("tools.json", json.dumps({"tools": [tool]}))
    checked(cli, tmp_path, "tools.json", entry, "tools/call")


ZOD = """import { z } from "zod";
import { Cents } from "./parts.js";
const cents = "hunter2";
export const Price = z.object({
  cents: Cents, // of a euro
  code: z.string().regex(/^[A-Z]{3}$/),
});
"""
ZOD_WITH_A_WHOLE_MODULE = """import * as parts from "./parts.js";
import { z } from "zod";
const model = z.string();
export const Price = z.object({ cents: parts.Cents, model });
"""


@pytest.mark.slow
@needs_node
@pytest.mark.parametrize("source", [ZOD, ZOD_WITH_A_WHOLE_MODULE], ids=["excerpt", "files"])
def test_a_zod_cell_holds_the_users_object(source, cli, write, tmp_path):
    write("parts.ts", 'import { z } from "zod"\nexport const Cents = z.number().int().min(1)\n')
    write("schemas.ts", source)
    script = checked(cli, tmp_path, "schemas.ts:Price", "vercel_ai_typed", "const Cents = z.number")
    assert "hunter2" not in script and ("FILES" in script) == (source != ZOD)


@pytest.mark.slow
@needs_node
def test_a_files_name_and_a_runs_date_stay_text_in_node(cli, write, tmp_path):
    write("parts.ts", 'import { z } from "zod"\nexport const Cents = z.number().int().min(1)\n')
    write('a"b.ts', ZOD_WITH_A_WHOLE_MODULE)
    checked(cli, tmp_path, 'a"b.ts:Price', "vercel_ai_typed", "const Cents = z.number")
    options = RunOptions.from_flags(entries=["vercel_ai_typed"], cases=["valid"], out="dated")
    stored = run(["schema_violation"], options)
    stored.header["date"] = "2026\nhalt()"
    assert "\nhalt()" not in repro_script(stored, next(stored.rows()))


def test_a_modules_name_stays_text_in_python():
    excerpt = Excerpt('a"b', ["task"], sources={'a"b': "task = 1"})
    code = Namespace("task = 2").add(excerpt, "task")
    assert eval(code, {"import_module": lambda name: SimpleNamespace(task=name)}) == 'a"b'


TOOLS = '''
from langchain_core.tools import StructuredTool, tool

def plain(city: str, nights: int = 1) -> str:
    """Books a room."""
    raise SystemExit("hunter2")

@tool
def decorated(city: str) -> str:
    """Books a room."""
    raise SystemExit("hunter2")

async def awaited(city: str) -> str:
    """Books a room."""
    raise SystemExit("hunter2")

def _book(city: str) -> str:
    """Books a room."""
    raise SystemExit("It ran.")

built = StructuredTool.from_function(_book, name="built")
'''


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain", "decorated", "awaited", "built"])
def test_a_users_tool_keeps_its_signature_and_never_runs(name, cli, write, tmp_path):
    write("tools.py", TOOLS)
    python = ("--python", program_of(ADAPTERS["langchain"]))
    script = checked(cli, tmp_path, f"tools.py:{name}", "langchain", "Books a room.", *python)
    assert "hunter2" not in script and ("tool_of" in script) == (name in ("awaited", "built"))


def checked(cli, folder, subject, entry, mark, *options):
    """Each cell of a check has a script that holds `mark`, and does what the cell did."""
    chosen = ("--entry", entry, "--dialect", "openai-chat", "--limit", "2", *options)
    cli("check", subject, *chosen, "--out", "run")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        stored = Run("run")
        rows = [row for row in stored.rows() if row["outcome"] != "unsupported"]
        scripts = [repro_script(stored, row) for row in rows]
        (folder / "elsewhere").mkdir()
        seen = run_all(scripts, ADAPTERS[ENTRIES[entry].adapter], folder / "elsewhere")
        for row, script, its in zip(rows, scripts, seen, strict=True):
            assert mark in script
            assert differences(its, row, stored.evidence(row)) == {}, (row["key"], its.stderr)
    return scripts[0]


def test_exact_is_a_setting_of_repro(cli):
    assert "--repro" in cli("show", "run", "mine", "valid", "--exact", exits=2).stderr


def test_a_cases_words_stay_text_and_the_note_is_shown(adapter, cli, write, tmp_path):
    words = json.dumps("'''\"\"\"\nraise SystemExit(9)\r# {{ x }}\\")
    head = 'id = "odd"\nkind = "answer"\nschema = {}\n[[cases]]\nid = "c"'
    write("odd/arena.toml", f"{head}\ntitle = {words}\nprompt = {words}\nreplies = [{words}]")
    note = 'notes = [{ cases = ["odd/c"], text = "As meant.", link = "https://example.com/a" }]'
    adapter("mine", "def ask(task):\n return post(task)", f"description = {words}\n{note}")
    cli("run", "odd", "--entry", "mine", "--out", "run")
    assert "Intended: As meant. https://example.com/a" in cli("show", "run", "mine", "c").stdout
    cli("show", "run", "mine", "c", "--repro", "-o", "repro.py")
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "repro.py"], text=True)
    assert f"got: {json.loads(words)!r}" in printed


def test_no_script_is_made_that_would_mislead(adapter, cli):
    file = adapter("mine", "def ask(task):\n return post(task)")
    cli("run", "--entry", "mine", "--case", "valid", "--dialect", "all", "--out", "run")
    show = ("show", "run", "mine", "valid", "--repro")
    assert "does not speak gemini" in cli(*show, "--dialect", "gemini", exits=2).stderr
    file.with_name("adapter.py").write_text("def ask(task): ...")
    assert "has changed since this run" in cli(*show, exits=2).stderr
