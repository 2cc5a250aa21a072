"""The one list of findings that every format of a run shows."""

from arena.findings.audit import Audit
from arena.findings.check import Check
from arena.findings.finding import Finding
from arena.store.reader import Run


def findings_of(run: Run) -> list[Finding] | None:
    """Worst first. None for a run that is of frameworks, and not of a user's own code."""
    if run.header["report"] == "check":
        return Check(run).findings
    if run.header["report"] == "audit":
        return Audit(run).findings
    return None
