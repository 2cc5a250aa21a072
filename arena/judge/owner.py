"""Whose doing a bad outcome is. A framework is blamed only where it is the cause."""

from arena import scorer
from arena.judge import by_class, gateway, harm
from arena.judge.traffic import Traffic
from arena.judge.values import Received, leniently
from arena.model import Evidence, Json, Schema, Trial
from arena.results import Owner


def owner(
    trial: Trial, seen: Evidence, wire: Traffic, bad: Received | None, rejected: bool
) -> Owner:
    """Whose doing it is. `bad` is a silent failure's value; `rejected`, a false rejection."""
    case, as_class = trial.case, seen.class_schema
    if as_class is not None:
        if bad and not bad.is_text and _only_fits(as_class, case.schema, bad.value):
            return "class"
        if rejected and _only_fits(case.schema, as_class, leniently(wire.answers[0].answer)):
            return "class"
    if (bad or rejected) and wire.answers and _is_the_stand_ins_doing(trial, wire, bad):
        return "class"
    if gateway.altered_last_answer(wire) if bad else wire.gateway_refusal:
        return "gateway"
    if rejected and gateway.changed_first_answer(wire):
        return "gateway"
    if wire.hit_call_cap and harm.supplies_the_loop(trial.entry):
        return "caller"
    piece = "tool_loop" if case.slot == "tool" else "check"
    return "caller" if piece in trial.entry.supplies else "framework"


def _is_the_stand_ins_doing(trial: Trial, wire: Traffic, bad: Received | None) -> bool:
    """Whether the class or function made from the schema is the cause."""
    case, seen, answer = trial.case, wire.seen, wire.answers[-1].answer
    if seen.class_schema is None or (bad and bad.is_text):
        return False
    found = scorer.valid_value(case.schema, answer or "")
    if found is None:
        return bad is not None and by_class.made_class_spoils_a_repair(case, seen, bad)
    is_function = case.slot == "tool" and trial.entry.tools_in(case) == "function"
    if is_function and by_class.users_class_rejects(seen, answer):
        return True
    return not scorer.is_valid(seen.class_schema, found.value) or by_class.made_class_explains(
        case.schema, seen, answer, bad
    )


def _only_fits(one: Schema, other: Schema, value: Json) -> bool:
    return scorer.is_valid(one, value) and not scorer.is_valid(other, value)
