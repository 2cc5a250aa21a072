"""Reports on `kind = "answer"`: the scorecard, and the entry × fault grid under it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from arena.analysis.kinds.answer import label
from arena.analysis.tally import tally_by_target
from arena.analysis.tiers import HARM_WORDS
from arena.judge.traffic import Traffic
from arena.model import Arena, Case, Evidence, Trial
from arena.report.caveats import caveats
from arena.report.document import Cell, Code, Document, Heading, Paragraph, Table, Tone
from arena.report.scorecard import scorecard
from arena.report.targets import about_provider
from arena.results import AnswerRow, State, target_of
from arena.store.reader import Run

_LEGEND = (
    "Each cell: outcome (calls). ! a silent failure. !s the same, but signalled in a warning, a "
    "log record or an error field. ? a false rejection. "
    "~ either, but lost in making a class from the schema."
)
_TOOL_LEGEND = (
    " The value is what the tool's body received. passed: it ran with the model's arguments. "
    "repaired: with others. reprompted: with a later call's. nothing: it never ran, "
    "which is silent unless the model was told why."
)

_BAD: tuple[State, ...] = ("error", "silent", "false_rejection")
Grid = dict[tuple[str, str], Counter[tuple[str, State]]]

_TONES: dict[State, Tone] = {
    **dict.fromkeys(_BAD, "bad"),
    "class": "warn",
    "runaway": "warn",
    "hung": "warn",
    "refused": "warn",
    "unsupported": "muted",
}


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    grids: dict[str, Grid] = defaultdict(lambda: defaultdict(Counter))
    providers: dict[str, str] = {}

    def rows() -> Iterator[AnswerRow]:
        for row in run.answer_rows(arena.id):
            providers[target := target_of(row)] = row["provider"]
            grids[target][row["entry"], row["case"]][_shown(row)] += 1
            yield row

    slot = arena.cases[0].slot
    document: Document = []
    for target, tallies in sorted(tally_by_target(rows()).items()):
        document += [
            Heading(f"{arena.id}: {arena.title}"),
            Paragraph(f"{target}. {about_provider(providers[target], run.header['date'])}"),
            *scorecard(tallies, run.entries, slot),
            *caveats(run, tallies),
        ]
        entries = [name for name in run.entries if name in tallies and tallies[name].trials]
        if entries and not brief:
            legend = _LEGEND + _TOOL_LEGEND if slot == "tool" else _LEGEND
            document.append(Paragraph(legend, "muted"))
            document += _grid(arena, entries, grids[target])
    return document


def charts(run: Run, arena: Arena) -> Document:
    return []


def _shown(row: AnswerRow) -> tuple[str, State]:
    return label(row), row["state"]


def detail(trial: Trial, row: AnswerRow, evidence: Evidence) -> Document:
    score, is_tool = row["score"], trial.case.slot == "tool"
    feedback = Traffic(trial, evidence).feedback() if row["feedback"] else None
    verdict = {
        "harm": row["harm"] and HARM_WORDS[row["harm"]].lower(),
        "signal": row["signal"],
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
        document += [Heading("What the model was told"), Code(feedback[1])]
    if is_tool and row["value"] is not None:
        received = json.dumps(row["value"], ensure_ascii=False)
        document += [Heading("The tool's body ran with (defaults left out)"), Code(received)]
    return document


def _grid(arena: Arena, entries: list[str], grid: Grid) -> Iterator[Table]:
    groups = defaultdict(list)
    for case in arena.cases:
        if any((entry, case.id) in grid for entry in entries):
            groups[case.group].append(case)
    for group, cases in groups.items():
        rows = [
            [Cell(e), *(_joined(grid.get((e, case.id), Counter())) for case in cases)]
            for e in entries
        ]
        yield Table([group or "entry", *map(_two_lines, cases)], rows)


def _joined(counts: Counter[tuple[str, State]]) -> Cell:
    """Repeats that differ are all shown."""
    if not counts:
        return Cell("", "muted")
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    if len(ordered) == 1:
        text, state = ordered[0][0]
        return Cell(text, _TONES.get(state, "plain"))
    tone: Tone = "bad" if any(state in _BAD for _, state in counts) else "warn"
    return Cell("\n".join(f"{count}× {text}" for (text, _), count in ordered), tone)


def _two_lines(case: Case) -> str:
    """The fault, and under it the rest of an id that starts with it."""
    script = case.id.removeprefix(f"{case.fault}_")
    return case.id if script == case.id else f"{case.fault}\n{script}"


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
