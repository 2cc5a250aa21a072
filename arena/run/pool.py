"""Runs trials: environments side by side, then a few long-lived workers."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from arena import runtimes
from arena.model import Adapter, Evidence, Trial
from arena.processes import Children
from arena.run import selection
from arena.run.options import Limits
from arena.run.supervisor import Supervisor
from arena.run.worker_process import Worker, WorkerError
from arena.runtimes.environment import Environment, EnvironmentOptions, InstallError
from arena.server.http import Lanes, serving
from arena.server.recorder import Responder
from arena.server.relay import GatewayError

if TYPE_CHECKING:
    from arena.run.gateway import GatewayProcess

BUILDS_AT_ONCE = 4
TRIALS_WORTH_A_WORKER = 500  # until there are timings to go by


@dataclass
class _Queue:
    """One adapter's trials that have not started."""

    adapter: Adapter
    trials: deque[Trial] = field(default_factory=deque)
    environment: Environment | None = None
    workers: int = 0
    start_seconds: float = 0.0
    first_seconds: dict[str, float] = field(default_factory=dict)  # of each dialect's first trial
    later_trials: int = 0
    later_seconds: float = 0.0

    def note_time(self, dialect: str, seconds: float) -> None:
        """Counts a trial. A dialect's first imports its SDK, so it is part of a worker's start."""
        if dialect in self.first_seconds:
            self.later_trials += 1
            self.later_seconds += seconds
        else:
            self.first_seconds[dialect] = seconds

    @property
    def wants_a_worker(self) -> bool:
        """Whether another worker would earn back the seconds that its imports take."""
        if not (self.environment and self.trials):
            return False
        share = len(self.trials) / (self.workers + 1)
        if not self.workers or share >= TRIALS_WORTH_A_WORKER:
            return True
        if self.later_trials < 10:
            return False
        saved = share * self.later_seconds / self.later_trials
        return saved > self.start_seconds + sum(self.first_seconds.values())


@dataclass
class Pool:
    """Builds each adapter's environment, and shares the trials out among its workers."""

    adapters: Mapping[str, Adapter]
    environments: EnvironmentOptions
    limits: Limits
    responder_for: Callable[[Trial], Responder]
    on_environment: Callable[[Adapter, Environment | InstallError], None]
    on_evidence: Callable[[Trial, Evidence], None]
    cached: Callable[[Trial], Evidence | None]  # asked once its environment is known
    gateway: "GatewayProcess | None"
    live_lanes: int | None  # trials in flight in one worker. Only live ones wait enough to gain

    async def run(self, trials: Sequence[Trial]) -> None:
        self._seen: asyncio.Queue[tuple[Trial, Evidence]] = asyncio.Queue()
        self._changed = asyncio.Event()
        self._lanes = Lanes()
        self._address: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._queues = self._sort(trials)
        async with Children() as self._children:
            builds = asyncio.Semaphore(BUILDS_AT_ONCE)
            slots = 1 if (self.live_lanes or 1) > 1 else self.limits.jobs or min(_cores(), 8)
            jobs = [self._build(queue, builds) for queue in self._queues]
            jobs += [self._slot() for _ in range(slots)]
            tasks = [asyncio.create_task(job) for job in (*jobs, self._serve())]
            tasks.append(recorder := asyncio.create_task(self._record(len(trials))))
            try:
                pending = set(tasks)
                while recorder in pending:
                    done, pending = await asyncio.wait(pending, return_when="FIRST_COMPLETED")
                    for task in done:
                        task.result()  # a failure anywhere ends the run
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    def _sort(self, trials: Sequence[Trial]) -> list[_Queue]:
        queues: dict[str, _Queue] = {}
        for trial in trials:
            name = trial.entry.adapter
            queue = queues.get(name) or queues.setdefault(name, _Queue(self.adapters[name]))
            if reason := selection.why_unsupported(trial):
                self._seen.put_nowait((trial, Evidence(unsupported=reason)))
            else:
                queue.trials.append(trial)
        return [queue for queue in queues.values() if queue.trials]

    async def _serve(self) -> None:
        await asyncio.sleep(0.02)  # workers start first, and import while the server does
        async with serving(self._lanes) as address:
            self._address.set_result(address)
            await asyncio.Event().wait()

    async def _record(self, total: int) -> None:
        """Hands evidence on, in a task of its own, so that judging overlaps the next trial."""
        for _ in range(total):
            self.on_evidence(*await self._seen.get())

    async def _build(self, queue: _Queue, builds: asyncio.Semaphore) -> None:
        try:
            async with builds:
                built = await runtimes.prepare(queue.adapter, self._children, self.environments)
        except InstallError as error:
            self.on_environment(queue.adapter, error)
            self._fail(queue, str(error))
        else:
            self.on_environment(queue.adapter, built)
            for _ in range(len(queue.trials)):
                if evidence := self.cached(trial := queue.trials.popleft()):
                    self._seen.put_nowait((trial, evidence))
                else:
                    queue.trials.append(trial)
            queue.environment = built
            self._changed.set()

    async def _slot(self) -> None:
        while any(queue.trials for queue in self._queues):
            free = (q for q in self._queues if not (q.workers and self.limits.one_worker))
            if wanting := [queue for queue in free if queue.wants_a_worker]:
                await self._work(min(wanting, key=lambda q: (q.workers, -len(q.trials))))
            else:
                self._changed.clear()
                changed = asyncio.ensure_future(self._changed.wait())
                try:
                    await asyncio.wait([changed], timeout=0.25)
                finally:
                    changed.cancel()

    async def _work(self, queue: _Queue) -> None:
        assert queue.environment is not None
        lanes, started = self.live_lanes or 1, time.monotonic()

        def finished(trial: Trial, evidence: Evidence) -> None:
            if queue.environment and queue.environment.is_the_projects:
                evidence = _in_the_project(evidence)
            queue.note_time(trial.target.dialect, evidence.seconds)
            self._seen.put_nowait((trial, evidence))

        queue.workers += 1
        try:
            if self.gateway:
                await asyncio.shield(asyncio.wrap_future(self.gateway.start()))
                started = time.monotonic()
            code = [trial.case.code for trial in queue.trials if trial.case.code]
            worker = await Worker.start(
                queue.adapter,
                queue.environment,
                self._children,
                lanes=lanes,
                code=code,
                ports=[await self._port()] if code else [],
            )
        except (WorkerError, GatewayError) as error:
            self._fail(queue, str(error))
        else:
            queue.start_seconds = time.monotonic() - started
            try:
                address = await asyncio.shield(self._address)
                forward = self.gateway.forward if self.gateway else None
                supervisor = Supervisor(
                    worker, self._lanes, address, self.responder_for, self.limits, forward
                )
                # A second lane keeps the next task ready, so that the worker never waits. But its
                # address could hide a leak between trials, or outrun a live target's stop.
                if worker.in_turn and not (self.limits.one_worker or self.live_lanes):
                    lanes += 1
                await supervisor.work(queue.trials, lanes, finished)
            finally:
                await worker.close()
        finally:
            queue.workers -= 1

    async def _port(self) -> int:
        return int((await asyncio.shield(self._address)).rpartition(":")[2])

    def _fail(self, queue: _Queue, cause: str) -> None:
        while queue.trials:
            self._seen.put_nowait((queue.trials.popleft(), Evidence(error=cause)))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_the_project(evidence: Evidence) -> Evidence:
    """The evidence, made `unsupported` where the project lacks a provider's package."""
    raised = evidence.exception
    if raised is None or "ImportError" not in raised.causes or evidence.exchanges or evidence.hops:
        return evidence
    why = f"the project's environment lacks a package: {raised.message}"
    return Evidence(unsupported=why, lacks_package=True)
