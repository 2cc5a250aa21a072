"""The recording proxy: a trial's requests go to a real endpoint, and the entry sees whole replies.

Transport failures are retried here and never reach the entry, so they cannot pass for its doing.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import count

from arena.dialects.neutral import Reply
from arena.errors import bad_input
from arena.live import hosts
from arena.live.faults import Fault
from arena.live.replies import turn_of
from arena.live.secrets import Secrets, key_of
from arena.model import Exchange, Target, Trial
from arena.provider.conversation import Answered, Conversation, Incoming, NotRunError, Responder
from arena.provider.upstream import Attempt, Upstream, backoff

LONGEST_WAIT_SECONDS = 300  # a longer Retry-After is a quota, and no run should sit through it
REFUSED_CONNECTIONS = 3  # in a row, with none ever made: the address is wrong
LOST_TRIALS = 5  # in a row, each after all its retries: the endpoint is down

_FATAL = {
    "key": ("the key was refused", "Check {key}"),
    "balance": ("the balance is empty", "Add credit"),
    "model": ("the model is unknown there", "Check its name"),
    "address": ("the address does not serve this API to you", "Check the base URL and the dialect"),
}

_PASSING = {
    "transport": "transport error, which is not the model's",
    "request": "request error, which is not the model's",
    "conversation": "the entry's messages were refused, which is its fault and not the schema's",
    "unknown": "the request was refused, with no word of the schema",
}


@dataclass
class _Line:
    """The way to one target, and how it has been going."""

    upstream: Upstream
    limit: int | None
    stopped: dict[str | None, str] = field(default_factory=dict)  # why, by entry; None is all
    ever_connected: bool = False
    lost: int = 0
    _slots: asyncio.Semaphore | None = None

    def slot(self) -> AbstractAsyncContextManager[None]:
        if self.limit is None:
            return nullcontext()
        self._slots = self._slots or asyncio.Semaphore(self.limit)
        return self._slots

    async def close(self) -> None:
        self._slots = None
        await self.upstream.close()


class Proxy:
    def __init__(
        self,
        targets: Sequence[Target],
        *,
        max_calls: int | None,
        retries: int,
        timeout: float,
        notice: Callable[[str], None],
    ) -> None:
        for target in targets:
            if key_of(target) is None and (target.provider != hosts.COMPATIBLE or target.key_env):
                name = hosts.key_envs(target)[0]
                raise bad_input(f"{target.name} needs a key", f"set {name} in the environment.")
        secrets = Secrets(targets)
        self._lines = {t.name: _Line(Upstream(t, secrets, timeout), t.concurrency) for t in targets}
        self._max_calls, self._retries, self._notice = max_calls, retries, notice
        self._sent = 0
        self._said: set[str] = set()

    def responder_for(self, trial: Trial) -> Responder:
        self._check_open(trial)
        return self._respond

    async def close(self) -> None:
        for line in self._lines.values():
            await line.close()

    async def _respond(self, incoming: Incoming, conversation: Conversation) -> Answered:
        trial = conversation.trial
        try:
            attempt = await self._persist(incoming, conversation)
        except NotRunError as error:
            conversation.error = str(error)
            return Answered(incoming.dialect.write_error(400, str(error)), local=True)
        except asyncio.CancelledError:
            conversation.gave_up = True
            raise
        conversation.gave_up = False
        result, seconds = attempt.result, attempt.seconds
        if isinstance(result, Reply):
            turn = turn_of(result, incoming.request, trial.case, trial.entry)
            irregular = turn.answer is not None and (turn.plain or bool(turn.calls))
            return Answered(attempt.response, turn.answer, turn.finish, irregular, seconds=seconds)
        if result.kind == "bad_output":  # the model answered, and the host kept it back
            return Answered(attempt.response, answer="", irregular=True, seconds=seconds)
        if result.kind not in ("rejected", "not_served"):
            conversation.error = self._failed(trial, result, attempt)
        elif result.status in (400, 422):
            return Answered(attempt.response, seconds=seconds)
        # No SDK retries a 400, and the entry is not under test for what it does next.
        refusal = incoming.dialect.write_error(400, conversation.error or result.message)
        return Answered(attempt.response, seconds=seconds, instead=refusal)

    async def _persist(self, incoming: Incoming, conversation: Conversation) -> Attempt:
        """The first attempt that is no transport failure, or the last that is allowed."""
        trial = conversation.trial
        line = self._lines[trial.target.name]
        if conversation.error:
            raise NotRunError(conversation.error)
        for failures in count(1):
            async with line.slot():
                await line.upstream.wait_for_turn()
                self._check_open(trial)
                self._sent += 1
                attempt = await line.upstream.post(incoming)
            line.ever_connected |= attempt.connected
            if isinstance(attempt.result, Reply) or attempt.result.kind != "transport":
                line.lost = 0
                break
            unreachable = not line.ever_connected and failures >= REFUSED_CONNECTIONS
            if (
                unreachable
                or failures > self._retries
                or attempt.retry_after > LONGEST_WAIT_SECONDS
            ):
                break
            _record(conversation, incoming, attempt)
            line.upstream.hold_off(attempt.retry_after)
            await asyncio.sleep(backoff(failures))
        return attempt

    def _check_open(self, trial: Trial) -> None:
        stopped = self._lines[trial.target.name].stopped
        if why := stopped.get(None) or stopped.get(trial.entry.id):
            raise NotRunError(why)
        if self._max_calls is not None and self._sent >= self._max_calls:
            why = f"Stopped at --max-calls {self._max_calls}. Add --resume to run the rest."
            raise NotRunError(self._say_once(why))

    def _failed(self, trial: Trial, fault: Fault, attempt: Attempt) -> str:
        """Says why the trial is an error, and stops whatever would fail in the same way."""
        target, status = trial.target, attempt.response.status
        line = self._lines[target.name]
        said = f"{status}: {fault.message}" if status else fault.message
        entry = None
        line.lost += fault.kind == "transport"
        if fault.kind in _FATAL:
            what, fix = _FATAL[fault.kind]
            fix = fix.format(key=hosts.key_envs(target)[0])
        elif fault.kind == "parameter":
            entry = trial.entry.id  # the parameter may be one that this entry adds
            what = f"configuration error through {entry}"
            fix = "Change the parameter, as in --param reasoning_effort=none"
        elif attempt.retry_after > LONGEST_WAIT_SECONDS:
            what, fix = f"asked to wait {attempt.retry_after:.0f} s", "Add --resume after that"
        elif not line.ever_connected:
            what, fix = "no connection", "Check the address, and that the server is running"
        elif line.lost >= LOST_TRIALS:
            what, fix = f"{LOST_TRIALS} trials in a row got no reply", "Add --resume later"
        else:
            return f"{_PASSING[fault.kind]} ({said})"
        why = f"Stopped {target.name}: {what} ({said}). {fix}."
        return self._say_once(line.stopped.setdefault(entry, why))

    def _say_once(self, text: str) -> str:
        if text not in self._said:
            self._said.add(text)
            self._notice(text)
        return text


def _record(conversation: Conversation, incoming: Incoming, attempt: Attempt) -> None:
    status, body, seconds = attempt.response.status, attempt.response.body, attempt.seconds
    conversation.exchanges.append(
        Exchange(incoming.path, incoming.body, status, body, retry=True, seconds=round(seconds, 4))
    )
