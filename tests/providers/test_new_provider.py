"""A provider is one file: the one that docs/provider-rules.md shows."""

import json
import os
import re
import shutil
import sys

import pytest

from tests.conftest import needs_confinement, rows
from tests.e2e.live.endpoint import Endpoint
from tests.paths import FIXTURES, ROOT

SCHEMA = {"type": "object", "properties": {"code": {"type": "string", "pattern": "^k"}}}
APP = f"""
import os
from openai import OpenAI

def ask():
    client = OpenAI(base_url="https://api.acme.test/v1", api_key=os.environ["ACME_API_KEY"])
    tools = [{{"type": "function", "function": {{"name": "look_up", "parameters": {SCHEMA}}}}}]
    messages = [{{"role": "user", "content": "Go."}}]
    return client.chat.completions.create(model="anvil", messages=messages, tools=tools)
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The variables that run a copy of the harness, which has that one file more."""
    page = (ROOT / "docs/provider-rules.md").read_text(encoding="utf-8")
    (text,) = re.findall(r"<!-- provider -->\n```toml\n(.*?)```", page, re.DOTALL)
    folder = tmp_path_factory.mktemp("acme")
    shutil.copytree(ROOT / "arena", folder / "arena")
    (folder / "adapters").symlink_to(ROOT / "adapters")
    (folder / "arena/providers/acme.toml").write_text(text, encoding="utf-8")
    return os.environ | {"PYTHONPATH": str(folder), "ACME_API_KEY": "the-key-of-acme-0123456789"}


def test_lint_applies_its_rules(cli, environment, write):
    write("code.json", json.dumps(SCHEMA))
    done = cli("lint", "code.json", "--provider", "acme", env=environment, exits=1)
    assert "pattern is not supported" in done.stdout


@needs_confinement
@pytest.mark.long
def test_a_projects_call_to_its_host_gets_its_rules(cli, environment, write):
    write("pyproject.toml", "")
    write("app.py", APP)
    done = cli("check", "--python", sys.executable, "--format", "json", env=environment, exits=1)
    said = json.loads(done.stdout)
    assert [call["provider"] for call in said["calls"]] == ["acme"]
    assert [f["rule"] for f in said["findings"] if f["level"] == "error"] == ["ACME-PATTERN"]


def test_a_live_run_sends_its_key_and_stores_none(cli, environment, tmp_path):
    with Endpoint(lambda seen: "{}") as server:
        target = f"acme:anvil,base_url={server.url}"
        flags = ("--entry", "raw", "--target", target, "--repeats", 1, "--out", "run")
        cli("run", FIXTURES / "project/arenas/landmark", *flags, env=environment)
    key = environment["ACME_API_KEY"]
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {key}"}
    assert {row["provider"] for row in rows(tmp_path / "run")} == {"acme"}
    assert key not in (tmp_path / "run/evidence.jsonl").read_text()
