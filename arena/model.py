"""The values that pass from one stage to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict

from arena.bodies import Body

Json = Any
Schema = dict[str, Any]
Slot = Literal["output", "tool"]
Language = Literal["json", "python", "zod"]  # that a user wrote a schema in
Study = Literal["fidelity", "mutation", "evolution"]
Basis = Literal["run", "read", "none"]  # who made a call's request: the code, an adapter or nobody
Assumed = Literal["provider", "model", "mode", "options"]
Finish = Literal["stop", "length", "refusal"]
# What is wrong with a reply from production. `generate/logged.py` has each in words.
ReplyCause = Literal[
    "refusal", "withheld", "cut", "context", "ended-early", "empty", "prose", "not-json", "keyword",
    "class", "think-tag", "fence", "in-prose", "no-call", "thinking", "valid",
]  # fmt: skip
# The causes that leave a valid value in the reply.
HAS_A_VALUE: tuple[ReplyCause, ...] = (
    "think-tag",
    "fence",
    "in-prose",
    "no-call",
    "thinking",
    "valid",
)

KEYLESS_RESPONDERS = ("mock", "mock-enforcing")
REPLAY = "replay"  # the responder of a trial whose replies come from a stored live run
USUAL_DIALECT = "openai-chat"  # on which entries are compared, where nothing names another
GATEWAY_DIALECT = "openai-chat"  # what a client speaks to a gateway

# The fields of a row that name its trial, in the order of its key.
COORDINATES = (
    *("arena", "case", "entry"),
    *("provider", "dialect", "model", "variant", "stream", "repeat"),
)

# Some frameworks would never stop, so the request after this many is refused.
CALL_CAP = 25

# When a tool's input is under test, the conversation still needs an answer to end on.
CLOSING_ANSWER = '{"status": "done"}'
CLOSING_SCHEMA: Schema = {
    "title": "Closing",
    "description": "How the task ended.",
    "type": "object",
    "properties": {"status": {"type": "string", "description": "One word."}},
    "required": ["status"],
    "additionalProperties": False,
}
# What the tool under test returns. Seen in a request, it proves that the tool's body ran.
RECEIPT = "Receipt QX7731"


# What is asked


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    schema: Schema
    result: str = RECEIPT


@dataclass(frozen=True)
class Call:
    """A model's call to a tool."""

    tool: str
    arguments: str  # the model's bytes, which need not be JSON
    id: str = ""


@dataclass(frozen=True)
class Turn:
    """What the scripted model says once. The provider chooses how it travels."""

    answer: str | None = None  # in the tool slot, the arguments for the tool under test
    calls: tuple[Call, ...] = ()  # calls to ordinary tools
    plain: bool = False  # as text, even where a tool was offered for the answer
    finish: Finish = "stop"
    thinking: str | None = None  # a block before the answer


@dataclass(frozen=True)
class LoggedReply:
    """A reply from production, as read from a log."""

    log: str  # all the text that it was read from
    text: str | None
    calls: tuple[Call, ...] = ()
    finish: Finish = "stop"
    thinking: str | None = None
    name: str = ""  # in reports
    file: str = ""
    dialect: str = ""  # of its body or its stream. Empty for a model's text alone
    model: str = ""
    withheld: bool = False  # the provider left out a malformed call
    ends_early: bool = False  # it is a stream with no ending
    problem: str = ""  # why it holds no reply, though it looks like a response
    intended: str | None = None  # the JSON that a correct repair gives


@dataclass(frozen=True)
class UserCode:
    """The user's own class, function or Zod object, and all that a worker needs to load it."""

    language: Language
    file: str  # absolute
    name: str  # in that module. In Python it may be a type's expression, such as `list[Item]`
    module: str = ""  # its dotted name
    folder: str = ""  # the project's, which is the working directory while it loads
    paths: tuple[str, ...] = ()  # where the project's own modules are imported from
    sites: tuple[str, ...] = ()  # where its packages are installed
    env: Mapping[str, str] = field(default_factory=dict)  # set while it loads
    digest: str = ""  # of the modules that loading it reads, and of the packages
    cache_key: str = ""  # of all that its behaviour rests on. Empty where that cannot be known
    writes: bool = False  # in `folder`, so it is loaded from a copy of that
    api_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # to read its tools by


class AnswerDetails(TypedDict, total=False):
    """What is known of a bad value that `arena check` derived."""

    field: str
    keyword: str  # that it breaks. Empty where only the class rejects it
    what: str  # is wrong with it
    base: str  # the case with the valid value that it was made from


class WireDetails(TypedDict, total=False):
    name: str  # the case's id, less its slot
    has_example: bool
    exact: bool  # no difference counts as minor


class StudyDetails(TypedDict, total=False):
    study: Study
    task: str  # fidelity: this, `style` and `respects`, or else a probe
    style: str
    respects: Schema
    probe: Literal["decoder", "const"]
    titles: dict[str, str]  # by the const
    listing: str
    expected: Json  # mutation: this call, and the one from before the migration
    stale: Json
    step: str  # evolution: all from here on
    prompt: str
    means: Schema | None
    application: Schema
    reads_numbers: bool


class ReplayDetails(TypedDict):
    """What is known of a reply from production at one call."""

    name: str  # empty for arena's own valid reply after a thinking block
    cause: ReplyCause
    fit: float  # the share of its members that the call's schema names
    is_intended: bool  # the user has said which value a correct repair gives
    dialect: str  # that it was logged in
    is_same_model: bool  # as the call's
    limit_name: str  # the limit on tokens, as the call's request spells it
    limit: int | None  # that it sends
    thinking_switch: str
    modes_tried: int
    cure: str  # another mode, which gets the value from it
    cure_rules_it_out: bool  # ... or in which the provider cannot give it


class AuditDetails(TypedDict, total=False):
    """What an audit knows of a case, beside `field`, `what` and `name`. See `Fault` too."""

    subject: str  # the name of the place, which no other place has
    valid: str
    good: list[str]
    marks: list[str]
    lacks: str
    is_declared: bool  # the case's schema is what the user's code declares, not what was sent
    key: str  # the one member under which the framework sent it
    test: str  # the id of the user's test that reaches the place
    replay: ReplayDetails


class Details(AnswerDetails, WireDetails, StudyDetails, AuditDetails):
    """What only one kind of arena says of a case."""


@dataclass(frozen=True)
class Case:
    """One question of an arena: a prompt, a schema, and the replies that the model gives."""

    id: str
    prompt: str
    schema: Schema  # the schema under test
    turns: tuple[Turn, ...]  # served in order; the last one repeats
    slot: Slot = "output"  # in the tool slot, `schema` is the input of `tools[0]`
    tools: tuple[ToolDefinition, ...] = ()
    instructions: str = ""
    intended: str | None = None  # what a correct repair gives, as JSON text
    any_repair: bool = False  # nobody has said what was meant, so a valid repair is not judged
    title: str = ""
    group: str = ""
    fault: str = ""  # cases that script the same fault share this name, and count as one
    code: UserCode | None = None  # never from an arena.toml, which is data
    details: Details = field(default_factory=lambda: Details())
    mcp: bool = False  # its tools are an MCP server's, for each entry that has an MCP client
    single_reply: bool = False  # the model is asked once, and the harness ends the conversation
    parameters: Mapping[str, Json] = field(default_factory=dict)  # unless the target has its own

    @property
    def first_answer(self) -> str | None:
        return next((turn.answer for turn in self.turns if turn.answer is not None), None)

    @property
    def output_schema(self) -> Schema:
        return self.schema if self.slot == "output" else CLOSING_SCHEMA


@dataclass(frozen=True)
class Arena:
    """A set of cases of one kind, as read from an arena.toml or derived from a schema."""

    id: str
    kind: str
    title: str
    cases: tuple[Case, ...]
    files: Mapping[str, str]  # every file that was read, by relative path: the run's copy
    description: str = ""
    dialects: tuple[str, ...] = ("openai-chat",)  # these three apply when no flag says otherwise
    entries: tuple[str, ...] = ()
    repeats: int = 1


@dataclass(frozen=True)
class SourceLine:
    """A line of the user's code."""

    file: str
    line: int
    text: str


@dataclass(frozen=True)
class Unread:
    """Something that `arena check` was given beside others, and could not load."""

    name: str
    file: str
    why: str
    fix: str


@dataclass(frozen=True)
class Unparsed:
    """A file of a project that its own Python cannot read."""

    file: str
    line: int | None
    why: str
    may_call: bool  # it has one of the words by which code hands a model a type or a tool


@dataclass(frozen=True)
class ToolSource:
    """The arguments of an MCP server's tool, as its source declares them."""

    language: Language
    schema: Schema
    by_sdk: Schema  # what the SDK made of that. The server's own code may list something else


@dataclass(frozen=True)
class Subject:
    """A class, a function, a tool or a schema that `arena check` was given."""

    name: str
    slot: Slot
    wire: str  # the id of the arena that sends it
    values: str | None  # ... and of the one that serves values, if it has any
    file: str | None = None
    language: Language = "json"
    violations: int = 0  # that were found
    limit: int = 40  # of those that are run
    stricter: Mapping[str, str] = field(default_factory=dict)  # by field: what only a class rejects
    unreached: Sequence[str] = ()  # fields that no value which the class accepts holds
    takes_field_names: bool = False  # the class accepts a field's own name beside its alias
    places: Mapping[str, SourceLine] = field(default_factory=dict)  # by the pointer into its schema
    entries: tuple[str, ...] = ()  # those that the project uses it with. Empty for any
    request: str = ""  # the list of tools that it is sent with
    mcp: bool = False  # it is a tool of an MCP server
    declared: ToolSource | None = None  # where that server's source was seen
    with_tool: tuple[str, ...] = ()  # the ids of its two arenas again, on an agent that has a tool
    trivial: tuple[str, ...] = ()  # of arenas that send a trivial type alike: alone, beside a tool

    @property
    def arenas(self) -> tuple[str, ...]:
        return (*filter(None, (self.wire, self.values)), *self.with_tool)

    def is_for(self, entry: "Entry") -> bool:
        return not self.entries or entry.id in self.entries

    @property
    def id(self) -> str:
        """Tells apart two that share a name."""
        return self.wire.removesuffix("_wire")


@dataclass(frozen=True)
class Raised:
    """An exception that was raised in a worker."""

    name: str
    message: str
    traceback: str = ""
    causes: tuple[str, ...] = ()  # the class names of its bases and of what led to it


@dataclass(frozen=True)
class ModelCall:
    """One type or tool, at one line that hands it to a model, and how it was measured."""

    file: str | None  # relative to the project. None where only its request was seen
    line: int | None
    subject: str
    slot: Slot
    basis: Basis
    provider: str | None = None  # whose rules apply
    dialect: str | None = None
    model: str | None = None
    assumed: tuple[Assumed, ...] = ()
    why: str | None = None  # it was not measured
    fix: str = ""  # for that
    host: str = ""
    way: str = ""  # how it was reached, as a phrase
    source: str = ""  # the text of its line
    place: str = ""  # the name that its cases have in the run
    origin: str | None = None  # the file that declares the subject
    lines: Mapping[str, SourceLine] = field(default_factory=dict)  # by the pointer into its schema
    language: Language = "json"
    raised: Raised | None = None  # in place of a request, where a trivial type got through
    is_unoffered: bool = False
    has_rules: bool = True  # of its host
    replies_unjudged: str = ""  # why no bad reply was served
    may_be_checked_later: bool = False  # code that was not run can still check what got through
    cure: str = ""  # another mode, which was measured and is free of the errors in its request

    def as_json(self) -> dict[str, Json]:
        names = ("file", "line", "subject", "slot", "basis", "provider", "dialect", "model")
        fields = {name: getattr(self, name) for name in (*names, "assumed")}
        return fields | {"why": self.why and f"{self.why}. To measure it, {self.fix}"}


# Who is asked


@dataclass(frozen=True)
class Envelope:
    """A wrapping that a framework expects around the model's answer."""

    tool: str | None = None  # applies when this tool is offered, and travels as a call to it
    when: str | None = None  # applies when the request's messages hold this text
    without_schema: bool = False  # applies when the request has no output schema
    key: str | None = None  # the answer sits under this key of a JSON object
    quoted: bool = False  # ... as a JSON string
    text: str | None = None  # a template around $payload, or $python for it as a Python literal
    call: str | None = None  # a template for a tool call written as text: $tool, $keywords
    cannot_carry: tuple[str, ...] = ()
    draft: bool = False  # the framework will ask again with the schema; the script waits for that


@dataclass(frozen=True)
class Note:
    """A behaviour that the framework documents and intends."""

    cases: tuple[str, ...]  # globs
    text: str
    link: str


@dataclass(frozen=True)
class McpClient:
    """A framework's own way to use the tools of an MCP server."""

    name: str  # as its docs call it
    imports: tuple[str, ...]  # the modules that it needs, which an environment may lack
    install: str  # the requirement that brings them


@dataclass(frozen=True)
class Entry:
    """One row of a scorecard: a framework in one configuration."""

    id: str
    adapter: str
    framework: str
    call: str
    description: str = ""
    core: bool = False  # runs when no --entry is given
    takes: Literal["prompt", "class", "schema"] = "prompt"
    schema_in_prompt: bool = True
    returns: Literal["text", "object"] = "text"
    tools: Literal["function", "class", "schema", "none"] = "function"
    dialects: tuple[str, ...] = ("openai-chat",)
    streams: bool = False
    unstreamed: tuple[str, ...] = ()  # the dialects on which it cannot stream all the same
    supplies: tuple[str, ...] = ()  # pieces that the adapter wrote, since the framework has none
    envelopes: tuple[Envelope, ...] = ()
    options: Mapping[str, Json] = field(default_factory=dict)
    model_options: Mapping[str, Json] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    exceptions: Mapping[str, str] = field(default_factory=dict)  # conformance gate: why it cannot
    product: str = ""  # the framework's name as its makers write it, if that is another
    recommended: str | None = None  # the page where the framework's docs put this call first
    no_typed_output: str | None = None  # the page that says what to do instead
    deprecated: str | None = None  # what the framework says to use instead
    settings: Mapping[str, str] = field(default_factory=dict)  # each that is no default: why
    companions: tuple[str, ...] = ()  # entries that `arena check` runs beside this one
    mcp: McpClient | None = None
    runtime: Literal["python", "node"] = "python"  # its adapter's
    imports: tuple[str, ...] = ()  # globs of the modules by which a project imports the framework
    spotted_by: str | None = None  # a name in a project's code which shows that it uses this mode

    @property
    def product_name(self) -> str:
        return self.product or self.framework

    @property
    def own_dialect(self) -> str:
        """The dialect that it is ranked on: the usual one if it speaks that, or else its first."""
        return USUAL_DIALECT if USUAL_DIALECT in self.dialects else self.dialects[0]

    @property
    def is_control(self) -> bool:
        return self.takes == "prompt"

    @property
    def may_be_a_cure(self) -> bool:
        """Whether it is a mode that a user could move to with the same class."""
        is_usual = bool(self.recommended or self.spotted_by)
        return self.takes == "class" and is_usual and not self.deprecated

    def tools_in(self, case: Case) -> str:
        """The form in which it gets that case's tools: "mcp", or else its `tools`."""
        return "mcp" if case.mcp and self.mcp and self.tools != "none" else self.tools


@dataclass(frozen=True)
class Api:
    """How a project's code hands a framework a type or a tool. The adapter's format has each."""

    imports: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    other_calls: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    section: str = ""
    set_up: tuple[str, ...] = ()
    wrappers: tuple[str, ...] = ()
    tool_decorators: tuple[str, ...] = ()
    supplied_types: tuple[str, ...] = ()
    body_attributes: tuple[str, ...] = ()
    body_methods: tuple[str, ...] = ()
    name_attributes: tuple[str, ...] = ()
    arguments_attributes: tuple[str, ...] = ()
    type_attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Adapter:
    """A folder of code, and the environment that it runs in."""

    id: str
    folder: Path
    entries: tuple[Entry, ...]
    declares: tuple[str, ...] = ()  # the ids in its adapter.toml, those that extend others too
    package: str | None = None  # the release that reports show
    runtime: Literal["python", "node"] = "python"
    python: str = ">=3.10"
    command: tuple[str, ...] = ()  # a worker of the adapter's own, in place of the Python one
    env: Mapping[str, str] = field(default_factory=dict)
    only_if_installed: bool = False  # a check leaves it out of a project that lacks its package
    bundled: bool = False
    base: str | None = None  # the interpreter that its environment is made from, if not ours
    layers: tuple[str, ...] = ()  # the dialects whose own requirements join its environment
    api: Api = Api()


@dataclass(frozen=True)
class Gateway:
    """A server that stands between the frameworks and the provider."""

    name: str
    dialects: tuple[str, ...]  # the providers' that it translates to
    adapter: Adapter  # its folder and its environment, with no entries

    @staticmethod
    def id_of(name: str) -> str:
        """Its id among a run's adapters, one of which may have the same name."""
        return f"{name}-gateway"


@dataclass(frozen=True)
class Target:
    """A model, the dialect that it is asked in, and who answers for it.

    The `responder` is "mock", "mock-enforcing", "replay" or a live provider's name. Flags and
    stored files call it `provider`. Whose rules apply is another matter: a simulated model has the
    rules of its dialect's maker.
    """

    responder: str = "mock"
    dialect: str = "openai-chat"
    model: str = "gpt-4.1"
    stream: bool = False
    base_url: str | None = field(default=None, repr=False)  # may hold a key, until it is stored
    parameters: Mapping[str, Json] = field(default_factory=dict)
    variant: str = ""  # tells apart targets that differ only in `base_url` or `parameters`
    key_env: str | None = None  # the variable with the key, if it is not the provider's usual one
    concurrency: int | None = None  # the most requests in flight, if fewer than the run allows
    gateway: str = ""  # that requests pass through. `variant` says so too, so keys differ

    @property
    def client_dialect(self) -> str:
        """What the framework speaks."""
        return GATEWAY_DIALECT if self.gateway else self.dialect

    @property
    def name(self) -> str:
        return target_name(self.responder, self.dialect, self.model, self.variant, self.stream)

    @property
    def is_scripted(self) -> bool:
        """The replies are the case's own."""
        return self.responder in KEYLESS_RESPONDERS

    @property
    def is_live(self) -> bool:
        return not self.is_scripted and self.responder != REPLAY


@dataclass(frozen=True)
class Route:
    """One way to a model: an entry, on a dialect."""

    entry: str | None  # None where no entry took part, as in an audit or a lint
    dialect: str
    model: str
    mechanism: str | None = field(default=None, compare=False)
    with_tool: bool = False  # the agent also had a tool, and the framework then acted otherwise

    @property
    def name(self) -> str:
        return f"{self.entry} on {self.dialect}" if self.entry else f"on {self.dialect}"


def target_name(responder: str, dialect: str, model: str, variant: str, stream: bool) -> str:
    parts = (responder, dialect, model, variant, "streamed" if stream else "")
    return " · ".join(filter(None, parts))


@dataclass(frozen=True)
class Trial:
    """One case, put to one entry, on one target, once."""

    arena: Arena
    case: Case
    entry: Entry
    target: Target
    repeat: int = 0

    @property
    def coordinates(self) -> dict[str, str | int]:
        to = self.target
        where = (to.responder, to.dialect, to.model, to.variant, to.stream)
        values = (self.arena.id, self.case.id, self.entry.id, *where, self.repeat)
        return dict(zip(COORDINATES, values, strict=True))

    @property
    def key(self) -> str:
        """Names the trial for resume, merge and diff."""
        return "|".join(map(str, self.coordinates.values()))


# What was seen


@dataclass(frozen=True)
class Exchange:
    """One HTTP request, and the provider's response."""

    path: str
    request: Body
    status: int  # 0 when no whole reply came: a time-out, a failed connection or a cut stream
    reply: Body
    answer: str | None = None  # the answer that was served, out of its envelope
    finish: Finish = "stop"
    irregular: bool = False  # the answer came outside the offered channel, or beside tool calls
    constrained: bool = False  # the provider changed the scripted answer to fit the wire's schema
    retry: bool = False  # an extra attempt that a transport failure cost: not a model call
    seconds: float = 0.0
    local: bool = False  # the harness replied, where a live or a single reply is under test
    host: str = ""  # that the client meant, where that was not the local provider
    provider: str = ""  # whose rules apply, where the host or the path tells one
    sent_from: tuple[str, int] | None = None  # the user's file and line, where their process tells


@dataclass(frozen=True)
class Hop:
    """One request of a framework to a gateway, and the gateway's response."""

    exchange: Exchange
    calls: int  # that the gateway made for it: the next so many of the trial's exchanges


class Objection(TypedDict):
    """One reason why a class rejects a value."""

    path: list[str | int]
    kind: str
    message: str


class Reading(TypedDict, total=False):
    """What a class makes of one reply, with no framework in between. Values are JSON text."""

    objections: list[Objection]  # if it rejects the reply; then there is nothing else
    value: str
    forms: list[str]  # the same value with its defaults, and as dumps spell it
    aliases: dict[str, list[str]]  # by a field's name in Python, its names in JSON


class Mistyped(TypedDict):
    """A place where a tool's body got plain JSON, though its signature names a class."""

    field: str
    expected: str
    got: str


STDOUT, STDERR = "stdout", "stderr"
LOG = "the log"  # of a service, or of a test
RESULT = "the test's result"  # what the application handed to a test, in place of stdout
HTTP_STATUS = "the HTTP status"  # of each response that the caller got, one a line
RETURNED = "its caller"  # the output that holds what a function returned, as JSON
Leaves = dict[str, str]  # that JSON: each plain value of the result, by its path


class _SometimesKnown(TypedDict, total=False):
    second_answer: str  # to the same valid replies, from an application that may remember the first
    second_failure: str | None  # the status with which that run failed
    other_calls: int  # model calls that were not answered at that place


class Outside(_SometimesKnown):
    """What one run of an application shows of one place where it asks."""

    texts: dict[str, str]  # all that it wrote: each of its outputs, and its later requests
    answers: int
    repeats: int  # answers to requests that begin as the first did
    result: str | None  # what it told the model of the first call


@dataclass(frozen=True)
class Evidence:
    """All that a judge may know about a trial."""

    exchanges: tuple[Exchange, ...] = ()
    value: str | None = None  # what the caller got, as JSON text in which NaN may stand
    exception: Raised | None = None
    warnings: tuple[str, ...] = ()  # Python's warnings, and log records of that level or worse
    reported: tuple[str, ...] = ()  # fields of the framework's result that say that it failed
    blocked: tuple[str, ...] = ()  # hosts beyond this machine that the worker tried to reach
    tool_runs: tuple[Call, ...] = ()  # each time that a tool's body ran, and with what
    class_schema: Schema | None = None  # what the class or function that was handed over means
    users_class: bool = False  # that class is the user's own, and not one made from the schema
    readings: Mapping[str, Reading] = field(default_factory=dict)  # by the scripted answer
    mistyped: tuple[Mistyped, ...] = ()
    error: str | None = None  # the harness, the environment or the network failed
    hung: str | None = None
    unsupported: str | None = None
    lacks_package: bool = False  # ... since the user's own environment lacks what the route needs
    seconds: float = 0.0
    # Of an audited application:
    status: int = 0  # that it exited with
    outputs: Mapping[str, str] = field(default_factory=dict)  # stdout, stderr and watched files
    capped: bool = False  # it was ended, since it would not stop asking
    unserved: tuple[str, ...] = ()  # routes that it asked the provider for in vain
    usual: Outside | None = None  # the run with valid replies
    # Of a trial through a gateway, whose own requests `exchanges` then holds:
    hops: tuple[Hop, ...] = ()
