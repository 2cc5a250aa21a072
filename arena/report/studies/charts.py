"""The charts of a `tool_call` arena, one for each target and entry. Nothing here is ranked."""

from collections.abc import Iterator

from arena.analysis.statistics import Rate
from arena.analysis.studies import Counts, Pairing, pairings_of
from arena.judge.graders import CHECKS
from arena.model import Arena
from arena.report.document import Chart, Document, Ladder, Point, Rates
from arena.report.studies import evolution, fidelity, mutation, remarks
from arena.store.reader import Run


def charts_of(run: Run, arena: Arena) -> Document:
    draw = {"fidelity": _fidelity, "mutation": _mutation, "evolution": _evolution}
    return [
        block
        for pairing in pairings_of(run, arena)
        for block in (
            *remarks.opening(pairing),
            *draw[arena.cases[0].details["study"]](arena, pairing),
        )
    ]


def _fidelity(arena: Arena, pairing: Pairing) -> Iterator[Chart]:
    points = [
        _point(
            f"{task}, {style}",
            counts,
            counts.honoured,
            f"API accepted {remarks.share(counts.accepted)}",
        )
        if counts.accepted.count
        else _point(f"{task}, {style}", counts, Rate(0, 0))
        for (task, style), counts in fidelity.grid(arena, pairing).items()
    ]
    if points:
        yield Rates("Honoured, of those served. Coached rates are upper bounds.", points)


def _mutation(arena: Arena, pairing: Pairing) -> Iterator[Chart]:
    points = [
        _point(kind, counts, counts.share("correct"), f"{counts.of('stale')} used the old schema")
        for kind, counts in mutation.by_kind(arena, pairing).items()
    ]
    yield Rates("Calls that are exactly right, by kind of mutation.", points)


def _evolution(arena: Arena, pairing: Pairing) -> Iterator[Chart]:
    prompts = evolution.prompts(arena, pairing)
    first, *others = prompts
    for title, only in ((f'"{prompts[first]}"', [first]), ("The other prompts together", others)):
        steps = evolution.ladder(arena, pairing, only)
        measures = {
            evolution.TITLES[check].replace("\n", " "): [
                _point(step, counts, counts.check(check)) for step, counts in steps.items()
            ]
            for check in CHECKS
            if any(counts.checked[check] for counts in steps.values())
        }
        if measures:
            yield Ladder(title, measures)


def _point(label: str, counts: Counts, rate: Rate, note: str = "") -> Point:
    absence = remarks.ABSENCES[counts.absence].text
    return Point(label.replace("_", " "), rate, note if rate.total else absence)
