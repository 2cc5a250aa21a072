"""What OpenAI and the hosts like it serve beside a chat."""

import re

from arena.bodies import Body
from arena.dialects.common import embeddings, openai, reading, writing
from arena.dialects.neutral import MalformedError, Response
from arena.model import Json

_EMBEDDINGS = re.compile(r"(?:/deployments/(?P<deployment>[^/]+))?(?<!/api)/embeddings$")


def answer(method: str, path: str, body: Body) -> Response | None:
    if method == "POST" and (route := _EMBEDDINGS.search(reading.endpoint(path))):
        try:
            return Response(200, writing.compact(_embeddings(body, route["deployment"] or "")))
        except MalformedError as error:
            return openai.write_error(400, str(error))
    return None


def _embeddings(body: Body, deployment: str) -> Json:
    fields = reading.parse_object(body)
    model = reading.get(fields, "model", str) or deployment
    size = embeddings.size_of(model, fields.get("dimensions"), usual=1536)
    texts = embeddings.texts_in(fields.get("input"))
    encode = embeddings.as_base64 if fields.get("encoding_format") == "base64" else list
    data = [
        {"object": "embedding", "index": index, "embedding": encode(embeddings.vector(text, size))}
        for index, text in enumerate(texts)
    ]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), embeddings.tokens_in(texts))
    return {"object": "list", "data": data, "model": model, "usage": usage}
