"""The matrix's own page: every entry, the method, and each row's evidence."""

import shlex
from collections.abc import Iterator, Mapping
from itertools import groupby

from arena.analysis.matrix import ANSWERS, ARGUMENTS, DIALECT, SCHEMAS, Record, Records
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.escaping import for_markdown
from arena.model import CALL_CAP
from arena.report.document import capital
from arena.report.formats.markdown import details
from arena.report.kinds.wire import HANDED
from arena.report.matrix import words
from arena.report.matrix.words import Columns
from arena.report.vocabulary import HARMS, TIERS
from arena.report.words import SLOTS, asks_by, count, provider

_OPENING = f"""\
{words.SIMULATED} `arena matrix` writes this page from a run; do not edit it.

- [What each call does with a bad reply](#what-each-call-does-with-a-bad-reply)
- [How each call asks, and what its tools receive](#how-each-call-asks-and-what-its-tools-receive)
- [Which schemas reach the provider](#which-schemas-reach-the-provider)
- [Call by call](#call-by-call): the replies behind each figure, and the command that shows one
- [Method](#method)

Under each call is its id, which `--entry` takes."""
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
_METHOD = f"""\
**Bad replies** are the cases of `{ANSWERS}`, on `{DIALECT}` with the model name \
`{DEFAULT_MODELS[DIALECT]}`. Each is scripted twice, once before a valid reply and once for \
ever, and it counts once, by the worse result. The counts of trials count both. The figures \
say which replies a call stops, not how often a real model gives them. A case that a call cannot \
meet is left out, and so is what was lost in making a class from the schema.

**Bad data** is a value that breaks the schema, or that the model never gave, with no exception. \
It is flagged if a Python warning, a log record or a field of the result says so. What Pydantic \
itself lets through (`NaN`, a repeated key, `true` for an integer) is counted apart. A silent \
failure is any trial that ends in one of these, or in no value, with no exception. A call with no \
limit was still asking after {CALL_CAP} requests. Where a check or a loop is your own code, the \
framework's docs leave it to the caller, so it is no credit or blame to the framework.

**An enforcing provider** constrains its reply when the request asks for that. Its column counts \
bad data, no value and what Pydantic lets through, together.

**Bad tool calls** are the cases of `{ARGUMENTS}`. One is stopped if its fault never reaches the \
tool's body. Arguments that are not JSON stop even where nothing is checked.

**Schemas** are the cases of `{SCHEMAS}`. Nearly all of them are open objects, as a default \
Pydantic class is. One that changed in making a class or a function from it is left out, and so is \
one that the call describes in words alone, so a small total says little. "Kept, no answer" means \
that the schema went out whole, but the trial's valid answer never reached the caller. Where one \
cause costs a cell over a third of its schemas, the cell names it: read those as one finding. \
Gemini is the Gemini Developer API, and not Vertex AI. \
[The JSON beside this page](feature-matrix.json) names each schema that was not kept."""


def page(records: Records, titles: Mapping[str, str]) -> str:
    """`titles` says in words what each fault is."""
    best_first = sorted(records, key=lambda n: (records[n]["control"], words.rank(records[n])))
    ranked = {name: records[name] for name in best_first}
    parts = [
        *("# Feature matrix", _OPENING),
        *("## What each call does with a bad reply", _REPLIES, *_tiers(ranked)),
        details("The same run, counted in trials", _table(ranked, _TRIAL_COLUMNS)),
        "## How each call asks, and what its tools receive",
        *(_ASKING, _table(ranked, _ASKING_COLUMNS)),
        *("## Which schemas reach the provider", _FEATURES, *_features(records)),
        "## Call by call",
        "Each call runs at its framework's default settings, except those that are listed here.",
        *_evidence(records, titles),
        *("## Method", _METHOD),
    ]
    return "\n\n".join(parts) + "\n"


def _tiers(records: Records) -> Iterator[str]:
    columns = {**words.HARM_COLUMNS, "retries": _retries, **words.MORE_HARM_COLUMNS}
    for key, tier in TIERS.items():
        if own := {n: r for n, r in records.items() if r["tier"] == key and not r["control"]}:
            yield from (f"### {tier.word}", tier.meaning, _table(own, columns))


def _features(records: Records) -> Iterator[str]:
    for slot, title in SLOTS.items():
        cells = {
            name: [record["schema_features"][dialect][slot] for dialect in DEFAULT_DIALECTS]
            for name, record in records.items()
        }
        kept = {name: [cell["kept"] for cell in own if cell] for name, own in cells.items()}
        means = {name: sum(own) / len(own) for name, own in kept.items() if own}
        rows = (
            [words.who(name, records[name]), *map(words.kept, cells[name])]
            for name in sorted(means, key=lambda name: -means[name])
        )
        header = ["framework and call", *(f"kept on {provider(d)}" for d in DEFAULT_DIALECTS)]
        yield from (f"### {title}", words.table(header, rows))


def _table(records: Records, columns: Columns) -> str:
    rows = (
        [words.who(name, record), *(cell(record) for cell in columns.values())]
        for name, record in records.items()
    )
    return words.table(["framework and call", *columns], rows)


def _evidence(records: Records, titles: Mapping[str, str]) -> Iterator[str]:
    def product(name: str) -> str:
        return f"{for_markdown(records[name]['product'])} {words.release(records[name])}".strip()

    for heading, names in groupby(sorted(records, key=lambda n: product(n).casefold()), product):
        yield f"### {heading}"
        for name in names:
            entry, case = shlex.quote(name), next(iter(records[name]["failures"]), "valid")
            commands = f"arena run {ANSWERS} --entry {entry} --out R\narena show R {entry} {case}"
            yield f"#### {for_markdown(name)}"
            yield "\n".join(f"- {line}" for line in _facts(records[name], titles) if line)
            yield f"```console\n{commands}\n```"


def _facts(record: Record, titles: Mapping[str, str]) -> Iterator[str]:
    version = f", with {record['version']}" if record["version"] else ""
    yield for_markdown(record["configuration"] + version) + words.remarks(record)
    if record["caveat"]:
        yield for_markdown(record["caveat"])
    if record["recommended"]:
        yield f"The framework's {words.link('docs', record['recommended'])} put this call first."
    if record["no_typed_output"]:
        yield f"Its {words.link('docs', record['no_typed_output'])} offer no typed output."
    if record["deprecated"]:
        yield f"Deprecated. {for_markdown(record['deprecated'])}"
    for setting, why in record["settings"].items():
        yield f"Sets {for_markdown(setting)}. {for_markdown(why)}"
    yield f"It met {count(record['faults'], 'bad reply', 'bad replies')}."
    for harm, faults in record["harms"].items():
        said = "; ".join(_fault(fault, titles) for fault in faults)
        yield f"**{capital(HARMS[harm].word)}.** {said}."
    yield from _unanswered(record)
    for gate, why in record["exceptions"].items():
        yield f"Cannot pass the gate {for_markdown(gate)}: {for_markdown(why)}"
    for note in record["notes"]:
        yield f"{words.link('Intended', note['link'])}: {for_markdown(note['text'])}"


def _fault(fault: str, titles: Mapping[str, str]) -> str:
    return for_markdown(f"{titles[fault]} ({fault})" if fault in titles else fault)


def _unanswered(record: Record) -> Iterator[str]:
    hosts = {name: own["schema_features"] for name, own in record.get("hosts", {}).items()}
    for dialect, slots in (record["schema_features"] | hosts).items():
        for slot, cell in slots.items():
            if cell and (names := cell.get("unanswered")):
                where = f"{SLOTS[slot]} on {provider(dialect)}"
                yield f"**Kept, no answer.** {where}: {for_markdown(', '.join(names))}."


def _retries(record: Record) -> str:
    endless = words.replies(record, "unbounded")
    said = words.retries(record)
    return said if endless in (words.NO, words.NOT_MEASURED) else f"{said}, {endless}"


def _of_faulty(record: Record, way: str) -> str:
    faulty = record["validated"] + record["repaired"] + record["passed_through"]
    return words.share(record[way], faulty)


def _mechanism(record: Record) -> str:
    way = asks_by(record["mechanism"], record["strict"]) or words.NOT_MEASURED
    others = " or ".join(asks_by(name, False) for name in record["other_mechanisms"])
    return f"{way} (in some cases, {others})" if others else way


def _feedback(record: Record) -> str:
    trials, told = record["reprompts"]["trials"], record["reprompts"]["with_feedback"]
    if not trials:
        return "never retries"
    return {0: "no", trials: "yes"}.get(told, f"in {told} of {trials} trials")


def _arguments(record: Record) -> str:
    said = words.share(record["tool_arguments"]["checked"], record["tool_arguments"]["of"])
    is_the_callers = record["tool_arguments"]["of"] and "tool_loop" in record["left_to_caller"]
    return f"{said} (the tool loop is your own code)" if is_the_callers else said


_ASKING_COLUMNS: Columns = {
    "asks by": _mechanism,
    "on a retry, tells the model what was wrong": _feedback,
    "a tool is defined as": lambda r: HANDED.get(r["tools_given_as"], "it takes no tools"),
    "bad tool calls that it stops": _arguments,
}
_TRIAL_COLUMNS: Columns = {
    "trials that fail with no exception": lambda r: words.share(r["silent_failures"], r["trials"]),
    "bad replies that it raises on or asks again for": lambda r: _of_faulty(r, "validated"),
    "bad replies that it changes, rightly or not": lambda r: _of_faulty(r, "repaired"),
    "trials in which it retries": lambda r: words.share(r["reprompts"]["trials"], r["trials"]),
}
