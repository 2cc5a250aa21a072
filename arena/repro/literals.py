"""Values as code that is easy to read, and the templates that hold them."""

import base64
import json
import pprint
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from arena.bodies import Body
from arena.model import Json

WIDTH = 100
_PIECE = re.compile(r".{1,88}\Z|.{40,88}[,\n]|.{1,88}", re.DOTALL)  # ends at a comma if it can


def render(template: str, **context: Json) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    # No autoescape: this is code, and every value goes through a filter that quotes it.
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.filters |= {
        "python": python_literal,
        "python_body": _python_body,
        "python_source": _python_source,
        "node": json.dumps,
        "node_body": _node_body,
    }
    return templates


def python_literal(value: Json) -> str:
    if isinstance(value, str):
        return repr(value)
    return pprint.pformat(value, width=WIDTH - 8, sort_dicts=False, compact=True)


def _python_body(body: Body) -> str:
    """Adjacent literals. They are raw where that spares a reader doubled backslashes."""
    if isinstance(body, bytes):
        return "\n".join(repr(body[at : at + 60]) for at in range(0, len(body) or 1, 60))
    pieces = _PIECE.findall(body) or [""]
    return "\n".join(f"r'{each}'" if _can_be_raw(each) else repr(each) for each in pieces)


def _can_be_raw(text: str) -> bool:
    return "\\" in text and text.isprintable() and "'" not in text and not text.endswith("\\")


def _python_source(code: str) -> str:
    return repr(code) if "'''" in code or not code.endswith("\n") else f"r'''\n{code}'''"


def _node_body(body: Body) -> str:
    if isinstance(body, bytes):
        return f'Buffer.from("{base64.b64encode(body).decode()}", "base64")'
    return " +\n".join(map(_node_text, _PIECE.findall(body) or [""]))


def _node_text(text: str) -> str:
    """A literal in single quotes, since a body is full of double ones."""
    escaped = json.dumps(text)[1:-1].replace('\\"', '"').replace("'", "\\'")
    return f"'{escaped}'"
