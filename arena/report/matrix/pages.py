"""The matrix's own page: one row for each entry, and the method."""

from collections.abc import Iterator
from itertools import groupby

from arena.analysis.matrix import ANSWERS, ARGUMENTS, SCHEMAS
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.model import CALL_CAP, USUAL_DIALECT
from arena.report.document import (
    Block,
    Cell,
    Document,
    Heading,
    Items,
    Paragraph,
    Span,
    Table,
    rich,
)
from arena.report.matrix import cells, controls, headline, verdicts
from arena.report.matrix.cells import code
from arena.report.vocabulary import TIERS
from arena.report.words import provider
from arena.store.matrix import Record, Records

_METHOD = {
    "Bad answers": f"""\
are the cases of {ANSWERS}, over the {provider(USUAL_DIALECT)} API as \
{DEFAULT_MODELS[USUAL_DIALECT]}, or a provider's own SDK's API. Each of some thirty is sent \
once before a valid reply, and again without end, and counts by the worse result. This says which \
replies a call stops, and not how often a real model gives them.""",
    "Bad tool arguments": f"""\
are the cases of {ARGUMENTS}. The tool has types and constraints, and what counts is what \
its body gets. Where the call that a \
framework's docs put first takes no tools, its agent is ranked.""",
    "Bad data": f"""\
is a value that breaks the schema, or that the model never gave, with no exception. What Pydantic \
itself accepts (NaN, duplicate keys, true for a number) moves no tier. A trial is stopped after \
{CALL_CAP} requests, so a higher limit on retries looks like none. A provider enforces a schema \
only when the request asks it to.""",
    "Schema features": f"""\
are the cases of {SCHEMAS}, such as a map or a union. One is kept if it is sent with its meaning \
unchanged, the provider's published rules neither refuse nor ignore it, and a valid answer comes \
back. Totals differ, since a feature that a class cannot hold is left out. Gemini is the \
Developer API, and not Vertex AI.""",
}


def page(records: Records) -> Document:
    here = cells.on_page("", records)
    opening = rich(
        f"{cells.SIMULATED} ",
        code("arena matrix"),
        " writes this page. ",
        Span("The site", "site.md"),
        " has each call's settings, every fault and its evidence. ",
        Span("A picture", "feature-matrix.svg"),
        " shows each bad answer's result, and ",
        Span("the JSON", "feature-matrix.json"),
        " has every figure.",
    )
    providers = ", ".join(map(provider, DEFAULT_DIALECTS))
    legend = rich(
        "Each call has its id, which ",
        code("--entry"),
        " takes. The one in bold is the one that the framework's docs put first. The fractions are "
        f"the output schema features kept on {providers}. A star means that one cause lost over "
        "a third, and a dash that the API was not measured or got no schema.",
    )
    sections: dict[str, Document] = {
        "Every call": [Paragraph(legend), _tiers(), *_by_framework(records)],
        controls.TITLE: controls.comparison(headline.one_a_framework(records), records, here),
        "Valid replies, enforcing providers and other models": headline.further_columns(
            records, here
        ),
        "Method": method(),
    }
    contents = [(rich(Span(title, f"#{cells.anchor(title)}")), "") for title in sections]
    return [
        Heading("Feature matrix", 1),
        Paragraph(opening),
        Items(Cell(""), contents),
        *(block for title, own in sections.items() for block in (Heading(title), *own)),
    ]


def _tiers() -> Items:
    return Items(
        Cell(""), [(_led_by(f"{t.mark} {t.word}.", t.meaning), "") for t in TIERS.values()]
    )


def method() -> Document:
    return [Paragraph(_led_by(term, text)) for term, text in _METHOD.items()]


def _led_by(term: str, text: str) -> str:
    return rich(Span(term, style="strong"), " ", text)


def _by_framework(records: Records) -> Iterator[Block]:
    def product(name: str) -> str:
        return str(records[name]["product"])

    def place(name: str) -> tuple[object, ...]:
        record = records[name]
        own = (not record["recommended"], record["control"], cells.rank(record))
        return product(name).casefold(), *own

    for heading, group in groupby(sorted(records, key=place), product):
        names = list(group)
        first = records[names[0]]
        header = [first["version"] or "call", "answer", "tools", "features kept"]
        yield Heading(heading, 3)
        yield Table(header, [_row(name, records[name]) for name in names])
        if first["caveat"]:
            yield Paragraph(first["caveat"])


def _row(name: str, record: Record) -> list[str]:
    docs = record["recommended"] or ""
    call = Span(record["configuration"], docs, "strong" if docs else "")
    schemas = cells.output_schemas(record)
    return [
        rich(call, cells.remarks(record), "\n", cells.small(name)),
        verdicts.on_answers(record).cell,
        verdicts.on_arguments(record).cell,
        " ".join(map(cells.fraction, schemas)) if any(schemas) else "–",
    ]
