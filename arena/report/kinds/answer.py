"""Reports on `kind = "answer"`: the scorecard, and the entry × fault grid under it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from arena.judge.harm import with_harm
from arena.judge.traffic import Traffic
from arena.model import Arena, Case, Evidence, Json, Row, Trial
from arena.report.caveats import caveats
from arena.report.document import Cell, Code, Document, Heading, Paragraph, Table, Tone
from arena.report.scorecard import scorecard
from arena.report.tally import tally_by_target
from arena.report.targets import about_provider, target_of
from arena.report.tiers import HARM_WORDS
from arena.store.reader import Run

_SHORT = {"passed_through": "passed", "returned_nothing": "nothing", "provider_rejected": "refused"}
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

Grid = dict[tuple[str, str], Counter[Cell]]


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    grids: dict[str, Grid] = defaultdict(lambda: defaultdict(Counter))
    providers: dict[str, str] = {}

    def rows() -> Iterator[Row]:
        for row in run.rows(arena.id):
            providers[target := target_of(row)] = row["provider"]
            grids[target][row["entry"], row["case"]][cell(row)] += 1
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


def cell(row: Row) -> Cell:
    outcome = row["outcome"]
    if outcome in ("error", "unsupported"):
        return Cell(outcome, "bad" if outcome == "error" else "muted")
    text = f"{_SHORT.get(outcome, outcome)} ({row['calls']})"
    if row["owner"] == "class":
        return Cell(f"{text}~", "warn")
    if row["silent_failure"] or row["false_rejection"]:
        if row["silent_failure"]:
            text += "!s" if row.get("signal") else "!"
        if row["false_rejection"]:
            text += "?"
        return Cell(text, "bad")
    tone: Tone = "warn" if outcome in ("runaway", "hung", "provider_rejected") else "plain"
    return Cell(text, tone)


def detail(trial: Trial, row: Row, evidence: Evidence) -> Document:
    score, is_tool = row["score"], trial.case.slot == "tool"
    feedback = Traffic(trial, evidence).feedback() if row["feedback"] else None
    row = with_harm(row)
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
        "tool defined as": is_tool and trial.entry.tools,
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


def facts(row: Row) -> dict[str, Json]:
    names = ("outcome", "calls", "mechanism", "strict", "silent_failure", "false_rejection")
    return {name: row[name] for name in (*names, "feedback", "exception", "value")}


def harm(old: Mapping[str, Json], new: Mapping[str, Json]) -> list[str]:
    """Each way in which `new` is worse, in the words of `arena.report.diff.WORST_FIRST`."""
    worse = {
        "silent failure": new["silent_failure"] and not old["silent_failure"],
        "false rejection": new["false_rejection"] and not old["false_rejection"],
        "no longer recovers": _delivers(old) and not _delivers(new),
        # Calls that buy the end of a silent failure or an exception are well spent.
        "more calls": new["calls"] > old["calls"]
        and old["silent_failure"] <= new["silent_failure"]
        and _delivers(old) >= _delivers(new),
        "feedback lost": old["feedback"] == "told" and new["feedback"] not in ("told", None),
    }
    return [name for name, is_worse in worse.items() if is_worse]


def _delivers(seen: Mapping[str, Json]) -> bool:
    returned = seen["outcome"] in ("reprompted", "repaired", "passed_through")
    return returned and not seen["silent_failure"]


def _grid(arena: Arena, entries: list[str], grid: Grid) -> Iterator[Table]:
    groups = defaultdict(list)
    for case in arena.cases:
        if any((entry, case.id) in grid for entry in entries):
            groups[case.group].append(case)
    for group, cases in groups.items():
        rows = [
            [Cell(e), *(_joined(grid.get((e, case.id), ())) for case in cases)] for e in entries
        ]
        yield Table([group or "entry", *map(_two_lines, cases)], rows)


def _joined(cells: Iterable[Cell]) -> Cell:
    """Repeats that differ are all shown."""
    counts = Counter(cells)
    if len(counts) <= 1:
        return next(iter(counts), Cell("", "muted"))
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0].text))
    tone: Tone = "bad" if any(one.tone == "bad" for one in counts) else "warn"
    return Cell("\n".join(f"{count}× {one.text}" for one, count in ordered), tone)


def _two_lines(case: Case) -> str:
    """The fault, and under it the rest of an id that starts with it."""
    script = case.id.removeprefix(f"{case.fault}_")
    return case.id if script == case.id else f"{case.fault}\n{script}"


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
