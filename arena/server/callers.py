"""The lines of the user's code that a request came through, as a header of arena's tells them."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlencode

import msgspec

from arena import worker

Stack = list[tuple[str, int]]  # the project's files and lines, from the inside out

_PRELOAD = Path(worker.__file__).with_name("node") / "drive" / "audited.mjs"


def lines_of(headers: Mapping[str, str]) -> Stack:
    try:
        return msgspec.json.decode(headers.get(worker.STACK_HEADER, "[]"), type=Stack)
    except msgspec.DecodeError:  # any client may send one
        return []


def node_options(given: str, only: str) -> str:
    """NODE_OPTIONS with which Node sends that header: to every host, or `only` to one."""
    query = urlencode({"root": Path.cwd(), "only": only})
    return f"--import {_PRELOAD.as_uri()}?{query} {given}".strip()
