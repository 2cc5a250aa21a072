"""The file of `arena baseline`: each cell's result, small and stable enough to commit."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.errors import InputError, bad_input
from arena.load.text import parse_json, read_text
from arena.model import Json
from arena.results import Gap, State
from arena.store import migrations
from arena.store.header import check_format
from arena.store.labels import CellFacts, read_baseline_facts, stored_facts

FORMAT = 1


class Series(NamedTuple):
    """The cells of one entry, arena, target and repeat, which differ only in their case."""

    entry: str
    arena: str
    provider: str
    dialect: str
    model: str
    variant: str = ""
    stream: bool = False
    repeat: int = 0

    @property
    def place(self) -> list[str | int]:
        """All but the entry, with "" for each default."""
        target = (self.provider, self.dialect, self.model, self.variant)
        return [self.arena, *target, "streamed" if self.stream else "", self.repeat or ""]

    def key_of(self, case: str) -> str:
        """The key of the trial that a cell stands for."""
        entry, arena, *rest = self
        return "|".join(map(str, (arena, case, entry, *rest)))


@dataclass(frozen=True)
class CellResult:
    """What is compared of one cell, and how to name it."""

    kind: str
    label: str
    facts: CellFacts  # always with an "outcome"
    state: State | None  # None for a pool of trials, whose label counts them


@dataclass(frozen=True)
class Baseline:
    packages: dict[str, dict[str, str]]  # by adapter
    cells: dict[Series, dict[str, CellResult]]  # then by case
    gaps: list[Gap] = field(default_factory=list)  # what its run left out

    @property
    def results(self) -> list[CellResult]:
        return [result for cases in self.cells.values() for result in cases.values()]

    def text(self) -> str:
        """The file's text. It holds each distinct result once, and a cell holds its name."""
        results: dict[str, Json] = {}

        def name(result: CellResult) -> str:
            stored = vars(result) | {"facts": stored_facts(result.facts)}
            results[name := _name_of(stored)] = stored
            return name

        cells = {
            json.dumps([series.entry, *series.place]): {case: name(r) for case, r in cases.items()}
            for series, cases in self.cells.items()
        }
        whole = {"format": FORMAT, "packages": self.packages, "results": results, "cells": cells}
        if self.gaps:
            whole["gaps"] = list(map(asdict, self.gaps))
        return json.dumps(whole, indent=1, sort_keys=True) + "\n"


def read(file: Path) -> Baseline:
    check_format(stored := parse_json(read_text(file), file), file, FORMAT)
    try:
        if any(name != _name_of(result) for name, result in stored["results"].items()):
            raise damaged(file)
        return _baseline(migrations.baseline(stored))
    except (LookupError, TypeError, AttributeError, ValueError):
        raise damaged(file) from None


def damaged(file: Path) -> InputError:
    fix = "name a run folder, or a file that `arena baseline` wrote and nobody edited."
    return bad_input("is not a whole baseline", fix, file=file)


def digest(value: Json) -> str:
    """A short digest of a JSON value, to which 12 and 12.0 are the same."""
    number = json.loads(json.dumps(value), parse_float=_whole_as_int)
    return hashlib.sha256(json.dumps(number, sort_keys=True).encode()).hexdigest()[:10]


def _baseline(stored: Json) -> Baseline:
    results = {
        name: CellResult(r["kind"], r["label"], read_baseline_facts(r["facts"]), r["state"])
        for name, r in stored["results"].items()
    }
    cells = {
        _series(where): {case: results[name] for case, name in cases.items()}
        for where, cases in stored["cells"].items()
    }
    packages = msgspec.convert(stored["packages"], dict[str, dict[str, str]])
    return Baseline(packages, cells, msgspec.convert(stored["gaps"], list[Gap]))


def _series(where: str) -> Series:
    *names, streamed, repeat = json.loads(where)
    return msgspec.convert([*names, bool(streamed), repeat or 0], Series)


def _name_of(stored: Json) -> str:
    return f"{stored['label']} {digest(stored)}"


def _whole_as_int(digits: str) -> float:
    return int(number) if (number := float(digits)).is_integer() else number
