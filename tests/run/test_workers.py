"""Whatever a worker does costs one trial, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from arena.store.reader import Run

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def rows(folder):
    return sorted(Run(folder).rows(), key=lambda row: row["case"])


def outcomes(folder):
    return [row["outcome"] for row in rows(folder)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return result


def test_a_crash_is_one_error_with_its_cause(cli, mishaps, project):
    mishaps("fine", "crash", "fine")
    done = cli("run", "mishaps", "--out", "R", exits=3)
    assert outcomes(project / "R") == ["passed_through", "error", "passed_through"]
    assert "status 7" in done.stdout and "last words" in done.stdout


def test_a_hang_is_one_hung_row(cli, mishaps, project):
    mishaps("fine", "hang", "fine")
    cli("run", "mishaps", "--out", "R", "--timeout", 2)
    assert outcomes(project / "R") == ["passed_through", "hung", "passed_through"]


def test_a_hunger_for_memory_is_one_hung_row(cli, mishaps, project):
    mishaps("fine", "swell", "fine")
    cli("run", "mishaps", "--out", "R", "--max-memory", 200)
    assert outcomes(project / "R") == ["passed_through", "hung", "passed_through"]
    assert rows(project / "R")[1]["reason"] == "used over 200 MB"


def test_printing_exiting_and_looping_disturb_nothing(cli, mishaps, project):
    mishaps("print", "exit", "loop", "insist", "fine")
    done = cli("run", "mishaps", "--out", "R")
    printed, exited, looped, insisted, last = rows(project / "R")
    assert printed["value"] == '{"n": 0}' and "forged" not in done.stdout + done.stderr
    assert exited["exception"] == "SystemExit"
    assert (looped["outcome"], looped["calls"]) == ("runaway", 26)
    assert insisted["outcome"] == "runaway"
    assert last["value"] == '{"n": 4}'


def test_a_worker_inherits_no_key(cli, mishaps, project):
    mishaps("environment")
    cli("run", "mishaps", "--out", "R", env=os.environ | {"OPENAI_API_KEY": "canary-5521"})
    variables = json.loads(rows(project / "R")[0]["value"])
    assert "PATH" in variables and "canary-5521" not in str(variables)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("requirements.txt", "./no-such-folder\n", "did not install"),
        ("adapter.py", "import a_package_that_is_missing\n", "a_package_that_is_missing"),
    ],
)
def test_an_adapter_that_cannot_start_lets_the_others_finish(
    cli, project, write, file, content, cause
):
    write("adapters/broken/adapter.toml", '[entries.broken]\ncall = "ask"\n')
    write("adapters/broken/adapter.py", "")
    write(f"adapters/broken/{file}", content)
    entries = ("--entry", "broken", "--entry", "probe")
    own_cache = os.environ | {"ARENA_CACHE": str(project / "cache")}
    done = cli("run", "landmark", *entries, "--out", "R", exits=3, env=own_cache)
    found = {row["entry"]: row["outcome"] for row in rows(project / "R")}
    assert found == {"broken": "error", "probe": "passed_through"}
    assert cause in done.stdout


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_the_command(mishaps, project, name):
    mishaps("fine", "spawn grandchild")
    command = [sys.executable, "-m", "arena", "run", "mishaps", "--out", "R"]
    with psutil.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as harness:

        def whole_family():
            family = harness.children(recursive=True)
            return any(child.parent() != harness for child in family) and family

        family = wait_until(whole_family)
        wait_until(lambda: outcomes(project / "R"))
        harness.send_signal(getattr(signal, name))
        assert "Traceback" not in harness.communicate()[1]

    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert family and wait_until(lambda: not any(map(alive, family)), 10)
    assert outcomes(project / "R") == ["passed_through"]
