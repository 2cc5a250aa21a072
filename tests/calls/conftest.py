import json
import sys
import textwrap
from dataclasses import dataclass

import pytest

from arena.load.adapters import load_adapters
from arena.runtimes import prepare_and_wait


@dataclass
class Checked:
    words: str
    calls: dict  # by subject
    findings: list

    def found(self, level):
        own = (each for each in self.findings if each["level"] == level)
        return {(each["kind"], each["subject"], each["field"]) for each in own}

    def route(self, subject):
        return tuple(self.calls[subject][name] for name in ("basis", "provider", "model"))


@pytest.fixture
def check(cli, write, tmp_path):
    """Checks a project whose app.py is `code`, with the vendors' SDKs or an adapter's framework."""

    def check(code=None, *flags, exits=0, framework=None, **options):
        if code is not None:
            write("app.py", textwrap.dedent(code).lstrip())
        if not (tmp_path / "pyproject.toml").exists():
            write("pyproject.toml", "")
        python = (
            prepare_and_wait(load_adapters()[framework]).program if framework else sys.executable
        )
        done = cli("check", "--python", python, "-o", "out.json", *flags, exits=exits, **options)
        whole = json.loads((tmp_path / "out.json").read_text())
        calls = {call["subject"]: call for call in whole["calls"]}
        return Checked(" ".join((done.stdout + done.stderr).split()), calls, whole["findings"])

    return check
