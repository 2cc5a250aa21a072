"""The address of an Azure OpenAI resource, and the header for its key."""

import os

from arena.dialects.common import openai
from arena.dialects.dialect import Outgoing
from arena.errors import bad_input


def base_url() -> str:
    resource = os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip().rstrip("/")
    if not resource:
        raise bad_input("azure needs an address", "add --base-url, or set AZURE_OPENAI_ENDPOINT.")
    return resource.removesuffix("/openai/v1") + "/openai/v1"


def authenticate(outgoing: Outgoing, key: str | None) -> dict[str, str]:
    if key and not key.startswith("eyJ"):
        return {"api-key": key}
    return openai.authenticate(outgoing, key)  # a token from Microsoft Entra, which is a JWT
