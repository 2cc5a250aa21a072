"""`arena score`: judge stored evidence again."""

from collections.abc import Iterator
from pathlib import Path

from arena.judge import judge
from arena.results import Row
from arena.store.reader import Run
from arena.store.writer import locked, replace_rows


def score(folder: str | Path) -> tuple[Run, int]:
    """Rewrites the run's trials.jsonl. Returns the run, and how many rows changed."""
    changed = sum(map(_judge_again, Run(folder).parts))
    return Run(folder), changed


def _judge_again(run: Run) -> int:
    changed = 0

    def judged() -> Iterator[Row]:
        nonlocal changed
        for old in run.rows():
            new = judge(run.trial(old), run.evidence(old), old["fingerprint"])
            changed += new != old
            yield new

    with locked(run.folder):
        replace_rows(run, judged())
    return changed
