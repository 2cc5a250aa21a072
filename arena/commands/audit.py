"""`arena audit`: learn what an application asks for, then run it again for each bad reply."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from arena.commands import audit_stops
from arena.errors import bad_input, suggest
from arena.escaping import for_shell
from arena.generate.places import SCHEMA, Place, Places
from arena.judge import judge
from arena.judge.audit import outside
from arena.load.sources.json_text import json_or_file
from arena.model import CALL_CAP, Arena, Case, Entry, Evidence, Trial
from arena.processes.confinement import why_unconfined
from arena.run.application import Application, Ran, run_attached, run_once
from arena.run.header import header_of_audit
from arena.server.guard import secrets_of
from arena.store.reader import Run
from arena.store.writer import Writer, new_folder, writing

ARENA, ENTRY = "audit", "app"

Say = Callable[[str], None]


@dataclass(frozen=True)
class AuditOptions:
    """The flags of `arena audit` that do not describe the application."""

    examples: Sequence[str] = ()  # JSON, or the name of a file that holds it
    faults: Sequence[str] = ()  # globs
    limit: int = 24  # runs with a fault, for each place
    jobs: int = 1
    out: str | Path | None = None
    command_line: str = ""


def audit(app: Application, options: AuditOptions, say: Say = lambda text: None) -> Run:
    _check(app, options)
    if options.out and (Path(options.out).is_file() or any(Path(options.out).glob("[!.]*"))):
        raise bad_input("is not empty", "give --out a new folder.", file=options.out)
    places = Places([json_or_file(text, "--example") for text in options.examples])
    return asyncio.run(_audit(app, options, places, say))


def replay(app: Application, options: AuditOptions, case_id: str) -> int:
    """Runs the command once, in the user's terminal, and returns its exit status."""
    _check(app, options)
    places = Places([json_or_file(text, "--example") for text in options.examples])
    session, status = asyncio.run(run_attached(app, places, case_id))
    if not session.exchanges:
        raise audit_stops.no_request(session, Evidence(status=status))
    if not session.model.served_the_fault:
        known = [case.id for place in _answered(places, session.places) for case in place.cases]
        raise bad_input(f'the fault "{case_id}" was never served', suggest(case_id, known))
    return status


async def _audit(app: Application, options: AuditOptions, places: Places, say: Say) -> Run:
    say(
        f"The command runs once with valid replies, and then at most {options.limit} times for "
        "each place where it asks for structured output."
    )
    if why := why_unconfined(files=False):
        say(f"A client that ignores the proxy variables is not stopped on this system: {why}.")
    valid = await run_once(app, places)
    audit_stops.check_valid_run(app, valid, places)
    sent, answered = list(places), _answered(places, valid.session.places)
    cases = [(place, place.schema_case) for place in sent]
    cases += [(place, case) for place in answered for case in place.cases[: options.limit]]
    command = secrets_of().out_of_setting(for_shell(*app.command))
    arena = Arena(ARENA, "audit", f"Audit of {command}", tuple(case for _, case in cases), {})
    entry = Entry(ENTRY, ENTRY, "your application", command, command, takes="schema")
    globs = _globs(options.faults, arena.cases)
    trials = [
        Trial(arena, case, entry, place.target)
        for place, case in cases
        if not globs or any(fnmatchcase(case.id, glob) for glob in globs)
    ]
    faulty = [trial for trial in trials if trial.case.turns]
    say(_announcement(answered, faulty, options, valid.whole.seconds))
    folder = Path(options.out) if options.out else new_folder()
    header = header_of_audit(arena, entry, trials, options.command_line, globs)
    with writing(folder, header, [arena]) as writer:
        for trial in (trial for trial in trials if not trial.case.turns):
            _store(writer, trial, valid.carrying(trial.case.group))
        await _Faults(app, places, valid, writer, say).run(faulty, options.jobs)
    return Run(folder)


@dataclass
class _Faults:
    """Runs the application again for each fault, and stores the trials."""

    app: Application
    places: Places
    valid: Ran
    writer: Writer
    say: Say
    runs: int = 1

    async def run(self, trials: Sequence[Trial], jobs: int) -> None:
        by_fault: dict[str, list[Trial]] = {}
        for trial in trials:
            by_fault.setdefault(trial.case.fault, []).append(trial)
        waiting = iter(by_fault.values())

        async def work() -> None:
            for alike in waiting:
                await self._run_fault(alike)

        await asyncio.gather(*(work() for _ in range(jobs)))
        self.say(f"The command ran {self.runs} times.")

    async def _run_fault(self, trials: Sequence[Trial]) -> None:
        """Runs a fault's cases. If the application asked only once, one run serves for them all."""
        seen = None
        for trial in trials:
            if seen is None or outside(seen)["answers"] > 1:
                seen = await self._run(trial.case)
            _store(self.writer, trial, seen)

    async def _run(self, case: Case) -> Evidence:
        place = case.group
        usual = outside(self.valid.seen_at(place))
        caps = {place: CALL_CAP * usual["answers"]}
        ran = await run_once(self.app, self.places, case.id, caps)
        self.runs += 1
        self.say(f"  {case.id}")
        return replace(ran.seen_at(place), usual=usual)


def _store(writer: Writer, trial: Trial, seen: Evidence) -> None:
    writer.append(judge(trial, seen), seen)


def _answered(places: Places, names: Sequence[str]) -> list[Place]:
    return [place for place in places if place.name in names]


def _globs(wanted: Sequence[str], cases: Sequence[Case]) -> list[str]:
    """The globs of the cases that `--fault` names. A name may leave out the fault's place."""
    ids = [case.id for case in cases if case.turns]
    globs = []
    for name in wanted:
        spellings = [name, f"{name}:always", f"*:{name}", f"*:{name}:always"]
        if not (own := [g for g in spellings if any(fnmatchcase(each, g) for each in ids)]):
            raise bad_input(f'--fault "{name}" matches no fault', suggest(name, ids))
        globs += own
    return [*globs, f"*:{SCHEMA}"] if globs else []


def _announcement(
    places: Sequence[Place], trials: Sequence[Trial], options: AuditOptions, seconds: float
) -> str:
    names = ", ".join(place.name for place in places) or "nothing"
    text = f"It asks for {names}. It will run at most {len(trials)} more times, "
    text += "one at a time" if options.jobs == 1 else f"{options.jobs} at a time"
    text += f". The first run took {seconds:.1f} s."
    most = max((len(place.cases) for place in places), default=0)
    return f"{text} --limit {most} would try every fault." if most > options.limit else text


def _check(app: Application, options: AuditOptions) -> None:
    """Raises `InputError` for bad options, before the command runs at all."""
    if app.watch and options.jobs > 1:
        what = "--watch cannot tell which of several runs wrote a file"
        raise bad_input(what, "leave out --jobs.")
    if app.stdin and not Path(app.stdin).is_file():
        raise bad_input("is not a file", "give --stdin a file.", file=app.stdin)
