"""Each finding once, with every provider and place that it concerns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from arena.analysis.lint import Linted
from arena.escaping import one_line
from arena.load.schemas import NamedSchema
from arena.report.document import Cell, Items, Tone
from arena.report.lint.words import counted, subject
from arena.schema.rules import PORTABILITY, Effect, RuleFinding

MAX_PLACES = 5  # shown for one finding, without --full
MAX_KEYWORDS = 4  # named in the message of one finding

_EFFECTS: dict[Effect, tuple[str, Tone, str]] = {  # worst first: the level, its tone, and who
    "refused": ("error", "bad", "refused by"),
    "ignored": ("warning", "warn", "accepted, and then ignored, by"),
    "blocks": ("warning", "warn", "blocked by"),
    "unknown": ("note", "muted", "uncertain on"),
    "advice": ("note", "muted", "applies to"),
}


@dataclass(frozen=True)
class Group:
    """One thing that is wrong, wherever it was found."""

    found: list[tuple[NamedSchema, RuleFinding]]

    @property
    def first(self) -> RuleFinding:
        return self.found[0][1]

    @property
    def is_minor(self) -> bool:
        return self.first.effect == "unknown" or self.first.provider == PORTABILITY

    @property
    def differs_in_detail(self) -> bool:
        """Whether its message says something else at each place, such as a property's name."""
        return len({finding.message for _, finding in self.found}) > 1

    @property
    def message(self) -> str:
        if not self.differs_in_detail:
            return self.first.message
        keywords = list(dict.fromkeys(one_line(each.keyword, 60) for _, each in self.found))
        if len(keywords) > MAX_KEYWORDS:
            keywords[MAX_KEYWORDS:] = ["…"]
        return self.first.source.message.format(keyword=" / ".join(keywords), detail="…")


def grouped(
    results: Sequence[Linted],
    of: Callable[[Linted], Iterable[RuleFinding]] = lambda result: result.findings,
) -> list[Group]:
    """Worst first. Two providers' rules that say the same of the same places are one group."""
    by_rule: dict[str, list[tuple[NamedSchema, RuleFinding]]] = {}
    for result in results:
        for finding in of(result):
            by_rule.setdefault(finding.rule, []).append((result.named, finding))
    groups: dict[frozenset[object], Group] = {}
    for found in by_rule.values():
        said = frozenset((id(named), f.pointer, f.effect, f.message) for named, f in found)
        groups.setdefault(said, Group([])).found.extend(found)
    return sorted(groups.values(), key=lambda group: list(_EFFECTS).index(group.first.effect))


def items(group: Group, *, full: bool, level: str = "") -> Items:
    first = group.first
    own_level, tone, verb = _EFFECTS[first.effect]
    places: dict[tuple[int, str], tuple[NamedSchema, list[RuleFinding]]] = {}
    for named, finding in group.found:
        places.setdefault((id(named), finding.pointer), (named, []))[1].append(finding)
    shown = list(places.values()) if full else list(places.values())[:MAX_PLACES]
    lines = [_place(named, here, group.differs_in_detail) for named, here in shown]
    if more := len(places) - len(shown):
        schemas = len({schema for schema, _ in places})
        across = f"; {schemas:,} schemas have this" if schemas > 1 else ""
        lines.append((f"and {counted(more, 'more place')}{across}", ""))
    providers = ", ".join(dict.fromkeys(finding.provider for _, finding in group.found))
    who = "advice on portability" if first.provider == PORTABILITY else f"{verb} {providers}"
    rules = ", ".join(dict.fromkeys(finding.rule for _, finding in group.found))
    lines += [(who, rules), (f"help: {first.fix}", "")]
    return Items(Cell(f"{level or own_level}: {group.message}", "warn" if level else tone), lines)


def invalid(results: Sequence[Linted]) -> Iterator[Items]:
    for problem in (problem for result in results for problem in result.named.problems):
        where = ", ".join(filter(None, (problem.file, problem.place)))
        lines = [(where, ""), (f"help: {problem.fix}", "")]
        yield Items(Cell(f"error: {problem.what}", "bad"), lines)


def of_requests(results: Sequence[Linted]) -> Iterator[Items]:
    for request, found in requests(results).items():
        for rule in dict.fromkeys(finding.rule for finding in found):
            same = [finding for finding in found if finding.rule == rule]
            level, tone, verb = _EFFECTS[same[0].effect]
            lines = [
                (f"{request}, if all of it is sent in one request", ""),
                (f"{verb} {', '.join(finding.provider for finding in same)}", rule),
                (f"help: {same[0].fix}", ""),
            ]
            yield Items(Cell(f"{level}: {same[0].message}", tone), lines)


def requests(results: Sequence[Linted]) -> dict[str, tuple[RuleFinding, ...]]:
    return {each.named.request: each.of_its_request for each in results if each.of_its_request}


def _detail(finding: RuleFinding) -> str:
    keyword = one_line(finding.keyword, 60)
    if finding.value is not None and keyword:
        return f"{finding.detail} ({keyword})"
    return finding.detail or keyword


def _place(named: NamedSchema, here: list[RuleFinding], with_detail: bool) -> tuple[str, str]:
    first = here[0]
    said = subject(named, first.pointer)
    if with_detail:
        details = dict.fromkeys(map(_detail, here))
        said += f": {', '.join(details)}"
    where = named.locate(first.at)
    return said, f"{where.file}:{where.line}" if where else f"at {first.pointer or 'the root'}"
