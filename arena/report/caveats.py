"""What a reader must know about the entries in a table, before quoting it."""

from collections.abc import Collection

from arena.report.document import Document, Paragraph
from arena.store.reader import Run


def caveats(run: Run, names: Collection[str]) -> Document:
    entries = [run.entries[name] for name in run.entries if name in names]
    said = [run.caveat(entry.id) for entry in entries]
    said += [f"{e.id} makes a deprecated call. {e.deprecated}" for e in entries if e.deprecated]
    said += [
        f"{entry.id} is no mode of {entry.framework}: the adapter converts the schema for it."
        for entry in entries
        if "converter" in entry.supplies
    ]
    return [Paragraph(text) for text in dict.fromkeys(said) if text]
