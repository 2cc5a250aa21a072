"""What the site says of past releases: a note on a cell, and a section for each framework."""

from dataclasses import dataclass

from arena.analysis.matrix import REPLAYING
from arena.history import claims, files
from arena.history.cells import ARENAS, cell_of, result_of
from arena.history.record import History
from arena.report import history as words
from arena.report.site.catalogue import Catalogue, Framework, Topic
from arena.results import Row

COLOURS = {"better": "green", "worse": "red", "changed": "grey"}


@dataclass(frozen=True)
class Section:
    extent: str
    events: list[words.Event]
    gaps: list[tuple[str, str]]


class Past:
    method = words.METHOD
    colours = COLOURS

    def __init__(self, catalogue: Catalogue) -> None:
        self._run = run = catalogue.run
        asked = files.Asked.of(run.arenas[name] for name in ARENAS)
        self._histories: dict[str, History | None] = {
            each.lead: words.current(run.entries[each.lead], asked) for each in catalogue.frameworks
        }
        topics = (*catalogue.features.values(), *catalogue.faults[ARENAS[0]].values())
        self._topics = {(each.arena, case.id): each for each in topics for case in each.cases}

    def note(self, row: Row) -> str | None:
        """Such as "fixed in 1.4.2" or "since 2.71.0"."""
        history = self._histories.get(row["entry"])
        if history is None or row["provider"] != REPLAYING or row["arena"] not in ARENAS:
            return None
        if row["state"] == "unanswered":  # history follows the schema alone
            return None
        today = result_of(row, self._run.trial(row).case)
        packages = self._run.packages(row["entry"])
        change = claims.behind(history, cell_of(row), today, packages.get(history.package, "0"))
        if change is None or (since := claims.since(history, change)) is None:
            return None
        release = since.version
        if since.package != history.package:
            release = f"{since.package} {release}"
        if claims.is_a_fix(change):
            return f"fixed in {release}" if since.is_exact else f"fixed as of {release}"
        return f"since {release}" if since.is_exact else f"as of {release}"

    def section(self, framework: Framework) -> Section | None:
        if (history := self._histories[framework.lead]) is None:
            return None
        events = words.events(history, framework.product)
        return Section(words.extent(history), events, words.gaps(history))

    def topics(self, shift: words.Shift) -> list[Topic]:
        topics = (self._topics[case] for case in shift.cases)
        return list({topic.id: topic for topic in topics}.values())
