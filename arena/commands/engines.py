"""Gives grammar engines each schema as a framework sent it, and stores what they do."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import product

from arena.engines import ENGINES, by_name
from arena.engines.measure import measure
from arena.engines.measured import EngineResult
from arena.errors import bad_input, suggest
from arena.files import write_atomically
from arena.judge.traffic import Traffic
from arena.load.arenas import load_arena
from arena.model import Schema
from arena.report.document import Document
from arena.report.engines import ResultsByTrial, verdict
from arena.results import WireRow
from arena.store.reader import ENGINES as FILE
from arena.store.reader import Run


def chosen(names: Sequence[str]) -> list[str]:
    engines = list(dict.fromkeys(map(by_name, names)))
    for name in engines:
        if name not in ENGINES:
            raise bad_input(f'unknown engine "{name}"', suggest(name, ENGINES))
    return engines


def check_has_schemas(arenas: Sequence[str]) -> None:
    for source in arenas:
        if (arena := load_arena(source)).kind != "wire":
            what = f'--engine judges schemas, and the arena "{arena.id}" is of another kind'
            raise bad_input(what, "name an arena of the kind wire, such as wire_fidelity.")


def verdicts(run: Run, engines: Sequence[str]) -> Document:
    """What becomes of each trial's schema in each of the engines."""
    rows = sorted(run.wire_rows(), key=lambda row: row["key"])
    results, document = results_by_trial(run, rows, engines), []
    for row, engine in product(rows, engines):
        measured = [each for each in results[row["key"]] if each.engine == engine]
        document += verdict(run, row, engine, measured)
    return document


def results_by_trial(run: Run, rows: Iterable[WireRow], engines: Sequence[str]) -> ResultsByTrial:
    return {
        key: [measured for _, found in schemas for measured in found]
        for key, schemas in measure_sent(run, rows, engines).items()
    }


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
