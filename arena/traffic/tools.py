"""The tools that a request offers, and what frameworks do to their names and parameters."""

import re

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema

_SERVERS_NAME = "mock_"  # an adapter gives it to an MCP client that asks for one
_AFTER_AN_ADDRESS = re.compile(r"\w*?127_0_0_1_\d+_lane_\d+_mcp_(.+)")


def callable_tools(request: Request) -> list[WireSchema]:
    if request.tool_choice == "none":
        return []
    return [tool for tool in request.tools if request.named_tool in (None, tool.name)]


def offered_tool(request: Request, name: str) -> WireSchema | None:
    return next((tool for tool in request.tools if is_named(tool.name, name)), None)


def is_named(offered: str, name: str) -> bool:
    """Whether the offered tool is that one.

    An MCP client may add the server's name, or its address and a hash.
    """
    if (match := _AFTER_AN_ADDRESS.fullmatch(offered)) is None:
        return bare(name) in (bare(offered), bare(offered.removeprefix(_SERVERS_NAME)))
    start = re.sub(r"_[0-9a-f]{8}$", "", match[1])
    return bare(match[1]) == bare(name) or (
        start != match[1] and bare(name).startswith(bare(start))
    )


def bare(name: str) -> str:
    """The name without case and punctuation, which frameworks change."""
    return re.sub(r"[\W_]", "", name).lower()


def only_property(schema: Schema) -> str | None:
    names = list(schema.get("properties", {}))
    return names[0] if len(names) == 1 else None


def lifted_parameter(sent: Schema, given: Schema) -> str | None:
    """The function's only parameter, if a framework offers its members as the tool's own."""
    if (name := only_property(given)) is None:
        return None
    from arena.schema.tree import root_of
    from arena.schema.values.shapes import shapes
    from arena.scoring.validation import UncheckableError

    try:
        inner, offered = (
            {bare(member) for shape in shapes((node,)) for member in shape.names}
            for node in (*root_of(given).each("properties"), root_of(sent))
        )
    except UncheckableError:
        return None
    return name if inner & offered and bare(name) not in offered else None


def last_result(request: Request) -> str | None:
    """What the application said to the model's latest call."""
    results = [message.text for message in request.messages if message.role == "tool"]
    return results[-1] if results else None
