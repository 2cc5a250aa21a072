"""The limit on a reply's tokens, as a request spells it."""

from arena.dialects.neutral import Request

# By dialect, the usual one first. A dot nests a name.
_SPELLINGS = {
    "openai-chat": ("max_completion_tokens", "max_tokens"),
    "openai-responses": ("max_output_tokens",),
    "anthropic": ("max_tokens",),
    "gemini": (
        "generationConfig.maxOutputTokens",
        "generationConfig.max_output_tokens",
        "generation_config.max_output_tokens",
    ),
    "bedrock": ("inferenceConfig.maxTokens",),
    "ollama": ("options.num_predict", "max_tokens"),
    "ai-gateway": ("maxOutputTokens",),
}


def token_limit(request: Request, dialect: str) -> tuple[str, int | None]:
    """The name and the value that were sent, or else the dialect's usual name and None."""
    names = _SPELLINGS.get(dialect, ("max_tokens",))
    for name in names:
        value = request.body
        for step in name.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, int) and value > 0:
            return name, value
    is_compatible = request.route.endswith("/chat/completions")
    return names[-1 if is_compatible else 0], None
