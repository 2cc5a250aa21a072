"""What Ollama serves beside a chat: embeddings, its version, its models, and what one can do."""

from functools import partial

from arena.dialects.common import embeddings, openai
from arena.dialects.common.reading import endpoint, get, need
from arena.dialects.common.side_routes import RouteTable, SideRequest, from_table
from arena.dialects.neutral import Response
from arena.dialects.ollama.wire import CREATED_AT, write_error
from arena.dialects.openai_chat import side_routes as compatible
from arena.model import Json

MODEL = "llama3.2"
VERSION = "0.24.0"  # that the rules were taken from

_DETAILS = {"format": "gguf", "family": "llama", "families": ["llama"]}
_LISTED = {
    "name": f"{MODEL}:latest",
    "model": f"{MODEL}:latest",
    "modified_at": CREATED_AT,
    "size": 0,
    "digest": "0" * 64,
    "details": _DETAILS,
}
_SHOWN = {
    "template": "{{ .Tools }}{{ .Messages }}",  # some clients look here for a sign of tools
    "details": _DETAILS,
    "model_info": {"general.architecture": "llama", "llama.context_length": 131072},
    "capabilities": ["completion", "tools"],
    "modified_at": CREATED_AT,
}
_USUAL_SIZE = 768
_COMPATIBLE = f"{openai.OLLAMA_BASE_PATH}/v1"


def _embed(request: SideRequest) -> Json:
    fields = request.fields
    model = need(fields, "model", str)
    size = embeddings.size_of(model, fields.get("dimensions"), _USUAL_SIZE)
    texts = embeddings.texts_in(fields["input"]) if fields.get("input") else []  # or only loads it
    vectors = [embeddings.vector(text, size) for text in texts]
    return {"model": model, "embeddings": vectors, "prompt_eval_count": embeddings.tokens_in(texts)}


def _embed_a_prompt(request: SideRequest) -> Json:
    size = embeddings.size_of(need(request.fields, "model", str), None, _USUAL_SIZE)
    return {"embedding": embeddings.vector(get(request.fields, "prompt", str), size)}


def _one_model(request: SideRequest, model: str) -> Json:
    return compatible.described(model, "library")


def _models(request: SideRequest) -> Json:
    return {"object": "list", "data": [_one_model(request, MODEL)]}


_ROUTES: RouteTable = {
    ("GET", "/api/version"): lambda request: {"version": VERSION},
    ("GET", "/api/(?:tags|ps)"): lambda request: {"models": [_LISTED]},
    ("POST", "/api/pull"): lambda request: {"status": "success"},
    ("POST", "/api/show"): lambda request: _SHOWN,
    ("POST", "/api/embed"): _embed,
    ("POST", "/api/embeddings"): _embed_a_prompt,
    ("POST", f"{_COMPATIBLE}/embeddings"): partial(compatible.embed, usual_size=_USUAL_SIZE),
    ("GET", f"{_COMPATIBLE}/models"): _models,
    ("GET", f"{_COMPATIBLE}/models/(?P<model>.+)"): _one_model,
}
_in_json = from_table(_ROUTES, write_error)


def answer(request: SideRequest) -> Response | None:
    if request.method in ("GET", "HEAD") and endpoint(request.path) == openai.OLLAMA_BASE_PATH:
        return Response(200, "Ollama is running", "text/plain")
    return _in_json(request)
