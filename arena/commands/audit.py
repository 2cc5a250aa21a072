"""`arena audit`: learn what an application asks for, then run it again for each bad reply."""

import asyncio
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from arena.commands import audit_stops
from arena.commands.audit_learning import Learned, answered_at, learn_from_tests, scenarios_of
from arena.errors import bad_input, suggest
from arena.escaping import for_shell
from arena.generate.places import ALWAYS, SCHEMA, Place, Places
from arena.judge import judge
from arena.judge.audit import outside
from arena.load.sources.json_text import json_or_file
from arena.model import CALL_CAP, Arena, Case, Entry, Evidence, Trial
from arena.processes.confinement import why_unconfined
from arena.run.application import (
    Application,
    Session,
    run_attached,
)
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
    project_examples: Sequence[str] = ()  # of its settings, for want of those
    faults: Sequence[str] = ()  # globs
    limit: int = 24  # runs with a fault, for each place
    jobs: int = 1
    out: str | Path | None = None
    command_line: str = ""


def audit(app: Application, options: AuditOptions, say: Say = lambda text: None) -> Run:
    _check(app, options)
    if options.out and (Path(options.out).is_file() or any(Path(options.out).glob("[!.]*"))):
        raise bad_input("is not empty", "give --out a new folder.", file=options.out)
    return asyncio.run(_audit(app, options, _places(options), say))


def replay(app: Application, options: AuditOptions, case_id: str, say: Say) -> int:
    """Runs the command once with this fault, and returns its exit status."""
    _check(app, options)
    places = _places(options)
    if app.server or app.is_pytest:
        session, status = asyncio.run(_replay_in_a_resident(app, places, case_id, say))
    else:
        session, status = asyncio.run(run_attached(app, places, case_id))
    if not session.exchanges:
        raise audit_stops.no_request(session, Evidence(status=status))
    if not session.model.served_the_fault:
        known = [case.id for place in answered_at(places, session.places) for case in place.cases]
        raise bad_input(f'the fault "{case_id}" was never served', suggest(case_id, known))
    return status


async def _replay_in_a_resident(
    app: Application, places: Places, case_id: str, say: Say
) -> tuple[Session, int]:
    async with scenarios_of(app, places) as (scenarios, _):
        scenario, prefix = scenarios[0], ""
        if app.is_pytest:
            learned = {each.prefix: each for each in await learn_from_tests(scenarios, places, say)}
            if (prefix := f"{case_id.partition('/')[0]}/") not in learned:
                raise bad_input(f'"{case_id}" names no test that asks', suggest(prefix, learned))
            scenario = learned[prefix].scenario
        ran = await scenario.run(places, case_id.removeprefix(prefix), {})
    for name, text in ran.whole.outputs.items():
        if text.strip():
            say(f"{name}:\n{textwrap.indent(text.rstrip(), '  ')}")
    return ran.session, ran.whole.status


async def _audit(app: Application, options: AuditOptions, places: Places, say: Say) -> Run:
    say(
        f"{'Each test' if app.is_pytest else 'The command'} runs twice with valid replies, and "
        f"then at most {options.limit} times for each place where it asks for structured output."
    )
    if why := why_unconfined(files=False):
        say(f"A client that ignores the proxy variables is not stopped on this system: {why}.")
    async with scenarios_of(app, places) as (scenarios, resident):
        if app.is_pytest:
            learned = await learn_from_tests(scenarios, places, say)
        else:
            learned = [Learned(scenarios[0], await scenarios[0].run(places, None, {}), "")]
        valid = [each.valid for each in learned]
        audit_stops.check_valid_runs(app, valid, places, has_examples=bool(options.examples))
        learned = [await each.with_a_second_answer(places) for each in learned]
        folder = await _try_faults(app, options, places, learned, say)
    if resident and resident.starts > 1:
        what = "The service" if app.server else "pytest"
        say(f"{what} was started {resident.starts} times: it died, hung or answered from a cache.")
    return Run(folder)


async def _try_faults(
    app: Application, options: AuditOptions, places: Places, learned: Sequence[Learned], say: Say
) -> Path:
    """Runs and stores the trials, and returns their folder."""
    cases = [(each, *own) for each in learned for own in each.cases(places, options.limit)]
    command, server = (
        secrets_of().out_of_setting(for_shell(*c)) for c in (app.command, app.server)
    )
    title = f"Audit of {'the tests' if app.is_pytest else server or command}"
    arena = Arena(ARENA, "audit", title, tuple(case for *_, case in cases), {})
    entry = Entry(ENTRY, ENTRY, "your application", command, command, takes="schema")
    globs = _globs(options.faults, arena.cases)
    trials = [
        (each, Trial(arena, case, entry, place.target))
        for each, place, case in cases
        if not globs or any(fnmatchcase(case.id, glob) for glob in globs)
    ]
    faulty = [(each, trial) for each, trial in trials if trial.case.turns]
    answered = answered_at(places, [name for each in learned for name in each.valid.session.places])
    say(_announcement(answered, len(faulty), options, learned[0].valid.whole.seconds))
    folder = Path(options.out) if options.out else new_folder()
    header = header_of_audit(arena, entry, [t for _, t in trials], options.command_line, globs)
    with writing(folder, header, [arena]) as writer:
        for each, trial in trials:
            if not trial.case.turns:
                _store(writer, trial, each.valid.carrying(trial.case.details["subject"]))
        faults = _Faults(places, writer, say)
        await faults.run(faulty, options.jobs)
    runs = faults.runs + 2 * len(learned)
    say(f"{'The tests' if app.is_pytest else 'The command'} ran {runs} times.")
    return folder


@dataclass
class _Faults:
    """Runs the application again for each fault, and stores the trials."""

    places: Places
    writer: Writer
    say: Say
    runs: int = 0
    hung_at: dict[str, str] = field(default_factory=dict)  # by place, a lasting fault's case

    async def run(self, trials: Sequence[tuple[Learned, Trial]], jobs: int) -> None:
        by_fault: dict[str, tuple[Learned, list[Trial]]] = {}
        for learned, trial in trials:
            by_fault.setdefault(trial.case.fault, (learned, []))[1].append(trial)
        waiting = iter(by_fault.values())

        async def work() -> None:
            for learned, alike in waiting:
                await self._run_fault(learned, alike)

        await asyncio.gather(*(work() for _ in range(jobs)))

    async def _run_fault(self, learned: Learned, trials: Sequence[Trial]) -> None:
        """Runs a fault's cases. If the application asked only once, one run serves for them all."""
        seen = None
        for trial in trials:
            case = trial.case
            if seen is None:
                seen = await self._run(learned, case)
            elif outside(seen)["answers"] > 1:
                seen = await self._run_for_ever(learned, case)
            _store(self.writer, trial, seen)

    async def _run_for_ever(self, learned: Learned, case: Case) -> Evidence:
        """Runs a lasting fault, unless one at its place has used up the time between retries."""
        if earlier := self.hung_at.get(case.group):
            return Evidence(hung=f"it was not run, since {earlier} ran out of time asking again")
        seen = await self._run(learned, case)
        if seen.hung and seen.usual and outside(seen)["answers"] > seen.usual["answers"]:
            self.hung_at[case.group] = case.id
        return seen

    async def _run(self, learned: Learned, case: Case) -> Evidence:
        if why := audit_stops.why_no_yardstick(learned.valid.whole):
            return Evidence(unsupported=f"with valid replies, {why}")
        place = case.details["subject"]
        usual = learned.usual(place)
        caps = {place: CALL_CAP * usual["answers"]}
        ran = await learned.scenario.run(self.places, case.id.removeprefix(learned.prefix), caps)
        self.runs += 1
        self.say(f"  {case.id}")
        return replace(ran.seen_at(place), usual=usual)


def _places(options: AuditOptions) -> Places:
    examples = options.examples or options.project_examples
    return Places([json_or_file(text, "--example") for text in examples])


def _store(writer: Writer, trial: Trial, seen: Evidence) -> None:
    writer.append(judge(trial, seen), seen)


def _globs(wanted: Sequence[str], cases: Sequence[Case]) -> list[str]:
    """The globs of the cases that `--fault` names. A name may leave out the fault's place."""
    ids = [case.id for case in cases if case.turns]
    globs = []
    for name in wanted:
        spellings = [f"{a}{name}{z}" for a in ("", "*:", "*/") for z in ("", ALWAYS)]
        if not (own := [g for g in spellings if any(fnmatchcase(each, g) for each in ids)]):
            raise bad_input(f'--fault "{name}" matches no fault', suggest(name, ids))
        globs += own
    return [*globs, f"*:{SCHEMA}"] if globs else []


def _announcement(places: Sequence[Place], runs: int, options: AuditOptions, seconds: float) -> str:
    names = ", ".join(place.name for place in places) or "nothing"
    text = f"It asks for {names}. It will run at most {runs} more times, "
    text += "one at a time" if options.jobs == 1 else f"{options.jobs} at a time"
    text += f". The first run took {seconds:.1f} s."
    most = max((len(place.cases) for place in places), default=0)
    return f"{text} --limit {most} would try every fault." if most > options.limit else text


def _check(app: Application, options: AuditOptions) -> None:
    """Raises `InputError` for bad options, before the command runs at all."""
    if app.watch and options.jobs > 1:
        what = "--watch cannot tell which of several runs wrote a file"
        raise bad_input(what, "leave out --jobs.")
    if (app.server or app.is_pytest) and options.jobs > 1:
        raise bad_input("one process takes one fault at a time", "leave out --jobs.")
    if app.stdin and not Path(app.stdin).is_file():
        raise bad_input("is not a file", "give --stdin a file.", file=app.stdin)
