"""Regenerates the table in docs/structured-output.md. With --check, fails if it is stale."""

import sys
import tempfile
from collections import defaultdict

from generated_page import ROOT, keep_current

PAGE = ROOT / "docs" / "structured-output.md"
MARK = "<!-- generated from here on -->\n"
CASES = {
    "valid": "a valid record",
    "not_json": "prose",
    "wrong_types": "wrong types",
    "missing_field": "a missing field",
    "extra_field": "an extra field",
}


def table() -> str:
    from arena import api
    from arena.analysis.tally import Tally
    from arena.report.document import Paragraph, Table
    from arena.report.formats.markdown import render
    from arena.report.scorecard import best_first
    from arena.report.words import FIRST_COLUMN, asks_by, happened, named

    with tempfile.TemporaryDirectory() as folder:
        run = api.run("structured_output", cases=list(CASES), out=folder)
        rows = {(row["entry"], row["case"]): row for row in run.answer_rows()}
        versions = sorted({run.version(entry) for entry in run.entries} - {""})
    if errors := {row["reason"] for row in rows.values() if row["outcome"] == "error"}:
        sys.exit("Trials ended in error, so nothing was written:\n" + "\n".join(errors))
    tallies = {name: Tally.of(rows[name, case] for case in CASES) for name in run.entries}
    lines = []
    for entry in best_first(tallies, run.entries, "output"):
        valid = rows[entry.id, "valid"]
        asked = asks_by(valid["mechanism"], valid["strict"])
        fates = {words: happened(rows[entry.id, case]) for case, words in CASES.items()}
        on_valid = fates.pop(CASES["valid"])
        lines.append([f"{named(entry)}\n{entry.id}", asked, on_valid, together(fates)])
    header = [FIRST_COLUMN, "asks by", "with a valid record", "with a broken one"]
    return render([Table(header, lines), Paragraph(f"Measured on {', '.join(versions)}.")])


def together(fates: dict[str, str]) -> str:
    """Faults that end alike share a line."""
    faults = defaultdict(list)
    for fault, fate in fates.items():
        faults[fate].append(fault)
    if len(faults) == 1:
        return f"All four: {next(iter(faults))}"
    return "\n".join(f"{', '.join(own).capitalize()}: {fate}" for fate, own in faults.items())


def regenerated(stored: str) -> str:
    return f"{stored.partition(MARK)[0]}{MARK}\n{table()}"


if __name__ == "__main__":
    keep_current(PAGE, regenerated)
