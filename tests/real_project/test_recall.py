"""A stored result is reused only while nothing that could change it has changed."""

import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from arena import api
from arena.load.adapters import load_adapters
from arena.model import Target, Trial
from arena.run import fingerprint
from arena.run.fingerprint import Fingerprints
from arena.run.worker_process import Worker

COUNT = (
    "from pydantic import BaseModel\nfrom limits import MOST\nclass Count(BaseModel):\n    n: int\n"
)


@pytest.fixture
def runs_a_worker(tmp_path, monkeypatch):
    """Checks a source, and tells whether any trial had to run."""
    shutil.copytree(Path(__file__).parents[1] / "check/adapters", tmp_path / "adapters")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    started, start, numbers = [], Worker.start, count()
    monkeypatch.setattr(Worker, "start", lambda *a, **k: started.append(1) or start(*a, **k))

    def check(source, entry="trusting", **options):
        started.clear()
        out = f"run{next(numbers)}"
        check.run = api.check(source, entries=entry, dialects="openai-chat", out=out, **options)
        return bool(started)

    return check


def test_a_changed_schema_or_adapter_is_a_miss(runs_a_worker, write, tmp_path):
    write("n.json", json.dumps({"type": "integer"}))
    assert runs_a_worker("n.json")
    first = runs_a_worker.run
    assert not runs_a_worker("n.json")
    again = runs_a_worker.run
    assert {row["key"]: (row, again.evidence(row)) for row in again.rows()} == {
        row["key"]: (row, first.evidence(row)) for row in first.rows()
    }
    assert runs_a_worker("n.json", cache=False)
    write("n.json", json.dumps({"type": "integer", "maximum": 9}))
    assert runs_a_worker("n.json")
    with (tmp_path / "adapters/rewriter/adapter.py").open("a") as file:
        file.write("# changed\n")
    assert runs_a_worker("n.json")


def test_a_change_to_a_module_that_the_class_imports_is_a_miss(runs_a_worker, write):
    write("counts.py", COUNT)
    write("limits.py", "MOST = 1\n")
    assert runs_a_worker("counts.py:Count") and not runs_a_worker("counts.py:Count")
    write("limits.py", "MOST = 2\n")
    assert runs_a_worker("counts.py:Count")


def test_an_error_is_never_kept(runs_a_worker, write):
    write("n.json", json.dumps({"type": "integer"}))
    write("adapters/rewriter/adapter.py", "def trusting(task):\n    return 7\n")
    assert runs_a_worker("n.json") and set(runs_a_worker.run.outcomes) == {"error"}
    assert runs_a_worker("n.json")


def test_a_changed_package_rule_or_harness_is_a_miss(tmp_path, monkeypatch):
    adapters, arena = load_adapters(), api.load("structured_output")
    trial = Trial(arena, arena.cases[0], adapters["raw"].entries[0], Target())
    harness = shutil.copytree(Path(fingerprint.__file__).parents[1], tmp_path / "arena")
    monkeypatch.setattr(fingerprint, "_HARNESS", harness)

    def of(version="1.0", trial=trial):
        fingerprint.harness.cache_clear()
        prints = Fingerprints({"raw": adapters["raw"]}, None)
        prints.add_environment("raw", {"packages": {"sdk": version}})
        return prints.of(trial)

    seen = [of(), of("1.1"), of(trial=replace(trial, target=Target(model="another")))]
    assert of() == seen[0]
    for name in ("schema/rules/openai.toml", "judge/answer.py"):
        with (harness / name).open("a") as file:
            file.write("# changed\n")
        seen.append(of())
    fingerprint.harness.cache_clear()
    assert len(set(seen)) == len(seen)
