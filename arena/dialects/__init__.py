"""The registry of dialects. A dialect is one provider's HTTP API, and has a package here.

Everything in these packages is pure, so the provider and the judge read the wire with one code.
"""

from importlib import import_module

from arena.dialects.dialect import Dialect

# In the order of lists and reports. docs/architecture.md says how to add one.
_PACKAGES = (
    "openai_chat",
    "openai_responses",
    "anthropic",
    "gemini",
    "bedrock",
    "ollama",
    "ai_gateway",
)

_ALL: list[Dialect] = [import_module(f"{__name__}.{package}").DIALECT for package in _PACKAGES]

BY_NAME = {dialect.name: dialect for dialect in _ALL}
DIALECTS = tuple(dialect.name for dialect in _ALL if dialect.has_trials)
DEFAULT_DIALECTS = tuple(dialect.name for dialect in _ALL if dialect.is_default)
DEFAULT_MODELS = {dialect.name: dialect.default_model for dialect in _ALL}
LABELS = {dialect.name: dialect.label for dialect in _ALL}


def for_path(path: str) -> Dialect | None:
    """The dialect whose endpoint this is. The path may have any prefix, and a query string."""
    return next((dialect for dialect in _ALL if dialect.handles(path)), None)
