"""The one finding of `check`, `audit` and `lint`. It holds facts, and its words are made last."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, TypeVar

from arena.escaping import for_a_line, for_shell
from arena.findings import fixes
from arena.findings.codes import Code
from arena.findings.kinds import LEVELS, FindingKind, Level
from arena.model import Json, Language, Route, Schema, Slot, SourceLine
from arena.results import Maker
from arena.schema import fields

_T = TypeVar("_T")
_MAKERS: dict[Maker, str] = {
    "framework": "made by the framework",
    "gateway": "made by the gateway",
    "provider": "the gateway passed on what the framework sent",
}


@dataclass(frozen=True)
class Facts:
    """What a code's templates are filled with. The first three are a part of the finding's key."""

    keyword: str = ""  # of JSON Schema
    which: str = ""  # tells apart findings of one code at one field: a fault's id, an exception
    in_prompt: bool = False  # it is about the prompt's copy of the schema
    in_list: bool = False  # it is about what an MCP server lists for its source
    name: str = ""  # of another thing that it concerns: a member, a type, a model, an engine
    value: str = ""  # that shows it
    what: str = ""  # was tried
    why: str = ""  # in the words of a rule, an exception or a trial
    advice: str = ""  # the fix that came with `why`
    gateway_did: str = ""

    @property
    def where(self) -> str:
        if self.in_list:
            return " by the server's list"
        return " in the prompt" if self.in_prompt else ""


@dataclass(frozen=True, order=True)
class CallSite:
    """A line of the user's code that hands the subject to a model."""

    file: str
    line: int


@dataclass(frozen=True)
class Cure:
    """Another mode, which this run measured and found free of the finding."""

    mode: str
    product: str = ""  # only where the finding is of several frameworks


@dataclass(frozen=True)
class FixedIn:
    """A later release, which the framework's history shows to be free of the finding."""

    product: str
    package: str
    version: str
    is_exact: bool  # the release just before it was measured too
    installed: str


@dataclass(frozen=True)
class Finding:
    """One consequence for the user, with its cause, its place and the trials that show it."""

    code: Code
    subject: str
    field: str = ""
    facts: Facts = Facts()
    slot: Slot = "output"
    language: Language = "json"
    rule: str | None = None  # the id of the provider's rule
    origin: str | None = None  # the file that declares the subject
    file: str | None = None  # where the field is written, which may be in a base class
    line: int | None = None
    source: str = ""  # the text of that line
    calls: tuple[CallSite, ...] = ()
    routes: tuple[Route, ...] = ()
    assumed: tuple[str, ...] = ()  # what arena had to assume, each as a phrase
    details: tuple[str, ...] = ()  # witnesses and values, for the full report
    trials: tuple[str, ...] = ()  # the keys of the trials that show it
    warned: str | None = None  # the framework's own warning
    unknown: frozenset[FindingKind] = frozenset()  # left unmeasured, beyond what its code says
    made_by: Maker | None = None  # only with a gateway
    cure: Cure | None = None
    own_fix: str = ""  # in place of its code's
    fixed_in: tuple[FixedIn, ...] = ()
    other_reasons: tuple[tuple[Route | None, str], ...] = ()  # each `why` that merging displaced
    # For one finding that stands for any field of its type: where it was seen, and all the fields.
    seen_at: tuple[str, ...] = ()
    all_fields: tuple[str, ...] = ()
    standing: Literal["new", "known"] | None = None  # beside a baseline, if there is one
    grown: str = ""  # why it is new, if the baseline has its key

    @property
    def is_known(self) -> bool:
        return self.standing == "known"

    @property
    def kind(self) -> FindingKind:
        return self.code.kind

    @property
    def level(self) -> Level:
        """The level of its kind, but a warning at most where something is assumed or unsure."""
        level = "note" if self.code.is_a_note else LEVELS[self.kind]
        return "warning" if (self.assumed or self.code.is_unsure) and level == "error" else level

    @property
    def unmeasured(self) -> frozenset[FindingKind]:
        return self.code.unmeasured | self.unknown

    @cached_property
    def key(self) -> str:
        """The finding's identity, which no line number, version or wording is a part of."""
        origin = os.path.normpath(self.origin).replace(os.sep, "/") if self.origin else None
        field, which = ("", "") if self.all_fields else (self.field, self.facts.which)
        facts = (self.facts.keyword, which, self.facts.in_prompt)
        parts = (self.code.name, origin, self.subject, field, self.rule, self.made_by, *facts)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def message(self) -> str:
        message = self._filled(self.code.message)
        if not self.made_by:
            return message
        did = f", which {self.facts.gateway_did}" if self.facts.gateway_did else ""
        return f"{message} ({_MAKERS[self.made_by]}{for_a_line(did)})"

    @property
    def fix(self) -> str:
        if self.own_fix:
            return for_a_line(self.own_fix)
        fix = self.code.fix
        if fix is fixes.BY_RULE:
            fix = fixes.for_rule(self.rule, self.facts.keyword, self.field, self.language)
        sentences = [self._filled(fix if isinstance(fix, str) else fix[self.language])]
        if self.made_by == "gateway":
            sentences.append("Or check the direct route, without --gateway.")
        if self.cure:
            whose = f"in {self.cure.product}, " if self.cure.product else ""
            sentences.append(f"Or {whose}use {self.cure.mode}: this run found it free of that.")
        sentences += map(self._upgrade, self.fixed_in)
        return " ".join(sentences)

    def as_json(self) -> dict[str, Json]:
        names = ("subject", "field", "kind", "level", "message", "fix", "file", "line")
        found = {name: getattr(self, name) for name in names}
        found |= {
            "routes": [asdict(route) for route in self.routes],
            "calls": [asdict(call) for call in self.calls],
            "rule": self.rule,
            "key": self.key,
            "code": self.code.name,
            "assumed": self.assumed,
            "details": (*self.elsewhere, *self.details),
            "trials": self.trials,
            "warning": self.warned,
        }
        if self.standing:
            found["baseline"] = self.standing
        return found | {"made_by": self.made_by} if self.made_by else found

    @property
    def elsewhere(self) -> list[str]:
        """A line for each route whose reason is not the one in the message."""
        return [f"{route.name if route else 'also'}: {why}" for route, why in self.other_reasons]

    def _filled(self, template: str) -> str:
        words = template.format(
            **vars(self.facts),
            it=fields.named(self.subject, self.field),
            subject=self.subject,
            receiver=receiver(self.slot),
            where=self.facts.where,
        )
        return for_a_line(words)

    def _upgrade(self, release: FixedIn) -> str:
        # A fix can hold for a request with no tools alone, and history sends an output with none.
        caveat = ", which have no tools" if self.slot == "output" else ""
        flag = for_shell("--with", f"{release.package}=={release.version}")
        return (
            f"Fixed {'in' if release.is_exact else 'as of'} {release.product} {release.version} "
            f"(this run had {release.installed}), as measured on arena's own cases{caveat}. "
            f"To confirm it on yours, add {flag}"
        )


def receiver(slot: Slot) -> str:
    return "the tool's body" if slot == "tool" else "your code"


def placed(
    finding: Finding, schema: Schema, places: Mapping[str, SourceLine], origin: str | None
) -> Finding:
    """The finding at its field's line, or else at that of the nearest field that holds it.

    `places` is by the pointer into `schema`, and `origin` is the file that declares the subject.
    """
    pointers = reversed(fields.pointers_along(schema, finding.field))
    if place := next(filter(None, map(places.get, pointers)), None):
        return replace(finding, origin=origin, file=place.file, line=place.line, source=place.text)
    return replace(finding, origin=origin, file=origin)


def is_ignored(finding: Finding, rules: Iterable[Mapping[str, str]]) -> bool:
    """Whether the `ignore` rules of [tool.arena] cover it, on each of its routes."""
    own = {"kind": finding.kind, "subject": finding.subject, "field": finding.field}
    own["rule"] = finding.rule or ""
    rules = list(rules)

    def is_covered(route: Route) -> bool:
        values = own | {"entry": route.entry or "", "dialect": route.dialect}
        return any(
            all(values[key] == glob or fnmatchcase(values[key], glob) for key, glob in rule.items())
            for rule in rules
        )

    return all(map(is_covered, finding.routes or [Route("", "", "")]))


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each key, with all its calls and routes. The new and the worst first."""
    once: dict[str, Finding] = {}
    for new in findings:
        once[new.key] = _joined(once[new.key], new) if new.key in once else new
    kinds, levels = list(LEVELS), list(LEVELS.values())

    def rank(each: Finding) -> tuple[bool, int, int, int]:
        is_old = each.standing != "new"
        return is_old, levels.index(each.level), kinds.index(each.kind), -len(each.routes)

    return sorted(once.values(), key=rank)


def _joined(first: Finding, second: Finding) -> Finding:
    """The two as one. What was seen with no assumption leads, and the result needs none."""
    if first.assumed and not second.assumed:
        first, second = second, first
    reasons = second.other_reasons
    if second.facts.why != first.facts.why:
        reasons += ((next(iter(second.routes), None), second.facts.why),)
    return replace(
        first,
        calls=_union(first.calls, second.calls),
        routes=_union(first.routes, second.routes),
        assumed=_union(first.assumed, second.assumed) if first.assumed else (),
        details=_union(first.details, second.details),
        trials=_union(first.trials, second.trials),
        seen_at=_union(first.seen_at, second.seen_at),
        standing=second.standing if first.is_known else first.standing,
        warned=first.warned or second.warned,
        unknown=first.unknown | second.unknown,
        cure=first.cure if first.cure == second.cure else None,
        fixed_in=first.fixed_in if first.fixed_in == second.fixed_in else (),
        other_reasons=_union(first.other_reasons, reasons),
    )


def _union(first: tuple[_T, ...], second: tuple[_T, ...]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(first + second))
