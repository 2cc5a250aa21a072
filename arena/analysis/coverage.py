"""What a run leaves out. A part of a run can show a failure, but never that there is none."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from arena.results import Gap
from arena.store.reader import Run


def gaps(run: Run) -> list[Gap]:
    """What the run leaves out, which is nothing for a whole run."""
    return list(_gaps(run))


def _gaps(run: Run) -> Iterator[Gap]:
    stored, errors, expected = run.outcomes.total(), run.outcomes["error"], run.header["trials"]
    is_audit = run.header["report"] == "audit"
    flag, again = (
        ("--fault", "Run it again") if is_audit else ("--case", "Run it again with --resume")
    )
    if stored < expected:
        yield Gap("unfinished", f"Unfinished: {stored} of {expected} trials. {again}.")
    if errors:
        yield Gap("errors", f"{errors} of {stored} trials ended in error.")
    if shard := run.header["shard"]:
        yield Gap("shard", f"This is shard {shard[0]} of {shard[1]} alone.")
    for name, described in run.header["arenas"].items():
        if globs := described["cases"]:
            cases = [case.id for case in run.arenas[name].cases]
            chosen = [c for c in cases if c in globs or any(fnmatchcase(c, g) for g in globs)]
            if len(chosen) < len(cases):
                yield Gap(
                    "cases", f"{flag} chose {len(chosen)} of the {len(cases)} cases of {name}."
                )
