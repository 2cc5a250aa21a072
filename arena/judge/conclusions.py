"""The verdicts that follow from a row's other fields. Older rows gain them on reading."""

from arena.results import AnswerRow, Grade, State, ToolCallRow, Verdict, WireRow

PASSES = ("honoured", "correct", "accepted")
PROBED = ("held", "broke", "sees_consts", "titles_only", "inconclusive")  # no right answer

_NOT_THE_MODELS = ("unsupported", "not_offered", "not_served")
_WORST_FIRST: tuple[Verdict, ...] = ("broken", "rejected", "loosened", "tightened", "ignored")
_STATE_OF_HARMS: dict[State, set[Verdict]] = {
    "refused": {"rejected"},
    "broken": {"broken"},
    "altered": {"loosened", "tightened"},
    "looser": {"loosened"},
    "tighter": {"tightened"},
    "ignored": {"ignored"},
}


def of_an_answer(row: AnswerRow) -> AnswerRow:
    row["state"] = _answer_state(row)
    return row


def of_a_schema(row: WireRow) -> WireRow:
    minor = {flaw["verdict"] for flaw in row["findings"] if flaw.get("minor")}
    minor -= {flaw["verdict"] for flaw in row["findings"] if not flaw.get("minor")}
    row["harms"] = [each for each in _WORST_FIRST if each in row["verdicts"] and each not in minor]
    made = row["class"]["findings"] if row["class"] else []
    row["class_changed"] = any(not flaw.get("minor") for flaw in made)
    if row["verdicts"]:
        row["kept"] = not row["harms"]
    elif row["unsent"] or row["outcome"] == "hung":
        row["kept"] = False
    row["state"] = _schema_state(row)
    return row


def of_a_call(row: ToolCallRow) -> ToolCallRow:
    row["grade"] = _grade(row)
    outcome = row["outcome"]
    if outcome == "error" or outcome == "hung" or outcome == "unsupported":
        row["state"] = outcome
    else:
        row["state"] = "refused" if row["verdict"] == "rejected" else row["grade"]
    return row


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
    return "valid" if outcome == "passed_through" else outcome


def _schema_state(row: WireRow) -> State:
    outcome = row["outcome"]
    if not row["verdicts"]:
        if outcome == "error" or outcome == "hung":
            return outcome
        return "raises" if row["unsent"] else "unsupported"
    for state, harms in _STATE_OF_HARMS.items():
        if harms <= set(row["harms"]):
            return state
    if row["class_changed"]:
        return "class"
    return "minor" if row["findings"] else "intact"


def _grade(row: ToolCallRow) -> Grade:
    """As in a study's tables, a trial in no rate has not failed."""
    word = row["verdict"] or row["outcome"]
    if word in PASSES:
        return "passed"
    is_left_out = row["study"] == "fidelity" and word == "no_call"
    return "ungraded" if is_left_out or word in PROBED + _NOT_THE_MODELS else "failed"
