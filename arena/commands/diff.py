"""`arena diff`: two runs or baselines, compared."""

from dataclasses import replace
from pathlib import Path

from arena.analysis.baseline import baseline_of, read_baseline
from arena.analysis.coverage import gaps
from arena.analysis.diff import Diff, diff
from arena.errors import bad_input
from arena.findings.diff import FindingsDiff, of_baselines, with_a_run
from arena.findings.of_run import findings_of, has_findings
from arena.store.gate import KnownFinding, holds_findings, read_known
from arena.store.reader import Run


def compare(old: str, new: str) -> Diff:
    """The cells that changed."""
    for side in map(Path, (old, new)):
        if side.is_file() and holds_findings(side):
            fix = "compare it with a check, an audit or another such baseline, without --cells."
            raise bad_input("is a baseline of findings, which holds no cells", fix, file=side)
    return diff(read_baseline(old), read_baseline(new))


def compare_findings(old: str, new: str) -> FindingsDiff | None:
    """The findings that changed. None where a side has only cells."""
    runs = runs_among(old, new)
    before, after = _findings(old, runs.get("old")), _findings(new, runs.get("new"))
    if before is None or after is None:
        return None
    if not {each.by for each in before} & _commands(runs.get("new"), after) and before and after:
        what = f"has findings of `arena {before[0].by}`, and {new} of `arena {after[0].by}`"
        raise bad_input(what, "compare two runs of one command.", file=old)
    result = with_a_run(before, runs["new"]) if "new" in runs else of_baselines(before, after)
    if "old" in runs and any(not gap.was_chosen for gap in gaps(runs["old"])):
        result = replace(result, is_partial=True)
    if len(runs) == 2:
        result = replace(result, packages=diff(*map(baseline_of, runs.values())).packages)
    return result


def runs_among(old: str, new: str) -> dict[str, Run]:
    """The sides of a diff that are run folders, and so have evidence."""
    return {side: Run(path) for side, path in (("old", old), ("new", new)) if Path(path).is_dir()}


def _findings(path: str, run: Run | None) -> list[KnownFinding] | None:
    if run:
        return findings_of(run).since.lines if has_findings(run) else None
    return read_known(Path(path)) if Path(path).is_file() and holds_findings(Path(path)) else None


def _commands(run: Run | None, known: list[KnownFinding]) -> set[str]:
    return {each.by for each in (findings_of(run).since.surveys if run else known)}
