"""A run boiled down to what `arena diff` compares. Small and stable enough to commit."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from arena.analysis.coverage import Gap, gaps
from arena.analysis.kinds import KINDS
from arena.errors import bad_input
from arena.load.text import parse_json, read_text
from arena.model import Json, Trial
from arena.results import Row
from arena.store.header import StoredEnvironment, check_format
from arena.store.reader import Run

FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    packages: dict[str, dict[str, str]]  # by adapter
    results: dict[str, Json]  # each distinct result, once: its kind, label and facts
    cells: dict[str, dict[str, str]]  # a trial's key less its case, then the case: a result's name
    gaps: list[Gap] = field(default_factory=list)  # what its run left out

    def text(self) -> str:
        stored = {"format": FORMAT, **vars(self), "gaps": list(map(asdict, self.gaps))}
        if not self.gaps:
            del stored["gaps"]
        return json.dumps(stored, indent=1, sort_keys=True) + "\n"


def baseline_of(run: Run) -> Baseline:
    environments = (each for part in run.parts for each in part.header["environments"].items())
    packages = {name: _versions(found) for name, found in environments}
    baseline = Baseline(packages, {}, {}, gaps(run))
    for part, arena in ((p, arena) for p in run.parts for arena in p.arenas.values()):
        for cell in KINDS[arena.kind].cells(part, arena):
            facts = dict(cell.facts)
            if facts.get("value") is not None:
                facts["value"] = _digest(facts["value"])
            result = {"kind": arena.kind, "label": cell.label, "facts": facts}
            baseline.results[name := name_of(result)] = result
            baseline.cells.setdefault(_where(cell.where, cell.repeat), {})[cell.case] = name
    return baseline


def _where(row: Row, repeat: int) -> str:
    target = (row["provider"], row["dialect"], row["model"], row["variant"])
    streamed = "streamed" if row["stream"] else ""
    return json.dumps([row["entry"], row["arena"], *target, streamed, repeat or ""])


def cell_keys(trial: Trial) -> list[str]:
    """The key of each cell that a trial counts in: its own, unless its kind pools trials."""
    cases = [replace(trial.case, id=name) for name in KINDS[trial.arena.kind].pools_of(trial.case)]
    return [replace(trial, case=case, repeat=0).key for case in cases] or [trial.key]


def name_of(result: Json) -> str:
    return f"{result['label']} {_digest(result)}"


def key_of(where: str, case: str) -> str:
    """The key of the trial that a cell stands for."""
    entry, arena, *target, streamed, repeat = json.loads(where)
    return "|".join(map(str, (arena, case, entry, *target, bool(streamed), repeat or 0)))


def read_baseline(source: str | Path) -> Baseline:
    """From a run folder, or from a file that `arena baseline` wrote."""
    path = Path(source)
    if not path.is_file():
        return baseline_of(Run(path))
    stored = parse_json(read_text(path), path)
    check_format(stored, path, FORMAT)
    try:
        left_out = [Gap(str(gap["cause"]), str(gap["text"])) for gap in stored.get("gaps", ())]
        baseline = Baseline(stored["packages"], stored["results"], stored["cells"], left_out)
        _try_out(baseline)
    except (LookupError, TypeError, AttributeError, ValueError):
        fix = "name a run folder, or a file that `arena baseline` wrote and nobody edited."
        raise bad_input("is not a whole baseline", fix, file=path) from None
    return baseline


def _try_out(baseline: Baseline) -> None:
    """Raises on whatever a comparison would trip over."""
    for versions in baseline.packages.values():
        "".join(versions.values())
    for where, cases in baseline.cells.items():
        key_of(where, "")
        for name in set(cases.values()):
            result = baseline.results[name]
            if name != name_of(result) or "outcome" not in result["facts"]:
                raise ValueError(name)
            KINDS[result["kind"]].worse(result["facts"], result["facts"])


def _versions(environment: StoredEnvironment) -> dict[str, str]:
    runtime, _, version = environment["runtime"].partition(" ")
    return {f"({runtime})": version, **environment["packages"]}


def _digest(value: Json) -> str:
    """12 and 12.0 are one value."""
    number = json.loads(json.dumps(value), parse_float=_whole_as_int)
    return hashlib.sha256(json.dumps(number, sort_keys=True).encode()).hexdigest()[:10]


def _whole_as_int(digits: str) -> float:
    return int(number) if (number := float(digits)).is_integer() else number
