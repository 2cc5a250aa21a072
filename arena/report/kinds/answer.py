"""Reports on `kind = "answer"`: the scorecard, and under it what each entry did with each case."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from arena.analysis.tally import tally_by_target
from arena.judge.traffic import Traffic
from arena.model import Arena, Entry, Evidence, Trial
from arena.report.caveats import caveats
from arena.report.document import (
    Cell,
    CodeBlock,
    Document,
    Folded,
    Heading,
    Items,
    Paragraph,
    Table,
    Tone,
    capital,
)
from arena.report.glance import Glance, GlanceLines, clipped, ending, replies, warnings
from arena.report.paths import short_paths
from arena.report.scorecard import best_first, line_by_line, scorecard
from arena.report.targets import about_target
from arena.report.vocabulary import HARMS, STATES
from arena.report.words import happened, named_with_id, titled
from arena.results import AnswerRow, target_of
from arena.store.reader import Run

FEW_CASES = 4  # up to so many, every result is in the open

_Result = tuple[int, Cell]  # its place, worst first, and its words
_Results = dict[str, dict[_Result, Counter[str]]]  # by entry: the cases that had each result


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    slot = arena.cases[0].slot
    results: dict[str, _Results] = defaultdict(lambda: defaultdict(lambda: defaultdict(Counter)))

    def rows() -> Iterator[AnswerRow]:
        for row in run.answer_rows(arena.id):
            results[target_of(row)][row["entry"]][_result(row)][row["case"]] += 1
            yield row

    targets = {target.name: target for target in run.targets}
    document: Document = []
    # A target with few entries has only those that do not speak the usual dialect.
    for name, tallies in sorted(tally_by_target(rows()).items(), key=lambda i: (-len(i[1]), i[0])):
        document += [
            Heading(titled(arena)),
            Paragraph(about_target(targets[name], run.header["date"])),
            *scorecard(tallies, run.entries, slot, is_scripted=targets[name].is_scripted),
            *caveats(run, tallies),
        ]
        if not brief and (entries := best_first(tallies, run.entries, slot)):
            document += _case_by_case(arena, entries, results[name])
    return document


def compact_summary(run: Run, arena: Arena) -> Document:
    """The summary with a line for each entry."""
    targets = {target.name: target for target in run.targets}
    by_target = tally_by_target(run.answer_rows(arena.id))
    document: Document = []
    for name, tallies in sorted(by_target.items(), key=lambda i: (-len(i[1]), i[0])):
        document += [
            Heading(titled(arena)),
            Paragraph(about_target(targets[name], run.header["date"])),
            *line_by_line(tallies, run.entries, arena.cases[0].slot),
            *caveats(run, tallies),
        ]
    return document


def charts(run: Run, arena: Arena) -> Document:
    return []


def _result(row: AnswerRow) -> _Result:
    return list(STATES).index(row["state"]), Cell(happened(row), STATES[row["state"]].tone)


def _case_by_case(arena: Arena, entries: Sequence[Entry], results: _Results) -> Document:
    every = list(_lists(arena, entries, results))
    ran = {case for own in results.values() for cases in own.values() for case in cases}
    if len(ran) <= FEW_CASES:
        return [Heading("Case by case"), *every]
    # A control checks nothing, so its list would be that of the faults.
    typed = [e for e in entries if not e.is_control or arena.cases[0].slot == "tool"]
    wrong = list(_lists(arena, typed or entries, results, tones=("bad", "warn")))
    opening: Document = [Heading("The cases that went wrong"), *wrong] if wrong else []
    return [*opening, Folded("the result of every case", every)]


def _lists(
    arena: Arena, entries: Sequence[Entry], results: _Results, tones: Sequence[Tone] = ()
) -> Iterator[Items]:
    """A list for each entry, of what it did in which cases. `tones` chooses among those."""
    order = {case.id: number for number, case in enumerate(arena.cases)}
    for entry in entries:
        own, lines = results[entry.id], []
        repeats = sum(own.values(), Counter[str]())
        for result in sorted(own, key=lambda result: (result[0], result[1].text)):
            if not tones or result[1].tone in tones:
                cases = sorted(own[result], key=order.__getitem__)
                names = (_case(case, own[result][case], repeats[case]) for case in cases)
                lines.append((f"{result[1].text}: {', '.join(names)}", ""))
        if lines:
            yield Items(Cell(named_with_id(entry)), lines)


def _case(name: str, times: int, repeats: int) -> str:
    return name if times == repeats else f"{name} ({times} of {repeats} repeats)"


def glance(trial: Trial, row: AnswerRow, evidence: Evidence) -> Glance:
    _, result = _result(row)
    feedback = Traffic(trial, evidence).feedback() if row["feedback"] else None
    first, *later = replies(evidence) or [("", None)]
    facts: GlanceLines = [
        first,
        (
            "it told the model",
            feedback and (clipped(feedback[1]) or "nothing about what was wrong"),
        ),
        *later,
        *ending(evidence, trial.case.slot),
        ("what is wrong with it", _wrong(row)),
        *warnings(evidence, row["signal"] and short_paths(row["signal"])),
    ]
    return Paragraph(f"{capital(result.text)}.", result.tone), facts


def _wrong(row: AnswerRow) -> str | None:
    if not row["silent_failure"] or row["outcome"] == "returned_nothing":
        return None
    if row["score"]["valid"]:
        return "it fits the schema, but it is not what the model said or meant"
    return clipped("; ".join(row["score"]["problems"]))


def detail(trial: Trial, row: AnswerRow, evidence: Evidence) -> Document:
    score, is_tool = row["score"], trial.case.slot == "tool"
    feedback = Traffic(trial, evidence).feedback() if row["feedback"] else None
    verdict = {
        "harm": row["harm"] and HARMS[row["harm"]].word,
        "signal": row["signal"] and short_paths(row["signal"]),
        "silent failure": _yes(row["silent_failure"]),
        "false rejection": _yes(row["false_rejection"]),
        "valid, faithful": f"{_yes(score['valid'])}, {_yes(score['faithful'])}",
        "JSON found by": score["extraction"],
        "problems": "\n".join(score["problems"]),
        "caught by": row["caught_by"],
        "asked again": feedback and feedback[0].replace("_", " "),
        "tool defined as": is_tool and trial.entry.tools_in(trial.case),
        "settings": "\n".join(f"{name}: {why}" for name, why in trial.entry.settings.items()),
        "deprecated": trial.entry.deprecated,
        "not the framework's": row["owner"] != "framework" and f"the {row['owner']}'s",
    }
    document: Document = [Table(("verdict", ""), [(k, v) for k, v in verdict.items() if v])]
    if feedback and feedback[1]:
        document += [Heading("What the model was told"), CodeBlock(feedback[1])]
    if is_tool and row["value"] is not None:
        received = json.dumps(row["value"], ensure_ascii=False)
        document += [Heading("The tool's body ran with (defaults left out)"), CodeBlock(received)]
    return document


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
