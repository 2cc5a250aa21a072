"""A run that is killed at random moments and resumed equals one that was left alone."""

import os
import random
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.run.test_resume import content
from tests.run.test_workers import wait_until


def processes_in(folder):
    """Workers run in a scratch folder, and their guardian names it."""
    found = []
    for process in psutil.process_iter(["cmdline", "cwd"]):
        with suppress(psutil.Error):
            if str(folder) in f"{process.info['cmdline']} {process.info['cwd']}":
                found.append(process)
    return found


@pytest.mark.long
@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.slow)])
def test_kills_lose_no_trial_double_none_and_leave_no_process(cli, mishaps, project, kills):
    mishaps(*["dawdle 0.02"] * 10)
    arguments = ("run", "mishaps", "--repeats", str(kills * 10), "--jobs", "2")
    started = time.monotonic()
    cli("run", "mishaps", "--out", "short")
    start_up = time.monotonic() - started
    cli(*arguments, "--out", "whole")

    (scratch := project / "scratch").mkdir()
    command = [sys.executable, "-m", "arena", *arguments, "--out", "R", "--resume"]
    options = {"cwd": project, "env": os.environ | {"TMPDIR": str(scratch)}}
    chance, trials, stored = random.Random(7), project / "R" / "trials.jsonl", [0]
    for _ in range(kills):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as harness:
            time.sleep(chance.uniform(0, start_up + 0.4))
            assert harness.poll() is None
            harness.kill()
        assert wait_until(lambda: not processes_in(scratch), 10)
        stored.append(trials.read_bytes().count(b"\n") if trials.exists() else 0)

    assert stored == sorted(stored)
    cli(*arguments, "--out", "R", "--resume")
    assert content(project / "R") == content(project / "whole")
    print(f"{kills} kills; trials on disk after each: {stored[1:]}")
