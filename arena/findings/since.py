"""What is new since a baseline, what is mended, and which comments no longer match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from arena.analysis.coverage import gaps
from arena.findings.codes import Code
from arena.findings.finding import Facts, Finding
from arena.findings.ignoring import matches
from arena.findings.kinds import LEVELS, FindingKind
from arena.findings.survey import Surveyed
from arena.schema.rules.catalogue import rule_named
from arena.store.gate import GateRecord, IgnoreComment, KnownFinding

UNUSED_IGNORE = Code(
    "unused-ignore",
    "cosmetic",
    "`arena: ignore[{which}]` matches no finding",
    "remove it. If a finding is meant, put its kind or its rule between the brackets, "
    "on the line of its field or its call.",
)

# "absent": the run has no such subject, or no such reply for it. "unmeasured": it has, and could
# not tell.
Fate = Literal["found", "ignored", "mended", "unmeasured", "absent"]

_WORST_FIRST = ("error", "warning", "note")
_LINT_FINDS: tuple[FindingKind, ...] = ("rejected", "ignored")  # as well as any check does


@dataclass(frozen=True)
class SinceBaseline:
    """A command's findings beside what its gate accepts."""

    surveys: Sequence[Surveyed]
    gate: GateRecord

    @property
    def lines(self) -> list[KnownFinding]:
        """The baseline that these findings make."""
        found = ((survey, each) for survey in self.surveys for each in survey.findings)
        return [survey.line_for(each) for survey, each in found if self._matters(each)]

    def marked(self, survey: Surveyed) -> list[Finding]:
        """Its findings, each as new or known, and the new ones first."""
        if self.gate.known is None:
            return list(survey.findings)
        known = {each.key: each for each in self.gate.known if each.by == survey.by}
        found = []
        for finding in survey.findings:
            old = known.get(finding.key)
            grown = growth(old, survey.line_for(finding), finding.seen_at) if old else ""
            standing: Literal["known", "new"] = "known" if old and not grown else "new"
            is_compared = old or self._matters(finding)
            found.append(
                replace(finding, standing=standing, grown=grown) if is_compared else finding
            )
        return sorted(found, key=lambda each: each.standing != "new")

    def with_fate(self, *fates: Fate) -> list[KnownFinding]:
        """The baseline's lines that met one of these. Those of other commands meet none."""
        return [
            each
            for survey in self.surveys
            for each in self.gate.known or ()
            if each.by == survey.by and _fate(each, survey) in fates
        ]

    @property
    def mended(self) -> list[KnownFinding]:
        return [each for each in self.with_fate("mended") if each.level != "note"]

    @property
    def unused(self) -> list[Finding]:
        """A note for each comment that matches nothing, where a match would have been found."""
        return [
            Finding(
                UNUSED_IGNORE,
                each.file,
                facts=Facts(which=each.word),
                file=each.file,
                line=each.line,
                standing=None if self.gate.known is None else "new",
            )
            for each in filter(self._is_unused, self.gate.comments)
        ]

    def _matters(self, finding: Finding) -> bool:
        """Whether a baseline lists it. Notes would bury the rest, so only gated ones do."""
        return finding.level != "note" or finding.kind in self.gate.fail_on

    def _is_unused(self, comment: IgnoreComment) -> bool:
        ignored = (each for survey in self.surveys for each in survey.ignored)
        if any(matches(comment, each, self.gate) for each in ignored):
            return False
        kinds = list(_kinds_named(comment.word))
        line = (comment.file, comment.line)
        there = [(s, each) for s in self.surveys for each in s.looked if line in each.lines]
        if not there:  # a named type has neighbours, and a call that was not run has no fields
            return all(
                survey.by == "check" and all(each.kinds for each in survey.looked)
                for survey in self.surveys
            )
        return all(
            survey.could_find(kind, looked) and (survey.by != "lint" or kind in _LINT_FINDS)
            for survey, looked in there
            for kind in kinds
        )


def growth(old: KnownFinding, now: KnownFinding, seen_at: Sequence[str] = ()) -> str:
    """How a finding has grown past its line in the baseline, or "" if it has not."""
    if _WORST_FIRST.index(now.level) < _WORST_FIRST.index(old.level):
        return f"it was a {old.level} before"
    if now.calls > max(old.calls, 1):
        return f"it is at {now.calls} calls, and was at {old.calls} before"
    if added := [each for each in now.routes if each not in old.routes]:
        return f"it was not on {added[0]} before"
    if added := [each for each in seen_at if each not in old.fields]:
        return f"it is also at the new field {added[0]}"
    return ""


def _fate(old: KnownFinding, survey: Surveyed) -> Fate:
    if old.key in survey.keys:
        return "found"
    if any(each.key == old.key for each in survey.ignored):
        return "ignored"
    named = (each for each in survey.looked if each.subject == old.subject)
    there = [each for each in named if each.file == old.file or not (each.file or each.kinds)]
    if not there:  # it may be in a file that could not be read
        unread = (each for each in survey.findings if each.unmeasured and not each.routes)
        return "unmeasured" if any(old.file in (e.origin, e.subject) for e in unread) else "absent"
    if old.routes:
        there = [each for each in there if each.route in old.routes]
    if not {each.route for each in there}.issuperset(old.routes):
        return "unmeasured"
    for each in there:
        is_sure = each.cases.get(old.case, True) and not (each.is_assumed and old.level == "error")
        if not (is_sure and survey.could_find(old.kind, each, old.field)):
            return "unmeasured"
    if old.case and not all(old.case in each.cases for each in there):
        return "unmeasured" if survey.run and gaps(survey.run) else "absent"
    return "mended"


def _kinds_named(word: str) -> Iterator[FindingKind]:
    """The kind that a comment's word stands for. A misspelt one has none, so it is never used."""
    yield from (kind for kind in LEVELS if kind == word)
    if word not in LEVELS and rule_named(word):
        yield "rejected"
