"""What an adapter is handed for one trial."""

import asyncio
import copy
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from arena.worker import classes
from arena.worker.annotations import left_as_json
from arena.worker.encode import encode

T = TypeVar("T")


class UnknownDialectError(Exception):
    """The adapter has no code for a dialect that it declares. The framework is not at fault."""

    def __init__(self, dialect: str) -> None:
        super().__init__(
            f'the adapter has no code for the dialect "{dialect}", which its adapter.toml declares'
        )


def last(stream: Iterable[T]) -> T | None:
    """A stream's last item, which is the value if each item is the whole object so far."""
    items = list(stream)
    return items[-1] if items else None


def wait(work: Awaitable[T]) -> T:
    """Runs an asynchronous step of a plain function on the worker's event loop."""
    return asyncio.get_event_loop().run_until_complete(work)


@dataclass(frozen=True)
class Endpoint:
    """The provider to call. It is hashable, so `functools.cache` can keep a client for it."""

    dialect: str
    base_url: str  # as the vendor's own SDK takes it
    api_key: str  # never a real one
    model: str
    stream: bool
    _options: str = "{}"

    @property
    def options(self) -> dict[str, Any]:
        """The entry's `model_options`."""
        options: dict[str, Any] = json.loads(self._options)
        return options

    def pick(self, by_dialect: Mapping[str, T]) -> T:
        """What the table holds for this endpoint's dialect."""
        if self.dialect not in by_dialect:
            raise UnknownDialectError(self.dialect)
        return by_dialect[self.dialect]


class Tool:
    """One tool, in each form that frameworks take. Its body records the call and does no check."""

    def __init__(self, spec: dict[str, Any], runs: list[dict[str, str]]) -> None:
        self.name: str = spec["name"]
        self.description: str = spec["description"]
        self.schema: dict[str, Any] = copy.deepcopy(spec["schema"])
        self._spec, self._runs = spec, runs
        self.mistyped: list[dict[str, str]] = []  # filled in as a function's body runs

    def run(self, /, *positional: Any, **arguments: Any) -> str:
        """The tool's body. It takes keywords, or all the arguments as one object."""
        received = positional[0] if len(positional) == 1 and not arguments else arguments
        self._runs.append({"tool": self.name, "arguments": encode(received)})
        return str(self._spec["result"])

    @property
    def input_class(self) -> Any:
        """A Pydantic class for the arguments."""
        return classes.load(self._spec["class"])

    @cached_property
    def function(self) -> Any:
        """A plain function with the tool's name, docstring and annotated parameters.

        Where the user gave a function, it is that one, or `decorated` if there is such a tool.
        """
        return self._as_function("field")

    @cached_property
    def documented_function(self) -> Any:
        """`function`, with its parameters' descriptions in the docstring's `Args:` section."""
        return self._as_function("docstring")

    @cached_property
    def annotated_function(self) -> Any:
        """`function`, with its parameters' descriptions in `Annotated[int, "a string"]`."""
        return self._as_function("string")

    @cached_property
    def decorated(self) -> Any:
        """The user's own tool, if this framework's decorator made it. Otherwise None."""
        tool = classes.users_tool(self._spec["class"])
        return tool.decorated(self._spec["imports"], self._body(tool.hints)) if tool else None

    def _as_function(self, style: classes.DescriptionStyle) -> Any:
        if tool := classes.users_tool(self._spec["class"]):
            return self.decorated or tool.plain(self._spec["imports"], self._body(tool.hints))
        hints: dict[str, Any] = {}
        body = self._body(hints)
        function = classes.as_function(self.input_class, self.name, self.description, body, style)
        hints |= function.__annotations__
        return function

    def _body(self, hints: dict[str, Any]) -> Callable[..., str]:
        def body(**arguments: Any) -> str:
            for name, value in arguments.items():
                self.mistyped += left_as_json(value, hints.get(name), name)
            return self.run(**arguments)

        return body


class Task:
    """One trial's inputs, as an adapter's function gets them."""

    def __init__(self, message: dict[str, Any], runs: list[dict[str, str]]) -> None:
        options = json.dumps(message["model_options"])
        self.endpoint = Endpoint(**message["endpoint"], _options=options)
        self.instructions: str = message["instructions"]
        self.prompt: str = message["prompt"]
        self.schema: dict[str, Any] = message["schema"]
        self.tools = [Tool(spec, runs) for spec in message["tools"]]
        # Set in place of `tools`, when the framework's own MCP client is to fetch them from there.
        self.mcp_url: str | None = (message.get("mcp") or {}).get("url")
        self.options: dict[str, Any] = message["options"]
        self.reported: list[str] = []
        self._class = message["class"]

    def report(self, field: str, value: object) -> None:
        """Records a field by which the framework's result says that it failed, if it is set."""
        if value:
            self.reported.append(f"{field}: {value}")

    @property
    def output_class(self) -> Any:
        """A Pydantic class for the answer, for an entry with `takes = "class"`."""
        return classes.load(self._class)

    @property
    def output_type(self) -> Any:
        """`output_class`, except that a list or a union comes as itself."""
        return classes.as_type(self.output_class)
