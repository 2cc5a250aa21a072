"""All that the harness knows of one provider's HTTP API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from arena.bodies import Body
from arena.dialects.common.side_routes import SideRoute
from arena.dialects.neutral import Reply, Request, Response
from arena.model import Json, Target


@dataclass(frozen=True)
class Parameters:
    """What a target and a case want of one request, in no dialect's spelling."""

    values: Mapping[str, Json]  # by their names in `arena schema targets`
    tool_choice: Literal["auto", "required"] | None = None  # None leaves the entry's own
    named_tool: str | None = None  # with "required": the one tool that must be called
    route: str = ""  # as in `Request`
    spellings: Mapping[str, str] = field(default_factory=dict)  # a provider's names for `values`
    body: Mapping[str, Json] = field(default_factory=dict)  # that a provider needs in each request


@dataclass(frozen=True)
class Outgoing:
    """A POST as it will leave for a live host: all that a signature covers."""

    url: str
    headers: Mapping[str, str]
    body: bytes


EndpointOf = Callable[[str, Request], str]  # from a model: the path and query after a base URL
Authenticate = Callable[[Outgoing, str | None], Mapping[str, str]]  # headers, given the key


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str
    label: str  # its name in reports
    maker: str  # the provider whose API it is
    is_default: bool = False  # used when a command names no dialect, or no provider to lint for
    has_trials: bool = True  # if not, it only answers the user's own code, and no flag names it
    default_model: str  # a real one, since frameworks choose their mechanism by the model's name
    rule_books: tuple[str, ...]  # its maker's: one for each way in which it spells a schema

    # Wire shapes. A reader raises `MalformedError`, and `write_reply` may raise `CannotCarryError`.
    handles: Callable[[str], bool]  # is this path a model call of this dialect?
    # Copies into a body the headers that `read_request` needs, since evidence keeps no headers.
    with_headers: Callable[[Body, Mapping[str, str]], Body] = lambda body, headers: body
    read_request: Callable[[str, Body], Request]  # from a path and a body
    read_reply: Callable[[Body], Reply]  # plain or streamed
    write_reply: Callable[[Request, Reply], Response]  # the same input gives the same bytes
    write_error: Callable[[int, str], Response]  # from a status and a message
    history_refusal: Callable[[Request], str | None]  # why the real API would refuse the messages

    # Serving it locally.
    base_path: str  # what the vendor's SDK expects at the end of its base URL
    sdk_variables: Callable[[str, str], Mapping[str, str]]  # point that SDK at a base URL and key
    side_route: SideRoute = lambda request: None  # answers what is no model call, or gives None

    # Reaching it live.
    endpoint: EndpointOf
    authenticate: Authenticate
    secret_headers: tuple[str, ...] = ()  # that `authenticate` fills from no variable of ours
    forwarded_headers: tuple[str, ...] = ()  # of the entry's own, in lower case
    # For the requests that arena makes itself: the body before `with_parameters`, and the headers.
    write_request: Callable[[Request], Json] | None = None
    required_headers: Mapping[str, str] = field(default_factory=dict)
    with_parameters: Callable[[Body, Parameters, Target], Body]  # also sets the target's model
    lacks_parameters: tuple[str, ...] = ()
