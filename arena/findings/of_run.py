"""The findings of a run, which every format and the exit status share."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from arena.findings.audit import Audit
from arena.findings.calls import Calls
from arena.findings.finding import Finding, merged
from arena.store.reader import Run

if TYPE_CHECKING:
    from arena.findings.check import Check


@dataclass(frozen=True)
class RunFindings:
    """A run's audit, or else its project's calls, its check of named types, or both."""

    audit: Audit | None = None
    calls: Calls | None = None
    check: "Check | None" = None

    @property
    def findings(self) -> list[Finding]:
        """Every finding, worst first."""
        parts = [part.findings for part in (self.audit, self.calls, self.check) if part]
        return parts[0] if len(parts) == 1 else merged(each for part in parts for each in part)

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
    report, own = run.header["report"], run.of_own_calls
    return RunFindings(
        Audit(run) if report == "audit" else None,
        Calls(own) if own else None,
        _check(run) if report == "check" else None,
    )


def _check(run: Run) -> "Check":
    from arena.findings.check import Check  # slow to import, and most runs have no use for it

    return Check(run)
