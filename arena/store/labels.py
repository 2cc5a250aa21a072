"""The short forms that baselines, histories and the matrix's JSON store, to and from values.

No other module reads or makes one. They never change, since stored files hold them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from arena.judge.conclusions import STATE_OF_CONDUCT, by_its_harm, state_of_schema
from arena.model import Json
from arena.results import (
    SILENT_FAILURES,
    STATE_OF_HARM,
    VERDICTS,
    AnswerRow,
    AuditRow,
    Conduct,
    Row,
    State,
    Verdict,
    WireRow,
)

CellFacts = Mapping[str, Json]  # what is compared of a cell. A name is only ever added

_SHORT = {"passed_through": "passed", "returned_nothing": "nothing", "provider_rejected": "refused"}
_MARKS: dict[Verdict, str] = dict(zip(VERDICTS, "=≈LTBRI", strict=True))
_CONDUCTS: dict[Conduct, str] = {
    "unenforced": "let it through",
    "runaway": "never stopped",
    "hung": "hit the time limit",
    "swallowed": "hid the failure",
    "untold": "could not tell",
    "stopped": "stopped",
    "asked_again": "asked again",
    "coped": "coped",
    "sent": "sent",
}
_IN_BY_FAULT: dict[State, State] = {
    "silent_nothing": "silent",
    "signalled_nothing": "signalled",
    "own_loop": "runaway",
}


class PlacedFlaw(NamedTuple):
    """A flaw as a baseline knows it."""

    verdict: str
    where: str  # its pointer and its keyword

    def __str__(self) -> str:
        return f"{self.verdict} {self.where}".strip()


class Symptom(NamedTuple):
    """A flaw or a harm as a history knows it: with no place, so it is the same in any schema."""

    verdict: str  # of a flaw, or else the harm
    keyword: str
    traits: tuple[str, ...]  # a flaw's rule and flags, or whether the bad reply was repeated

    def __str__(self) -> str:
        return " ".join([self.verdict, self.keyword or "-", *self.traits])


def label(row: Row) -> str:
    """A trial's short label, such as `passed (1)!` or `=R`."""
    if row["kind"] == "answer":
        return _answer_label(row)
    if row["kind"] == "wire":
        return _wire_label(row)
    if row["kind"] == "audit":
        return _audit_label(row)
    return (row["verdict"] or row["outcome"]).replace("_", " ")


def _answer_label(row: AnswerRow) -> str:
    outcome = row["outcome"]
    if outcome in ("error", "unsupported"):
        return outcome
    text = f"{_SHORT.get(outcome, outcome)} ({row['calls']})"
    if row["owner"] == "class":
        return f"{text}~"
    if row["silent_failure"]:
        text += "!s" if row["signal"] else "!"
    return f"{text}?" if row["false_rejection"] else text


def _wire_label(row: WireRow) -> str:
    if row["unsent"]:
        return "raises"
    if not row["verdicts"]:
        return "–" if row["outcome"] == "unsupported" else row["outcome"]
    marks = [
        _MARKS[each] if each in row["harms"] else _MARKS[each].lower() for each in row["verdicts"]
    ]
    return "".join([*marks, "~"] if row["class_changed"] else marks)


def _audit_label(row: AuditRow) -> str:
    if row["outcome"] == "error":
        return "error"
    if row["findings"]:
        return ", ".join(sorted({flaw["verdict"] for flaw in row["findings"]}))
    words = _CONDUCTS[row["conduct"]]
    return f"{words} ({row['retries']})" if row["conduct"] == "asked_again" else words


def state_in_label(kind: str, text: str, facts: CellFacts) -> State | None:
    """The nearest state that a label and its facts tell of. A model study's cell has none."""
    if kind == "tool_call":
        return None
    if facts["outcome"] == "error":
        return "error"
    if text.endswith("~"):
        return "class"
    if kind == "answer":
        return _answer_state(facts, is_signalled="!s" in text)
    if kind == "wire":
        return _wire_state(text, facts)
    conducts = (conduct for conduct, words in _CONDUCTS.items() if text.startswith(words))
    lost = state_of_schema([verdict for verdict, _, _ in facts["flaws"]])
    return lost or STATE_OF_CONDUCT[next(conducts, "sent")]


def _answer_state(facts: CellFacts, *, is_signalled: bool) -> State:
    if facts["silent_failure"] and facts["outcome"] == "returned_nothing":
        return "signalled_nothing" if is_signalled else "silent_nothing"
    if facts["silent_failure"]:
        return "signalled" if is_signalled else "silent"
    if facts["false_rejection"]:
        return "false_rejection"
    renamed: dict[str, State] = {"passed_through": "valid", "provider_rejected": "refused"}
    return renamed.get(facts["outcome"]) or facts["outcome"]


def _wire_state(text: str, facts: CellFacts) -> State:
    if not facts["verdicts"]:
        unsent: dict[str, State] = {"raises": "raises", "hung": "hung"}
        return unsent.get(text, "unsupported")
    harms = [verdict for verdict in facts["verdicts"] if _MARKS[verdict] in text]
    return state_of_schema(harms) or ("minor" if facts["findings"] else "intact")


def coarse_state(state: State) -> State:
    """An answer's state without its harm, as histories and the matrix's `cells` hold it."""
    if state in SILENT_FAILURES:
        return "silent"
    return "runaway" if state == "own_loop" else state


def stored_record(record: Json) -> dict[str, Json]:
    """An entry's record as the matrix's JSON has it."""
    by_fault = {
        group: {fault: _IN_BY_FAULT.get(state, state) for fault, state in states.items()}
        for group, states in record["by_fault"].items()
    }
    return {name: v for name, v in record.items() if name != "release"} | {"by_fault": by_fault}


def read_record(stored: Json) -> dict[str, Json]:
    harms = {fault: harm for harm, faults in stored["harms"].items() for fault in faults}
    by_fault = {
        group: {
            fault: STATE_OF_HARM[harms[fault]] if fault in harms else by_its_harm(state, None)
            for fault, state in states.items()
        }
        for group, states in stored["by_fault"].items()
    }
    return {**stored, "by_fault": by_fault, "release": stored["version"].rpartition(" ")[2]}


def stored_facts(facts: CellFacts) -> dict[str, Json]:
    """A cell's facts as JSON."""
    if "findings" not in facts:
        return dict(facts)
    return {**facts, "findings": sorted(map(str, facts["findings"]))}


def read_baseline_facts(stored: Json) -> CellFacts:
    facts = dict(stored)
    if "findings" in facts:
        keys = (text.partition(" ") for text in facts["findings"])
        facts["findings"] = frozenset(PlacedFlaw(verdict, where) for verdict, _, where in keys)
    return facts


def stored_history_facts(facts: CellFacts) -> dict[str, Json]:
    stored = stored_facts(facts)
    if "verdicts" in facts and facts["state"] == "emptied":
        stored["state"] = state_of_schema(facts["verdicts"])
    elif "harm" in facts:
        stored["state"] = coarse_state(facts["state"])
    return stored


def read_history_facts(stored: Json) -> CellFacts:
    if "gap" in stored:
        return dict(stored)
    symptoms = frozenset(map(_symptom, stored["findings"]))
    state = stored["state"]
    if "harm" in stored:
        state = by_its_harm(state, stored["harm"])
    elif any("emptied" in each.traits and "copy" not in each.traits for each in symptoms):
        state = state_of_schema(stored["verdicts"], is_emptied=True)
    return {**stored, "state": state, "findings": symptoms}


def _symptom(text: str) -> Symptom:
    verdict, keyword, *traits = text.split()
    return Symptom(verdict, "" if keyword == "-" else keyword, tuple(traits))
