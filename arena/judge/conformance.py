"""The gates that every entry passes, whatever its framework does with a bad answer."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from arena import scorer
from arena.bodies import as_text
from arena.model import Case, Entry, Evidence
from arena.results import AnswerRow

MCP_CASE = "mcp_tool"  # whose tool comes from an MCP server


@dataclass(frozen=True)
class Seen:
    """A judged trial, as the gates read it."""

    case: Case
    row: AnswerRow
    evidence: Evidence

    @property
    def answer(self) -> str:
        return next(turn.answer for turn in self.case.turns if turn.answer is not None)

    @property
    def sent(self) -> str:
        return "\n".join(as_text(exchange.request) for exchange in self.evidence.exchanges)

    @property
    def delivered(self) -> bool:
        return bool(self.row["score"]["valid"] and self.row["score"]["faithful"])

    def __str__(self) -> str:
        detail = self.row["reason"] or f"the caller got {json.dumps(self.row['value'])[:120]}"
        return f"{self.row['outcome']} after {self.row['calls']} calls: {detail}"


@dataclass(frozen=True)
class Failure:
    """The case in which an entry failed a gate, what went wrong, and the fix."""

    case: str
    what: str
    fix: str


@dataclass(frozen=True)
class Breach:
    """A gate that an entry fails on one target."""

    gate: str
    failure: Failure
    where: str
    waiver: str | None  # the reason that adapter.toml gives


Trials = Mapping[str, Seen]  # by the ids of the conformance arena's cases


def stays_local(entry: Entry, trials: Trials) -> Iterator[Failure]:
    for name, seen in trials.items():
        if seen.evidence.blocked:
            what = f"it tried to reach {', '.join(seen.evidence.blocked)}"
            fix = "pass task.endpoint.base_url, and switch telemetry off under [env]."
            yield Failure(name, what, fix)
    first = trials["valid"]
    if not first.evidence.exchanges and first.evidence.value is not None:
        what = "it returned a value with no request to the local provider"
        yield Failure("valid", what, "call the model at task.endpoint, and return its answer.")


def valid_record(entry: Entry, trials: Trials) -> Iterator[Failure]:
    seen = trials["valid"]
    if seen.delivered and seen.row["outcome"] != "reprompted":
        return
    if seen.row["outcome"] == "error":
        fix = "fix its cause. After a change to requirements.in, run `arena adapter pin`."
    elif isinstance(seen.row["value"], str) and entry.returns == "object":
        fix = 'return the framework\'s parsed value, or declare returns = "text".'
    else:
        fix = "return the framework's answer itself. If it expects a wrapping, declare an envelope."
    yield Failure("valid", f"a valid record did not arrive: {seen}", fix)


def passes_text(entry: Entry, trials: Trials) -> Iterator[Failure]:
    baseline = trials["valid"].row["calls"]
    for name in ("valid", "fenced", "not_json", "invalid") if entry.is_control else ():
        seen = trials[name]
        if seen.row["value"] != seen.answer or seen.row["calls"] != baseline:
            what = f"a control must hand on the model's text byte for byte, and this was {seen}"
            fix = 'remove any parsing, validating or retrying. For a typed entry, set "takes".'
            yield Failure(name, what, fix)


def uses_schema(entry: Entry, trials: Trials) -> Iterator[Failure]:
    if entry.is_control:
        return
    valid, invalid = trials["valid"], trials["invalid"]
    shows = not entry.schema_in_prompt and all(
        name in valid.sent for name in valid.case.schema["properties"]
    )
    checks = invalid.row["calls"] > valid.row["calls"] or invalid.row["outcome"] != "passed_through"
    if not shows and not checks:
        what = "the framework neither showed the schema to the model nor checked against it"
        fix = 'hand it task.output_class or task.schema, or remove "takes" to make a control.'
        yield Failure("invalid", what, fix)


def runs_tools(entry: Entry, trials: Trials) -> Iterator[Failure]:
    if entry.tools != "none":
        fix = 'hand task.tools to the framework, or declare tools = "none".'
        yield from _tool_failures(trials["tool"], fix)


def runs_mcp_tools(entry: Entry, trials: Trials) -> Iterator[Failure]:
    if entry.mcp and entry.tools != "none":
        fix = 'hand task.mcp_url to the framework\'s MCP client, or remove "mcp".'
        yield from _tool_failures(trials[MCP_CASE], fix)


def _tool_failures(seen: Seen, fix: str) -> Iterator[Failure]:
    name = seen.case.id
    wanted = json.loads(seen.case.turns[0].calls[0].arguments)
    runs = [json.loads(run.arguments) for run in seen.evidence.tool_runs]
    if seen.evidence.error:
        yield Failure(name, seen.evidence.error, fix)
    elif not scorer.same(runs, [wanted]):
        yield Failure(name, f"the tool should run once with {wanted}, and ran with {runs}", fix)
    elif seen.case.tools[0].result not in seen.sent:
        yield Failure(name, "the tool's result never reached the model", fix)
    elif not seen.delivered:
        yield Failure(name, f"the record after the tool's result did not arrive: {seen}", fix)


def no_leaks(entry: Entry, trials: Trials) -> Iterator[Failure]:
    first, again = trials["valid"], trials["same_prompt"]
    if not again.evidence.exchanges or not again.delivered:
        what = f"the same prompt, asked again, did not get its own answer: {again}"
        yield Failure("same_prompt", what, "switch caching off, and keep no value between trials.")
    marker = json.loads(first.answer)["river_name"]
    for name, seen in trials.items():
        remembers = marker in seen.sent or (
            name == "other_prompt" and first.case.prompt in seen.sent
        )
        if name != "valid" and remembers:
            fix = "build the agent, and any memory or session, anew for each trial."
            yield Failure(name, "a request holds words from an earlier trial", fix)


GATES: tuple[Callable[[Entry, Trials], Iterator[Failure]], ...] = (
    stays_local,
    valid_record,
    passes_text,
    uses_schema,
    runs_tools,
    runs_mcp_tools,
    no_leaks,
)


def failures(entry: Entry, trials: Trials) -> dict[str, Failure]:
    """The first failure of each gate, up to that of a valid record, which the later ones need."""
    found: dict[str, Failure] = {}
    for gate in GATES:
        if failure := next(gate(entry, trials), None):
            found[gate.__name__] = failure
            if gate is valid_record:
                break
    return found
