"""What every study says around its tables."""

from collections.abc import Iterator, Sequence

from arena.analysis.statistics import Rate
from arena.analysis.studies import SIMULATED, Absence, Counts, Pairing
from arena.escaping import one_line
from arena.report.document import Block, Cell, Heading, Paragraph, Tone
from arena.report.targets import about_provider
from arena.report.vocabulary import NOT_OFFERED, STATES

REASONS_SHOWN = 3

ABSENCES: dict[Absence, Cell] = {
    "refused": Cell(STATES["refused"].phrase, STATES["refused"].tone),
    "not served": Cell("not served", "warn"),
    "error": STATES["error"].cell,
    "not offered": NOT_OFFERED.cell,
}
_LEFT_OUT = {
    "not_served": "the host would not serve the call",
    "not_offered": "the host does not offer the model",
    "error": STATES["error"].phrase,
    "hung": STATES["hung"].phrase,
    "unsupported": "unsupported",
}
_ENTRY = {
    "repaired": "changed by the entry, and graded as the tool received them",
    "stopped": "invalid, and stopped by the entry",
    "let_through": "invalid, and reached the tool",
    "false_rejection": "valid, and never reached the tool",
}


def opening(pairing: Pairing) -> list[Block]:
    tone: Tone = "plain" if pairing.target.is_live else "warn"
    return [Heading(pairing.label), Paragraph(_about(pairing), tone)]


def apart(pairings: Sequence[Pairing]) -> Iterator[list[Pairing]]:
    """The pairings in groups, since live, replayed and simulated figures share no table."""
    for origin in ((True, False), (False, False), (False, True)):
        alike = [s for s in pairings if (s.target.is_live, s.target.is_scripted) == origin]
        if len(alike) > 1:
            yield alike


def side_by_side(alike: Sequence[Pairing]) -> tuple[list[Block], dict[str, Pairing]]:
    """The opening of a table of these pairings, and each under what sets it apart."""
    parts = [pairing.names for pairing in alike]
    shared = [part for part in parts[0] if all(part in own for own in parts)]
    names = (" · ".join(p for p in own if p == SIMULATED or p not in shared) for own in parts)
    about = ". ".join(filter(None, (" · ".join(shared), _about(alike[0]))))
    opening: list[Block] = [Heading("Side by side, not ranked"), Paragraph(about)]
    return opening, dict(zip(names, alike, strict=True))


def in_detail(pairings: Sequence[Pairing], *, brief: bool) -> list[Pairing]:
    """The pairings to show in full. A brief report leaves out those shown side by side."""
    shown = {id(pairing) for alike in apart(pairings) for pairing in alike} if brief else set()
    return [pairing for pairing in pairings if id(pairing) not in shown]


def share(rate: Rate) -> str:
    return f"{rate.count} of {rate.total}" if rate.total else "no trial"


def rate_cell(rate: Rate, counts: Counts) -> Cell:
    if not rate.total:
        return ABSENCES[counts.absence]
    return Cell(rate.percent, "good" if rate.count == rate.total else "plain")


def closing(counts: Counts, also_left_out: dict[str, str]) -> Iterator[Paragraph]:
    left_out = [
        f"{counts.of(verdict)} ({text})"
        for verdict, text in (also_left_out | _LEFT_OUT).items()
        if counts.of(verdict)
    ]
    if left_out:
        yield Paragraph(f"Trials in no rate: {', '.join(left_out)}.")
    if cut := counts.events["truncated"]:
        yield Paragraph(f"Replies cut at the token limit, and graded as they stand: {cut}.", "warn")
    if handled := [f"{counts.events[k]} {text}" for k, text in _ENTRY.items() if counts.events[k]]:
        yield Paragraph(f"Calls: {'; '.join(handled)}.", "muted")
    common = sorted(counts.reasons.items(), key=lambda item: (-item[1], item[0]))
    for reason, count in common[:REASONS_SHOWN]:
        yield Paragraph(f"Refused or unsupported ({count}): {one_line(reason, 200)}", "muted")


def _about(pairing: Pairing) -> str:
    """Whether it is simulated, replayed or live, as a sentence."""
    return about_provider(pairing.target.responder, pairing.date)
