"""The answer of `arena check`: what breaks, worst first, then one table, then the count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from arena.analysis.check import BAD_VALUES
from arena.escaping import one_line
from arena.findings.check import Check, Verdict
from arena.findings.finding import Finding, Kind, Level
from arena.generate.from_schema import VALID, VIOLATION
from arena.model import Subject
from arena.report.document import Cell, Document, Heading, Items, Paragraph, Table, Tone
from arena.report.replies import replies
from arena.report.routes import Routes
from arena.store.reader import Run

MOST_SHOWN = 5  # findings in the short answer

TONES: dict[Level, Tone] = {"error": "bad", "warning": "warn", "note": "muted"}
_WORDS: dict[Kind, str] = {
    "emptied": "loses data",
    "rejected": "refused",
    "broken": "broken",
    "unsent": "raises",
    "unenforced": "unchecked",
    "wrong-value": "wrong value",
    "false-rejection": "rejects valid",
    "runaway": "never stops",
    "untested": "partly tested",
    "loosened": "looser",
    "tightened": "stricter",
    "ignored": "ignored",
}


def summary(run: Run, *, full: bool = False) -> Document:
    check = Check(run)
    opening = [Heading(title(check)), *findings(check, full=full), *replies(check)]
    return [*opening, *overview(check), headline(check, full=full)]


def title(check: Check) -> str:
    (subject,) = check.subjects
    slot = "an output schema" if subject.slot == "output" else "a tool's input"
    streamed = ", streamed" if any(target.stream for target in check.run.targets) else ""
    return f"{subject.name} as {slot}{streamed}: {_tried(check, subject)}"


def _tried(check: Check, subject: Subject) -> str:
    cases = check.run.arenas[subject.values].cases if subject.values else ()
    counts = Counter(case.group for case in cases)
    bad = _count(sum(counts[group] for group in BAD_VALUES), "bad value")
    if 0 < counts[VIOLATION] < subject.violations:
        bad += f" (--limit {subject.violations} tries all that were found)"
    return f"{_count(counts[VALID], 'valid value')}, {bad}"


def headline(check: Check, *, full: bool = True) -> Paragraph:
    levels = Counter(finding.level for finding in check.findings)
    asked = [verdict for verdict in check.verdicts if verdict.is_asked]
    sound = sum(verdict.is_sound for verdict in asked)
    if check.measured_nothing:
        return Paragraph("Nothing could be tested, so this is no pass.", "bad")
    text = f"{_count(levels['error'], 'error')}, {_count(levels['warning'], 'warning')}. "
    text += f"Set-ups with neither: {sound} of {len(asked)}."
    if not full and (hidden := len(check.findings) - len(_shown(check.findings))):
        text += f" --full shows {_count(hidden, 'more finding')}."
    return Paragraph(text, "bad" if levels["error"] else "warn" if levels["warning"] else "good")


def findings(check: Check, *, full: bool) -> Iterator[Items]:
    routes = Routes(check)
    for finding in check.findings if full else _shown(check.findings):
        lines = [routes.named(finding.routes, briefly=not full)] if finding.routes else []
        if finding.warned:
            lines.append(one_line(finding.warned, 2000 if full else 150))
        lines += [one_line(detail, 2000) for detail in finding.details[:8]] if full else []
        lines.append(f"help: {finding.fix}")
        text = f"{finding.level}: {finding.message}"
        heading = Cell(text, TONES[finding.level], trials=finding.trials)
        yield Items(heading, [(line, "") for line in lines])


def _shown(found: Sequence[Finding]) -> list[Finding]:
    """One of each kind before a second of any, so that one kind cannot hide the others."""
    matter = [finding for finding in found if finding.level != "note"]
    seen: Counter[Kind] = Counter()
    turns = []
    for place, finding in enumerate(matter):
        seen[finding.kind] += 1
        turns.append((finding.level != "error", seen[finding.kind], place))
    return [matter[place] for place in sorted(turn[-1] for turn in sorted(turns)[:MOST_SHOWN])]


def overview(check: Check) -> Document:
    routes = Routes(check)
    by_entry: dict[str, dict[str, Verdict]] = defaultdict(dict)
    for verdict in check.verdicts:
        by_entry[verdict.result.entry.id][routes.column(verdict.result.route)] = verdict
    rows = [
        [Cell(entry), *(_cell(own[column]) for column in routes.columns)]
        for entry, own in by_entry.items()
        if any(verdict.is_asked for verdict in own.values())
    ]
    return [Table(["entry", *routes.headings], rows), Paragraph(routes.caption, "muted")]


def _cell(verdict: Verdict) -> Cell:
    wire = verdict.result.wire
    sent = (wire["key"],) if wire else ()
    if not verdict.is_asked:
        return Cell("not offered", "muted")
    if verdict.is_sound:
        return Cell("✓ ok", "good", trials=sent)
    worst = verdict.findings[0]
    word = _WORDS[worst.kind] if verdict.is_measured else "not tested"
    alike = (each for each in verdict.findings if each.kind == worst.kind)
    trials = tuple(dict.fromkeys(key for each in alike for key in each.trials))
    return Cell(word, TONES[worst.level], trials=trials or sent)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
