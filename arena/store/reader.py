"""Opens a run folder. It holds all that a report needs, so nothing is loaded or derived anew."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from arena.errors import bad_input
from arena.files import note_input
from arena.load.text import parse_json, read_text
from arena.model import (
    Arena,
    Case,
    Entry,
    Evidence,
    Gateway,
    Json,
    ModelCall,
    Subject,
    Target,
    Trial,
    Unparsed,
    Unread,
)
from arena.results import AnswerRow, AuditRow, Row, ToolCallRow, WireRow
from arena.store import cases, migrations, rows
from arena.store.evidence import EvidenceReader
from arena.store.gate import GATE, GateRecord, read_record
from arena.store.header import FORMAT, HEADER, read_header, read_target, stored_target

TRIALS, EVIDENCE, ARENAS, CASES = "trials.jsonl", "evidence.jsonl", "arenas", "cases"
ENGINES = "engines.json"
CALLS = "calls"  # in a check's folder: the run of the project's own calls, where it has both
VARIANTS = "variants"  # in a check's folder: the run of the changes to its MCP tools' schemas
TODAY = (
    "today"  # in the folder of a check of a move or an upgrade: the run of the calls as they are
)


class Run:
    """A stored run. Rows and evidence are read as they are asked for."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.header = migrations.header(read_header(self.folder))
        self._is_old = self.header["format"] < FORMAT
        for name in (HEADER, TRIALS, EVIDENCE, ENGINES, GATE, ARENAS, CASES):
            note_input(self.folder / name)

    def rows(self, arena: str | None = None) -> Iterator[Row]:
        """The lines of trials.jsonl, in the order that they finished."""
        found = rows.read_rows(self.folder / TRIALS, self.header, self._upgraded)
        return (row for row in found if arena in (None, row["arena"]))

    def sound_rows(self) -> Iterator[Row]:
        """The rows, less the damaged lines that `rows` stops at."""
        return rows.sound_rows(self.folder / TRIALS, self.header, self._upgraded)

    def answer_rows(self, arena: str | None = None) -> Iterator[AnswerRow]:
        return (row for row in self.rows(arena) if row["kind"] == "answer")

    def wire_rows(self, arena: str | None = None) -> Iterator[WireRow]:
        return (row for row in self.rows(arena) if row["kind"] == "wire")

    def tool_call_rows(self, arena: str | None = None) -> Iterator[ToolCallRow]:
        return (row for row in self.rows(arena) if row["kind"] == "tool_call")

    def audit_rows(self) -> Iterator[AuditRow]:
        return (row for row in self.rows() if row["kind"] == "audit")

    @cached_property
    def outcomes(self) -> Counter[str]:
        """How many rows had each outcome when this was first read."""
        return Counter(row["outcome"] for row in self.rows())

    @cached_property
    def arenas(self) -> dict[str, Arena]:
        """Each arena as it was run."""
        return {name: self._arena(name) for name in self.header["arenas"]}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return msgspec.convert(self.header["entries"], dict[str, Entry])

    @cached_property
    def targets(self) -> list[Target]:
        return list(map(read_target, self.header["targets"]))

    @cached_property
    def subjects(self) -> list[Subject]:
        """What a check was given. Empty for any other run."""
        stored = self.header.get("subjects", [])
        if self.header["report"] == "check" and not stored:
            stored = migrations.subjects(self.arenas)
        return msgspec.convert(stored, list[Subject])

    @cached_property
    def unread(self) -> list[Unread]:
        return msgspec.convert(self.header.get("unread", []), list[Unread])

    @cached_property
    def of_own_calls(self) -> "Run | None":
        """The run of a project's own calls: this one, or the one that it holds."""
        if self.header["report"] == "calls":
            return self
        return Run(self.folder / CALLS) if (self.folder / CALLS / HEADER).exists() else None

    @cached_property
    def of_variants(self) -> "Run | None":
        return Run(self.folder / VARIANTS) if (self.folder / VARIANTS / HEADER).exists() else None

    @cached_property
    def before_the_move(self) -> "Run | None":
        return Run(self.folder / TODAY) if "moved_to" in self.header else None

    @property
    def parts(self) -> "list[Run]":
        """This run, and that of the project's own calls if it holds one."""
        own = self.of_own_calls
        return [self, own] if own and own is not self else [self]

    @cached_property
    def calls(self) -> list[ModelCall]:
        """The calls in a project's code. Empty for any other run."""
        return msgspec.convert(self.header.get("calls", []), list[ModelCall])

    @cached_property
    def unparsed(self) -> list[Unparsed]:
        return msgspec.convert(self.header.get("unparsed", []), list[Unparsed])

    @cached_property
    def engines(self) -> dict[str, list[Json]]:
        """Each `schema` that a trial sent and what grammar engines `measured`, by its key."""
        file = self.folder / ENGINES
        return parse_json(read_text(file), file) if file.exists() else {}

    @cached_property
    def gate(self) -> GateRecord:
        """What the command's gate accepted. Until that is recorded, the header has a part of it."""
        if (self.folder / GATE).exists():
            return read_record(self.folder / GATE)
        return GateRecord(self.header.get("project", "."), self.header.get("ignore", ()))

    def row(self, key: str) -> Row:
        return self._rows_by_key[key]

    def trial(self, row: Row) -> Trial:
        target = self._targets[rows.target_fields(row)]
        case, entry = self._case(row), self.entries[row["entry"]]
        return Trial(self.arenas[row["arena"]], case, entry, target, row["repeat"])

    def evidence(self, row: Row) -> Evidence:
        seen = self._evidence.read(row["key"])
        if row["kind"] == "tool_call":  # whatever the format: nothing rewrites stored evidence
            return migrations.evidence_of_a_study(seen, row["dialect"])
        return seen

    def packages(self, entry: str) -> dict[str, str]:
        """Every package in the environment that the entry ran in."""
        environment = self.header["environments"].get(self.entries[entry].adapter)
        return dict(environment["packages"]) if environment else {}

    def version(self, entry: str) -> str:
        """The framework's package and release, such as "openai 3.1.0"."""
        return self._version(self.entries[entry].adapter)

    def release(self, entry: str) -> str:
        """The framework's release alone, such as "3.1.0". Empty where it is not known."""
        return self._release(self.entries[entry].adapter)

    def gateway(self) -> str:
        """The gateway that the run went through, with its release if known. Empty for none."""
        name = next((target.gateway for target in self.targets if target.gateway), "")
        return name and (self._version(Gateway.id_of(name)) or name)

    def _version(self, adapter: str) -> str:
        release = self._release(adapter)
        return release and f"{self.header['adapters'][adapter]['package']} {release}"

    def _release(self, adapter: str) -> str:
        package = self.header["adapters"][adapter]["package"]
        environment = self.header["environments"].get(adapter)
        packages = environment["packages"] if environment else {}
        return packages.get((package or "").lower().replace("_", "-"), "")

    def caveat(self, entry: str) -> str | None:
        """A warning about the entry's environment, such as that a pin had to give way."""
        environment = self.header["environments"].get(self.entries[entry].adapter)
        return environment.get("caveat") if environment else None

    def _arena(self, name: str) -> Arena:
        if self.header.get("closed"):
            arena = cases.read(self.folder / CASES / f"{name}.json")
        else:
            files = list(self.header["arenas"][name]["files"])
            arena = migrations.arena_from_its_files(self.folder / ARENAS / name, files)
        if self.header["report"] == "check":  # `arena score` leaves the cases as they are
            return migrations.arena_of_a_check(arena)
        return arena

    def _upgraded(self, row: Json) -> Json:
        return migrations.row(row, self._case(row)) if self._is_old else row

    def _case(self, row: Row) -> Case:
        if (case := self._cases.get((row["arena"], row["case"]))) is None:
            what = f'has a trial of the case "{row["case"]}", which its arena lacks'
            raise bad_input(what, "restore the folder, or run again.", file=self.folder)
        return case

    @cached_property
    def _rows_by_key(self) -> dict[str, Row]:
        return {row["key"]: row for row in self.rows()}

    @cached_property
    def _evidence(self) -> EvidenceReader:
        return EvidenceReader(self.folder / EVIDENCE)

    @cached_property
    def _cases(self) -> dict[tuple[str, str], Case]:
        return {(name, case.id): case for name, a in self.arenas.items() for case in a.cases}

    @cached_property
    def _targets(self) -> dict[tuple[Json, ...], Target]:
        return {rows.target_fields(stored_target(target)): target for target in self.targets}
