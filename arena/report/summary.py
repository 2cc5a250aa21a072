"""A whole run's report."""

from collections import Counter

from arena.analysis.coverage import gaps
from arena.findings.calls import Calls
from arena.report import calls, check, coverage, kinds
from arena.report.document import Code, Document, Heading, Paragraph, unfolded
from arena.report.kinds import audit
from arena.report.paths import short_paths
from arena.report.targets import live_targets
from arena.store.reader import EVIDENCE, Run


def summary(run: Run, *, brief: bool = False, full: bool = False) -> Document:
    """`brief` leaves out each case's result. `full` opens every fold, and lists every finding."""
    document: Document = []
    if run.of_own_calls:
        document += calls.summary(Calls(run.of_own_calls), full=full)
    if is_check(run):
        document += check.summary(run, full=full)
    elif is_audit(run):
        document += audit.summary(run, run.arenas["audit"], brief=brief, full=full)
    elif not run.of_own_calls:
        for arena in run.arenas.values():
            document += kinds.KINDS[arena.kind].summary(run, arena, brief=brief)
    if full:
        document = unfolded(document)
    if left_out := gaps(run):
        document = [*coverage.notice(left_out), *coverage.without_praise(document)]
    return [*document, *live_targets(run), *versions(run), *shortfalls(run)]


def versions(run: Run) -> Document:
    found = sorted({run.version(entry) for entry in run.entries} - {""})
    return [Paragraph(f"Measured on {', '.join(found)}.", "muted")] if found else []


def is_check(run: Run) -> bool:
    return run.header["report"] == "check"


def is_audit(run: Run) -> bool:
    return run.header["report"] == "audit"


def shortfalls(run: Run) -> Document:
    """Ends a report, so that a terminal still shows it after a long one."""
    causes: Counter[tuple[str, str]] = Counter()
    for row in run.rows():
        if row["outcome"] == "error":
            causes[row["framework"], short_paths(row["reason"] or "")] += 1
    document: Document = [Heading("Errors, which are not findings")] if causes else []
    for (framework, reason), count in causes.most_common(10):
        document += [Paragraph(f"{framework}, {count} trials:", "bad"), Code(reason)]
    if run.outcomes and not (run.folder / EVIDENCE).exists():
        document.append(Paragraph(f"{EVIDENCE} is lost. --resume runs the trials again.", "bad"))
    return [*document, *coverage.notice(gaps(run))]
