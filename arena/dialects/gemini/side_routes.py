"""What Gemini serves beside generateContent, on the Developer API and on Vertex AI."""

from arena.dialects.common import embeddings, reading, writing
from arena.dialects.common.reading import Fields, get, need
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.dialects.gemini import wire
from arena.model import Json

MODEL = "gemini-3.5-flash"

_LISTED = (MODEL, "gemini-2.5-flash", "gemini-2.5-pro", "gemini-embedding-001")
_USUAL_SIZE = 768
_MODEL = "/models/(?P<model>[^/:]+)"
_DEVELOPER_API = "/v1(?:alpha|beta)?"


def _values(model: str, text: str, settings: Fields) -> list[float]:
    wanted = settings.get("outputDimensionality", settings.get("output_dimensionality"))
    return embeddings.vector(text, embeddings.size_of(model, wanted, _USUAL_SIZE))


def _embedding(model: str, fields: Fields) -> Json:
    text = reading.text_of(need(fields, "content", dict)["parts"])
    return {"values": _values(model, text, fields | get(fields, "embedContentConfig", dict))}


def _embed(request: SideRequest, model: str) -> Json:
    return {"embedding": _embedding(model, request.fields)}


def _embed_each(request: SideRequest, model: str) -> Json:
    requests = need(request.fields, "requests", list)
    return {"embeddings": [_embedding(model, each) for each in requests]}


def _predict(request: SideRequest, model: str) -> Json:
    """Vertex AI's embeddings of text. Images and videos go by the same route."""
    fields = request.fields
    texts = [get(each, "content", str) for each in need(fields, "instances", list)]
    if "embedding" not in model or "multimodal" in model:
        return None
    predictions = []
    for text in texts:
        statistics = {"token_count": writing.tokens(len(text)), "truncated": False}
        values = _values(model, text, get(fields, "parameters", dict))
        predictions.append({"embeddings": {"values": values, "statistics": statistics}})
    return {"predictions": predictions}


def _one_model(request: SideRequest, model: str) -> Json:
    if request.maker != "gemini":
        return None
    embeds = "embedding" in model
    return {
        "name": f"models/{model}",
        "displayName": model,
        "inputTokenLimit": 2048 if embeds else 1_048_576,
        "outputTokenLimit": 1 if embeds else 65_536,
        "supportedGenerationMethods": ["embedContent" if embeds else "generateContent"],
    }


def _models(request: SideRequest) -> Json:
    if request.maker != "gemini":
        return None
    return {"models": [_one_model(request, name) for name in _LISTED]}


def _one_on_vertex(request: SideRequest, model: str) -> Json:
    return {"name": f"publishers/google/models/{model}", "versionId": "default"}


def _on_vertex(request: SideRequest) -> Json:
    return {"publisherModels": [_one_on_vertex(request, name) for name in _LISTED]}


_ROUTES: RouteTable = {
    ("POST", f"{_MODEL}:embedContent"): _embed,
    ("POST", f"{_MODEL}:batchEmbedContents"): _embed_each,
    ("POST", f"{_MODEL}:predict"): _predict,
    ("POST", ":countTokens"): lambda request: {"totalTokens": request.tokens},
    ("GET", f"{_DEVELOPER_API}/models"): _models,
    ("GET", f"{_DEVELOPER_API}{_MODEL}"): _one_model,
    ("GET", wire.VERTEX_MODELS): _on_vertex,
    ("GET", f"/publishers/google{_MODEL}"): _one_on_vertex,
    # For a client with Google's default credentials.
    ("POST", "^/token"): lambda request: {"access_token": "local-token", "expires_in": 3600},
}
answer = from_table(_ROUTES, wire.write_error)
