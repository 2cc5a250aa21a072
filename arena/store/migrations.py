"""Brings what earlier releases stored into today's shape. No other module knows an earlier one.

Two kinds of run folder have format 1. The first release's is not `closed`: it holds no resolved
cases, and its rows lack many fields. Each function leaves what is already current as it is, since
a folder that was resumed or scored again holds both. Imports are late, so that a current folder
opens without the loader or the judge.
"""

import re
from dataclasses import asdict, replace
from pathlib import Path

import msgspec

from arena.load.text import read_text
from arena.model import Arena, Case, Entry, Evidence, Exchange, Json, Subject
from arena.store.header import Header, as_stored

_VIOLATIONS, _BY_THE_CLASS = "violations", "what only the class rejects"  # groups of cases
_UNSENT = "the framework raised before"  # the first release said so only in this sentence


def header(stored: Header) -> Header:
    """The header with every field of each entry, or else resume would see a change."""
    stored["entries"] = as_stored(msgspec.convert(stored["entries"], dict[str, Entry]))
    return stored


def arena_from_its_files(folder: Path, files: list[str]) -> Arena:
    """An arena of a folder that is not closed."""
    from arena.load.arenas import arena_from_files

    return arena_from_files({name: read_text(folder / name) for name in files})


def subjects(arenas: dict[str, Arena]) -> list[Json]:
    """What a check that stored no subjects was given: one schema, in two arenas."""
    by_kind = {each.kind: each for each in arenas.values()}
    wire, values = by_kind["wire"], by_kind["answer"]
    count = sum(case.group == _VIOLATIONS for case in values.cases)
    return [asdict(Subject(wire.title, wire.cases[0].slot, wire.id, values.id, violations=count))]


def arena_of_a_check(arena: Arena) -> Arena:
    """The arena with the details of each bad value, which were only in its title."""
    return replace(arena, cases=tuple(map(_case_of_a_check, arena.cases)))


def _case_of_a_check(case: Case) -> Case:
    if case.group not in (_VIOLATIONS, _BY_THE_CLASS) or "keyword" in case.details:
        return case
    pointer = re.sub(r"/\d+$", "", case.title) if case.group == _VIOLATIONS else ""
    details = case.details.copy()
    details["keyword"] = "null" if pointer.endswith(" (null)") else pointer.rpartition("/")[2]
    details.setdefault("field", "")
    details.setdefault("what", f"it breaks {case.title}")
    return replace(case, details=details)


def row(old: Json, case: Case) -> Json:
    """The row with each later field that its own fields can tell. `arena score` finds the rest."""
    from arena.judge.conclusions import conclude

    new = {"fingerprint": None} | old | {"score": {"extraction": None} | old["score"]}
    if new["kind"] == "answer" and "harm" not in new:
        new = _answer_row(new, case)
    elif new["kind"] == "wire":
        new = _wire_row(new, case)
    elif new["kind"] == "audit":
        new.setdefault("complete", True)
    conclude(new)
    return new


def _answer_row(old: Json, case: Case) -> Json:
    from arena.judge import by_class, harm
    from arena.judge.values import Received

    is_silent = old["silent_failure"]
    new = {
        "signal": None,
        "fault": case.fault or case.id,
        "unenforced": is_silent and by_class.keeps_the_fault(case, old["value"], rejected=False),
        "class_accepts": None,
        "told_otherwise": False,
        "unjudged_repair": False,
        "mistyped": [],
    } | old
    is_empty = Received(old["value"]).is_nothing
    return new | {"harm": harm.worst(new, is_empty=is_empty, is_lenient=False)}


def _wire_row(old: Json, case: Case) -> Json:
    from arena.schema import fields

    is_unsent = not old["verdicts"] and (old["reason"] or "").startswith(_UNSENT)
    new = {"unsent": is_unsent, "provider_changes": []} | old
    for flaw in (*new["findings"], *(new["class"]["findings"] if new["class"] else ())):
        if "field" not in flaw:
            flaw["field"] = fields.field_at(case.schema, flaw["pointer"])
    for change in new["provider_changes"]:
        change.setdefault("keyword", "required")  # the only change that was known
    return new


def evidence_of_a_study(seen: Evidence, dialect: str) -> Evidence:
    """The evidence, with today's status for each body that came with a 200 and is no reply."""
    from arena.dialects import BY_NAME
    from arena.dialects.neutral import MalformedError
    from arena.traffic.complaints import complaint_in

    def upgraded(exchange: Exchange) -> Exchange:
        try:
            if exchange.status == 200:
                BY_NAME[dialect].read_reply(exchange.reply)
        except MalformedError:
            return replace(exchange, status=complaint_in(200, exchange.reply).status)
        return exchange

    return replace(seen, exchanges=tuple(map(upgraded, seen.exchanges)))


def baseline(stored: Json) -> Json:
    """The baseline with each result's state, and with a gap where it has trials in error."""
    from arena.store.labels import state_in_label

    for result in stored["results"].values():
        if "state" not in result:
            result["state"] = state_in_label(result["kind"], result["label"], result["facts"])
    has_errors = any(each["facts"]["outcome"] == "error" for each in stored["results"].values())
    errors = {"cause": "errors", "text": "some trials ended in error."}
    return {"gaps": [errors] if has_errors else []} | stored
