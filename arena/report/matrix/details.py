"""All that the matrix knows of one call, as names and values. The site shows it."""

import shlex
from collections.abc import Iterator, Mapping

from arena.analysis.matrix import ANSWERS, ARGUMENTS
from arena.dialects import DEFAULT_DIALECTS
from arena.report.document import CodeBlock, Document, Table, capital
from arena.report.kinds.wire import HANDED
from arena.report.matrix import cells
from arena.report.vocabulary import HARMS
from arena.report.words import SLOTS, asks_by, count, provider
from arena.store.matrix import Record

Titles = Mapping[str, Mapping[str, str]]  # by the arena, and then by the fault
_Facts = Iterator[tuple[str, str | None]]


def details(name: str, record: Record, titles: Titles) -> Document:
    facts = (
        *_declared(record),
        *_answers(record, titles[ANSWERS]),
        *_arguments(record, titles[ARGUMENTS]),
        *_schemas(record),
    )
    entry, case = shlex.quote(name), next(iter(record["failures"]), "valid")
    commands = f"arena run {ANSWERS} --entry {entry} --out R\narena show R {entry} {case}"
    return [
        Table(("fact", ""), [(what, said) for what, said in facts if said]),
        CodeBlock(commands, "console"),
    ]


def _declared(record: Record) -> _Facts:
    yield "Version", f"{record['version']} {record['caveat'] or ''}".strip()
    yield "Its docs", record["recommended"] or record["no_typed_output"]
    yield "Deprecated", record["deprecated"]
    for setting, why in record["settings"].items():
        yield "arena's adapter sets", f"{setting}. {why}"
    for gate, why in record["exceptions"].items():
        yield "Cannot pass a gate", f"{gate}: {why}"
    for note in record["notes"]:
        yield "Intended", f"{note['text']} {note['link']}"


def _answers(record: Record, titles: Mapping[str, str]) -> _Facts:
    way = asks_by(record["mechanism"], record["strict"]) or cells.NOT_MEASURED
    others = " or ".join(asks_by(name, False) for name in record["other_mechanisms"])
    yield "Asks by", f"{way} (in some cases, {others})" if others else way
    calls, tokens = count(record["cost"]["calls"], "model call"), record["cost"]["tokens"]
    yield "A valid answer takes", f"{calls}, and about {tokens} tokens sent"
    yield "Bad answers", "\n".join([f"It met {record['faults']}.", *_harms(record, titles)])
    yield "Still goes wrong if enforced", cells.if_enforced(record)
    asked, trials = record["reprompts"], record["trials"]
    told = f", in {asked['trials']} trials, and says what was wrong in {asked['with_feedback']}"
    yield "Retries", cells.retries(record) + (told if asked["trials"] else "")
    faulty = record["validated"] + record["repaired"] + record["passed_through"]
    yield (
        "In trials",
        f"{record['silent_failures']} of {trials} fail with no exception. Of {faulty} with a bad "
        f"reply, it raises or retries in {record['validated']}, and changes the reply, rightly or "
        f"not, in {record['repaired']}.",
    )


def _arguments(record: Record, titles: Mapping[str, str]) -> _Facts:
    tools = record["tool_arguments"]
    yield "A tool is defined as", HANDED.get(record["tools_given_as"], "it takes no tools")
    if tools.get("stops_valid"):
        yield "Bad tool calls", "Not measured: it rejects the valid call too."
    elif tools["of"]:
        stopped = f"The tool never gets the fault in {tools['checked']} of {tools['of']} trials."
        loop = (
            ["The tool loop is your own code."] if "tool_loop" in record["left_to_caller"] else []
        )
        yield "Bad tool calls", "\n".join([stopped, *loop, *_harms(tools, titles)])


def _harms(scores: Record, titles: Mapping[str, str]) -> Iterator[str]:
    for harm, faults in scores["harms"].items():
        said = "; ".join(titles.get(fault, fault) for fault in faults)
        yield f"{capital(HARMS[harm].word)}: {said}."


def _schemas(record: Record) -> _Facts:
    hosts = {name: own["schema_features"] for name, own in record.get("hosts", {}).items()}
    features = {name: record["schema_features"][name] for name in DEFAULT_DIALECTS} | hosts
    for slot, title in SLOTS.items():
        lines = [
            f"{provider(dialect)}: {_kept(slots[slot])}"
            for dialect, slots in features.items()
            if slots[slot]
        ]
        yield title, "\n".join(lines)


def _kept(cell: Record) -> str:
    share, *remarks = cells.kept(cell).split("\n")
    if names := cell.get("unanswered"):
        remarks[0] += f" ({', '.join(names)})"
    return "; ".join([f"{share} features kept", *remarks])
