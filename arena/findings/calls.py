"""What a check found of the calls that a project's own code makes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.escaping import one_line
from arena.findings import audit, codes
from arena.findings.audit import Audit, AuditedSchema, AuditTrial
from arena.findings.finding import CallSite, Cure, Facts, Finding, merged, placed
from arena.findings.flaws import for_each_field, of_caution, of_flaw, worth_telling
from arena.findings.ignoring import is_left_out
from arena.findings.replies import REPLAYS, replays_at
from arena.model import Assumed, ModelCall, Route
from arena.providers import PROVIDERS
from arena.results import Flaw
from arena.schema import fields
from arena.store.gate import GateRecord
from arena.store.reader import Run

_ASSUMED: dict[Assumed, str] = {
    "provider": "the provider",
    "model": "the model",
    "mode": "the framework's mode",
    "options": "the call's options",
}


_ByCall = list[tuple[ModelCall, list[Finding]]]


@dataclass(frozen=True)
class Judged:
    """One call, and what was found at it."""

    call: ModelCall
    place: AuditedSchema | None  # its trials, if it sent a request
    findings: Sequence[Finding]

    @property
    def is_sound(self) -> bool:
        return self.call.basis != "none" and all(each.level == "note" for each in self.findings)


class Calls:
    """A stored check of a project's own calls, with the findings of each.

    After a move to another provider, those are only the findings that today's calls lack.
    """

    def __init__(self, run: Run, gate: GateRecord) -> None:
        self.run, self._gate = run, gate
        places = {place.name: place for place in Audit(run).places}
        found = [
            (call, list(_call_findings(call, places.get(call.place), run))) for call in run.calls
        ]
        self.unchanged: list[Finding] = []
        self.mended: list[Finding] = []
        if run.before_the_move:
            found = self._new_since(Calls(run.before_the_move, gate), found)
        every = [*(each for _, own in found for each in own), *self._project_findings()]
        self.ignored = list(map(self._from_here, filter(self._is_ignored, every)))
        self.findings = list(map(self._from_here, merged(self._kept(every))))
        self.judged = [Judged(call, places.get(call.place), self._kept(own)) for call, own in found]

    @property
    def measured_nothing(self) -> bool:
        """Whether no call was measured, and neither the settings nor a baseline accept that."""
        is_accepted = all(each.is_known for each in self.findings if each.unmeasured)
        return all(call.basis == "none" for call in self.run.calls) and not is_accepted

    def _new_since(self, today: "Calls", found: _ByCall) -> _ByCall:
        """What is new at each call. It also sets what stays as it is, and what is mended."""
        new: _ByCall = []
        for old, (call, own) in zip(today.judged, found, strict=True):
            before = {_problem(each): each for each in old.findings if not each.unmeasured}
            new.append((call, [each for each in own if _problem(each) not in before]))
            after = set(map(_problem, own))
            for problem, each in before.items() if call.basis != "none" else ():
                if each.level != "note" and problem in after:
                    self.unchanged.append(each)
                elif each.level != "note" and not any(_may_hide(one, each) for one in own):
                    self.mended.append(each)
        self.unchanged, self.mended = merged(self.unchanged), merged(self.mended)
        return new

    def _project_findings(self) -> Iterator[Finding]:
        for file in self.run.unparsed:
            code = codes.UNPARSED_WITH_CALLS if file.may_call else codes.UNPARSED
            yield Finding(code, file.file, "", Facts(why=file.why), file=file.file, line=file.line)
        for each in self.run.unread:
            facts, origin = Facts(why=each.why, advice=each.fix), each.file or None
            yield Finding(codes.LEFT_OUT, each.name, "", facts, origin=origin, file=origin)
        was_all_searched = not any(each.file for each in self.run.unread)
        if was_all_searched and not (self.run.calls or self.run.header.get("has_servers")):
            yield Finding(codes.NO_CALL, "the project")
        for call in self.run.calls:
            if call.basis != "none" and not call.has_rules:
                code = codes.NO_RULES if call.host else codes.NO_HOST
                facts = Facts(name=_labelled(call))
                yield Finding(code, call.host or "a call", "", facts, calls=_sites(call))

    def _kept(self, findings: Sequence[Finding]) -> list[Finding]:
        return [each for each in findings if not self._is_ignored(each)]

    def _is_ignored(self, finding: Finding) -> bool:
        return is_left_out(self._from_here(finding), self._gate)

    def _from_here(self, finding: Finding) -> Finding:
        """The finding with its file named from where the command ran."""
        if finding.file is None:
            return finding
        path = os.path.normpath(Path(self.run.header["project"], finding.file))
        return replace(finding, file=Path(path).as_posix())


def _problem(finding: Finding) -> tuple[object, ...]:
    """What a finding is about, whichever provider's rule says so of a keyword."""
    about = finding.facts.keyword or finding.rule or finding.code.name
    return finding.kind, finding.level, finding.field, about


def _may_hide(there: Finding, today: Finding) -> bool:
    """Whether a finding after the move leaves it open that today's is mended."""
    is_about_it = there.field in ("", today.field)
    return is_about_it and (there.level != "note" or there.code is codes.RULE_UNCERTAIN)


def _call_findings(call: ModelCall, place: AuditedSchema | None, run: Run) -> Iterator[Finding]:
    schema = place.sent.case.schema if place else {}
    mechanism = place.sent.row["mechanism"] if place else None
    route = Route(None, call.dialect or "", call.model or "", mechanism)
    found = (
        [*replays_at(call, run), *_trial_findings(call, place)] if place else _with_no_trial(call)
    )
    for finding in (one for each in found for one in for_each_field(each, schema)):
        finding = placed(finding, schema, call.lines, call.origin)
        if finding.line is None or not place or (finding.code in REPLAYS and not finding.field):
            finding = replace(finding, file=call.file, line=call.line, source=call.source)
        has_a_cure = call.cure and finding.kind in ("emptied", "rejected", "broken", "unsent")
        yield replace(
            finding,
            subject=call.subject,
            slot=call.slot,
            language=call.language,
            calls=_sites(call),
            routes=(route,) if call.dialect else (),
            assumed=(*(_ASSUMED[each] for each in call.assumed), *finding.assumed),
            cure=Cure(call.cure) if has_a_cure else None,
        )


def _with_no_trial(call: ModelCall) -> Iterator[Finding]:
    if raised := call.raised:
        facts = Facts(which=raised.name, why=one_line(f"{raised.name}: {raised.message}", 240))
        details = (f"{call.way} raises it, and sends a request with a trivial type in its place",)
        yield Finding(codes.RAISES_FIRST, call.subject, facts=facts, details=details)
    elif call.is_unoffered:
        yield Finding(codes.UNOFFERED, call.subject, details=(f"seen by {call.way}",))
    else:
        facts = Facts(why=call.why or "", advice=call.fix)
        yield Finding(codes.CALL_UNMEASURED, call.subject, facts=facts)


def _trial_findings(call: ModelCall, place: AuditedSchema) -> Iterator[Finding]:
    schema, row = place.sent.case.schema, place.sent.row
    for flaw in worth_telling(row["findings"]):
        finding = replace(of_flaw(flaw, call.subject, call.language, schema), trials=(row["key"],))
        yield replace(finding, assumed=tuple(_assumed_of_a_flaw(call, place, flaw)))
    for caution in row.get("cautions", ()):
        yield replace(of_caution(caution, call.subject, call.language), trials=(row["key"],))
    if not row["complete"]:
        yield Finding(codes.COMPARED_IN_PART, call.subject, trials=(row["key"],))
    leaks = [each for each in place.faults if each.row["conduct"] == "unenforced"]
    if leaks := sorted(leaks, key=lambda each: each.case.turns[0].finish == "length"):
        details = [f"after one that {e.case.details['what']}, {e.row['reason']}" for e in leaks]
        assumed = tuple(_assumed_of(call, place, leaks[0]))
        # Which field shows it first depends on their order, and that must not change its key.
        every = {fields.field_at(schema, pointer) for pointer in fields.member_pointers(schema)}
        seen_at = every.intersection(each.case.details["field"] for each in leaks)
        yield replace(
            audit.unenforced(leaks),
            assumed=assumed,
            details=tuple(details),
            seen_at=tuple(sorted(seen_at - {""})),
            all_fields=tuple(sorted(every - {""})),
        )
    if endless := [each for each in place.faults if each.row["conduct"] == "runaway"]:
        assumed, seen = tuple(_assumed_of(call, place, endless[0])), endless[0].row["reason"] or ""
        yield replace(audit.runaway(endless), assumed=assumed, details=(seen,))


def _assumed_of_a_flaw(call: ModelCall, place: AuditedSchema, flaw: Flaw) -> Iterator[str]:
    if "no_json_word" in flaw.get("settings", ()):  # a check makes up the input
        yield 'that the real input does not have the word "json" either'
    elif "rule" not in flaw and _is_strictness_unknown(call, place):
        yield audit.IF_ENFORCED


def _is_strictness_unknown(call: ModelCall, place: AuditedSchema) -> bool:
    return not call.has_rules or place.is_strictness_unknown


def _assumed_of(call: ModelCall, place: AuditedSchema, fault: AuditTrial) -> Iterator[str]:
    """What must be so for this bad reply to do harm."""
    if fault.case.turns[0].finish == "length":
        yield "that a reply can meet the limit on tokens"
    elif fault.row["strict"] and _is_strictness_unknown(call, place):
        yield "that this host does not enforce the schema"
    if call.slot == "tool":
        yield "that the tool's body does not check it"
    elif call.may_be_checked_later:
        yield "that no code of yours checks or limits it later"


def _labelled(call: ModelCall) -> str:
    """The call's host, with its provider's name where arena knows that."""
    provider = PROVIDERS.get(call.provider or "")
    return f"{provider.label} ({call.host})" if provider else call.host


def _sites(call: ModelCall) -> tuple[CallSite, ...]:
    return (CallSite(call.file, call.line),) if call.file and call.line else ()
