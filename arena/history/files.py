"""history/ENTRY.json. A month's release holds only the cells that differ from the one before."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from packaging.version import Version

from arena.cache import digest
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.errors import bad_input
from arena.files import write_atomically
from arena.history.cells import FollowedCell
from arena.history.record import Culprit, History, Sample
from arena.load.find import BUNDLED
from arena.load.text import parse_json, read_text
from arena.model import Arena, Case, Entry, Json
from arena.store.header import check_format
from arena.store.labels import CellFacts, read_history_facts, stored_history_facts

FORMAT = 1
FOLDER = "history"
_UNMEASURED = "unmeasured"  # in place of a result: the month before has the cell, and this has not

_Cases = dict[str, str]  # by "DIALECT ARENA": the cases' ids, with spaces between


@dataclass
class _Release:
    version: str
    published: str
    method: str
    whole: bool = False
    gap: str = ""
    cells: dict[str, _Cases] = field(default_factory=dict)  # by a result's name


@dataclass
class _Cause:
    after: str
    version: str
    packages: dict[str, tuple[str, str]]
    cells: _Cases
    skipped: tuple[str, ...] = ()


@dataclass
class _File:
    entry: str
    package: str
    call: str
    models: dict[str, str]
    cases: dict[str, dict[str, str]]
    results: dict[str, dict[str, Json]]
    releases: list[_Release]
    causes: list[_Cause]


def call_digest(entry: Entry) -> str:
    return digest(entry.call, entry.takes, entry.tools, entry.options, entry.model_options)[:8]


@dataclass(frozen=True)
class TodaysQuestions:
    """The questions as they are today. An answer to another question is outdated."""

    models: dict[str, str]
    cases: dict[str, dict[str, str]]

    @classmethod
    def of(cls, arenas: Iterable[Arena]) -> "TodaysQuestions":
        cases = {each.id: {case.id: _case_digest(case) for case in each.cases} for each in arenas}
        return cls({dialect: DEFAULT_MODELS[dialect] for dialect in DEFAULT_DIALECTS}, cases)

    def outdated(self, history: History) -> set[FollowedCell]:
        return {
            cell for cell in history.cells() if _question(self, cell) != _question(history, cell)
        }


def _question(of: TodaysQuestions | History, cell: FollowedCell) -> tuple[str | None, str | None]:
    return of.models.get(cell.dialect), of.cases.get(cell.arena, {}).get(cell.case)


def _case_digest(case: Case) -> str:
    """A digest of what is sent and served. A new title is the same question."""
    asked = (case.prompt, case.instructions, case.schema, case.tools, case.turns, case.intended)
    return digest(json.dumps(asked, default=_digested))[:8]


def _digested(record: object) -> dict[str, Json]:
    """A record's fields. Stored digests know no `thinking`, so it counts only where it is set."""
    return {k: value for k, value in vars(record).items() if (k, value) != ("thinking", None)}


def path_of(entry: Entry) -> Path:
    return Path(FOLDER) / f"{entry.id}.json"


def read(entry: Entry) -> History | None:
    """The entry's history from the working directory or the bundle, if it is of this call."""
    paths = (path_of(entry), BUNDLED / path_of(entry))
    if (path := next(filter(Path.is_file, paths), None)) is None:
        return None
    check_format(stored := parse_json(read_text(path), path), path, FORMAT)
    try:
        history = _unpacked(msgspec.convert(stored, _File))
    except (LookupError, TypeError, ValueError, msgspec.ValidationError):
        fix = "restore it, or delete it and run `arena history --measure`."
        raise bad_input("is not a history that arena wrote", fix, file=path) from None
    return history if history.call == call_digest(entry) else None


def write(history: History, entry: Entry) -> None:
    try:
        write_atomically(path_of(entry), _laid_out(_packed(history), 0) + "\n")
    except OSError as error:
        what, fix = f"cannot be written: {error.strerror}", "run this in a folder of your own."
        raise bad_input(what, fix, file=path_of(entry)) from None


def _unpacked(file: _File) -> History:
    history = History(file.entry, file.package, file.call, file.models, file.cases)
    results = {name: read_history_facts(stored) for name, stored in file.results.items()}
    last_whole: dict[FollowedCell, str] = {}
    for release in file.releases:
        Version(release.version)
        names = {cell: name for name, cases in release.cells.items() for cell in _cells(cases)}
        if release.whole and not release.gap:
            names = last_whole = last_whole | names
        cells = {cell: results[name] for cell, name in names.items() if name != _UNMEASURED}
        about = (release.version, release.published, release.method, release.whole, release.gap)
        history.samples.append(Sample(*about, cells))
    for each in file.causes:
        for cell in _cells(each.cells):
            history.causes[each.after, each.version, cell] = Culprit(each.packages, each.skipped)
    return history


def _packed(history: History) -> dict[str, Json]:
    results: dict[str, CellFacts] = {}
    releases = []
    last_whole: dict[FollowedCell, str] = {}
    for sample in history.samples:
        stored = {cell: stored_history_facts(result) for cell, result in sample.cells.items()}
        names = {cell: _name(result) for cell, result in stored.items()}
        results |= {names[cell]: result for cell, result in stored.items()}
        if sample.is_whole and not sample.gap:
            every = dict.fromkeys(last_whole, _UNMEASURED) | names
            names = {cell: name for cell, name in every.items() if last_whole.get(cell) != name}
            last_whole = every
        about = (sample.version, sample.published, sample.method, sample.is_whole, sample.gap)
        releases.append(_Release(*about, _by_result(names)))
    about_the_entry = (history.entry, history.package, history.call, history.models, history.cases)
    named = {name: dict(results[name]) for name in sorted(results)}
    file = _File(*about_the_entry, named, releases, _causes(history))
    return {
        "format": FORMAT,
        **vars(file),
        "releases": list(map(_without_blanks, file.releases)),
        "causes": list(map(_without_blanks, file.causes)),
    }


def _causes(history: History) -> list[_Cause]:
    together = defaultdict(list)
    for change in history.changes():
        if change.cause:
            together[Version(change.new.version), change.ends, repr(change.cause)].append(change)
    causes = []
    for (_, ends, _), changes in sorted(together.items()):
        cause, cells = changes[0].cause, _cases(change.cell for change in changes)
        assert cause is not None
        causes.append(_Cause(*ends, cause.packages, cells, cause.skipped))
    return causes


def _without_blanks(item: object) -> dict[str, Json]:
    return {name: value for name, value in vars(item).items() if value or name == "packages"}


def _name(result: CellFacts) -> str:
    return f"{result.get('state', 'gap')} {digest(sorted(result.items()))[:6]}"


def _by_result(names: Mapping[FollowedCell, str]) -> dict[str, _Cases]:
    return {
        name: _cases(cell for cell in names if names[cell] == name)
        for name in sorted(set(names.values()))
    }


def _cases(cells: Iterable[FollowedCell]) -> _Cases:
    found = defaultdict(list)
    for cell in sorted(cells):
        found[f"{cell.dialect} {cell.arena}"].append(cell.case)
    return {where: " ".join(cases) for where, cases in found.items()}


def _cells(cases: _Cases) -> Iterator[FollowedCell]:
    for where, ids in cases.items():
        dialect, arena = where.split()
        yield from (FollowedCell(dialect, arena, case) for case in ids.split())


def _laid_out(value: Json, depth: int, name: str = "") -> str:
    """JSON with a line for each result, and for each list of cases, so that a diff can be read."""
    is_one_line = name in ("models", "packages", "skipped", "a result")
    if is_one_line or not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        opening, closing, lines = "[", "]", [_laid_out(each, depth + 1) for each in value]
    else:
        opening, closing, lines = "{", "}", []
        for key, each in value.items():
            inner = "a result" if name in ("results", "cases") else key
            lines.append(f"{json.dumps(key)}: {_laid_out(each, depth + 1, inner)}")
    body = ",\n".join(" " * (depth + 1) + line for line in lines)
    return f"{opening}\n{body}\n{' ' * depth}{closing}"
