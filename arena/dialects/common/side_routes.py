"""Answers the requests that are no model call, such as for embeddings, from a dialect's table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from arena.bodies import Body
from arena.dialects.common import reading, writing
from arena.dialects.neutral import MalformedError, Response
from arena.model import Json


@dataclass(frozen=True)
class SideRequest:
    method: str
    path: str  # with its query
    body: Body = ""
    headers: Mapping[str, str] = field(default_factory=dict)  # names are in lower case
    provider: str = ""  # at its host, if that is known
    usual_model: str = ""  # of that provider, if it is no dialect's maker

    @property
    def fields(self) -> reading.Fields:
        return reading.parse_object(self.body)

    @property
    def tokens(self) -> int:
        return writing.tokens(len(self.body))

    @property
    def maker(self) -> str:
        """Whose API it is in. Three makers have a /v1/models, each in its own form."""
        if "anthropic-version" in self.headers:
            return "anthropic"
        by_its_path = re.search("/v1(alpha|beta)/models|[?&]key=", self.path)
        return "gemini" if by_its_path or "x-goog-api-key" in self.headers else "openai"


SideRoute = Callable[[SideRequest], Response | None]

# By a method and a pattern for the end of the path. A function takes the request and the pattern's
# named groups. It returns the reply's JSON, or None for a request that it does not serve.
RouteTable = Mapping[tuple[str, str], Callable[..., Json]]


def from_table(routes: RouteTable, write_error: Callable[[int, str], Response]) -> SideRoute:
    def answer(request: SideRequest) -> Response | None:
        path = unquote(reading.endpoint(request.path))
        for (method, pattern), serve in routes.items():
            if method == request.method and (found := re.search(f"{pattern}$", path)):
                try:
                    fields = reading.reader(serve)(request, **found.groupdict(""))
                except MalformedError as error:
                    return write_error(400, str(error))
                return None if fields is None else Response(200, writing.compact(fields))
        return None

    return answer
