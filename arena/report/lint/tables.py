"""The verdicts: of one schema by provider, and of many as schemas by providers."""

from collections.abc import Sequence

from arena.analysis.lint import Linted
from arena.escaping import one_line
from arena.report.document import Cell, Document, Paragraph, Table
from arena.report.vocabulary import LINT_VERDICTS
from arena.report.words import count

MAX_ROWS = 20  # past which the schemas that fare alike share a row
MAX_NAME = 40

_TROUBLES = LINT_VERDICTS.keys() - {"invalid", "unknown", "accepted"}


def of_one(result: Linted) -> Table:
    rows: list[list[Cell | str]] = []
    for provider in result.providers:
        verdict = result.verdict(provider)
        own = (
            f
            for f in (*result.findings, *result.of_its_settings)
            if (f.provider, f.effect) == (provider, verdict)
        )
        rows.append(
            [provider, LINT_VERDICTS[verdict].cell, ", ".join(dict.fromkeys(f.rule for f in own))]
        )
    return Table(["provider", "verdict", "rules"], rows)


def of_many(results: Sequence[Linted], *, full: bool) -> Document:
    """A grid of schemas by providers. Unless `full`, it leaves out what has no trouble."""
    valid = [result for result in results if not result.named.problems]
    every = max((result.providers for result in results), key=len)
    troubled = [each for each in valid if _TROUBLES & set(map(each.verdict, every))]
    providers = [p for p in every if full or any(each.verdict(p) in _TROUBLES for each in valid)]
    groups = [[result] for result in (results if full else troubled)]
    if len(groups) > MAX_ROWS and not full:
        groups = _alike(troubled, providers)
    rows = [
        [_names(group), *(_in_a_grid(group[0].verdict(p)) for p in providers)] for group in groups
    ]
    header = ["schema", *(provider.replace("-", "-\n", 1) for provider in providers)]
    summary = Paragraph(_summary(results, [p for p in every if p not in providers]))
    return [Table(header, rows), summary] if rows else [summary]


def _in_a_grid(verdict: str) -> Cell:
    term = LINT_VERDICTS[verdict]
    return Cell(term.word.replace(" ", "\n"), term.tone)


def _alike(results: Sequence[Linted], providers: Sequence[str]) -> list[list[Linted]]:
    """Groups of schemas that fare alike. The one that the most providers refuse is first."""
    groups: dict[tuple[str, ...], list[Linted]] = {}
    for result in results:
        groups.setdefault(tuple(map(result.verdict, providers)), []).append(result)
    return [groups[key] for key in sorted(groups, key=lambda key: -key.count("refused"))]


def _names(group: list[Linted]) -> Cell:
    name = one_line(group[0].named.name, MAX_NAME)
    return Cell(name if len(group) == 1 else f"{name} and {len(group) - 1:,} more")


def _summary(results: Sequence[Linted], left_out: list[str]) -> str:
    worst = [
        min(map(each.verdict, each.providers), key=list(LINT_VERDICTS).index) for each in results
    ]
    counts = {
        LINT_VERDICTS["invalid"].word: worst.count("invalid"),
        f"{LINT_VERDICTS['refused'].word} by some provider": worst.count("refused"),
        "with a tool that cannot be called": worst.count("uncallable"),
        LINT_VERDICTS["doubtful"].word: worst.count("doubtful"),
        "with a tool that may not be callable": worst.count("maybe_uncallable"),
        LINT_VERDICTS["ignored"].word: worst.count("ignored"),
        LINT_VERDICTS["blocks"].word: worst.count("blocks"),
        "with no known refusal": worst.count("unknown") + worst.count("accepted"),
    }
    parts = ", ".join(f"{number:,} {words}" for words, number in counts.items() if number)
    said = f"{count(len(results), 'schema')}: {parts}."
    if left_out and len(left_out) < max(len(each.providers) for each in results):
        said += f" Taken alone, none is known to be refused by {', '.join(left_out)}."
    together = (f for result in results for f in result.of_its_request if f.source.request)
    if over := dict.fromkeys(f.provider for f in together):
        said += f" Together, they are over a limit of {', '.join(over)}."
    return said
