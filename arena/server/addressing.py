"""Tells whose request it is, and so whose rules apply. Every command asks here."""

from dataclasses import replace

from arena.dialects.common.openai import OLLAMA_BASE_PATH
from arena.providers.lookup import OwnHosts, provider_at, provider_by_path, serves_models
from arena.server.http import HttpRequest

_HOST_MARKS = {".", ":"}  # which the first part of no route has


def as_a_segment(host: str) -> str:
    """The host in a form that `addressed` knows at the start of a path."""
    return host if _HOST_MARKS & set(host) else f"{host}:80"


def addressed(http: HttpRequest, own: OwnHosts) -> HttpRequest:
    """The request with the host that it was meant for, and that host's provider.

    A client that was given the local address names the host first in its path, as in
    `/api.groq.com/v1/chat/completions`. With no host, only its path can tell a provider.
    """
    host, path = http.host, http.path
    first, _, rest = path.removeprefix("/").partition("/")
    if not host and (_HOST_MARKS & set(first) or serves_models(first, own)):
        host, path = first, f"/{rest}"
    provider = provider_at(host, own) if host else provider_by_path(path)
    if provider == "ollama" and path.startswith("/v1/"):
        path = OLLAMA_BASE_PATH + path
    return replace(http, path=path, host=host, provider=provider or "")
