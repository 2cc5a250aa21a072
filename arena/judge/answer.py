"""What did the framework do with the model's answer? docs/reference.md defines each word."""

from dataclasses import replace

from arena import scorer
from arena.judge import by_class, harm
from arena.judge.traffic import Traffic
from arena.judge.values import (
    Got,
    leniently,
    storable,
    tool_run,
    what_the_caller_got,
    without_defaults,
)
from arena.model import Case, Evidence, Json, Row, Schema, Trial
from arena.schema.envelope import unwrapped
from arena.scorer import Score
from arena.scoring.validation import UncheckableError

NO_FINDING = ("error", "unsupported")
_NO_SCORE = Score(valid=False, faithful=False)


def judge(trial: Trial, seen: Evidence) -> Row:
    case, wire = trial.case, Traffic(trial, seen)
    got = what_the_caller_got(trial, seen, wire.answers[-1].answer if wire.answers else None)
    outcome, reason = _outcome(case, seen, wire, got)
    is_finding = outcome not in NO_FINDING
    score = _score(case, wire, got) if got and is_finding else _NO_SCORE
    is_open = bool(case.any_repair and score.valid and not score.faithful)
    score = replace(score, faithful=True) if is_open else score
    first = _first_reply(case, wire) if is_finding else None
    asked_again = len(wire.answers) > 1
    was_turned_down = asked_again or (case.slot == "tool" and not tool_run(case, seen))
    feedback = wire.feedback() if is_finding and was_turned_down else None
    told = feedback[0] if feedback else None
    # A call that is turned down with a reason fails in the open, however the conversation ends.
    declined = case.slot == "tool" and not tool_run(case, seen) and told == "told"
    if seen.reported and outcome in ("provider_rejected", "runaway"):
        got = None  # the framework passed the provider's error on, and offered no answer
    silent = is_finding and got is not None and not (declined or (score.valid and score.faithful))
    rejected = first == "valid" and (outcome == "raised" or asked_again or declined)
    if seen.users_class and wire.answers and wire.answers[0].constrained:
        rejected = False  # the provider's rewriting may have broken a rule of the class's
    verdict = {
        "mechanism": wire.channel and wire.channel.mechanism,
        "strict": wire.channel and wire.channel.strict,
        "calls": wire.calls,
        "transport_retries": len(seen.exchanges) - wire.calls,
        "outcome": outcome,
        "value": storable(got.value) if got else None,
        "exception": seen.exception.name
        if seen.exception and not got and not seen.unsupported
        else None,
        "score": {**vars(score), "problems": [problem[:300] for problem in score.problems[:5]]},
        "caught_by": "scorer" if silent else _caught_by(case, wire, outcome, first),
        "silent_failure": silent,
        "false_rejection": rejected,
        "first_reply": first,
        "handling": _handling(outcome, silent) if first not in (None, "valid") else None,
        "feedback": told,
        "owner": _owner(trial, seen, wire, got if silent else None, rejected),
        "reason": reason,
        "fault": case.fault or case.id,
        "unenforced": silent and got is not None and _keeps_the_fault(case, wire, got),
        "class_accepts": _class_accepts(wire),
        "told_otherwise": rejected and _was_told_otherwise(wire),
        "unjudged_repair": is_open,
        "mistyped": list({each["field"]: each for each in seen.mistyped}.values()),
        "signal": harm.signal(seen) if silent else None,
    }
    return verdict | {"harm": harm.harm(verdict, got, wire)}


def _outcome(case: Case, seen: Evidence, wire: Traffic, got: Got | None) -> tuple[str, str | None]:
    open_ended = not tool_run(case, seen)  # what follows the tool's run is not under test
    raised = seen.exception
    ladder: dict[str, str | bool | None] = {  # the first that fits, with its reason
        "error": wire.error,
        "hung": seen.hung,
        "unsupported": wire.unsupported,
        "runaway": open_ended and wire.hit_call_cap,
        "provider_rejected": open_ended and wire.refusal,
        "raised": open_ended and raised is not None and f"{raised.name}: {raised.message}",
        "returned_nothing": got is None or got.is_nothing,
        "reprompted": len(wire.answers) > 1,
        "passed_through": got is not None and any(got.is_reply(x.answer) for x in wire.answers),
        "repaired": True,
    }
    outcome, why = next((name, why) for name, why in ladder.items() if why)
    return outcome, why[: 2500 if outcome == "error" else 500] if isinstance(why, str) else None


def _score(case: Case, wire: Traffic, got: Got) -> Score:
    if got.value is None and case.slot == "tool":
        return replace(_NO_SCORE, problems=("the tool's body never ran",))
    is_function = case.slot == "tool" and wire.trial.entry.tools == "function"
    by_its_class = by_class.score(
        case.schema, wire.seen, got, wire.answers, case.intended, is_function=is_function
    )
    if by_its_class:
        return by_its_class
    served = dict.fromkeys(x.answer or "" for x in wire.answers if x.finish != "refusal")
    truths = [found.value for text in served if (found := scorer.valid_value(case.schema, text))]
    truths += [scorer.parse_json(case.intended)] if case.intended else []
    score = scorer.score(case.schema, got.value, truths, is_text=got.is_text)
    if score.valid and not score.faithful:  # the schema's own defaults are no invention
        held = scorer.extract_json(got.value) if got.is_text else got
        value = held.value if held else None
        same = (scorer.same(without_defaults(value, t, case.schema), t) for t in truths)
        return replace(score, faithful=any(same))
    return score


def _first_reply(case: Case, wire: Traffic) -> str | None:
    """Of the first answer served: "valid" and bare, "wrapped" around a valid one, or "invalid"."""
    if not wire.answers:
        return None
    first = wire.answers[0]
    found = scorer.valid_value(case.schema, first.answer or "")
    if (
        not found
        or first.finish == "refusal"
        or by_class.users_class_rejects(wire.seen, first.answer)
    ):
        return "invalid"
    is_bare = found.step == "whole" and first.finish == "stop" and not first.irregular
    return "valid" if is_bare else "wrapped"


def _keeps_the_fault(case: Case, wire: Traffic, got: Got) -> bool:
    """The caller's value has what was wrong with the script's first answer."""
    scripted = next((turn.answer for turn in case.turns if turn.answer is not None), None)
    said = scorer.extract_json(scripted or "")
    if said is None or not wire.answers:
        return False
    value = got.value
    if isinstance(value, str) and value != said.value and (found := scorer.extract_json(value)):
        value = found.value
    if by_class.users_class_rejects(wire.seen, scripted) and scorer.same(value, said.value):
        return True
    return value is not None and by_class.still_breaks(case.schema, said.value, value)


def _was_told_otherwise(wire: Traffic) -> bool:
    """The schema that was sent rules the first answer out, so a model would not give it."""
    channel = wire.channel
    if channel is None or channel.wire is None or not channel.strict:
        return False
    try:
        sent = unwrapped(channel.wire.meaning, channel.key)
        return not scorer.is_valid(sent, leniently(wire.answers[0].answer))
    except UncheckableError:
        return False


def _class_accepts(wire: Traffic) -> bool | None:
    """The user's own class, the first answer. None where that is not known."""
    if not (wire.seen.users_class and wire.answers):
        return None
    reading = by_class.reading_of(wire.seen, wire.answers[0].answer)
    return None if reading is None else "objections" not in reading


def _caught_by(case: Case, wire: Traffic, outcome: str, first: str | None) -> str | None:
    if outcome in (*NO_FINDING, "hung"):
        return None
    if wire.answers and wire.answers[0].status != 200:  # the host withheld a bad reply
        return "provider"
    if wire.answers and not wire.answers[0].constrained:
        return "framework" if first == "invalid" else None
    scripted = next((turn.answer for turn in case.turns if turn.answer is not None), None)
    if scripted is None or scorer.valid_value(case.schema, scripted):
        return None
    if wire.answers:
        return "framework" if first == "invalid" else "provider"
    return "provider" if outcome == "provider_rejected" else "framework"


def _handling(outcome: str, silent: bool) -> str | None:
    if outcome in ("repaired", "passed_through"):
        return outcome
    if silent:
        return "passed_through"
    return None if outcome in ("hung", "provider_rejected") else "validated"


def _owner(trial: Trial, seen: Evidence, wire: Traffic, bad: Got | None, rejected: bool) -> str:
    """Whose doing the outcome is: the framework's, the class's, or the caller's own code's."""
    case, as_class = trial.case, seen.class_schema
    if as_class is not None:
        if bad and not bad.is_text and _only_fits(as_class, case.schema, bad.value):
            return "class"
        if rejected and _only_fits(case.schema, as_class, leniently(wire.answers[0].answer)):
            return "class"
    if (bad or rejected) and wire.answers and _is_the_stand_ins_doing(trial, wire, bad):
        return "class"
    if wire.hit_call_cap and harm.supplies_the_loop(trial.entry):
        return "caller"
    piece = "tool_loop" if case.slot == "tool" else "check"
    return "caller" if piece in trial.entry.supplies else "framework"


def _is_the_stand_ins_doing(trial: Trial, wire: Traffic, bad: Got | None) -> bool:
    """What we made from the schema cannot hold a valid reply, or lacks the class's validators."""
    case, seen, answer = trial.case, wire.seen, wire.answers[-1].answer
    found = scorer.valid_value(case.schema, answer or "")
    if found is None or seen.class_schema is None or (bad and bad.is_text):
        return False
    is_function = case.slot == "tool" and trial.entry.tools == "function"
    if is_function and by_class.users_class_rejects(seen, answer):
        return True
    return not scorer.is_valid(seen.class_schema, found.value) or by_class.made_class_explains(
        case.schema, seen, answer, bad
    )


def _only_fits(one: Schema, other: Schema, value: Json) -> bool:
    return scorer.is_valid(one, value) and not scorer.is_valid(other, value)
