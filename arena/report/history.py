"""A framework's history in plain words, for the terminal and for the site."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from packaging.version import Version

from arena.analysis.matrix import ANSWERS
from arena.dialects import LABELS
from arena.history import files
from arena.history.cells import NOT_TESTED, is_gap
from arena.history.record import Direction, History, ReleaseChange, Sample
from arena.model import Arena, Entry
from arena.report.document import Cell, Document, Heading, Items, Paragraph, Tone, capital
from arena.report.vocabulary import FEEDBACK, STATES
from arena.report.words import asks_by, count, named, schema_in
from arena.store.labels import CellFacts

MOST_CASES = 3
METHOD = (
    "Each release ran with the dependencies of its day, against a simulated model. One release a "
    "month was measured, so a change that was undone within a month can be missing. Frameworks "
    "choose how to ask by the model's name, so another model may have met a change at another time."
)


@dataclass(frozen=True)
class Shift:
    """Cells that went from one result to another together."""

    changes: Sequence[ReleaseChange]
    was: str
    now: str

    @property
    def direction(self) -> Direction:
        directions = {change.direction for change in self.changes}
        return directions.pop() if len(directions) == 1 else "changed"

    @property
    def providers(self) -> str:
        dialects = {change.cell.dialect for change in self.changes}
        return ", ".join(name for dialect, name in LABELS.items() if dialect in dialects)

    @property
    def cases(self) -> list[tuple[str, str]]:
        """Each one's arena and id."""
        return list(dict.fromkeys((each.cell.arena, each.cell.case) for each in self.changes))

    @property
    def sentence(self) -> str:
        slots = {case.rpartition(".")[2] for _, case in self.cases}
        noun = f"{slots.pop()} schema" if len(slots) == 1 else "schema"
        counted = count(len(self.cases), noun)
        if self.changes[0].cell.arena == ANSWERS:
            counted = count(len(self.cases), "reply", "replies")
        what = f"{capital(self.direction)}: {counted} on {self.providers}"
        return f"{what}. Before: {self.was}. After: {self.now}."


@dataclass(frozen=True)
class Event:
    """All that one cause changed."""

    title: str
    day: str
    remark: str
    shifts: Sequence[Shift]

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.day}){self.remark}"


def current(entry: Entry, asked: files.TodaysQuestions) -> History | None:
    """The entry's history, less the cells whose question has changed since."""
    if history := files.read(entry):
        history.forget(asked.outdated(history))
    return history


def document(entries: Sequence[Entry], arenas: Sequence[Arena], *, full: bool) -> Document:
    asked, blocks, unknown = files.TodaysQuestions.of(arenas), Document(), []
    for entry in entries:
        if history := current(entry, asked):
            cases = partial(_cases, full=full)
            blocks += [Heading(named(entry)), *of_one(history, entry.product_name, cases)]
        else:
            unknown.append(entry.id)
    if blocks:
        blocks.append(Paragraph(METHOD, "muted"))
    if unknown:
        blocks.append(Paragraph(f"No history yet: {', '.join(unknown)}. Add --measure."))
    return blocks


def of_one(history: History, product: str, cases: Callable[[Shift], str]) -> Document:
    """One framework's changes and gaps. `cases` names the cases of a change."""
    blocks: Document = [Paragraph(_extent(history))]
    tones: Mapping[str, Tone] = {"better": "good", "worse": "bad"}
    for event in events(history, product):
        directions = {shift.direction for shift in event.shifts}
        tone = tones.get(directions.pop(), "plain") if len(directions) == 1 else "plain"
        items = [(shift.sentence, cases(shift)) for shift in event.shifts]
        blocks.append(Items(Cell(event.heading, tone), items))
    if found := gaps(history):
        title = Cell("Gaps, which say nothing of the framework", "muted")
        blocks.append(Items(title, found))
    return blocks


def _cases(shift: Shift, *, full: bool) -> str:
    names = [case for _, case in shift.cases]
    if full or len(names) <= MOST_CASES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:MOST_CASES])} and {len(names) - MOST_CASES} more"


def _extent(history: History) -> str:
    measured = [sample for sample in history.samples if sample.is_whole and sample.cells]
    if not measured:
        return "No release could be measured."
    first, last = (f"{s.version} ({s.published[:10]})" for s in (measured[0], measured[-1]))
    if len(measured) == 1:
        return f"One release was measured: {first}."
    ending = "" if history.changes() else " No result changed."
    spoken = {cell.dialect for cell in history.cells()}
    models = dict.fromkeys(model for name, model in history.models.items() if name in spoken)
    return (
        f"{len(measured)} releases were measured in full, from {first} to {last}, "
        f"on {', '.join(models)}.{ending}"
    )


def events(history: History, product: str) -> list[Event]:
    """The events of a history, the newest first."""
    together: dict[tuple[str, str], list[ReleaseChange]] = defaultdict(list)
    for change in sorted(history.changes(), key=lambda c: Version(c.new.version), reverse=True):
        together[_headline(history, product, change)].append(change)
    return [
        Event(title, changes[0].new.published[:10], remark, _shifts(changes))
        for (title, remark), changes in together.items()
    ]


def _headline(history: History, product: str, change: ReleaseChange) -> tuple[str, str]:
    old, new = change.ends
    between, cause = f"Between {product} {old} and {new}", change.cause
    if cause is None:
        return between, ": not yet traced to a release"
    if not cause.packages:
        return between, ": its own change or a dependency's, which could not be told apart"
    if history.package not in cause.packages:
        moves = (f"{name} {was} → {now}" for name, (was, now) in cause.packages.items())
        return " or ".join(moves), f": a dependency's change, seen from {product} {old} to {new}"
    if cause.skipped:
        return between, f": {count(len(cause.skipped), 'release')} in between gave no result"
    return f"{product} {new}", f", after {old}"


def _shifts(changes: Sequence[ReleaseChange]) -> list[Shift]:
    """The changes in groups. Providers share one where the same cases moved alike on each."""
    alike: dict[tuple[str, ...], list[ReleaseChange]] = defaultdict(list)
    for change in changes:
        was, now = _in_words(change.was, change.now), _in_words(change.now, change.was)
        alike[was, now, change.cell.arena, change.cell.dialect].append(change)
    joined: dict[tuple[str, ...], list[ReleaseChange]] = defaultdict(list)
    for (was, now, *_), own in alike.items():
        joined[(was, now, *(change.cell.case for change in own))] += own
    shifts = [Shift(own, was, now) for (was, now, *_), own in joined.items()]
    return sorted(shifts, key=lambda shift: (shift.direction == "changed", -len(shift.changes)))


def _in_words(result: CellFacts, other: CellFacts) -> str:
    """A result in just enough words to tell it from the other."""
    words = _schema_words(result, other) if "verdicts" in result else _reply_words(result, other)
    way = (result["mechanism"], result["strict"])
    if result["mechanism"] and other["mechanism"] and way != (other["mechanism"], other["strict"]):
        words.append(f"asks by {asks_by(*way)}")
    return ", ".join(words)


def _reply_words(result: CellFacts, other: CellFacts) -> list[str]:
    words = [STATES[result["state"]].word]
    if result["feedback"] and other["feedback"] and result["feedback"] != other["feedback"]:
        words.append(FEEDBACK[result["feedback"]])
    if result["calls"] != other["calls"]:
        words.append(count(result["calls"], "call"))
    return words


def _schema_words(result: CellFacts, other: CellFacts) -> list[str]:
    fate = schema_in(result["state"], result["verdicts"])
    is_alike = (result["state"], result["verdicts"]) == (other["state"], other["verdicts"])
    if not is_alike or result["findings"] == other["findings"]:
        return [fate]
    keywords = dict.fromkeys(each.keyword or "the whole" for each in sorted(result["findings"]))
    return [f"{fate} (over {', '.join(keywords)})"]


def gaps(history: History) -> list[tuple[str, str]]:
    """Which of the months' releases gave no result, and why. Neighbours share a line."""
    monthly = [sample for sample in history.samples if sample.is_whole]
    holes = {sample.version: set(_holes(sample)) for sample in monthly}
    lines = []
    for hole in sorted(set().union(*holes.values())):
        for has_it, run in groupby(holes, key=lambda version: hole in holes[version]):
            if has_it:
                first, *rest = run
                releases = f"{first} to {rest[-1]}" if rest else first
                lines.append((Version(first), f"{releases}{hole[0]}", hole[1]))
    return [(what, why) for _, what, why in sorted(lines, reverse=True)]


def _holes(sample: Sample) -> Iterator[tuple[str, str]]:
    if sample.gap:
        yield "", sample.gap
    by_reason = defaultdict(list)
    for cell, result in sample.cells.items():
        if is_gap(result) and result != NOT_TESTED:
            by_reason[result["gap"]].append(cell)
    for reason, cells in by_reason.items():
        dialects = {cell.dialect for cell in cells}
        where = ", ".join(name for dialect, name in LABELS.items() if dialect in dialects)
        yield f", {count(len(cells), 'case')} on {where}", reason
