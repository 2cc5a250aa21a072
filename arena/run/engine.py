"""Carries a plan out: runs each trial, judges it, and stores it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from arena import runtimes
from arena.cache import Cache
from arena.errors import bad_input
from arena.model import Adapter, Arena, Evidence, Trial
from arena.run import selection
from arena.run.fingerprint import Fingerprints
from arena.run.header import header_of
from arena.run.options import LiveOptions, Observer, RunOptions
from arena.run.plan import Plan, chosen_trials, make_plan
from arena.run.pool import Pool
from arena.run.trial_cache import TrialCache
from arena.runtimes.environment import Environment, InstallError
from arena.server.recorder import Responder
from arena.server.responders import responder_for
from arena.store.header import StoredEnvironment
from arena.store.reader import Run
from arena.store.writer import Writer, new_folder, writing

if TYPE_CHECKING:
    from arena.run.gateway import GatewayProcess
    from arena.server.proxy import Proxy

Round = Callable[[Sequence[Trial], Run], Sequence[Trial]]  # picks trials, given the run so far


def _all(trials: Sequence[Trial], _: Run) -> Sequence[Trial]:
    return trials


def run(
    sources: Sequence[str | Path | Arena],
    options: RunOptions | None = None,
    observer: Observer | None = None,
    rounds: Sequence[Round] = (_all,),
) -> Run:
    options, observer = options or RunOptions(), observer or Observer()
    return carry_out(make_plan(sources, options, observer), options, observer, rounds)


def carry_out(
    planned: Plan, options: RunOptions, observer: Observer, rounds: Sequence[Round] = (_all,)
) -> Run:
    trials = chosen_trials(planned, options.selection)
    proxy = _proxy(planned, options.live, observer)
    output = options.output
    if output.resume and not output.out:
        raise bad_input("--resume does not know which run", "name its folder with --out.")
    folder = Path(output.out) if output.out else new_folder()
    header = header_of(planned, options, len(trials))
    with (
        writing(folder, header, planned.arenas, resume=output.resume) as writer,
        Cache(reads=output.use_cache) if output.report else nullcontext() as cache,
        _gateway(planned, options.environments.overrides) as gateway,
    ):
        total = 0
        for choose in rounds:
            chosen = choose(trials, Run(folder))
            writer.expect(total := total + len(chosen))
            missing = [trial for trial in chosen if trial.key not in writer.done]
            if missing:
                _execute(
                    missing, planned.adapters, options, writer, observer, proxy, cache, gateway
                )
    return Run(folder)


def _proxy(planned: Plan, options: LiveOptions, observer: Observer) -> "Proxy | None":
    if not (live := [target for target in planned.targets if target.is_live]):
        return None
    from arena.server.proxy import Proxy

    return Proxy(
        live,
        max_calls=options.max_calls,
        retries=options.retries,
        timeout=options.request_timeout,
        notice=observer.notice,
    )


def _gateway(
    planned: Plan, overrides: Sequence[str]
) -> "AbstractContextManager[GatewayProcess | None]":
    if not planned.gateway:
        return nullcontext()
    from arena.run.gateway import GatewayProcess

    return GatewayProcess(planned.gateway, planned.targets, overrides)


def _responder(trial: Trial, proxy: "Proxy | None") -> Responder:
    live = proxy.responder_for(trial) if proxy and trial.target.is_live else None
    return responder_for(trial, live)


def _execute(
    trials: Sequence[Trial],
    adapters: Mapping[str, Adapter],
    options: RunOptions,
    writer: Writer,
    observer: Observer,
    proxy: "Proxy | None",
    cache: Cache | None,
    gateway: "GatewayProcess | None",
) -> None:
    limits, environments = options.limits, options.environments
    fingerprints = Fingerprints(adapters, (float(limits.timeout), limits.max_memory))
    cached = TrialCache(cache, fingerprints, environments)

    def on_environment(adapter: Adapter, built: Environment | InstallError) -> None:
        if isinstance(built, Environment):
            facts: StoredEnvironment = {"runtime": built.runtime, "packages": built.packages}
            if built.caveat:
                facts["caveat"] = built.caveat
                observer.notice(built.caveat)
            writer.record_environment(adapter.id, facts)
            fingerprints.add_environment(adapter.id, facts)
            cached.add_environment(adapter, built)
        observer.installed(adapter.id, str(built) if isinstance(built, InstallError) else None)

    def on_evidence(trial: Trial, evidence: Evidence) -> None:
        if (row := cached.row(trial)) is None:
            from arena.judge import judge

            row = judge(trial, evidence, fingerprints.of(trial))
            cached.keep(trial, row, evidence)
        writer.append(row, evidence)
        observer.finished(row)

    needed = dict.fromkeys(t.entry.adapter for t in trials if not selection.why_unsupported(t))
    downloads = [name for name in needed if runtimes.needs_download(adapters[name], environments)]
    gateway = gateway if needed else None
    if gateway and runtimes.needs_download(gateway.adapter, gateway.environments):
        downloads.append(gateway.adapter.id)
    observer.started(writer.folder, len(trials), downloads)
    if gateway:
        on_environment(gateway.adapter, gateway.install())
    pool = Pool(
        adapters,
        environments,
        limits,
        lambda trial: _responder(trial, proxy),
        on_environment,
        on_evidence,
        cached.evidence,
        gateway,
        live_lanes=min(options.live.concurrency, len(trials)) if proxy else None,
    )

    async def run_all() -> None:
        try:
            await pool.run(trials)
        finally:
            if proxy:
                await proxy.close()

    asyncio.run(run_all())
