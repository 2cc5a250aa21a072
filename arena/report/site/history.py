"""What the site says of past releases: a note on a cell, and a section for each framework."""

import re

from arena.analysis.matrix import REPLAYING
from arena.history import claims, files
from arena.history.cells import ARENAS, cell_of, result_of
from arena.history.record import History, ReleaseChange
from arena.report import history as words
from arena.report.document import Block, Items, Paragraph, Span, rich
from arena.report.site.addresses import address
from arena.report.site.catalogue import Catalogue, Framework
from arena.results import Row


class SiteHistory:
    def __init__(self, catalogue: Catalogue) -> None:
        self._run = run = catalogue.run
        asked = files.TodaysQuestions.of(run.arenas[name] for name in ARENAS)
        self._histories: dict[str, History | None] = {
            each.lead: words.current(run.entries[each.lead], asked) for each in catalogue.frameworks
        }
        self._events = {
            each.lead: words.events(history, each.product)
            for each in catalogue.frameworks
            if (history := self._histories[each.lead])
        }
        topics = (*catalogue.features.values(), *catalogue.faults[ARENAS[0]].values())
        self._topics = {(each.arena, case.id): each for each in topics for case in each.cases}

    def note(self, row: Row) -> str | None:
        """When the cell got its result, such as "fixed in 1.4.2" or "since 2.71.0"."""
        history, change = self._histories.get(row["entry"]), self._last_change(row)
        if not (history and change) or (since := claims.since(history, change)) is None:
            return None
        release = since.version
        if since.package != history.package:
            release = f"{since.package} {release}"
        if claims.is_a_fix(change):
            return f"fixed in {release}" if since.is_exact else f"fixed as of {release}"
        return f"since {release}" if since.is_exact else f"as of {release}"

    def anchor(self, row: Row) -> str:
        """The id, on its framework's page, of the event that gave the cell its result."""
        change = self._last_change(row)
        for event in self._events[row["entry"]]:
            if any(change in shift.changes for shift in event.shifts):
                return _id_of(event.heading)
        return "history"

    def section(self, framework: Framework) -> list[tuple[str, Block]]:
        """The blocks of the framework's history, each with its id or "". Cases link to pages."""
        if (history := self._histories[framework.lead]) is None:
            return [("", Paragraph("Its past releases have not been measured.", "muted"))]

        def links(shift: words.Shift) -> str:
            topics = {self._topics[case].id: self._topics[case] for case in shift.cases}
            spans = (Span(topic.names[0], f"../{address(topic)}") for topic in topics.values())
            return rich(*[part for span in spans for part in (" · ", span)][1:])

        call = self._run.entries[framework.lead].description
        about = Paragraph(f"Through {call}. {words.METHOD}", "muted")
        blocks = [about, *words.of_one(history, framework.product, links)]
        return [(_id_of(b.title.text) if isinstance(b, Items) else "", b) for b in blocks]

    def _last_change(self, row: Row) -> ReleaseChange | None:
        history = self._histories.get(row["entry"])
        if history is None or row["provider"] != REPLAYING or row["arena"] not in ARENAS:
            return None
        if row["state"] == "unanswered":  # history follows the schema alone
            return None
        today = result_of(row, self._run.trial(row).case)
        version = self._run.packages(row["entry"]).get(history.package, "0")
        return claims.last_change(history, cell_of(row), today, version)


def _id_of(heading: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", heading.lower()))
