"""Findings as people read them: the consequence, the place, where it happens, and the fix."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from arena.escaping import for_a_line, one_line
from arena.findings.finding import Finding
from arena.findings.kinds import FindingKind, Level
from arena.model import Route
from arena.report.document import Cell, Items, Tone
from arena.report.words import count

MOST_ERRORS, MOST_WITH_WARNINGS = 4, 3  # findings in the short answer
MOST_DETAILS = 8
MOST_REMARKS = 3  # calls, or other reasons, of one finding in the short answer
SOURCE_WIDTH = 72
TONES: dict[Level, Tone] = {"error": "bad", "warning": "warn", "note": "muted"}

Namer = Callable[[Sequence[Route]], str]  # says where a finding happens


def blocks(findings: Sequence[Finding], named: Namer, *, full: bool) -> Iterator[Items]:
    for finding in findings if full else shown(findings):
        lines = []
        if finding.file:
            source = one_line(finding.source, max(SOURCE_WIDTH - len(place(finding)), 20))
            lines.append(f"{place(finding)}    {source}".rstrip())
        if finding.routes:
            lines.append(named(finding.routes))
        lines += remarks(finding, most=None if full else MOST_REMARKS)
        if finding.warned:
            lines.append(one_line(finding.warned, 2000 if full else 150))
        if full:
            lines += [one_line(detail, 400) for detail in finding.details[:MOST_DETAILS]]
        lines.append(f"help: {finding.fix}")
        text = f"{finding.level}: {finding.message}"
        title = Cell(text, TONES[finding.level], trials=finding.trials)
        yield Items(title, [(for_a_line(line), "") for line in lines], bullets=False)


def remarks(finding: Finding, most: int | None = None) -> list[str]:
    """The lines that every format shows: its calls, its other reasons, and what was assumed."""
    lines = []
    if {(call.file, call.line) for call in finding.calls} - {(finding.file, finding.line)}:
        calls = [f"{call.file}:{call.line}" for call in finding.calls[:most]]
        more = len(finding.calls) - len(calls)
        lines.append(f"called at {', '.join(calls)}" + (f", and {more} more" if more else ""))
    lines += finding.elsewhere[:most]
    if finding.assumed:
        lines.append(f"assumed: {'; '.join(finding.assumed)}")
    return lines


def shown(findings: Sequence[Finding]) -> list[Finding]:
    """Errors first, and one of each kind before a second of any, so that none hides the others."""
    matter = [finding for finding in findings if finding.level != "note"]
    seen: Counter[FindingKind] = Counter()
    turns = []
    for number, finding in enumerate(matter):
        seen[finding.kind] += 1
        turns.append((finding.level != "error", seen[finding.kind], number))
    errors = sum(finding.level == "error" for finding in matter)
    most = max(min(errors, MOST_ERRORS), MOST_WITH_WARNINGS)
    chosen = {turn[-1] for turn in sorted(turns)[:most]}
    # A subject that could not be loaded has no cell in the table, so it is always named.
    return [each for number, each in enumerate(matter) if number in chosen or not each.routes]


def place(finding: Finding) -> str:
    return for_a_line(f"{finding.file}:{finding.line}" if finding.line else finding.file or "")


def counted(findings: Sequence[Finding], *, full: bool) -> str:
    """Such as "1 error, 3 warnings. --full shows 2 more findings." """
    levels = Counter(finding.level for finding in findings)
    text = f"{count(levels['error'], 'error')}, {count(levels['warning'], 'warning')}."
    if not full and (hidden := len(findings) - len(shown(findings))):
        text += f" --full shows {count(hidden, 'more finding')}."
    return text


def tone(findings: Sequence[Finding]) -> Tone:
    levels = {finding.level for finding in findings}
    if "error" in levels:
        return "bad"
    return "warn" if "warning" in levels else "good"
