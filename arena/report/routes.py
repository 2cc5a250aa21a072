"""Names the set-ups that share a finding, as briefly as is exact."""

from collections import defaultdict
from collections.abc import Iterable

from arena.analysis.check import Route
from arena.findings.check import Check

WIDTH = 150


class Routes:
    def __init__(self, check: Check) -> None:
        every = [verdict.result.route for verdict in check.verdicts]
        self._pairs = list(dict.fromkeys((route.dialect, route.model) for route in every))
        self.columns = list(dict.fromkeys(map(self.column, every)))

    @property
    def headings(self) -> list[str]:
        """With the model only where one dialect has several."""
        dialects = [dialect.replace("openai-responses", "responses") for dialect, _ in self._pairs]
        if len(set(dialects)) == len(dialects):
            return dialects
        return [f"{name}\n{model}" for name, (_, model) in zip(dialects, self._pairs, strict=True)]

    @property
    def caption(self) -> str:
        models = ", ".join(dict.fromkeys(model for _, model in self._pairs))
        return f"Providers are simulated from their known rules, as {models}."

    def column(self, route: Route) -> str:
        return f"{route.dialect} ({route.model})"

    def named(self, routes: Iterable[Route], *, briefly: bool = False) -> str:
        columns: dict[str, list[str]] = defaultdict(list)
        for route in routes:
            columns[route.entry or ""].append(self.column(route))
        together: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for entry, own in columns.items():
            together[tuple(own)].append(entry)
        parts = [f"{', '.join(entries)} on {self._where(own)}" for own, entries in together.items()]
        text = "; ".join(parts)
        if briefly and len(text) > WIDTH:
            first, *others = columns
            return (
                f"{first} on {self._where(tuple(columns[first]))}, and {len(others)} more entries"
            )
        return text

    def _where(self, columns: tuple[str, ...]) -> str:
        return "every provider" if len(columns) == len(self.columns) > 1 else ", ".join(columns)
