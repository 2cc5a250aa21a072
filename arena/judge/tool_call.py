"""Did the model make the call that was asked for?

`verdict` grades the model on its host. `outcome` says, as in every kind, what the entry did.
"""

import json

from arena import scorer
from arena.judge import graders
from arena.judge.first_reply import NOT_JSON, GradedReply
from arena.judge.values import storable
from arena.model import Case, Evidence, Trial
from arena.results import CaughtBy, Checks, Identity, Outcome, ToolCallRow
from arena.schema.envelope import unwrapped

NO_FINDING = ("error", "hung", "unsupported")


def judge(trial: Trial, seen: Evidence, identity: Identity) -> ToolCallRow:
    case, first = trial.case, GradedReply(trial, seen)
    outcome, reason = _outcome(first)
    verdict, checks = _grade(case, first) if outcome not in NO_FINDING else (None, Checks())
    if first.complaint and first.complaint.kind == "model":
        verdict, checks = "not_offered", Checks()
    channel = first.channel
    has_value = outcome not in NO_FINDING and first.arguments is not NOT_JSON
    problems = _problems(case, first) if outcome not in NO_FINDING and first.calls else None
    has_run = outcome in ("passed_through", "repaired") and case.slot == "tool"
    silent = has_run and bool(problems)
    return {
        **identity,
        "kind": "tool_call",
        "study": case.details["study"],
        "simulated": not trial.target.is_live,
        "mechanism": channel.mechanism if channel else None,
        "strict": channel.strict if channel else None,
        "calls": len(first.asked),
        "transport_retries": sum(exchange.retry for exchange in seen.exchanges),
        "outcome": outcome,
        "verdict": verdict,
        **checks,
        "tool": first.calls[0].tool if first.calls else None,
        "value": storable(first.arguments) if has_value else None,
        "truncated": first.reply.finish == "length",
        "exception": seen.exception.name if seen.exception and outcome == "raised" else None,
        "score": {
            "valid": problems == [] or verdict == "held",
            "faithful": has_value and not first.was_repaired,
            "extraction": None,
            "problems": [problem[:300] for problem in (problems or [])[:5]],
        },
        "caught_by": _caught_by(first, silent) if problems else None,
        "silent_failure": silent,
        "false_rejection": problems == [] and not has_run and first.reply.finish == "stop",
        "owner": "caller" if "tool_loop" in trial.entry.supplies else "framework",
        "reason": reason and reason[:2500],
        "grade": "ungraded",
        "state": "error",
    }


def _caught_by(first: GradedReply, silent: bool) -> CaughtBy:
    if silent:
        return "scorer"
    return "provider" if first.reply.withheld else "framework"


def _outcome(first: GradedReply) -> tuple[Outcome, str | None]:
    seen, complaint = first.seen, first.complaint
    is_refused = complaint is not None and complaint.kind in ("rejected", "not_served")
    raised = f"{seen.exception.name}: {seen.exception.message}" if seen.exception else None
    is_text = first.trial.case.slot == "output"
    ladder: dict[Outcome, str | bool | None] = {  # the first that fits, with its reason
        "error": seen.error or (not (first.exchange or is_refused) and first.wire.error),
        "hung": seen.hung,
        # What the channel cannot carry after the model's reply is not under test.
        "unsupported": not first.exchange and first.wire.unsupported,
        "provider_rejected": complaint is not None and is_refused and (complaint.message or True),
        "repaired": first.was_repaired,
        "passed_through": bool(first.received) or (is_text and seen.value is not None),
        "raised": raised,
        "returned_nothing": True,
    }
    outcome, why = next((name, why) for name, why in ladder.items() if why)
    if outcome not in NO_FINDING and not (first.exchange or is_refused):
        return (
            "error",
            complaint.message if complaint else "the entry's request never reached the model",
        )
    return outcome, why if isinstance(why, str) else None


def _grade(case: Case, first: GradedReply) -> tuple[str, Checks]:
    details, study = case.details, case.details["study"]
    if first.complaint:
        return first.complaint.kind, {}
    if "probe" in details:
        return _probe(case, first), {}
    name = first.calls[0].tool if first.calls else None
    if study == "evolution":
        checks = graders.evolution(
            details["application"],
            details["means"],
            first.arguments,
            called=name == case.tools[0].name,
            reads_numbers=details["reads_numbers"],
        )
        verdict = "accepted" if checks["accepted"] else "turned_down" if name else "no_call"
        return verdict, {"checks": checks}
    if study == "mutation":
        verdict = _mutation(case, first, name) if name else "no_call"
        return verdict, {"staleSchemaUsed": verdict == "stale"}
    arguments = first.arguments if name == case.tools[0].name else NOT_JSON
    verdict = graders.fidelity(case.schema, details["respects"], arguments)
    return (verdict if name else "no_call"), {}


def _mutation(case: Case, first: GradedReply, name: str) -> str:
    received, sent = (
        graders.mutation(case.details["expected"], case.details["stale"], name, arguments)
        for arguments in (first.arguments, first.sent)
    )
    # An application would carry out every call, so a right one among others is not right.
    if received == "correct" and len(first.calls) == 1:
        return "correct"
    return "stale" if sent == "stale" else "wrong"


def _probe(case: Case, first: GradedReply) -> str:
    """A probe's grade, from the wire alone: a framework's repair says nothing of the host."""
    details, reply = case.details, first.reply
    said = first.calls[0].arguments if first.calls else None
    if details["probe"] == "const":
        rest = dict(first.sent) if isinstance(first.sent, dict) else {}
        listed = json.dumps(rest.pop(details["listing"], ""), ensure_ascii=False)
        if not isinstance(first.sent, dict):  # cut short, or in prose: all up to the next field
            listed = (said or reply.text or "").partition("]")[0]
        return graders.consts(details["titles"], listed, json.dumps(rest))
    if case.slot == "output" and first.exchange and not first.exchange.irregular:
        said = first.exchange.answer
    if reply.withheld:  # a constrained decoder leaves the host nothing to withhold
        return "broke"
    if said is None or reply.finish == "refusal":
        return "inconclusive"
    # A decoder can only hold to the schema that it was sent, which a framework may have loosened.
    channel = first.channel
    schema = (
        unwrapped(channel.wire.meaning, channel.key) if channel and channel.wire else case.schema
    )
    return graders.decoder(schema, said, is_cut=reply.finish == "length")


def _problems(case: Case, first: GradedReply) -> list[str]:
    """How the call breaks the schema that was offered for it."""
    name = first.calls[0].tool
    schema = next((tool.schema for tool in case.tools if tool.name == name), None)
    if schema is None:
        return [f'no tool "{name}" was offered']
    if first.arguments is NOT_JSON:
        return ["the arguments are not JSON"]
    return [f"{v.pointer or '/'}: {v.message}" for v in scorer.mismatches(schema, first.arguments)]
