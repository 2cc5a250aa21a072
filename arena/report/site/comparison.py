"""What the home page and each framework's page say of the ranking."""

from dataclasses import dataclass

from markupsafe import Markup

from arena.analysis.matrix import ANSWERS, ARGUMENTS
from arena.analysis.tiers import Tier
from arena.dialects import DEFAULT_DIALECTS
from arena.report.document import Document, Folded, Paragraph, Span, Table, rich
from arena.report.html import blocks
from arena.report.matrix import cells, controls, headline, pages, verdicts
from arena.report.matrix.details import details
from arena.report.matrix.verdicts import Standing
from arena.report.names import fault_titles
from arena.report.site.addresses import address
from arena.report.site.catalogue import Catalogue, Framework
from arena.report.words import provider
from arena.store.matrix import Record


@dataclass(frozen=True)
class ShownStanding:
    question: str
    entry: str
    tier: Tier | None
    words: Markup
    accepted: Markup  # the faults that move no tier, as Pydantic accepts them too


class SiteComparison:
    questions = (verdicts.ANSWER, verdicts.ARGUMENTS)

    def __init__(self, catalogue: Catalogue) -> None:
        self._records = records = catalogue.records
        self._leads = [each.lead for each in catalogue.frameworks]
        self._pages = {records[f.lead]["framework"]: address(f) for f in catalogue.frameworks}
        self._titles = {
            arena: fault_titles(catalogue.run.arenas[arena]) for arena in (ANSWERS, ARGUMENTS)
        }

    def of_framework(self, framework: Framework) -> tuple[ShownStanding, ShownStanding]:
        """The README's verdicts on the final answer and on a tool's arguments."""
        answer, arguments = headline.both_verdicts(framework.lead, self._records)
        tools = self.tool_entry(framework)
        return self._on_answers(framework.lead, answer), self._on_arguments(tools, arguments)

    def of_entry(self, name: str) -> tuple[ShownStanding, ShownStanding]:
        record = self._records[name]
        answer, arguments = verdicts.on_answers(record), verdicts.on_arguments(record)
        return self._on_answers(name, answer), self._on_arguments(name, arguments)

    def tool_entry(self, framework: Framework) -> str:
        return verdicts.tool_entry(framework.lead, self._records)

    def call(self, name: str) -> str:
        return str(self._records[name]["configuration"]) + cells.remarks(self._records[name])

    def entries(self, framework: Framework) -> list[str]:
        """Its typed entries, and then its controls."""
        own = self._records[framework.lead]["framework"]
        plain = [n for n, r in self._records.items() if r["framework"] == own and r["control"]]
        return [*framework.modes, *plain]

    def entries_with_tools(self, framework: Framework) -> list[str]:
        """The one whose tools are ranked, and each typed one that takes tools."""
        ranked = self.tool_entry(framework)
        names = dict.fromkeys([ranked, *framework.modes])
        return [name for name in names if self._records[name]["tool_arguments"]["of"]]

    def entries_with_no_page(self) -> list[str]:
        return [n for n, r in self._records.items() if r["framework"] not in self._pages]

    def details(self, name: str) -> Document:
        return [Folded(f"all about {name}", details(name, self._records[name], self._titles))]

    def schemas_kept(self, framework: Framework | None = None) -> Document:
        """The output schema features that each framework keeps, or each of this one's modes."""
        rows = [
            [
                self._records[name]["configuration"] if framework else self._product(name),
                *map(cells.kept, cells.output_schemas(self._records[name])),
            ]
            for name in (framework.modes if framework else self._leads)
        ]
        first = "call" if framework else "framework"
        return [Table([first, *map(provider, DEFAULT_DIALECTS)], rows)]

    def with_controls(self, framework: Framework | None = None) -> Document:
        """Each framework's typed call beside its control, or only this one's."""
        leads = [framework.lead] if framework else self._leads
        typed = [name for name in leads if self._records[name]["recommended"]]
        if framework:
            return controls.comparison(typed, self._records, lambda _: "")
        table = controls.comparison(typed, self._records, self._page)
        return table and [Paragraph(controls.in_a_sentence(typed, self._records)), *table]

    def more(self) -> Document:
        further = headline.further_columns(self._records, self._page)
        return [
            Folded("valid replies, enforcing providers and other models", further),
            Folded("the method", pages.method()),
        ]

    def _on_answers(self, name: str, verdict: Standing) -> ShownStanding:
        return _shown(verdicts.ANSWER, name, verdict, self._records[name])

    def _on_arguments(self, name: str, verdict: Standing) -> ShownStanding:
        return _shown(verdicts.ARGUMENTS, name, verdict, self._records[name]["tool_arguments"])

    def _product(self, name: str) -> str:
        return rich(Span(self._records[name]["product"], self._page(name)))

    def _page(self, name: str) -> str:
        return self._pages.get(self._records[name]["framework"], "")


def _shown(question: str, name: str, verdict: Standing, scores: Record) -> ShownStanding:
    accepted = cells.faults(scores, "lenient") if verdict.tier else ""
    words, accepted = (Markup(blocks.text(text)) for text in (verdict.words, accepted))
    return ShownStanding(question, name, verdict.tier, words, accepted)
