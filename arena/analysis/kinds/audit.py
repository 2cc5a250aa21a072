"""Cells of an audit."""

from collections.abc import Iterator

from arena.analysis.kinds.cell import REGRESSION_BY_VERDICT, ComparedCell, Regression
from arena.model import Arena, Case
from arena.store.labels import CellFacts
from arena.store.reader import Run


def cells(run: Run, arena: Arena) -> Iterator[ComparedCell]:
    for row in run.audit_rows():
        facts = {
            "outcome": row["outcome"],
            "mechanism": row["mechanism"],
            "strict": row["strict"],
            "silent_failure": row["conduct"] in ("unenforced", "swallowed"),
            "retries": 0 if row["conduct"] == "hung" else row["retries"],  # that is the clock's
            "feedback": row["feedback"],
            "flaws": sorted([f["verdict"], f["field"], f["keyword"]] for f in row["findings"]),
        }
        yield ComparedCell.of_trial(row, facts)


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: CellFacts, new: CellFacts) -> list[Regression]:
    was_unbounded, is_unbounded = (each["outcome"] in ("runaway", "hung") for each in (old, new))
    ways: dict[Regression, bool] = {
        "silent failure": new["silent_failure"] and not old["silent_failure"],
        "no longer recovers": old["outcome"] in ("reprompted", "repaired")
        and new["outcome"] == "raised",
        "more calls": (is_unbounded and not was_unbounded)
        or (old["outcome"] == new["outcome"] and new["retries"] > old["retries"]),
        "feedback lost": old["feedback"] == "told" and new["feedback"] not in ("told", None),
    }
    flaws = [REGRESSION_BY_VERDICT[flaw[0]] for flaw in new["flaws"] if flaw not in old["flaws"]]
    return [*(name for name, is_worse in ways.items() if is_worse), *flaws]
