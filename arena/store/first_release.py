"""Opens what the first release stored. It lacks some of what later ones store."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from arena.model import Arena, Case, Json, Subject, fault_named_by
from arena.store.header import Header

_UNSENT = "the framework raised before"  # it said so only in this sentence


def arena(folder: Path, files: list[str]) -> Arena:
    """It kept an arena's own files, and no cases."""
    from arena.load.arenas import arena_from_files
    from arena.load.text import read_text

    return arena_from_files({name: read_text(folder / name) for name in files})


def subjects(header: Header, arenas: dict[str, Arena]) -> list[Json]:
    """A check had one schema, in two arenas."""
    if header["report"] != "check":
        return []
    by_kind = {each.kind: each for each in arenas.values()}
    wire, values = by_kind["wire"], by_kind["answer"]
    count = sum(case.group == "violations" for case in values.cases)
    return [asdict(Subject(wire.title, wire.cases[0].slot, wire.id, values.id, violations=count))]


def row(old: Json, case_of: Callable[[Json], Case]) -> Json:
    """With each later field that its own fields can tell. `arena score` finds the rest."""
    from arena.judge import conclusions

    new = {"fingerprint": None} | old | {"score": {"extraction": None} | old["score"]}
    if old["kind"] == "answer":
        return conclusions.of_an_answer(_answer(new, case_of))
    if old["kind"] == "wire":
        is_unsent = not old["verdicts"] and (old["reason"] or "").startswith(_UNSENT)
        later: Json = {"unsent": is_unsent, "kept": None, "provider_changes": []}
        return conclusions.of_a_schema(later | new)
    return conclusions.of_a_call(new)


def _answer(old: Json, case_of: Callable[[Json], Case]) -> Json:
    from arena.judge import by_class, harm
    from arena.judge.values import Received

    new = {
        "signal": None,
        "fault": fault_named_by(old["case"]),
        "unenforced": False,
        "class_accepts": None,
        "told_otherwise": False,
        "unjudged_repair": False,
        "mistyped": [],
    } | old
    if old["silent_failure"]:
        case = case_of(old)
        new["unenforced"] = by_class.keeps_the_fault(case, old["value"], rejected=False)
    is_empty = Received(old["value"]).is_nothing
    return {"harm": harm.worst(new, is_empty=is_empty, is_lenient=False)} | new
