"""The ranking of the README and the site: each framework by the call that its docs put first."""

from collections import Counter
from collections.abc import Mapping

from arena.analysis.matrix import UNKNOWN_MODEL
from arena.analysis.tiers import BEST_FIRST
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.model import USUAL_DIALECT
from arena.report.document import Document, Paragraph, Span, Table, rich
from arena.report.matrix import cells, controls, verdicts
from arena.report.matrix.cells import Address, code
from arena.report.matrix.faults import joined, listed
from arena.report.matrix.verdicts import Standing
from arena.report.vocabulary import NO_TYPED_OUTPUT, TIERS
from arena.report.words import asks_by, provider
from arena.store.matrix import Record, Records

_HOW = (
    "Each uses the call that its docs put first, or for tools its agent, on "
    f"{provider(USUAL_DIALECT)} where it can."
)


def headline(records: Records, address: Address) -> Document:
    """The README's table and its legend."""
    shown = _leads(records)
    rows = [
        [
            cells.product(name, records[name], address),
            *(verdict.cell for verdict in both_verdicts(name, records)),
            *map(cells.fraction, cells.output_schemas(records[name])),
        ]
        for name in shown
    ]
    header = ["framework", verdicts.ANSWER, verdicts.ARGUMENTS, *map(provider, DEFAULT_DIALECTS)]
    marks = " ".join(f"{t.mark} {t.word}." for key, t in TIERS.items() if key != "unranked")
    starred = "; * many lost to one cause" if any("*" in "".join(r[3:]) for r in rows) else ""
    kept = f" Fractions are the output schema features kept on each API (– not measured{starred})."
    return [
        Paragraph(f"{cells.SIMULATED} {_HOW}"),
        Table(header, rows),
        Paragraph(rich(marks, " ", _accepted_by_most(records), kept)),
        Paragraph(controls.in_a_sentence(one_a_framework(records), records)),
        *(Paragraph(records[name]["caveat"]) for name in shown if records[name]["caveat"]),
    ]


def both_verdicts(lead: str, records: Records) -> tuple[Standing, Standing]:
    """A framework's verdicts on the final answer, and on a tool's arguments."""
    record = records[lead]
    untyped = Standing(None, NO_TYPED_OUTPUT.word.lower())
    return (
        untyped if record["no_typed_output"] else verdicts.on_answers(record),
        verdicts.on_arguments(records[verdicts.tool_entry(lead, records)]),
    )


def _leads(records: Records) -> list[str]:
    """The entry that stands for each framework. Those with no typed output are last."""
    untyped = sorted({r["framework"] for r in records.values() if r["no_typed_output"]})
    return [*one_a_framework(records), *filter(None, (safest(f, records) for f in untyped))]


def one_a_framework(records: Records) -> Records:
    """The recommended entries, by the worse of their two tiers, by the answer's, and by name."""

    def place(name: str) -> tuple[int, int, str]:
        answer, tools = (verdict.tier for verdict in both_verdicts(name, records))
        own = BEST_FIRST.index(answer or "unranked")
        of_tools = 0 if tools is None or tools == "unranked" else BEST_FIRST.index(tools)
        return max(own, of_tools), own, records[name]["product"].casefold()

    recommended = (name for name, record in records.items() if record["recommended"])
    return {name: records[name] for name in sorted(recommended, key=place)}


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


def _accepted_by_most(records: Records) -> str:
    """A sentence on the faults that move no tier, or "" if most calls accept none."""
    shown = one_a_framework(records).values()
    counts = Counter(fault for record in shown for fault in record["harms"].get("lenient", ()))
    common = listed([fault for fault, number in counts.items() if number > len(shown) / 2])
    return common and rich("Not counted: most accept ", common, ", as Pydantic does.")


def further_columns(records: Records, address: Address) -> Document:
    """What the ranking has no room for."""
    rows = [
        [
            rich(Span(record["product"], address(name))),
            cells.faults(record, "false_rejection") or "no",
            cells.if_enforced(record),
            _under_another_name(record),
            _safer_call(name, records),
        ]
        for name, record in one_a_framework(records).items()
    ]
    header = [
        "framework",
        "rejects a valid reply",
        "still goes wrong if the provider enforces schemas",
        rich("as ", code(UNKNOWN_MODEL), " in place of ", code(DEFAULT_MODELS[USUAL_DIALECT])),
        "a call with safer answers",
    ]
    return [Table(header, rows)]


def _safer_call(lead: str, records: Records) -> str:
    best = safest(records[lead]["framework"], records)
    return "none" if best is None or best == lead else records[best]["configuration"]


def _under_another_name(record: Record) -> str:
    other = record["unknown_model"]
    if other is None:
        return cells.NOT_MEASURED
    if not other["trials"]:
        return "raises before any request"
    before, after = _behaviour(record), _behaviour(other)
    return joined([said for key, said in after.items() if said != before[key]], "; ") or "same"


def _behaviour(record: Record) -> Mapping[str, str]:
    def does(what: str, when: str) -> str:
        return rich(f"{what} ", when) if when else f"never {what}"

    retries = cells.retries(record)
    return {
        "asks": f"asks by {asks_by(record['mechanism'], record['strict']) or 'other means'}",
        "retries": does("retries", "" if retries == "never" else retries),
        "bad data": does("returns bad data", cells.bad_data(record)),
        "nothing": does("returns nothing", cells.nothing(record)),
        "lax": does("accepts", cells.faults(record, "lenient")),
    }
