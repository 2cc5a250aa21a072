"""One row an entry, in tiers of harm, with the counts of its trials folded away."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from arena.analysis.tally import Tally
from arena.escaping import one_line
from arena.model import Entry, Slot
from arena.report.document import Block, Cell, Document, Folded, Heading, Paragraph, Table, Tone
from arena.report.paths import short_paths
from arena.report.vocabulary import FEEDBACK, HARMS, STATES, TIERS
from arena.report.words import FIRST_COLUMN, asks_by, count, named, named_with_id

REASONS_SHOWN = 4

_CONTROLS = "These only ask for JSON in the prompt. They promise nothing, so they are not ranked."
_CAUGHT = {
    "provider": "the provider",
    "gateway": "the gateway",
    "framework": "the framework",
    "scorer": "nobody",
}
_HANDLING = {
    "validated": "raised or asked again",
    "repaired": "changed it",
    "passed_through": "passed it on",
}
_ASKED_AGAIN: dict[str, str] = {key: f"asked again, {how}" for key, how in FEEDBACK.items()}


def scorecard(
    tallies: Mapping[str, Tally], entries: Mapping[str, Entry], slot: Slot, *, is_scripted: bool
) -> Document:
    """A table for each tier. Scripted cases of one fault count once, and real replies each."""
    ordered = best_first(tallies, entries, slot)
    one, many = ("reply", "replies") if slot == "output" else ("tool call", "tool calls")
    counted = f"each kind of bad {one}" if is_scripted else f"the bad {many}"
    header = (FIRST_COLUMN, f"what became of {counted}", "model\ncalls", "id")
    document: Document = []
    for title, meaning, own in _sections(ordered, tallies, slot):
        rows = [_line(entry, tallies[entry.id], slot) for entry in own]
        document += [Heading(title), Paragraph(meaning), Table(header, rows, stacked=True)]
    document += _left_out(tallies, entries)
    if ordered:
        document.append(Folded("the counts of trials", [_counts(ordered, tallies)]))
    return document


def line_by_line(
    tallies: Mapping[str, Tally], entries: Mapping[str, Entry], slot: Slot
) -> Document:
    """The scorecard with one line for each entry, and one for all the controls."""
    ordered = best_first(tallies, entries, slot)
    controls = [entry for entry in ordered if _is_control(entry, slot)]
    ranked = [entry for entry in ordered if entry not in controls] or controls
    rows: list[list[Cell | str]] = []
    for entry in ranked:
        tally = tallies[entry.id]
        tier = Cell("Control") if entry in controls else TIERS[tally.tier].cell
        name = f"{entry.id} *" if tally.by_caller else entry.id
        rows.append([name, tier, _safely(tally) or "", _calls(tally)])
    notes = []
    if any(tallies[entry.id].by_caller for entry in ranked):
        notes.append(f"* Your own code {_callers_part(slot)}.")
    if controls and ranked is not controls:
        notes.append(f"Controls, not ranked: {', '.join(entry.id for entry in controls)}.")
    table = Table(("id", "tier", "handled safely", "model calls"), rows)
    return [*([table] if rows else []), Paragraph(" ".join(notes)), *_idle(tallies, entries)]


def best_first(
    tallies: Mapping[str, Tally], entries: Mapping[str, Entry], slot: Slot
) -> list[Entry]:
    """The entries that have a result. Controls are last, in no order of merit."""

    def place(entry: Entry) -> tuple[int, ...]:
        return (len(TIERS),) if _is_control(entry, slot) else tallies[entry.id].rank

    ran = (entry for name, entry in entries.items() if name in tallies and tallies[name].trials)
    return sorted(ran, key=place)


def _is_control(entry: Entry, slot: Slot) -> bool:
    """Whether it promises nothing here. What a tool receives does not depend on the output."""
    return entry.is_control and slot == "output"


def _sections(
    ordered: Sequence[Entry], tallies: Mapping[str, Tally], slot: Slot
) -> Iterator[tuple[str, str, list[Entry]]]:
    controls = [entry for entry in ordered if _is_control(entry, slot)]
    for key, tier in TIERS.items():
        if own := [e for e in ordered if tallies[e.id].tier == key and e not in controls]:
            yield tier.word, tier.meaning, own
    if controls:
        yield "Controls, for comparison", _CONTROLS, controls


def _line(entry: Entry, tally: Tally, slot: Slot) -> list[Cell | str]:
    tone: Tone = "plain" if tally.harm_by_fault or tally.looping else "good"
    said = "\n".join([*_fates(tally), *_asides(tally, slot)])
    return [named(entry), Cell(said, tone), _calls(tally), Cell(entry.id, "muted")]


def _fates(tally: Tally) -> Iterator[str]:
    """A line for each fate. Those of bad replies add up, and those of valid ones say so."""
    harmed, looping = tally.harm_by_fault, tally.looping - tally.harm_by_fault.keys()
    if tally.rejects_everything:
        yield "it stops the valid case too"
    elif safely := _safely(tally):
        yield f"{safely} handled safely"
    else:
        yield "no bad reply reached it"
    sound = tally.valid - tally.faults
    counts = Counter((harm, fault in sound) for fault, harm in harmed.items())
    for was_valid in (False, True):
        for harm in HARMS:
            if number := counts[harm, was_valid]:
                valid = count(number, "valid one")
                yield f"{valid if was_valid else number} {HARMS[harm].phrase}"
    if looping:
        yield f"{len(looping)} {STATES['own_loop'].phrase}"


def _safely(tally: Tally) -> str | None:
    """How many of the faults did no harm, or None if that shows nothing."""
    if tally.rejects_everything or not tally.faults:
        return None
    harmless = tally.faults - tally.harm_by_fault.keys() - tally.looping
    return f"{len(harmless)} of {len(tally.faults)}"


def _callers_part(slot: Slot) -> str:
    return "checks or retries" if slot == "output" else "runs the tools"


def _asides(tally: Tally, slot: Slot) -> Iterator[str]:
    if tally.by_caller:
        yield f"(your own code {_callers_part(slot)})"
    if errors := tally.outcomes["error"]:
        yield f"({count(errors, 'trial')} ended in error: not counted)"
    if lost := tally.lost_in_class:
        yield f"({count(lost, 'trial')} not counted: the class made from the schema is at fault)"


def _calls(tally: Tally) -> str:
    if tally.outcomes["runaway"]:
        return "no limit"
    fewest, most = min(tally.call_counts), max(tally.call_counts)
    return str(most) if fewest == most else f"{fewest} to {most}"


def _idle(tallies: Mapping[str, Tally], entries: Mapping[str, Entry]) -> Iterator[Block]:
    if idle := [name for name in entries if name in tallies and not tallies[name].trials]:
        yield Paragraph(f"No trial of these has a result: {', '.join(idle)}.", "warn")


def _left_out(tallies: Mapping[str, Tally], entries: Mapping[str, Entry]) -> Iterator[Block]:
    yield from _idle(tallies, entries)
    reasons = sum((tally.unsupported for tally in tallies.values()), Counter[str]())
    for reason, number in sorted(reasons.items(), key=lambda i: (-i[1], i[0]))[:REASONS_SHOWN]:
        trials = count(number, "trial")
        yield Paragraph(
            f"Not applicable, so not counted ({trials}): {one_line(short_paths(reason), 160)}."
        )
    if (more := len(reasons) - REASONS_SHOWN) > 0:
        yield Paragraph(f"Other trials do not apply, for {count(more, 'more reason')}.")


def _counts(entries: Sequence[Entry], tallies: Mapping[str, Tally]) -> Table:
    def listed(words: Mapping[str, str], counts: Counter[str] | Counter[str | None]) -> list[str]:
        return [f"{text}: {counts[key]}" for key, text in words.items() if counts[key]]

    rows = []
    for entry in entries:
        tally = tallies[entry.id]
        trials = [
            f"in all: {tally.trials}",
            f"silent failures: {tally.silent}",
            f"false rejections: {tally.false_rejections}",
            f"mean calls: {tally.calls / tally.trials:.1f}",
            *(f"by {asks_by(*way)}: {n}" for way, n in sorted(tally.mechanisms.items())),
        ]
        endings = {
            "runaway": STATES["runaway"].word,
            "hung": STATES["hung"].word,
            "provider_rejected": STATES["refused"].word,
        }
        handling = listed(_HANDLING, tally.handling)
        handling += listed(_ASKED_AGAIN, tally.feedback) + listed(endings, tally.outcomes)
        cells = (trials, listed(_CAUGHT, tally.caught), handling)
        rows.append([named_with_id(entry), *map("\n".join, cells)])
    header = (
        FIRST_COLUMN,
        "trials",
        "who caught an\ninvalid reply",
        "what it did with a bad reply",
    )
    return Table(header, rows, stacked=True)
