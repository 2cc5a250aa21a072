"""Reports on `kind = "wire"`: how many schemas each entry keeps, and what became of each."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from arena.judge.conclusions import state_of_flaws
from arena.judge.traffic import Traffic
from arena.model import Arena, Entry, Evidence, Json, Trial
from arena.report.caveats import caveats
from arena.report.document import (
    Beside,
    Cell,
    CodeBlock,
    Document,
    Folded,
    Heading,
    Items,
    Paragraph,
    Table,
    Tone,
)
from arena.report.glance import Glance, GlanceLines, clipped, ending, replies, warnings
from arena.report.targets import route_of
from arena.report.vocabulary import STATES, VERDICTS
from arena.report.words import (
    FIRST_COLUMN,
    SLOTS,
    became,
    named,
    named_with_id,
    provider,
    titled,
)
from arena.results import Flaw, WireRow, place_of, target_of
from arena.store.reader import Run

LINES_SHOWN = 400
FLAWS_AT_A_GLANCE = 3
SIMULATED = "Simulated provider: real requests, judged by recorded and documented rules."
KEPT = (
    "A schema is kept if it reaches the provider with its meaning unchanged, and a valid answer "
    "comes back."
)
HANDED = {
    "schema": "a JSON Schema",
    "class": "a class",
    "function": "a function",
    "mcp": "an MCP server's tool",
}

_Cells = dict[str, dict[str, WireRow]]  # by entry, then by case


@dataclass(frozen=True)
class _Line:
    """Entries of one framework that agree on every schema."""

    entries: list[Entry]
    rows: list[WireRow]

    @property
    def title(self) -> str:
        return "\n".join(map(named, self.entries))

    @property
    def kept(self) -> int:
        return sum(bool(row["kept"]) for row in self.rows)


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    cells: dict[tuple[str, str], _Cells] = defaultdict(lambda: defaultdict(dict))
    for row in run.wire_rows(arena.id):
        cells[target_of(row), row["slot"]][row["entry"]][row["case"]] = row
    targets = {target.name: target for target in run.targets}
    document: Document = [Heading(titled(arena)), Paragraph(f"{SIMULATED} {KEPT}")]
    for (name, slot), by_entry in sorted(cells.items()):
        if lines := sorted(_alike(run, arena, by_entry), key=lambda line: -line.kept):
            heading = Heading(f"{SLOTS[slot]}, on {provider(targets[name].dialect)}")
            document += [heading, Paragraph(route_of(targets[name]), "muted"), _counts(lines)]
            document += [] if brief else _schema_by_schema(lines)
    shown = {name for by_entry in cells.values() for name in by_entry}
    return [*document, *caveats(run, shown)]


def charts(run: Run, arena: Arena) -> Document:
    return []


def _alike(run: Run, arena: Arena, by_entry: _Cells) -> list[_Line]:
    lines: dict[Json, _Line] = {}
    for entry in (entry for name, entry in run.entries.items() if name in by_entry):
        own = by_entry[entry.id]
        rows = [own[case.id] for case in arena.cases if case.id in own]
        if any(row["state"] != "unsupported" for row in rows):
            key = (entry.framework, rows[0]["handed"], *((r["case"], became(r)) for r in rows))
            lines.setdefault(key, _Line([], rows)).entries.append(entry)
    return list(lines.values())


def _counts(lines: Sequence[_Line]) -> Table:
    rows: list[list[Cell | str]] = []
    for line in lines:
        tried, kept = [row for row in line.rows if row["kept"] is not None], line.kept
        said = [f"{kept} of {len(tried)} kept" if tried else "none could be tried"]
        losses = Counter(STATES[row["state"]].phrase for row in tried if not row["kept"])
        said += [f"{number} {loss}" for loss, number in losses.most_common()]
        if others := len(line.rows) - len(tried):
            said.append(f"({others} more could not be tried)")
        tone: Tone = "good" if tried and kept == len(tried) else "plain"
        ids = Cell("\n".join(entry.id for entry in line.entries), "muted")
        handed = HANDED.get(line.rows[0]["handed"], "")
        rows.append([line.title, Cell("\n".join(said), tone), handed, ids])
    return Table((FIRST_COLUMN, "what became of the schemas", "given as", "id"), rows, stacked=True)


def _schema_by_schema(lines: Sequence[_Line]) -> Document:
    lost = list(_lists(lines, only_lost=True))
    opening: Document = [Paragraph("The schemas that were not kept:"), *lost] if lost else []
    return [*opening, Folded("what became of every schema", list(_lists(lines, only_lost=False)))]


def _lists(lines: Sequence[_Line], *, only_lost: bool) -> Iterator[Items]:
    for line in lines:
        cases: dict[tuple[int, str], list[str]] = defaultdict(list)
        for row in line.rows:
            if not only_lost or row["kept"] is False or row["state"] == "error":
                cases[list(STATES).index(row["state"]), became(row)].append(row["case"])
        said = [(f"{fate}: {', '.join(own)}", "") for (_, fate), own in sorted(cases.items())]
        if said:
            yield Items(Cell(";\n".join(map(named_with_id, line.entries))), said)


def glance(trial: Trial, row: WireRow, evidence: Evidence) -> Glance:
    flaws = sorted(row["findings"], key=lambda flaw: bool(flaw.get("minor")))
    facts: GlanceLines = list(map(_in_a_line, flaws[:FLAWS_AT_A_GLANCE]))
    if more := flaws[FLAWS_AT_A_GLANCE:]:
        facts.append(("", f"and {len(more)} more"))
    if not row["harms"]:  # or else a real provider might never give the scripted answer
        facts += [*replies(evidence), *ending(evidence, row["slot"]), *warnings(evidence)]
    what = "The output schema" if row["slot"] == "output" else "The tool's schema"
    return Paragraph(f"{what}: {became(row)}.", STATES[row["state"]].tone), facts


def _in_a_line(flaw: Flaw) -> tuple[str, str]:
    verdict, why = flaw["verdict"], flaw["message"]
    where = f"at {flaw['field'] or place_of(flaw)}"
    if flaw["field"] and "copy" in flaw:
        where += " (in the prompt's copy)"
    sides = {"loosened": "allows", "tightened": "forbids"}
    if verdict in sides and "witness" in flaw:
        why = f"what is sent {sides[verdict]} {flaw['witness']}"
    state = state_of_flaws([flaw])
    name = STATES[state].word if state else f"slightly {VERDICTS[verdict].word}"
    return name, clipped(f"{where}: {why}")


def detail(trial: Trial, row: WireRow, evidence: Evidence) -> Document:
    stated = {
        "tool defined as" if row["slot"] == "tool" else "handed over as": HANDED.get(row["handed"]),
        "words lost": "\n".join(row["lost"]),
        "the provider then": "\n".join(each["message"] for each in row["provider_changes"]),
        "search": not row["complete"] and "met a limit, so there may be more differences",
    }
    document: Document = [Table(("schema", ""), [(k, v) for k, v in stated.items() if v])]
    document += map(_finding, row["findings"])
    for copy in Traffic(trial, evidence).copies[1]:
        sent = [wire.sent for wire in copy.wires] or [copy.meaning]
        title = "in the prompt" if copy.where == "prompt" else f"sent, in the {copy.where} slot"
        document.append(_beside(trial.case.schema, title, sent))
    if made := row["class"]:
        handed = HANDED[row["handed"]]
        document.append(Heading(f"Changed in making {handed}, before the framework saw it"))
        document += map(_finding, made["findings"])
        document += [Paragraph(f"Words lost: {', '.join(made['lost'])}")] if made["lost"] else []
        if made["findings"]:
            document.append(_beside(trial.case.schema, f"as {handed}", [evidence.class_schema]))
    return document


def _finding(finding: Flaw) -> CodeBlock:
    keyword = f" ({finding['keyword']})" if finding["keyword"] else ""
    sides = {"loosened": "yours rejects it", "tightened": "the other rejects it"}
    side = sides.get(finding["verdict"])
    lines = {
        "witness": finding.get("witness"),
        (side or "why") + (f" at {finding['at']}" if "at" in finding else ""): finding["message"],
        "note": finding.get("in_prose") and "the constraint moved into a description",
        "rule": finding.get("rule"),
        "made by": finding.get("made_by"),
        "fix": finding.get("fix"),
    }
    details = "".join(f"\n  {name}: {text}" for name, text in lines.items() if text)
    minor = ", minor" if finding.get("minor") else ""
    return CodeBlock(
        f"{VERDICTS[finding['verdict']].word} at {place_of(finding)}{keyword}{minor}{details}"
    )


def _beside(given: Json, title: str, others: Sequence[Json]) -> Beside:
    sent = "\n".join(_written(json.dumps(_ordered_like(given, other))) for other in others)
    return Beside(("given", title), (_written(json.dumps(given)), sent))


@lru_cache(maxsize=1024)
def _written(schema_text: str) -> str:
    lines = json.dumps(json.loads(schema_text), indent=1, ensure_ascii=False).split("\n")
    return "\n".join([*lines[:LINES_SHOWN], "…"] if len(lines) > LINES_SHOWN else lines)


def _ordered_like(model: Json, value: Json) -> Json:
    """The value with its keys in the model's order, so the two differ only where it matters."""
    if isinstance(model, dict) and isinstance(value, dict):
        shared = {key: _ordered_like(model[key], value[key]) for key in model if key in value}
        return shared | {key: member for key, member in value.items() if key not in model}
    if isinstance(model, list) and isinstance(value, list):
        return [*map(_ordered_like, model, value), *value[len(model) :]]
    return value
