"""Regenerates the table in docs/gateways.md, by running the class and the command that it shows.

With --check, fails if the table is stale.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from generated_page import ROOT, keep_current

PAGE = ROOT / "docs" / "gateways.md"
START, END = "<!-- generated from here -->", "<!-- generated up to here -->"
SOURCE = re.compile(r"<!-- file: (\S+) -->\n```python\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"```console\n\$ arena (check .*?)```", re.DOTALL)


def run_the_example(page: str, folder: Path) -> Path:
    name, source = SOURCE.search(page).groups()
    (folder / name).write_text(source, encoding="utf-8")
    arguments = shlex.split(COMMAND.search(page)[1].replace("\\\n", ""))
    command = [sys.executable, "-m", "arena", *arguments, "--out", "run"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"The check failed, so nothing was written:\n{done.stdout}{done.stderr}")
    return folder / "run"


def table(folder: Path) -> str:
    from arena.findings.check import Check
    from arena.report.check import title
    from arena.report.document import Paragraph, Table
    from arena.report.formats.markdown import render
    from arena.report.words import FIRST_COLUMN
    from arena.store.reader import Run

    check = Check(Run(folder))
    lines = [line(check, checked) for checked in sorted(check.checked_routes, key=harm)]
    about = (
        f"{title(check)}, through {check.run.gateway()}. The model and Ollama's rules are "
        "simulated. The calls with no finding are first."
    )
    header = (FIRST_COLUMN, "Ollama is asked by", "errors and warnings", "most model calls")
    return render([Paragraph(about), Table(header, lines)])


def harm(checked) -> list[int]:
    levels = [finding.level for finding in checked.findings]
    return [levels.count("error"), levels.count("warning")]


def line(check, checked) -> list[str]:
    from arena.report.words import asks_by

    result = checked.result
    entry, rows = result.entry, [row for _, row in result.values if row]
    release = check.run.release(entry.id)
    found = dict.fromkeys(f"{f.level}: {f.message}" for f in checked.findings if f.level != "note")
    is_endless = any(row["outcome"] == "runaway" for row in rows)
    return [
        f"{entry.product_name} {release}\n{entry.description}",
        asks_by(result.wire["mechanism"], result.wire["strict"]),
        "\n".join(found) or "none",
        "no limit" if is_endless else str(max(row["calls"] for row in rows)),
    ]


def regenerated(stored: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        generated = table(run_the_example(stored, Path(folder)))
    return f"{stored.partition(START)[0]}{START}\n{generated}{END}{stored.partition(END)[2]}"


if __name__ == "__main__":
    keep_current(PAGE, regenerated)
