"""A run, or the difference between two, in each format that is written to a file."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from arena.analysis.coverage import gaps
from arena.analysis.diff import ChangedCell, Diff
from arena.errors import bad_input
from arena.findings.finding import Finding
from arena.findings.lint import Lint
from arena.findings.of_run import findings_of, has_findings
from arena.findings.since import SinceBaseline
from arena.model import KEYLESS_RESPONDERS, Json
from arena.report import diff, heatmap, lint, since
from arena.report import findings as listing
from arena.report.formats import annotations, csv, junit, markdown, terminal
from arena.report.lint import data as lint_data
from arena.report.paths import short_paths
from arena.report.repository import Repository
from arena.report.summary import for_a_terminal, summary
from arena.report.vocabulary import STATES, VERDICTS
from arena.results import Row, flaws_of, place_of, target_of
from arena.store.labels import label
from arena.store.reader import Run


def of_run(run: Run, name: str, *, brief: bool = False, full: bool = False) -> str:
    if name == "table":
        return terminal.render(for_a_terminal(run, brief=brief, full=full))
    if name == "markdown":
        text = markdown.render(summary(run, brief=brief, full=full))
        return (
            text if markdown.fits(text) else markdown.render_within_limit(summary(run, brief=True))
        )
    if name == "svg":
        return heatmap.svg(run)
    if name == "html":
        from arena.report.html import page, views

        return page.render(views.of_run(run))
    findings = findings_of(run).findings if has_findings(run) else None
    if findings is not None and name in ("sarif", "github", "junit"):
        return _of_findings(findings, name, Repository(run.header["command"], run.folder))
    if name in ("sarif", "github"):
        fix = "choose another format, or a run of `arena check` or `arena audit`."
        raise bad_input(f"has no findings to write as {name}", fix, file=run.folder)
    rows = sorted((row for part in run.parts for row in part.rows()), key=lambda row: row["key"])
    left_out = gaps(run)
    if name == "csv":
        return csv.trials(rows, KEYLESS_RESPONDERS, partial=bool(left_out))
    if name == "json":
        listed = {} if findings is None else {"findings": [each.as_json() for each in findings]}
        if findings is not None:
            listed |= since.as_json(findings_of(run).since)
        if own := run.of_own_calls:
            listed["calls"] = [call.as_json() for call in own.calls]
        partial = [gap.text for gap in left_out]
        return _json({**listed, "run": run.header, "partial": partial, "trials": rows})
    suites = defaultdict(list)
    for row in rows:
        simulated = " (simulated)" if row["provider"] in KEYLESS_RESPONDERS else ""
        suites[f"{row['arena']} · {target_of(row)}{simulated}"].append(_test(run, row))
    for gap in left_out:
        if gap.cause != "errors":  # each of those is a test in error already
            suites["coverage"].append(_gap(gap.text, "skipped" if gap.was_chosen else "error"))
    return junit.render(suites)


def of_lint(
    found: Lint, changes: SinceBaseline, name: str, command: str, *, full: bool, failed: bool
) -> str:
    findings = [*found.findings, *changes.unused]
    if name == "json":
        listed = {"findings": [each.as_json() for each in findings], **since.as_json(changes)}
        return _json(lint_data.as_json(found, failed=failed) | listed)
    if name == "table":
        return terminal.render(lint.document(found, changes, full=full))
    if name == "markdown":
        return markdown.render_within_limit(lint.document(found, changes, full=full))
    return _of_findings(findings, name, Repository(command))


def _of_findings(findings: Sequence[Finding], name: str, repository: Repository) -> str:
    """The findings as sarif, github or junit."""
    if name == "sarif":
        return annotations.sarif(findings, repository)
    if name == "github":
        return annotations.github(findings, repository)
    return junit.render({"findings (simulated providers)": _findings_as_tests(findings)})


def of_diff(result: Diff, name: str, runs: Mapping[str, Run]) -> str:
    """A diff in that format. `runs` holds "old" and "new", where they are run folders."""
    if name == "table":
        return terminal.render(diff.document(result, runs))
    if name == "markdown":
        return markdown.render_within_limit(diff.document(result, runs))
    if name == "html":
        from arena.report.html import page, views

        return page.render(views.of_diff(result, runs))
    changes = [(change, _as_stored(change)) for change in result.changes]
    if name == "json":
        listed = {"changes": [stored for _, stored in changes]}
        return _json({"regressions": result.regressions, **vars(result), **listed})
    if name == "csv":
        named, is_partial = ("entry", "case", "where", "old", "new"), bool(result.partial)
        lines = (
            (change.verdict, change.is_regression, *map(stored.get, named), is_partial)
            for change, stored in changes
        )
        partial = (("partial", False, "", "", text, "", "", True) for text in result.partial)
        return csv.table(("change", "regression", *named, "partial"), [*lines, *partial])
    suites = defaultdict(list)
    for change, stored in changes:
        status: junit.Status = "failure" if change.is_regression else "passed"
        text = f"{stored['old']}\n→ {stored['new']}"
        test = junit.Test(change.series.entry, change.case, status, change.verdict, text)
        suites[change.where].append(test)
    for text in result.partial:
        suites["coverage"].append(_gap(text, "error" if result.unmeasured else "skipped"))
    unchanged = junit.Test("arena", "unchanged cells", "passed", f"{result.unchanged} cells")
    return junit.render({**suites, "unchanged": [unchanged]})


def _as_stored(change: ChangedCell) -> dict[str, Json]:
    """A change as the formats for machines have it, with labels in place of words."""
    old, new = diff.sides(change, lambda result: result.label)
    return {
        "verdict": change.verdict,
        "entry": change.series.entry,
        "where": change.where,
        "case": change.case,
        "old": old,
        "new": new,
        "key": change.key,
        "is_simulated": change.is_simulated,
    }


def _findings_as_tests(findings: Sequence[Finding]) -> list[junit.Test]:
    """A test for each finding, or one that passes. A new error fails."""
    tests, names = [], Counter[str]()
    for finding in findings:
        status: junit.Status = "skipped" if finding.kind == "untested" else "passed"
        if finding.level == "error":
            status = "skipped" if finding.is_known else "failure"
        name = f"{finding.kind} {finding.field}".strip()
        names[finding.subject + name] += 1  # CI systems tell tests apart by class and name alone
        if (number := names[finding.subject + name]) > 1:
            name += f" #{number}"
        text = "\n".join(filter(None, (listing.place(finding), annotations.text_of(finding))))
        tests.append(junit.Test(finding.subject, name, status, finding.message, text))
    return tests or [junit.Test("arena", "no finding", "passed", "")]


def _gap(text: str, status: junit.Status) -> junit.Test:
    return junit.Test("arena", f"only a part of a run: {text}", status, text)


def _test(run: Run, row: Row) -> junit.Test:
    """A trial as a test. A control promises nothing about its output, so it fails no such test."""
    state = row["state"]
    is_excused = row["control"] and row["kind"] == "answer" and run.trial(row).case.slot == "output"
    statuses: dict[str, junit.Status] = {"error": "error", "unsupported": "skipped"}
    status = statuses.get(state, "failure" if STATES[state].fails and not is_excused else "passed")
    found = (
        f"{VERDICTS[f['verdict']].word} at {place_of(f)}: {f['message']}" for f in flaws_of(row)
    )
    lines = [STATES[state].meaning, row["reason"], *row["score"]["problems"], *found]
    # CI systems tell tests apart by class and name alone.
    name = f"{row['case']} [{target_of(row)}]"
    if row["repeat"]:
        name += f" #{row['repeat'] + 1}"
    message = f"{STATES[state].word}: {label(row)}"
    text = short_paths("\n".join(filter(None, lines)))
    return junit.Test(f"{row['arena']}.{row['entry']}", name, status, message, text)


def _json(value: Json) -> str:
    return json.dumps(value, indent=2) + "\n"
