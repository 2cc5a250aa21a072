"""Data flows one way, and the harness knows no framework."""

import ast
import re
import subprocess
import sys
from collections import Counter
from dataclasses import astuple
from pathlib import Path

import pytest

import arena
from arena.load.adapters import load_adapters

ROOT = Path(arena.__file__).parent
SOURCES = sorted(path for path in ROOT.rglob("*.py") if "bundled" not in path.parts)
# Each module or package may import those before it.
ORDER = (
    *("bodies", "escaping", "errors", "files", "model", "results", "worker", "scoring", "scorer"),
    *("dialects", "providers", "schema", "traffic", "load", "generate", "server", "judge"),
    *("store", "cache", "processes", "runtimes", "run", "engines", "project", "calls"),
    *("analysis", "history", "findings", "report", "repro", "commands", "api", "testing"),
    *("pytest_audit", "pytest_plugin", "cli", "__main__"),
)
# A finding and its words need no run. They come right after `traffic`, so the fixture has them.
EARLY_FINDINGS = re.compile(r"arena\.findings\.(kinds|fixes|codes|finding|flaws|requests)\b")
FRAMEWORKS = re.compile(
    r"pydantic.?ai|langchain|langgraph|litellm|smolagents|crewai|instructor|dspy|llama.?index"
    r"|strands|\bagno\b|haystack|vercel|mastra|google.adk|openai.agents",
    re.IGNORECASE,
)
# Words of the `[api]` tables that are not a framework's alone.
ON_THE_WIRE = {
    *("response_format", "output_format", "output_config", "outputConfig", "toolConfig"),
    *("response_schema", "response_json_schema", "responseSchema", "responseJsonSchema"),
    *("function_declarations", "tool_name", "toolChoice", "responseFormat", "jsonSchema"),
}
ARENAS_OWN = {"output_type", "output_schema"}  # `Task.output_type` and `Case.output_schema`
OF_MCP_SERVERS = {"function_tool"}  # a module of `fastmcp`, which is no framework under test


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def home(path):
    return path.relative_to(ROOT).parts[0].removesuffix(".py")


def rank(name):
    if EARLY_FINDINGS.match(name):
        return ORDER.index("traffic") + 0.5
    return ORDER.index(name.split(".")[1])


def test_every_module_has_a_place_in_the_order():
    assert set(map(home, SOURCES)) - {"__init__"} == set(ORDER)


def test_a_module_knows_only_those_before_it():
    wrong = [
        (str(path.relative_to(ROOT)), name)
        for path in SOURCES
        for name in imports(path)
        if name.startswith("arena.") and name.split(".")[1] in ORDER
        if rank(name) > rank(".".join(("arena", *path.relative_to(ROOT).with_suffix("").parts)))
    ]
    assert wrong == []


def test_nothing_but_a_registry_imports_by_name():
    """Such an import is hidden from the test above, and from mypy."""
    by_name = re.compile(r"import_module\(f?[\"']arena")
    found = {home(path) for path in SOURCES if by_name.search(path.read_text(encoding="utf-8"))}
    assert found <= {"cli", "dialects"}


def test_a_worker_needs_the_standard_library_alone():
    names = {name for file in (ROOT / "worker").rglob("*.py") for name in imports(file)}
    foreign = {name for name in names if name.split(".")[0] not in sys.stdlib_module_names}
    assert [name for name in foreign if not name.startswith("arena.worker")] == []


def test_no_frameworks_name_is_in_the_harness():
    assert [p.name for p in SOURCES if FRAMEWORKS.search(p.read_text(encoding="utf-8"))] == []


def test_only_the_runtimes_ask_which_runtime_it_is():
    asks = re.compile(
        r"""[=!]= *["']node["']|["']node["'] *[=!]=|runtime(["']\]|["']\))? *([=!]=|in) *[(\["']"""
    )
    outside = (path for path in SOURCES if home(path) != "runtimes")
    assert [str(path) for path in outside if asks.search(path.read_text(encoding="utf-8"))] == []


def test_a_run_names_no_language():
    language = re.compile(r"python|node|zod|npm|\buv\b", re.IGNORECASE)
    of_a_run = (path for path in SOURCES if home(path) == "run")
    assert [p.name for p in of_a_run if language.search(p.read_text(encoding="utf-8"))] == []


def words_beside_links(path):
    return re.findall(r"\w+", re.sub(r"https://\S+", "", path.read_text(encoding="utf-8")))


def test_no_distinctive_name_of_a_frameworks_api_is_in_the_harness():
    """A name is distinctive if it joins two words, as `with_schema` and `ToolNode` do."""
    tables = " ".join(str(astuple(adapter.api)) for adapter in load_adapters().values())
    names = {word for word in re.findall(r"\w+", tables) if re.search("[a-z](_|[A-Z])", word)}
    assert names > ON_THE_WIRE | ARENAS_OWN | OF_MCP_SERVERS
    names -= ON_THE_WIRE | ARENAS_OWN | OF_MCP_SERVERS
    elsewhere = {"bundled", "__pycache__", "templates"}  # a new adapter's template is an adapter
    files = (path for path in ROOT.rglob("*.*") if not elsewhere & {*path.parts})
    found = [
        (path.relative_to(ROOT).as_posix(), name)
        for path in files
        for name in names.intersection(words_beside_links(path))
    ]
    assert found == []


@pytest.mark.parametrize("arguments", [["--help"], ["list"]])
def test_the_quick_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "arena", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " click\n" in imported
    assert re.findall(r" (aiohttp|jsonschema|pydantic|jinja2|asyncio)\n", imported) == []


def test_no_two_types_share_a_name():
    def types(path):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                yield node.name
            elif isinstance(node, ast.Assign):
                yield ast.unparse(node.targets[0])

    names = Counter(name for path in SOURCES for name in types(path))
    assert [n for n, times in names.items() if times > 1 and re.match("[A-Z][a-z]", n)] == []


def test_the_architecture_page_names_each_folder_in_order_and_no_missing_file():
    page = (ROOT.parent / "docs/architecture.md").read_text(encoding="utf-8")
    folders = re.findall(r"(?m)^\| `(\w+)/`", page)
    assert folders == [name for name in ORDER if (ROOT / name).is_dir() and name != "cli"]
    paths = re.findall(r"`(\w+/[a-z_/]+(?:\.\w+)?)`", page)
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT.parent / p).exists())] == []
