"""Findings about what a real grammar engine does with the schema that a framework sent."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from arena.analysis.check import RouteTrials
from arena.engines.measured import EngineResult
from arena.findings import codes
from arena.findings.finding import Facts, Finding
from arena.findings.kinds import EVERYTHING
from arena.findings.lapses import of_lapse
from arena.findings.seen import found, seen_in
from arena.generate.from_schema import VIOLATION
from arena.judge.differences import field_as_sent
from arena.store.reader import Run


def findings(run: Run, result: RouteTrials) -> Iterator[Finding]:
    """What the engines did with what this route sent, if it sent anything."""
    engines, row = ", ".join(run.header.get("engines", ())), result.wire
    if not (engines and row and row["mechanism"]) or row["unsent"]:
        return
    if row["key"] not in run.engines:
        yield found(result, row, codes.UNFINISHED, unknown=EVERYTHING)
    elif not run.engines[row["key"]]:
        yield found(result, row, codes.NO_GRAMMAR, "", Facts(name=engines))
    elif row["mechanism"] == "tool" and not row["strict"]:
        yield found(result, row, codes.TOOL_NOT_STRICT)
    for sent in run.engines.get(row["key"], ()):
        for measured in msgspec.convert(sent["measured"], list[EngineResult]):
            for lapse in measured.lapses:
                field = field_as_sent(lapse.pointer, sent["schema"], result.schema)
                finding = of_lapse(lapse, measured, result.subject.name, field)
                if lapse.kind == "ignored" and _framework_lets_it_by(result, field, lapse.keyword):
                    finding = replace(finding, code=codes.NOBODY_ENFORCES)
                yield seen_in(result, row, finding)


def with_assumed_rules(run: Run, finding: Finding) -> Finding:
    """The finding, marked as assumed if it rests on OpenAI's rules on a server with an engine."""
    is_assumed = run.header.get("engines") and not run.header.get("named_dialects")
    if is_assumed and (finding.rule or finding.code is codes.REQUEST_REFUSED):
        return replace(finding, assumed=("the server has the rules of the dialect's vendor",))
    return finding


def _framework_lets_it_by(result: RouteTrials, field: str, keyword: str) -> bool:
    """Whether a value that breaks the same keyword of the same field reached the caller."""
    if result.subject.mcp:  # whose server may check it
        return False
    return any(
        row["unenforced"] and row["owner"] != "class"
        for case, row in result.rows(VIOLATION)
        if (case.details["field"], case.details["keyword"]) == (field, keyword)
    )
