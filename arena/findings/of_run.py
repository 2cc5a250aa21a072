"""The one list of findings that every format of a run shows."""

from arena.findings.audit import Audit
from arena.findings.calls import Calls
from arena.findings.check import Check
from arena.findings.finding import Finding, merged
from arena.store.reader import Run


def findings_of(run: Run) -> list[Finding] | None:
    """Worst first. None for a run that is of frameworks, and not of a user's own code."""
    if run.header["report"] == "audit":
        return Audit(run).findings
    own = Calls(run.of_own_calls).findings if run.of_own_calls else None
    if run.header["report"] != "check":
        return own
    named = Check(run).findings
    return named if own is None else merged([*own, *named])


def is_incomplete(check: Run) -> bool:
    """Whether a check measured too little to pass, even with no gate."""
    if check.header["report"] == "calls":
        return Calls(check).measured_nothing
    named = Check(check)
    return named.measured_nothing or named.lacks_a_subject
