"""The answer of `arena audit`: what is wrong, then a table for each place, then the count."""

import json
from collections.abc import Iterator, Sequence

from arena.findings.audit import Audit, AuditedSchema, AuditTrial
from arena.findings.finding import Finding, merged
from arena.findings.flaws import of_flaw
from arena.model import Arena, Evidence, Route, Trial
from arena.report import findings as listing
from arena.report.document import Block, Cell, CodeBlock, Document, Heading, Paragraph, Table
from arena.report.findings import FindingsReport
from arena.report.glance import Glance, GlanceLines, clipped
from arena.report.vocabulary import FEEDBACK, STATES
from arena.results import AuditRow, mechanism_of
from arena.store.reader import Run

SIMULATED = (
    "The model was simulated. What can happen on a provider comes from its published rules, for "
    "the mechanism that the application used."
)
OUTPUT_SHOWN = 4000  # characters, from the end


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    return report(Audit(run), brief=brief, full=False).document


def report(audit: Audit, *, brief: bool, full: bool) -> FindingsReport:
    shown = audit.findings if full else listing.shown(audit.findings)
    found = listing.blocks(shown, where, full=True)
    tabled = audit.places if full else _unlike(audit.places)
    tables = [] if brief else [block for place in tabled for block in _table(place)]
    body = [*found, *tables, *_uncalled(audit), Paragraph(SIMULATED, "muted")]
    return FindingsReport(audit.run.arenas["audit"].title, body, _verdict(audit, full=full))


def _verdict(audit: Audit, *, full: bool) -> Paragraph:
    text, tone = listing.counted(audit.findings, full=full), listing.tone(audit.findings)
    if audit.ignored:
        text += f" Your settings ignore {len(audit.ignored)}."
    if why := audit.why_no_pass:
        return Paragraph(f"{text} {why}, so this is no pass.", "bad")
    return Paragraph(text, tone)


def charts(run: Run, arena: Arena) -> Document:
    return []


def glance(trial: Trial, row: AuditRow, evidence: Evidence) -> Glance:
    was_ended, found = evidence.capped or evidence.hung, _schema_findings(trial, row)
    facts: GlanceLines = [
        ("the model sent", clipped(trial.case.first_answer or "")),
        ("can happen here", _yes_or_no(row["can_happen"])),
        *((each.kind, clipped(each.message)) for each in found[:3]),
        *((name, clipped(text)) for name, text in evidence.outputs.items()),
        ("exit status", "none: it was ended" if was_ended else str(row["status"])),
    ]
    result, what = _cell_of(row), "application" if trial.case.turns else "schema"
    return Paragraph(f"The {what}: {result.text}.", result.tone), facts


def detail(trial: Trial, row: AuditRow, evidence: Evidence) -> Document:
    facts = {
        "the fault": trial.case.title,
        "the application": _cell_of(row).text if trial.case.turns else "",
        "can happen on this provider": _yes_or_no(row["can_happen"]),
        "exit status": "none: it was ended" if evidence.capped or evidence.hung else row["status"],
        "the schema": "\n".join(each.message for each in _schema_findings(trial, row)),
    }
    document: Document = [Table(("audit", ""), [(k, str(v)) for k, v in facts.items() if v != ""])]
    if not trial.case.turns and trial.case.details.get("is_declared"):
        declared = json.dumps(trial.case.schema, indent=2, ensure_ascii=False)
        document += [Heading("The schema that your code declares"), CodeBlock(declared)]
    for name, text in evidence.outputs.items():
        if text.strip():
            document += [
                Heading(f"Output: {name}"),
                CodeBlock(text[-OUTPUT_SHOWN:].rstrip()),
            ]
    return document


def _schema_findings(trial: Trial, row: AuditRow) -> list[Finding]:
    schema = trial.case.schema
    return merged(of_flaw(flaw, row["subject"], "json", schema) for flaw in row["findings"])


def where(routes: Sequence[Route]) -> str:
    ways = ((f"on {r.dialect} ({r.model})", r.mechanism and f"as {r.mechanism}") for r in routes)
    return "; ".join(", ".join(filter(None, way)) for way in ways)


def _unlike(places: Sequence[AuditedSchema]) -> list[AuditedSchema]:
    """The places, without those at which another test showed just the same."""
    once: dict[object, AuditedSchema] = {}
    for place in places:
        once.setdefault((place.name, *(each.row["state"] for each in place.faults)), place)
    return list(once.values())


def _table(place: AuditedSchema) -> Iterator[Block]:
    if not place.faults:
        return
    row = place.sent.row
    slot = "a tool's arguments" if place.is_a_tool else mechanism_of(row)
    test = f", in {name}" if (name := place.sent.case.details.get("test")) else ""
    yield Heading(f"{place.name}: {slot}, on {row['dialect']} ({row['model']}){test}")
    by_fault: dict[str, dict[bool, AuditTrial]] = {}
    for each in sorted(place.faults, key=lambda each: not each.row["can_happen"]):
        by_fault.setdefault(each.fault, {})[len(each.case.turns) == 1] = each
    lines = [
        [
            Cell(fault),
            Cell(_yes_or_no(next(iter(own.values())).row["can_happen"])),
            _cell(own.get(False)),
            _cell(own.get(True)),
        ]
        for fault, own in by_fault.items()
    ]
    yield Table(("fault", "can happen", "served once", "served for ever"), lines)


def _cell(tried: AuditTrial | None) -> Cell:
    return _cell_of(tried.row) if tried else Cell("not run", "muted")


def _cell_of(row: AuditRow) -> Cell:
    term = STATES[row["state"]]
    text = term.word
    if row["state"] == "reprompted" and row["retries"]:
        text += f" {_times(row['retries'])}"
        text += f", {FEEDBACK[row['feedback']]}" if row["feedback"] else ""
        text += f", then {STATES['stopped'].word}" if row["status"] else ""
    return Cell(text, term.tone, trials=(row["key"],))


def _times(number: int) -> str:
    return "once" if number == 1 else f"{number} times"


def _uncalled(audit: Audit) -> Document:
    names = [place.name for place in audit.places if place.is_a_tool and not place.has_faults]
    text = f"Tools whose schemas alone were judged: {', '.join(names)}. "
    text += "--call-tool NAME lets the model call one, which runs its real code."
    return [Paragraph(text, "muted")] if names else []


def _yes_or_no(answer: bool | None) -> str:
    return {True: "yes", False: "no", None: ""}[answer]
