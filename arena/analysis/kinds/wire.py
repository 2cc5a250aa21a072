"""Cells of `kind = "wire"`."""

from collections.abc import Iterable, Iterator

from arena.analysis.kinds.cell import Facts, Measured
from arena.model import KEYLESS_PROVIDERS, Arena, Case
from arena.results import VERDICTS, Flaw, Verdict, WireRow
from arena.store.reader import Run

MARKS: dict[Verdict, str] = dict(zip(VERDICTS, "=≈LTBRI", strict=True))
HARMS: dict[Verdict, str] = {
    "broken": "broken schema",
    "rejected": "rejected schema",
    "loosened": "loosened schema",
    "tightened": "tightened schema",
    "ignored": "ignored keyword",
}
NO_ANSWER = "kept, no answer"


def label(row: WireRow) -> str:
    if row["unsent"]:
        return "raises"
    if not row["verdicts"]:
        return "–" if row["outcome"] == "unsupported" else row["outcome"]
    marks = [
        MARKS[each] if each in row["harms"] else MARKS[each].lower() for each in row["verdicts"]
    ]
    return "".join([*marks, "~"] if row["class_changed"] else marks)


def place(flaw: Flaw) -> str:
    where = flaw["pointer"] or "the root"
    return f"{where} (in the prompt's copy)" if "copy" in flaw else where


def counted(rows: Iterable[WireRow]) -> list[WireRow]:
    """The rows behind every "kept" fraction."""
    return list(filter(is_tested, rows))


def is_tested(row: WireRow) -> bool:
    """A feature that the class lost was never tried."""
    return row["kept"] is not None and not row["class_changed"]


def came_back(row: WireRow) -> bool:
    """Whether the one valid answer of a schema's trial reached the caller."""
    return row["score"]["valid"] and row["score"]["faithful"]


def is_unanswered(row: WireRow) -> bool:
    """The schema went out whole, and is of no use all the same. A real model may be to blame."""
    return bool(row["kept"]) and row["provider"] in KEYLESS_PROVIDERS and not came_back(row)


def works(row: WireRow) -> bool:
    """What every table counts as kept."""
    return bool(row["kept"]) and not is_unanswered(row)


def cells(run: Run, arena: Arena) -> Iterator[Measured]:
    for row in run.wire_rows(arena.id):
        yield Measured(row, row["case"], row["repeat"], label(row), facts(row))


def facts(row: WireRow) -> Facts:
    return {
        "outcome": row["outcome"],
        "mechanism": row["mechanism"],
        "strict": row["strict"],
        "verdicts": row["verdicts"],
        "lost": row["lost"],
        "findings": sorted(set(map(_key, row["findings"]))),
    }


def pools_of(case: Case) -> tuple[str, ...]:
    return ()


def worse(old: Facts, new: Facts) -> list[str]:
    """A schema that used not to be sent is no worse for it."""
    if not old["verdicts"]:
        return []
    added = {_verdict_in(key) for key in new["findings"] if key not in old["findings"]}
    if not new["verdicts"] and new["outcome"] != "error":
        added.add("broken")  # it no longer goes out at all
    return [words for verdict, words in HARMS.items() if verdict in added]


def _key(flaw: Flaw) -> str:
    """How a baseline names a flaw. This and `_verdict_in` are its stored format."""
    return f"{flaw['verdict']} {place(flaw)} {flaw['keyword']}".strip()


def _verdict_in(key: str) -> str:
    return key.partition(" ")[0]
