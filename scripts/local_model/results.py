"""Puts the local model's stored runs into results.md."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from arena.report import kinds
from arena.report.document import Document, Folded, Heading, Paragraph, Table
from arena.report.formats.markdown import render
from arena.report.targets import usage_by_target
from arena.store.reader import Run

PAGE = Path(__file__).with_suffix(".md")
_GENERATED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- /results -->)", re.DOTALL)


def write(folders: Sequence[Path]) -> None:
    runs = [Run(folder) for folder in folders]
    blocks = [*_method(runs), *(block for run in runs for block in _results(run))]
    text = render(blocks)
    page = _GENERATED.sub(lambda _: text, PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8", newline="\n")


def _method(runs: Sequence[Run]) -> Document:
    first = runs[0]
    (target,) = first.header["targets"]
    row = next(row for row in first.rows() if row["usage"]["latencies"])
    reply = next(x.reply for x in first.evidence(row).exchanges if x.status == 200)
    settings = ", ".join(f"{name} {value}" for name, value in target["parameters"].items())
    versions = sorted({run.version(entry) for run in runs for entry in run.entries} - {""})
    text = (
        f"Live, on {first.header['date'][:10]}: {target['model']} on llama.cpp "
        f"{json.loads(reply)['system_fingerprint']}, through {target['provider']}, with {settings}"
        f"; {', '.join(versions)}. This holds for these cases, this host and this configuration "
        "only, and coached rates are upper bounds."
    )
    header = ("arena", "entries", "trials", "errors", "requests", "tokens in", "tokens out")
    return [Paragraph(text), Table(header, [_cost(run) for run in runs])]


def _cost(run: Run) -> list[str]:
    (used,) = usage_by_target(run).values()
    outcomes = [row["outcome"] for row in run.rows()]
    trials = (len(outcomes), outcomes.count("error"))
    figures = (*trials, used.requests, used.input_tokens, used.output_tokens)
    return [*run.arenas, ", ".join(run.entries), *(f"{figure:,}" for figure in figures)]


def _results(run: Run) -> Document:
    """The report, less what this page has already said."""
    (arena,) = run.arenas.values()
    blocks = kinds.KINDS[arena.kind].summary(run, arena, brief=arena.kind == "answer")
    kept = [
        block
        for block in blocks
        if isinstance(block, Table | Folded)
        or (isinstance(block, Paragraph) and "Live, on" not in block.text and not _is_legend(block))
    ]
    return [Heading(arena.id), *kept]


def _is_legend(paragraph: Paragraph) -> bool:
    return paragraph.tone == "muted" and not paragraph.text.startswith("Refused")
