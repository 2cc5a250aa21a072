"""Finds a stored run's rows by name."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from arena.errors import bad_input, suggest
from arena.findings.of_run import findings_of
from arena.report import findings as listing
from arena.report.document import Document
from arena.report.show import verdict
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


def of_a_case(run: Run, case: str, entries: Sequence[str]) -> Document:
    """The findings that rest on one case of a check, and then each of its trials."""
    trials = [
        (part, row)
        for part in run.parts
        for row in part.rows()
        if case in (row["case"], f"{row['arena']}/{row['case']}")
    ]
    if not trials:
        known = dict.fromkeys(row["case"] for part in run.parts for row in part.rows())
        raise bad_input(f'no trial of the case "{case}"', suggest(case, known), file=run.folder)
    # A check also tries entries that nobody named, in search of a cure.
    named = [each for each in trials if any(fnmatchcase(each[1]["entry"], g) for g in entries)]
    trials = sorted(named or trials, key=lambda each: each[1]["key"])
    keys = {row["key"] for _, row in trials}
    found = (each for each in findings_of(run).findings if keys.intersection(each.trials))
    return [
        *(listing.block([each], "", full=False) for each in found),
        *(block for part, row in trials for block in verdict(part, row)),
    ]


def field(row: Mapping[str, object], name: str) -> object:
    """A row's field, by a name that a flag gave."""
    return row[name]
