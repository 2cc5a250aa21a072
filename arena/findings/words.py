"""The start of each finding about one subject on one route."""

import json
from dataclasses import replace
from typing import Any

from arena.analysis.check import Result
from arena.escaping import one_line
from arena.findings.finding import ABOUT_VALUES, Finding, Kind
from arena.model import Json, Schema, Subject
from arena.results import Maker, Row
from arena.schema import fields

VALUE_WIDTH = 60

_MAKERS: dict[Maker, str] = {
    "framework": "made by the framework",
    "gateway": "made by the gateway",
    "provider": "the gateway passed on what the framework sent",
}
_PAST_THE_GATEWAY = "Or check the direct route, without --gateway."


def named(subject: Subject, field: str) -> str:
    """Such as `Invoice.lines[].price`."""
    if field.startswith(fields.ITEMS):
        return subject.name + field
    return f"{subject.name}.{field}" if field else subject.name


def shown(value: Json) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), VALUE_WIDTH)


def receiver(subject: Subject) -> str:
    return "the tool's body" if subject.slot == "tool" else "your code"


def found(
    result: Result, kind: Kind, field: str, message: str, fix: str, row: Row | None, **more: Any
) -> Finding:
    """`{it}` in the message stands for the subject, or for its field."""
    subject = result.subject
    if more.get("warned"):
        more["warned"] = f"{result.entry.product_name} warns: {more['warned']}"
    finding = Finding(
        subject.name,
        field,
        kind,
        message.replace("{it}", named(subject, field), 1),
        fix,
        routes=(result.route,),
        trials=(row["key"],) if row else (),
        **more,
    )
    if row and row["kind"] == "answer" and "gateway" in row and kind in ABOUT_VALUES:
        if row["owner"] == "gateway":
            how = row["gateway"]["change"] or "refused a request"
            finding = made_by("gateway", finding, f"which {how}")
        else:
            finding = made_by("framework", finding)
    return placed(finding, subject, result.schema)


def made_by(maker: Maker | None, finding: Finding, how: str = "") -> Finding:
    """It is said in the message, so that every format shows it, and unlike ones never merge."""
    if maker is None:
        return finding
    words = ", ".join(filter(None, (_MAKERS[maker], how)))
    fix = f"{finding.fix} {_PAST_THE_GATEWAY}" if maker == "gateway" else finding.fix
    return replace(finding, message=f"{finding.message} ({words})", fix=fix, made_by=maker)


def placed(finding: Finding, subject: Subject, schema: Schema) -> Finding:
    """With the line of its field, or else of the nearest that holds it."""
    pointers = reversed(fields.pointers_along(schema, finding.field))
    if place := next(filter(None, map(subject.places.get, pointers)), None):
        return replace(finding, file=place.file, line=place.line, source=place.text)
    return replace(finding, file=subject.file)
