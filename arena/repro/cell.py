"""One stored trial, with all that a script of it needs."""

import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from arena.dialects import BY_NAME
from arena.dialects.bedrock import dummy_credentials
from arena.dialects.common.side_routes import SideRequest
from arena.escaping import one_line
from arena.model import CALL_CAP, Adapter, Evidence, Exchange, Json, Trial
from arena.report.explained import explain
from arena.repro.literals import WIDTH
from arena.repro.replies import RecordedReply, recorded_replies
from arena.repro.requirements import PACKAGES
from arena.results import AnswerRow, Row
from arena.server import mcp
from arena.store.reader import Run

_QUIET = {"DO_NOT_TRACK": "1", "OTEL_SDK_DISABLED": "true", "no_proxy": "127.0.0.1"}
_SIDE_ROUTES = ("/messages/count_tokens", ":countTokens", "/count-tokens", "/api/show")
_MCP_REVISION = "2025-06-18"  # that old clients and new ones all take
_AS_EXPECTED = ("valid", "raised", "reprompted", "repaired")
_LONGEST = 160  # of a message that is quoted


@dataclass(frozen=True)
class ReproCell:
    """A trial's facts, in the forms that the script templates print."""

    run: Run
    row: Row
    trial: Trial
    evidence: Evidence
    adapter: Adapter
    task: Json  # the worker's message
    exact: bool  # every pin, and every reply as it was recorded

    @property
    def exchanges(self) -> list[Exchange]:
        return [each for each in self.evidence.exchanges if not each.retry]

    @property
    def replies(self) -> list[RecordedReply]:
        return recorded_replies(self.exchanges, exact=self.exact)

    @property
    def has_repeats(self) -> bool:
        return any(reply.times > 1 for reply in self.replies)

    @property
    def is_binary(self) -> bool:
        return any(isinstance(each.reply, bytes) for each in self.exchanges)

    @property
    def shows_request(self) -> bool:
        return self.row["kind"] == "wire"

    @property
    def env(self) -> dict[str, str]:
        """Variables that stop telemetry, and an AWS SDK's search for credentials."""
        endpoint = self.task["endpoint"]
        aws = dummy_credentials(endpoint["api_key"]) if endpoint["dialect"] == "bedrock" else {}
        return _QUIET | aws | dict(self.adapter.env)

    @property
    def side_routes(self) -> dict[str, str]:
        """The replies to what a client may ask besides the model, by the end of the path."""
        answer = BY_NAME[self.task["endpoint"]["dialect"]].side_route
        replies = {path: answer(SideRequest("POST", path)) for path in _SIDE_ROUTES}
        return {path: str(reply.body) for path, reply in replies.items() if reply}

    @property
    def mcp_results(self) -> dict[str, Json]:
        """What the stand-in for an MCP server answers, by the method or by the tool's name."""
        tools, greeting = self.trial.case.tools, {"protocolVersion": _MCP_REVISION}
        asked = {method: (method, greeting) for method in ("initialize", "ping", "tools/list")}
        asked |= {tool.name: ("tools/call", {"name": tool.name}) for tool in tools}
        return {key: mcp.McpStandIn(tools).answer(*each)["result"] for key, each in asked.items()}

    def requirements(self, imported: Collection[str]) -> list[str]:
        """The packages to install for a script that has these imports."""
        uses = [self.task["endpoint"]["dialect"], *(["mcp"] if self.task["mcp"] else [])]
        versions = self.run.packages(self.trial.entry.id)
        packages = PACKAGES[self.adapter.runtime](self.adapter, versions, uses)
        return packages.every_pin(imported) if self.exact else packages.direct(imported)

    def comment(self, mark: str) -> str:
        """What happens, and what should, for someone who has never heard of `arena`."""
        indents = {"initial_indent": f"{mark} ", "subsequent_indent": f"{mark}   "}
        return "\n".join(
            textwrap.fill(one_line(line), WIDTH, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
            for line in self._about()
        )

    def _about(self) -> Iterator[str]:
        yield f"Needs no key. {one_line(self._setting(), _LONGEST)}"
        yield f"Expected: {self._expected()}"
        if self.row["kind"] == "wire":
            yield f"Got: {explain(self.row).sentence}"
            if self.evidence.exception and self.exchanges:
                yield f"And then: {self._got()}"
        elif self.row["kind"] == "answer" and self._is_as_expected(self.row):
            yield f"Got, as expected: {self._got()}"
        else:
            yield f"Got: {self._got()}"
        signal = self.row.get("signal") or next(iter(self.evidence.warnings), None)
        if signal and self.row["outcome"] != "runaway":  # that would be about the server's refusal
            yield f"The framework says: {one_line(str(signal), _LONGEST)}"

    @staticmethod
    def _is_as_expected(row: AnswerRow) -> bool:
        return row["state"] in _AS_EXPECTED and not row["harm"]

    def _setting(self) -> str:
        case = self.trial.case
        if self.shows_request:
            return f"The schema: {case.title or case.schema.get('title') or case.id}"
        if what := case.details.get("what"):
            return (
                f"A scripted model gets {case.details.get('field') or 'the answer'} wrong: {what}"
            )
        return f"A scripted model sends: {case.title or case.id}"

    def _expected(self) -> str:
        row = self.row
        if self.shows_request:
            return "a request whose schema means the same, and that the provider accepts."
        if row.get("false_rejection"):
            return "the first reply is accepted, since it fits the schema."
        if row["outcome"] in ("runaway", "hung"):
            return "an exception, after a few attempts."
        if row.get("first_reply") == "valid" and row.get("class_accepts") is not False:
            return "the value that the model sent."
        if self.trial.case.slot == "tool":
            return "the tool runs with valid arguments that the model sent, or not at all."
        return "a valid value that the model sent, or an exception."

    def _got(self) -> str:
        row, raised = self.row, self.evidence.exception
        calls = f" after {row['calls']} calls" if row["calls"] > 1 else ""
        if row["outcome"] == "runaway":
            return f"it is still asking after {CALL_CAP} calls, so the server refuses the next."
        if row["outcome"] == "hung":
            return f"no end. {self.evidence.hung}"
        if raised:
            return f"{raised.name}{calls}: {one_line(_without_address(raised.message), _LONGEST)}"
        if row["outcome"] == "returned_nothing":
            nothing = "no run of the tool" if self.trial.case.slot == "tool" else "no value"
            return f"{nothing}{calls}, and no exception."
        if row.get("silent_failure"):
            problem = next(iter(row["score"]["problems"]), "no valid reply held it")
            if isinstance(row["value"], str) and re.fullmatch("/: .* is not of type .*", problem):
                problem = "plain text, in place of the type that was asked for"
            problem = one_line(problem.removeprefix("/: "), _LONGEST)
            return f"no exception{calls}, and a bad value: {problem}"
        return f"a valid value{calls}."


def _without_address(message: str) -> str:
    return re.sub(r"http://127\.0\.0\.1:\d+\S*", "the server", message)
