"""Findings about what a framework sent in place of the schema."""

import re
from collections.abc import Iterator
from dataclasses import replace

from arena import scorer
from arena.analysis.check import RouteTrials, is_unsent
from arena.escaping import one_line
from arena.findings import codes
from arena.findings.finding import Facts, Finding
from arena.findings.flaws import for_each_field, of_caution, of_flaw, worth_telling
from arena.findings.seen import found, seen_in
from arena.generate.from_schema import VIOLATION
from arena.model import Case, Evidence, Json
from arena.results import Flaw, Maker, ProviderChange, WireRow, came_back
from arena.schema import fields
from arena.scoring.subschemas import JsonPath

_CHAINED = "The above exception was the direct cause"  # Python's own words, in a traceback


def findings(result: RouteTrials, row: WireRow) -> Iterator[Finding]:
    passage = row.get("gateway")
    framework: Maker | None = "framework" if passage else None  # said only beside a gateway
    if is_unsent(row):
        yield replace(_unsent(result, row), made_by=framework)
    elif passage and passage["refused"]:
        facts = Facts(why=one_line(row["reason"] or "", 300))
        yield found(result, row, codes.GATEWAY_REFUSES, "", facts, made_by="gateway")
    elif not row["verdicts"] and _was_left_out(result, row):
        yield found(result, row, codes.MCP_TOOL_LEFT_OUT, made_by=framework)
    elif not row["verdicts"]:
        yield _not_compared(result, row)
    elif "rejected" in row["verdicts"] and not row["findings"]:
        facts = Facts(why=one_line(row["reason"] or ""))
        yield found(result, row, codes.REQUEST_REFUSED, "", facts)
    if not row["complete"]:
        yield found(result, row, codes.COMPARED_IN_PART)
    for flaw in worth_telling(row["findings"]):
        yield from _flaw_findings(result, row, flaw)
    for caution in row.get("cautions", ()):
        subject = result.subject
        yield seen_in(result, row, of_caution(caution, subject.name, subject.language))
    for change in row["provider_changes"]:
        yield from _rewrite_findings(result, row, change)
    for flaw in row["class"]["findings"] if row["class"] else ():
        if not flaw.get("minor"):
            yield _lost_in_our_class(result, row, flaw)
    for pointer in row["lost"]:
        code, field = codes.TITLES_LOST, ""
        if not pointer.endswith("/title"):
            code, field = codes.DESCRIPTION_LOST, fields.field_at(result.schema, pointer)
        maker = "gateway" if passage and pointer in passage["lost"] else framework
        yield found(result, row, code, field, details=(f"at {pointer}",), made_by=maker)


def _was_left_out(result: RouteTrials, row: WireRow) -> bool:
    """Whether the model was asked, and no request so much as names the MCP tool."""
    if (row["handed"], row["outcome"]) != ("mcp", "unsupported") or not result.seen.exchanges:
        return False
    names = (f'{result.subject.name}"', f"{result.subject.name}(")  # in JSON, or in a prompt's code
    return not any(name in each.request for name in names for each in result.seen.exchanges)


def _unsent(result: RouteTrials, row: WireRow) -> Finding:
    if row["outcome"] == "hung":
        return found(result, row, codes.HANGS_FIRST, "", Facts(why=row["reason"] or ""))
    why = one_line(_raised(result.seen), 200)
    if cause := _first_cause(result.seen):
        why = f"{why} (caused by: {one_line(cause, 120)})"
    return found(result, row, codes.RAISES_FIRST, "", Facts(which=row["exception"] or "", why=why))


def _not_compared(result: RouteTrials, row: WireRow) -> Finding:
    if row["outcome"] == "unsupported" and row["calls"]:
        return found(result, row, codes.SENT_AS_WORDS)
    by_outcome = {"unsupported": codes.UNSUPPORTED, "error": codes.TRIAL_FAILED}
    code = by_outcome.get(row["outcome"], codes.TRIAL_CUT_SHORT)
    return found(result, row, code, "", Facts(why=one_line(row["reason"] or row["outcome"], 200)))


def _flaw_findings(result: RouteTrials, row: WireRow, flaw: Flaw) -> Iterator[Finding]:
    subject = result.subject
    finding = of_flaw(
        flaw,
        subject.name,
        subject.language,
        result.schema,
        takes_field_names=subject.takes_field_names,
        drops_null=_drops_null(result),
    )
    warned = _warning(result) if finding.code is codes.EMPTIED else None
    for each in for_each_field(finding, result.schema):
        yield seen_in(result, row, replace(each, made_by=flaw.get("made_by"), warned=warned))


def _rewrite_findings(
    result: RouteTrials, row: WireRow, change: ProviderChange
) -> Iterator[Finding]:
    """The findings of a provider's rewrite. A member that it makes required is a flaw."""
    keyword = change["keyword"]
    field = fields.field_at(result.schema, change["pointer"])
    optional = fields.optional_members(result.schema, field) if keyword == "required" else []
    for member in optional:
        flaw: Flaw = {
            "verdict": "tightened",
            "pointer": change["pointer"],
            "keyword": keyword,
            "message": change["message"],
            "field": member,
        }
        for finding in _flaw_findings(result, row, flaw):
            yield replace(finding, details=(change["message"],))
    if not optional:
        facts = Facts(keyword, why=change["message"], advice=change["fix"])
        yield found(result, row, codes.RULE_REWRITES, field, facts)


def _drops_null(result: RouteTrials) -> set[str]:
    """The fields where a trial sent null, and a valid value arrived with no second request."""
    return {
        case.details["field"]
        for case, row in result.rows(VIOLATION)
        if row["outcome"] == "repaired" and came_back(row) and _is_wrong_by_a_null(case)
    }


def _is_wrong_by_a_null(case: Case) -> bool:
    # The validator cannot tell this: inside a union, it names only the union's place.
    value = scorer.parse_json(case.first_answer or "")
    null_fields = (fields.field_in(case.schema, value, path) for path in _null_paths(value, ()))
    return case.details["field"] in null_fields


def _null_paths(value: Json, path: JsonPath) -> Iterator[JsonPath]:
    if value is None:
        yield path
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _null_paths(member, (*path, key))


def _lost_in_our_class(result: RouteTrials, row: WireRow, flaw: Flaw) -> Finding:
    keyword, field = flaw["keyword"], flaw["field"]
    made = "function" if row["handed"] == "function" else "class"
    facts = Facts(keyword, which=made, name=made, what=f"the `{keyword}` of " if keyword else "")
    unknown = frozenset((flaw["verdict"],))
    return found(result, row, codes.LOST_IN_OUR_CLASS, field, facts, unknown=unknown)


def _warning(result: RouteTrials) -> str | None:
    return next(filter(is_about_a_schema, result.seen.warnings), None)


def is_about_a_schema(warning: str) -> bool:
    """Whether a warning is about a schema, and is no notice that comes whatever is sent."""
    is_own = warning.startswith(("UserWarning", "WARNING"))
    return is_own and bool(re.search(r"(?i)schema|strict|field|parameter|structured", warning))


def _first_cause(seen: Evidence) -> str | None:
    """The message of the first exception of a chain, which often names the part at fault."""
    first, is_chained, _ = (seen.exception.traceback if seen.exception else "").partition(_CHAINED)
    lines = [line for line in first.splitlines()[1:] if line and not line[0].isspace()]
    return lines[0].partition(": ")[2] if is_chained and lines else None


def _raised(seen: Evidence) -> str:
    if seen.exception:
        return f"{seen.exception.name}: {seen.exception.message}"
    return next(iter(seen.reported), "an error")
