import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from arena import cli
from tests.paths import FIXTURES

PROGRAMS = FIXTURES / "programs"


@dataclass
class Audited:
    status: int
    text: str  # stdout and stderr, on one line
    findings: list
    rows: dict  # by case, less the name of its place

    def conduct(self, case):
        return self.rows[case]["conduct"]

    @property
    def kinds(self):
        return {finding["kind"] for finding in self.findings}


@pytest.fixture
def arena(tmp_path, monkeypatch, capfd):
    """Runs a command line in this process, since an audit's own start-up is not under test."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["arena", *map(str, words)])
        status = cli._status()
        return status, " ".join("".join(capfd.readouterr()).split())

    return run


@pytest.fixture
def audit(arena):
    def run(program, *flags, out="run"):
        file, *arguments = program.split()
        runtime = ["node"] if file.endswith(".mjs") else [sys.executable]
        if file == "plain.py":
            runtime.append("-S")
        command = [*runtime, PROGRAMS / file, *arguments]
        report = Path(f"{out}.json")
        status, text = arena("audit", *flags, "--out", out, "-o", report, "--", *command)
        stored = json.loads(report.read_text()) if report.exists() else {}
        rows = {row["case"].partition(":")[2]: row for row in stored.get("trials", ())}
        # Each program whose format is not strict gets this note, whatever it does with a reply.
        findings = [each for each in stored.get("findings", ()) if each["rule"] != "OP-OUTPUT"]
        return Audited(status, text, findings, rows)

    return run
