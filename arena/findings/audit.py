"""What an audit tells its user. Of one kind, what the provider cannot prevent comes first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from arena.findings.finding import ABOUT_VALUES, EVERYTHING, Finding, Kind, Route, merged
from arena.model import Case
from arena.provider.guard import is_a_models
from arena.results import AuditRow, Flaw
from arena.schema import fields
from arena.store.reader import Run

CANNOT_HAPPEN = "The provider's strict mode rules this out, so it bites only on another route"
CAN_HAPPEN = "This can happen on this provider"

_UNMEASURED = ("untold", "hung")


@dataclass(frozen=True)
class Tried:
    case: Case
    row: AuditRow

    @property
    def has_a_verdict(self) -> bool:
        return self.row["conduct"] not in _UNMEASURED and self.row["outcome"] != "error"


@dataclass(frozen=True)
class Audited:
    """One place: a schema, and the faults that were tried there."""

    sent: Tried
    faults: Sequence[Tried]
    has_faults: bool  # whether or not --fault chose any

    @property
    def name(self) -> str:
        return self.sent.row["subject"]

    @property
    def is_a_tool(self) -> bool:
        return self.sent.case.slot == "tool"

    @property
    def is_blind(self) -> bool:
        """Bad values were served here, and nothing shows what became of any."""
        values = [each for each in self.faults if each.case.turns[0].finish == "stop"]
        values = [each for each in values if each.case.details["field"]] or list(self.faults)
        return bool(values) and not any(each.has_a_verdict for each in values)


class Audit:
    def __init__(self, run: Run) -> None:
        self.run = run
        rows = {row["case"]: row for row in run.audit_rows()}
        cases = [case for arena in run.arenas.values() for case in arena.cases]
        tried = [Tried(case, rows[case.id]) for case in cases if case.id in rows]
        self.places = [
            Audited(
                sent,
                [each for each in tried if each.case.turns and each.case.group == sent.case.group],
                any(case.turns and case.group == sent.case.group for case in cases),
            )
            for sent in tried
            if not sent.case.turns
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        found = [finding for place in self.places for finding in _of_a_place(place)]
        if not any(place.faults for place in self.places):
            found += [
                _never_called(p.sent) for p in self.places if p.is_a_tool and not p.has_faults
            ]
        ranked = merged([*found, *map(_refused, self._blocked)])
        return sorted(ranked, key=lambda f: (f.level != "error", CANNOT_HAPPEN in f.details))

    @property
    def why_no_pass(self) -> str | None:
        """What keeps an audit with no error from counting as a pass."""
        faults = [each for place in self.places for each in place.faults]
        if not any(each.has_a_verdict for each in faults):
            return "No fault got a verdict"
        if blind := next((place for place in self.places if place.is_blind), None):
            return f"Nothing shows what became of a bad value of {blind.name}"
        if any(each.row["conduct"] == "hung" for each in faults):
            return "A run hit the time limit"
        if any(map(is_a_models, self._blocked)):
            return "A request to a model went round the audit, and was refused"
        return None

    @cached_property
    def _blocked(self) -> list[str]:
        seen = (self.run.evidence(row) for row in self.run.audit_rows())
        return list(dict.fromkeys(address for each in seen for address in each.blocked))


def _of_a_place(place: Audited) -> Iterator[Finding]:
    for flaw in place.sent.row["findings"]:
        yield _of_the_schema(place.sent, flaw)
    if not place.has_faults and not place.is_a_tool:
        message = f"{place.name} was not tested: the request has no schema that gives a value"
        fix = "give a valid reply with --example, and the faults are made from that."
        yield _found([place.sent], "untested", "", message, fix, unmeasured=ABOUT_VALUES)
    leaks = [each for each in place.faults if each.row["conduct"] == "unenforced"]
    for fault in dict.fromkeys(each.case.fault for each in leaks):
        yield _unenforced([each for each in leaks if each.case.fault == fault])
    if endless := [each for each in place.faults if each.row["conduct"] == "runaway"]:
        yield _runaway(sorted(endless, key=lambda each: not each.row["can_happen"]))
    unknown = [each for each in place.faults if not each.has_a_verdict]
    for conduct in dict.fromkeys(each.row["conduct"] for each in unknown):
        yield _untested([each for each in unknown if each.row["conduct"] == conduct])


def _of_the_schema(sent: Tried, flaw: Flaw) -> Finding:
    it, field = _named(sent, flaw["field"]), flaw["field"]
    at = f"at {flaw['pointer'] or 'the root'} of what was sent"
    if flaw.get("emptied"):
        message = f"{it} will always come back empty: {flaw['message']}"
        return _found([sent], "emptied", field, message, flaw["fix"], details=(at,))
    details = (f"rule {flaw['rule']}, {at}",)
    if flaw["verdict"] == "rejected":
        message = f"{it} is refused by the provider: {flaw['message']}"
        return _found([sent], "rejected", field, message, flaw["fix"], details=details)
    message = f"The provider does not hold the model to {it}: {flaw['message']}"
    return _found([sent], "ignored", field, message, flaw["fix"], details=details)


def _unenforced(alike: Sequence[Tried]) -> Finding:
    case, row = alike[0].case, alike[0].row
    name, what = row["subject"], case.details["what"]
    message = f"{name}: your application uses a reply that {what}"
    fix = "validate the reply against the schema before you use it."
    if case.turns[0].finish == "length":
        fix = "check why the reply ended, and use none that met the limit on tokens."
    if case.slot == "tool":
        message = f"{name} accepts a call that {what}"
        fix = "validate the arguments before the tool acts, and tell the model what is wrong."
    if case.details["marks"][:1] == ["true"] and case.slot == "tool":
        fix = "validate strictly, as with Pydantic's `StrictInt`: a lax check reads true as 1."
        if row["arrives_as"] not in (None, "true"):
            message += f", and true arrives as {row['arrives_as']}"
    return _found(alike, "unenforced", case.details["field"], message, fix, details=_seen(alike[0]))


def _runaway(alike: Sequence[Tried]) -> Finding:
    first = alike[0]
    message = f"{first.row['subject']}: your application never stops asking while replies are bad"
    fix = "put a limit on the retries, or on the agent's steps."
    return _found(alike, "runaway", "", message, fix, details=_seen(first))


def _untested(alike: Sequence[Tried]) -> Finding:
    first = alike[0]
    faults = list(dict.fromkeys(each.case.fault.partition(":")[2] for each in alike))
    message = f"{first.row['subject']}: could not tell what became of {', '.join(faults)}"
    fix = "have the command print the value that it ends up with, or name its file with --watch."
    if first.row["conduct"] == "hung":
        fix = "raise --timeout. If it waits between retries, see that they have a limit."
    reasons = dict.fromkeys(f"seen: {each.row['reason']}" for each in alike)
    details = (*reasons, _replay(first))
    return _found(alike, "untested", "", message, fix, details=details, unmeasured=ABOUT_VALUES)


def _never_called(sent: Tried) -> Finding:
    """Only where nothing else was tried. Beside an answer, tools are left alone by default."""
    message = f"{sent.row['subject']} got no bad arguments, since the model may not call it"
    fix = f"add --call-tool {sent.case.details['name']}, which runs its real code."
    return _found([sent], "untested", "", message, fix, unmeasured=ABOUT_VALUES)


def _refused(address: str) -> Finding:
    message = f"A request to {address} was refused, so what lies behind it was not tested"
    fix = (
        "if that is a model, let its client take the address from the SDK's variable, such as "
        "OPENAI_BASE_URL. If it is tracing, switch that off. Or let it by with --allow-host."
    )
    finding = Finding(address, "", "untested", message, fix)
    return replace(finding, unmeasured=EVERYTHING) if is_a_models(address) else finding


def _seen(tried: Tried) -> tuple[str, ...]:
    happens = CAN_HAPPEN if tried.row["can_happen"] else CANNOT_HAPPEN
    return happens, f"seen: {tried.row['reason']}", _replay(tried)


def _replay(tried: Tried) -> str:
    return f"replay it: add --replay {tried.case.id}"


def _found(
    alike: Sequence[Tried], kind: Kind, field: str, message: str, fix: str, **more: Any
) -> Finding:
    row = alike[0].row
    route = Route(None, row["dialect"], row["model"], row["mechanism"])
    trials = tuple(each.row["key"] for each in alike)
    return Finding(
        row["subject"], field, kind, message, fix, routes=(route,), trials=trials, **more
    )


def _named(sent: Tried, field: str) -> str:
    name = sent.row["subject"]
    return name + field if field.startswith(fields.ITEMS) or not field else f"{name}.{field}"
