"""The answer of a project's check: what breaks, then each call, then the count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from arena.escaping import for_a_line
from arena.findings import codes
from arena.findings.calls import Calls, Judged
from arena.findings.finding import Finding, merged
from arena.findings.kinds import LEVELS
from arena.model import ModelCall
from arena.providers import PROVIDERS
from arena.report import findings as listing
from arena.report import since
from arena.report.document import Block, Cell, Document, Items, Paragraph, Table
from arena.report.findings import FindingsReport
from arena.report.kinds.audit import where
from arena.report.vocabulary import (
    FINDING_KINDS,
    MAY_BE_REFUSED,
    MAY_BE_UNCALLABLE,
    SOUND,
    SOUND_REQUEST,
    UNCERTAIN,
)
from arena.report.words import count

MOST_NAMED = 3  # calls for one reason, in the short answer
MOVED = (
    "Each request kept its mode, and was judged by the published rules. No bad reply was served."
)
SIMULATED = "The model was simulated, and each provider's verdict comes from its published rules."


def report(calls: Calls, *, full: bool) -> FindingsReport:
    number, files = len(calls.run.calls), {call.file for call in calls.run.calls}
    title = f"{count(number, 'call')} in {count(len(files), 'file')}" if number else ""
    if title and (provider := calls.run.header.get("moved_to")):
        title += f", if moved to {PROVIDERS[provider].label}"
    if title and "upgraded" in calls.run.header:
        title += ", if upgraded"
    return FindingsReport(title, _body(calls, full=full), _verdict(calls, full=full))


def _body(calls: Calls, *, full: bool) -> Document:
    found = listing.blocks(_listed(calls), where, full=full)
    if "upgraded" in calls.run.header:
        return [*found, *_of_an_upgrade(calls, full=full), *_unmeasured(calls, full=full)]
    if not any(each.call.basis != "none" for each in calls.judged):
        return [*found, *_unmeasured(calls, full=full)]
    if calls.run.before_the_move:
        return [*found, *_of_a_move(calls, full=full), *_unmeasured(calls, full=full)]
    notes = Paragraph(
        " ".join([*_marks(calls, full=full), *_unjudged(calls, full=full), SIMULATED]), "muted"
    )
    return [*found, _table(calls.judged, full=full), notes, *_unmeasured(calls, full=full)]


def _of_a_move(calls: Calls, *, full: bool) -> Iterator[Block]:
    """What the move mends, the calls that fare worse or are uncertain, and how that was found."""
    if calls.mended:
        lines = [(each.message, "") for each in calls.mended]
        yield Items(Cell("found today, and not there", "good"), lines, bullets=False)
    differing = [each for each in calls.judged if _result(each).text != SOUND_REQUEST.word]
    if shown := calls.judged if full else differing:
        yield _table(shown, full=full)
    notes = [f"Nothing new is found at {count(len(calls.judged) - len(differing), 'call')}."]
    if calls.unchanged:
        notes.append(
            f"The move changes nothing for {count(len(calls.unchanged), 'finding')} of today."
        )
    notes += _marks(calls, full=full)
    notes.append(MOVED)
    if any(each.call.basis == "read" for each in calls.judged):
        notes.append(
            "A call that was read was sent alone, without the tools or the output beside it."
        )
    yield Paragraph(" ".join(notes), "muted")


def _of_an_upgrade(calls: Calls, *, full: bool) -> Iterator[Block]:
    """The calls that fare worse, and the versions."""
    new = {each.key for each in calls.findings if each.level != "note" and not each.is_known}
    differing = [each for each in calls.judged if new & {one.key for one in each.findings}]
    if shown := calls.judged if full else differing:
        yield _table(shown, full=full)
    moved = since.versions(calls.run.header["upgraded"], full=full)
    notes = [f"Compared with today: {moved or 'no version differs'}."]
    if same := sum(each.call.basis != "none" for each in calls.judged if each not in differing):
        notes.append(f"Nothing new is found at {count(same, 'call')}.")
    notes += [*_marks(calls, full=full), SIMULATED]
    yield Paragraph(" ".join(notes), "muted")


def _verdict(calls: Calls, *, full: bool) -> Paragraph:
    if calls.measured_nothing and not calls.run.calls:
        return Paragraph("No call was measured, so this is no pass.", "bad")
    bases = Counter(call.basis for call in calls.run.calls)
    text = f"Measured {bases['run'] + bases['read']} of {count(bases.total(), 'call')}"
    text += f": {bases['run']} run, {bases['read']} read." if bases["read"] else "."
    text += f" {listing.counted(_listed(calls), full=full)}"
    if calls.ignored:
        text += f" Your settings ignore {len(merged(calls.ignored))}."
    return Paragraph(text, listing.tone(calls.findings))


def _listed(calls: Calls) -> list[Finding]:
    """The findings, less those of unmeasured calls, which are listed by their reasons."""
    return [each for each in calls.findings if each.code is not codes.CALL_UNMEASURED]


def _table(judged: Sequence[Judged], *, full: bool) -> Table:
    """A row for each call. The tools of one line share one, where all went alike."""
    rows: dict[tuple[str, ...], list[Judged]] = defaultdict(list)
    for each in judged:
        call = each.call
        alike = (_line(call), _route(call), _basis(call, full=full), _result(each).text)
        rows[(*alike, call.subject if full else "")].append(each)
    lines: list[list[Cell | str]] = [
        [line, _subjects(own), route, basis, _result(own[0])]
        for (line, route, basis, *_), own in rows.items()
    ]
    return Table(["call", "type or tool", "goes to", "how", "result"], lines)


def _line(call: ModelCall) -> str:
    return for_a_line(f"{call.file}:{call.line}") if call.file else "unknown"


def _subjects(own: Sequence[Judged]) -> str:
    return for_a_line(own[0].call.subject) if len(own) == 1 else _several(own)


def _several(own: Sequence[Judged]) -> str:
    return count(len(own), "tool" if own[0].call.slot == "tool" else "type")


def _route(call: ModelCall) -> str:
    return for_a_line(" ".join(filter(None, (call.provider or call.host, call.model))))


def _basis(call: ModelCall, *, full: bool) -> str:
    if call.basis == "none":
        return ""
    how = f"{call.basis}: {for_a_line(call.way)}" if full else call.basis
    if not call.assumed:
        return how
    return f"{how}, assuming {', '.join(call.assumed)}" if full else f"{how}*"


def _result(judged: Judged) -> Cell:
    sent = (judged.place.sent.row["key"],) if judged.place else ()
    if judged.call.basis == "none":
        return Cell("not measured", "warn")
    if judged.is_sound and any(each.code is codes.RULE_UNCERTAIN for each in judged.findings):
        unsure = [each for each in judged.findings if each.code is codes.RULE_UNCERTAIN]
        return replace(UNCERTAIN.cell, trials=sent, why=listing.why(unsure))
    if judged.is_sound and (unjudged := judged.call.replies_unjudged):
        why = f"Only the request was judged: {unjudged}."
        return replace(SOUND_REQUEST.cell, trials=sent, why=why)
    if judged.is_sound:
        return replace(SOUND.cell, trials=sent, why=listing.NOTHING_FOUND)
    found = [each for each in judged.findings if each.level != "note"]
    worst = min(found, key=lambda each: (each.level != "error", list(LEVELS).index(each.kind)))
    in_doubt = MAY_BE_UNCALLABLE if worst.kind == "unoffered" else MAY_BE_REFUSED
    word = (in_doubt if worst.code.is_unsure else FINDING_KINDS[worst.kind]).word
    return Cell(
        word, listing.TONES[worst.level], trials=worst.trials or sent, why=listing.why([worst])
    )


def _marks(calls: Calls, *, full: bool) -> Iterator[str]:
    """What the table's marks mean."""
    if not full and (assumed := {a: None for each in calls.run.calls for a in each.assumed}):
        yield f"* arena chose the {', '.join(assumed)}, so a finding there is a warning at most."
    if not full and any(_result(each).text == UNCERTAIN.word for each in calls.judged):
        yield f'"{UNCERTAIN.word}": the provider does not say if it takes all of that schema.'


def _unjudged(calls: Calls, *, full: bool) -> Iterator[str]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for each in calls.judged:
        if each.is_sound and each.call.replies_unjudged:
            reasons[each.call.replies_unjudged].append(each.call.subject)
    for why, names in list(reasons.items())[: None if full else MOST_NAMED]:
        yield for_a_line(f"Only the request of {_some(names, full=full)} was judged: {why}.")


def _unmeasured(calls: Calls, *, full: bool) -> Iterator[Block]:
    reasons: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for each in (each for each in calls.judged if each.call.basis == "none" and each.findings):
        call = each.call
        reasons[call.why, call.fix].append(f"{call.subject} at {_line(call)}")
    for (why, fix), names in reasons.items():
        lines = [_some(names, full=full), f"help: {fix}"]
        heading = Cell(for_a_line(f"not measured: {why}"), "warn")
        yield Items(heading, [(for_a_line(line), "") for line in lines], bullets=False)


def _some(names: Sequence[str], *, full: bool) -> str:
    names = list(dict.fromkeys(names))
    shown = names if full else names[:MOST_NAMED]
    return ", ".join(shown) + (
        f" and {len(names) - len(shown)} more" if names[len(shown) :] else ""
    )
