"""What a command looked for, and where. A finding that is gone is mended only in such a place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from arena.analysis.lint import Linted
from arena.dialects import BY_NAME
from arena.findings import codes
from arena.findings.audit import Audit, AuditedSchema
from arena.findings.calls import Calls
from arena.findings.finding import Finding
from arena.findings.ignoring import Line, line_of
from arena.findings.kinds import ABOUT_THE_SCHEMA, ABOUT_VALUES, EVERYTHING, FindingKind
from arena.findings.lint import Lint
from arena.model import Route
from arena.schema import fields
from arena.store.gate import FoundBy, GateRecord, KnownFinding
from arena.store.reader import Run

if TYPE_CHECKING:
    from arena.findings.check import Check

OF_REPLIES: frozenset[FindingKind] = ABOUT_VALUES | {"swallowed"}
_DOUBTS = (codes.RULE_UNCERTAIN, codes.RULE_MAY_REFUSE)
_BY_RULES: frozenset[FindingKind] = frozenset(("rejected", "ignored"))


@dataclass(frozen=True)
class Looked:
    """One subject, at one call or on one route."""

    file: str  # that declares it, from the project's root
    subject: str
    kinds: frozenset[FindingKind]  # that would have been found
    route: str = ""
    cases: Mapping[str, bool] = field(default_factory=dict)  # each reply: whether it got a verdict
    lines: frozenset[Line] = frozenset()  # of its fields and its call
    is_assumed: bool = False  # so an error would have been a warning


@dataclass(frozen=True)
class Surveyed:
    """One command's findings, beside what it looked for."""

    by: FoundBy
    findings: Sequence[Finding]
    ignored: Sequence[Finding]
    looked: Sequence[Looked]
    run: Run | None = None
    route_names: dict[tuple[str, Route], str] = field(default_factory=dict)  # by the subject too

    @cached_property
    def keys(self) -> set[str]:
        return {each.key for each in self.findings}

    def line_for(self, finding: Finding) -> KnownFinding:
        """The finding as a baseline holds it."""
        case = ""
        if self.run and finding.trials and finding.kind in OF_REPLIES:
            case = self.run.row(finding.trials[0])["case"]
        return KnownFinding(
            by=self.by,
            file=_named(finding.origin),
            subject=finding.subject,
            field="" if finding.all_fields else finding.field,
            kind=finding.kind,
            level=finding.level,
            code=finding.code.name,
            rule=finding.rule or "",
            case=case,
            calls=len(finding.calls) if self.by == "check" else 0,
            routes=self.routes_of(finding),
            fields=finding.all_fields,
            key=finding.key,
        )

    def routes_of(self, finding: Finding) -> tuple[str, ...]:
        names = (self.route_names.get((finding.subject, route)) for route in finding.routes)
        return tuple(sorted(set(filter(None, names))))

    def could_find(self, kind: FindingKind, looked: Looked, at: str | None = None) -> bool:
        """Whether a finding of that kind would have shown there, and no other one hides it.

        `at` is its field, where that is known.
        """
        if self.by == "audit" and kind in OF_REPLIES:
            return True  # each fault has a verdict of its own, which `cases` tells
        for each in (*self.findings, *self.ignored):
            is_there = each.subject == looked.subject and _named(each.origin) == looked.file
            if is_there and looked.route in (self.routes_of(each) or (looked.route,)):
                is_stopped = each.level == "error" and each.kind in ("rejected", "broken", "unsent")
                is_behind_it = kind in OF_REPLIES or kind in ABOUT_THE_SCHEMA - {each.kind}
                is_in_doubt = kind == "rejected" and each.field == at and each.code in _DOUBTS
                if kind in each.unmeasured or (is_stopped and is_behind_it) or is_in_doubt:
                    return False
        return kind in looked.kinds


def of_calls(calls: Calls, gate: GateRecord) -> Surveyed:
    looked = []
    for judged in calls.judged:
        call, place = judged.call, judged.place
        kinds: frozenset[FindingKind] = frozenset()
        if place and not calls.run.before_the_move:
            kinds = EVERYTHING if call.has_rules else EVERYTHING - _BY_RULES
            kinds -= OF_REPLIES if call.replies_unjudged else frozenset()
        elif call.basis != "none" and not calls.run.before_the_move:
            kinds = frozenset(("untested",))
        written = [(each.file, each.line) for each in call.lines.values()]
        written += [(call.file, call.line)] if call.file and call.line else []
        lines = frozenset(line_of(Path(gate.project, file), line) for file, line in written)
        cases, is_assumed = _judged_cases(place), bool(call.assumed)
        looked.append(
            Looked(_named(call.origin), call.subject, kinds, "", cases, lines, is_assumed)
        )
    return Surveyed("check", calls.findings, calls.ignored, looked, calls.run)


def of_audit(audit: Audit) -> Surveyed:
    looked = [
        Looked("", place.name, EVERYTHING, "", _judged_cases(place)) for place in audit.places
    ]
    return Surveyed("audit", audit.findings, audit.ignored, looked, audit.run)


def of_check(check: "Check", gate: GateRecord) -> Surveyed:
    from arena.findings.handled import INCONCLUSIVE

    looked, names = [], {}
    for checked in (each for each in check.checked_routes if each.is_asked):
        result, subject = checked.result, checked.result.subject
        name = _route_of_a_check(check.run, result.route)
        cases = {c.id: bool(row and row["outcome"] not in INCONCLUSIVE) for c, row in result.values}
        lines = frozenset(line_of(each.file, each.line) for each in subject.places.values())
        kinds = EVERYTHING if checked.is_measured else frozenset()
        for each in filter(None, (subject.name, subject.request)):
            file = _named(gate.from_the_root(subject.file))
            looked.append(Looked(file, each, kinds, name, cases, lines))
            names[each, result.route] = name
    return Surveyed("check SOURCE", check.findings, check.ignored, looked, check.run, names)


def of_lint(lint: Lint, gate: GateRecord) -> Surveyed:
    looked, names = [], {}
    for result in lint.results:
        named = result.named
        at = partial(Looked, _named(gate.from_the_root(named.file)))
        lines = frozenset(_lines_of(result) if gate.comments else ())  # it is slow
        for provider in result.providers:
            sent_as = f"{'strict ' if result.strict else ''}{result.slot}"
            name = ", ".join(filter(None, (provider, result.model, sent_as)))
            for each in filter(None, (named.name, named.request)):
                looked.append(at(each, EVERYTHING, name, lines=lines))
                for model in (result.model, ""):  # an engine has none
                    names[each, Route(None, provider, model)] = name
    return Surveyed("lint", lint.findings, lint.ignored, looked, None, names)


def _lines_of(result: Linted) -> Iterator[Line]:
    for pointer in fields.member_pointers(result.named.schema):
        if location := result.named.locate(pointer):
            yield line_of(location.file, location.line)


def _judged_cases(place: AuditedSchema | None) -> dict[str, bool]:
    return {each.case.id: each.has_a_verdict for each in (place.faults if place else ())}


def _route_of_a_check(run: Run, route: Route) -> str:
    """The route, with each choice of the user's that changes what can be found there."""
    target = next(each for each in run.targets if each.dialect == route.dialect)
    choices = (
        route.model if route.model != BY_NAME[route.dialect].default_model else "",
        "beside a tool" if route.with_tool else "",
        "streamed" if target.stream else "",
        target.gateway,
        *run.header.get("engines", ()),
    )
    return ", ".join(filter(None, (route.name, *choices)))


def _named(origin: str | None) -> str:
    return Path(origin).as_posix() if origin else ""
