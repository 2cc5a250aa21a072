"""Data flows one way, and the harness knows no framework."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import arena

ROOT = Path(arena.__file__).parent
SOURCES = sorted(path for path in ROOT.rglob("*.py") if "bundled" not in path.parts)
# A package may import those on its left. The modules at the top are open to all.
STAGES = (
    *("scoring", "dialects", "schema", "traffic", "load", "generate", "provider", "judge"),
    *("run", "store", "analysis", "findings", "report", "commands", "cli"),
)
FRAMEWORKS = re.compile(
    r"pydantic.?ai|langchain|langgraph|litellm|smolagents|crewai|instructor|dspy|llama.?index"
    r"|strands|\bagno\b|haystack|vercel|google.adk|openai.agents",
    re.IGNORECASE,
)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_knows_only_those_before_it(stage):
    later = tuple(f"arena.{name}." for name in STAGES[STAGES.index(stage) + 1 :])
    files = list((ROOT / stage).rglob("*.py"))
    wrong = [(f.name, name) for f in files for name in imports(f) if f"{name}.".startswith(later)]
    assert files and wrong == []


def test_a_worker_needs_the_standard_library_alone():
    names = {name for file in (ROOT / "worker").glob("*.py") for name in imports(file)}
    foreign = {name for name in names if name.split(".")[0] not in sys.stdlib_module_names}
    assert [name for name in foreign if not name.startswith("arena.worker")] == []


def test_no_frameworks_name_is_in_the_harness():
    assert [p.name for p in SOURCES if FRAMEWORKS.search(p.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("arguments", [["--help"], ["list"]])
def test_the_quick_commands_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "arena", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert " click\n" in imported
    assert re.findall(r" (aiohttp|jsonschema|pydantic|jinja2|asyncio)\n", imported) == []
