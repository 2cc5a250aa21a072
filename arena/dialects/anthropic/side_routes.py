"""What Anthropic serves beside its messages. It has no embeddings."""

from arena.dialects.anthropic import wire
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.model import Json

MODEL = "claude-sonnet-4-6"

_LISTED = (MODEL, "claude-opus-4-6", "claude-haiku-4-5-20251001")


def _one_model(request: SideRequest, model: str) -> Json:
    if request.maker != "anthropic":
        return None
    return {
        "type": "model",
        "id": model,
        "display_name": model,
        "created_at": "2025-06-15T00:00:00Z",
        "lifecycle": "active",
    }


def _models(request: SideRequest) -> Json:
    if request.maker != "anthropic":
        return None
    data = [_one_model(request, name) for name in _LISTED]
    return {"data": data, "has_more": False, "first_id": _LISTED[0], "last_id": _LISTED[-1]}


def _count_tokens(request: SideRequest) -> Json:
    return {"input_tokens": request.tokens}


_ROUTES: RouteTable = {
    ("POST", "/messages/count_tokens"): _count_tokens,
    ("POST", "/count-tokens:rawPredict"): _count_tokens,  # on Vertex AI
    ("GET", "/v1/models"): _models,
    ("GET", "/v1/models/(?P<model>[^/]+)"): _one_model,
}
answer = from_table(_ROUTES, wire.write_error)
