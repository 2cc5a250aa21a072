"""The phrases that lint's reports share."""

from collections.abc import Sequence

from arena.analysis.lint import Linted
from arena.escaping import one_line
from arena.load.schemas import NamedSchema, notes_of
from arena.report.document import Document, Paragraph
from arena.schema import fields

MAX_NAME = 80


def title(result: Linted) -> str:
    named = result.named
    where = ", ".join(filter(None, (named.file, named.place)))
    return f"{one_line(named.name, MAX_NAME)} ({where}), {how_sent([result])}"


def how_sent(results: Sequence[Linted]) -> str:
    ways = {(result.slot, result.strict) for result in results if not result.named.problems}
    if len(ways) != 1:
        return "each sent as its definition says"
    slot, strict = ways.pop()
    way = "as a tool's input" if slot == "tool" else "as an output format"
    return f"{way}, strict" if strict else way


def subject(named: NamedSchema, pointer: str) -> str:
    """Such as `create_issue.labels[]`."""
    field = named.field_at(pointer)
    dot = "." if field and not field.startswith(fields.ITEMS) else ""
    return one_line(named.name, MAX_NAME) + dot + one_line(field, MAX_NAME)


def notes(results: Sequence[Linted]) -> Document:
    said = notes_of(result.named for result in results)
    return [Paragraph("\n".join(f"note: {note}" for note in said), "muted")] if said else []


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
