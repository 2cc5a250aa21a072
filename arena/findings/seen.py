"""Ties a finding to the subject, the route and the trial of a check that show it."""

from dataclasses import replace
from typing import Any

from arena.analysis.check import RouteTrials
from arena.findings.codes import Code
from arena.findings.finding import Facts, Finding, placed
from arena.findings.kinds import ABOUT_VALUES
from arena.results import Row


def found(
    result: RouteTrials,
    row: Row | None,
    code: Code,
    field: str = "",
    facts: Facts | None = None,
    **more: Any,
) -> Finding:
    """A finding of this code, as seen in that row. `more` are other fields of `Finding`."""
    return seen_in(result, row, Finding(code, result.subject.name, field, facts or Facts(), **more))


def seen_in(result: RouteTrials, row: Row | None, finding: Finding) -> Finding:
    subject, warned = result.subject, finding.warned
    finding = replace(
        finding,
        slot=subject.slot,
        language=subject.language,
        routes=(result.route,),
        trials=(row["key"],) if row else (),
        warned=f"{result.entry.product_name} warns: {warned}" if warned else None,
    )
    if row and row["kind"] == "answer" and "gateway" in row and finding.kind in ABOUT_VALUES:
        finding = replace(finding, made_by="framework")
        if row["owner"] == "gateway":
            did = row["gateway"]["change"] or "refused a request"
            facts = replace(finding.facts, gateway_did=did)
            finding = replace(finding, made_by="gateway", facts=facts)
    return placed(finding, result.schema, subject.places, subject.file)
