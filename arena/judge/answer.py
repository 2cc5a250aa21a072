"""What did the framework do with the model's answer? docs/reference.md defines each word."""

from dataclasses import replace

from arena import scorer
from arena.judge import harm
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
from arena.scorer import Score

NO_FINDING = ("error", "unsupported")
_NO_SCORE = Score(valid=False, faithful=False)


def judge(trial: Trial, seen: Evidence) -> Row:
    case, wire = trial.case, Traffic(trial, seen)
    got = what_the_caller_got(trial, seen, wire.answers[-1].answer if wire.answers else None)
    outcome, reason = _outcome(case, seen, wire, got)
    is_finding = outcome not in NO_FINDING
    score = _score(case, wire, got) if got and is_finding else _NO_SCORE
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
    if not found or first.finish == "refusal":
        return "invalid"
    is_bare = found.step == "whole" and first.finish == "stop" and not first.irregular
    return "valid" if is_bare else "wrapped"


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
    if wire.hit_call_cap and harm.supplies_the_loop(trial.entry):
        return "caller"
    piece = "tool_loop" if case.slot == "tool" else "check"
    return "caller" if piece in trial.entry.supplies else "framework"


def _only_fits(one: Schema, other: Schema, value: Json) -> bool:
    return scorer.is_valid(one, value) and not scorer.is_valid(other, value)
