"""Whether this environment has the framework's MCP client, which is often an optional extra."""

import warnings
from importlib import import_module
from typing import Any


def why_missing(mcp: dict[str, Any] | None) -> str | None:
    """Why the client cannot be imported, if so. Its warnings are kept out of the trial."""
    if mcp is None:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for module in mcp["imports"]:
                import_module(module)
    except ImportError as error:
        return f"its MCP client cannot be imported here. Install {mcp['install']} ({error})"
    return None
