"""A stored result is reused only while nothing that could change it has changed."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena import api, cache
from arena.cache import Cache
from arena.load.adapters import load_adapters
from arena.model import Evidence, Target, Trial
from arena.processes.sandbox import LAUNCHER
from arena.project.layout import find_project
from arena.project.sources import Sources
from arena.run.fingerprint import Fingerprints
from arena.run.trial_cache import TrialCache
from arena.run.worker_process import Worker
from arena.runtimes import prepare_and_wait
from arena.runtimes.environment import EnvironmentOptions
from arena.runtimes.python.interpreters import Interpreter
from tests.paths import FIXTURES

COUNT = (
    "from pydantic import BaseModel\nfrom limits import MOST\nclass Count(BaseModel):\n    n: int\n"
)


@pytest.fixture
def runs_a_worker(tmp_path, monkeypatch):
    """Checks a source, and tells whether any trial had to run."""
    shutil.copytree(FIXTURES / "adapters", tmp_path / "adapters")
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


@pytest.mark.parametrize(
    ("reads", "file"),
    [
        ("int(Path('most.txt').read_text())", "most.txt"),
        ("3 + os.path.isfile('.env')", ".env"),
        ("3 + Path('.env').exists()", ".env"),
        ("3 + os.path.lexists('.env')", ".env"),
        ("3 + os.access('.env', os.R_OK)", ".env"),
        ("len(os.listdir('kinds'))", "kinds/new"),
        ("3 + bool(importlib.util.find_spec('local_limits'))", "local_limits.py"),
        ("int(subprocess.check_output(['cat', 'most.txt']))", "most.txt"),
    ],
    ids=[
        "data",
        "absent file",
        "pathlib",
        "lstat",
        "access",
        "listing",
        "absent module",
        "program",
    ],
)
def test_whatever_an_import_read_is_read_again(write, tmp_path, monkeypatch, reads, file):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    head = "import importlib.util, os, subprocess, pydantic\nfrom pathlib import Path\n"
    model = f"class Count(pydantic.BaseModel):\n    n: int = pydantic.Field(le={reads})\n"
    source = write("my-packages/counts.py", head + model)
    for name in ("most.txt", "kinds/a", "kinds/b", "kinds/c", "requirements.txt"):
        write(f"my-packages/{name}", "3")

    def most():
        with Sources(find_project(source), use_cache=True) as reader:
            return reader.read(f"{source}:Count")[0].schema["properties"]["n"]["maximum"]

    assert most() == 3
    write(f"my-packages/{file}", "4")
    assert most() == 4


def test_a_class_whose_validator_reads_a_file_is_never_kept(runs_a_worker, write):
    validator = (
        "    @field_validator('n')\n"
        "    def known(cls, n):\n"
        "        assert n <= int(open(__file__ + '.txt').read())\n"
        "        return n\n"
    )
    write("counts.py", f"from pydantic import field_validator\n{COUNT}{validator}")
    write("limits.py", "MOST = 1\n")
    write("counts.py.txt", "100")
    assert runs_a_worker("counts.py:Count") and runs_a_worker("counts.py:Count")


def test_a_reinstalled_or_editable_framework_is_a_miss():
    adapter, arena = load_adapters()["vanilla"], api.load("structured_output")
    trial = Trial(arena, arena.cases[0], adapter.entries[0], Target())
    installed = Interpreter("python", "3.12.0", packages={"openai": "1"}, fingerprint="first")

    class Kept(dict):
        put = dict.__setitem__

    def cache_in(project, kept):
        options = EnvironmentOptions("project", project=SimpleNamespace(interpreter=project))
        trials = TrialCache(kept, Fingerprints({"vanilla": adapter}, None), options)
        trials.add_environment(adapter, prepare_and_wait(adapter, options))
        return trials

    kept, evidence = Kept(), Evidence(lacks_package=True)
    editable = replace(installed, editable=("pydantic",))
    for project in (installed, editable):
        cache_in(project, kept).keep(trial, {"outcome": "unsupported"}, evidence)
    assert cache_in(installed, kept).evidence(trial) is evidence
    assert cache_in(replace(installed, fingerprint="second"), kept).evidence(trial) is None
    assert cache_in(editable, kept).evidence(trial) is None


@pytest.mark.parametrize("at", [0, 18, 47, 4096], ids=["name", "version", "format", "table"])
def test_a_damaged_cache_is_mended(tmp_path, monkeypatch, at):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path))

    def cached():
        with Cache() as kept:
            found = kept.get("key")
            kept.put("key", "value")
        return found

    cached()
    with (tmp_path / "results.sqlite3").open("r+b") as file:
        file.seek(at)
        file.write(b"\xff" * 4)
    cached(), cached()
    with Cache() as kept:
        kept.put("new", "value")
    with Cache() as kept:
        assert kept.get("new") == "value"


def test_an_error_is_never_kept(runs_a_worker, write):
    write("n.json", json.dumps({"type": "integer"}))
    write("adapters/rewriter/adapter.py", "def trusting(task):\n    return 7\n")
    assert runs_a_worker("n.json") and set(runs_a_worker.run.outcomes) == {"error"}
    assert runs_a_worker("n.json")


def test_a_changed_package_rule_or_harness_is_a_miss(tmp_path, monkeypatch):
    adapters, arena = load_adapters(), api.load("structured_output")
    trial = Trial(arena, arena.cases[0], adapters["raw"].entries[0], Target())
    harness = shutil.copytree(Path(cache.__file__).parent, tmp_path / "arena")
    monkeypatch.setattr(cache, "_HARNESS", harness)

    def of(version="1.0", trial=trial):
        cache.harness_digest.cache_clear()
        prints = Fingerprints({"raw": adapters["raw"]}, None)
        prints.add_environment("raw", {"packages": {"sdk": version}})
        return prints.of(trial)

    seen = [of(), of("1.1"), of(trial=replace(trial, target=Target(model="another")))]
    assert of() == seen[0]
    for name in ("schema/rules/openai.toml", "judge/answer.py"):
        with (harness / name).open("a") as file:
            file.write("# changed\n")
        seen.append(of())
    cache.harness_digest.cache_clear()
    assert len(set(seen)) == len(seen)


def test_a_validator_that_runs_a_program_is_noticed_where_arena_is_installed(write, tmp_path):
    shutil.copytree(LAUNCHER.parent, tmp_path / "site-packages/arena/worker")
    main = (
        "import os\nfrom arena.worker.inputs import Inputs\n"
        "with (inputs := Inputs()).validating():\n    os.system('exit')\n"
        "assert inputs.validators_look_outside\n"
    )
    write("site-packages/arena/__init__.py", "")
    write("site-packages/arena/__main__.py", main)
    subprocess.run([sys.executable, "-m", "arena"], cwd=tmp_path / "site-packages", check=True)
