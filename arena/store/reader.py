"""Opens a run folder."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from arena.errors import bad_input
from arena.load.adapters import entry_from_table
from arena.load.arenas import arena_from_files
from arena.load.text import parse_json, read_text
from arena.model import Arena, Case, Entry, Evidence, Json, Row, Target, Trial
from arena.store.evidence import EvidenceReader
from arena.store.rows import TARGET_FIELDS, read_rows

FORMAT = 1
HEADER, TRIALS, EVIDENCE, ARENAS = "run.json", "trials.jsonl", "evidence.jsonl", "arenas"


class Run:
    """A stored run. Rows and evidence are read as they are asked for."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.header = read_header(self.folder)

    def rows(self, arena: str | None = None) -> Iterator[Row]:
        """The lines of trials.jsonl, in the order that they finished."""
        rows = read_rows(self.folder / TRIALS, self.header)
        return (row for row in rows if arena in (None, row["arena"]))

    @cached_property
    def outcomes(self) -> Counter[str]:
        """Of the rows that were stored when this was first asked for."""
        return Counter(row["outcome"] for row in self.rows())

    @cached_property
    def arenas(self) -> dict[str, Arena]:
        """Each arena as it was run."""
        return {
            name: arena_from_files(
                {file: read_text(self.folder / ARENAS / name / file) for file in stored["files"]}
            )
            for name, stored in self.header["arenas"].items()
        }

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {name: entry_from_table(table) for name, table in self.header["entries"].items()}

    def trial(self, row: Row) -> Trial:
        target = self._targets[tuple(row[name] for name in TARGET_FIELDS)]
        arena, case = self.arenas[row["arena"]], self._cases.get((row["arena"], row["case"]))
        if case is None:
            what = f'has a trial of the case "{row["case"]}", which its arena lacks'
            raise bad_input(what, "restore the folder, or run again.", file=self.folder)
        return Trial(arena, case, self.entries[row["entry"]], target, row["repeat"])

    def evidence(self, row: Row) -> Evidence:
        return self._evidence.read(row["key"])

    def packages(self, entry: str) -> dict[str, str]:
        """Every package in the environment that the entry ran in."""
        environment = self.header["environments"].get(self.entries[entry].adapter, {})
        return dict(environment.get("packages", {}))

    def version(self, entry: str) -> str:
        """The framework's package and release, such as "openai 3.1.0"."""
        package = self.header["adapters"][self.entries[entry].adapter]["package"]
        release = self.packages(entry).get((package or "").lower().replace("_", "-"))
        return f"{package} {release}" if release else ""

    @cached_property
    def _evidence(self) -> EvidenceReader:
        return EvidenceReader(self.folder / EVIDENCE)

    @cached_property
    def _cases(self) -> dict[tuple[str, str], Case]:
        return {(name, case.id): case for name, a in self.arenas.items() for case in a.cases}

    @cached_property
    def _targets(self) -> dict[tuple[Json, ...], Target]:
        return {
            tuple(t[name] for name in TARGET_FIELDS): Target(**t) for t in self.header["targets"]
        }


_HEADER_TYPES: dict[str, Json] = {"date": str, "command": str, "trials": int, "targets": list}
_HEADER_TYPES |= {"shard": list | None}
_HEADER_TYPES |= dict.fromkeys(("arenas", "adapters", "entries", "environments"), dict)


def read_header(folder: Path) -> dict[str, Json]:
    file = folder / HEADER
    if not file.is_file():
        fix = "name a folder that `arena run` wrote."
        raise bad_input(f"is not a run folder: it has no {HEADER}", fix, file=folder)
    header: dict[str, Json] = parse_json(read_text(file), file)
    check_format(header, file)
    for name, kind in _HEADER_TYPES.items():
        if name not in header or not isinstance(header[name], kind):
            raise bad_input("is damaged", "restore it, or run again.", file=file, place=name)
    return header


def check_format(header: Json, file: Path) -> None:
    found = header.get("format") if isinstance(header, dict) else None
    if not isinstance(found, int):
        raise bad_input("has no format version", "name a file that arena wrote.", file=file)
    if found > FORMAT:
        what = f"has format {found}, and this release of arena reads up to {FORMAT}"
        raise bad_input(what, "upgrade arena to open it.", file=file)
