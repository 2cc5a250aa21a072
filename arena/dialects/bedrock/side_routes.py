"""What Bedrock's runtime serves beside Converse. Each maker's embeddings have their own form."""

from arena.dialects.bedrock import wire
from arena.dialects.common import embeddings
from arena.dialects.common.reading import get, need
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.model import Json

_USUAL_SIZE = 1024


def _titan(request: SideRequest, model: str) -> Json:
    fields = request.fields
    if "inputImage" in fields or "binary" in get(fields, "embeddingTypes", list):
        return None
    wanted = get(fields, "embeddingConfig", dict).get("outputEmbeddingLength")
    size = embeddings.size_of(model, fields.get("dimensions", wanted), _USUAL_SIZE)
    text = need(fields, "inputText", str)
    vector = embeddings.vector(text, size)
    by_type = {"embeddingsByType": {"float": vector}} if "text-v2" in model else {}
    return {"embedding": vector, "inputTextTokenCount": embeddings.tokens_in([text]), **by_type}


def _cohere(request: SideRequest, model: str) -> Json:
    fields = request.fields
    types = get(fields, "embedding_types", list)
    if "texts" not in fields or types not in ([], ["float"]):
        return None
    size = embeddings.size_of(model, fields.get("output_dimension"), _USUAL_SIZE)
    texts = embeddings.texts_in(fields["texts"])
    vectors = [embeddings.vector(text, size) for text in texts]
    return {
        "id": "embd-local",
        "response_type": "embeddings_by_type" if types else "embeddings_floats",
        "embeddings": {"float": vectors} if types else vectors,
        "texts": texts,
    }


_ROUTES: RouteTable = {
    ("POST", r"/model/(?P<model>.*amazon\.titan-embed.+)/invoke"): _titan,
    ("POST", r"/model/(?P<model>.*cohere\.embed.+)/invoke"): _cohere,
    ("POST", "/count-tokens"): lambda request: {"inputTokens": request.tokens},
}
answer = from_table(_ROUTES, wire.write_error)
