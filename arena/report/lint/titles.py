"""The headings and notes that lint's two reports share."""

from collections.abc import Sequence

from arena.analysis.lint import Linted
from arena.escaping import for_a_line, one_line
from arena.load.sources.named import notes_of
from arena.report.document import Document, Paragraph
from arena.report.findings import MAX_NAME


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


def notes(results: Sequence[Linted]) -> Document:
    said = [f"note: {for_a_line(note)}" for note in notes_of(each.named for each in results)]
    return [Paragraph("\n".join(said), "muted")] if said else []
