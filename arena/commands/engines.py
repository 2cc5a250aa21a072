"""Grammar engines behind the frameworks of a check, which judge each schema as it was sent."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from arena.engines import ENGINES, by_name
from arena.engines.measure import measure
from arena.errors import bad_input, suggest
from arena.files import write_atomically
from arena.judge.traffic import Traffic
from arena.store.reader import ENGINES as FILE
from arena.store.reader import Run


def chosen(names: Sequence[str]) -> list[str]:
    engines = list(dict.fromkeys(map(by_name, names)))
    for name in engines:
        if name not in ENGINES:
            raise bad_input(f'unknown engine "{name}"', suggest(name, ENGINES))
    return engines


def put_behind(run: Run, engines: Sequence[str]) -> Run:
    """Stores what they did in the run's folder. Each distinct schema is measured once."""
    sent = {}
    for row in run.wire_rows():
        _, copies = Traffic(run.trial(row), run.evidence(row)).copies
        sent[row["key"]] = [json.dumps(wire.meaning) for copy in copies for wire in copy.wires]
    distinct = list(dict.fromkeys(text for texts in sent.values() for text in texts))
    found = dict(zip(distinct, measure(engines, list(map(json.loads, distinct))), strict=True))
    stored = {
        key: [
            {"schema": json.loads(text), "measured": list(map(asdict, found[text]))}
            for text in texts
        ]
        for key, texts in sent.items()
    }
    write_atomically(run.folder / FILE, json.dumps(stored) + "\n")
    return Run(run.folder)
