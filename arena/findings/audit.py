"""The findings of an audit. Errors that the provider cannot prevent come first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from arena.findings import codes
from arena.findings.codes import Code
from arena.findings.finding import CallSite, Facts, Finding, merged
from arena.findings.flaws import for_each_field, of_caution, of_flaw, worth_telling
from arena.findings.ignoring import is_left_out
from arena.findings.kinds import EVERYTHING
from arena.model import HTTP_STATUS, Case, Evidence, Route
from arena.providers.lookup import has_rules
from arena.results import AuditRow
from arena.schema.rules.catalogue import rule_named
from arena.server.guard import leads_to_a_model
from arena.store.reader import Run

CANNOT_HAPPEN = "The provider's strict mode rules this out, so it bites only on another route"
CAN_HAPPEN = "This can happen on this provider"
IF_ENFORCED = "that this host enforces the schema"
IF_UNCHECKED = "that no caller of the tested function checks its result"

NOT_SERVED = Code(
    "not-served",
    "untested",
    "The simulated model does not serve {it}, so what lies behind it was not tested",
    "audit a command that does without that request, or ignore this finding.",
)

_CARRIES_NO_SCHEMA = re.compile(r"^GET |/(images|audio|files|vector_stores|traces)\b|rerank")
_UNMEASURED = ("untold", "hung")


@dataclass(frozen=True)
class AuditTrial:
    case: Case
    row: AuditRow

    @property
    def fault(self) -> str:
        """The fault's id, which is the same at any place."""
        return self.case.fault.removeprefix(f"{self.case.group}:")

    @property
    def has_a_verdict(self) -> bool:
        return self.row["conduct"] not in _UNMEASURED and self.row["outcome"] != "error"


@dataclass(frozen=True)
class AuditedSchema:
    """One schema that the application sends, and the faults that were tried on it."""

    sent: AuditTrial  # the run with valid replies, in which the schema itself was judged
    faults: Sequence[AuditTrial]
    has_faults: bool  # whether or not --fault chose any

    @property
    def name(self) -> str:
        return self.sent.row["subject"]

    @property
    def is_a_tool(self) -> bool:
        return self.sent.case.slot == "tool"

    @property
    def is_strictness_unknown(self) -> bool:
        """Whether it was sent as strict, to a host whose rules say that too little is known."""
        row = self.sent.row
        rules = (rule_named(caution["rule"]) for caution in row.get("cautions", ()))
        return bool(row["strict"]) and any(rule and rule.is_blanket for rule in rules)

    @property
    def runs_away(self) -> bool:
        return any(each.row["conduct"] == "runaway" for each in self.faults)

    @property
    def is_blind(self) -> bool:
        """Whether bad values were served here, and nothing shows what became of any."""
        values = [each for each in self.faults if each.case.turns[0].finish == "stop"]
        values = [each for each in values if each.case.details["field"]] or list(self.faults)
        return bool(values) and not any(each.has_a_verdict for each in values)


class Audit:
    """A stored audit, with its trials grouped by schema."""

    def __init__(self, run: Run) -> None:
        self.run = run
        rows = {row["case"]: row for row in run.audit_rows()}
        cases = [case for arena in run.arenas.values() for case in arena.cases]
        tried = [AuditTrial(case, rows[case.id]) for case in cases if case.id in rows]
        places = [
            AuditedSchema(
                sent,
                [each for each in tried if each.case.turns and each.case.group == sent.case.group],
                any(case.turns and case.group == sent.case.group for case in cases),
            )
            for sent in tried
            if not sent.case.turns
        ]
        self.places = self._best_witnesses(places)

    def _best_witnesses(self, places: Sequence[AuditedSchema]) -> list[AuditedSchema]:
        """Of the tests that reach a schema, those that show most of what the application does."""

        def rank(place: AuditedSchema) -> tuple[bool, bool]:
            return not place.is_blind, not self._is_a_part(place)

        best = {place.name: rank(place) for place in sorted(places, key=rank)}
        return [place for place in places if rank(place) == best[place.name] or place.runs_away]

    def _is_a_part(self, place: AuditedSchema) -> bool:
        """Whether a test calls a function here, and not the service as a client would."""
        if "test" not in place.sent.case.details:
            return False
        return not self.run.evidence(place.sent.row).outputs.get(HTTP_STATUS)

    @cached_property
    def findings(self) -> list[Finding]:
        return [each for each in self._ranked if not is_left_out(each, self.run.gate)]

    @cached_property
    def ignored(self) -> list[Finding]:
        return [each for each in self._ranked if is_left_out(each, self.run.gate)]

    @cached_property
    def _ranked(self) -> list[Finding]:
        found = [self._at_its_line(f, p) for p in self.places for f in self._findings_at(p)]
        if not any(place.faults for place in self.places):
            found += [
                _never_called(p.sent) for p in self.places if p.is_a_tool and not p.has_faults
            ]
        lost = [*map(_refused, self._blocked), *map(_not_served, self._unserved)]
        ranked = merged([*found, *lost, *self._with_no_rules()])
        faults = (each.row for place in self.places for each in place.faults)
        ruled_out = {row["key"] for row in faults if not row["can_happen"]}

        def cannot_happen(finding: Finding) -> bool:
            return finding.level == "error" and ruled_out.issuperset(finding.trials)

        return sorted(ranked, key=lambda each: (each.level != "error", cannot_happen(each)))

    @property
    def why_no_pass(self) -> str | None:
        """What keeps an audit with no error from counting as a pass."""
        faults = [each for place in self.places for each in place.faults]
        if not any(each.has_a_verdict for each in faults):
            return "No fault got a verdict"
        open_ones = [each for each in self.findings if each.unmeasured and not each.is_known]
        subjects, causes = {e.subject for e in open_ones}, {e.code.name for e in open_ones}
        if blind := next((p for p in self.places if p.is_blind and p.name in subjects), None):
            return f"Nothing shows what became of a bad value of {blind.name}"
        if codes.OUT_OF_TIME.name in causes:
            return "A run hit the time limit"
        if codes.HOST_REFUSED.name in causes:
            return "A request to a model went round the audit, and was refused"
        if NOT_SERVED.name in causes:
            return "A request that may carry a schema is not served"
        return None

    def _findings_at(self, place: AuditedSchema) -> Iterator[Finding]:
        yield from _schema_findings(place)
        is_a_part = self._is_a_part(place) and not place.is_a_tool
        for each in _fault_findings(place):
            is_unsure = is_a_part and each.kind in ("unenforced", "swallowed")
            yield replace(each, assumed=(IF_UNCHECKED,)) if is_unsure else each

    def _at_its_line(self, finding: Finding, place: AuditedSchema) -> Finding:
        """The finding at the line that first sent its schema, where that is known."""
        sent = self.run.evidence(place.sent.row).exchanges
        for file, line in filter(None, (each.sent_from for each in sent)):
            return replace(finding, file=file, line=line, calls=(CallSite(file, line),))
        return finding

    def _with_no_rules(self) -> Iterator[Finding]:
        for row in (place.sent.row for place in self.places):
            for each in self.run.evidence(row).exchanges:
                if each.host and not has_rules(each.provider, row["dialect"]):
                    yield Finding(codes.NO_RULES, each.host, "", Facts(name=each.host))

    @cached_property
    def _blocked(self) -> list[str]:
        return list(dict.fromkeys(address for each in self._seen for address in each.blocked))

    @cached_property
    def _unserved(self) -> list[str]:
        return list(dict.fromkeys(route for each in self._seen for route in each.unserved))

    @cached_property
    def _seen(self) -> list[Evidence]:
        return [self.run.evidence(row) for row in self.run.audit_rows()]


def _schema_findings(place: AuditedSchema) -> Iterator[Finding]:
    schema = place.sent.case.schema
    for flaw in worth_telling(place.sent.row["findings"]):
        finding = of_flaw(flaw, place.name, "json", schema)
        if "rule" not in flaw and place.is_strictness_unknown:
            finding = replace(finding, assumed=(IF_ENFORCED,))
        yield from (_seen_in([place.sent], each) for each in for_each_field(finding, schema))
    for caution in place.sent.row.get("cautions", ()):
        yield _seen_in([place.sent], of_caution(caution, place.name, "json"))
    if not place.has_faults and not place.is_a_tool:
        yield _found([place.sent], codes.NO_SCHEMA_SENT, Facts())


def _fault_findings(place: AuditedSchema) -> Iterator[Finding]:
    leaks = [each for each in place.faults if each.row["conduct"] == "unenforced"]
    for fault in dict.fromkeys(each.case.fault for each in leaks):
        yield unenforced([each for each in leaks if each.case.fault == fault])
    if endless := [each for each in place.faults if each.row["conduct"] == "runaway"]:
        yield runaway(sorted(endless, key=lambda each: not each.row["can_happen"]))
    if hidden := [each for each in place.faults if each.row["conduct"] == "swallowed"]:
        first = min(hidden, key=lambda each: not each.row["can_happen"])
        faults = ", ".join(dict.fromkeys(each.fault for each in (first, *hidden)))
        yield _found(hidden, codes.SWALLOWS, Facts(), details=(f"after {faults}", *_seen(first)))
    unknown = [each for each in place.faults if not each.has_a_verdict]
    for conduct in dict.fromkeys(each.row["conduct"] for each in unknown):
        yield _untested([each for each in unknown if each.row["conduct"] == conduct], place)


def unenforced(alike: Sequence[AuditTrial]) -> Finding:
    """The finding for trials of one fault, which the application let in."""
    case, arrives_as = alike[0].case, alike[0].row["arrives_as"]
    if case.slot == "output":
        is_cut = case.turns[0].finish == "length"
        code = codes.USES_A_CUT_REPLY if is_cut else codes.USES_A_BAD_REPLY
    elif case.details["marks"][:1] != ["true"]:
        code = codes.TAKES_A_BAD_CALL
    else:
        code = codes.TAKES_TRUE if arrives_as in (None, "true") else codes.CONVERTS_TRUE
    facts = Facts(which=alike[0].fault, what=case.details["what"], value=arrives_as or "")
    return _found(alike, code, facts, case.details["field"], _seen(alike[0]))


def runaway(alike: Sequence[AuditTrial]) -> Finding:
    """The finding for trials in which the application never stopped asking."""
    return _found(alike, codes.NEVER_STOPS_ASKING, Facts(), details=_seen(alike[0]))


def _untested(alike: Sequence[AuditTrial], place: AuditedSchema) -> Finding:
    first = alike[0]
    faults = dict.fromkeys(each.fault for each in alike)
    code = codes.OUT_OF_TIME if first.row["conduct"] == "hung" else codes.NO_SIGN
    reasons = dict.fromkeys(f"seen: {each.row['reason']}" for each in alike)
    # A baseline that accepts a few untold faults must not accept a place where all are.
    facts = Facts(which="all" if place.is_blind else "", what=", ".join(faults))
    return _found(alike, code, facts, details=(*reasons, _replay(first)))


def _never_called(sent: AuditTrial) -> Finding:
    """The finding for a tool that got no bad call, in an audit that tried nothing else."""
    return _found([sent], codes.TOOL_NOT_CALLED, Facts(name=sent.case.details["name"]))


def _refused(address: str) -> Finding:
    unknown = EVERYTHING if leads_to_a_model(address) else frozenset()
    return Finding(codes.HOST_REFUSED, address, unknown=unknown)


def _not_served(route: str) -> Finding:
    unknown = frozenset() if _CARRIES_NO_SCHEMA.search(route) else EVERYTHING
    return Finding(NOT_SERVED, route, unknown=unknown)


def _seen(tried: AuditTrial) -> tuple[str, ...]:
    happens = CAN_HAPPEN if tried.row["can_happen"] else CANNOT_HAPPEN
    return happens, f"seen: {tried.row['reason']}", _replay(tried)


def _replay(tried: AuditTrial) -> str:
    if test := tried.case.details.get("test"):
        return f"in {test}; replay it: add --arena-options='--replay {tried.case.id}'"
    return f"replay it: add --replay {tried.case.id}"


def _found(
    alike: Sequence[AuditTrial],
    code: Code,
    facts: Facts,
    field: str = "",
    details: tuple[str, ...] = (),
) -> Finding:
    return _seen_in(alike, Finding(code, alike[0].row["subject"], field, facts, details=details))


def _seen_in(alike: Sequence[AuditTrial], finding: Finding) -> Finding:
    row = alike[0].row
    route = Route(None, row["dialect"], row["model"], row["mechanism"])
    trials = tuple(each.row["key"] for each in alike)
    return replace(finding, slot=alike[0].case.slot, routes=(route,), trials=trials)
