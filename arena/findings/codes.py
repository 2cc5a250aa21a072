"""Every cause of a finding, with its kind, its message and its fix.

Messages and fixes are templates. They may name any field of `Facts`, and these:

    {it}        the subject and its field, such as `Invoice.lines[].price`
    {subject}   the subject alone
    {receiver}  "your code", or "the tool's body"
    {where}     " in the prompt" or " by the server's list", for a finding about that copy

A fix names no other mode of a framework: only a run can show that one helps, as a `Cure`.
"""

from dataclasses import dataclass, field

from arena.findings import fixes
from arena.findings.fixes import BY_RULE, Fix
from arena.findings.kinds import (
    ABOUT_BAD_VALUES,
    ABOUT_THE_SCHEMA,
    ABOUT_VALUES,
    EVERYTHING,
    FindingKind,
)
from arena.model import CALL_CAP


@dataclass(frozen=True)
class Code:
    """One cause of a finding. Its message and its fix are templates for the finding's facts."""

    name: str  # a part of each finding's key, so it never changes
    kind: FindingKind
    message: str = field(repr=False)
    fix: Fix = field(repr=False, compare=False)
    also: tuple[FindingKind, ...] = ()  # other kinds whose gates it fails
    unmeasured: frozenset[FindingKind] = frozenset()  # the kinds that could not be looked for
    can_fail: bool = True  # if not, it only ever keeps a gate from passing
    is_unsure: bool = False  # the evidence is thin, so it is a warning at most
    is_a_note: bool = False  # whatever its kind


# fmt: off

# A provider's rules

RULE_REFUSES = Code(
    "rule-refuses", "rejected", "The provider refuses the request over {it}: {why}", BY_RULE
)
RULE_MAY_REFUSE = Code(
    "rule-may-refuse", "rejected", "The provider may refuse the request over {it}: {why}", BY_RULE,
    is_unsure=True,
)
SETTINGS_REFUSED = Code(
    "settings-refused", "rejected", "The provider refuses the request for {it}: {why}", BY_RULE
)
UNCALLABLE = Code("uncallable", "unoffered", "{it} can never be called: {why}", BY_RULE)
MAYBE_UNCALLABLE = Code(
    "maybe-uncallable", "unoffered", "{it} may never be called: {why}", BY_RULE, is_unsure=True
)
RULE_IGNORES = Code(
    "rule-ignores", "ignored", "The provider does not fully enforce {it}: {why}", BY_RULE
)
RULE_REWRITES = Code(
    "rule-rewrites", "tightened", "{it} is changed by the provider: {why}", BY_RULE
)
RULE_UNCERTAIN = Code("rule-uncertain", "cosmetic", "{it} may not work: {why}", BY_RULE)
RULE_ADVISES = Code("rule-advises", "cosmetic", "{it} is accepted, with a catch: {why}", BY_RULE)
NOT_PORTABLE = Code("not-portable", "cosmetic", "{it}: {why}", BY_RULE)
UNUSABLE = Code("unusable", "broken", "{it} cannot be used: {why}", BY_RULE, unmeasured=EVERYTHING)
OVER_A_LIMIT = Code(
    "over-a-limit", "rejected", "The provider refuses a request with all of {it}: {why}", BY_RULE
)
MESSAGES_REFUSED = Code(
    "messages-refused", "rejected", "The provider refuses the request: {why}", BY_RULE
)
REQUEST_REFUSED = Code(
    "request-refused", "rejected",
    "{it} is refused by the provider: {why}",
    "see the request with `arena show`, and change what the provider objects to.",
)
GATEWAY_REFUSES = Code(
    "gateway-refuses", "rejected",
    "The request for {it} reaches no model: {why}",
    "change the gateway's settings.",
)

# What is sent in place of the schema

EMPTIED = Code(
    "emptied", "emptied",
    "{it} will always come back empty: what is sent allows it no data",
    fixes.MAP,
    also=("tightened",),
)
MALFORMED = Code(
    "malformed", "broken",
    "What is sent for {it} is broken: {why}",
    "see what is sent with `arena show`, and simplify that part of the schema.",
)
NO_VALUE_FITS = Code(
    "no-value-fits", "broken",
    "What is sent for {it} is broken: no valid value fits it",
    MALFORMED.fix,
)
RENAMED = Code(
    "renamed", "broken",
    "{it} is offered to the model as {name}, a name that {subject} does not accept",
    {
        "python": "drop the alias, or set `model_config = ConfigDict(populate_by_name=True)`.",
        "zod": "rename the member.",
        "json": "rename the property to an identifier in snake case.",
    },
    also=("loosened", "tightened"),
)
RENAMED_HARMLESSLY = Code(
    "renamed-harmlessly", "cosmetic",
    "{it} is offered to the model as {name}",
    "nothing: the class takes both.",
)
MADE_REQUIRED = Code(
    "made-required", "tightened",
    "{it} is optional, but the model is told{where} that it must send it, so it has to invent one",
    {
        "python": "allow None, as in `X | None = None`, so that the model can send null. "
        "If your own code should fill it in, take it out of what the model is asked for.",
        "zod": "add `.nullable()`, so that the model can send null.",
        "json": "allow null for it, and read null as absent.",
    },
)
MADE_REQUIRED_HARMLESSLY = Code(
    "made-required-harmlessly", "cosmetic",
    "{it} is optional, but the model is told{where} that it must send it",
    "nothing: the model can send {value} where it would have left it out.",
)
MADE_OPTIONAL = Code(
    "made-optional", "loosened",
    "{it} is required, but the model is told{where} that it may leave it out",
    fixes.DESCRIBE,
)
VALUE_RULED_OUT = Code(
    "value-ruled-out", "tightened",
    "The model is told{where} that {it} cannot be {value} (`{keyword}`)",
    fixes.DESCRIBE,
)
KEYS_RULED_OUT = Code("keys-ruled-out", "tightened", VALUE_RULED_OUT.message, fixes.MAP)
NULL_DROPPED = Code(
    "null-dropped", "loosened",
    "The model may send null for {it}, and the framework then drops the null",
    "nothing, if a missing member means the same to you.",
)
ONLY_DESCRIBED = Code(
    "only-described", "loosened",
    "The `{keyword}` of {it} is only in the description, so the provider does not enforce it, "
    "and allows {value}",
    "keep validating it in your own code.",
)
CONSTRAINT_LOST = Code(
    "constraint-lost", "loosened",
    "The model is not told{where} of the `{keyword}` of {it}, so it may send {value}",
    fixes.DESCRIBE,
)
OBJECTS_OPENED = Code(
    "objects-opened", "cosmetic",
    "Objects in {it} are sent as open to members that they do not name",
    "nothing, in most cases.",
)
OBJECTS_CLOSED = Code(
    "objects-closed", "cosmetic",
    "Objects in {it} are sent as closed to members that they do not name",
    "nothing, in most cases.",
)
TITLES_LOST = Code(
    "titles-lost", "cosmetic",
    "Titles in {it} never reach the model",
    "say it in the prompt, if it matters.",
)
DESCRIPTION_LOST = Code(
    "description-lost", "cosmetic",
    "The description of {it} never reaches the model",
    TITLES_LOST.fix,
)

# What an MCP server lists in place of its source

LISTED_EMPTY = Code(
    "listed-empty", "emptied",
    "{it} is listed with none of its fields, so the model is never told of {name}",
    {
        "python": "upgrade the MCP SDK, or declare each field as a plain parameter.",
        "zod": "register a plain shape, as in `{{ id: z.string() }}`, and move any `.refine` or "
        "`.transform` of the whole into the handler. If it is one already, upgrade the MCP SDK: "
        "older ones cannot read Zod 4.",
        "json": "upgrade the MCP SDK.",
    },
)
UNION_LISTED_EMPTY = Code(
    "union-listed-empty", "emptied",
    LISTED_EMPTY.message,
    "the SDK lists only an object. Put the union under a key, as in `z.object({{ input: … }})`, "
    "or merge its branches into one `z.object`.",
)
NOT_LISTED = Code(
    "not-listed", "emptied",
    "{it} is declared, and the server's list leaves it out, so the model is never told of it",
    {
        "python": "upgrade the MCP SDK, or rename the parameter.",
        "zod": "upgrade the MCP SDK, and import every part of the schema from one version of Zod.",
        "json": "upgrade the MCP SDK.",
    },
)
EMPTIED_BY_THE_SERVER = Code(
    "emptied-by-the-server", "emptied",
    LISTED_EMPTY.message,
    "keep them where your code rewrites the SDK's list. If it fills them in itself, ignore this.",
    is_unsure=True,
)
CHANGED_BY_THE_SERVER = Code(
    "changed-by-the-server", "cosmetic",
    "{it} is changed after the SDK has made its schema, and the list differs in {name}",
    "nothing, if your code means to rewrite the list.",
)
LIST_COMPARED_IN_PART = Code(
    "list-compared-in-part", "cosmetic",
    "The list has every field of {it}, and their constraints were compared only in part",
    "nothing, in most cases.",
)

# Nothing is sent

RAISES_FIRST = Code(
    "raises-first", "unsent",
    "{it} is never sent: the framework raises {why}",
    "change what the framework objects to.",
)
HANGS_FIRST = Code(
    "hangs-first", "unsent",
    "{it} is never sent: the framework hangs ({why})",
    "simplify the schema, starting with its recursive and shared definitions.",
)
MCP_TOOL_LEFT_OUT = Code(
    "mcp-tool-left-out", "unsent",
    "The MCP client lists {it}, and then leaves it out of the request",
    "give the tool a description, if it has none. Otherwise, see it with `arena show`.",
)

# What becomes of the model's values

NOT_VALIDATED = Code(
    "not-validated", "unenforced",
    "{it} is not checked: most bad values reach {receiver}",
    fixes.VALIDATE,
)
BAD_VALUE_ARRIVES = Code(
    "bad-value-arrives", "unenforced", "A bad {it} reaches {receiver}: {what}", fixes.VALIDATE
)
ONLY_STATED = Code(
    "only-stated", "unenforced",
    BAD_VALUE_ARRIVES.message,
    {
        "python": "check it in a `@field_validator`: the class only states it, and accepts this.",
        "zod": "check it in `.refine(…)`: the schema only states it, and accepts this.",
        "json": "validate what you get against the schema yourself.",
    },
)
BAD_REPLY_ARRIVES = Code(
    "bad-reply-arrives", "unenforced",
    "After {what}, a bad {it} reaches {receiver}: {value}",
    fixes.VALIDATE,
)
LEFT_TO_THE_SERVER = Code(
    "left-to-the-server", "unenforced",
    "Bad arguments for {it} reach your server unchecked",
    "check them in the server, as the protocol requires. Many servers do so already, "
    "and arena cannot tell, since it never calls yours.",
    is_a_note=True, can_fail=False,
)
ALL_LEFT_TO_THE_SERVER = Code(
    "all-left-to-the-server", "unenforced",
    "Bad arguments for the tools of {it} reach the server unchecked",
    LEFT_TO_THE_SERVER.fix,
    is_a_note=True, can_fail=False,
)
ENDLESS_RETRIES = Code(
    "endless-retries", "runaway",
    f"After a reply that it rejects, {{it}} is asked for over {CALL_CAP} times",
    "set the framework's limit on retries or steps.",
)
HANGS_ON_A_REPLY = Code(
    "hangs-on-a-reply", "runaway",
    "After a reply for {it}, the framework hangs",
    ENDLESS_RETRIES.fix,
)
VALID_RAISES = Code(
    "valid-raises", "false-rejection",
    "A valid {it} is rejected: {name} raises {why}",
    "see why with `arena show`.",
)
VALID_ASKED_AGAIN = Code(
    "valid-asked-again", "false-rejection",
    "A valid {it} is rejected: {name} asks again",
    VALID_RAISES.fix,
)
LEFT_AS_JSON = Code(
    "left-as-json", "wrong-value",
    "{it} reaches the body as a plain {value}, not as {name}",
    "convert it in the body: `TypeAdapter({name}).validate_python(…)`.",
)
NOTHING_ARRIVES = Code(
    "nothing-arrives", "wrong-value",
    "After {what} for {it}, your code gets nothing, and there is no exception",
    "test the result for emptiness yourself.",
)
TOOL_NEVER_RUNS = Code(
    "tool-never-runs", "wrong-value",
    "After {what} for {it}, the tool never runs, and there is no exception",
    NOTHING_ARRIVES.fix,
)
DATA_CHANGED = Code(
    "data-changed", "wrong-value",
    "After {what}, {it} reaches {receiver} with data changed or lost",
    "compare the two with `arena show`.",
)

# The user's own class

TRUE_READ_AS_ONE = Code(
    "true-read-as-one", "class",
    "A `true` for {it} reaches the body as 1, since Pydantic's default mode reads it so",
    "annotate it as `StrictInt` or `StrictFloat`, if a wrong type must not pass for a number.",
)
STRICTER_CLASS = Code(
    "stricter-class", "class",
    "{it} is stricter than its JSON Schema: {why}",
    "say the rule in the field's description, since the model cannot see a validator.",
)

# Grammar engines

NO_GRAMMAR = Code(
    "no-grammar", "ignored",
    "No grammar enforces {it}: the request has no schema for {name}",
    "have the request carry the schema as its output format.",
)
TOOL_NOT_STRICT = Code(
    "tool-not-strict", "ignored",
    "A server may apply no grammar to {it}: it is sent as a tool that is not strict",
    "make the tool strict, or have the request carry the schema as its output format.",
)
ENGINE_REFUSES = Code(
    "engine-refuses", "rejected", "{name} refuses {it} as it is sent: {why}", BY_RULE
)
ENGINE_OVER_A_LIMIT = Code(
    "engine-over-a-limit", "rejected",
    "{name} does not compile {it} within arena's limits: {why}",
    BY_RULE,
)
ENGINE_BLOCKS = Code(
    "engine-blocks", "tightened", "{name} blocks a valid value of {it}: {why}", BY_RULE
)
ENGINE_IGNORES = Code(
    "engine-ignores", "ignored",
    "{name} does not enforce the `{keyword}` of {it}: it allows {why}",
    BY_RULE,
)
NOBODY_ENFORCES = Code(
    "nobody-enforces", "unenforced",
    "Nobody enforces the `{keyword}` of {it}: {name} allows {why}, "
    "and such a value reaches {receiver}",
    fixes.VALIDATE,
    also=("ignored",),
)
ENGINE_UNTESTED = Code(
    "engine-untested", "untested",
    "{it} was not fully tested in {name}: {why}",
    BY_RULE,
    unmeasured=frozenset(("ignored", "tightened")),
)

# What a check could not measure

UNREAD = Code("unread", "untested", "{it} was not checked: {why}", BY_RULE, unmeasured=EVERYTHING)
NO_ENTRY = Code(
    "no-entry", "untested",
    "{it} was not checked: none of the chosen entries is for it",
    "name an entry that is, with --entry. `arena list` shows them.",
    unmeasured=EVERYTHING,
)
ENTRY_CANNOT = Code(
    "entry-cannot", "untested",
    "{it} was not tested: {why}",
    "see what each entry can do with `arena list`.",
    unmeasured=EVERYTHING,
)
UNFINISHED = Code(
    "unfinished", "untested",
    "{it} was not fully tested: the run is unfinished",
    "add --resume.",
)
OTHER_HOST = Code(
    "other-host", "untested",
    "{it} was not tested on the route that {which} names: "
    "the trials went by {what}, with that name as the model's",
    "give --model the bare name, to measure this route.",
    unmeasured=EVERYTHING,
)
OTHER_DIALECT = Code(
    "other-dialect", "untested",
    OTHER_HOST.message,
    "use --dialect {name} --model {value}",
    unmeasured=EVERYTHING,
)
ROUTE_FAILS = Code(
    "route-fails", "untested",
    "{subject} fails here on a trivial type too, so your types were not tested with it: {why}",
    "see that its packages work together in this environment, and that it is a release that "
    "arena can call. `--env pinned` checks on releases that are known to work.",
    unmeasured=EVERYTHING,
)
SENT_AS_WORDS = Code(
    "sent-as-words", "untested",
    "What the model is told of {it} was not tested: it gets a description, not a JSON Schema",
    "read the prompt with `arena show`.",
    unmeasured=ABOUT_THE_SCHEMA,
)
COMPARED_IN_PART = Code(
    "compared-in-part", "untested",
    "What is sent for {it} was compared with it only in part, so it may differ in more ways",
    "check its larger parts on their own, and then add this finding to `ignore`.",
    unmeasured=ABOUT_THE_SCHEMA,
)
UNSUPPORTED = Code(
    "unsupported", "untested",
    "{it} was not tested: {why}",
    "check your own class or function, or an entry that takes a JSON Schema.",
    unmeasured=EVERYTHING,
)
PACKAGE_MISSING = Code(
    "package-missing", "untested",
    "Your types were not tested with {subject}: {why}",
    "install that in the project's environment, or add --env pinned.",
    unmeasured=EVERYTHING,
)
TRIAL_FAILED = Code(
    "trial-failed", "untested",
    "{it} was not tested: {why}",
    "remove the cause of that error, and repeat the command.",
    unmeasured=EVERYTHING,
)
TRIAL_CUT_SHORT = Code(
    "trial-cut-short", "untested",
    "{it} was not tested: {why}",
    "raise --timeout, or see it with `arena show`.",
    unmeasured=EVERYTHING,
)
LOST_IN_OUR_CLASS = Code(
    "lost-in-our-class", "untested",
    "The framework was not tested on {what}{it}: "
    "the {name} that arena made for it means something else there",
    "check your own {name}, or an entry that takes a JSON Schema.",
    unmeasured=frozenset(("unenforced",)),
)
NO_USABLE_REQUEST = Code(
    "no-usable-request", "untested",
    "Replies for {it} were not tested where no usable request reaches a model",
    "fix the request first.",
    unmeasured=ABOUT_VALUES,
)
NO_ACCEPTED_VALUE = Code(
    "no-accepted-value", "untested",
    "Replies for {it} were not tested: it accepts no value that was tried ({why})",
    "give a value that it accepts with --example.",
    unmeasured=ABOUT_VALUES,
)
FIELD_UNREACHED = Code(
    "field-unreached", "untested",
    "{it} was not tested: {subject} accepts no value with it that was tried",
    NO_ACCEPTED_VALUE.fix,
    unmeasured=ABOUT_BAD_VALUES,
)
LIMIT_IS_ZERO = Code(
    "limit-is-zero", "untested",
    "Bad values of {it} were not tested: --limit is 0",
    "raise it.",
    unmeasured=ABOUT_BAD_VALUES,
)
REPLIES_INCONCLUSIVE = Code(
    "replies-inconclusive", "untested",
    "Some replies for {it} were not tested: {why}",
    "see it with `arena show`.",
)
OUR_CLASS_DIFFERS = Code(
    "our-class-differs", "untested",
    "Some replies for {it} were not tested: "
    "the class that arena made from the schema treats them otherwise than the schema",
    "check your own class, or an entry that takes a JSON Schema.",
)
VALID_BASE_FAILED = Code(
    "valid-base-failed", "untested",
    "Some bad values of {it} were not tested: "
    "the valid value that they were made from did not come through either",
    "fix that first, or give a valid value with --example.",
    unmeasured=ABOUT_BAD_VALUES,
)

# What an application does with a bad reply

USES_A_BAD_REPLY = Code(
    "uses-a-bad-reply", "unenforced",
    "{subject}: your application uses a reply that {what}",
    "validate the reply against the schema before you use it.",
)
USES_A_CUT_REPLY = Code(
    "uses-a-cut-reply", "unenforced",
    USES_A_BAD_REPLY.message,
    "check why the reply ended, and use none that met the limit on tokens.",
)
TAKES_A_BAD_CALL = Code(
    "takes-a-bad-call", "unenforced",
    "{subject} accepts a call that {what}",
    "validate the arguments before the tool acts, and tell the model what is wrong.",
)
TAKES_TRUE = Code(
    "takes-true", "unenforced",
    TAKES_A_BAD_CALL.message,
    "validate strictly, as with Pydantic's `StrictInt`: a lax check reads true as 1.",
)
CONVERTS_TRUE = Code(
    "converts-true", "unenforced",
    "{subject} accepts a call that {what}, and true arrives as {value}",
    TAKES_TRUE.fix,
)
NEVER_STOPS_ASKING = Code(
    "never-stops-asking", "runaway",
    "{subject}: your application never stops asking while replies are bad",
    "put a limit on the retries, or on the agent's steps.",
)
NO_SCHEMA_SENT = Code(
    "no-schema-sent", "untested",
    "{it} was not tested: the request has no schema that gives a value",
    "give a valid reply with --example, and the faults are made from that.",
    unmeasured=ABOUT_VALUES,
)
SWALLOWS = Code(
    "swallows", "swallowed",
    "{subject}: when the model keeps failing, your application answers as if it had not",
    "tell the caller, with an error status or a field that says so. If the fallback is meant, "
    "ignore this finding.",
)
NO_SIGN = Code(
    "no-sign", "untested",
    "{subject}: could not tell what became of {what}",
    "have the command print the value that it ends up with, or name its file with --watch.",
    unmeasured=ABOUT_VALUES,
)
OUT_OF_TIME = Code(
    "out-of-time", "untested",
    NO_SIGN.message,
    "raise --timeout. If it waits between retries, see that they have a limit.",
    unmeasured=ABOUT_VALUES,
)
TOOL_NOT_CALLED = Code(
    "tool-not-called", "untested",
    "{it} got no bad arguments, since the model may not call it",
    "add --call-tool {name}, which runs its real code.",
    unmeasured=ABOUT_VALUES,
)
HOST_REFUSED = Code(
    "host-refused", "untested",
    "A request to {it} was refused, so what lies behind it was not tested",
    "if that is a model, let its client take the address from the SDK's variable, such as "
    "OPENAI_BASE_URL. If it is tracing, switch that off. Or allow it with --allow-host.",
)

# The calls of a project

UNOFFERED = Code(
    "unoffered", "unoffered",
    "{it} is passed to the framework, but is missing from the request to the model",
    "see that this model's class takes tools, and that nothing on the way replaces the list.",
)
CALL_UNMEASURED = Code(
    "call-unmeasured", "untested",
    "{it} was not measured: {why}",
    BY_RULE,
    unmeasured=EVERYTHING, can_fail=False,
)
LEFT_OUT = Code(
    "left-out", "untested",
    "{it} was not fully checked: {why}",
    BY_RULE,
    unmeasured=EVERYTHING, can_fail=False,
)
NO_CALL = Code(
    "no-call", "untested",
    "No call that hands a model a type or a tool was found in {it}",
    "run this in the project's folder, or add `-- COMMAND` with a script that makes such a call. "
    "Or name a type: arena check FILE:Name",
    unmeasured=EVERYTHING, can_fail=False,
)
UNPARSED = Code(
    "unparsed", "untested",
    "{it} was not searched for calls, since it cannot be parsed: {why}",
    "fix its syntax. If it is for a newer Python, name the project's own with --python.",
)
UNPARSED_WITH_CALLS = Code(
    "unparsed-with-calls", "untested",
    UNPARSED.message,
    UNPARSED.fix,
    unmeasured=EVERYTHING, can_fail=False,
)
NO_RULES = Code(
    "no-rules", "untested",
    "arena has no rules for {name}, so what that host refuses was not judged",
    "if it is a server such as vLLM, say so in [tool.arena]: "
    'hosts = {{ "{subject}" = "vllm" }}, or likewise under "arena" in package.json. '
    "Otherwise try each call once on the real host. "
    "What your code sends and accepts was still judged.",
)
NO_HOST = Code(
    "no-host", "untested",
    "No provider's rules were applied to {it}: its host comes from a setting that has no value",
    'set that variable under `env` in [tool.arena] or in the "arena" of package.json, '
    "or add `-- COMMAND`.",
)
