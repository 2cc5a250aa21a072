"""What did the framework do with the model's answer? docs/reference.md defines each word."""

from dataclasses import replace

from arena import scorer
from arena.judge import by_class, gateway, harm
from arena.judge.owner import owner
from arena.judge.traffic import Traffic
from arena.judge.values import (
    Received,
    leniently,
    storable,
    tool_run,
    what_the_caller_got,
    without_defaults,
)
from arena.model import Case, Evidence, Trial
from arena.results import AnswerRow, CaughtBy, FirstReply, Handling, Identity, Outcome
from arena.schema.envelope import unwrapped
from arena.scorer import Score
from arena.scoring.validation import UncheckableError

NO_FINDING = ("error", "unsupported")
_NO_SCORE = Score(valid=False, faithful=False)


def judge(trial: Trial, seen: Evidence, identity: Identity) -> AnswerRow:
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
    row: AnswerRow = {
        **identity,
        "kind": "answer",
        "mechanism": wire.channel.mechanism if wire.channel else None,
        "strict": wire.channel.strict if wire.channel else None,
        "calls": wire.calls,
        "transport_retries": len(seen.exchanges) - wire.calls,
        "outcome": outcome,
        "value": storable(got.value) if got else None,
        "exception": seen.exception.name
        if seen.exception and not got and not seen.unsupported
        else None,
        "score": {
            "valid": score.valid,
            "faithful": score.faithful,
            "extraction": score.extraction,
            "problems": [problem[:300] for problem in score.problems[:5]],
        },
        "caught_by": "scorer" if silent else _caught_by(case, wire, outcome, first),
        "silent_failure": silent,
        "false_rejection": rejected,
        "first_reply": first,
        "handling": _handling(outcome, silent) if first not in (None, "valid") else None,
        "feedback": told,
        "owner": owner(trial, seen, wire, got if silent else None, rejected),
        "reason": reason,
        "fault": case.fault or case.id,
        "unenforced": silent and got is not None and _keeps_the_fault(case, wire, got),
        "class_accepts": _class_accepts(wire),
        "told_otherwise": rejected and _was_told_otherwise(wire),
        "unjudged_repair": is_open,
        "mistyped": list({each["field"]: each for each in seen.mistyped}.values()),
        "signal": harm.signal(seen) if silent else None,
        "harm": None,
        "state": "error",
    }
    row["harm"] = harm.harm(row, got, wire)
    return row


def _outcome(
    case: Case, seen: Evidence, wire: Traffic, got: Received | None
) -> tuple[Outcome, str | None]:
    open_ended = not tool_run(case, seen)  # what follows the tool's run is not under test
    raised = seen.exception
    ladder: dict[Outcome, str | bool | None] = {  # the first that fits, with its reason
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


def _score(case: Case, wire: Traffic, got: Received) -> Score:
    if got.value is None and case.slot == "tool":
        return replace(_NO_SCORE, problems=("the tool's body never ran",))
    is_function = case.slot == "tool" and wire.trial.entry.tools_in(case) == "function"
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


def _first_reply(case: Case, wire: Traffic) -> FirstReply | None:
    """The first answer's form: "valid" and bare, "wrapped" around a valid one, or "invalid"."""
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


def _keeps_the_fault(case: Case, wire: Traffic, got: Received) -> bool:
    rejected = by_class.users_class_rejects(wire.seen, case.first_answer) is not None
    return bool(wire.answers) and by_class.keeps_the_fault(case, got.value, rejected=rejected)


def _was_told_otherwise(wire: Traffic) -> bool:
    """Whether the strict schema that was sent rules the first answer out."""
    channel = wire.channel
    if channel is None or channel.wire is None or not channel.strict:
        return False
    try:
        sent = unwrapped(channel.wire.meaning, channel.key)
        return not scorer.is_valid(sent, leniently(wire.answers[0].answer))
    except UncheckableError:
        return False


def _class_accepts(wire: Traffic) -> bool | None:
    """Whether the user's own class accepts the first answer, or None if that is not known."""
    if not (wire.seen.users_class and wire.answers):
        return None
    reading = by_class.reading_of(wire.seen, wire.answers[0].answer)
    return None if reading is None else "objections" not in reading


def _caught_by(
    case: Case, wire: Traffic, outcome: Outcome, first: FirstReply | None
) -> CaughtBy | None:
    if outcome in (*NO_FINDING, "hung"):
        return None
    if wire.answers and wire.answers[0].status != 200:  # the host withheld a bad reply
        return "provider"
    if first == "invalid" and gateway.withheld_first_answer(wire):
        return "gateway"
    if wire.answers and not wire.answers[0].constrained:
        return "framework" if first == "invalid" else None
    if case.first_answer is None:
        return None
    if scripted := scorer.valid_value(case.schema, case.first_answer):
        was_unwrapped = scripted.step != "whole" and first == "valid"  # the framework saw no fence
        return "provider" if was_unwrapped else None
    if wire.answers:
        return "framework" if first == "invalid" else "provider"
    if wire.gateway_refusal:
        return "gateway"
    return "provider" if outcome == "provider_rejected" else "framework"


def _handling(outcome: Outcome, silent: bool) -> Handling | None:
    if outcome == "repaired":
        return "repaired"
    if silent or outcome == "passed_through":
        return "passed_through"
    return None if outcome in ("hung", "provider_rejected") else "validated"
