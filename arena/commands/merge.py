"""`arena merge`: join the shards of one run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.errors import InputError, Problem
from arena.store.header import CONFIGURATION, differences
from arena.store.reader import Run
from arena.store.writer import writing


def merge(folders: Sequence[str | Path], out: str | Path) -> Run:
    runs = [Run(folder) for folder in folders]
    if problems := list(_strangers(runs)) or [*_gaps(runs), *_unfinished(runs)]:
        raise InputError(*problems)
    for run in runs:  # lost evidence stops the merge before it has written half a folder
        for row in run.rows():
            run.evidence(row)
    first = runs[0]
    header = first.header | {
        "shard": None,
        "trials": sum(run.header["trials"] for run in runs),
        "environments": {k: v for run in runs for k, v in run.header["environments"].items()},
    }
    with writing(Path(out), header, list(first.arenas.values())) as writer:
        for run in sorted(runs, key=_shard):
            for row in run.rows():
                writer.append(row, run.evidence(row))
    return Run(out)


def _shard(run: Run) -> tuple[int, int]:
    index, total = run.header["shard"] or (1, 1)
    return index, total


def _strangers(runs: Sequence[Run]) -> Iterator[Problem]:
    first = runs[0]
    packages: dict[str, object] = {}
    for run in runs:
        changed = differences(_shard(first)[1], _shard(run)[1], "the number of shards")
        for part in CONFIGURATION:
            changed += differences(first.header[part], run.header[part], part)
        for name, environment in run.header["environments"].items():
            own = environment["packages"]
            changed += differences(packages.setdefault(name, own), own, f"the packages of {name}")
        if changed:
            what = f"is from another configuration than {first.folder}: {'; '.join(changed[:10])}"
            yield Problem(what, "run every shard with the same command and files.", str(run.folder))


def _gaps(runs: Sequence[Run]) -> Iterator[Problem]:
    total = _shard(runs[0])[1]
    given = Counter(_shard(run)[0] for run in runs)
    for index in range(1, total + 1):
        if not given[index]:
            yield Problem(
                f"shard {index}/{total} is missing", f"run it with --shard {index}/{total}."
            )
        elif given[index] > 1:
            folders = " and ".join(str(run.folder) for run in runs if _shard(run)[0] == index)
            yield Problem(f"shard {index}/{total} is doubled: {folders}", "name it once.")


def _unfinished(runs: Sequence[Run]) -> Iterator[Problem]:
    for run in runs:
        if (stored := run.outcomes.total()) < run.header["trials"]:
            what = f"has {stored} of its {run.header['trials']} trials"
            yield Problem(what, "finish it with --resume.", str(run.folder))
