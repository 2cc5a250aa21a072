"""One cell's evidence: what happened, in a screen, and then all that was recorded."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from arena.bodies import for_display
from arena.engines.measured import EngineResult
from arena.model import Evidence, Exchange, Note, Trial
from arena.report import engines, forbidden, kinds
from arena.report.document import Block, CodeBlock, Document, Heading, Paragraph, Table
from arena.report.explained import explain
from arena.report.glance import clipped
from arena.report.paths import short_paths, with_short_paths
from arena.report.rerun import command_for
from arena.report.targets import about_target
from arena.report.vocabulary import STATES
from arena.report.words import asks_by, named_with_id
from arena.results import Row, WireRow, flaws_of, mechanism_of, place_of
from arena.store.reader import Run

EXCHANGES_SHOWN = 3
REPLY_LEFT_OUT = (
    "By its published rules, the provider refuses this. The simulated one answered, so that every "
    "request could be read, and its replies are left out here."
)
_THE_REST = "--full adds each request and reply, the traceback, every verdict and the packages."


def at_a_glance(run: Run, row: Row) -> Document:
    again = CodeBlock(command_for(run, run.trial(row)))
    return [*verdict(run, row), Paragraph(f"{_THE_REST} To run it again:", "muted"), again]


def verdict(run: Run, row: Row) -> Document:
    """What happened in a trial, in a few lines."""
    evidence = with_short_paths(run.evidence(row))
    return _opening(run, row, evidence, forbidden.marks(run.trial(row), row, evidence))


def show(run: Run, row: Row, *, full: bool = False, portable: bool = False) -> Document:
    """All the evidence of a trial. `full` keeps the middle of a long one too."""
    trial, evidence = run.trial(row), with_short_paths(run.evidence(row))
    by_rule, marks = is_refused_by_rule(row), forbidden.marks(trial, row, evidence)
    facts = {
        "outcome": "refused by the provider's rules" if by_rule else row["outcome"],
        "reason": short_paths(refusal(row) or row["reason"] or ""),
        "transport retries": str(row["transport_retries"] or ""),
        "mechanism": mechanism_of(row),
    }
    return [
        *_opening(run, row, evidence, marks),
        Heading("In detail"),
        Table(("trial", ""), [(name, text) for name, text in facts.items() if text]),
        *kinds.detail(trial, row, evidence),
        *_hops(evidence, full=full, with_replies=not by_rule),
        *_exchanges(evidence.exchanges, marks, full=full, with_replies=not by_rule),
        *([Paragraph(REPLY_LEFT_OUT, "muted")] if by_rule else _result(evidence, marks)),
        *_again(run, trial, command_for(run, trial, portable=portable)),
    ]


def show_in_engine(
    run: Run, row: WireRow, engine: str, measured: Sequence[EngineResult]
) -> Document:
    """The evidence of a trial, with this engine in the place of the provider and its rules."""
    trial, evidence = run.trial(row), with_short_paths(run.evidence(row))
    # An engine gives no reply. The scripted ones matter only if they are why no answer came.
    with_replies = engines.explain_with_engine(row, measured).term == STATES["unanswered"]
    marks = forbidden.marks(trial, row, evidence)
    return [
        *engines.verdict(run, row, engine, measured),
        Heading("In detail"),
        *kinds.detail(trial, engines.without_the_provider(row), evidence),
        *_exchanges(evidence.exchanges, marks, full=False, with_replies=with_replies),
        *(_result(evidence, marks) if with_replies else ()),
        *_again(run, trial, command_for(run, trial, portable=True, engine=engine)),
    ]


def _again(run: Run, trial: Trial, command: str) -> Iterator[Block]:
    yield from (Heading("To run it again"), CodeBlock(command))
    if packages := ", ".join(f"{n}=={v}" for n, v in run.packages(trial.entry.id).items()):
        yield Paragraph(f"Packages: {packages}", "muted")


def _opening(run: Run, row: Row, evidence: Evidence, marks: list[str]) -> Document:
    trial = run.trial(row)
    result, own = kinds.glance(trial, row, evidence)
    if aside := explain(row).aside:
        result = replace(result, text=f"{result.text.removesuffix('.')}, {aside}.")
    is_explained = row["outcome"] in ("raised", "runaway") or is_refused_by_rule(row)
    case = f"{trial.case.id} of {trial.arena.id}"
    facts = [
        ("the case", f"{trial.case.title} ({case})" if trial.case.title else case),
        ("asked by", asks_by(row["mechanism"], row["strict"])),
        ("gateway", _passage(run, row)),
        *own,
        ("why", None if is_explained else clipped(short_paths(row["reason"] or ""))),
        ("model calls", str(row["calls"])),
        ("version", run.version(trial.entry.id)),
    ]
    return [
        Heading(named_with_id(trial.entry)),
        result,
        Table(("what happened", ""), [(name, text) for name, text in facts if text]),
        *([] if is_refused_by_rule(row) else _caution(marks)),
        *(Paragraph(f"Intended: {n.text} {n.link}") for n in notes(trial)),
        Paragraph(about_target(trial.target, run.header["date"]), "muted"),
    ]


def _caution(marks: list[str]) -> Document:
    sentence = forbidden.about_the_ending(marks)
    return [Paragraph(sentence, "warn")] if sentence else []


def notes(trial: Trial) -> list[Note]:
    """What the framework documents and intends, for this cell."""
    arena, case = trial.arena.id, trial.case
    names = (case.id, f"{arena}/{case.id}", f"{arena}/{case.group}")
    return [
        note
        for note in trial.entry.notes
        if any(fnmatchcase(name, glob) for glob in note.cases for name in names)
    ]


def refusal(row: Row) -> str | None:
    """Why the provider refuses this trial's request, if it does."""
    by_rule = [found for found in flaws_of(row) if found["verdict"] == "rejected"]
    if by_rule:
        return "\n".join(f"{place_of(found)}: {found['message']}" for found in by_rule)
    return row["reason"] if row["outcome"] == "provider_rejected" else None


def is_refused_by_rule(row: Row) -> bool:
    """Whether the rules refuse a request that the simulated provider answered all the same."""
    return row["outcome"] != "provider_rejected" and refusal(row) is not None


def _passage(run: Run, row: Row) -> str | None:
    if not (passage := row.get("gateway")):
        return None
    asked = passage["mechanism"] and f"It was asked by {passage['mechanism']}"
    asked = f"{asked}, strict" if passage["strict"] else asked
    change = passage["change"] and f"It {passage['change']}"
    return ". ".join(filter(None, (run.gateway(), asked, change)))


def _hops(evidence: Evidence, *, full: bool, with_replies: bool) -> Iterator[Block]:
    if evidence.hops:
        yield Heading("Between the framework and the gateway")
        first = tuple(hop.exchange for hop in evidence.hops)
        yield from _exchanges(first, [""] * len(first), full=full, with_replies=with_replies)
    if evidence.hops and evidence.exchanges:
        yield Heading("Between the gateway and the provider")


def _exchanges(
    exchanges: tuple[Exchange, ...], marks: Sequence[str], *, full: bool, with_replies: bool
) -> Iterator[Block]:
    hidden = range(0) if full else range(EXCHANGES_SHOWN, len(exchanges) - 1)
    for index, exchange in enumerate(exchanges):
        if index not in hidden:
            yield Heading(f"Request {index + 1}: POST {exchange.path}")
            yield CodeBlock(_pretty(for_display(exchange.request)))
            if with_replies:
                source = ", from the harness and not the model" if exchange.local else ""
                source += f" ({marks[index]})" if marks[index] else ""
                yield Heading(f"Reply {index + 1}: {exchange.status or 'none came whole'}{source}")
                yield CodeBlock(_pretty(for_display(exchange.reply)))
        elif index == hidden[0]:
            yield Paragraph(
                f"… {len(hidden)} more exchanges. `arena show --full` has them.", "muted"
            )


def _result(evidence: Evidence, marks: list[str]) -> Iterator[Block]:
    yield from _caution(marks)
    raised = evidence.exception
    parts = {
        "Tools that ran": "\n".join(f"{r.tool}({r.arguments})" for r in evidence.tool_runs),
        "The caller got": evidence.value and _pretty(evidence.value),
        "Exception": raised and (raised.traceback or f"{raised.name}: {raised.message}"),
        "Warnings": "\n".join(evidence.warnings),
        "Connections that were blocked": "\n".join(evidence.blocked),
    }
    for title, text in parts.items():
        if text:
            yield from (Heading(title), CodeBlock(text.rstrip()))


def _pretty(body: str) -> str:
    try:
        return json.dumps(json.loads(body), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return body.rstrip()
