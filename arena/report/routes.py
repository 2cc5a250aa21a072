"""Names the frameworks, modes and providers that share a finding, as briefly as is exact."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from arena.escaping import for_a_line
from arena.findings.check import Check
from arena.model import Route, Subject

WIDTH = 150


class Routes:
    """The names of a check's routes, for its findings and its table."""

    def __init__(self, check: Check) -> None:
        self._run = check.run
        every = [checked.result.route for checked in check.checked_routes]
        self._by_column = {self.column(route): route for route in every}
        self._models = Counter(route.dialect for route in self._by_column.values())
        self._names = Counter(subject.name for subject in check.subjects)
        self._is_all_mcp = all(subject.mcp for subject in check.subjects)
        self.columns = list(self._by_column)
        self.headings = [self.heading(route) for route in self._by_column.values()]

    @property
    def caption(self) -> str:
        models = ", ".join(dict.fromkeys(route.model for route in self._by_column.values()))
        return f"Simulated providers: {models}."

    def column(self, route: Route) -> str:
        return f"{route.dialect} ({route.model})"

    def heading(self, route: Route) -> str:
        """The route's dialect, with its model only where the dialect has several."""
        name = route.dialect.replace("openai-responses", "responses")
        return f"{name}\n{route.model}" if self._models[route.dialect] > 1 else name

    def subject(self, subject: Subject) -> str:
        """The subject's name, or its id where two share a name."""
        is_shared = self._names[subject.name] > 1
        return subject.id if is_shared else for_a_line(subject.name)

    def named(self, routes: Sequence[Route], *, briefly: bool = False) -> str:
        columns: dict[str, list[str]] = defaultdict(list)
        for route in routes:
            columns[route.entry or ""].append(self.column(route))
        first, *others = columns
        beside = ", when the agent also has a tool" if all(r.with_tool for r in routes) else ""
        one = f"{self._mode(first)}, on {self._where(columns[first])}"
        if not others:
            return one + beside
        together: dict[str, list[str]] = defaultdict(list)
        for entry, own in columns.items():
            together[self._where(own)].append(entry)
        text = "; ".join(f"{self._products(own)} on {where}" for where, own in together.items())
        if briefly and len(text) > WIDTH:
            return f"{one}; and {len(others)} more entries{beside}"
        return text + beside

    def _products(self, names: Sequence[str]) -> str:
        ids = defaultdict(list)
        for name in names:
            ids[self._run.entries[name].product_name].append(name)
        return ", ".join(f"{product} ({', '.join(own)})" for product, own in ids.items())

    def _mode(self, name: str) -> str:
        entry = self._run.entries[name]
        release = self._run.release(name)
        framework = f"{entry.product_name} {release}".strip()
        if entry.mcp and self._is_all_mcp:
            return f"{framework}, through {entry.mcp.name} ({name})"
        return f"{framework}, {entry.description}" if entry.description else name

    def _where(self, columns: Sequence[str]) -> str:
        distinct = list(dict.fromkeys(columns))
        return "every provider" if len(distinct) == len(self.columns) > 1 else ", ".join(distinct)
