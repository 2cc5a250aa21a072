"""Tells whose request it is, and so whose rules apply. Every command asks here."""

from dataclasses import replace

from arena.dialects.common.openai import OLLAMA_BASE_PATH
from arena.providers.lookup import OwnHosts, provider_at, provider_by_path, serves_models
from arena.server.http import HttpRequest


def addressed(http: HttpRequest, own: OwnHosts) -> HttpRequest:
    """The request with the host that it was meant for, and that host's provider.

    A client that was given the local address names the host first in its path, as in
    `/api.groq.com/v1/chat/completions`. With no host, only its path can tell a provider.
    """
    host, path = http.host, http.path
    first, _, rest = path.removeprefix("/").partition("/")
    if not host and serves_models(first, own):
        host, path = first, f"/{rest}"
    provider = provider_at(host, own) if host else provider_by_path(path)
    if provider == "ollama" and path.startswith("/v1/"):
        path = OLLAMA_BASE_PATH + path
    return replace(http, path=path, host=host, provider=provider or "")
