"""Everything that a run of `arena check` found, for its reports and its exit status."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from arena.analysis.check import RouteTrials, TrialId, id_of, trials_by_route
from arena.findings import codes, engines, listed, route, subject, together
from arena.findings.finding import Cure, Finding, merged
from arena.findings.fixed_in import ReleaseFixes
from arena.findings.handled import INCONCLUSIVE
from arena.findings.ignoring import is_left_out
from arena.findings.mcp_tools import OwnersHelp
from arena.model import Entry, Route
from arena.results import Row
from arena.schema import fields
from arena.store.reader import Run


@dataclass(frozen=True)
class CheckedRoute:
    """One subject on one route, with what was found there."""

    result: RouteTrials
    findings: list[Finding]  # worst first
    is_asked: bool
    is_measured: bool  # something was seen that could have gone either way

    @property
    def is_sound(self) -> bool:
        return self.is_measured and all(each.level == "note" for each in self.findings)


class Check:
    """A stored check of named types, with its findings and the result on each route."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.subjects = run.subjects
        self._alternatives = run.header.get("alternatives", [])
        results = trials_by_route(run)
        asked = [result for result in results if result.entry.id not in self._alternatives]
        is_asked = _Asked(asked, run)
        found = [_checked(run, result, is_asked=is_asked(result)) for result in asked]
        others = [
            _checked(run, r, is_asked=True) for r in results if r.entry.id in self._alternatives
        ]
        self._tried = [*found, *others]
        every = [*(each for checked in found for each in checked.findings), *subject.findings(run)]
        every += subject.left_out(run, {result.subject.wire for result in asked})
        every += together.findings(run, asked)
        of_source = {each.wire: listed.of_subject(run, each) for each in self.subjects}
        every += (finding for own in of_source.values() for finding in own)
        self.ignored = merged(map(self._from_the_root, filter(self._is_ignored, every)))
        kept = together.folded((f for f in every if not self._is_ignored(f)), self.subjects)
        fixes = ReleaseFixes(run)
        listed_once = merged(map(self._from_the_root, kept))
        self.for_owners = for_owners = OwnersHelp(
            run, found, Check(run.of_variants) if run.of_variants else None
        )
        self.findings = [
            for_owners.added_to(each)
            if for_owners.is_for(each)
            else fixes.added_to(self._with_another_mode(each))
            for each in listed_once
        ]
        self.checked_routes = [
            self._for_its_cell(each, of_source[each.result.subject.wire]) for each in found
        ]

    @property
    def measured_nothing(self) -> bool:
        return not any(checked.is_measured for checked in self.checked_routes)

    @property
    def lacks_a_subject(self) -> bool:
        new = (each for each in self.findings if not each.is_known)
        return any(each.kind == "untested" and not each.routes for each in new)

    def worth_trying_elsewhere(self) -> set[TrialId]:
        """The trials to run on other modes: the schema, and the values that showed an error."""
        cells = set()
        for checked in self.checked_routes:
            result = checked.result
            errors = [each for each in checked.findings if each.level == "error"]
            if not errors or result.wire is None or result.subject.slot != "output":
                continue
            shown = {key for each in errors for key in each.trials}
            cases = [(case, row) for case, row in result.values if row and row["key"] in shown]
            needed = {name for case, _ in cases for name in (case.id, case.details.get("base"))}
            needed.add(next((case.id for case, _ in result.values), None))
            rows: list[Row] = [
                result.wire,
                *(row for case, row in result.values if row and case.id in needed),
            ]
            for name in self._alternatives:
                if self.run.entries[name].adapter == result.entry.adapter:
                    cells |= {(*cell[:2], name, *cell[3:]) for cell in map(id_of, rows)}
        return cells

    def _for_its_cell(self, checked: CheckedRoute, of_source: list[Finding]) -> CheckedRoute:
        """What a server loses of its own source is lost on every route, so no cell says ok."""
        lost = [each for each in of_source if checked.is_asked and not self._is_ignored(each)]
        own = [each for each in checked.findings if not self._is_ignored(each)]
        here = (checked.result.route,)
        return replace(checked, findings=merged([*own, *(replace(f, routes=here) for f in lost)]))

    def _is_ignored(self, finding: Finding) -> bool:
        return is_left_out(finding, self.run.gate)

    def _from_the_root(self, finding: Finding) -> Finding:
        return replace(finding, origin=self.run.gate.from_the_root(finding.origin))

    def _with_another_mode(self, finding: Finding) -> Finding:
        """The finding, with a mode of the same framework that this run found free of it."""
        if finding.level != "error" or not finding.routes:
            return finding
        entries = self.run.entries
        first = finding.routes[0]
        adapters = {entries[each.entry or ""].adapter for each in finding.routes}
        own = [
            entry
            for entry in entries.values()
            if entry.adapter == entries[first.entry or ""].adapter and not entry.deprecated
            if entry.takes == entries[first.entry or ""].takes
        ]
        places = [each for each in finding.routes if entries[each.entry or ""] in own]
        made = {_mode(entries[each.entry or ""]) for each in places}
        others = (entry for entry in own if _mode(entry) not in made)
        for entry in sorted(others, key=lambda entry: not entry.recommended):
            if places and all(self._is_free(finding, entry.id, place) for place in places):
                product = entry.product_name if len(adapters) > 1 else ""
                return replace(finding, cure=Cure(_mode(entry), product))
        return finding

    def _is_free(self, finding: Finding, entry: str, place: Route) -> bool:
        """Whether the same trials ran on that entry, a valid value came through, and none erred."""
        for checked in self._of(finding, Route(entry, place.dialect, place.model)):
            result = checked.result
            rows = (result.wire, *(row for _, row in result.values))
            ran = {row["case"] for row in rows if row and row["outcome"] not in INCONCLUSIVE}
            cases = {self.run.row(key)["case"] for key in finding.trials}
            in_doubt = any(_leaves_in_doubt(each, finding) for each in checked.findings)
            return cases <= ran and result.came_through(None) and not in_doubt
        return False

    def _of(self, finding: Finding, where: Route) -> Iterator[CheckedRoute]:
        arenas = {self.run.row(key)["arena"] for key in finding.trials}
        for checked in self._tried:
            if checked.result.route == where and arenas & {*checked.result.subject.arenas}:
                yield checked


class _Asked:
    """Tells whether a route was asked for. One that is ruled out is, only if no other is left."""

    def __init__(self, results: list[RouteTrials], run: Run) -> None:
        self._entries = run.header.get("named_entries", [])
        self._names_dialects = bool(run.header.get("named_dialects"))
        self._spoken = {target.dialect: target.client_dialect for target in run.targets}
        open_ones = [result for result in results if not self._is_ruled_out(result)]
        self._served = {result.subject.wire for result in open_ones}
        self._busy = {result.entry.id for result in open_ones}

    def __call__(self, result: RouteTrials) -> bool:
        if not self._is_ruled_out(result) or result.subject.wire not in self._served:
            return True
        is_idle = result.entry.id in self._entries and result.entry.id not in self._busy
        return is_idle and self._spoken[result.route.dialect] in result.entry.dialects

    def _is_ruled_out(self, result: RouteTrials) -> bool:
        return bool(result.not_asked or (result.seen.lacks_package and not self._names_dialects))


def _leaves_in_doubt(found: Finding, to_cure: Finding) -> bool:
    """Whether a finding in another mode keeps that mode from being offered as the cure."""
    if found.code is codes.UNFINISHED:  # that mode runs only the cases that show the finding
        return False
    is_there = fields.is_within(to_cure.field, found.field)
    return found.level == "error" or (is_there and to_cure.kind in found.unmeasured)


def _mode(entry: Entry) -> str:
    return entry.description or entry.id


def _checked(run: Run, result: RouteTrials, *, is_asked: bool) -> CheckedRoute:
    findings = []
    if is_asked:
        on_the_route = (engines.with_assumed_rules(run, each) for each in route.findings(result))
        findings = merged([*on_the_route, *engines.findings(run, result)])
    if route.names_another_host(result):
        return CheckedRoute(result, findings, is_asked, is_measured=False)
    has_error = any(each.level == "error" for each in findings)
    return CheckedRoute(result, findings, is_asked, has_error or result.came_through(None))
