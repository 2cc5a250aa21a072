"""One request and one reply, whichever provider's words they came in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from arena.bodies import Body
from arena.model import Call, Finish, Json, Schema, Slot

AUTO_SUFFIX = "-auto"  # after a rule book, for a tool that leaves `strict` to the API
LEAST_THINKING_TOKENS = 1024  # the smallest budget that Claude takes


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # for a tool's result: the call that it answers


@dataclass(frozen=True)
class WireSchema:
    """A schema in a request: a tool's input, or the output format."""

    sent: Schema  # as written, in the provider's own spelling
    meaning: Schema  # as JSON Schema; differs from `sent` for Gemini's OpenAPI subset
    rule_book: str  # whose rules apply: one of the dialect's, perhaps with AUTO_SUFFIX
    strict: bool  # the request asks for constrained decoding
    name: str = ""
    description: str = ""


@dataclass(frozen=True)
class ReplyForm:
    """How a host's chat completions differ from OpenAI's, where its own SDK minds."""

    fields: Mapping[str, Json] = field(default_factory=dict)  # in each reply, and in each chunk
    whole_calls: bool = False  # a stream has each tool call in one piece
    usage_in: str = ""  # the field of a stream's last chunk that has it unasked. A dot nests it
    thinking_in: str = ""  # the field of a message that has the model's reasoning


@dataclass(frozen=True)
class Request:
    model: str
    messages: tuple[Message, ...]
    tools: tuple[WireSchema, ...] = ()
    tool_choice: Literal["auto", "required", "none"] = "auto"
    named_tool: str | None = None  # with "required": the one tool that must be called
    output: WireSchema | None = None
    json_object: bool = False  # JSON was asked for, with no schema
    stream: bool = False
    body: Json = field(default=None, repr=False, compare=False)
    sse: bool = True  # a stream is server-sent events; Gemini can also stream a JSON array
    route: str = ""  # which of its dialect's endpoints it came by, where their shapes differ
    thinking: bool | None = None  # True for a fixed budget. None leaves it to the model
    thinking_switch: str = ""  # the setting by which it asks for thinking in this reply, if it does
    rule_book: str = ""  # whose rules apply to its settings
    reply_form: ReplyForm = field(default_factory=ReplyForm, repr=False, compare=False)

    @property
    def schemas(self) -> list[tuple[Slot, WireSchema]]:
        """Each tool's input, and then the output format."""
        found: list[tuple[Slot, WireSchema]] = [("tool", tool) for tool in self.tools]
        if self.output:
            found.append(("output", self.output))
        return found


@dataclass(frozen=True)
class Reply:
    text: str | None = None  # for a refusal, its words
    calls: tuple[Call, ...] = ()
    finish: Finish = "stop"
    input_tokens: int = 0
    output_tokens: int = 0
    withheld: bool = False  # the host found the model's call or output bad, and left it out
    # A block before the rest. It is empty where the provider hides its words.
    thinking: str | None = field(default=None, repr=False)  # no part of the reply's id


@dataclass(frozen=True)
class Response:
    status: int
    body: Body
    content_type: str = "application/json"


class MalformedError(ValueError):
    """The bytes are not a request, or not a whole reply, of this dialect."""


class CannotCarryError(ValueError):
    """The channel has no way to hold these bytes. The message says why."""
