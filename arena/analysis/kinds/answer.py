"""Cells of `kind = "answer"`."""

from collections.abc import Iterator

from arena.analysis.kinds.cell import Facts, Measured
from arena.model import Arena, Case
from arena.results import AnswerRow
from arena.store.reader import Run

SHORT = {"passed_through": "passed", "returned_nothing": "nothing", "provider_rejected": "refused"}


def label(row: AnswerRow) -> str:
    outcome = row["outcome"]
    if outcome in ("error", "unsupported"):
        return outcome
    text = f"{SHORT.get(outcome, outcome)} ({row['calls']})"
    if row["owner"] == "class":
        return f"{text}~"
    if row["silent_failure"]:
        text += "!s" if row["signal"] else "!"
    return f"{text}?" if row["false_rejection"] else text


def cells(run: Run, arena: Arena) -> Iterator[Measured]:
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
            "value": row["value"],
        }
        yield Measured(row, row["case"], row["repeat"], label(row), facts)


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: Facts, new: Facts) -> list[str]:
    ways = {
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


def _delivers(facts: Facts) -> bool:
    returned = facts["outcome"] in ("reprompted", "repaired", "passed_through")
    return returned and not facts["silent_failure"]
