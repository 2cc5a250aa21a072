"""Reports on `kind = "tool_call"`. A model's replies vary, so these speak of rates, not trials."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from arena.model import Arena, Case, Evidence, Json, Row, Trial
from arena.report.document import Cell, Code, Document, Heading, Table, Tone
from arena.report.statistics import Rate
from arena.report.studies import evolution, fidelity, mutation
from arena.report.studies.counts import Counts, seats_of
from arena.store.reader import Run

_STUDIES = {"fidelity": fidelity, "mutation": mutation, "evolution": evolution}
_GOOD = ("honoured", "correct", "accepted")
# A probe has no right answer, and the rest say nothing of the model.
_NO_GRADE = ("held", "broke", "sees_consts", "titles_only", "inconclusive")
_NO_FINDING = ("unsupported", "not_offered", "not_served")
_SEAT = ("arena", "entry", "provider", "dialect", "model", "variant", "stream")


def summary(run: Run, arena: Arena, *, brief: bool) -> Document:
    if not (seats := seats_of(run, arena)):
        return []
    study = _STUDIES[arena.cases[0].details["study"]]
    return [Heading(f"{arena.id}: {arena.title}"), *study.document(arena, seats, brief=brief)]


def cell(row: Row) -> Cell:
    if "counts" in row:
        counts: Counts = row["counts"]
        return Cell(", ".join(f"{n} {word}" for word, n in sorted(counts.verdicts.items())))
    word = row["verdict"] or row["outcome"]
    tones: dict[str, Tone] = {"passed": "good", "failed": "bad", "ungraded": "muted"}
    return Cell(word.replace("_", " "), tones[grade(row)])


def grade(row: Row) -> str:
    """Passed, failed or ungraded. As in the study's tables, a trial in no rate has not failed."""
    word = row["verdict"] or row["outcome"]
    if word in _GOOD:
        return "passed"
    is_left_out = row["study"] == "fidelity" and word == "no_call"
    return "ungraded" if is_left_out or word in _NO_GRADE + _NO_FINDING else "failed"


def detail(trial: Trial, row: Row, evidence: Evidence) -> Document:
    checks = {name: "yes" if passed else "no" for name, passed in row.get("checks", {}).items()}
    verdict = {
        "verdict": cell(row).text,
        "tool called": row["tool"],
        **checks,
        "problems": "\n".join(row["score"]["problems"]),
        "cut at the token limit": row["truncated"] and "yes",
    }
    document: Document = [Table(("model", ""), [(k, v) for k, v in verdict.items() if v])]
    details = trial.case.details
    parts = {
        "The arguments that were graded": row["value"],
        "To respect the feature, they must also fit": details.get("respects") or None,
        "Expected": details.get("expected"),
        "Before the migration": details.get("stale"),
    }
    for title, value in parts.items():
        if value is not None:
            document += [Heading(title), Code(json.dumps(value, ensure_ascii=False))]
    return document


def pools_of(case: Case) -> tuple[str, ...]:
    """A mutation task runs once, so only its kind and the whole have a rate."""
    return (case.group, mutation.ALL) if case.group else (case.id,)


def pooled(arena: Arena, rows: Iterable[Row]) -> Iterator[Row]:
    """One row for each cell, which `cell` and `facts` also take: what `arena diff` compares."""
    names = {case.id: pools_of(case) for case in arena.cases}
    cells: dict[tuple[Json, ...], Counts] = defaultdict(Counts)
    for row in rows:
        for name in names[row["case"]]:
            place = (name, *(row[field] for field in _SEAT))
            cells[place].add(row)
    for (name, *seat), counts in cells.items():
        where = dict(zip(_SEAT, seat, strict=True))
        outcome = _outcome(counts)
        yield where | {
            "kind": arena.kind,
            "case": name,
            "repeat": 0,
            "outcome": outcome,
            "counts": counts,
        }


def facts(row: Row) -> dict[str, Json]:
    if (counts := row.get("counts")) is None:
        (counts := Counts()).add(row)
    successes = counts.of(*_GOOD)
    is_probe = counts.of(*_NO_GRADE)
    return {
        "outcome": _outcome(counts),
        "successes": successes,
        # A forced call that never came is left out of fidelity's rate, but losing calls is a harm.
        "attempts": 0 if is_probe else counts.replies + counts.of("rejected", "not_served"),
        "rejected": counts.of("rejected"),
        "broke": counts.of("broke"),
        "held": counts.of("held"),
    }


def harm(old: Mapping[str, Json], new: Mapping[str, Json]) -> list[str]:
    """Only what chance cannot explain: the two 95% intervals must not meet."""
    rate, before = (Rate(f["successes"], f["attempts"]) for f in (new, old))
    held, held_before = (Rate(f["held"], f["held"] + f["broke"]) for f in (new, old))
    # A refusal is the API's rule, not the model's luck.
    if old["attempts"] and not old["rejected"] and new["rejected"] == new["attempts"] > 0:
        return ["rejected schema"]
    is_lower = rate.is_clearly_below(before) or held.is_clearly_below(held_before)
    return ["lower rate"] if is_lower else []


def _outcome(counts: Counts) -> str:
    if counts.replies or counts.of("rejected", "not_served"):
        return "measured"
    return "unsupported" if counts.of("unsupported") == counts.trials else "error"
