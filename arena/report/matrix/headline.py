"""The README's table and picture: each framework by the call that its own docs put first."""

from collections.abc import Iterator, Mapping

from arena.analysis.matrix import DIALECT, UNKNOWN_MODEL, Record, Records
from arena.analysis.tiers import TIERS
from arena.dialects import DEFAULT_MODELS
from arena.escaping import for_markdown
from arena.model import CALL_CAP
from arena.report.formats.svg import heat_map
from arena.report.matrix import words
from arena.results import HARMS

_HEADER = (
    *("framework", "the call that its docs put first", "bad data", "nothing", "lax"),
    *("valid refused", "retries", "if enforced", f"with `{UNKNOWN_MODEL}`", "safest measured mode"),
)
_MECHANISMS = {
    "prompt": "asks in the prompt",
    "json_object": "asks for JSON with no schema",
    "json_schema": "asks by response format",
    "tool": "asks by tool call",
}
_LEGEND = f"""\
Each figure counts faults, and a fault counts once. **Bad data** is an invalid or invented value, \
and **nothing** is `None` or empty text. Both come with no exception, and **signalled** means that \
a warning, a log record or a field of the result says so. **Lax** is what Pydantic itself lets \
through, such as `NaN`, a repeated key or `true` for an integer. **Valid refused** counts valid \
replies that were turned down. **No limit** means that it was still asking after {CALL_CAP} calls. \
**If enforced** is bad data, nothing and lax together, when the provider honours a request for \
strict mode. **With `{UNKNOWN_MODEL}`** is what changes under a model name that the framework may \
not know. † marks a check or a retry loop that the docs have the caller write."""


def headline(records: Records, page: str) -> str:
    """`page` is the address of the whole matrix."""
    shown = one_a_framework(records)
    rows: list[list[str]] = []
    meanings = []
    for key, tier in TIERS.items():
        if names := [name for name in shown if records[name]["tier"] == key]:
            rows += [[f"**{tier.label}**"], *(_row(name, records, page) for name in names)]
            meanings.append(f"- **{tier.label}.** {tier.meaning}")
    if untyped := list(_without_typed_output(records, page)):
        rows += [["**No typed output**"], *untyped]
    parts = [_caption(shown), words.table(_HEADER, rows), "\n".join(meanings), _LEGEND]
    caveats = (record["caveat"] for record in shown.values() if record["caveat"])
    return "\n\n".join(filter(None, [*parts, *map(for_markdown, caveats)]))


def picture(records: Records) -> str:
    """The headline's entries, fault by fault."""
    cells = {
        record["product"]: {
            (group, fault): state
            for group, own in record["by_fault"].items()
            for fault, state in own.items()
        }
        for record in one_a_framework(records).values()
    }
    columns = list(dict.fromkeys(column for own in cells.values() for column in own))
    rows = {name: [own.get(c, "unsupported") for c in columns] for name, own in cells.items()}
    note = f"{words.SIMULATED} Each cell is one fault, through the call that the docs put first."
    return heat_map("What happens when the answer breaks the schema", note, columns, rows)


def safest(framework: str, records: Records) -> str | None:
    """Its entry with the least harm. Of equals, the one that its docs put first."""

    def harm(name: str) -> tuple[int, list[int], bool]:
        record = records[name]
        counts = [len(record["harms"].get(harm, ())) for harm in HARMS]
        return list(TIERS).index(record["tier"]), counts, not record["recommended"]

    candidates = [
        name
        for name, record in records.items()
        if record["framework"] == framework and record["harms"] is not None
        if not (record["control"] or record["deprecated"])
        if "converter" not in record["left_to_caller"]  # no mode of the framework's
    ]
    return min(candidates, key=harm, default=None)


def one_a_framework(records: Records) -> Records:
    """By tier, and then by name: a tier has no order of merit."""

    def place(name: str) -> tuple[int, str]:
        return list(TIERS).index(records[name]["tier"]), records[name]["product"].casefold()

    recommended = (name for name, record in records.items() if record["recommended"])
    return {name: records[name] for name in sorted(recommended, key=place)}


def _caption(shown: Records) -> str:
    counts = sorted({record["faults"] for record in shown.values() if record["faults"]})
    met = " or ".join(map(str, counts)) or "the"
    return (
        f"{words.SIMULATED} Each call meets {met} kinds of faulty reply over `{DIALECT}` (OpenAI's "
        f"chat completions), under the model name `{DEFAULT_MODELS[DIALECT]}`. Within a tier, the "
        "order is alphabetical."
    )


def _row(name: str, records: Records, page: str) -> list[str]:
    record = records[name]
    call = words.link(for_markdown(record["configuration"]), record["recommended"])
    best = safest(record["framework"], records)
    return [
        _product(name, record, page),
        call + words.dagger(record, "check", "retry_loop"),
        words.bad_data(record),
        words.nothing(record),
        words.faults(record, "lenient"),
        words.faults(record, "false_rejection"),
        words.retries(record),
        words.if_enforced(record),
        _under_another_name(record),
        "the same" if best == name else _mode(best, records, page),
    ]


def _without_typed_output(records: Records, page: str) -> Iterator[list[str]]:
    first: dict[str, str] = {}
    for name, record in records.items():
        if record["no_typed_output"]:
            first.setdefault(record["framework"], name)
    for framework, name in first.items():
        record = records[name]
        call = words.link("none: the docs leave the check to you", record["no_typed_output"])
        figures = [words.NOT_MEASURED] * (len(_HEADER) - 3)
        best = _mode(safest(framework, records), records, page)
        yield [_product(name, record, page), call, *figures, best]


def _product(name: str, record: Record, page: str) -> str:
    release = record["version"].rpartition(" ")[2]
    linked = words.link(for_markdown(record["product"]), f"{page}#{words.anchor(name)}")
    return f"{linked} {for_markdown(release)}".strip()


def _mode(name: str | None, records: Records, page: str) -> str:
    if name is None:
        return words.NOT_MEASURED
    record = records[name]
    call = words.link(for_markdown(record["configuration"]), f"{page}#{words.anchor(name)}")
    said = [TIERS[record["tier"]].label.lower(), f"lax {words.faults(record, 'lenient')}"]
    if not record["bounded"]:
        said.append("no limit on retries")
    return f"{call}{words.dagger(record, 'check', 'retry_loop')}: {'; '.join(said)}"


def _under_another_name(record: Record) -> str:
    other = record["unknown_model"]
    if other is None:
        return words.NOT_MEASURED
    if not other["trials"]:
        return "raises before any request"
    before, after = _behaviour(record), _behaviour(other)
    return "; ".join(said for key, said in after.items() if said != before[key]) or "no change"


def _behaviour(record: Record) -> Mapping[str, str]:
    return {
        "mechanism": _MECHANISMS.get(record["mechanism"], "asks in another way"),
        "strict": "strict" if record["strict"] else "not strict",
        "retries": f"retries: {words.retries(record)}",
        "bad data": f"bad data: {words.bad_data(record)}",
        "nothing": f"nothing: {words.nothing(record)}",
        "lax": f"lax: {words.faults(record, 'lenient')}",
    }
