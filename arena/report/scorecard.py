"""One row an entry: typed entries in tiers of harm, then how every entry's trials went."""

from collections import Counter
from collections.abc import Iterator, Mapping

from arena.analysis.tally import Tally
from arena.analysis.tiers import TIERS
from arena.escaping import one_line
from arena.model import Entry, Slot
from arena.report.document import Cell, Document, Paragraph, Table, Tone

_HARM_HEADER = (
    *("entry", "bad\ndata", "nothing", "signalled\nbad/none"),
    *("no\nlimit", "valid\nrefused", "lax", "faults"),
)
_HARM_LEGEND = (
    "Each fault counts once, by the worst that it did. Bad data, nothing: returned with no "
    "exception and no signal. Signalled: the same two, with a warning, a log record or an error "
    "field. No limit: only the call cap or the time limit stopped it. Lax: what Pydantic itself "
    "lets through. Faults: how many it met. A tier has no order within it."
)
_HEADER = (
    "entry",
    "mechanism",
    "silent\nfails",
    "false\nrej.",
    "caught\nP/F/S",
    "handled\nV/R/P",
    "calls",
)
_LEGEND = (
    "These count trials. * strict. "
    "Silent fails: no exception, yet a missing, invalid or invented value, signalled or not. "
    "False rejections: a valid reply was raised on or asked for again. "
    "Caught by the Provider, the Framework, or only our Scorer. "
    "Faulty replies Validated, Repaired or Passed through. Calls: the mean of a trial."
)
_FEEDBACK = {
    "not_told": "Asked again without saying what was wrong",
    "same_request": "Sent the same request again",
}
_OUTCOMES = {
    "runaway": "Stopped only by the call cap",
    "provider_rejected": "Refused by the provider",
    "hung": "Hung",
    "error": "Ended in error, and not counted",
}


def scorecard(tallies: Mapping[str, Tally], entries: Mapping[str, Entry], slot: Slot) -> Document:
    def lines(names: list[str]) -> list[list[Cell | str]]:
        return [_line(name, tallies[name]) for name in names]

    ran = [name for name in entries if name in tallies and tallies[name].trials]
    # What a tool's body receives does not depend on the output's mechanism.
    controls = [name for name in ran if entries[name].is_control and slot == "output"]
    typed = [name for name in ran if name not in controls]
    typed.sort(key=lambda name: list(TIERS).index(tallies[name].tier))
    rows = lines(typed)
    if controls:
        rows += [[Cell("controls, not ranked:", "muted"), *[""] * 6], *lines(controls)]
    ordered = {name: tallies[name] for name in entries if name in tallies}
    table: Document = [Table(_HEADER, rows), Paragraph(_LEGEND, "muted")] if rows else []
    tiers = _tiers({name: tallies[name] for name in typed})
    return [*tiers, *table, *map(Paragraph, _remarks(ordered, slot))]


def _tiers(tallies: Mapping[str, Tally]) -> Document:
    rows: list[list[Cell | str]] = []
    for key, tier in TIERS.items():
        if names := [name for name, tally in tallies.items() if tally.tier == key]:
            rows.append([Cell(f"{tier.label}:", "muted"), *[""] * (len(_HARM_HEADER) - 1)])
            rows += [_harm_line(name, tallies[name]) for name in names]
    return [Table(_HARM_HEADER, rows), Paragraph(_HARM_LEGEND, "muted")] if rows else []


def _harm_line(name: str, tally: Tally) -> list[Cell | str]:
    def count(number: int, tone: Tone) -> Cell:
        return Cell(str(number), tone if number else "plain")

    harms = tally.harms
    return [
        _name(name, tally),
        count(harms["bad_data"], "bad"),
        count(harms["nothing"], "bad"),
        f"{harms['signalled_bad_data']}/{harms['signalled_nothing']}",
        count(harms["unbounded"], "bad"),
        count(harms["false_rejection"], "warn"),
        str(harms["lenient"]),
        str(len(tally.faults)),
    ]


def _name(name: str, tally: Tally) -> str:
    return f"{name} †" if tally.by_caller else name


def _line(name: str, tally: Tally) -> list[Cell | str]:
    caught = (tally.caught[by] for by in ("provider", "framework", "scorer"))
    handled = (tally.handling[way] for way in ("validated", "repaired", "passed_through"))
    return [
        _name(name, tally),
        tally.mechanism,
        Cell(str(tally.silent), "bad" if tally.silent else "good"),
        Cell(str(tally.false_rejections), "bad" if tally.false_rejections else "good"),
        "/".join(map(str, caught)),
        "/".join(map(str, handled)),
        f"{tally.calls / tally.trials:.1f}",
    ]


def _remarks(tallies: Mapping[str, Tally], slot: Slot) -> Iterator[str]:
    if any(tally.by_caller for tally in tallies.values()):
        piece = "the check or the retry loop" if slot == "output" else "the tool loop"
        yield f"† The docs leave {piece} to the caller: no credit or blame to the framework for it."
    counted = {
        **{text: {n: t.feedback[k] for n, t in tallies.items()} for k, text in _FEEDBACK.items()},
        **{text: {n: t.outcomes[k] for n, t in tallies.items()} for k, text in _OUTCOMES.items()},
        "Lost in making a class from the schema, and not counted against the framework": {
            name: tally.lost_in_class for name, tally in tallies.items()
        },
    }
    for text, counts in counted.items():
        if listed := [f"{name}\u00a0({count})" for name, count in counts.items() if count]:
            yield f"{text}: {', '.join(listed)}."
    if told := sum(tally.feedback["told"] for tally in tallies.values()):
        asked = sum(tally.feedback.total() for tally in tallies.values())
        yield f"Of {asked} trials that asked again, {told} told the model what was wrong."
    reasons = sum((tally.unsupported for tally in tallies.values()), Counter[str]())
    for reason, count in sorted(reasons.items(), key=lambda item: (-item[1], item[0]))[:4]:
        yield f"Unsupported, and not counted ({count}): {one_line(reason, 160)}."
    if len(reasons) > 4:
        yield f"Other cells are unsupported for {len(reasons) - 4} more reasons: see `arena show`."
