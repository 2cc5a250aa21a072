"""`arena diff`: two runs or baselines, compared."""

from pathlib import Path

from arena.analysis.baseline import read_baseline
from arena.analysis.diff import Diff, diff
from arena.store.reader import Run


def compare(old: str, new: str) -> Diff:
    return diff(read_baseline(old), read_baseline(new))


def runs_among(old: str, new: str) -> dict[str, Run]:
    """The sides of a diff that are run folders, and so have evidence."""
    return {side: Run(path) for side, path in (("old", old), ("new", new)) if Path(path).is_dir()}
