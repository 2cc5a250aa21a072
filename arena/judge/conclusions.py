"""The verdicts that follow from a row's other fields: above all its `state`."""

from collections.abc import Collection, Sequence

from arena.model import KEYLESS_RESPONDERS
from arena.results import (
    SILENT_FAILURES,
    STATE_OF_HARM,
    AnswerRow,
    AuditRow,
    Conduct,
    Flaw,
    Grade,
    Harm,
    Row,
    State,
    ToolCallRow,
    Verdict,
    WireRow,
    came_back,
)

PASSES = ("honoured", "correct", "accepted")
PROBED = ("held", "broke", "sees_consts", "titles_only", "inconclusive")  # no right answer
STATE_OF_CONDUCT: dict[Conduct, State] = {
    "unenforced": "unenforced",
    "swallowed": "swallowed",
    "runaway": "runaway",
    "hung": "hung",
    "untold": "untold",
    "stopped": "stopped",
    "asked_again": "reprompted",
    "coped": "repaired",
    "sent": "sent",
}

_NOT_THE_MODELS = ("unsupported", "not_offered", "not_served")
_WORST_FIRST: tuple[Verdict, ...] = ("broken", "rejected", "loosened", "tightened", "ignored")


def conclude(row: Row) -> None:
    """Sets the fields that follow from the others. Doing so again changes nothing."""
    if row["kind"] == "answer":
        row["state"] = by_its_harm(_answer_state(row), row["harm"])
    elif row["kind"] == "wire":
        _conclude_wire(row)
    elif row["kind"] == "audit":
        row["state"] = _audit_state(row)
    else:
        row["grade"] = _grade(row)
        row["state"] = _study_state(row)


def by_its_harm(state: State, harm: Harm | None) -> State:
    """The state of an answer, with silent failures and runaways told apart by what they cost."""
    if state == "silent" and harm and STATE_OF_HARM[harm] in SILENT_FAILURES:
        return STATE_OF_HARM[harm]
    return "own_loop" if state == "runaway" and not harm else state


def state_of_schema(harms: Collection[Verdict], *, is_emptied: bool = False) -> State | None:
    """The worst that these verdicts mean for a schema, or None if there are none."""
    ladder: dict[State, bool] = {  # the first that fits
        "refused": "rejected" in harms,
        "broken": "broken" in harms,
        "emptied": is_emptied,
        "altered": "loosened" in harms and "tightened" in harms,
        "looser": "loosened" in harms,
        "tighter": "tightened" in harms,
        "ignored": "ignored" in harms,
    }
    return next((state for state, fits in ladder.items() if fits), None)


def state_of_flaws(flaws: Sequence[Flaw]) -> State | None:
    """The worst that these flaws mean for a schema, or None if all are minor."""
    counting = [flaw for flaw in flaws if not flaw.get("minor")]
    harms = {flaw["verdict"] for flaw in counting}
    return state_of_schema(harms, is_emptied=any(map(_empties_a_field, counting)))


def _empties_a_field(flaw: Flaw) -> bool:
    """Whether it leaves a field no room for data. A copy in the prompt binds no model."""
    return bool(flaw.get("emptied")) and "copy" not in flaw


def _answer_state(row: AnswerRow) -> State:
    outcome = row["outcome"]
    if outcome == "error":
        return "error"
    if row["owner"] == "class":
        return "class"
    if row["silent_failure"] or row["false_rejection"]:
        return "silent" if row["silent_failure"] else "false_rejection"
    if row["caught_by"] == "provider" and outcome in ("passed_through", "repaired"):
        return "provider"
    if outcome == "provider_rejected":
        return "refused"
    is_still_wrapped = row["score"]["extraction"] in ("fence", "span")
    if outcome == "reprompted" and row["first_reply"] == "wrapped" and is_still_wrapped:
        return "gave_up"
    return "valid" if outcome == "passed_through" else outcome


def _conclude_wire(row: WireRow) -> None:
    minor = {flaw["verdict"] for flaw in row["findings"] if flaw.get("minor")}
    minor -= {flaw["verdict"] for flaw in row["findings"] if not flaw.get("minor")}
    row["harms"] = [each for each in _WORST_FIRST if each in row["verdicts"] and each not in minor]
    made = row["class"]["findings"] if row["class"] else []
    row["class_changed"] = any(not flaw.get("minor") for flaw in made)
    row["state"] = state = _wire_state(row)
    is_tested = state not in ("error", "unsupported", "class")
    row["kept"] = state in ("intact", "minor") if is_tested else None


def _wire_state(row: WireRow) -> State:
    outcome = row["outcome"]
    if not row["verdicts"]:
        if outcome == "error" or outcome == "hung":
            return outcome
        return "raises" if row["unsent"] else "unsupported"
    if row["class_changed"]:  # the framework never saw the feature
        return "class"
    is_emptied = any(map(_empties_a_field, row["findings"]))
    if lost := state_of_schema(row["harms"], is_emptied=is_emptied):
        return lost
    if row["provider"] in KEYLESS_RESPONDERS and not came_back(row):  # a real model may be to blame
        return "unanswered"
    return "minor" if row["findings"] else "intact"


def _audit_state(row: AuditRow) -> State:
    if row["outcome"] == "error":
        return "error"
    return state_of_flaws(row["findings"]) or STATE_OF_CONDUCT[row["conduct"]]


def _study_state(row: ToolCallRow) -> State:
    outcome = row["outcome"]
    if outcome == "error" or outcome == "hung" or outcome == "unsupported":
        return outcome
    return "refused" if row["verdict"] == "rejected" else row["grade"]


def _grade(row: ToolCallRow) -> Grade:
    """The verdict as a pass or a failure. A trial that counts in no rate has not failed."""
    word = row["verdict"] or row["outcome"]
    if word in PASSES:
        return "passed"
    is_left_out = row["study"] == "fidelity" and word == "no_call"
    return "ungraded" if is_left_out or word in PROBED + _NOT_THE_MODELS else "failed"
