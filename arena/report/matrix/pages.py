"""The matrix's own page: every entry, the method, and each row's evidence."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter

from arena.analysis.matrix import ANSWERS, DIALECT, Record, Records
from arena.analysis.tiers import HARM_WORDS, TIERS
from arena.dialects import DEFAULT_DIALECTS, DEFAULT_MODELS
from arena.escaping import for_markdown
from arena.model import CALL_CAP
from arena.report.matrix import words

Columns = Mapping[str, Callable[[Record], str]]

_HARM_METHOD = f"""\
The figures count faults of `{ANSWERS}`, on `{DIALECT}` with the model name \
`{DEFAULT_MODELS[DIALECT]}`. A fault is scripted twice, once before a valid reply and once on \
every reply, and it counts once, by the worse result. The figures say which faults an entry stops, \
not how often a real model makes them. A case that an entry cannot express is left out, and so is \
what was lost in making a class from the schema. Within a tier, the order says nothing.

| column | meaning |
| --- | --- |
| faults | How many of the faults reached the entry. |
| bad data | The caller got an invalid or invented value, and no exception. |
| nothing | The caller got `None` or empty text, and no exception. |
| signalled | A warning, a log record or a field of the result said that something was wrong. |
| no limit | It was still asking after {CALL_CAP} calls, in a loop of the framework's own. |
| valid refused | Valid replies that it raised on or asked again for. |
| lax | Let through as Pydantic itself does: `NaN`, a repeated key, `true` for an integer. |
| if enforced | Bad data, nothing and lax together, from a provider that constrains its reply \
when the request asks. |
| † | The adapter wrote the check, the retry loop or the schema's conversion, since the framework \
leaves it to the caller. That piece is no credit or blame to the framework. |"""
_TRIAL_METHOD = """\
These figures count the same run's trials, so most faults count twice.

| column | meaning |
| --- | --- |
| silent failures | No exception, yet the value is missing, invalid or invented, signalled or not. |
| mechanism | How the schema travelled. In brackets, another that some cases met, as with tools. |
| strict | Constrained decoding was asked for. |
| validates | Faulty replies that it raised on or asked again for, with nothing bad returned. |
| repairs | Faulty replies that it changed. A wrong repair is also a silent failure. |
| re-prompts | In how many trials; the most extra calls in one; whether it said what was wrong. |
| tool arguments | Bad calls in `tool_arguments` whose fault never reached the tool's body, and \
how the tool was defined. Arguments that are not JSON stop even where nothing is checked. † marks \
a tool loop that the adapter wrote. |"""
_FEATURES = """\
Schemas of `wire_fidelity` that went out with their meaning unchanged, in a form that the \
provider is not known to refuse: as an output schema, then as a tool's input. Nearly all of them \
are open objects, as a default Pydantic class is. A schema that changed in making a class or a \
function from it is left out, and so is one that the entry describes in words alone, so a small \
total says little. A dash: the entry sends no such schema on that dialect. `gemini` is the Gemini \
Developer API, and not Vertex AI. The JSON beside this page names each schema that changed."""
_ONE_CAUSE = "‡ One cause costs the cell over a third of its schemas. Read those as one finding:"


def page(records: Records) -> str:
    typed = {name: record for name, record in records.items() if not record["control"]}
    controls = {name: record for name, record in records.items() if record["control"]}
    features: Columns = {
        "tools given as": itemgetter("tools_given_as"),
        **{d: _kept_on(d) for d in DEFAULT_DIALECTS},
    }
    parts = [
        "# Feature matrix",
        f"{words.SIMULATED} `arena matrix` writes this page from a run; do not edit it.",
        *("## Typed entries", _HARM_METHOD, *_tiers(typed)),
        *("## How each entry asks", _table(typed, _TRIAL_COLUMNS), _TRIAL_METHOD),
        *(
            "## Controls",
            "These ask in the prompt alone and promise nothing, so they have no tier.",
        ),
        _table(controls, _TRIAL_COLUMNS),
        *("## Schema features kept", _FEATURES, _table(records, features)),
        *_causes(records),
        "## Evidence",
        "Each entry runs at its framework's default settings, except those that are listed here.",
        *(part for name, record in records.items() for part in _evidence(name, record)),
    ]
    return "\n\n".join(parts) + "\n"


def _tiers(records: Records) -> Iterator[str]:
    for key, tier in TIERS.items():
        if own := {name: record for name, record in records.items() if record["tier"] == key}:
            yield from (f"### {tier.label}", tier.meaning, _table(own, _HARM_COLUMNS))


def _table(records: Records, columns: Columns) -> str:
    rows = (
        [_entry(name, record), *(for_markdown(cell(record)) for cell in columns.values())]
        for name, record in records.items()
    )
    return words.table(["entry", *columns], rows)


def _entry(name: str, record: Record) -> str:
    text = words.link(for_markdown(name), f"#{words.anchor(name)}")
    text += words.dagger(record, "check", "retry_loop", "converter")
    return f"{text} (deprecated)" if record["deprecated"] else text


def _causes(records: Records) -> list[str]:
    lines = [
        f"- {for_markdown(name)}, {dialect}, {slot}: {cause['schemas']} of {cell['of']} are "
        f"{cause['verdict']} over {for_markdown(cause['keyword'])}."
        for name, record in records.items()
        for dialect, slots in record["schema_features"].items()
        for slot, cell in slots.items()
        if cell and (cause := cell.get("one_cause"))
    ]
    return [_ONE_CAUSE, "\n".join(lines)] if lines else []


def _evidence(name: str, record: Record) -> Iterator[str]:
    entry, case = shlex.quote(name), next(iter(record["failures"]), "valid")
    commands = f"arena run {ANSWERS} --entry {entry} --out R\narena show R {entry} {case}"
    yield f"### {for_markdown(name)}"
    yield "\n".join(f"- {line}" for line in _facts(record) if line)
    yield f"```console\n{commands}\n```"


def _facts(record: Record) -> Iterator[str]:
    yield for_markdown(" · ".join(filter(None, (record["version"], record["configuration"]))))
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
    if record["harms"] is None:
        yield "An earlier release of arena measured this row. Run it again to give it a tier."
    for harm, faults in (record["harms"] or {}).items():
        yield f"{HARM_WORDS[harm]}: {for_markdown(', '.join(faults))}."
    for gate, why in record["exceptions"].items():
        yield f"Cannot pass the gate {for_markdown(gate)}: {for_markdown(why)}"
    for note in record["notes"]:
        yield f"{words.link('Intended', note['link'])}: {for_markdown(note['text'])}"


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole}" if whole else words.NOT_MEASURED


def _of_faulty(way: str) -> Callable[[Record], str]:
    return lambda r: _share(r[way], r["validated"] + r["repaired"] + r["passed_through"])


def _mechanism(record: Record) -> str:
    others = "".join(f" (or {name})" for name in record["other_mechanisms"])
    return f"{record['mechanism'] or words.NOT_MEASURED}{others}"


def _reprompts(record: Record) -> str:
    asked = record["reprompts"]
    if not asked["trials"]:
        return "never"
    whole = {0: "no feedback", asked["trials"]: "with feedback"}
    told = whole.get(asked["with_feedback"], f"feedback in {asked['with_feedback']}")
    return f"in {asked['trials']} trials: {words.retries(record)}, {told}"


def _arguments(record: Record) -> str:
    checked, total = record["tool_arguments"]["checked"], record["tool_arguments"]["of"]
    if not total:
        return words.NOT_MEASURED
    return f"{checked}/{total}, a {record['tools_given_as']}{words.dagger(record, 'tool_loop')}"


def _kept_on(dialect: str) -> Callable[[Record], str]:
    def fraction(slot: Record | None) -> str:
        if slot is None:
            return words.NOT_MEASURED
        kept = _share(slot["kept"], slot["of"])
        return f"{kept} ‡" if "one_cause" in slot else kept

    return lambda record: " · ".join(map(fraction, record["schema_features"][dialect].values()))


_HARM_COLUMNS: Columns = {
    "version": lambda r: r["version"] or words.NOT_MEASURED,
    "faults": lambda r: str(r["faults"] or words.NOT_MEASURED),
    "bad data": words.bad_data,
    "nothing": words.nothing,
    "no limit": lambda r: words.faults(r, "unbounded"),
    "valid refused": lambda r: words.faults(r, "false_rejection"),
    "lax": lambda r: words.faults(r, "lenient"),
    "if enforced": words.if_enforced,
}
_TRIAL_COLUMNS: Columns = {
    "silent failures": lambda r: _share(r["silent_failures"], r["trials"]),
    "mechanism": _mechanism,
    "strict": lambda r: "yes" if r["strict"] else "no",
    "validates": _of_faulty("validated"),
    "repairs": _of_faulty("repaired"),
    "re-prompts": _reprompts,
    "tool arguments": _arguments,
}
