"""The matrix's own page: every entry, the method, and each row's evidence."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby

from arena.analysis.matrix import ANSWERS, ARGUMENTS, SCHEMAS
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.model import CALL_CAP, USUAL_DIALECT
from arena.report.document import (
    Block,
    Cell,
    CodeBlock,
    Document,
    Folded,
    Heading,
    Items,
    Paragraph,
    Span,
    Table,
    capital,
    rich,
)
from arena.report.kinds.wire import HANDED
from arena.report.matrix import cells
from arena.report.matrix.cells import Address, Columns, code
from arena.report.vocabulary import HARMS, STATES, TIERS
from arena.report.words import FIRST_COLUMN, SLOTS, asks_by, count, provider
from arena.store.matrix import Record, Records

_HERE = cells.on_page("")
_REPLIES = """\
Each call gets some thirty different bad replies, such as a missing field or cut-off JSON, and a \
few that are valid but unusual. The calls with the least harm are first."""
_ASKING = """\
A strict request asks the provider to enforce the schema. The last rows are controls: they only \
ask for JSON in the prompt and promise nothing, so they are not in the tables above."""
_FEATURES = """\
Each schema uses one feature, such as a map or a union. It is kept if it goes out with its meaning \
unchanged, in a form that the provider is not known to refuse, and a valid answer comes back. The \
calls that keep the most are first, and those that send no such schema are left out."""
_CALL_BY_CALL = """\
These are the replies behind each figure, and the command that shows one. Each call runs at its \
framework's default settings, except those that are listed here."""
_METHOD = {
    "Bad replies": f"""\
are the cases of {ANSWERS}, on {USUAL_DIALECT} with the model name \
{DEFAULT_MODELS[USUAL_DIALECT]}, unless a row names another API. Each is \
scripted twice, once before a valid reply and once for ever, and it counts once, by the worse \
result. The counts of trials count both. The figures say which replies a call stops, not how often \
a real model gives them. A case that a call cannot meet is left out, and so is what was lost in \
making a class from the schema.""",
    "Bad data": f"""\
is a value that breaks the schema, or that the model never gave, with no exception. It is flagged \
if a Python warning, a log record or a field of the result says so. What Pydantic itself lets \
through (NaN, a repeated key, true for an integer) is counted apart. A silent failure is any trial \
that ends in one of these, or in no value, with no exception. A call with no limit was still \
asking after {CALL_CAP} requests. Where a check or a loop is your own code, the framework's docs \
leave it to the caller, so it is no credit or blame to the framework.""",
    "An enforcing provider": """\
constrains its reply when the request asks for that. Its column counts bad data, no value and what \
Pydantic lets through, together.""",
    "Bad tool calls": f"""\
are the cases of {ARGUMENTS}. One is stopped if its fault never reaches the tool's body. Arguments \
that are not JSON stop even where nothing is checked.""",
    "Schemas": rich(
        f"""\
are the cases of {SCHEMAS}. Nearly all of them are open objects, as a default Pydantic class is. \
One that changed in making a class or a function from it is left out, and so is one that the call \
describes in words alone, so a small total says little. "Kept, no answer" means that the schema \
went out whole, but the trial's valid answer never reached the caller. Where one cause costs a \
cell over a third of its schemas, the cell names it: read those as one finding. Gemini is the \
Gemini Developer API, and not Vertex AI. """,
        Span("The JSON beside this page", "feature-matrix.json"),
        " names each schema that was not kept.",
    ),
}


def page(records: Records, titles: Mapping[str, str]) -> Document:
    """The whole page. `titles` says in words what each fault is."""
    best_first = sorted(records, key=lambda n: (records[n]["control"], cells.rank(records[n])))
    ranked = {name: records[name] for name in best_first}
    sections: dict[str, Document] = {
        "What each call does with a bad reply": [
            Paragraph(_REPLIES),
            *by_tier(ranked, _HERE),
            Folded("the same run, counted in trials", [cells.table(ranked, _TRIAL_COLUMNS, _HERE)]),
        ],
        "How each call asks, and what its tools receive": [
            Paragraph(_ASKING),
            cells.table(ranked, _ASKING_COLUMNS, _HERE),
        ],
        "Which schemas reach the provider": [Paragraph(_FEATURES), *_features(records)],
        "Call by call": [Paragraph(_CALL_BY_CALL), *_evidence(records, titles)],
        "Method": [Paragraph(_led_by(term, text)) for term, text in _METHOD.items()],
    }
    writer = (code("arena matrix"), " writes this page from a run; do not edit it.")
    return [
        Heading("Feature matrix", 1),
        Paragraph(rich(f"{cells.SIMULATED} ", *writer)),
        Items(Cell(""), [(rich(Span(title, _HERE(title))), "") for title in sections]),
        Paragraph(rich("Under each call is its id, which ", code("--entry"), " takes.")),
        *(block for title, own in sections.items() for block in (Heading(title), *own)),
    ]


def by_tier(records: Records, address: Address) -> Iterator[Block]:
    """A table for each tier, of what its calls do with a bad reply."""
    columns = {**cells.HARM_COLUMNS, "retries": _retries, **cells.MORE_HARM_COLUMNS}
    for key, tier in TIERS.items():
        if own := {n: r for n, r in records.items() if r["tier"] == key and not r["control"]}:
            yield from (Heading(tier.word, 3), Paragraph(tier.meaning))
            yield cells.table(own, columns, address)


def _features(records: Records) -> Iterator[Block]:
    for slot, title in SLOTS.items():
        sent = {
            name: [record["schema_features"][dialect][slot] for dialect in DEFAULT_DIALECTS]
            for name, record in records.items()
        }
        kept = {name: [cell["kept"] for cell in own if cell] for name, own in sent.items()}
        means = {name: sum(own) / len(own) for name, own in kept.items() if own}
        rows = [
            [cells.who(name, records[name], _HERE), *map(cells.kept, sent[name])]
            for name in sorted(means, key=lambda name: -means[name])
        ]
        header = [FIRST_COLUMN, *(f"kept on {provider(d)}" for d in DEFAULT_DIALECTS)]
        yield from (Heading(title, 3), Table(header, rows))


def _evidence(records: Records, titles: Mapping[str, str]) -> Iterator[Block]:
    def product(name: str) -> str:
        return f"{records[name]['product']} {records[name]['release']}".strip()

    for heading, names in groupby(sorted(records, key=lambda n: product(n).casefold()), product):
        yield Heading(heading, 3)
        for name in names:
            entry, case = shlex.quote(name), next(iter(records[name]["failures"]), "valid")
            commands = f"arena run {ANSWERS} --entry {entry} --out R\narena show R {entry} {case}"
            yield Heading(name, 4)
            yield Items(Cell(""), [(line, "") for line in _facts(records[name], titles) if line])
            yield CodeBlock(commands, "console")


def _facts(record: Record, titles: Mapping[str, str]) -> Iterator[str]:
    version = f", with {record['version']}" if record["version"] else ""
    yield record["configuration"] + version + cells.remarks(record)
    yield record["caveat"]
    if link := record["recommended"]:
        yield rich("The framework's ", Span("docs", link), " put this call first.")
    if link := record["no_typed_output"]:
        yield rich("Its ", Span("docs", link), " offer no typed output.")
    if record["deprecated"]:
        yield f"Deprecated. {record['deprecated']}"
    yield from settings_and_harms(record, titles)
    yield from _unanswered(record)
    for gate, why in record["exceptions"].items():
        yield f"Cannot pass the gate {gate}: {why}"
    for note in record["notes"]:
        yield rich(Span("Intended", note["link"]), f": {note['text']}")


def settings_and_harms(record: Record, titles: Mapping[str, str]) -> Iterator[str]:
    """A line for each setting of a call that is no default, and for each harm with its faults."""
    for setting, why in record["settings"].items():
        yield f"Sets {setting}. {why}"
    yield f"It met {count(record['faults'], 'bad reply', 'bad replies')}."
    for harm, faults in record["harms"].items():
        said = "; ".join(f"{titles[each]} ({each})" if each in titles else each for each in faults)
        yield _led_by(f"{capital(HARMS[harm].word)}.", f"{said}.")


def _unanswered(record: Record) -> Iterator[str]:
    hosts = {name: own["schema_features"] for name, own in record.get("hosts", {}).items()}
    for dialect, slots in (record["schema_features"] | hosts).items():
        for slot, cell in slots.items():
            if cell and (names := cell.get("unanswered")):
                where = f"{SLOTS[slot]} on {provider(dialect)}: {', '.join(names)}."
                yield _led_by(f"{capital(STATES['unanswered'].word)}.", where)


def _led_by(term: str, text: str) -> str:
    return rich(Span(term, style="strong"), " ", text)


def _retries(record: Record) -> str:
    return ", ".join(filter(None, (cells.retries(record), cells.replies(record, "unbounded"))))


def _share_of_bad_replies(record: Record, way: str) -> str:
    faulty = record["validated"] + record["repaired"] + record["passed_through"]
    return cells.share(record[way], faulty)


def _mechanism(record: Record) -> str:
    way = asks_by(record["mechanism"], record["strict"]) or cells.NOT_MEASURED
    others = " or ".join(asks_by(name, False) for name in record["other_mechanisms"])
    return f"{way} (in some cases, {others})" if others else way


def _feedback(record: Record) -> str:
    trials, told = record["reprompts"]["trials"], record["reprompts"]["with_feedback"]
    if not trials:
        return "never retries"
    return {0: "no", trials: "yes"}.get(told, f"in {told} of {trials} trials")


def _arguments(record: Record) -> str:
    if record["tool_arguments"].get("stops_valid"):
        return f"{cells.NOT_MEASURED}: it stops the valid call too"
    said = cells.share(record["tool_arguments"]["checked"], record["tool_arguments"]["of"])
    is_the_callers = record["tool_arguments"]["of"] and "tool_loop" in record["left_to_caller"]
    return f"{said} (the tool loop is your own code)" if is_the_callers else said


_ASKING_COLUMNS: Columns = {
    "asks by": _mechanism,
    "on a retry, tells the model what was wrong": _feedback,
    "a tool is defined as": lambda r: HANDED.get(r["tools_given_as"], "it takes no tools"),
    "bad tool calls that it stops": _arguments,
}
_TRIAL_COLUMNS: Columns = {
    "trials that fail with no exception": lambda r: cells.share(r["silent_failures"], r["trials"]),
    "bad replies that it raises on or asks again for": lambda r: _share_of_bad_replies(
        r, "validated"
    ),
    "bad replies that it changes, rightly or not": lambda r: _share_of_bad_replies(r, "repaired"),
    "trials in which it retries": lambda r: cells.share(r["reprompts"]["trials"], r["trials"]),
}
