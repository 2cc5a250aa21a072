"""Where Vertex AI differs from the Developer API: its address, its key and its OpenAPI subset."""

import os

from arena.dialects.dialect import Outgoing

RULE_BOOK = "vertex"
MODELS = "/publishers/google/models"


def base_url() -> str:
    """With no project, the address of express mode, which takes an API key."""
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
