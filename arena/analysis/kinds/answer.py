"""Cells of `kind = "answer"`."""

from collections.abc import Iterator

from arena.analysis.kinds.cell import ComparedCell, Regression
from arena.model import Arena, Case
from arena.store.baseline import digest
from arena.store.labels import CellFacts
from arena.store.reader import Run


def cells(run: Run, arena: Arena) -> Iterator[ComparedCell]:
    for row in run.answer_rows(arena.id):
        facts = {
            "outcome": row["outcome"],
            "calls": row["calls"],
            "mechanism": row["mechanism"],
            "strict": row["strict"],
            "silent_failure": row["silent_failure"],
            "false_rejection": row["false_rejection"],
            "feedback": row["feedback"],
            "exception": row["exception"],
            "value": None if row["value"] is None else digest(row["value"]),
        }
        yield ComparedCell.of_trial(row, facts)


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: CellFacts, new: CellFacts) -> list[Regression]:
    ways: dict[Regression, bool] = {
        "silent failure": new["silent_failure"] and not old["silent_failure"],
        "false rejection": new["false_rejection"] and not old["false_rejection"],
        "no longer recovers": _delivers(old) and not _delivers(new),
        # Calls that buy the end of a silent failure or an exception are well spent.
        "more calls": new["calls"] > old["calls"]
        and old["silent_failure"] <= new["silent_failure"]
        and _delivers(old) >= _delivers(new),
        "feedback lost": old["feedback"] == "told" and new["feedback"] not in ("told", None),
    }
    return [name for name, is_worse in ways.items() if is_worse]


def _delivers(facts: CellFacts) -> bool:
    returned = facts["outcome"] in ("reprompted", "repaired", "passed_through")
    return returned and not facts["silent_failure"]
