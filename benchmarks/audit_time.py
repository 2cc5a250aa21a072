"""An audit, against as many runs of the same application with nothing watching."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import WITH_BYTECODE, command, ratios

from arena.server.local import LocalProvider

PROGRAM = Path(__file__).parents[1] / "tests" / "fixtures" / "programs" / "orders.py"
APPLICATION = (sys.executable, PROGRAM, "openai", "careless")
DESK = PROGRAM.with_name("desk")
QUESTION = ("-H", "content-type: application/json", "-d", '{"text": "I want a refund"}')


def audit_ratios(arena: Path, rounds: int) -> list[float]:
    _alone(1)  # caches its bytecode
    found = []
    for _ in range(rounds):
        seconds, runs = _audited(arena, "--", *APPLICATION)
        found.append(seconds / _alone(runs))
    return found


def service_ratios(arena: Path, rounds: int) -> list[float]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = f"{sys.executable} -m uvicorn desk:app --app-dir {DESK} --port {port}"
    request = ("curl", "-s", f"localhost:{port}/tickets", *QUESTION)
    flags = ("--example", DESK / "ticket.json", "--server", server, "--", *request)
    _audited(arena, *flags)  # caches its bytecode
    found = []
    for _ in range(rounds):
        seconds, runs = _audited(arena, *flags)
        found.append(seconds / _served_alone(server, port, request, runs))
    return found


def plugin_ratios(rounds: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        (test := Path(folder, "test_one.py")).write_text("def test_one(): pass\n")
        run = (sys.executable, "-m", "pytest", "-q", "--rootdir", folder, test)
        return ratios(command(*run), command(*run, "-p", "no:arena"), rounds)


def _served_alone(server: str, port: int, request: tuple[str, ...], runs: int) -> float:
    with LocalProvider(max_calls=None) as provider:
        provider.examples = [json.loads((DESK / "ticket.json").read_text())]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        variables, started = WITH_BYTECODE | provider.environment, time.perf_counter()
        with subprocess.Popen(server.split(), env=variables, **quiet) as service:
            while not _is_open(port):
                time.sleep(0.01)
            for _ in range(runs):
                subprocess.run([*request, "--fail", "--noproxy", "*"], check=True, **quiet)
            service.kill()
        return time.perf_counter() - started


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _audited(arena: Path, *arguments: str | Path) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        words, started = [arena, "audit", *arguments], time.perf_counter()
        done = subprocess.run(words, cwd=folder, env=WITH_BYTECODE, capture_output=True, text=True)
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
