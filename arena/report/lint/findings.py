"""Lint's findings as people read them: each rule once, with every provider and place."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from arena.escaping import one_line
from arena.findings import codes
from arena.findings.finding import Finding
from arena.report.document import Cell, Items
from arena.report.findings import TONES, place
from arena.report.lint.words import MAX_NAME
from arena.report.words import count
from arena.schema import fields
from arena.schema.rules import PORTABILITY

MAX_PLACES = 5  # shown for one finding, without --full


def grouped(findings: Sequence[Finding]) -> list[list[Finding]]:
    """One group for each rule. Two rules that say the same of the same places share one."""
    by_rule = defaultdict(list)
    for finding in findings:
        by_rule[finding.rule or finding.key].append(finding)
    groups: dict[object, list[Finding]] = defaultdict(list)
    for found in by_rule.values():
        said = frozenset((each.code.name, _where(each), each.facts.why) for each in found)
        groups[said] += found
    return list(groups.values())


def is_minor(finding: Finding) -> bool:
    """Whether it waits for --full where there are several schemas."""
    return finding.code in (codes.RULE_UNCERTAIN, codes.NOT_PORTABLE)


def items(group: Sequence[Finding], *, full: bool, level: str = "") -> Items:
    """The first finding's message, and then where each is. `level` replaces the finding's own."""
    first = group[0]
    lines = list(dict.fromkeys(line for each in group for line in _places(each, first)))
    if not full and (more := len(lines[MAX_PLACES:])):
        schemas = len({(each.origin, each.subject, each.facts.which) for each in group})
        across = f"; {schemas:,} schemas have this" if schemas > 1 else ""
        lines[MAX_PLACES:] = [(f"and {count(more, 'more place')}{across}", "")]
    if providers := dict.fromkeys(route.dialect for each in group for route in each.routes):
        who = "advice on portability" if PORTABILITY in providers else f"on {', '.join(providers)}"
        lines.append((who, ", ".join(dict.fromkeys(each.rule or "" for each in group))))
    lines += [(f"help: {fix}", "") for fix in dict.fromkeys(each.fix for each in group)]
    title = f"{level or first.level}: {one_line(first.message, 600)}"
    return Items(Cell(title, "warn" if level else TONES[first.level]), lines)


def _places(finding: Finding, first: Finding) -> Iterator[tuple[str, str]]:
    name, line = _where(finding)
    for why in (finding.facts.why, *(why for _, why in finding.other_reasons)):
        yield (name if why == first.facts.why else f"{name}: {one_line(why)}"), line


def _where(finding: Finding) -> tuple[str, str]:
    name = fields.named(one_line(finding.subject, MAX_NAME), one_line(finding.field, MAX_NAME))
    return name, place(finding)
