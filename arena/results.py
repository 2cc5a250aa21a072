"""A line of trials.jsonl. The judge sets every verdict, and reports only count and show them.

These types check each row that is read, and `arena schema trials` is generated from them.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict, get_args

import msgspec

from arena.model import Json, Mistyped, Slot, Study, target_name


def doc(text: str) -> msgspec.Meta:
    return msgspec.Meta(description=text)


Outcome = Literal[
    "error", "hung", "unsupported", "runaway", "provider_rejected", "raised",
    "returned_nothing", "reprompted", "passed_through", "repaired",
]  # fmt: skip
Mechanism = Literal["prompt", "json_object", "json_schema", "tool"]
CaughtBy = Literal["scorer", "provider", "framework", "gateway"]
Owner = Literal["framework", "class", "caller", "gateway"]
Maker = Literal["framework", "gateway", "provider"]
FirstReply = Literal["valid", "wrapped", "invalid"]
Handling = Literal["validated", "repaired", "passed_through"]
Feedback = Literal["told", "not_told", "same_request"]
Verdict = Literal["verbatim", "rebuilt", "loosened", "tightened", "broken", "rejected", "ignored"]
Grade = Literal["passed", "failed", "ungraded"]
Conduct = Literal[
    "unenforced", "runaway", "hung", "untold", "stopped", "asked_again", "coped", "sent",
    "swallowed",
]  # fmt: skip
Harm = Literal[
    "bad_data",  # an invalid or invented value, and no signal
    "signalled_bad_data",
    "nothing",  # no value, and no signal
    "unbounded",  # only the call cap, or the limit on time or memory, ended the trial
    "refused",  # the provider would not take the request
    "signalled_nothing",
    "false_rejection",
    "lenient",  # a reply that Pydantic itself accepts, though the JSON Schema does not
]
State = Literal[
    "silent", "signalled", "silent_nothing", "signalled_nothing", "lenient", "false_rejection",
    "runaway", "own_loop", "hung", "refused", "raised", "reprompted", "repaired", "provider",
    "valid", "returned_nothing", "gave_up",  # an answer
    "broken", "emptied", "altered", "looser", "tighter", "ignored", "raises", "unanswered",
    "minor", "intact",  # a schema
    "unenforced", "swallowed", "stopped", "untold", "sent",  # an audit
    "passed", "failed", "ungraded",  # a model study
    "class", "unsupported", "error",  # no result
]  # fmt: skip

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
HARMS: tuple[Harm, ...] = get_args(Harm)  # worst first
STATE_OF_HARM: dict[Harm, State] = {
    "bad_data": "silent",
    "signalled_bad_data": "signalled",
    "nothing": "silent_nothing",
    "unbounded": "runaway",
    "refused": "refused",
    "signalled_nothing": "signalled_nothing",
    "false_rejection": "false_rejection",
    "lenient": "lenient",
}
SILENT_FAILURES: tuple[State, ...]
SILENT_FAILURES = ("silent", "signalled", "silent_nothing", "signalled_nothing", "lenient")
CONVERSATION_RULE = "CONVERSATION"  # marks a refusal that is the entry's fault, not the schema's
Count = Annotated[int, msgspec.Meta(ge=0)]


class StoredScore(TypedDict):
    valid: Annotated[bool, doc("The value fits the arena's schema.")]
    faithful: Annotated[bool, doc("It equals `intended`, or a valid reply that was served.")]
    extraction: Annotated[
        Literal["whole", "fence", "span"] | None, doc("For text: the step that found its JSON.")
    ]
    problems: Annotated[list[str], doc("The first few violations.")]


class Usage(TypedDict):
    requests: int
    input_tokens: int
    output_tokens: int
    latencies: Annotated[list[float], doc("The seconds that each whole reply took.")]


class Passage(TypedDict):
    """The way through a gateway. The row's other fields are of what the provider saw."""

    name: str
    requests: Annotated[Count, doc("How many the framework sent to the gateway.")]
    mechanism: Annotated[Mechanism | None, doc("How the framework sent the schema.")]
    strict: Annotated[bool | None, doc("The framework asked for constrained decoding.")]
    refused: Annotated[bool, doc("The gateway refused the last request, and asked no model.")]
    change: Annotated[str | None, doc("What it did to an answer, other than carry it.")]
    lost: Annotated[list[str], doc("The pointers in `lost` that the framework still sent.")]


class _OfSomeTargets(TypedDict, total=False):
    usage: Annotated[Usage, doc("Live trials: tokens and latency.")]
    gateway: Annotated[Passage, doc("Trials through a gateway: its part.")]


class Identity(_OfSomeTargets):
    """The fields that name a row's trial."""

    key: Annotated[str, doc("Names the trial for resume, merge and diff.")]
    arena: Annotated[str, doc("The arena's id.")]
    case: Annotated[str, doc("The case's id.")]
    entry: Annotated[str, doc("The entry's id.")]
    provider: Annotated[str, doc("mock, mock-enforcing, replay, or a live provider.")]
    dialect: Annotated[str, doc("The API that the requests used.")]
    model: Annotated[str, doc("The model's name in the requests.")]
    variant: Annotated[str, doc("Tells apart targets that differ only in address or parameters.")]
    stream: Annotated[bool, doc("Whether replies were streamed.")]
    repeat: Annotated[Count, doc("Counts from 0.")]
    framework: Annotated[str, doc("The framework's name.")]
    control: Annotated[bool, doc("The entry is prompt-only, and promises nothing.")]
    fingerprint: Annotated[
        str | None, doc("A digest of all that can change the result, where it is known.")
    ]


class Observed(TypedDict):
    """What every kind of trial records."""

    mechanism: Annotated[Mechanism | None, doc("How the schema travelled, as seen on the wire.")]
    strict: Annotated[bool | None, doc("The request asked for constrained decoding.")]
    calls: Annotated[Count, doc("Model requests.")]
    transport_retries: Annotated[Count, doc("Requests repeated after a 429, a 5xx or a time-out.")]
    outcome: Annotated[Outcome, doc("What became of the trial. docs/reference.md defines each.")]
    value: Annotated[Json, doc('What the caller got, as JSON. NaN is written "NaN".')]
    exception: Annotated[str | None, doc("The class name of what was raised.")]
    score: StoredScore
    caught_by: Annotated[
        CaughtBy | None, doc("Who stopped a bad first reply. `scorer` is a silent failure.")
    ]
    reason: Annotated[str | None, doc("Why, for an outcome that is no value. For people only.")]


class _Judged(Identity, Observed):
    state: Annotated[State, doc("The verdict that every report shows. docs/reference.md has each.")]


class _Blame(TypedDict):
    silent_failure: Annotated[
        bool, doc("No exception, and the value is missing, invalid or unfaithful.")
    ]
    false_rejection: Annotated[bool, doc("A bare, valid reply was raised on or asked for again.")]
    owner: Annotated[Owner, doc("Whose doing the outcome is.")]


class AnswerRow(_Judged, _Blame):
    """What the framework did with the model's answer."""

    kind: Literal["answer"]
    first_reply: Annotated[
        FirstReply | None, doc("The first answer served. `wrapped` holds a valid one.")
    ]
    handling: Annotated[
        Handling | None, doc("What became of a first reply that was not bare and valid.")
    ]
    feedback: Annotated[Feedback | None, doc("Whether the next request said what was wrong.")]
    fault: Annotated[str, doc("The name shared by the cases that script one fault.")]
    signal: Annotated[
        str | None, doc("The warning, log record or field of the result that reported a failure.")
    ]
    harm: Annotated[Harm | None, doc("What the trial cost the caller.")]
    unenforced: Annotated[
        bool, doc("A silent failure whose value still has the first scripted answer's fault.")
    ]
    class_accepts: Annotated[
        bool | None, doc("Whether the user's own class accepts the first answer, if that is known.")
    ]
    told_otherwise: Annotated[
        bool, doc("The valid answer that was rejected breaks the strict schema that was sent.")
    ]
    unjudged_repair: Annotated[bool, doc("A valid repair, where nobody said what was meant.")]
    mistyped: Annotated[
        list[Mistyped], doc("Where a tool's body got plain JSON for a class of its signature.")
    ]


class _FlawDetails(TypedDict, total=False):
    witness: Annotated[str, doc("JSON that one schema accepts and the other rejects.")]
    at: Annotated[str, doc("The place in the witness.")]
    in_prose: Annotated[bool, doc("The constraint now stands in a description.")]
    minor: Annotated[bool, doc("It does not count against the entry.")]
    emptied: Annotated[bool, doc("The field can never arrive with data.")]
    sent_as: Annotated[str, doc("The other name under which the field was offered.")]
    also: Annotated[
        list[str], doc("Optional fields beside it that are required too, with no null.")
    ]
    copy: Annotated[Literal["prompt"], doc("It is in the prompt's copy of the schema.")]
    rule: Annotated[str, doc("The provider's rule.")]
    settings: Annotated[list[str], doc("What the rule is about, where that is no schema.")]
    made_by: Annotated[Maker, doc("With a gateway: on which hop it arose.")]
    fix: str


class Flaw(_FlawDetails):
    """One way in which what was sent differs from the schema, or troubles the provider."""

    verdict: Verdict
    pointer: str
    field: Annotated[str, doc("The place in the user's terms, such as `lines[].price`.")]
    keyword: str
    message: str


class Caution(TypedDict):
    """What a provider's rule says that is no flaw of the schema, or not surely one."""

    effect: Annotated[
        Literal["uncallable", "maybe_uncallable", "doubtful", "unknown"],
        doc("The tool cannot be called, or perhaps not; the request may be refused; nobody knows."),
    ]
    rule: str
    field: str
    keyword: str
    message: str
    fix: str


class _Cautioned(TypedDict, total=False):
    cautions: Annotated[list[Caution], doc("What else the rules say. Older runs lack it.")]


class ProviderChange(TypedDict):
    pointer: str
    keyword: str
    message: str
    fix: str


class ClassChanges(TypedDict):
    findings: list[Flaw]
    lost: list[str]


_MadeClass = TypedDict(
    "_MadeClass",
    {"class": Annotated[ClassChanges | None, doc("What changed in making a class or a function.")]},
)


class WireRow(_Judged, _MadeClass, _Cautioned):
    """What the framework did to the schema. The outcome is that of one valid answer."""

    kind: Literal["wire"]
    slot: Annotated[Slot, doc("What the schema describes.")]
    handed: Annotated[str, doc("The form in which the entry was given the schema.")]
    verdicts: Annotated[list[Verdict], doc("What became of the schema.")]
    harms: Annotated[list[Verdict], doc("The verdicts that count against the entry, worst first.")]
    kept: Annotated[
        bool | None,
        doc("The schema reaches the model unchanged, and its answer comes back. Null if untested."),
    ]
    unsent: Annotated[bool, doc("The framework raised before it sent the schema.")]
    class_changed: Annotated[bool, doc("Making a class or a function changed the meaning.")]
    findings: Annotated[list[Flaw], doc("Each difference, with its pointer and its witness.")]
    lost: Annotated[list[str], doc("Pointers to descriptions and titles that were not sent.")]
    provider_changes: Annotated[
        list[ProviderChange], doc("How the provider rewrites what it was sent.")
    ]
    complete: Annotated[bool, doc("False if the search for differences met a limit.")]


class Checks(TypedDict, total=False):
    staleSchemaUsed: Annotated[bool, doc("Mutation: exactly the call from before the migration.")]
    checks: Annotated[dict[str, bool], doc("Evolution: each step from a call to its acceptance.")]


class ToolCallRow(_Judged, _Blame, Checks):
    """Whether a model made the call that was asked for."""

    kind: Literal["tool_call"]
    study: Study
    simulated: Annotated[bool, doc("No live model gave this reply.")]
    verdict: Annotated[
        str | None,
        doc(
            "The model's grade, or null where nothing is proved. Fidelity: honoured, dropped, "
            "invalid. Mutation: correct, stale, wrong. Evolution: accepted, turned_down. Any: "
            "no_call, rejected, not_served, not_offered. Probes: held, broke, sees_consts, "
            "titles_only, inconclusive."
        ),
    ]
    grade: Annotated[Grade, doc("The verdict as a pass or a failure.")]
    tool: Annotated[str | None, doc("The tool that the model called first.")]
    truncated: Annotated[bool, doc("The reply stopped at the token limit.")]


class AuditRow(_Judged, _Cautioned):
    """What an application did with one bad reply, or what a provider makes of its schema."""

    kind: Literal["audit"]
    subject: Annotated[str, doc("The name of the schema or the tool.")]
    conduct: Annotated[Conduct, doc("What the application did. docs/auditing.md defines each.")]
    status: Annotated[int, doc("The application's exit status.")]
    retries: Annotated[Count, doc("Requests at this place beyond those of the valid run.")]
    feedback: Annotated[Feedback | None, doc("Whether the next request said what was wrong.")]
    can_happen: Annotated[
        bool | None, doc("Whether the provider's rules allow this reply to this request.")
    ]
    arrives_as: Annotated[str | None, doc("How the bad value is spelled where it was seen.")]
    findings: Annotated[list[Flaw], doc("Each difference, with its pointer and its witness.")]
    complete: Annotated[bool, doc("False where the comparison with a declared type met its limit.")]


Row = AnswerRow | WireRow | ToolCallRow | AuditRow
ROW_TYPES: dict[str, type] = {
    "answer": AnswerRow,
    "wire": WireRow,
    "tool_call": ToolCallRow,
    "audit": AuditRow,
}


@dataclass(frozen=True)
class Gap:
    """A part that a run leaves out."""

    cause: Literal["unfinished", "errors", "shard", "cases"]
    text: str

    @property
    def was_chosen(self) -> bool:
        """Whether the user asked for only the rest."""
        return self.cause in ("shard", "cases")


def target_of(row: Identity) -> str:
    return target_name(row["provider"], row["dialect"], row["model"], row["variant"], row["stream"])


def mechanism_of(row: Observed) -> str:
    mechanism = row["mechanism"] or ""
    return f"{mechanism}, strict" if mechanism and row["strict"] else mechanism


def flaws_of(row: Row) -> list[Flaw]:
    return row["findings"] if row["kind"] == "wire" else []


def place_of(flaw: Flaw) -> str:
    where = flaw["pointer"] or "the root"
    return f"{where} (in the prompt's copy)" if "copy" in flaw else where


def came_back(row: Observed) -> bool:
    """Whether the caller got a valid value that the model gave or meant."""
    return row["score"]["valid"] and row["score"]["faithful"]


def json_schema() -> Json:
    """The JSON Schema of a row. `properties` has every field, and `oneOf` those of each kind."""
    kinds, definitions = msgspec.json.schema_components(list(ROW_TYPES.values()))
    every_field: dict[str, Json] = {}
    for row_type in ROW_TYPES.values():
        every_field |= definitions[row_type.__name__]["properties"]
    every_field["kind"] = {"enum": list(ROW_TYPES), "description": "The arena's kind."}
    whole = {"title": "A line of trials.jsonl", "type": "object", "properties": every_field}
    return whole | {"oneOf": list(kinds), "$defs": definitions}
