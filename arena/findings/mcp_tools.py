"""The help for the owner of an MCP tool, who can change its schema and nothing of any client."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from arena.findings import codes
from arena.findings.finding import Finding
from arena.model import Route
from arena.schema import fields
from arena.store.header import StoredVariant
from arena.store.reader import Run

if TYPE_CHECKING:
    from arena.findings.check import Check, CheckedRoute

# Their usual fixes name what only the author of a client could do, or nothing at all.
_OF_THE_CLIENT = (
    *(codes.RAISES_FIRST, codes.VALID_RAISES, codes.VALID_ASKED_AGAIN, codes.DATA_CHANGED),
    *(codes.TOOL_NEVER_RUNS, codes.ENDLESS_RETRIES, codes.HANGS_ON_A_REPLY, codes.TOOL_NOT_STRICT),
)
_A_CLIENTS_SETTING = re.compile("strict|JSON Schema field|tool choice")  # in a rule's fix
_TELL_ITS_MAKERS = "see it with `arena show`, and report it to the client's makers."

_ByRoute = Mapping[tuple[str | None, str, str], "CheckedRoute"]  # by entry, dialect and model


@dataclass(frozen=True)
class _Attempt:
    """What one variant did for one finding."""

    advice: str
    wire: str
    routes: _ByRoute
    cured: list["CheckedRoute"]

    @property
    def is_complete(self) -> bool:
        """Whether it went through every client, and not only through those with the finding."""
        found = (finding for each in self.routes.values() for finding in each.findings)
        return not any(finding.code is codes.UNFINISHED for finding in found)


def may_cure(variant: StoredVariant, finding: Finding) -> bool:
    """Whether the variant is worth a trial against a finding about its tool."""
    if finding.kind in ("untested", *variant["no_cure_for"]):
        return False
    if finding.level == "note" or not finding.trials:
        return False
    return any(
        fields.is_within(finding.field, field) or fields.is_within(field, finding.field)
        for field in variant["fields"]
    )


class OwnersHelp:
    """Words the help of findings about MCP tools, from what their variants did in the clients."""

    def __init__(self, run: Run, own: Sequence["CheckedRoute"], varied: "Check | None") -> None:
        tools = [(each, run.gate.from_the_root(each.file)) for each in run.subjects if each.mcp]
        self._wires = {(tool.name, origin): tool.wire for tool, origin in tools}
        self._lists = {(tool.request, origin) for tool, origin in tools}
        self._routes = _by_subject(own)
        self._variants: dict[str, list[tuple[StoredVariant, str, _ByRoute]]] = defaultdict(list)
        if varied:
            routes = _by_subject(varied.checked_routes)
            for subject in varied.subjects:
                variant = varied.run.header["variants"][subject.file or ""]
                self._variants[variant["of"]].append((variant, subject.wire, routes[subject.wire]))

    def is_for(self, finding: Finding) -> bool:
        about = finding.subject, finding.origin
        return about in self._wires or about in self._lists

    def best_for(self, finding: Finding) -> _Attempt | None:
        """The variant that cures it on the most routes so far, or the mildest of those that do."""
        cures = (each for each in self._tried(finding) if each.cured)
        return max(cures, key=lambda each: len(each.cured), default=None)

    def _tried(self, finding: Finding) -> list[_Attempt]:
        tool = self._wires.get((finding.subject, finding.origin), "")
        return [
            _Attempt(variant["advice"], wire, routes, _cured(finding, self._routes[tool], routes))
            for variant, wire, routes in self._variants[tool]
            if may_cure(variant, finding)
        ]

    def added_to(self, finding: Finding) -> Finding:
        best = self.best_for(finding)
        if not (best and best.is_complete):
            return _with_no_cure(finding, was_tried=bool(self._tried(finding)))
        fix = f"{best.advice}. With that change, this run found the same clients free of it"
        left = {*map(_where, finding.routes)} - {_where(each.result.route) for each in best.cured}
        still = [each for at, each in best.routes.items() if at in left]
        fix += f", but {_named(still)} still had this or another." if still else "."
        changed = f"the changed schema: {json.dumps(best.cured[0].result.schema)}"
        return replace(finding, own_fix=fix, details=(changed, *finding.details))


def _by_subject(checked_routes: Sequence["CheckedRoute"]) -> Mapping[str, _ByRoute]:
    found: dict[str, dict[tuple[str | None, str, str], CheckedRoute]] = defaultdict(dict)
    for checked in checked_routes:
        found[checked.result.subject.wire][_where(checked.result.route)] = checked
    return found


def _where(route: Route) -> tuple[str | None, str, str]:
    return route.entry, route.dialect, route.model


def _cured(finding: Finding, tool: _ByRoute, variant: _ByRoute) -> list["CheckedRoute"]:
    """The routes on which the variant is free of it. None, if it breaks the tool on another."""
    both = tool.keys() & variant.keys()
    for at in both:
        hidden = {kind for each in tool[at].findings for kind in each.unmeasured}
        if _new_errors(tool[at], variant[at]) - hidden:
            return []
    places = (at for at in map(_where, finding.routes) if at in both)
    return [variant[at] for at in places if _is_free(finding, tool[at], variant[at])]


def _new_errors(before: "CheckedRoute", after: "CheckedRoute") -> set[str]:
    errors: set[str] = {each.kind for each in after.findings if each.level == "error"}
    return errors - {each.kind for each in before.findings}


def _is_free(finding: Finding, before: "CheckedRoute", after: "CheckedRoute") -> bool:
    """Whether the finding could have shown again, and neither it nor a new one like it did."""
    if not after.is_measured or _new_errors(before, after):
        return False
    others = {_cause(each) for each in before.findings} - {_cause(finding)}
    return not any(
        each.code is codes.UNFINISHED
        or (finding.kind in each.unmeasured)
        or (finding.kind == each.kind and _cause(each) not in others)
        for each in after.findings
    )


def _cause(finding: Finding) -> tuple[str, ...]:
    return finding.code.name, finding.field, finding.facts.keyword


def _named(routes: Sequence["CheckedRoute"]) -> str:
    dialects: dict[str, dict[str, None]] = defaultdict(dict)
    for each in routes:
        dialects[each.result.entry.product_name][each.result.route.dialect] = None
    return " and ".join(f"{name} ({', '.join(own)})" for name, own in dialects.items())


def _with_no_cure(finding: Finding, *, was_tried: bool) -> Finding:
    fix = _TELL_ITS_MAKERS if finding.code in _OF_THE_CLIENT else finding.fix
    if finding.rule:
        ways = [way for way in fix.rstrip(".").split(", or ") if not _A_CLIENTS_SETTING.search(way)]
        fix = ", or ".join(ways) + "." if ways else _TELL_ITS_MAKERS
    if was_tried:
        fix += " This run found no single change to the schema that fixes it."
    return replace(finding, own_fix=fix)
