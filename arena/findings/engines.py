"""Findings about what a real grammar engine does with the schema that a framework sent."""

from collections.abc import Iterator

import msgspec

from arena.analysis.check import Result
from arena.engines.measured import Lapse, Measured
from arena.findings import fixes
from arena.findings.finding import EVERYTHING, Finding, Kind
from arena.findings.words import found, receiver
from arena.generate.from_schema import VIOLATION
from arena.judge.differences import field_as_sent
from arena.model import Json, Schema
from arena.results import WireRow
from arena.schema import fields
from arena.store.reader import Run


def findings(run: Run, result: Result) -> Iterator[Finding]:
    """A route that sent nothing already has a finding that says so."""
    engines, row = ", ".join(run.header.get("engines", ())), result.wire
    if not (engines and row and row["mechanism"]) or row["unsent"]:
        return
    if row["key"] not in run.engines:
        message = f"{{it}} was not tested in {engines}: the run is unfinished"
        yield found(result, "untested", "", message, "add --resume.", row, unmeasured=EVERYTHING)
    elif not run.engines[row["key"]]:
        message = f"No grammar holds the model to {{it}}: the request has no schema for {engines}"
        yield found(result, "ignored", "", message, "use a mode that asks by native format.", row)
    elif row["mechanism"] == "tool" and not row["strict"]:
        message = "A server may apply no grammar to {it}: it is sent as a tool that is not strict"
        fix = "make the tool strict, or use a mode that asks by native format."
        yield found(result, "ignored", "", message, fix, row)
    for sent in run.engines.get(row["key"], ()):
        for measured in msgspec.convert(sent["measured"], list[Measured]):
            for lapse in measured.lapses:
                yield _of_a_lapse(result, row, sent["schema"], measured.release, lapse)


def _of_a_lapse(result: Result, row: WireRow, sent: Schema, engine: str, lapse: Lapse) -> Finding:
    field = field_as_sent(lapse.pointer, sent, result.schema)
    details = (f"{engine}, at {lapse.pointer or 'the root'} of what was sent",)
    witness = (f"witness: {lapse.value}",) if lapse.value else ()

    def told(kind: Kind, message: str, fix: str = lapse.fix, **more: Json) -> Finding:
        return found(result, kind, field, message, fix, row, details=details + witness, **more)

    if lapse.kind == "refused":
        return told("rejected", f"{engine} refuses {{it}} as it is sent: {lapse.detail}")
    if lapse.kind == "limit":
        message = f"{engine} does not compile {{it}} within arena's limits: {lapse.detail}"
        return told("rejected", message)
    if lapse.kind == "blocks":
        return told("tightened", f"{engine} blocks a valid value of {{it}}: {lapse.detail}")
    if lapse.kind == "untested":
        message = f"{{it}} was not fully tested in {engine}: {lapse.detail}"
        return told("untested", message, unmeasured=frozenset(("ignored", "tightened")))
    what = f"the `{lapse.keyword}` of {{it}}"
    if _framework_lets_it_by(result, field, lapse.keyword):
        subject = result.subject
        message = (
            f"Nobody enforces {what}: {engine} lets {lapse.detail} through, "
            f"and such a value reaches {receiver(subject)}"
        )
        fix = fixes.fix("validate", subject.language, subject.name)
        return told("unenforced", message, fix, also=frozenset(("ignored",)))
    return told("ignored", f"{engine} does not hold the model to {what}: {lapse.detail} fits")


def _framework_lets_it_by(result: Result, field: str, keyword: str) -> bool:
    """A trial broke the same keyword of the same field. Its title is that keyword's pointer."""
    for case, row in result.rows(VIOLATION):
        holder, _, broken = case.title.rpartition("/")
        is_same = broken == keyword and fields.field_at(result.schema, holder) == field
        if is_same and row["unenforced"] and row["owner"] != "class":
            return True
    return False
