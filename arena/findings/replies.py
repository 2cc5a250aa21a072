"""Why a reply from production failed at the user's own call, and what cures it."""

from collections.abc import Iterator

from arena.dialects import LABELS
from arena.findings.audit import AuditTrial
from arena.findings.codes import Code
from arena.findings.finding import Facts, Finding
from arena.findings.kinds import ABOUT_VALUES
from arena.model import HAS_A_VALUE, ModelCall, ReplayDetails, ReplyCause
from arena.store.reader import Run
from arena.traffic.wording import complains

_MESSAGE = "{subject}: {name} {what}, and your code {why}"

REPLY_REJECTED = Code("reply-rejected", "false-rejection", _MESSAGE, "{advice}")
VALUE_REJECTED = Code(
    "reply-value-rejected", "false-rejection", _MESSAGE, "{advice}", is_unsure=True
)
REPLY_USED = Code("reply-used", "unenforced", _MESSAGE, "{advice}")
REPLY_MISREAD = Code("reply-misread", "wrong-value", _MESSAGE, "{advice}")
REPLY_REPEATS = Code("reply-repeats", "runaway", _MESSAGE, "{advice}")
REPLY_HANDLED = Code("reply-handled", "cosmetic", _MESSAGE, "{advice}")
REPLY_UNTOLD = Code("reply-untold", "untested", _MESSAGE, "{advice}", unmeasured=ABOUT_VALUES)
REPLAYS = (
    *(REPLY_REJECTED, VALUE_REJECTED, REPLY_USED, REPLY_MISREAD),
    *(REPLY_REPEATS, REPLY_HANDLED, REPLY_UNTOLD),
)

_BARE_WORKS = "this run got the value from the bare JSON."
_FIXES: dict[ReplyCause, str] = {
    "refusal": "no mode prevents a refusal. Test for one before you parse, and change the prompt.",
    "withheld": "ask again, and simplify the tool's schema if it keeps happening.",
    "context": "no mode or limit fixes it: shorten the input.",
    "ended-early": "no mode fixes it: test that the stream was finished, and else ask again.",
    "empty": "test for an empty reply, and ask again.",
    "prose": "validate the reply, and ask again with the error.",
    "not-json": "validate the reply, and ask again with the error.",
    "keyword": "validate the reply, and ask again with the error.",
    "class": "no provider enforces your own validation: describe it, and ask again with the error.",
    "think-tag": f"drop the text up to the closing tag before you parse: {_BARE_WORKS}",
    "fence": f"take the fence off before you parse: {_BARE_WORKS}",
    "in-prose": f"take the JSON out of the text before you parse: {_BARE_WORKS}",
    "no-call": "force the tool, or read the text too: this run got the value from a tool call.",
    "valid": "the reply fits the schema, so look at what your code does with its values.",
}
_UNTOLD = "nothing shows what became of it: have a function of the project parse and return it."


def replays_at(call: ModelCall, run: Run) -> Iterator[Finding]:
    """A finding for each reply that was replayed at the call, whatever became of it."""
    cases = (case for arena in run.arenas.values() for case in arena.cases)
    own = {case.id: case for case in cases if case.group == f"{call.place}:replays"}
    for row in run.audit_rows() if own else ():
        if case := own.get(row["case"]):
            yield _finding(call, AuditTrial(case, row))


def _finding(call: ModelCall, tried: AuditTrial) -> Finding:
    details, row = tried.case.details, tried.row
    replay, code, did = details["replay"], _code(tried), row["reason"] or ""
    if row["conduct"] == "runaway":
        did = "never stops asking while it gets that reply"
    elif row["conduct"] == "hung" or did.startswith("the fault was never served"):
        did = f"could not be judged: {did}"
    facts = Facts(
        # Each call has its own settings, and so its own cure for a reply.
        which=replay["name"] and f"{replay['name']} {replay['cause']} {call.file} {call.way}",
        name=replay["name"] or "a valid reply to this request",
        what=details["what"],
        why=did,
        advice=_advice(call, tried, code),
    )
    is_moved = replay["dialect"] not in ("", call.dialect)
    moved = [f"it was logged from {LABELS[replay['dialect']]}"] if is_moved else []
    return Finding(
        code,
        call.subject,
        details["field"],
        facts,
        assumed=tuple(_assumed(call, tried, code)),
        details=(*moved, f"the model says: {tried.case.first_answer}"),
        trials=(row["key"],),
    )


def _code(tried: AuditTrial) -> Code:
    conduct, cause = tried.row["conduct"], tried.case.details["replay"]["cause"]
    if not tried.has_a_verdict:
        return REPLY_UNTOLD
    if conduct in ("unenforced", "runaway"):
        return REPLY_USED if conduct == "unenforced" else REPLY_REPEATS
    has_returned = tried.case.slot == "output" and not tried.row["status"]
    if conduct != "coped" and has_returned and tried.case.details["replay"]["is_intended"]:
        return REPLY_MISREAD
    if conduct == "coped" or cause not in HAS_A_VALUE or cause == "no-call":
        return REPLY_HANDLED
    if cause == "valid":
        return VALUE_REJECTED
    is_silent = has_returned and not complains(tried.row["reason"] or "")
    return REPLY_MISREAD if is_silent else REPLY_REJECTED


def _assumed(call: ModelCall, tried: AuditTrial, code: Code) -> Iterator[str]:
    replay = tried.case.details["replay"]
    if code in (REPLY_HANDLED, REPLY_UNTOLD):
        return
    if replay["cause"] == "thinking" and not (replay["thinking_switch"] or replay["is_same_model"]):
        yield "that this call's model thinks, though its request does not ask for that"
    if _is_ruled_out(call, tried):
        yield "that this call can get the reply, though its request rules that out"
    if code is REPLY_USED and call.slot == "tool":
        yield "that the tool's body does not check it"
    elif code in (REPLY_USED, REPLY_REPEATS) and call.may_be_checked_later:
        yield "that no code of yours checks or limits it later"


def _is_ruled_out(call: ModelCall, tried: AuditTrial) -> bool:
    """A body from the call's own model shows that it can happen, whatever the rules say."""
    replay = tried.case.details["replay"]
    if replay["cause"] == "ended-early":
        return not tried.row["stream"]
    return call.has_rules and not (tried.row["can_happen"] or replay["is_same_model"])


def _advice(call: ModelCall, tried: AuditTrial, code: Code) -> str:
    replay = tried.case.details["replay"]
    if tried.row["conduct"] == "coped":
        return "nothing to fix: this reply does not fail at this call."
    if code is REPLY_UNTOLD:
        return _UNTOLD if replay["cause"] in HAS_A_VALUE else f"{_fix(replay)} Here {_UNTOLD}"
    sentences = [_fix(replay), *_of_modes(tried)]
    if code is REPLY_HANDLED and _is_ruled_out(call, tried):
        sentences.append("This call's request rules such a reply out, so it may be another call's.")
    if code is REPLY_USED and replay["cause"] == "cut":
        sentences.append("Check why a reply ended, and use none that met the limit.")
    if code is REPLY_REPEATS:
        sentences.append("Put a limit on the retries.")
    return " ".join(sentences)


def _fix(replay: ReplayDetails) -> str:
    switch = replay["thinking_switch"]
    if replay["cause"] == "thinking":
        other = f", or leave out `{switch}`" if switch else ""
        return (
            f"pick the answer's block by its type, not its position{other}: "
            "this run got the value from the same reply with no thinking."
        )
    if replay["cause"] != "cut":
        return _FIXES[replay["cause"]]
    name, limit = replay["limit_name"], replay["limit"]
    fix = f"raise `{name}`, which this call sends as {limit}"
    if limit is None:
        fix = f"this call sends no limit, so the provider's own applies. Set a higher `{name}`"
    return f"no mode fixes a cut-off reply: {fix}.{' Thinking counts toward it.' if switch else ''}"


def _of_modes(tried: AuditTrial) -> Iterator[str]:
    replay = tried.case.details["replay"]
    if replay["cure_rules_it_out"]:
        yield f"Or use {replay['cure']}: this run found that its request rules this reply out."
    elif replay["cure"]:
        yield f"Or use {replay['cure']}: this run got the value from the same reply with it."
    elif replay["modes_tried"] and tried.row["can_happen"]:
        yield f"No mode of the framework fixed it, of {replay['modes_tried']} that this run tried."
