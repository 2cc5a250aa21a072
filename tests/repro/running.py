"""Runs scripts in their adapter's cached environment, and compares what they do with the trial."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from arena.dialects import BY_NAME
from arena.load.adapters import load_adapters
from arena.runtimes import runtime_of
from arena.runtimes.environment import READY
from tests.conftest import needs_node
from tests.paths import ROOT

FORKING = Path(__file__).with_name("forking.py")
ADAPTERS = load_adapters()
ENTRIES = {entry.id: entry for each in ADAPTERS.values() for entry in each.entries}
MATRIX = json.loads((ROOT / "docs/feature-matrix.json").read_text())["entries"]


def marks(entry, in_ci=True):
    if ENTRIES[entry].runtime == "node":
        return [pytest.mark.slow, needs_node]
    return [pytest.mark.long if in_ci and ENTRIES[entry].core else pytest.mark.slow]


@dataclass
class Seen:
    stdout: str
    stderr: str
    exception: str | None
    requests: list[tuple[str, str]]  # each path and body
    blocked: list[str]


def program_of(adapter):
    ready = runtime_of(adapter).installer.pinned_folder(adapter) / READY
    return json.loads(ready.read_text())["program"] if ready.exists() else sys.executable


def run_in(adapter, folder, *arguments, env=None):
    program = program_of(adapter)
    if adapter.runtime == "node":
        if not (folder / "node_modules").exists():
            (folder / "node_modules").symlink_to(
                runtime_of(adapter).installer.pinned_folder(adapter) / "node_modules"
            )
        command = [program, "--import", "tsx", *arguments]
    else:
        command = [program, "-I", *arguments]
    variables = {
        "HOME": str(folder),
        "PATH": str(Path(shutil.which(program)).parent),
        **(env or {}),
    }
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def run_all(scripts, adapter, folder):
    suffix = "mts" if adapter.runtime == "node" else "py"
    files = [folder / f"repro_{number}.{suffix}" for number in range(len(scripts))]
    for file, script in zip(files, scripts, strict=True):
        file.write_text(script, encoding="utf-8")
    if adapter.runtime == "node":
        watcher = ("--import", Path(__file__).with_name("watching.mjs"))
        for file in files:
            done = run_in(adapter, folder, *watcher, file)
            file.with_suffix(".out").write_text(done.stdout)
            file.with_suffix(".err").write_text(done.stderr)
    else:
        done = run_in(adapter, folder, FORKING, *files)
        assert done.returncode == 0, done.stderr
    return [
        Seen(
            *(file.with_suffix(suffix).read_text() for suffix in (".out", ".err")),
            **json.loads(file.with_suffix(".json").read_text()),
        )
        for file in files
    ]


def differences(seen, row, evidence):
    """Between what a script did and what its trial did."""
    dialect = BY_NAME[row["dialect"]]
    requests = [body for path, body in seen.requests if dialect.handles(path)]
    exchanges = [each for each in evidence.exchanges if not each.retry]
    got = re.search(r"^got: (.*)", seen.stdout, re.MULTILINE)
    pairs = {
        "exception": (seen.exception, evidence.exception and evidence.exception.name),
        "value": (got and canonical(got[1]), evidence.value and canonical(evidence.value)),
        "calls": (len(requests), len(exchanges)),
        "tool runs": (seen.stdout.count(" ran with:"), len(evidence.tool_runs)),
        "other hosts": (seen.blocked, []),
    }
    if row["kind"] == "wire" and requests and exchanges:
        pairs["request"] = (json.loads(requests[0]), json.loads(exchanges[0].request))
        pairs["request shown"] = ("sent:" in seen.stdout, True)
    if row.get("signal") and row["outcome"] != "runaway":
        words = re.findall(r"\w+", row["signal"].partition(": ")[2])[:3]
        pairs["signal shown"] = (all(word in seen.stdout + seen.stderr for word in words), True)
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def canonical(text):
    return json.dumps(json.loads(text), sort_keys=True)
