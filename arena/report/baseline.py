"""A run boiled down to what `arena diff` compares. Small and stable enough to commit."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from arena.errors import bad_input
from arena.load.text import parse_json, read_text
from arena.model import Json, Row, Trial
from arena.report import kinds
from arena.report.coverage import Gap, gaps
from arena.store.reader import FORMAT, Run, check_format

_WHERE = ("entry", "arena", "provider", "dialect", "model", "variant")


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
    environments = run.header["environments"]
    packages = {name: _versions(found) for name, found in environments.items()}
    baseline = Baseline(packages, {}, {}, gaps(run))
    for row in _cells(run):
        kind = kinds.of(row["kind"])
        facts = kind.facts(row) | {"outcome": row["outcome"]}
        if facts.get("value") is not None:
            facts["value"] = _digest(facts["value"])
        result = {"kind": row["kind"], "label": kind.cell(row).text, "facts": facts}
        name = name_of(result)
        baseline.results[name] = result
        where = [row[name] for name in _WHERE]
        where += ["streamed" if row["stream"] else "", row["repeat"] or ""]
        baseline.cells.setdefault(json.dumps(where), {})[row["case"]] = name
    return baseline


def _cells(run: Run) -> Iterator[Row]:
    """A model's trials vary, so a kind that measures models pools each cell's repeats."""
    for arena in run.arenas.values():
        kind, rows = kinds.of(arena.kind), run.rows(arena.id)
        yield from kind.pooled(arena, rows) if hasattr(kind, "pooled") else rows


def cell_keys(trial: Trial) -> list[str]:
    """The key of each cell that a trial counts in: its own, unless its kind pools trials."""
    kind = kinds.of(trial.arena.kind)
    if not hasattr(kind, "pooled"):
        return [trial.key]
    cases = (replace(trial.case, id=name) for name in kind.pools_of(trial.case))
    return [replace(trial, case=case, repeat=0).key for case in cases]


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
    check_format(stored, path)
    try:
        left_out = [Gap(str(gap["cause"]), str(gap["text"])) for gap in stored.get("gaps", ())]
        baseline = Baseline(stored["packages"], stored["results"], stored["cells"], left_out)
        _try_out(baseline)
    except (LookupError, TypeError, AttributeError, ValueError, ImportError):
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
            kinds.of(result["kind"]).harm(result["facts"], result["facts"])


def _versions(environment: Json) -> dict[str, str]:
    runtime, _, version = environment["runtime"].partition(" ")
    return {f"({runtime})": version, **environment["packages"]}


def _digest(value: Json) -> str:
    """12 and 12.0 are one value."""
    number = json.loads(json.dumps(value), parse_float=_whole_as_int)
    return hashlib.sha256(json.dumps(number, sort_keys=True).encode()).hexdigest()[:10]


def _whole_as_int(digits: str) -> float:
    return int(number) if (number := float(digits)).is_integer() else number
