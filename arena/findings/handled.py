"""Findings about what became of the values that the model sent."""

import json
from collections.abc import Iterator

from arena.analysis.check import BAD_VALUES, Result
from arena.escaping import one_line
from arena.findings import fixes
from arena.findings.finding import ABOUT_VALUES, Finding
from arena.findings.words import found, receiver, shown
from arena.generate.from_schema import CLASS_VIOLATION, FOR_EVER, LAX, REPLY, VALID, VIOLATION
from arena.model import CALL_CAP, Case
from arena.results import AnswerRow

_BAD_VALUE_KINDS = frozenset(("unenforced", "runaway"))
_INCONCLUSIVE = ("error", "unsupported", "provider_rejected")


def findings(result: Result) -> Iterator[Finding]:
    yield from _let_through(result)
    for case, row in result.rows(VALID, REPLY, *BAD_VALUES):
        if row["owner"] != "class":
            yield from _of_one_trial(result, case, row)
    yield from _untested(result)


def _let_through(result: Result) -> Iterator[Finding]:
    """A route that checks next to nothing would otherwise be named for every field."""
    tried = list(result.rows(VIOLATION, CLASS_VIOLATION))
    through = [(case, row) for case, row in tried if row["unenforced"] and row["owner"] != "class"]
    subject = result.subject
    validate = fixes.fix("validate", subject.language, subject.name)
    if subject.mcp:
        yield from _left_to_the_server(result, through)
        return
    checks_nothing = len(through) > max(len(tried) // 2, 2)
    for case, row in through:
        details = (f"{case.id}: {case.turns[0].answer}",)
        if checks_nothing:
            message = f"{{it}} is not checked: most bad values reach {receiver(subject)}"
            yield found(result, "unenforced", "", message, validate, row, details=details)
            continue
        what = case.details.get("what", f"it breaks {case.title}")
        message = f"A bad {{it}} reaches {receiver(subject)}: {what}"
        fix = fixes.fix("validator", subject.language) if row["class_accepts"] else validate
        field = case.details.get("field", "")
        yield found(result, "unenforced", field, message, fix, row, details=details)


def _left_to_the_server(result: Result, through: list[tuple[Case, AnswerRow]]) -> Iterator[Finding]:
    """The stand-in checks nothing, and the user's own server is never called."""
    message = "Bad arguments for {it} reach your server unchecked"
    for case, row in through:
        details = (f"{case.id}: {case.turns[0].answer}",)
        yield found(result, "unenforced", "", message, fixes.IN_THE_SERVER, row, details=details)


def _of_one_trial(result: Result, case: Case, row: AnswerRow) -> Iterator[Finding]:
    subject, said = result.subject, case.turns[0].answer or ""
    details = (f"{case.id}: {said}", *filter(None, [row["reason"]]))
    validate = fixes.fix("validate", subject.language, subject.name)
    if row["harm"] == "unbounded":
        message = f"After a reply that it rejects, {{it}} is asked for over {CALL_CAP} times"
        if row["outcome"] == "hung":
            message = "After a reply for {it}, the framework hangs"
        fix = "set the framework's limit on retries or steps."
        yield found(result, "runaway", "", message, fix, row, details=details)
    if row["false_rejection"] and not row["told_otherwise"] and case.group in (VALID, REPLY):
        how = f"raises {row['exception']}" if row["outcome"] == "raised" else "asks again"
        who = "the call" if row["owner"] == "gateway" else "the framework"
        message = f"A valid {{it}} is turned down: {who} {how}"
        fix = "see why with `arena show`, or use another mode."
        yield found(result, "false-rejection", "", message, fix, row, details=details)
    if case.group == LAX and row["outcome"] == "repaired" and not row["silent_failure"]:
        message = (
            "A `true` for {it} reaches the body as 1, since Pydantic's default mode reads it so"
        )
        fix = "annotate it as `pydantic.StrictInt`, if a wrong type must not pass for a number."
        yield found(result, "class", case.details["field"], message, fix, row, details=details)
    if case.group == VALID and subject.language == "python":
        for each in row["mistyped"]:
            message = f"{{it}} reaches the body as a plain {each['got']}, not as {each['expected']}"
            fix = f"convert it in the body: `TypeAdapter({each['expected']}).validate_python(…)`."
            yield found(result, "wrong-value", each["field"], message, fix, row)
    if not row["silent_failure"] or case.group in (FOR_EVER, LAX):
        return
    details += (f"{receiver(subject)} gets: {json.dumps(row['value'], ensure_ascii=False)}",)
    cause = {VALID: "a valid reply", REPLY: f"your {case.title}"}.get(case.group, "a bad reply")
    if row["harm"] in ("nothing", "signalled_nothing"):
        ending = "the tool never runs" if subject.slot == "tool" else "your code gets nothing"
        message = f"After {cause} for {{it}}, {ending}, and there is no exception"
        fix = "test the result for emptiness yourself, or use another mode."
        yield found(
            result, "wrong-value", "", message, fix, row, details=details, warned=row["signal"]
        )
    elif case.group == REPLY and not row["score"]["valid"]:
        message = f"After {cause}, a bad {{it}} reaches {receiver(subject)}: {shown(row['value'])}"
        yield found(result, "unenforced", "", message, validate, row, details=details)
    elif case.group == VALID or (row["score"]["valid"] and not row["unenforced"]):
        message = f"After {cause}, {{it}} reaches {receiver(subject)} with data changed or lost"
        fix = "compare the two with `arena show`, or use another mode."
        yield found(result, "wrong-value", "", message, fix, row, details=details)


def _untested(result: Result) -> Iterator[Finding]:
    def untested(what: str, why: str, fix: str, row: AnswerRow | None, *, bad: bool) -> Finding:
        message = f"{what} of {{it}} were not tested: {why}"
        kinds = _BAD_VALUE_KINDS if bad else ABOUT_VALUES
        return found(result, "untested", "", message, fix, row, unmeasured=kinds)

    for case, row in result.values:
        is_bad = case.group in BAD_VALUES
        what = "Some bad values" if is_bad else "Some replies"
        if row is None:
            yield untested(what, "the run is unfinished", "add --resume.", None, bad=is_bad)
        elif _cannot_happen(case, row):
            continue
        elif row["outcome"] in _INCONCLUSIVE:
            why = one_line(row["reason"] or row["outcome"], 200)
            yield untested(what, why, "see it with `arena show`.", row, bad=is_bad)
        elif row["owner"] == "class" and not (result.wire and result.wire["class_changed"]):
            why = "the class that arena made from the schema treats them otherwise than the schema"
            fix = "check your own class, or an entry that takes a JSON Schema."
            yield untested(what, why, fix, row, bad=is_bad)
        elif is_bad and not row["unenforced"] and not result.came_through(case.details.get("base")):
            why = "the valid value that they were made from did not come through either"
            fix = "mend that first, or give a valid value with --example."
            yield untested(what, why, fix, row, bad=True)


def _cannot_happen(case: Case, row: AnswerRow) -> bool:
    """The route has no way to carry it: a call is always an object, and text has no call beside."""
    turn = case.turns[0]
    is_no_object = case.group in BAD_VALUES and not (turn.answer or "").startswith("{")
    return bool(row["outcome"] == "unsupported" and row["calls"] and (is_no_object or turn.calls))
