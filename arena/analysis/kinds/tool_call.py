"""Cells of `kind = "tool_call"`. A model's replies vary, so a cell is a rate, and not a trial."""

from collections import defaultdict
from collections.abc import Iterator

from arena.analysis.kinds.cell import ComparedCell, Regression
from arena.analysis.statistics import Rate
from arena.analysis.studies import ALL, Counts
from arena.judge.conclusions import PASSES, PROBED
from arena.model import Arena, Case
from arena.results import ToolCallRow, target_of
from arena.store.baseline import CellResult
from arena.store.labels import CellFacts
from arena.store.reader import Run


def cells(run: Run, arena: Arena) -> Iterator[ComparedCell]:
    names = {case.id: pools_of(case) for case in arena.cases}
    pools: dict[tuple[str, str, str], Counts] = defaultdict(Counts)
    members: dict[tuple[str, str, str], ToolCallRow] = {}
    for row in run.tool_call_rows(arena.id):
        for name in names[row["case"]]:
            pool = (name, row["entry"], target_of(row))
            pools[pool].add(row)
            members[pool] = row
    for pool, counts in pools.items():
        words = ", ".join(f"{count} {word}" for word, count in sorted(counts.verdicts.items()))
        result = CellResult("tool_call", words, facts(counts), None)
        yield ComparedCell(members[pool], pool[0], 0, result)


def pools_of(case: Case) -> tuple[str, ...]:
    """The case's pools. A mutation task runs once, so only its group and the whole have a rate."""
    return (case.group, ALL) if case.group else (case.id,)


def facts(counts: Counts) -> CellFacts:
    # A forced call that never came is left out of fidelity's rate, but losing calls is a harm.
    attempts = counts.replies + counts.of("rejected", "not_served")
    outcome = "unsupported" if counts.of("unsupported") == counts.trials else "error"
    return {
        "outcome": "measured" if attempts else outcome,
        "successes": counts.of(*PASSES),
        "attempts": 0 if counts.of(*PROBED) else attempts,
        "rejected": counts.of("rejected"),
        "broke": counts.of("broke"),
        "held": counts.of("held"),
    }


def worse(old: CellFacts, new: CellFacts) -> list[Regression]:
    """The regressions that chance cannot explain: the two 95% intervals must not meet."""
    rate, before = (Rate(f["successes"], f["attempts"]) for f in (new, old))
    held, held_before = (Rate(f["held"], f["held"] + f["broke"]) for f in (new, old))
    # A refusal is the API's rule, not the model's luck.
    if old["attempts"] and not old["rejected"] and new["rejected"] == new["attempts"] > 0:
        return ["rejected schema"]
    is_lower = rate.is_clearly_below(before) or held.is_clearly_below(held_before)
    return ["lower rate"] if is_lower else []
