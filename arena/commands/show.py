"""Finds a stored run's rows by name."""

from collections.abc import Mapping

from arena.errors import bad_input, suggest
from arena.results import Row
from arena.store.reader import Run


def find_rows(run: Run, **wanted: object) -> list[Row]:
    """Narrows by each field in turn, so that an error names the first that matches nothing."""
    rows = [row for row in run.rows() if row["entry"] == wanted["entry"]]
    if not rows:
        what = f'no trial of the entry "{wanted["entry"]}"'
        entries = [name for part in run.parts for name in part.entries]
        raise bad_input(what, suggest(str(wanted["entry"]), entries), file=run.folder)
    for name, value in wanted.items():
        known = dict.fromkeys(str(field(row, name)) for row in rows)
        if value is not None and not (rows := [row for row in rows if field(row, name) == value]):
            what = f'no trial with the {name} "{value}"'
            raise bad_input(what, suggest(str(value), known), file=run.folder)
    return sorted(rows, key=lambda row: (row["outcome"] == "unsupported", row["key"]))


def field(row: Mapping[str, object], name: str) -> object:
    """A row's field, by a name that a flag gave."""
    return row[name]
