"""Reports on `kind = "wire"`: verdicts counted for each entry, and the entry × schema grid."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from arena.analysis.kinds.wire import HARMS, MARKS, counted, label, place
from arena.escaping import one_line
from arena.judge.traffic import Traffic
from arena.model import Arena, Evidence, Json, Trial
from arena.report.caveats import caveats
from arena.report.document import (
    Beside,
    Block,
    Cell,
    Code,
    Document,
    Heading,
    Paragraph,
    Table,
    Tone,
)
from arena.results import Flaw, WireRow, target_of
from arena.store.reader import Run

LINES_SHOWN = 400
SIMULATED = "Simulated provider: real requests, judged by recorded and documented rules."
LEGEND = (
    "= verbatim. ≈ rebuilt: other text, and no difference found. L loosened. T tightened. "
    "l, t: only in a minor way, as when an object is opened or closed to unnamed members. "
    "B broken. R rejected by the provider. I a keyword is ignored by it. raises: the framework, "
    "before it sent the schema. ~ making a class or a function changed the meaning, which is not "
    "held against the framework. – not applicable."
)
HANDED = {
    "schema": "a JSON Schema",
    "class": "a class",
    "function": "a function",
    "mcp": "an MCP server's tool",
}

_SLOTS = {"output": "As an output schema", "tool": "As a tool's input"}
_Cells = dict[str, dict[str, WireRow]]  # by entry, then by case


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    cells: dict[tuple[str, str], _Cells] = defaultdict(lambda: defaultdict(dict))
    for row in run.wire_rows(arena.id):
        cells[target_of(row), row["slot"]][row["entry"]][row["case"]] = row
    document: Document = [Heading(f"{arena.id}: {arena.title}"), Paragraph(SIMULATED)]
    for (target, slot), by_entry in sorted(cells.items()):
        if lines := _alike(run, by_entry):
            document += [Heading(f"{_SLOTS[slot]}: {target}"), _counts(lines)]
            document += [] if brief else _grid(arena, lines)
    legend = f"{LEGEND} The counts leave out each ~. +N: more entries of that framework do alike."
    shown = {name for by_entry in cells.values() for name in by_entry}
    return [*document, Paragraph(legend, "muted"), *caveats(run, shown)]


def charts(run: Run, arena: Arena) -> Document:
    return []


def _cell(row: WireRow) -> Cell:
    tone: Tone = "good" if row["kept"] else "warn"
    if row["state"] in ("broken", "refused", "error", "hung"):
        tone = "bad"
    return Cell(label(row), "muted" if row["state"] == "unsupported" else tone)


def detail(trial: Trial, row: WireRow, evidence: Evidence) -> Document:
    stated = {
        "verdicts": ", ".join(row["verdicts"]),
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


def _finding(finding: Flaw) -> Code:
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
    told = "".join(f"\n  {name}: {text}" for name, text in lines.items() if text)
    minor = ", minor" if finding.get("minor") else ""
    return Code(f"{finding['verdict']} at {place(finding)}{keyword}{minor}{told}")


def _beside(given: Json, title: str, others: Sequence[Json]) -> Beside:
    sent = "\n".join(_written(json.dumps(_ordered_like(given, other))) for other in others)
    return Beside(("given", title), (_written(json.dumps(given)), sent))


@lru_cache(maxsize=1024)
def _written(schema_text: str) -> str:
    lines = json.dumps(json.loads(schema_text), indent=1, ensure_ascii=False).split("\n")
    return "\n".join([*lines[:LINES_SHOWN], "…"] if len(lines) > LINES_SHOWN else lines)


def _ordered_like(model: Json, value: Json) -> Json:
    """Keys in the other's order, so that the two sides differ only where it matters."""
    if isinstance(model, dict) and isinstance(value, dict):
        shared = {key: _ordered_like(model[key], value[key]) for key in model if key in value}
        return shared | {key: member for key, member in value.items() if key not in model}
    if isinstance(model, list) and isinstance(value, list):
        return [*map(_ordered_like, model, value), *value[len(model) :]]
    return value


def _alike(run: Run, by_entry: _Cells) -> _Cells:
    """Entries of one framework that agree in every cell share a line, under the first's name."""
    groups: dict[Json, list[str]] = defaultdict(list)
    for name in (name for name in run.entries if name in by_entry):
        rows = [row for _, row in sorted(by_entry[name].items())]
        if any(row["state"] != "unsupported" for row in rows):
            key = (rows[0]["framework"], rows[0]["handed"], *map(label, rows))
            groups[key].append(name)
    return {
        first + (f" +{len(rest)}" if rest else ""): by_entry[first]
        for first, *rest in groups.values()
    }


def _counts(lines: _Cells) -> Table:
    rows = []
    for name, by_case in lines.items():
        handed, own = next(iter(by_case.values()))["handed"], counted(by_case.values())
        counts: Counter[str] = Counter(verdict for row in own for verdict in row["harms"])
        counts["raises"] = sum(row["unsent"] for row in own)
        counts["hung"] = sum(row["outcome"] == "hung" for row in own)
        kept = [bool(row["kept"]) for row in own]
        figures = (str(counts[key] or "·") for key in (*HARMS, "raises", "hung"))
        rows.append([name, handed, f"{sum(kept)}/{len(kept)}", *figures])
    marks = (MARKS[verdict] for verdict in HARMS)
    return Table(("entry", "given as", "kept", *marks, "raises", "hung"), rows)


def _grid(arena: Arena, lines: _Cells) -> Iterator[Block]:
    groups = defaultdict(list)
    for case in arena.cases:
        if any(case.id in by_case for by_case in lines.values()):
            groups[case.group].append(case)
    for group, cases in groups.items():
        names = [one_line(case.details["name"]).replace("_", "_\n") for case in cases]
        rows = [
            [name, *(_cell(by_case[c.id]) if c.id in by_case else "" for c in cases)]
            for name, by_case in lines.items()
        ]
        yield Table([group or "entry", *names], rows)
