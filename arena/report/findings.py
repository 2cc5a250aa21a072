"""Findings as people read them: the consequence, the place, where it happens, and the fix."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from arena.escaping import for_a_line, one_line
from arena.findings.finding import Finding
from arena.findings.kinds import FindingKind, Level
from arena.findings.replies import REPLAYS
from arena.load.sources.named import NamedSchema
from arena.model import Route, Subject
from arena.report.document import Cell, Document, Heading, Items, Paragraph, Tone
from arena.report.words import count
from arena.schema import fields

MOST_ERRORS, MOST_WITH_WARNINGS = 4, 3  # findings in the short answer
MOST_DETAILS = 8
MOST_REMARKS = 3  # calls, or other reasons, of one finding in the short answer
MOST_PLACES = 4  # beside its own
SOURCE_WIDTH, MAX_NAME, LONGEST_MESSAGE = 72, 80, 600
TONES: dict[Level, Tone] = {"error": "bad", "warning": "warn", "note": "muted"}
NOTHING_FOUND = "No error or warning was found here."

Namer = Callable[[Sequence[Route]], str]  # says where a finding happens


@dataclass(frozen=True)
class FindingsReport:
    """What a check or an audit says. A terminal ends on its verdict, and a page opens with it."""

    title: str  # empty where there is nothing to name
    body: Document
    verdict: Paragraph

    @property
    def document(self) -> Document:
        return [*([Heading(self.title)] if self.title else []), *self.body, self.verdict]


def blocks(findings: Sequence[Finding], named: Namer, *, full: bool) -> Iterator[Items]:
    for finding in findings if full else shown(findings):
        yield block([finding], named(finding.routes) if finding.routes else "", full=full)


def block(alike: Sequence[Finding], where: str, *, full: bool, level: str = "") -> Items:
    """The first finding, and the places of others like it. `level` replaces its own."""
    finding, lines = alike[0], []
    if finding.file:
        source = one_line(finding.source, max(SOURCE_WIDTH - len(place(finding)), 20))
        lines.append(f"{place(finding)}    {source}".rstrip())
    lines += [*_other_places(alike, full=full), where]
    lines += remarks(finding, most=None if full else MOST_REMARKS)
    if finding.warned:
        lines.append(one_line(finding.warned, 2000 if full else 150))
    if full:
        lines += [one_line(detail, 400) for detail in finding.details[:MOST_DETAILS]]
    helps = [f"help: {fix}" for fix in dict.fromkeys(each.fix for each in alike)]
    lines += helps
    label = level or finding.level
    if finding.is_known:
        label = f"known {label}"
    text = f"{label}: {one_line(finding.message, LONGEST_MESSAGE)}"
    title = Cell(text, "warn" if level else TONES[finding.level], finding.trials, "\n".join(helps))
    return Items(title, [(for_a_line(line), "") for line in lines if line], bullets=False)


def why(findings: Sequence[Finding]) -> str:
    """The first few findings behind a cell, each with its fix."""
    said = (f"{one_line(each.message, LONGEST_MESSAGE)}\nhelp: {each.fix}" for each in findings)
    return "\n".join(list(dict.fromkeys(said))[:MOST_ERRORS])


def _other_places(alike: Sequence[Finding], *, full: bool) -> list[str]:
    def lines_of(finding: Finding) -> Iterator[str]:
        name = fields.named(one_line(finding.subject, MAX_NAME), one_line(finding.field, MAX_NAME))
        line = f"also {name}, at {place(finding)}" if finding.file else f"also {name}"
        for why in (finding.facts.why, *(why for _, why in finding.other_reasons)):
            yield line if why == alike[0].facts.why else f"{line}: {one_line(why)}"

    own = set(lines_of(alike[0]))
    lines = list(dict.fromkeys(x for each in alike[1:] for x in lines_of(each) if x not in own))
    if not full and (more := len(lines[MOST_PLACES:])):
        schemas = len({(each.origin, each.subject, each.facts.which) for each in alike})
        across = f"; {schemas:,} schemas have this" if schemas > 1 else ""
        lines[MOST_PLACES:] = [f"and {count(more, 'more place')}{across}"]
    return lines


def remarks(finding: Finding, most: int | None = None) -> list[str]:
    """The lines that every format shows: its calls, its other reasons, and what was assumed."""
    lines = []
    if {(call.file, call.line) for call in finding.calls} - {(finding.file, finding.line)}:
        calls = [f"{call.file}:{call.line}" for call in finding.calls[:most]]
        more = len(finding.calls) - len(calls)
        lines.append(f"called at {', '.join(calls)}" + (f", and {more} more" if more else ""))
    lines += finding.elsewhere[:most]
    if finding.grown:
        lines.append(f"new, since {finding.grown}")
    if finding.assumed:
        lines.append(f"assumed: {'; '.join(finding.assumed)}")
    return lines


def shown(findings: Sequence[Finding]) -> list[Finding]:
    """The findings of the short answer: new errors first, and each kind before a second."""
    new = [each for each in findings if not each.is_known]
    replays = [each for each in new if each.code in REPLAYS]  # which the user asked about
    matter = [each for each in new if each.level != "note" and each.code not in REPLAYS]
    seen: Counter[FindingKind] = Counter()
    turns = []
    for number, finding in enumerate(matter):
        seen[finding.kind] += 1
        turns.append((finding.level != "error", seen[finding.kind], number))
    errors = sum(finding.level == "error" for finding in matter)
    most = max(min(errors, MOST_ERRORS), MOST_WITH_WARNINGS)
    chosen = {turn[-1] for turn in sorted(turns)[:most]}
    # A subject that could not be loaded has no cell in the table, so it is always named.
    return replays + [each for n, each in enumerate(matter) if n in chosen or not each.routes]


def place(finding: Finding) -> str:
    return for_a_line(f"{finding.file}:{finding.line}" if finding.line else finding.file or "")


def counted(findings: Sequence[Finding], *, full: bool) -> str:
    """The count of each level, such as "1 error, 3 warnings. --full shows 2 more findings." """
    levels = Counter(finding.level for finding in findings if not finding.is_known)
    new = "new " if any(finding.standing for finding in findings) else ""
    text = f"{count(levels['error'], new + 'error')}, {count(levels['warning'], new + 'warning')}"
    known = sum(each.is_known for each in findings if each.level != "note")
    text += f", {known} known." if known else "."
    if not full and (hidden := len(findings) - len(shown(findings))):
        text += f" --full shows {count(hidden, 'more finding')}."
    return text


def compared_with_source(tools: Sequence[Subject | NamedSchema]) -> Iterator[str]:
    """A sentence on the MCP tools whose source was seen, if there are any."""
    unseen = [each.name for each in tools if not each.declared]
    if seen := len(tools) - len(unseen):
        but = f", and not for {one_line(', '.join(unseen), MAX_NAME)}" if unseen else ""
        yield f"The server's list was compared with its source for {count(seen, 'tool')}{but}."


def tone(findings: Sequence[Finding]) -> Tone:
    levels = {finding.level for finding in findings if not finding.is_known}
    if "error" in levels:
        return "bad"
    return "warn" if "warning" in levels else "good"
