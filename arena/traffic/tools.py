"""The tools that a request offers, and what frameworks do to their names and parameters."""

import re

from arena.dialects.neutral import Request, WireSchema
from arena.model import Schema


def callable_tools(request: Request) -> list[WireSchema]:
    if request.tool_choice == "none":
        return []
    return [tool for tool in request.tools if request.named_tool in (None, tool.name)]


def offered_tool(request: Request, name: str) -> WireSchema | None:
    return next((tool for tool in request.tools if bare(tool.name) == bare(name)), None)


def bare(name: str) -> str:
    """Frameworks respell names, so case and punctuation do not count."""
    return re.sub(r"[\W_]", "", name).lower()


def only_property(schema: Schema) -> str | None:
    names = list(schema.get("properties", {}))
    return names[0] if len(names) == 1 else None


def lifted_parameter(sent: Schema, given: Schema) -> str | None:
    """Some frameworks offer the members of a function's only parameter as the tool's own."""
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
