"""`pytest --arena-audit`: one pytest process, which runs a test whenever it is told to.

`arena/pytest_audit.py` is the other end. Orders and answers are lines of JSON.
"""

import asyncio
import json
from collections.abc import Sequence
from functools import partial

from arena.model import HTTP_STATUS, LOG, RESULT, Json
from arena.processes.command import ends_in_time
from arena.run import watch
from arena.run.application import Ending, Scenario, Session
from arena.run.resident import Resident
from arena.worker import AUDIT_MARK, AUDIT_VARIABLE

LONGEST_ANSWER = 2**26  # bytes
TO_TEAR_DOWN = 10.0  # seconds, for the fixtures of the session


class Suite(Resident):
    """The user's tests."""

    async def scenarios(self) -> Sequence[Scenario]:
        await self.ready()
        return [self.scenario(partial(self._test, test), test) for test in self._tests]

    async def _start(self) -> None:
        pipe = asyncio.subprocess.PIPE
        await self.launch(
            self.app.command, {AUDIT_VARIABLE: "1"}, stdin=pipe, stdout=pipe, limit=LONGEST_ANSWER
        )
        self.exits.push_async_callback(self._dismiss)
        self._tally = self.children.scratch / "requests"
        self._tally.touch()
        self.board.on_request = self._count_a_request
        answer = await self._answer(self.board.session)
        if answer is None:
            what = f"pytest did not collect the tests within {self.app.timeout:g} seconds"
            raise self.cannot_start(what, "raise --timeout.")
        if "tests" not in answer:
            what = f"pytest ended with status {answer['status']} before it ran a test"
            raise self.cannot_start(what, "see that it has arena installed, and collects tests.")
        self._tests: list[str] = answer["tests"]

    def _count_a_request(self) -> None:
        """By this file's size, pytest sees which of a test's calls led to a request."""
        with self._tally.open("ab") as tally:
            tally.write(b".")

    async def _test(self, test: str, session: Session) -> Ending:
        assert self.process.stdin
        order = {"test": test, "tally": str(self._tally)}
        self.process.stdin.write(f"{json.dumps(order)}\n".encode())
        answer = await self._answer(session)
        told = answer or {}
        outputs = {
            RESULT: watch.kept(told.get("result", "")),
            HTTP_STATUS: told.get("statuses", ""),
            LOG: watch.kept(told.get("log", "")) + watch.text_of(self.log),
        }
        has_hung = answer is None and not session.over_cap.is_set()
        return Ending(told.get("status", 0), has_hung, outputs)

    async def _answer(self, session: Session) -> Json:
        """Its next answer, or only its status if it ends. None if it is cut short."""
        reading = asyncio.ensure_future(self._read())
        self._is_waiting = False
        await ends_in_time(self.process, self.app.timeout, reading, session.over_cap.wait())
        self._is_waiting = reading.done()
        return reading.result() if reading.done() else None

    async def _read(self) -> Json:
        assert self.process.stdout
        async for line in self.process.stdout:  # a plugin may print before arena's is loaded
            if answer := line.partition(AUDIT_MARK.encode())[2]:
                return json.loads(answer)
        return {"status": await self.process.wait() or 1}

    async def _dismiss(self) -> None:
        """Lets pytest tear its fixtures down, unless it is still in a test."""
        assert self.process.stdin
        self.process.stdin.close()
        if self._is_waiting:
            await ends_in_time(self.process, TO_TEAR_DOWN, self.process.wait())
