"""What Ollama's clients ask before they chat: its version, its models, and what one can do."""

from arena.bodies import Body
from arena.dialects.common import openai, reading, writing
from arena.dialects.neutral import Response
from arena.dialects.ollama.wire import CREATED_AT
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
_ANSWERS: dict[tuple[str, str], Json] = {
    ("GET", "/api/version"): {"version": VERSION},
    ("GET", "/api/tags"): {"models": [_LISTED]},
    ("GET", "/api/ps"): {"models": [_LISTED]},
    ("POST", "/api/pull"): {"status": "success"},
    ("POST", "/api/show"): {
        "template": "{{ .Tools }}{{ .Messages }}",  # some clients look here for a sign of tools
        "details": _DETAILS,
        "model_info": {"general.architecture": "llama", "llama.context_length": 131072},
        "capabilities": ["completion", "tools"],
        "modified_at": CREATED_AT,
    },
    ("GET", f"{openai.OLLAMA_BASE_PATH}/v1/models"): {
        "object": "list",
        "data": [
            {"id": MODEL, "object": "model", "created": writing.CREATED, "owned_by": "library"}
        ],
    },
}


def answer(method: str, path: str, body: Body) -> Response | None:
    endpoint = reading.endpoint(path)
    if method in ("GET", "HEAD") and endpoint == openai.OLLAMA_BASE_PATH:
        return Response(200, "Ollama is running", "text/plain")
    for (its_method, its_path), fields in _ANSWERS.items():
        if method == its_method and endpoint.endswith(its_path):
            return Response(200, writing.compact(fields))
    return None
