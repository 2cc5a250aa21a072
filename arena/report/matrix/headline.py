"""The README's table: each framework by the call that its own docs put first."""

from collections.abc import Iterator, Mapping

from arena.analysis.matrix import DIALECT, UNKNOWN_MODEL, Record, Records
from arena.dialects import DEFAULT_MODELS
from arena.escaping import for_markdown
from arena.model import CALL_CAP
from arena.report.formats.markdown import details
from arena.report.matrix import words
from arena.report.vocabulary import TIERS
from arena.report.words import asks_by, provider

_FIRST = "framework, and the call that its docs put first"
_MORE = "More columns: valid replies, enforcing providers, other model names and the safest call"
_METHOD = f"""\
Bad data is a value that breaks the schema, or that the model never gave. It is flagged if a \
Python warning, a log record or a field of the result says so, with no exception. A call with no \
limit was still asking after {CALL_CAP} requests. A provider enforces a schema only when the \
request asks it to."""


def headline(records: Records, page: str) -> str:
    """`page` is the address of the whole matrix."""
    shown = one_a_framework(records)
    rows: list[list[str]] = []
    meanings = []
    for key, tier in TIERS.items():
        if names := [name for name in shown if records[name]["tier"] == key]:
            rows += [[f"**{tier.word}**"], *(_row(name, records[name], page) for name in names)]
            meanings.append(f"- **{tier.word}.** {tier.meaning}")
    untyped = _without_typed_output(records)
    more = [_more(shown, untyped, records, page), "\n".join(meanings), _METHOD]
    parts = [
        _caption(shown),
        words.table([_FIRST, *words.HARM_COLUMNS], rows),
        *(_no_row(name, records[name], page) for name in untyped),
        details(_MORE, "\n\n".join(filter(None, more))),
        *(for_markdown(record["caveat"]) for record in shown.values() if record["caveat"]),
    ]
    return "\n\n".join(parts)


def safest(framework: str, records: Records) -> str | None:
    """Its entry with the least harm. Of equals, the one that its docs put first."""
    candidates = [
        name
        for name, record in records.items()
        if record["framework"] == framework
        if not (record["control"] or record["deprecated"])
        if "converter" not in record["left_to_caller"]  # no mode of the framework's
    ]

    def harm(name: str) -> tuple[tuple[int, ...], bool]:
        return words.rank(records[name]), not records[name]["recommended"]

    return min(candidates, key=harm, default=None)


def one_a_framework(records: Records) -> Records:
    """By tier, and then by name: a few faults more or fewer are no reason to choose."""

    def place(name: str) -> tuple[int, str]:
        return list(TIERS).index(records[name]["tier"]), records[name]["product"].casefold()

    recommended = (name for name, record in records.items() if record["recommended"])
    return {name: records[name] for name in sorted(recommended, key=place)}


def _caption(shown: Records) -> str:
    counts = sorted({record["faults"] for record in shown.values() if record["faults"]})
    met = " or ".join(map(str, counts)) or "some"
    return (
        f"{words.SIMULATED} Each call gets {met} different bad replies, such as a missing field or "
        f"cut-off JSON, over the {provider(DIALECT)} API as `{DEFAULT_MODELS[DIALECT]}`. "
        "The safest group is first, and each group is in alphabetical order."
    )


def _row(name: str, record: Record, page: str) -> list[str]:
    call = words.link(for_markdown(record["configuration"]), record["recommended"])
    product = f"{_product(name, record, page)} {words.release(record)}".strip()
    first = f"{product}<br><sub>{call}{words.remarks(record)}</sub>"
    return [first, *(cell(record) for cell in words.HARM_COLUMNS.values())]


def _without_typed_output(records: Records) -> list[str]:
    first: dict[str, str] = {}
    for name, record in records.items():
        if record["no_typed_output"]:
            first.setdefault(record["framework"], name)
    return list(first.values())


def _no_row(name: str, record: Record, page: str) -> str:
    docs = words.link("its docs", record["no_typed_output"])
    product = f"{_product(name, record, page)} {words.release(record)}".strip()
    return f"{product} has no typed output: {docs} leave the check to you."


def _more(shown: Records, untyped: list[str], records: Records, page: str) -> str:
    def rows() -> Iterator[list[str]]:
        for name in (*shown, *untyped):
            record, best = records[name], safest(records[name]["framework"], records)
            cells = [cell(record) for cell in words.MORE_HARM_COLUMNS.values()]
            cells.append(_under_another_name(record))
            yield [
                _product(name, record, page),
                *(cells if name in shown else [words.NOT_APPLICABLE] * len(cells)),
                "the one that its docs put first" if best == name else _mode(best, records, page),
            ]

    renamed = f"with a model name that it may not know (`{UNKNOWN_MODEL}`)"
    header = ["framework", *words.MORE_HARM_COLUMNS, renamed, "its safest measured call"]
    return words.table(header, rows())


def _product(name: str, record: Record, page: str) -> str:
    return words.link(for_markdown(record["product"]), f"{page}#{words.anchor(name)}")


def _mode(name: str | None, records: Records, page: str) -> str:
    if name is None:
        return words.NOT_MEASURED
    record = records[name]
    call = words.link(for_markdown(record["configuration"]), f"{page}#{words.anchor(name)}")
    said = [TIERS[record["tier"]].word.lower(), _behaviour(record)["lax"]]
    if not record["bounded"]:
        said.append("no limit on retries")
    return f"{call}{words.remarks(record)}: {'; '.join(said)}"


def _under_another_name(record: Record) -> str:
    other = record["unknown_model"]
    if other is None:
        return words.NOT_MEASURED
    if not other["trials"]:
        return "raises before any request"
    before, after = _behaviour(record), _behaviour(other)
    return "; ".join(said for key, said in after.items() if said != before[key]) or "no change"


def _behaviour(record: Record) -> Mapping[str, str]:
    def does(what: str, when: str) -> str:
        return f"never {what}" if when == words.NO else f"{what} {when}"

    retries = words.retries(record)
    said = {"never": "never retries", "no limit": "retries with no limit"}
    return {
        "asks": f"asks by {asks_by(record['mechanism'], record['strict']) or 'other means'}",
        "retries": said.get(retries, f"retries {retries}"),
        "bad data": does("returns bad data", words.bad_data(record)),
        "nothing": does("returns nothing", words.nothing(record)),
        "lax": does("lets through what Pydantic does", words.replies(record, "lenient")),
    }
