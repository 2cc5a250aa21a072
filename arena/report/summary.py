"""A whole run's report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from arena.analysis.coverage import gaps
from arena.findings.of_run import findings_of, has_findings
from arena.report import calls, coverage, kinds, since
from arena.report.document import CodeBlock, Document, Heading, Paragraph, unfolded
from arena.report.findings import FindingsReport
from arena.report.formats import terminal
from arena.report.kinds import answer, audit
from arena.report.paths import short_paths
from arena.report.targets import live_targets
from arena.store.reader import EVIDENCE, Run

SCREEN_LINES = 37  # of 40: a command adds the next step, and the shell its prompt


def for_a_terminal(run: Run, *, brief: bool = False, full: bool = False) -> Document:
    """A run's report. A brief one that would not fit a screen has a line for each entry."""
    document = summary(run, brief=brief, full=full)
    could_fit = brief and not full and len(run.arenas) == 1
    if could_fit and terminal.render(document).count("\n") > SCREEN_LINES:
        return summary(run, brief=True, compact=True)
    return document


def summary(
    run: Run, *, brief: bool = False, full: bool = False, compact: bool = False
) -> Document:
    """A run's report. `brief` leaves out each case, and `full` adds every fold and finding."""
    document: Document = []
    if has_findings(run):
        for report in findings_reports(run, brief=brief, full=full):
            document += report.document
    else:
        for arena in run.arenas.values():
            if compact and arena.kind == "answer":
                document += answer.compact_summary(run, arena)
            else:
                document += kinds.KINDS[arena.kind].summary(run, arena, brief=brief)
    if full:
        document = unfolded(document)
    if left_out := gaps(run):
        document = [*coverage.notice(left_out), *coverage.without_praise(document)]
    return [*document, *live_targets(run), *versions(run), *shortfalls(run)]


def findings_reports(run: Run, *, brief: bool, full: bool) -> list[FindingsReport]:
    *others, last = _of_each_part(run, brief=brief, full=full)
    # A move is compared with today's calls, and says nothing of the baseline's.
    changes = () if run.before_the_move else since.blocks(findings_of(run).since, full=full)
    return [*others, replace(last, body=[*last.body, *changes])]


def _of_each_part(run: Run, *, brief: bool, full: bool) -> Iterator[FindingsReport]:
    found = findings_of(run)
    if found.audit:
        yield audit.report(found.audit, brief=brief, full=full)
    if found.calls:
        yield calls.report(found.calls, full=full)
    if found.check:
        from arena.report import check  # slow to import, and most runs have no use for it

        yield check.report(found.check, full=full)


def versions(run: Run) -> Document:
    found = sorted({run.version(entry) for entry in run.entries} - {""})
    return [Paragraph(f"Measured on {', '.join(found)}.", "muted")] if found else []


def shortfalls(run: Run) -> Document:
    """The run's errors and gaps. They end a report, so that a terminal still shows them."""
    causes: Counter[tuple[str, str]] = Counter()
    for row in run.rows() if run.outcomes["error"] else ():  # a long run takes time to read
        if row["outcome"] == "error":
            causes[row["framework"], short_paths(row["reason"] or "")] += 1
    document: Document = [Heading("Errors, which are not findings")] if causes else []
    for (framework, reason), count in causes.most_common(10):
        document += [Paragraph(f"{framework}, {count} trials:", "bad"), CodeBlock(reason)]
    if run.outcomes and not (run.folder / EVIDENCE).exists():
        document.append(Paragraph(f"{EVIDENCE} is lost. --resume runs the trials again.", "bad"))
    return [*document, *coverage.notice(gaps(run))]
