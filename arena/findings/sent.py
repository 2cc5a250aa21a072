"""Findings about what a framework sent in place of the schema."""

import json
import re
from collections.abc import Iterator

from jsonpointer import resolve_pointer

from arena.analysis.check import Result
from arena.escaping import one_line
from arena.findings import fixes
from arena.findings.finding import ABOUT_THE_SCHEMA, EVERYTHING, Finding, Kind
from arena.findings.words import found, made_by, shown
from arena.generate.from_schema import VIOLATION
from arena.judge.wire import CONVERSATION_RULE
from arena.model import Evidence
from arena.results import Flaw, Maker, WireRow
from arena.schema import fields

_CHAINED = "The above exception was the direct cause"  # Python's own words, in a traceback


def is_unsent(row: WireRow) -> bool:
    return row["unsent"] or (row["outcome"], row["calls"]) == ("hung", 0)


def findings(result: Result, row: WireRow) -> Iterator[Finding]:
    passage = row.get("gateway")
    framework: Maker | None = "framework" if passage else None  # said only beside a gateway
    if is_unsent(row):
        yield made_by(framework, _unsent(result, row))
    elif passage and passage["refused"]:
        message = f"The request for {{it}} reaches no model: {one_line(row['reason'] or '', 300)}"
        fix = "change the gateway's settings, or use another mode."
        yield made_by("gateway", found(result, "rejected", "", message, fix, row))
    elif not row["verdicts"] and _was_left_out(result, row):
        message = "The MCP client lists {it}, and then leaves it out of the request"
        fix = "give the tool a description, if it has none. Otherwise, see it with `arena show`."
        yield made_by(framework, found(result, "unsent", "", message, fix, row))
    elif not row["verdicts"]:
        yield _not_compared(result, row)
    elif "rejected" in row["verdicts"] and not row["findings"]:
        message = f"{{it}} is refused by the provider: {one_line(row['reason'] or '')}"
        yield found(result, "rejected", "", message, "use another mode or provider.", row)
    renamed = [each["field"] for each in row["findings"] if "sent_as" in each]
    is_shut = any(each["verdict"] == "broken" and "witness" in each for each in row["findings"])
    for each in row["findings"]:
        field, maker = _field(result, each), each.get("made_by")
        if "sent_as" in each:
            yield made_by(maker, _renamed(result, row, each))
        elif each["verdict"] in ("rejected", "ignored"):
            yield made_by(maker, _by_rule(result, row, each))
        elif not (renamed and _follows_from_a_renaming(each, field, renamed)):
            yield made_by(maker, _difference(result, row, each, is_shut=is_shut))
    for change in row["provider_changes"]:
        message = f"{{it}} is changed by the provider: {change['message']}"
        keyword = change.get("keyword", "required")  # older rows know of that change alone
        fix = fixes.for_rule(keyword, "", change["fix"], result.subject.language)
        field = fields.field_at(result.schema, change["pointer"])
        yield found(result, "tightened", field, message, fix, row)
    for each in row["class"]["findings"] if row["class"] else ():
        if not each.get("minor"):
            yield _lost_in_our_class(result, row, each)
    for pointer in row["lost"]:
        field, message = "", "Titles in {it} never reach the model"
        if not pointer.endswith("/title"):
            field = fields.field_at(result.schema, pointer)
            message = "The description of {it} never reaches the model"
        fix = "say it in the prompt, if it matters."
        lost = found(result, "cosmetic", field, message, fix, row, details=(f"at {pointer}",))
        yield made_by("gateway" if passage and pointer in passage["lost"] else framework, lost)


def _was_left_out(result: Result, row: WireRow) -> bool:
    """The model was asked, and no request so much as names the tool."""
    if (row["handed"], row["outcome"]) != ("mcp", "unsupported") or not result.seen.exchanges:
        return False
    return not any(f'{result.subject.name}"' in each.request for each in result.seen.exchanges)


def _field(result: Result, finding: Flaw) -> str:
    """Rows of the first release have a pointer alone."""
    return str(finding.get("field", fields.field_at(result.schema, finding["pointer"])))


def _unsent(result: Result, row: WireRow) -> Finding:
    if row["outcome"] == "hung":
        message = f"{{it}} is never sent: the framework hangs ({row['reason']})"
    else:
        why = one_line(_raised(result.seen), 200)
        message = f"{{it}} is never sent: the framework raises {why}"
    fix = "change what the framework objects to."
    if cause := _first_cause(result.seen):
        message += f" (caused by: {one_line(cause, 120)})"
    return found(result, "unsent", "", message, fix, row)


def _not_compared(result: Result, row: WireRow) -> Finding:
    if row["outcome"] == "unsupported" and row["calls"]:
        message = "What the model is told of {it} was not tested: it gets words, not a JSON Schema"
        fix = "read the prompt with `arena show`."
        return found(result, "untested", "", message, fix, row, unmeasured=ABOUT_THE_SCHEMA)
    fixes_by_outcome = {
        "unsupported": "check your own class or function, or an entry that takes a JSON Schema.",
        "error": "mend that, then repeat the command.",
    }
    message = f"{{it}} was not tested: {one_line(row['reason'] or row['outcome'], 200)}"
    fix = fixes_by_outcome.get(row["outcome"], "raise --timeout, or see it with `arena show`.")
    if result.seen.lacks_package:
        fix = "install that in the project's environment, or add --env pinned."
    return found(result, "untested", "", message, fix, row, unmeasured=EVERYTHING)


def _renamed(result: Result, row: WireRow, finding: Flaw) -> Finding:
    subject, field = result.subject, finding["field"]
    message = f"{{it}} is offered to the model as {finding['sent_as']}"
    if subject.takes_field_names:
        return found(result, "cosmetic", field, message, "nothing: the class takes both.", row)
    message += f", a name that {subject.name} does not accept"
    also = frozenset(("loosened", "tightened"))
    fix = fixes.fix("alias", subject.language)
    return found(result, "broken", field, message, fix, row, also=also)


def _follows_from_a_renaming(finding: Flaw, field: str, renamed: list[str]) -> bool:
    """A member under another name has lost its constraints, and the new name has gained them."""
    outer = [name.rpartition(".")[0] for name in renamed]
    places = [*renamed, *(fields.member(name, fields.ANY_KEY) for name in outer)]
    is_the_holder = field in outer and finding["keyword"] in ("additionalProperties", "")
    return is_the_holder or any(fields.is_within(field, place) for place in places)


def _by_rule(result: Result, row: WireRow, finding: Flaw) -> Finding:
    field, language = _field(result, finding), result.subject.language
    fix = fixes.for_rule(finding["keyword"], field, finding["fix"], language)
    details = (f"rule {finding['rule']}, at {finding['pointer'] or 'the root'} of what was sent",)
    if finding["verdict"] == "ignored":
        message = f"The provider does not hold the model to {{it}}: {finding['message']}"
        return found(result, "ignored", field, message, fix, row, details=details)
    message = f"The provider refuses the request over {{it}}: {finding['message']}"
    if finding["rule"] == CONVERSATION_RULE:
        message = f"The provider refuses the request: {finding['message']}"
    return found(result, "rejected", field, message, fix, row, details=details)


def _difference(result: Result, row: WireRow, finding: Flaw, *, is_shut: bool) -> Finding:
    field, language = _field(result, finding), result.subject.language
    keyword, witness = finding["keyword"], finding.get("witness")
    details = (f"witness: {witness}",) if witness else ()

    def told(kind: Kind, message: str, fix: str) -> Finding:
        return found(result, kind, field, message, fix, row, details=details)

    if finding["verdict"] == "broken":
        what = "no valid value fits it" if witness else finding["message"]
        return told("broken", f"What is sent for {{it}} is broken: {what}", "use another mode.")
    if finding.get("emptied"):
        message = "{it} will always come back empty: what is sent allows it no data"
        fix, also = fixes.fix("map", language), frozenset(("tightened",))
        more = {"details": details, "also": also, "warned": _warning(result)}
        return found(result, "emptied", field, message, fix, row, **more)
    if finding.get("minor"):
        how = "open to" if finding["verdict"] == "loosened" else "closed to"
        message = f"Objects in {{it}} are sent as {how} members that they do not name"
        return found(result, "cosmetic", "", message, "nothing, in most cases.", row)
    where = " in the prompt" if finding.get("copy") else ""
    part = shown(resolve_pointer(json.loads(witness or ""), finding.get("at", "")))
    if finding["verdict"] == "tightened" and keyword == "required":
        message = f"{{it}} is optional, but the model is told{where} that it must send it"
        return told("tightened", message, fixes.fix("optional", language))
    if finding["verdict"] == "tightened":
        message = f"The model is told{where} that {{it}} cannot be {part} (`{keyword}`)"
        is_map = keyword == "additionalProperties"
        return told("tightened", message, fixes.fix("map" if is_map else "describe", language))
    if keyword == "required":
        message = f"{{it}} is required, but the model is told{where} that it may leave it out"
    elif part == "null" and _drops_null(result, field):
        message = "The model may send null for {it}, and the framework then drops the null"
        return told("loosened", message, "nothing, if a missing member means the same to you.")
    elif finding.get("in_prose"):
        message = f"The `{keyword}` of {{it}} reaches the model as words alone, so {part} fits"
        return told("loosened", message, "keep validating it in your own code.")
    else:
        message = f"The model is not told{where} of the `{keyword}` of {{it}}, so {part} fits"
    return told("loosened", message, fixes.fix("describe", language))


def _drops_null(result: Result, field: str) -> bool:
    """A trial sent null there, and a valid value arrived with no second request."""
    return any(
        row["outcome"] == "repaired" and row["score"]["valid"] and row["score"]["faithful"]
        for case, row in result.rows(VIOLATION)
        if case.details.get("field") == field and case.details.get("what", "").startswith("null ")
    )


def _lost_in_our_class(result: Result, row: WireRow, finding: Flaw) -> Finding:
    made = "function" if row["handed"] == "function" else "class"
    keyword = f"the `{finding['keyword']}` of " if finding["keyword"] else ""
    message = (
        f"The framework was not tested on {keyword}{{it}}: "
        f"the {made} that arena made for it means something else there"
    )
    fix = f"check your own {made}, or an entry that takes a JSON Schema."
    unmeasured = frozenset((finding["verdict"], "unenforced"))
    return found(
        result, "untested", _field(result, finding), message, fix, row, unmeasured=unmeasured
    )


def _warning(result: Result) -> str | None:
    return next(filter(is_about_a_schema, result.seen.warnings), None)


def is_about_a_schema(warning: str) -> bool:
    """Not so a notice that comes whatever is sent, as of a download that failed."""
    is_own = warning.startswith(("UserWarning", "WARNING"))
    return is_own and bool(re.search(r"(?i)schema|strict|field|parameter|structured", warning))


def _first_cause(seen: Evidence) -> str | None:
    """Of a chain of exceptions, the first often names the part that the last one does not."""
    first, is_chained, _ = (seen.exception.traceback if seen.exception else "").partition(_CHAINED)
    lines = [line for line in first.splitlines()[1:] if line and not line[0].isspace()]
    return lines[0].partition(": ")[2] if is_chained and lines else None


def _raised(seen: Evidence) -> str:
    if seen.exception:
        return f"{seen.exception.name}: {seen.exception.message}"
    return next(iter(seen.reported), "an error")
