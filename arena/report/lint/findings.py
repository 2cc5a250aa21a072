"""Groups lint's findings, so that each rule is shown once with every provider and place."""

from collections import defaultdict
from collections.abc import Sequence

from arena.findings import codes
from arena.findings.finding import Finding
from arena.report import findings as listing
from arena.report.document import Items
from arena.schema.rules import PORTABILITY


def grouped(findings: Sequence[Finding]) -> list[list[Finding]]:
    """One group for each rule. Two rules that say the same of the same places share one."""
    by_rule = defaultdict(list)
    for finding in findings:
        by_rule[finding.rule or finding.key].append(finding)
    groups: dict[object, list[Finding]] = defaultdict(list)
    for found in by_rule.values():
        said = frozenset((f.code, f.subject, f.field, f.file, f.line, f.facts.why) for f in found)
        groups[said] += found
    return list(groups.values())


def is_minor(finding: Finding) -> bool:
    """Whether it waits for --full where there are several schemas."""
    return finding.code in (codes.RULE_UNCERTAIN, codes.NOT_PORTABLE)


def block(group: Sequence[Finding], *, full: bool, level: str = "") -> Items:
    """The group as one finding, with every provider and rule. `level` replaces its own."""
    providers = dict.fromkeys(route.dialect for each in group for route in each.routes)
    who = "advice on portability" if PORTABILITY in providers else f"on {', '.join(providers)}"
    rules = ", ".join(dict.fromkeys(each.rule or "" for each in group))
    return listing.block(group, f"{who} [{rules}]" if providers else "", full=full, level=level)
