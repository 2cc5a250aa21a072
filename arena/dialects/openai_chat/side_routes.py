"""What OpenAI and the hosts like it serve beside a chat."""

from arena.dialects.common import embeddings, openai, reading, writing
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.model import Json

MODEL = "gpt-4.1"

_OTHER_MODELS = (
    *("gpt-4.1-mini", "gpt-4.1-nano", "gpt-4o", "gpt-4o-mini", "gpt-5", "gpt-5-mini", "gpt-5-nano"),
    *("text-embedding-3-small", "text-embedding-3-large", "text-embedding-ada-002"),
)
_CATEGORIES = (
    *("harassment", "harassment/threatening", "hate", "hate/threatening", "illicit"),
    *("illicit/violent", "self-harm", "self-harm/instructions", "self-harm/intent", "sexual"),
    *("sexual/minors", "violence", "violence/graphic"),
)
_OF_MISTRAL = {"type": "base", "capabilities": {"completion_chat": True, "function_calling": True}}
_NOT_OLLAMAS = f"^(?!.*{openai.OLLAMA_BASE_PATH}/(?:v1|api)/).*?"
_MODELS = f"{_NOT_OLLAMAS}(?:^|/v1|/openai)/models"


def embed(request: SideRequest, deployment: str = "", usual_size: int = 1536) -> Json:
    fields = request.fields
    model = reading.get(fields, "model", str) or deployment
    wanted = fields.get("dimensions", fields.get("output_dimension"))  # the second is Mistral's
    size = embeddings.size_of(model, wanted, usual_size)
    texts = embeddings.texts_in(fields.get("input"))
    encode = embeddings.as_base64 if fields.get("encoding_format") == "base64" else list
    data = [
        {"object": "embedding", "index": index, "embedding": encode(embeddings.vector(text, size))}
        for index, text in enumerate(texts)
    ]
    tokens = embeddings.tokens_in(texts)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"id": "embd-local", "object": "list", "data": data, "model": model, "usage": usage}


def described(model: str, owner: str) -> dict[str, Json]:
    return {"id": model, "object": "model", "created": writing.CREATED, "owned_by": owner}


def _one_model(request: SideRequest, model: str) -> Json:
    if request.maker != "openai":
        return None
    more = _OF_MISTRAL if request.provider == "mistral" else {}
    return described(model, request.provider or "system") | more


def _models(request: SideRequest) -> Json:
    if request.maker != "openai":
        return None
    is_another = request.usual_model not in ("", MODEL)
    names = [request.usual_model] if is_another else [MODEL, *_OTHER_MODELS]
    return {"object": "list", "data": [_one_model(request, name) for name in names]}


def _moderate(request: SideRequest) -> Json:
    """Flags nothing. Each text has a result, and the parts of one message share theirs."""
    given = request.fields["input"]
    texts = sum(isinstance(each, str) for each in given) if isinstance(given, list) else 1
    result = {
        "flagged": False,
        "categories": dict.fromkeys(_CATEGORIES, False),
        "category_scores": dict.fromkeys(_CATEGORIES, 0.0),
        "category_applied_input_types": {name: ["text"] for name in _CATEGORIES},
    }
    model = request.fields.get("model", "omni-moderation-latest")
    return {"id": "modr-local", "model": model, "results": [result] * max(texts, 1)}


def _count_tokens(request: SideRequest) -> Json:
    return {"object": "response.input_tokens", "input_tokens": request.tokens}


_ROUTES: RouteTable = {
    ("POST", f"{_NOT_OLLAMAS}(?:/deployments/(?P<deployment>[^/]+))?(?<!/api)/embeddings"): embed,
    ("POST", "/moderations"): _moderate,
    ("POST", "/responses/input_tokens"): _count_tokens,
    ("GET", _MODELS): _models,
    ("GET", f"{_MODELS}/(?P<model>.+)"): _one_model,
}
answer = from_table(_ROUTES, openai.write_error)
