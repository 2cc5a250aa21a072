"""The start of each finding about one subject on one route."""

import json
from dataclasses import replace
from typing import Any

from arena.analysis.check import Result
from arena.escaping import one_line
from arena.findings.finding import Finding, Kind
from arena.model import Json, Schema, Subject
from arena.results import Row
from arena.schema import fields

VALUE_WIDTH = 60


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
    return placed(finding, subject, result.schema)


def placed(finding: Finding, subject: Subject, schema: Schema) -> Finding:
    """With the line of its field, or else of the nearest that holds it."""
    pointers = reversed(fields.pointers_along(schema, finding.field))
    if place := next(filter(None, map(subject.places.get, pointers)), None):
        return replace(finding, file=place.file, line=place.line, source=place.text)
    return replace(finding, file=subject.file)
