"""The address, the path and the key of a live request to Vertex AI."""

import os

from arena.dialects.dialect import Outgoing
from arena.dialects.gemini import wire
from arena.dialects.neutral import Request


def base_url() -> str:
    """The project's address, or else that of express mode, which takes an API key."""
    project = os.environ.get("GOOGLE_CLOUD_PROJECT", "").strip()
    location = os.environ.get("GOOGLE_CLOUD_LOCATION", "").strip() or "global"
    if not project:
        return "https://aiplatform.googleapis.com/v1"
    if location == "global":
        host = "aiplatform"
    elif location in ("us", "eu"):  # several regions
        host = f"aiplatform.{location}.rep"
    else:
        host = f"{location}-aiplatform"
    return f"https://{host}.googleapis.com/v1/projects/{project}/locations/{location}"


def authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    if key and key.startswith("ya29."):  # as every OAuth access token of Google's does
        return {"authorization": f"Bearer {key}"}
    return {"x-goog-api-key": key} if key else {}


def endpoint(model: str, request: Request) -> str:
    return wire.endpoint(model, request, wire.VERTEX_MODELS)
