"""An audit, against as many runs of the same application with nothing watching."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import WITH_BYTECODE

from arena.server.local import LocalProvider

PROGRAM = Path(__file__).parents[1] / "tests" / "fixtures" / "programs" / "orders.py"
APPLICATION = (sys.executable, PROGRAM, "openai", "careless")


def audit_ratios(arena: Path, rounds: int) -> list[float]:
    _alone(1)  # caches its bytecode
    found = []
    for _ in range(rounds):
        seconds, runs = _audited(arena)
        found.append(seconds / _alone(runs))
    return found


def _audited(arena: Path) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        command, started = [arena, "audit", "--", *APPLICATION], time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=WITH_BYTECODE, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
    if done.returncode != 1 or not (runs := re.search(r"ran (\d+) times", done.stderr)):
        sys.exit(f"The audit did not find the application careless:\n{done.stderr}")
    return seconds, int(runs[1])


def _alone(runs: int) -> float:
    with LocalProvider(max_calls=None) as provider:
        variables, started = WITH_BYTECODE | provider.environment, time.perf_counter()
        for _ in range(runs):
            subprocess.run(APPLICATION, env=variables, capture_output=True, check=True)
        return time.perf_counter() - started
