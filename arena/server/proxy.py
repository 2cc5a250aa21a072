"""The recording proxy: a trial's requests go to a real endpoint, and the entry sees whole replies.

Transport failures are retried here and never reach the entry, so they cannot pass for its doing.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from arena.dialects.neutral import Reply
from arena.errors import bad_input
from arena.model import Exchange, Target, Trial
from arena.providers import COMPATIBLE, LIVE, live
from arena.server.conversation import NotRunError
from arena.server.recorder import Incoming, Recorder, Responder, Served
from arena.server.secrets import Secrets, key_of
from arena.server.upstream import Attempt, Upstream, backoff
from arena.traffic.asker import Asker
from arena.traffic.complaints import Complaint
from arena.traffic.replies import turn_of

LONGEST_WAIT_SECONDS = 300  # a longer Retry-After is a quota, and no run should sit through it
REFUSED_CONNECTIONS = 3  # in a row, with none ever made: the address is wrong
LOST_TRIALS = 5  # in a row, each after all its retries: the endpoint is down

_FATAL = {
    "key": ("the key was refused", "Check {key}"),
    "balance": ("the balance is empty", "Add credit"),
    "model": ("the model is unknown there", "Check its name"),
    "address": ("the address does not serve this API to you", "Check the base URL and the dialect"),
}

_FOR_ONE_TRIAL = {
    "transport": "transport error, which is not the model's",
    "request": "request error, which is not the model's",
    "conversation": "the entry's messages were refused, which is its fault and not the schema's",
    "unknown": "the request was refused, with no word of the schema",
}


@dataclass
class _TargetState:
    """One target's connection, and how its requests have been going."""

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
    """Forwards a run's model calls to its live targets, with retries and a limit on calls."""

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
            check_access(target)
        secrets = Secrets(targets)
        self._states = {
            t.name: _TargetState(Upstream(t, secrets, timeout), t.concurrency) for t in targets
        }
        self._max_calls, self._retries, self._notice = max_calls, retries, notice
        self._sent = 0
        self._said: set[str] = set()

    def responder_for(self, trial: Trial) -> Responder:
        self._check_open(trial)
        return partial(self._respond, trial)

    async def close(self) -> None:
        for state in self._states.values():
            await state.close()

    async def _respond(self, trial: Trial, incoming: Incoming, recorder: Recorder) -> Served:
        try:
            attempt = await self._persist(trial, incoming, recorder)
        except NotRunError as error:
            recorder.error = str(error)
            return Served(incoming.dialect.write_error(400, str(error)), local=True)
        except asyncio.CancelledError:
            recorder.gave_up = True
            raise
        recorder.gave_up = False
        result, seconds = attempt.result, attempt.seconds
        if isinstance(result, Reply):
            turn = turn_of(result, incoming.request, Asker.of(trial.case, trial.entry))
            irregular = turn.answer is not None and (turn.plain or bool(turn.calls))
            return Served(attempt.response, turn.answer, turn.finish, irregular, seconds=seconds)
        if result.kind == "bad_output":  # the model answered, and the host kept it back
            return Served(attempt.response, answer="", irregular=True, seconds=seconds)
        if result.kind not in ("rejected", "not_served"):
            recorder.error = self._failed(trial, result, attempt)
        elif result.status in (400, 422):
            return Served(attempt.response, seconds=seconds)
        # No SDK retries a 400, and the entry is not under test for what it does next.
        refusal = incoming.dialect.write_error(400, recorder.error or result.message)
        return Served(attempt.response, seconds=seconds, instead=refusal)

    async def _persist(self, trial: Trial, incoming: Incoming, recorder: Recorder) -> Attempt:
        """The first attempt that is no transport failure, or the last that is allowed."""
        state = self._states[trial.target.name]
        if recorder.error:
            raise NotRunError(recorder.error)
        for failures in count(1):
            async with state.slot():
                await state.upstream.wait_for_turn()
                self._check_open(trial)
                self._sent += 1
                attempt = await state.upstream.post(incoming)
            state.ever_connected |= attempt.connected
            if isinstance(attempt.result, Reply) or attempt.result.kind != "transport":
                state.lost = 0
                break
            unreachable = not state.ever_connected and failures >= REFUSED_CONNECTIONS
            if (
                unreachable
                or failures > self._retries
                or attempt.retry_after > LONGEST_WAIT_SECONDS
            ):
                break
            recorder.record(_retried(incoming, attempt), incoming.request)
            state.upstream.hold_off(attempt.retry_after)
            await asyncio.sleep(backoff(failures))
        return attempt

    def _check_open(self, trial: Trial) -> None:
        stopped = self._states[trial.target.name].stopped
        if why := stopped.get(None) or stopped.get(trial.entry.id):
            raise NotRunError(why)
        if self._max_calls is not None and self._sent >= self._max_calls:
            why = f"Stopped at --max-calls {self._max_calls}. Add --resume to run the rest."
            raise NotRunError(self._say_once(why))

    def _failed(self, trial: Trial, complaint: Complaint, attempt: Attempt) -> str:
        """Says why the trial is an error, and stops whatever would fail in the same way."""
        target, status = trial.target, attempt.response.status
        state = self._states[target.name]
        said = f"{status}: {complaint.message}" if status else complaint.message
        entry = None
        if complaint.kind == "transport":
            state.lost += 1
        if complaint.kind in _FATAL:
            what, fix = _FATAL[complaint.kind]
            if key_of(target):
                fix = fix.format(key=live.key_variables(target)[0])
            elif target.responder == COMPATIBLE:
                fix = fix.format(key="that --param key_env=NAME names the key's variable")
            else:
                fix = fix.format(key="your credentials")
        elif complaint.kind == "parameter":
            entry = trial.entry.id  # the parameter may be one that this entry adds
            what = f"configuration error through {entry}"
            fix = "Change the parameter, as in --param reasoning_effort=none"
        elif attempt.retry_after > LONGEST_WAIT_SECONDS:
            what, fix = f"asked to wait {attempt.retry_after:.0f} s", "Add --resume after that"
        elif not state.ever_connected:
            what, fix = "no connection", "Check the address, and that the server is running"
        elif state.lost >= LOST_TRIALS:
            what, fix = f"{LOST_TRIALS} trials in a row got no reply", "Add --resume later"
        else:
            return f"{_FOR_ONE_TRIAL[complaint.kind]} ({said})"
        why = f"Stopped {target.name}: {what} ({said}). {fix}."
        return self._say_once(state.stopped.setdefault(entry, why))

    def _say_once(self, text: str) -> str:
        if text not in self._said:
            self._said.add(text)
            self._notice(text)
        return text


def check_access(target: Target) -> None:
    if not live.key_variables(target) or key_of(target):
        return
    if target.key_env or LIVE[target.responder].needs_key:
        name = live.key_variables(target)[0]
        raise bad_input(f"{target.name} needs a key", f"set {name} in the environment.")
    if check := live.access(target).check_without_key:
        check()


def _retried(incoming: Incoming, attempt: Attempt) -> Exchange:
    status, body, seconds = (
        attempt.response.status,
        attempt.response.body,
        round(attempt.seconds, 4),
    )
    return Exchange(incoming.path, incoming.body, status, body, retry=True, seconds=seconds)
