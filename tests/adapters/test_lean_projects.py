"""A project has the one provider that it calls, and often an older release than the pinned one."""

import subprocess

import pytest
from uv import find_uv_bin

MODEL = "from pydantic import BaseModel\n\nclass Trail(BaseModel):\n    metres: int\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("packages", "entry", "dialect"),
    [
        (["langgraph", "langchain-anthropic"], "langgraph_typed_node", "anthropic"),
        (["langchain<1", "langchain-openai"], "langchain_typed_model", "openai-chat"),
        (["haystack-ai<3"], "haystack_typed", "openai-chat"),
        (["google-adk<2"], "google_adk_typed", "gemini"),
    ],
)
def test_an_adapter_needs_no_more_than_the_project_has(
    cli, write, tmp_path, packages, entry, dialect
):
    for command in (["venv"], ["pip", "install", "--python", ".venv", *packages]):
        subprocess.run([find_uv_bin(), *command], cwd=tmp_path, check=True)
    write("trails.py", MODEL)
    route = ("--entry", entry, "--dialect", dialect)
    cli("check", "trails.py:Trail", *route, "--python", ".venv", "--fail-on", "error")
