"""A run of the matrix, arranged by what a reader looks up. The ranking is the matrix's own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from arena.analysis.matrix import (
    ANSWERS,
    ARGUMENTS,
    REPLAYING,
    SCHEMAS,
    UNKNOWN_MODEL,
    measure,
)
from arena.analysis.tiers import BEST_FIRST, Tier
from arena.dialects import DIALECTS
from arena.engines.measured import EngineResult
from arena.model import USUAL_DIALECT, Case
from arena.report import engines
from arena.report.explained import Explained
from arena.report.matrix.headline import one_a_framework, safest
from arena.report.names import TopicNames, read_names
from arena.results import Row, WireRow
from arena.store.reader import Run


@dataclass(frozen=True)
class Framework:
    id: str
    product: str
    lead: str  # the entry that stands for it in a grid
    safest: str | None
    modes: Sequence[str]  # its typed entries, by tier
    tier: Tier | None  # None where its docs offer no typed output


@dataclass(frozen=True)
class Topic:
    """A schema feature or a fault, with the cases that try it."""

    arena: str
    id: str
    names: Sequence[str]
    instead: Mapping[str, str]
    cases: Sequence[Case]


class Catalogue:
    """The trials and records that the site's pages are made from."""

    def __init__(self, run: Run) -> None:
        self.run, self.records = run, measure(run)
        self._rows = {
            (row["arena"], row["case"], row["entry"], row["provider"], row["dialect"]): row
            for row in run.rows()
            if row["model"] != UNKNOWN_MODEL
        }
        spoken = {row["dialect"]: row["model"] for row in self._rows.values()}
        self.models = {dialect: spoken[dialect] for dialect in DIALECTS if dialect in spoken}
        self.frameworks = self._frameworks()
        self.features = self._topics(SCHEMAS)
        self.faults = {arena: self._topics(arena) for arena in (ANSWERS, ARGUMENTS)}
        self.engines: engines.ResultsByTrial = {}  # empty if the site has no columns for them
        self.repository = ""  # arena's own address, where it is known
        self.set_ups: dict[str, str] = {}  # code to paste, by the entry

    def row(
        self, arena: str, case: str, entry: str, provider: str = REPLAYING, dialect: str = ""
    ) -> Row | None:
        """A trial, by default on the dialect that the entry is ranked on."""
        dialect = dialect or self.run.entries[entry].own_dialect
        return self._rows.get((arena, case, entry, provider, dialect))

    def framework_of(self, entry: str) -> Framework:
        own = self.records[entry]["framework"]
        return next(each for each in self.frameworks if self.records[each.lead]["framework"] == own)

    def topic_of(self, row: Row) -> Topic:
        topics = self.features if row["arena"] == SCHEMAS else self.faults[row["arena"]]
        return topics[_topic_id(row["arena"], self.run.trial(row).case)]

    def self_hosted_rows(self) -> list[WireRow]:
        """The trials whose requests an engine is given: its servers speak OpenAI's chat API."""
        cases = self.run.arenas[SCHEMAS].cases
        rows = (
            self.row(SCHEMAS, case.id, each.lead, dialect=USUAL_DIALECT)
            for each in self.frameworks
            for case in cases
        )
        return [row for row in rows if row and row["kind"] == "wire"]

    def measured(self, row: WireRow, engine: str) -> list[EngineResult]:
        """What the engine did with each schema that the trial sent."""
        return [each for each in self.engines[row["key"]] if each.engine == engine]

    def in_engine(self, row: WireRow, engine: str) -> Explained:
        return engines.explain_with_engine(row, self.measured(row, engine))

    def spellings_in_engine(self, row: WireRow, engine: str) -> list[tuple[str, WireRow]]:
        """Other schemas for the same data that both this entry and that engine kept."""
        found = []
        for name, how in self.topic_of(row).instead.items():
            other = self.row(SCHEMAS, f"{name}.{row['slot']}", row["entry"])
            if other and other["kind"] == "wire" and self.in_engine(other, engine).is_kept:
                found.append((how, other))
        return found

    def spellings(self, row: WireRow) -> list[tuple[str, WireRow]]:
        """Other schemas for the same data that this entry kept here, each with how to use it."""
        others = (
            (how, self._working(f"{name}.{row['slot']}", row["entry"], row["dialect"]))
            for name, how in self.topic_of(row).instead.items()
        )
        return [(how, other) for how, other in others if other]

    def other_mode(self, row: WireRow) -> WireRow | None:
        """The same schema and provider, through the framework's best-tiered mode that kept it."""
        for name in self.framework_of(row["entry"]).modes:
            entry = self.run.entries[name]
            is_offered = not entry.deprecated and "converter" not in entry.supplies
            if is_offered and (other := self._working(row["case"], name, row["dialect"])):
                return other
        return None

    def _working(self, case: str, entry: str, dialect: str) -> WireRow | None:
        """The trial, if its schema was kept and its valid answer came back."""
        row = self.row(SCHEMAS, case, entry, dialect=dialect)
        return row if row and row["kind"] == "wire" and row["kept"] else None

    def _frameworks(self) -> list[Framework]:
        ranked = one_a_framework(self.records)
        frameworks = [self._framework(name, record["tier"]) for name, record in ranked.items()]
        untyped = {r["framework"] for r in self.records.values() if r["no_typed_output"]}
        leads = (safest(framework, self.records) for framework in sorted(untyped))
        return frameworks + [self._framework(lead, None) for lead in leads if lead]

    def _framework(self, lead: str, tier: Tier | None) -> Framework:
        record = self.records[lead]
        modes = [
            name
            for name, other in self.records.items()
            if other["framework"] == record["framework"] and not other["control"]
        ]
        modes.sort(key=lambda name: (BEST_FIRST.index(self.records[name]["tier"]), name != lead))
        best = safest(record["framework"], self.records)
        return Framework(self.run.entries[lead].adapter, record["product"], lead, best, modes, tier)

    def _topics(self, arena: str) -> dict[str, Topic]:
        cases: dict[str, list[Case]] = defaultdict(list)
        for case in self.run.arenas[arena].cases:
            cases[_topic_id(arena, case)].append(case)
        named = read_names(arena)
        topics = {}
        for name, own in cases.items():
            known = named.get(name) or TopicNames([own[0].title or own[0].id])
            topics[name] = Topic(arena, name, known.names, known.instead, own)
        return topics


def _topic_id(arena: str, case: Case) -> str:
    return case.details["name"] if arena == SCHEMAS else case.fault or case.id
