"""The exit status that findings and `--fail-on` give, in every command."""

from collections.abc import Collection, Sequence

from arena.findings.finding import Finding
from arena.findings.kinds import LEVELS, LEVELS_BY_WORD, Level

PASSED, FAILED, UNMEASURED = 0, 1, 3


def exit_status(
    findings: Sequence[Finding], fail_on: Collection[str], *, is_incomplete: bool = False
) -> int:
    """1 if a finding fails the gate, or else 3 if the gate would pass on what was not measured.

    `is_incomplete` says that the run itself fell short, which gives 3 even with no gate.
    """
    if failing(findings, fail_on):
        return FAILED
    levels = _levels(fail_on)
    gated = {kind for kind, level in LEVELS.items() if kind in fail_on or level in levels}
    if is_incomplete or any(each.unmeasured & gated for each in findings if not each.is_known):
        return UNMEASURED
    return PASSED


def failing(findings: Sequence[Finding], fail_on: Collection[str]) -> list[Finding]:
    """The new findings that `fail_on` names, by their level or by their kind."""
    levels = _levels(fail_on)
    return [
        finding
        for finding in findings
        if finding.code.can_fail and not finding.is_known
        if finding.level in levels or {finding.kind, *finding.code.also} & set(fail_on)
    ]


def _levels(fail_on: Collection[str]) -> set[Level]:
    return {level for word in fail_on for level in LEVELS_BY_WORD.get(word, ())}
