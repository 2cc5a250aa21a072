"""What AI Gateway's own protocol has beside a chat."""

from arena.dialects.ai_gateway import wire
from arena.dialects.common import embeddings
from arena.dialects.common.reading import get
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.model import Json

MODEL = "openai/gpt-5"

_USUAL_SIZE = 1536
_SPECIFICATIONS = {"v1": "v2"}  # by the version in the path, where the two differ


def _embed(request: SideRequest) -> Json:
    fields = request.fields
    settings = fields.copy()
    for of_a_maker in get(fields, "providerOptions", dict).values():
        settings |= of_a_maker
    wanted = settings.get("dimensions", settings.get("outputDimensionality"))
    size = embeddings.size_of(request.headers.get("ai-model-id", ""), wanted, _USUAL_SIZE)
    texts = embeddings.texts_in(fields.get("values", fields.get("input")))
    vectors = [embeddings.vector(text, size) for text in texts]
    return {"embeddings": vectors, "usage": {"tokens": embeddings.tokens_in(texts)}}


def _models(request: SideRequest, version: str) -> Json:
    specification = {
        "specificationVersion": _SPECIFICATIONS.get(version, version),
        "provider": MODEL.partition("/")[0],
        "modelId": MODEL,
    }
    model = {"id": MODEL, "name": MODEL, "specification": specification, "modelType": "language"}
    return {"models": [model]}


_ROUTES: RouteTable = {
    ("POST", "/embedding-model"): _embed,
    ("GET", r"/(?P<version>v\d)/ai/config"): _models,
}
answer = from_table(_ROUTES, wire.write_error)
