"""What each provider and grammar engine refuses and ignores, with the cells that meet it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from arena.analysis.matrix import SCHEMAS
from arena.dialects import BY_NAME
from arena.engines.measured import Lapse
from arena.providers import PROVIDERS, WITH_RULES
from arena.providers.provider import Provider
from arena.report import engines
from arena.report.site.catalogue import Catalogue
from arena.report.vocabulary import EFFECTS, LAPSES
from arena.results import WireRow
from arena.schema.rules.catalogue import Rule, rules_of_provider


@dataclass(frozen=True)
class ProviderPage:
    provider: Provider
    rules: Sequence[Rule]  # the worst effect first
    cells: dict[str, list[WireRow]]  # by the id of the rule that they meet
    has_a_column: bool


@dataclass(frozen=True)
class Habit:
    """One thing that an engine was seen to do, with an example."""

    lapse: Lapse
    cells: list[WireRow] = field(default_factory=list)


@dataclass(frozen=True)
class EnginePage:
    engine: str
    label: str
    release: str
    habits: Sequence[Habit]  # the worst kind first


def provider_pages(catalogue: Catalogue) -> Iterator[ProviderPage]:
    for name in WITH_RULES:
        dialects = [dialect for dialect in catalogue.models if BY_NAME[dialect].maker == name]
        cells: dict[str, list[WireRow]] = defaultdict(list)
        for row in _cells(catalogue, dialects):
            for rule in dict.fromkeys(flaw["rule"] for flaw in row["findings"] if "rule" in flaw):
                cells[rule].append(row)
        rules = sorted(rules_of_provider(name), key=lambda rule: list(EFFECTS).index(rule.effect))
        yield ProviderPage(PROVIDERS[name], rules, cells, bool(dialects))


def engine_pages(catalogue: Catalogue) -> Iterator[EnginePage]:
    rows = [row for row in catalogue.self_hosted_rows() if row["kept"] is not None]
    for engine, label in engines.NAMES.items() if catalogue.engines else ():
        habits: dict[tuple[str, str], Habit] = {}
        release = label
        for row in rows:
            for measured in catalogue.measured(row, engine):
                release = measured.release
                for lapse in measured.lapses:
                    # A blocked value has no keyword or error to go by, so its feature stands in.
                    cause = lapse.keyword or lapse.why or catalogue.topic_of(row).id
                    habit = habits.setdefault((lapse.kind, cause), Habit(lapse))
                    if habit.cells[-1:] != [row]:
                        habit.cells.append(row)
        worst_first = sorted(
            habits.values(),
            key=lambda each: (list(LAPSES).index(each.lapse.kind), -len(each.cells)),
        )
        yield EnginePage(engine, label, release, worst_first)


def _cells(catalogue: Catalogue, dialects: Sequence[str]) -> Iterator[WireRow]:
    """The grids' trials on these dialects, less those that no count includes."""
    for framework in catalogue.frameworks:
        for case in catalogue.run.arenas[SCHEMAS].cases:
            for dialect in dialects:
                row = catalogue.row(SCHEMAS, case.id, framework.lead, dialect=dialect)
                if row and row["kind"] == "wire" and row["kept"] is not None:
                    yield row
