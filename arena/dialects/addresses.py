"""Whose rules apply to a request, by the host that its client meant or the model that it names."""

import re
from dataclasses import replace

from arena.dialects import BY_NAME, NO_RULES
from arena.dialects.neutral import Request, WireSchema

_BY_THEIR_NAMES = (
    *("groq", "mistral", "deepseek", "together", "fireworks", "cerebras", "cohere"),
    *("deepinfra", "perplexity", "sambanova", "portkey", "requesty"),
)
_HOSTS = {
    "openai": r"(\w+\.)?api\.openai\.com",
    "anthropic": r"api\.anthropic\.com",
    "gemini": r"generativelanguage\.googleapis\.com",
    "vertex": r".*aiplatform\.(\w+\.rep\.)?googleapis\.com",
    "bedrock": r"bedrock-runtime[.-].*",
    "ollama": r".*:11434",
    "moonshot": r"api\.moonshot\.\w+",
    "azure": r".*\.(openai|ai|cognitiveservices)\.azure\.com",
    "openrouter": r"openrouter\.ai",
    "huggingface": r"router\.huggingface\.co",
    "xai": r"api\.x\.ai",
    **{name: rf"(api|router)\.{name}\.\w+" for name in _BY_THEIR_NAMES},
}
_OPENAI = ("openai-chat", "openai-responses", "openai-responses-auto")
# For each provider that has rules: its own book, by the one that a request's dialect names.
_BOOKS = {
    "openai": {book: book for book in _OPENAI},
    "anthropic": {"anthropic": "anthropic"},
    "gemini": {"gemini": "gemini", "gemini-openapi": "gemini-openapi"},
    "vertex": {"gemini": "gemini", "gemini-openapi": "vertex", "anthropic": "anthropic"},
    "bedrock": {"bedrock": "bedrock"},
    "ollama": {"ollama": "ollama"},
    "moonshot": {"openai-chat": "moonshot"},
}
# For each dialect: how its models' names start, and the word by which code names its vendor.
VENDORS = {
    "openai-chat": (r"gpt-|o\d", "openai"),
    "openai-responses": (r"gpt-|o\d", "openai"),
    "anthropic": ("claude-", "anthropic"),
    "gemini": ("gemini-", "google|gemini"),
}


def provider_at(host: str) -> str | None:
    """`host` is as in a request's header, so it may have a port."""
    host = host.lower().removesuffix(":443")
    return next((name for name, pattern in _HOSTS.items() if re.fullmatch(pattern, host)), None)


def has_rules(host: str, dialect: str) -> bool:
    books = _BOOKS.get(provider_at(host) or "", {})
    return any(book in books for book in BY_NAME[dialect].rule_books)


def as_taken_by(host: str, request: Request) -> Request:
    """The request, with each schema under that host's rules. With no host, the dialect's stay."""
    if not host:
        return request
    books = _BOOKS.get(provider_at(host) or "", {})

    def ruled(wire: WireSchema) -> WireSchema:
        return replace(wire, rule_book=books.get(wire.rule_book, NO_RULES))

    output = request.output and ruled(request.output)
    return replace(request, tools=tuple(map(ruled, request.tools)), output=output)


def dialects_for(name: str) -> list[tuple[str, str]]:
    """Those of a model's vendor, each with the bare name. `name` may start with "anthropic:"."""
    prefix, model = re.split("[:/]", name, maxsplit=1) if re.search("[:/]", name) else ("", name)
    if prefix in BY_NAME:
        return [(prefix, model)]
    if prefix:
        return [(each, model) for each, (_, word) in VENDORS.items() if re.match(word, prefix)]
    return [(each, name) for each, (start, _) in VENDORS.items() if re.match(start, name)]
