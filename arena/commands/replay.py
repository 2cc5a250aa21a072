"""`arena replay`: a live run's replies, offline, through any entry."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arena import dialects
from arena.errors import bad_input
from arena.load.adapters import load_adapters
from arena.model import REPLAY, Evidence, Target, Trial, Turn
from arena.run import selection
from arena.run.engine import carry_out
from arena.run.options import Observer, RunOptions, TargetOptions
from arena.run.plan import Plan, plan_of
from arena.store.header import Origin
from arena.store.reader import Run
from arena.traffic.asker import Asker
from arena.traffic.replies import in_our_names, turn_of


def replay(
    source: str | Path, options: RunOptions | None = None, observer: Observer | None = None
) -> Run:
    """Runs each live trial's replies as a script, through the chosen entries."""
    options, observer = options or RunOptions(), observer or Observer()
    return carry_out(_plan(Run(source), options, observer), options, observer)


def _plan(stored: Run, options: RunOptions, observer: Observer) -> Plan:
    rows = sorted(stored.rows(), key=lambda row: row["key"])
    rows = [r for r in rows if stored.trial(r).target.is_live and r["outcome"] != "error"]
    if not rows:
        fix = "name a run that used a live provider, such as --provider compatible."
        raise bad_input("holds no live trial to replay", fix, file=stored.folder)
    if options.selection.cases:
        chosen = selection.matching("case", [row["case"] for row in rows], options.selection.cases)
        rows = [row for row in rows if row["case"] in chosen]
    adapters = load_adapters(options.selection.adapters)
    entries = selection.select_entries(adapters, options.selection.entries)
    others = selection.select_dialects(options.targets.dialects)
    trials: list[Trial] = []
    for row in rows:
        live = stored.trial(row)
        case = replace(live.case, turns=_script(live, stored.evidence(row)), intended=None)
        trials += [
            Trial(live.arena, case, entry, _target(live, dialect, options.targets), live.repeat)
            for dialect in others or [live.target.dialect]
            for entry in entries
        ]
    arenas = list({trial.arena.id: trial.arena for trial in trials}.values())
    origin: Origin = {"replayed": stored.folder.as_posix(), "recorded": stored.header["date"]}
    return replace(plan_of(arenas, adapters, trials, options, observer), origin=origin)


def _target(live: Trial, dialect: str, options: TargetOptions) -> Target:
    was = live.target
    dialect_was = was.dialect if options.dialects else ""
    origin = (was.responder, dialect_was, was.variant, "streamed" if was.stream else "")
    variant = f"from {' '.join(filter(None, origin))} via {live.entry.id}"
    return Target(REPLAY, dialect, was.model, options.stream, variant=variant)


def _script(live: Trial, evidence: Evidence) -> tuple[Turn, ...]:
    """The model's replies as turns. There are none if it gave no answer."""
    turns = list(_turns(live, evidence))
    if live.case.single_reply and live.case.slot == "tool":
        return tuple(turns[:1])
    turns = [turn for turn in turns if turn.answer is not None or turn.calls]
    while turns and turns[-1].answer is None:
        turns.pop()
    return tuple(turns)


def _turns(live: Trial, evidence: Evidence) -> Iterator[Turn]:
    dialect, case = dialects.BY_NAME[live.target.dialect], live.case
    asker = Asker.of(case, live.entry)
    for exchange in evidence.exchanges:
        if exchange.status == 200 and not (exchange.local or exchange.retry):
            request = dialect.read_request(exchange.path, exchange.request)
            reply = dialect.read_reply(exchange.reply)
            if case.single_reply and case.slot == "tool":
                yield Turn(
                    reply.text, in_our_names(reply.calls, request, asker), finish=reply.finish
                )
            else:
                yield turn_of(reply, request, asker)
