"""Reports on `kind = "wire"`: verdicts counted for each entry, and the entry × schema grid."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from arena.inert import one_line
from arena.judge.traffic import Traffic
from arena.judge.wire import VERDICTS
from arena.model import Arena, Evidence, Json, Row, Trial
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
from arena.report.targets import target_of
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
}

_MARKS = dict(zip(VERDICTS, "=≈LTBRI", strict=True))
_HARMS = {
    **{verdict: f"{verdict} schema" for verdict in ("broken", "rejected", "loosened", "tightened")},
    "ignored": "ignored keyword",
}
_WORDS = {
    "refused": {"rejected"},
    "broken": {"broken"},
    "altered": {"loosened", "tightened"},
    "looser": {"loosened"},
    "tighter": {"tightened"},
    "ignored": {"ignored"},
}
_SLOTS = {"output": "As an output schema", "tool": "As a tool's input"}
_Cells = dict[str, dict[str, Row]]  # by entry, then by case


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    cells: dict[tuple[str, str], _Cells] = defaultdict(lambda: defaultdict(dict))
    for row in run.rows(arena.id):
        cells[target_of(row), row["slot"]][row["entry"]][row["case"]] = row
    document: Document = [Heading(f"{arena.id}: {arena.title}"), Paragraph(SIMULATED)]
    for (target, slot), by_entry in sorted(cells.items()):
        if lines := _alike(run, by_entry):
            document += [Heading(f"{_SLOTS[slot]}: {target}"), _counts(lines)]
            document += [] if brief else _grid(arena, lines)
    legend = f"{LEGEND} The counts leave out each ~. +N: more entries of that framework do alike."
    shown = {name for by_entry in cells.values() for name in by_entry}
    return [*document, Paragraph(legend, "muted"), *caveats(run, shown)]


def cell(row: Row) -> Cell:
    if not row["verdicts"]:
        if row["outcome"] == "unsupported":
            return Cell("raises", "warn") if raised_first(row) else Cell("–", "muted")
        return Cell(row["outcome"], "bad")
    major = harms(row)
    marks = (_MARKS[v] if v in major else _MARKS[v].lower() for v in row["verdicts"])
    tone: Tone = "bad" if {"broken", "rejected"} & {*major} else "warn" if major else "good"
    return Cell("".join(marks) + "~" * class_changed(row), tone)


def harms(row: Row) -> list[str]:
    """The verdicts that matter, worst first: none that rests on minor findings alone."""
    minor = {f["verdict"] for f in row["findings"] if f.get("minor")}
    minor -= {f["verdict"] for f in row["findings"] if not f.get("minor")}
    return [verdict for verdict in _HARMS if verdict in row["verdicts"] and verdict not in minor]


def word(row: Row) -> str:
    """What matters most about a cell, in one word."""
    if not row["verdicts"]:
        return cell(row).text
    major = set(harms(row))
    return next((name for name, needs in _WORDS.items() if needs <= major), "intact")


def keeps(row: Row) -> bool | None:
    """Whether the schema's meaning reaches the model. None where the cell does not apply."""
    if row["verdicts"]:
        return not harms(row)
    return False if raised_first(row) or row["outcome"] == "hung" else None


def counted(rows: Iterable[Row]) -> list[Row]:
    """The rows behind every "kept" fraction. A feature that the class lost was never tried."""
    return [row for row in rows if keeps(row) is not None and not class_changed(row)]


def raised_first(row: Row) -> bool:
    is_unsent = row["outcome"] == "unsupported" and not row["verdicts"]
    return bool(is_unsent and row["reason"].startswith("the framework raised before"))


def class_changes(row: Row) -> list[Row]:
    return [f for f in (row["class"] or {}).get("findings", ()) if not f.get("minor")]


def class_changed(row: Row) -> bool:
    return bool(class_changes(row))


def provider_changes(row: Row) -> list[Row]:
    return list(row.get("provider_changes", ()))


def place(finding: Row) -> str:
    where = finding["pointer"] or "the root"
    return where + (" (in the prompt's copy)" if finding.get("copy") else "")


def detail(trial: Trial, row: Row, evidence: Evidence) -> Document:
    stated = {
        "verdicts": ", ".join(row["verdicts"]),
        "tool defined as" if row["slot"] == "tool" else "handed over as": HANDED.get(row["handed"]),
        "words lost": "\n".join(row["lost"]),
        "the provider then": "\n".join(each["message"] for each in provider_changes(row)),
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


def facts(row: Row) -> dict[str, Json]:
    found = sorted({f"{f['verdict']} {place(f)} {f['keyword']}".strip() for f in row["findings"]})
    names = ("outcome", "mechanism", "strict", "verdicts", "lost")
    return {name: row[name] for name in names} | {"findings": found}


def harm(old: Mapping[str, Json], new: Mapping[str, Json]) -> list[str]:
    """Each way in which `new` is worse. A schema that used not to be sent is no worse for it."""
    if not old["verdicts"]:
        return []
    added = {finding.split()[0] for finding in new["findings"] if finding not in old["findings"]}
    if not new["verdicts"] and new["outcome"] != "error":
        added.add("broken")  # it no longer goes out at all
    return [words for verdict, words in _HARMS.items() if verdict in added]


def _finding(finding: Row) -> Code:
    keyword = f" ({finding['keyword']})" if finding["keyword"] else ""
    sides = {"loosened": "yours rejects it", "tightened": "the other rejects it"}
    side = sides.get(finding["verdict"])
    lines = {
        "witness": finding.get("witness"),
        (side or "why") + (f" at {finding['at']}" if "at" in finding else ""): finding["message"],
        "note": finding.get("in_prose") and "the constraint moved into a description",
        "rule": finding.get("rule"),
        "fix": finding.get("fix"),
    }
    told = "".join(f"\n  {name}: {text}" for name, text in lines.items() if text)
    minor = ", minor" * finding.get("minor", False)
    return Code(f"{finding['verdict']} at {place(finding)}{keyword}{minor}{told}")


def _beside(given: Json, title: str, others: Sequence[Json]) -> Beside:
    sent = "\n".join(_written(json.dumps(_ordered_like(given, other))) for other in others)
    return Beside(("given", title), (_written(json.dumps(given)), sent))


@lru_cache(maxsize=1024)
def _written(schema_text: str) -> str:
    lines = json.dumps(json.loads(schema_text), indent=1, ensure_ascii=False).split("\n")
    return "\n".join(lines[:LINES_SHOWN] + ["…"] * (len(lines) > LINES_SHOWN))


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
        if any(cell(row).tone != "muted" for row in rows):
            key = (rows[0]["framework"], rows[0]["handed"], *map(cell, rows))
            groups[key].append(name)
    return {
        first + (f" +{len(rest)}" if rest else ""): by_entry[first]
        for first, *rest in groups.values()
    }


def _counts(lines: _Cells) -> Table:
    rows = []
    for name, by_case in lines.items():
        handed, own = next(iter(by_case.values()))["handed"], counted(by_case.values())
        counts = Counter(verdict for row in own for verdict in harms(row))
        counts["raises"] = sum(map(raised_first, own))
        counts["hung"] = sum(row["outcome"] == "hung" for row in own)
        kept = [bool(keeps(row)) for row in own]
        figures = (str(counts[key] or "·") for key in (*_HARMS, "raises", "hung"))
        rows.append([name, handed, f"{sum(kept)}/{len(kept)}", *figures])
    marks = (_MARKS[verdict] for verdict in _HARMS)
    return Table(("entry", "given as", "kept", *marks, "raises", "hung"), rows)


def _grid(arena: Arena, lines: _Cells) -> Iterator[Block]:
    groups = defaultdict(list)
    for case in arena.cases:
        if any(case.id in by_case for by_case in lines.values()):
            groups[case.group].append(case)
    for group, cases in groups.items():
        names = [one_line(case.details["name"]).replace("_", "_\n") for case in cases]
        rows = [
            [name, *(cell(by_case[c.id]) if c.id in by_case else "" for c in cases)]
            for name, by_case in lines.items()
        ]
        yield Table([group or "entry", *names], rows)
