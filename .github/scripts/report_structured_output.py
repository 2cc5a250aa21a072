"""Regenerates the table in docs/structured-output.md. With --check, fails if it is stale."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "structured-output.md"
MARK = "<!-- generated from here on -->\n"
CASES = ("valid", "not_json", "wrong_types", "missing_field", "extra_field")


def table() -> str:
    from arena import api
    from arena.analysis.kinds.answer import label
    from arena.report.document import Paragraph, Table
    from arena.report.formats.markdown import render

    with tempfile.TemporaryDirectory() as folder:
        run = api.run("structured_output", cases=CASES, out=folder)
        rows = {(row["entry"], row["case"]): row for row in run.rows()}
        entries = list(run.entries)
        versions = sorted({run.version(entry) for entry in entries} - {""})
    if errors := {row["reason"] for row in rows.values() if row["outcome"] == "error"}:
        sys.exit("Trials ended in error, so nothing was written:\n" + "\n".join(errors))
    lines = [
        [entry, asks(rows[entry, "valid"]), *(label(rows[entry, case]) for case in CASES)]
        for entry in entries
    ]
    header = ["entry", "asks the provider?", *(case.replace("_", " ") for case in CASES)]
    return render([Table(header, lines), Paragraph(f"Measured on {', '.join(versions)}.")])


def asks(row: dict) -> str:
    if row["mechanism"] == "prompt":
        return "no"
    return f"yes: {row['mechanism']}" + ", strict" * row["strict"]


def main() -> None:
    stored = PAGE.read_text(encoding="utf-8")
    wanted = f"{stored.partition(MARK)[0]}{MARK}\n{table()}"
    if "--check" not in sys.argv:
        PAGE.write_text(wanted, encoding="utf-8", newline="\n")
    elif stored != wanted:
        sys.exit(f"docs/{PAGE.name} is stale. Run: python .github/scripts/{Path(__file__).name}")


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    from start import enter_environment

    enter_environment()
    main()
