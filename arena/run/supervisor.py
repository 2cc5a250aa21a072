"""One worker's life: it takes trials until none is left, or until it has to be replaced."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from arena.model import Call, Evidence, Json, Raised, Trial
from arena.run.options import Limits
from arena.run.tasks import NoClassForSchemaError, task_message
from arena.run.worker_process import Worker, task_line
from arena.server.conversation import Conversation, NotRunError
from arena.server.http import Lanes
from arena.server.recorder import Responder
from arena.server.relay import Forward

WATCH_SECONDS = 0.2
GAVE_UP = "the entry's own time-out ended before the endpoint replied"


@dataclass
class Supervisor:
    """Feeds one worker its trials, and ends it if it hangs or runs out of memory."""

    worker: Worker
    lanes: Lanes
    address: str
    responder_for: Callable[[Trial], Responder]
    limits: Limits
    gateway: Forward | None = None
    _running: dict[int, Conversation] = field(default_factory=dict)
    _repeated: dict[tuple[int, ...], bytes] = field(default_factory=dict)
    _finished: int = 0
    _turn_began: float = 0

    async def work(
        self, trials: deque[Trial], lanes: int, finished: Callable[[Trial, Evidence], None]
    ) -> None:
        async def lane(number: int, prefix: str) -> None:
            while trials and self.worker.alive:
                trial = trials.popleft()
                if (evidence := await self._attempt(trial, number, prefix)) is None:
                    trials.appendleft(trial)
                else:
                    self._finished += 1
                    finished(trial, evidence)

        watchdog = asyncio.create_task(self._watch())
        try:
            await asyncio.gather(*(lane(number, self.lanes.new()) for number in range(lanes)))
        finally:
            watchdog.cancel()

    async def _attempt(self, trial: Trial, lane: int, prefix: str) -> Evidence | None:
        """Runs one trial. Returns None if the worker was ended for another's sake."""
        try:
            line = self._line(trial, lane, prefix)
            responder = self.responder_for(trial)
        except NoClassForSchemaError as error:
            return Evidence(unsupported=str(error))
        except NotRunError as error:
            return Evidence(error=str(error))
        started = time.monotonic()
        self._running[lane] = conversation = Conversation(trial, responder, self.gateway)
        self.lanes.running[prefix] = conversation.respond
        try:
            result = await self.worker.ask(lane, line)
        finally:
            del self._running[lane], self.lanes.running[prefix]
        if result is None:
            return None
        if self.worker.in_turn:
            started, self._turn_began = max(started, self._turn_began), time.monotonic()
            for following in self._running.values():
                following.discount_silence(math.inf)
        try:
            return _evidence(result, conversation, time.monotonic() - started)
        except (TypeError, AttributeError, KeyError) as error:
            return Evidence(error=f"the worker's result does not follow the protocol: {error}")

    def _line(self, trial: Trial, lane: int, prefix: str) -> bytes:
        """The trial's task, as the worker reads it. It is written once for all later repeats."""
        key = (id(trial.case), id(trial.entry), id(trial.target), lane)  # the plan keeps them alive
        if (line := self._repeated.get(key)) is None:
            line = task_line(lane, task_message(trial, f"{self.address}/{prefix}"))
            if trial.repeat:
                self._repeated[key] = line
        return line

    async def _watch(self) -> None:
        limits = self.limits
        while self.worker.alive:
            before, starved = time.monotonic(), self.worker.seconds_starved()
            await asyncio.sleep(WATCH_SECONDS)
            # A busy machine, or a harness that was held up itself, must not make a `hung` cell.
            late = time.monotonic() - before - WATCH_SECONDS
            for conversation in self._running.values():
                conversation.discount_silence(max(late, self.worker.seconds_starved() - starved, 0))
            self.worker.trim_log()
            is_over_memory = self.worker.memory() > limits.max_memory * 2**20
            begun = list(self._running.items())[: 1 if self.worker.in_turn else None]
            for lane, conversation in sorted(begun, key=lambda item: -item[1].quiet_seconds):
                if conversation.will_not_stop:
                    self.worker.abandon(lane, {})
                elif conversation.quiet_seconds > limits.timeout:
                    self.worker.abandon(lane, {"hung": f"silent for over {limits.timeout:g} s"})
                elif is_over_memory:
                    # Earlier trials may have leaked that memory, so only a fresh worker is blamed.
                    hung = {"hung": f"used over {limits.max_memory} MB"}
                    self.worker.abandon(lane, None if self._finished else hung)


def _evidence(result: Json, conversation: Conversation, seconds: float) -> Evidence:
    raised = result.get("exception")
    if not isinstance(result.get("value"), str | None):
        raise TypeError('"value" must be a string that holds JSON')
    runs = [Call(**run) for run in result.get("tool_runs", ())]
    if conversation.mcp:
        runs += conversation.mcp.runs
    return Evidence(
        exchanges=tuple(conversation.exchanges),
        hops=conversation.hops,
        value=result.get("value"),
        exception=raised and Raised(**raised | {"causes": tuple(raised.get("causes", ()))}),
        warnings=tuple(result.get("warnings", ())),
        reported=tuple(result.get("reported", ())),
        blocked=tuple(result.get("blocked", ())),
        tool_runs=tuple(runs),
        class_schema=result.get("class_schema"),
        users_class=result.get("users_class", False),
        readings=result.get("readings", {}),
        mistyped=tuple(result.get("mistyped", ())),
        error=conversation.error
        or (GAVE_UP if conversation.recorder.gave_up else result.get("error"))
        or _why_mcp_was_not_tried(result, conversation),
        hung=result.get("hung"),
        unsupported=conversation.recorder.unsupported or result.get("unsupported"),
        seconds=round(seconds, 4),
    )


def _why_mcp_was_not_tried(result: Json, conversation: Conversation) -> str | None:
    """The error, if the MCP client never listed the tool, and so must not be blamed for it."""
    if not conversation.mcp or conversation.mcp.was_listed or result.get("unsupported"):
        return None
    raised = result.get("exception")
    cause = f": {raised['name']}: {raised['message']}" if raised else ""
    return f"the entry's MCP client did not list the stand-in's tools{cause}"
