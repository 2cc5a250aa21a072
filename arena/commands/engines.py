"""Gives grammar engines each schema as a framework sent it, and stores what they do."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from arena.engines import ENGINES, by_name
from arena.engines.measure import measure
from arena.engines.measured import EngineResult
from arena.errors import bad_input, suggest
from arena.files import write_atomically
from arena.judge.traffic import Traffic
from arena.model import Schema
from arena.results import WireRow
from arena.store.reader import ENGINES as FILE
from arena.store.reader import Run


def chosen(names: Sequence[str]) -> list[str]:
    engines = list(dict.fromkeys(map(by_name, names)))
    for name in engines:
        if name not in ENGINES:
            raise bad_input(f'unknown engine "{name}"', suggest(name, ENGINES))
    return engines


def judge_in_engines(run: Run, engines: Sequence[str]) -> Run:
    """Gives the engines each schema that the run sent, and stores what they did in its folder."""
    stored = {
        key: [{"schema": schema, "measured": list(map(asdict, found))} for schema, found in sent]
        for key, sent in measure_sent(run, run.wire_rows(), engines).items()
    }
    write_atomically(run.folder / FILE, json.dumps(stored) + "\n")
    return Run(run.folder)


def measure_sent(
    run: Run, rows: Iterable[WireRow], engines: Sequence[str]
) -> dict[str, list[tuple[Schema, list[EngineResult]]]]:
    """Each schema that a trial sent and what the engines did with it, by the trial's key."""
    sent = {}
    for row in rows:
        _, copies = Traffic(run.trial(row), run.evidence(row)).copies
        sent[row["key"]] = [json.dumps(wire.meaning) for copy in copies for wire in copy.wires]
    distinct = list(dict.fromkeys(text for texts in sent.values() for text in texts))
    found = dict(zip(distinct, measure(engines, list(map(json.loads, distinct))), strict=True))
    return {key: [(json.loads(text), found[text]) for text in texts] for key, texts in sent.items()}
