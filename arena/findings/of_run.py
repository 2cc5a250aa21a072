"""The findings of a run, which every format and the exit status share."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from arena.findings import survey
from arena.findings.audit import Audit
from arena.findings.calls import Calls
from arena.findings.finding import Finding, merged
from arena.findings.since import SinceBaseline
from arena.store.gate import GateRecord
from arena.store.reader import Run

if TYPE_CHECKING:
    from arena.findings.check import Check


@dataclass(frozen=True)
class RunFindings:
    """A run's audit, or else its project's calls, its check of named types, or both."""

    since: SinceBaseline
    audit: Audit | None = None
    calls: Calls | None = None
    check: "Check | None" = None

    @property
    def findings(self) -> list[Finding]:
        """Every finding, the new and the worst first."""
        parts = [part.findings for part in (self.audit, self.calls, self.check) if part]
        found = parts[0] if len(parts) == 1 else merged(each for part in parts for each in part)
        return [*found, *self.since.unused]

    @property
    def is_incomplete(self) -> bool:
        """Whether it measured too little to pass, even with no gate."""
        if self.check:
            return self.check.measured_nothing or self.check.lacks_a_subject
        if self.calls:
            return self.calls.measured_nothing
        return bool(self.audit and self.audit.why_no_pass)


def has_findings(run: Run) -> bool:
    """Whether it is of a user's own code. A run that only compares frameworks has none."""
    return run.header["report"] in ("audit", "calls", "check")


@lru_cache(maxsize=1)  # a command asks for them once for each format, and again for its gate
def findings_of(run: Run) -> RunFindings:
    return findings_under(run, run.gate)


def findings_under(run: Run, gate: GateRecord) -> RunFindings:
    """The run's findings, beside that gate's baseline."""
    report, own = run.header["report"], run.of_own_calls
    audit = Audit(run) if report == "audit" else None
    calls = Calls(own, gate) if own else None
    check = _check(run) if report == "check" else None
    parts: list[tuple[Audit | Calls | Check, survey.Surveyed]] = []
    if audit:
        parts.append((audit, survey.of_audit(audit)))
    if calls:
        parts.append((calls, survey.of_calls(calls, gate)))
    if check:
        parts.append((check, survey.of_check(check, gate)))
    since = SinceBaseline([each for _, each in parts], gate)
    for part, each in parts:
        part.findings = since.marked(each)
    return RunFindings(since, audit, calls, check)


def _check(run: Run) -> "Check":
    from arena.findings.check import Check  # slow to import, and most runs have no use for it

    return Check(run)
