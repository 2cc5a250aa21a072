"""The headline table of the README and the site: each framework by the call its docs put first."""

from collections.abc import Iterator, Mapping

from arena.analysis.matrix import UNKNOWN_MODEL
from arena.dialects import DEFAULT_MODELS
from arena.model import CALL_CAP, USUAL_DIALECT
from arena.report.document import Cell, Document, Folded, Items, Paragraph, Span, Table, rich
from arena.report.matrix import cells
from arena.report.matrix.cells import Address, code
from arena.report.vocabulary import TIERS
from arena.report.words import asks_by, provider
from arena.store.matrix import Record, Records

_FIRST = "framework, and the call that its docs put first"
_MORE = "More columns: valid replies, enforcing providers, other model names and the safest call"
_METHOD = f"""\
Bad data is a value that breaks the schema, or that the model never gave. It is flagged if a \
Python warning, a log record or a field of the result says so, with no exception. A call with no \
limit was still asking after {CALL_CAP} requests. A provider enforces a schema only when the \
request asks it to."""


def headline(records: Records, address: Address, *, cites_docs: bool = True) -> Document:
    """The table and its notes. With `cites_docs`, it also links to each framework's own docs."""
    shown, untyped = one_a_framework(records), _without_typed_output(records)

    def docs(text: str, link: str) -> Span:
        return Span(text, link if cites_docs else "")

    def row(name: str, record: Record) -> list[str]:
        call = cells.small(
            docs(record["configuration"], record["recommended"]), cells.remarks(record)
        )
        first = rich(cells.product(name, record, address), "\n", call)
        return [first, *(cell(record) for cell in cells.HARM_COLUMNS.values())]

    def no_row(name: str, record: Record) -> Paragraph:
        product, its_docs = (
            cells.product(name, record, address),
            docs("its docs", record["no_typed_output"]),
        )
        return Paragraph(
            rich(product, " has no typed output: ", its_docs, " leave the check to you.")
        )

    rows, meanings = [], []
    for key, tier in TIERS.items():
        if own := [row(name, record) for name, record in shown.items() if record["tier"] == key]:
            rows += [[rich(Span(tier.word, style="strong")), *[""] * len(cells.HARM_COLUMNS)], *own]
            meanings.append((rich(Span(f"{tier.word}.", style="strong"), f" {tier.meaning}"), ""))
    more = _more(shown, untyped, records, address)
    return [
        _caption(shown),
        Table([_FIRST, *cells.HARM_COLUMNS], rows),
        *(no_row(name, records[name]) for name in untyped),
        Folded(_MORE, [more, Items(Cell(""), meanings), Paragraph(_METHOD)]),
        *(Paragraph(record["caveat"]) for record in shown.values() if record["caveat"]),
    ]


def safest(framework: str, records: Records) -> str | None:
    """The framework's entry with the least harm. Of equals, the one that its docs put first."""
    candidates = [
        name
        for name, record in records.items()
        if record["framework"] == framework
        if not (record["control"] or record["deprecated"])
        if "converter" not in record["left_to_caller"]  # no mode of the framework's
    ]

    def harm(name: str) -> tuple[tuple[int, ...], bool]:
        return cells.rank(records[name]), not records[name]["recommended"]

    return min(candidates, key=harm, default=None)


def one_a_framework(records: Records) -> Records:
    """The recommended entries, by tier and then by name: a few faults are no reason to choose."""

    def place(name: str) -> tuple[int, str]:
        return list(TIERS).index(records[name]["tier"]), records[name]["product"].casefold()

    recommended = (name for name, record in records.items() if record["recommended"])
    return {name: records[name] for name in sorted(recommended, key=place)}


def _caption(shown: Records) -> Paragraph:
    counts = sorted({record["faults"] for record in shown.values() if record["faults"]})
    met = " or ".join(map(str, counts)) or "some"
    opening = (
        f"{cells.SIMULATED} Each call gets {met} different bad replies, such as a missing field or "
        f"cut-off JSON, over the {provider(USUAL_DIALECT)} API as "
    )
    own = " A framework that does not speak that API is ranked on its own, which its row names."
    own = own if any(map(cells.own_api, shown.values())) else ""
    order = " The safest group is first, and each group is in alphabetical order."
    return Paragraph(rich(opening, code(DEFAULT_MODELS[USUAL_DIALECT]), ".", own, order))


def _without_typed_output(records: Records) -> list[str]:
    first: dict[str, str] = {}
    for name, record in records.items():
        if record["no_typed_output"]:
            first.setdefault(record["framework"], name)
    return list(first.values())


def _more(shown: Records, untyped: list[str], records: Records, address: Address) -> Table:
    def rows() -> Iterator[list[str]]:
        for name in (*shown, *untyped):
            record, best = records[name], safest(records[name]["framework"], records)
            said = [cell(record) for cell in cells.MORE_HARM_COLUMNS.values()]
            said.append(_under_another_name(record))
            yield [
                rich(Span(record["product"], address(name))),
                *(said if name in shown else [cells.NOT_APPLICABLE] * len(said)),
                "the one that its docs put first"
                if best == name
                else _mode(best, records, address),
            ]

    renamed = rich("with a model name that it may not know (", code(UNKNOWN_MODEL), ")")
    header = ["framework", *cells.MORE_HARM_COLUMNS, renamed, "its safest measured call"]
    return Table(header, list(rows()))


def _mode(name: str | None, records: Records, address: Address) -> str:
    if name is None:
        return cells.NOT_MEASURED
    record = records[name]
    said = [TIERS[record["tier"]].word.lower(), _behaviour(record)["lax"]]
    if not record["bounded"]:
        said.append("no limit on retries")
    call = Span(record["configuration"], address(name))
    return rich(call, f"{cells.remarks(record)}: {'; '.join(said)}")


def _under_another_name(record: Record) -> str:
    other = record["unknown_model"]
    if other is None:
        return cells.NOT_MEASURED
    if not other["trials"]:
        return "raises before any request"
    before, after = _behaviour(record), _behaviour(other)
    return "; ".join(said for key, said in after.items() if said != before[key]) or "no change"


def _behaviour(record: Record) -> Mapping[str, str]:
    def does(what: str, when: str) -> str:
        return f"{what} {when}" if when else f"never {what}"

    retries = cells.retries(record) if record["reprompts"]["trials"] else ""
    return {
        "asks": f"asks by {asks_by(record['mechanism'], record['strict']) or 'other means'}",
        "retries": does("retries", retries if record["bounded"] else "with no limit"),
        "bad data": does("returns bad data", cells.bad_data(record)),
        "nothing": does("returns nothing", cells.nothing(record)),
        "lax": does("lets through what Pydantic does", cells.replies(record, "lenient")),
    }
