"""Reports on `kind = "tool_call"`. A model's replies vary, so these speak of rates, not trials."""

import json

from arena.analysis.studies import pairings_of
from arena.model import Arena, Evidence, Json, Trial
from arena.report.document import CodeBlock, Document, Heading, Paragraph, Table
from arena.report.glance import Glance, GlanceLines, clipped, replies, warnings
from arena.report.studies import evolution, fidelity, mutation
from arena.report.studies.charts import charts_of
from arena.report.vocabulary import STATES
from arena.report.words import named_with_id, titled
from arena.results import ToolCallRow
from arena.store.labels import label
from arena.store.reader import Run

_DOCUMENTS = {
    "fidelity": fidelity.document,
    "mutation": mutation.document,
    "evolution": evolution.document,
}


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    if not (pairings := pairings_of(run, arena)):
        return []
    document = _DOCUMENTS[arena.cases[0].details["study"]]
    entries = dict.fromkeys(named_with_id(run.entries[pairing.entry]) for pairing in pairings)
    opening: Document = [Heading(titled(arena)), Paragraph(f"Asked through {'; '.join(entries)}.")]
    return [*opening, *document(arena, pairings, brief=brief)]


def charts(run: Run, arena: Arena) -> Document:
    return charts_of(run, arena)


def glance(trial: Trial, row: ToolCallRow, evidence: Evidence) -> Glance:
    facts: GlanceLines = [
        ("the prompt", clipped(trial.case.prompt)),
        ("the model called", row["tool"]),
        ("with", _in_a_line(row["value"])),
        *(replies(evidence) if row["value"] is None else ()),
        ("expected", _in_a_line(trial.case.details.get("expected"))),
        ("what is wrong with it", clipped("; ".join(row["score"]["problems"]))),
        *warnings(evidence),
    ]
    term = STATES[row["state"]]
    return Paragraph(f"The model's call: {term.phrase} ({label(row)}).", term.tone), facts


def _in_a_line(value: Json) -> str | None:
    return None if value is None else clipped(json.dumps(value, ensure_ascii=False))


def detail(trial: Trial, row: ToolCallRow, evidence: Evidence) -> Document:
    checks = {name: "yes" if passed else "no" for name, passed in row.get("checks", {}).items()}
    verdict = {
        "verdict": label(row),
        "tool called": row["tool"],
        **checks,
        "problems": "\n".join(row["score"]["problems"]),
        "cut at the token limit": "yes" if row["truncated"] else "",
    }
    document: Document = [Table(("model", ""), [(k, v) for k, v in verdict.items() if v])]
    details = trial.case.details
    parts = {
        "The arguments that were graded": row["value"],
        "To respect the feature, they must also fit": details.get("respects") or None,
        "Expected": details.get("expected"),
        "Before the migration": details.get("stale"),
    }
    for title, value in parts.items():
        if value is not None:
            document += [Heading(title), CodeBlock(json.dumps(value, ensure_ascii=False))]
    return document
