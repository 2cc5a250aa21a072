"""Findings about what became of the values that the model sent."""

import json
from collections.abc import Iterator
from functools import partial

from arena.analysis.check import BAD_VALUES, RouteTrials
from arena.escaping import one_line
from arena.findings import codes
from arena.findings.finding import Facts, Finding, receiver
from arena.findings.flaws import shown
from arena.findings.kinds import ABOUT_BAD_VALUES, ABOUT_VALUES
from arena.findings.seen import found
from arena.generate.from_schema import CLASS_VIOLATION, FOR_EVER, LAX, REPLY, VALID, VIOLATION
from arena.model import Case
from arena.results import AnswerRow

INCONCLUSIVE = ("error", "unsupported", "provider_rejected")


def findings(result: RouteTrials) -> Iterator[Finding]:
    yield from _let_through(result)
    for case, row in result.rows(VALID, REPLY, *BAD_VALUES):
        if row["owner"] != "class":
            yield from _trial_findings(result, case, row)
    yield from _untested(result)


def _let_through(result: RouteTrials) -> Iterator[Finding]:
    """The bad values that got through: one finding if most did, or else one for each field."""
    tried = list(result.rows(VIOLATION, CLASS_VIOLATION))
    through = [(case, row) for case, row in tried if row["unenforced"] and row["owner"] != "class"]
    checks_nothing = len(through) > max(len(tried) // 2, 2)
    for case, row in through:
        finding_for = partial(found, result, row, details=(f"{case.id}: {case.turns[0].answer}",))
        if result.subject.mcp:  # whose stand-in checks nothing. The real server is never called
            yield finding_for(codes.LEFT_TO_THE_SERVER)
        elif checks_nothing:
            yield finding_for(codes.NOT_VALIDATED)
        else:
            code = codes.ONLY_STATED if row["class_accepts"] else codes.BAD_VALUE_ARRIVES
            facts = Facts(case.details["keyword"], what=case.details["what"])
            yield finding_for(code, case.details["field"], facts)


def _trial_findings(result: RouteTrials, case: Case, row: AnswerRow) -> Iterator[Finding]:
    subject, said = result.subject, case.turns[0].answer or ""
    details = (f"{case.id}: {said}", *filter(None, [row["reason"]]))
    finding_for = partial(found, result, row, details=details)
    if row["harm"] == "unbounded":
        yield finding_for(
            codes.HANGS_ON_A_REPLY if row["outcome"] == "hung" else codes.ENDLESS_RETRIES
        )
    if row["false_rejection"] and not row["told_otherwise"] and case.group in (VALID, REPLY):
        code = codes.VALID_RAISES if row["outcome"] == "raised" else codes.VALID_ASKED_AGAIN
        who = "the call" if row["owner"] == "gateway" else "the framework"
        raised = row["exception"] or ""
        yield finding_for(code, "", Facts(which=raised, name=who, why=raised))
    if case.group == LAX and row["outcome"] == "repaired" and not row["silent_failure"]:
        yield finding_for(codes.TRUE_READ_AS_ONE, case.details["field"])
    if case.group == VALID and subject.language == "python":
        for each in row["mistyped"]:
            facts = Facts(name=each["expected"], value=each["got"])
            yield found(result, row, codes.LEFT_AS_JSON, each["field"], facts)
    if not row["silent_failure"] or case.group in (FOR_EVER, LAX):
        return
    details += (f"{receiver(subject.slot)} gets: {json.dumps(row['value'], ensure_ascii=False)}",)
    finding_for = partial(found, result, row, details=details)
    which, what = "bad", "a bad reply"
    if case.group == VALID:
        which, what = "valid", "a valid reply"
    elif case.group == REPLY:
        which, what = case.id, f"your {case.title}"
    facts = Facts(which=which, what=what, value=shown(row["value"]))
    if row["harm"] in ("nothing", "signalled_nothing"):
        code = codes.TOOL_NEVER_RUNS if subject.slot == "tool" else codes.NOTHING_ARRIVES
        yield finding_for(code, "", facts, warned=row["signal"])
    elif case.group == REPLY and not row["score"]["valid"]:
        if subject.mcp:
            yield finding_for(codes.LEFT_TO_THE_SERVER)
        else:
            yield finding_for(codes.BAD_REPLY_ARRIVES, "", facts)
    elif case.group == VALID or (row["score"]["valid"] and not row["unenforced"]):
        yield finding_for(codes.DATA_CHANGED, "", facts)


def _untested(result: RouteTrials) -> Iterator[Finding]:
    for case, row in result.values:
        is_bad = case.group in BAD_VALUES
        finding_for = partial(
            found, result, row, unknown=ABOUT_BAD_VALUES if is_bad else ABOUT_VALUES
        )
        if row is None:
            yield finding_for(codes.UNFINISHED)
        elif _cannot_happen(case, row):
            continue
        elif row["outcome"] in INCONCLUSIVE:
            why = one_line(row["reason"] or row["outcome"], 200)
            yield finding_for(codes.REPLIES_INCONCLUSIVE, "", Facts(which=row["outcome"], why=why))
        elif row["owner"] == "class" and not (result.wire and result.wire["class_changed"]):
            yield finding_for(codes.OUR_CLASS_DIFFERS)
        elif is_bad and not row["unenforced"] and not result.came_through(case.details.get("base")):
            yield finding_for(codes.VALID_BASE_FAILED)


def _cannot_happen(case: Case, row: AnswerRow) -> bool:
    """Whether the route cannot carry the reply, as a call cannot carry what is no object."""
    turn = case.turns[0]
    is_no_object = case.group in BAD_VALUES and not (turn.answer or "").startswith("{")
    return bool(row["outcome"] == "unsupported" and row["calls"] and (is_no_object or turn.calls))
