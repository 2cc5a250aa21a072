"""`pytest --arena-audit`. That pytest starts an audit, and the audit starts a second, confined one.

The second runs whichever test `run/suite.py` names, again and again.

A test prints no result, and its assertions say nothing of a fault that it never expected. So this
watches what the application hands back to the test, as an audit reads a command's output.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from arena.model import Json
from arena.worker import AUDIT_MARK, AUDIT_VARIABLE


def take_over(config: pytest.Config) -> None:
    """Makes this pytest the audited one, or else runs the audit and exits with its status."""
    if os.environ.pop(AUDIT_VARIABLE, None):
        config.pluginmanager.register(AuditedTests())
        return
    try:
        flags = shlex.split(config.known_args_namespace.arena_options)
    except ValueError as error:
        raise pytest.UsageError(f"--arena-options cannot be read: {error}") from None
    tests = [sys.executable, "-m", "pytest", *config.invocation_params.args]
    if config.pluginmanager.hasplugin("xdist"):
        tests += ["-n", "0"]
    command = [sys.executable, "-m", "arena", "audit", "--pytest", *flags, "--", *tests]
    with subprocess.Popen(command) as audit:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the audit gets that too, and cleans up
    os._exit(audit.returncode)  # pytest 7 warns of an exception from this early a hook


class AuditedTests:
    """Takes the place of pytest's own loop over the tests."""

    def __init__(self) -> None:
        # These are copied before pytest captures them.
        self._orders = os.fdopen(os.dup(0), encoding="utf-8")
        self._answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            return True
        items = {item.nodeid: item for item in session.items}
        sections = dict.fromkeys(items, 0)  # pytest keeps what a test's earlier runs printed
        self._tell({"tests": list(items)})
        for order in map(json.loads, self._orders):
            item = items[order["test"]]
            self._results, self._raised = _Results(item, Path(order["tally"])), ""
            # With the session as the next item, its fixtures stay and all others are made anew.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=session)
            log = [text for _, text in self._sections[sections[item.nodeid] :]]
            sections[item.nodeid] = len(self._sections)
            ending = {"status": int(bool(self._raised)), "log": "\n".join([*log, self._raised])}
            self._tell(self._results.as_json() | ending)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self) -> Generator[None, Any, None]:
        yield from self._results.watching()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        yield from self._results.watching()

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Notes an exception, unless it came after the application had given its result."""
        error = call.excinfo
        is_skipped = error and error.errisinstance(pytest.skip.Exception)
        if error and not (is_skipped or self._results.are_whole or call.when == "teardown"):
            self._raised = error.exconly()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._sections = report.sections

    def _tell(self, answer: Json) -> None:
        print(AUDIT_MARK + json.dumps(answer), file=self._answers, flush=True)


class _Results:
    """What came back to a test's own code from each call that led to a request."""

    def __init__(self, item: pytest.Item, tally: Path) -> None:
        self._file, self._tally = str(item.path), tally
        self._requests_before: dict[FrameType, int] = {}
        self._returned: dict[FrameType, object] = {}

    @property
    def values(self) -> list[object]:
        """A call that raised has None for its value, as does one that returns nothing."""
        return [value for value in self._returned.values() if value is not None]

    @property
    def are_whole(self) -> bool:
        """Whether the latest such call gave a value."""
        return next(reversed(self._returned.values()), None) is not None

    def watching(self) -> Generator[None, Any, None]:
        before = sys.getprofile()
        sys.setprofile(self._notice)
        yield
        sys.setprofile(before)

    def as_json(self) -> Json:
        statuses = (getattr(value, "status_code", None) for value in self.values)
        return {
            "result": "\n".join(map(_shown, self.values)),
            "statuses": "\n".join(str(int(each)) for each in statuses if isinstance(each, int)),
        }

    def _notice(self, frame: FrameType, event: str, value: object) -> None:
        if event == "call":
            if frame.f_back and self._is_a_tests(frame.f_back) and not self._is_a_tests(frame):
                self._requests_before.setdefault(frame, self._tally.stat().st_size)
        elif event == "return" and self._led_to_a_request(frame):
            # A coroutine also "returns" each time that it waits, so the last value counts.
            self._returned[frame] = value

    def _led_to_a_request(self, frame: FrameType) -> bool:
        before = self._requests_before.get(frame)
        return before is not None and self._tally.stat().st_size > before

    def _is_a_tests(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return file == self._file or file.endswith("conftest.py")


def _shown(value: Any) -> str:
    """The body of a test client's response, or else the value as Python prints it."""
    try:
        if not isinstance(getattr(value, "status_code", None), int):
            return value if isinstance(value, str) else repr(value)
        body = value.text if hasattr(value, "text") else getattr(value, "content", None)
        body = value.body if body is None else body
        return body.decode(errors="replace") if isinstance(body, bytes) else str(body)
    except Exception:  # as for a stream that the test did not read
        return ""
