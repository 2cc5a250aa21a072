import json
import subprocess
import sys

import pytest

from arena.commands.lint import lint
from arena.findings.lint import Lint
from arena.report.formats.terminal import render
from arena.report.lint import document
from arena.report.lint.data import as_json
from tests.paths import DATA
from tests.schema.test_rules import EITHER, TEXT, TITLED, record

UNION = {**record(), "oneOf": EITHER}


@pytest.fixture
def arena_lint(tmp_path):
    def run(*values, options=""):
        (tmp_path / "in.json").write_text("\n".join(map(json.dumps, values)))
        command = [sys.executable, "-m", "arena", "lint", "in.json", *options.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def test_the_table_covers_every_provider_in_80_columns(arena_lint):
    done = arena_lint(UNION)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert {"openai-chat refused OC-ROOT", "openai-responses accepted"} <= set(lines)
    start = lines.index("on anthropic [AP-ROOT]")
    assert " ".join(lines[start - 3 : start - 1]).endswith("in: oneOf is not supported at the root")
    assert (lines[start - 1], lines[start + 1]) == ("in.json:1", "help: move it under a property.")
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_ignored_keywords_and_advice_are_only_warnings(arena_lint):
    done = arena_lint(record(a=TITLED), options="--provider gemini --json")
    [result] = json.loads(done.stdout)["schemas"]
    assert (done.returncode, result["verdicts"]) == (0, {"gemini": "ignored"})
    assert [(f["pointer"], f["provider"], f["rule"]) for f in result["findings"]] == [
        ("/properties/a/oneOf/0", "gemini", "GJ-CONST"),
        ("/properties/a/oneOf/1", "gemini", "GJ-CONST"),
        ("/properties/a", "any", "P-DESCRIPTION"),
    ]


def test_an_invalid_schema_among_many_is_a_finding(arena_lint):
    loose = {"type": "object", "properties": {}}
    tools = [{"name": "a", "parameters": s} for s in ({"type": "text"}, loose)]
    done = arena_lint(*tools, {**tools[1], "strict": True}, options="--provider anthropic --json")
    verdicts = [result["verdicts"]["anthropic"] for result in json.loads(done.stdout)["schemas"]]
    assert (done.returncode, verdicts) == (1, ["invalid", "accepted", "refused"])


@pytest.mark.parametrize(
    ("schema", "options", "complaint"),
    [
        (record(a={"$ref": "#/gone"}), "", "at /properties/a/$ref"),
        (record(a={**TEXT, "minLength": 2, "maxLength": 1}), "", "at /properties/a: no value"),
        (record(), "--provider antropic", 'did you mean "anthropic"'),
    ],
)
def test_bad_input_exits_with_2(arena_lint, schema, options, complaint):
    done = arena_lint(schema, options=options)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_fix_prints_a_schema_that_passes_and_says_what_it_cost(arena_lint):
    options = "--strict --provider anthropic --provider openai-chat"
    done = arena_lint(UNION, options=f"{options} --fix")
    assert done.returncode == 0
    assert "oneOf: which properties go together" in done.stderr
    assert arena_lint(json.loads(done.stdout), options=options).returncode == 0


def linted(tmp_path, value, *providers, name="tools.json", **options):
    text = value if isinstance(value, str) else json.dumps(value, indent=1)
    (tmp_path / name).write_text(text)
    return lint([str(tmp_path / name)], providers, **options)


def lines_of(results, **options):
    return [
        " ".join(line.split())
        for line in render(document(Lint(results), **options), 400).split("\n")
    ]


def tools(count, schema=None):
    return [{"name": f"tool_{n}", "inputSchema": schema or record()} for n in range(count)]


def test_many_tools_give_each_finding_once_and_a_table_of_those_in_trouble(tmp_path):
    open_ = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    listed = [*tools(2, open_), {"name": "fine", "inputSchema": record(a=TEXT)}]
    results = linted(tmp_path, {"tools": listed}, "openai-chat", "anthropic", "gemini", strict=True)
    lines = lines_of(results)
    assert sum("every object needs additionalProperties: false" in line for line in lines) == 1
    assert "on openai-chat, anthropic [OS-CLOSED, AS-CLOSED]" in lines
    assert f"{tmp_path / 'tools.json'}:10" in lines
    assert any(line.startswith("also tool_1.n, at ") for line in lines)
    assert {"tool_0 refused refused", "tool_1 refused refused"} <= set(lines)
    assert not any(line.startswith(("fine", "note:")) for line in lines)
    assert "fine accepted accepted accepted" in lines_of(results, full=True)
    [bound] = [
        f
        for f in as_json(Lint(results), failed=True)["schemas"][0]["findings"]
        if f["rule"] == "AS-NUMBER"
    ]
    assert (bound["field"], bound["line"]) == ("n", 10)


def test_a_long_table_puts_the_tools_that_fare_alike_in_one_row(tmp_path):
    results = linted(tmp_path, tools(30, UNION), "anthropic")
    assert "tool_0 and 29 more refused" in lines_of(results)


def test_a_limit_on_a_request_is_checked_on_the_whole_list(tmp_path):
    assert not any(each.failed for each in linted(tmp_path, tools(128), "openai-chat"))
    results = linted(tmp_path, {"result": {"tools": tools(129)}}, "openai-chat")
    assert results[0].failed and results[0].verdict("openai-chat") == "accepted"
    assert sum("may have 128 tools, not 129" in line for line in lines_of(results)) == 1
    [request] = as_json(Lint(results), failed=True)["requests"]
    assert [finding["rule"] for finding in request["findings"]] == ["OC-TOOLS"]


def test_tools_that_are_not_sent_together_are_not_counted_together(tmp_path):
    one_a_line = "\n".join(map(json.dumps, tools(129)))
    for value in (one_a_line, [{"tools": tools(100)}, {"tools": tools(100)}]):
        assert not any(each.failed for each in linted(tmp_path, value, "openai-chat"))


def test_a_class_with_no_slot_says_what_strict_output_would_refuse(tmp_path):
    module = tmp_path / "plots.py"
    module.write_text("from pydantic import BaseModel\nclass Plot(BaseModel): rows: int = 1")
    [result] = lint([f"{module}:Plot"], ["openai-chat"])
    assert not result.failed
    assert [finding.rule for finding in result.if_strict_output] == ["OS-CLOSED", "OS-REQUIRED"]
    assert "was taken to be a tool's input" in " ".join(lines_of([result]))
    assert lint([f"{module}:Plot"], ["openai-chat"], slot="tool")[0].if_strict_output is None


def test_a_name_cannot_steer_the_terminal(arena_lint):
    assert (
        "\x1b" not in arena_lint({"name": "\x1b[2J", "inputSchema": record(**{"\x1b": {}})}).stdout
    )


def test_a_long_chain_of_references_and_a_backtracking_pattern_end(tmp_path):
    chain = {f"d{n}": record(a={"$ref": f"#/$defs/d{n + 1}"}) for n in range(1200)}
    chained = {**record(a={"$ref": "#/$defs/d0"}), "$defs": {**chain, "d1200": TEXT}}
    slow = record(a={**TEXT, "pattern": "^(a|aa)+$", "enum": ["a" * 80 + "!"]})
    (tmp_path / "in.json").write_text(json.dumps([chained, slow]))
    results = lint([str(tmp_path / "in.json")], ["moonshot"])
    assert [result.verdict("moonshot") for result in results] == ["accepted", "accepted"]


@pytest.mark.skipif(not DATA.exists(), reason="the real MCP tools are not here")
def test_real_mcp_tools():
    results = lint(map(str, DATA.glob("*-tools.jsonl")))
    assert len(results) == 644
    assert [result.named.name for result in results if result.named.problems] == ["read_pdf"]
