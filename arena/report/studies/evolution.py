"""Reports on the evolution study: the ladder of checks at each step."""

from collections import defaultdict
from collections.abc import Sequence

from arena.analysis.studies import Counts, Pairing, pooled
from arena.judge.graders import CHECKS
from arena.model import Arena
from arena.report.document import Cell, Document, Paragraph, Table
from arena.report.studies import remarks
from arena.report.vocabulary import STATES

TITLES = {
    "called": "tool\ncalled",
    "parsed": "JSON\nparsed",
    "types": "types\nright",
    "required": "required\npresent",
    "accepted": "app\naccepted",
    "right": "what was\nmeant",
}
ABOUT = (
    "Each rate is of all the model's replies, with its 95% interval in brackets. Every step is "
    "held to what the application needs, not to its own schema, so that steps compare. A missing "
    "field fails the check for required fields, and not the one for types."
)


def prompts(arena: Arena, pairing: Pairing) -> dict[str, str]:
    """The text of each prompt that was run, by its id."""
    return {case.details["prompt"]: case.prompt for case in arena.cases if case.id in pairing.cases}


def ladder(arena: Arena, pairing: Pairing, only: Sequence[str] | None = None) -> dict[str, Counts]:
    """The counts of each step, in order, over `only` these prompts or all."""
    steps = defaultdict(list)
    for case in arena.cases:
        if case.id in pairing.cases and (only is None or case.details["prompt"] in only):
            steps[case.details["step"]].append(pairing.cases[case.id])
    return {step: pooled(own) for step, own in steps.items()}


def document(arena: Arena, pairings: Sequence[Pairing], *, brief: bool) -> Document:
    blocks: Document = [Paragraph(ABOUT, "muted")]
    if titles := {case.details["step"]: case.title for case in arena.cases if case.title}:
        blocks.append(Table(("step", "adds"), list(titles.items())))
    for pairing in pairings:
        texts = prompts(arena, pairing)
        first, *others = texts
        blocks += [*remarks.opening(pairing), Paragraph(f'"{texts[first]}"')]
        blocks.append(_table(ladder(arena, pairing, [first])))
        if others and not brief:
            blocks.append(Paragraph(f"The other prompts together: {', '.join(others)}."))
            blocks.append(_table(ladder(arena, pairing, others)))
        blocks += remarks.closing(
            pooled(pairing.cases.values()), {"rejected": STATES["refused"].phrase}
        )
    return blocks


def _table(steps: dict[str, Counts]) -> Table:
    checks = [c for c in CHECKS if c != "right" or any(s.checked[c] for s in steps.values())]
    rows = [
        [Cell(step), Cell(str(counts.replies)), *(_cell(counts, check) for check in checks)]
        for step, counts in steps.items()
    ]
    return Table(("step", "replies", *map(TITLES.__getitem__, checks)), rows)


def _cell(counts: Counts, check: str) -> Cell:
    rate = counts.check(check)
    if not rate.total:
        return Cell("not checked", "muted") if counts.replies else remarks.ABSENCES[counts.absence]
    return Cell(f"{rate.percent}\n({rate.span})", remarks.rate_cell(rate, counts).tone)
