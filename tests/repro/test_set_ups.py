"""The code that the site offers for pasting runs as it stands, wherever the SDKs are pointed."""

import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from arena import cache
from arena.dialects import BY_NAME
from arena.report.matrix.headline import safest
from arena.repro.set_ups import set_up, snippets
from arena.runtimes import prepare_and_wait, runtime_of
from arena.traffic.channel import Channel
from tests.repro.running import ADAPTERS, ENTRIES, MATRIX, marks, run_in

SAFEST = sorted({safest(r["framework"], MATRIX) for r in MATRIX.values() if r["version"]} - {None})
WRITTEN = [entry for adapter in ADAPTERS.values() for entry in snippets(adapter)]
CITY = '{"name": "Lisbon", "population": 575739}'
NEEDED = {name for each in BY_NAME.values() for name in each.sdk_variables("", "")}


def code_of(entry):
    adapter = ADAPTERS[ENTRIES[entry].adapter]
    return set_up(
        adapter, entry, ENTRIES[entry].own_dialect, runtime_of(adapter).pins.versions(adapter)
    )


@pytest.fixture
def served(entry):
    """The variables that `arena serve` tells its user to export."""
    envelope = next((e for e in ENTRIES[entry].envelopes[::-1] if e.text or e.tool), None)
    reply = Channel("prompt", envelope=envelope).wrap(CITY)
    command = [sys.executable, "-m", "arena", "serve", "--reply", reply]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        variables = {}
        while not variables.keys() >= NEEDED:
            line = next(server.stderr)
            if line.startswith("export "):
                variables.update([line.removeprefix("export ").strip().split("=", 1)])
        yield variables
        server.terminate()


@pytest.mark.parametrize("entry", SAFEST)
def test_each_safest_entry_has_what_a_user_would_write(entry):
    code, package = code_of(entry), ADAPTERS[ENTRIES[entry].adapter].package
    assert package in code.splitlines()[0] and code.count("\n") <= 30
    for word in ("127.0.0.1", "base_url", "local-key", "api_key", "task.", "arena"):
        assert word not in code
    assert ("anthropic" in code) == (package == "anthropic")


@pytest.mark.parametrize(
    "entry",
    [pytest.param(name, marks=marks(name)) for name in WRITTEN],
)
def test_it_runs_against_arena_serve(entry, served, tmp_path):
    adapter = ADAPTERS[ENTRIES[entry].adapter]
    prepare_and_wait(adapter)
    file = tmp_path / ("pasted.mts" if adapter.runtime == "node" else "pasted.py")
    file.write_text(code_of(entry), encoding="utf-8")
    quiet = {"DO_NOT_TRACK": "1", "OTEL_SDK_DISABLED": "true", **adapter.env}
    done = run_in(adapter, tmp_path, file, env=served | quiet)
    assert done.returncode == 0, done.stderr
    assert "Lisbon" in done.stdout and "575739" in done.stdout


def test_an_adapter_needs_none_and_has_the_same_digest_with_one(tmp_path):
    bundled = ADAPTERS["vanilla"]
    ignored = shutil.ignore_patterns(cache.SET_UPS)
    bare = replace(bundled, folder=shutil.copytree(bundled.folder, tmp_path / "a", ignore=ignored))
    assert set_up(bare, "vanilla_typed", "openai-chat", {}) is None
    assert cache.tree_digests(bare.folder) == cache.tree_digests(bundled.folder)
