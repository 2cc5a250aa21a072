"""Cells of an audit."""

from collections.abc import Iterator

from arena.analysis.kinds.cell import Facts, Measured
from arena.model import Arena, Case
from arena.results import AuditRow, Conduct
from arena.store.reader import Run

WORDS: dict[Conduct, str] = {
    "unenforced": "let it through",
    "runaway": "never stopped",
    "hung": "hit the time limit",
    "untold": "could not tell",
    "stopped": "stopped",
    "asked_again": "asked again",
    "coped": "coped",
    "sent": "sent",
}
_HARMS = {
    "rejected": "rejected schema",
    "tightened": "tightened schema",
    "ignored": "ignored keyword",
}


def label(row: AuditRow) -> str:
    if row["outcome"] == "error":
        return "error"
    if row["findings"]:
        return ", ".join(sorted({flaw["verdict"] for flaw in row["findings"]}))
    words = WORDS[row["conduct"]]
    return f"{words} ({row['retries']})" if row["conduct"] == "asked_again" else words


def cells(run: Run, arena: Arena) -> Iterator[Measured]:
    for row in run.audit_rows():
        facts = {
            "outcome": row["outcome"],
            "mechanism": row["mechanism"],
            "strict": row["strict"],
            "silent_failure": row["conduct"] == "unenforced",
            "retries": 0 if row["conduct"] == "hung" else row["retries"],  # that is the clock's
            "feedback": row["feedback"],
            "flaws": sorted([f["verdict"], f["field"], f["keyword"]] for f in row["findings"]),
        }
        yield Measured(row, row["case"], row["repeat"], label(row), facts)


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: Facts, new: Facts) -> list[str]:
    was_unbounded, is_unbounded = (each["outcome"] in ("runaway", "hung") for each in (old, new))
    ways = {
        "silent failure": new["silent_failure"] and not old["silent_failure"],
        "no longer recovers": old["outcome"] in ("reprompted", "repaired")
        and new["outcome"] == "raised",
        "more calls": (is_unbounded and not was_unbounded)
        or (old["outcome"] == new["outcome"] and new["retries"] > old["retries"]),
        "feedback lost": old["feedback"] == "told" and new["feedback"] not in ("told", None),
    }
    flaws = [_HARMS[flaw[0]] for flaw in new["flaws"] if flaw not in old["flaws"]]
    return [*(name for name, is_worse in ways.items() if is_worse), *flaws]
