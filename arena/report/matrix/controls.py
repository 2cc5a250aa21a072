"""What a typed call buys and costs, beside the same framework with only a prompt."""

from collections.abc import Callable, Iterable
from statistics import median_low

from arena.dialects.common.writing import CHARACTERS_PER_TOKEN
from arena.model import CALL_CAP
from arena.report.document import Document, Paragraph, Span, Table, rich
from arena.report.matrix import cells
from arena.report.matrix.cells import Address
from arena.report.words import asks_by, count
from arena.store.matrix import Record, Records

TITLE = "What the typed call buys, and what it costs"
_ABOUT = f"""\
Each cell reads control → typed call. A control is the same framework with the schema in the \
prompt, and its text returned unchecked. Bad data counts the bad replies that reach your code as a \
wrong value, apart from those that Pydantic accepts. Calls and tokens are for one valid answer. \
Tokens are estimated: the characters of every message and schema sent, divided by \
{CHARACTERS_PER_TOKEN}, to the nearest ten. A provider may bill a schema differently."""

Pairs = dict[str, tuple[Record, Record]]  # by the typed entry: its control's record, and its own


def comparison(leads: Iterable[str], records: Records, address: Address) -> Document:
    """The table and its method, or nothing if none of these entries has a control."""
    rows = [
        [
            rich(Span(typed["product"], address(name))),
            asks_by(typed["mechanism"], typed["strict"]) or cells.NOT_MEASURED,
            *(f"{figure(control)} → {figure(typed)}" for figure in _FIGURES.values()),
        ]
        for name, (control, typed) in _pairs(leads, records).items()
    ]
    header = ["framework", "the typed call asks by", *_FIGURES]
    return [Paragraph(_ABOUT), Table(header, rows)] if rows else []


def in_a_sentence(leads: Iterable[str], records: Records) -> str:
    """The comparison's medians, or "" if there is none."""
    if not (pairs := _pairs(leads, records).values()):
        return ""

    def medians(figure: Callable[[Record], int]) -> list[int]:
        return [median_low(map(figure, side)) for side in zip(*pairs, strict=True)]

    (before, after), (fewer, more) = medians(_bad_data), medians(_tokens)
    met = median_low(control["faults"] for control, _ in pairs)
    extra = median_low(_calls(typed) - _calls(control) for control, typed in pairs)
    calls = count(extra, "extra model call") if extra else "no extra model call"
    return (
        f"Against a prompt alone, the median typed call cuts bad data from {before} of {met} bad "
        f"replies to {after}, with {calls} and about {more} tokens sent in place of {fewer}."
    )


def _pairs(leads: Iterable[str], records: Records) -> Pairs:
    controls = {r["framework"]: r for r in reversed(list(records.values())) if r["control"]}
    return {
        name: (controls[records[name]["framework"]], records[name])
        for name in leads
        if records[name]["framework"] in controls
    }


def _bad_data(record: Record) -> int:
    return sum(len(record["harms"].get(harm, ())) for harm in ("bad_data", "signalled_bad_data"))


def _calls(record: Record) -> int:
    return int(record["cost"]["calls"])


def _tokens(record: Record) -> int:
    return int(record["cost"]["tokens"])


def _most_retries(record: Record) -> int | str:
    return int(record["reprompts"]["most_extra_calls"]) if record["bounded"] else f"{CALL_CAP}+"


_FIGURES: dict[str, Callable[[Record], int | str]] = {
    "bad data": _bad_data,
    "bad data, if the provider enforces schemas": lambda record: _bad_data(record["enforced"]),
    "model calls": _calls,
    "tokens sent": _tokens,
    "most retries after a bad reply": _most_retries,
}
