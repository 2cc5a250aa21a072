"""Keeps an audited application from real models: it gets no keys, and a proxy that refuses."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from arena import dialects
from arena.dialects.hosts import HOSTS
from arena.dialects.neutral import Response
from arena.provider.local import DUMMY_KEY, sdk_variables
from arena.provider.secrets import Secrets
from arena.provider.server import Handler, HttpRequest

# Beside those of the hosts that the dialects name.
_OTHER_KEYS = re.compile(
    r"\w*(OPENAI|ANTHROPIC|CLAUDE|GEMINI|GENERATIVE_AI|AZURE_AI|BEDROCK|GROQ|MISTRAL|COHERE|XAI"
    r"|DEEPSEEK|TOGETHER|FIREWORKS|PERPLEXITY|CEREBRAS|MOONSHOT|OPENROUTER|OLLAMA|AI_GATEWAY|LLM)"
    r"_(\w+_)?(KEY|TOKEN)|AZURE_API_KEY|CO_API_KEY|AWS_BEARER_TOKEN_BEDROCK"
)
_CLOUD_HOSTS = re.compile(  # whose addresses hold a region or an account
    r"bedrock-runtime\.|aiplatform\.googleapis\.com|\.(openai|ai|cognitiveservices)\.azure\.com"
)
_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")


def key_names(variables: Mapping[str, str]) -> list[str]:
    known = {name for host in HOSTS.values() for name in host.key_envs}
    return [name for name in variables if name in known or _OTHER_KEYS.fullmatch(name)]


def secrets_of(sent: Iterable[str] = ()) -> Secrets:
    """The keys in this process's environment, and those that a client sent."""
    return Secrets((), [*sent, *(os.environ[name] for name in key_names(os.environ))])


def guarded(variables: Mapping[str, str], address: str, allowed: Sequence[str]) -> dict[str, str]:
    """The environment of an application whose provider, and proxy, is at `address`."""
    kept = {name: value for name, value in variables.items() if name.upper() != "ALL_PROXY"}
    proxies = dict.fromkeys(_PROXIES, address)
    proxies["NO_PROXY"] = ",".join([urlsplit(address).netloc, *allowed])
    return {
        **kept,
        **dict.fromkeys(key_names(variables), DUMMY_KEY),
        **sdk_variables(address),
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "NODE_USE_ENV_PROXY": "1",
    }


def is_a_models(address: str) -> bool:
    """Of an address that was refused. Through HTTPS, a proxy learns the host alone."""
    parts = urlsplit(f"//{address}")
    known = {urlsplit(host.base_url).hostname for host in HOSTS.values() if host.base_url}
    is_known = parts.hostname in known or _CLOUD_HOSTS.search(parts.netloc) is not None
    return is_known or dialects.for_path(parts.path) is not None


class Guard:
    """Stands before the provider. It forwards nothing, to any address."""

    def __init__(self, provider: Handler) -> None:
        self._provider = provider
        self.address = ""  # its own, once it listens
        self.refused: dict[str, None] = {}  # in order, with no query and no password
        self.keys: set[str] = set()  # that clients sent, to be masked if they print them too

    async def __call__(self, http: HttpRequest) -> Response:
        sent = (http.headers.get(name, "").rpartition(" ")[2] for name in _KEY_HEADERS)
        self.keys.update(key for key in sent if key != DUMMY_KEY)
        if http.path.startswith(f"{self.address}/"):  # from a client that ignores NO_PROXY
            http = replace(http, path=http.path.removeprefix(self.address))
        if http.path.startswith("/") or http.unreadable:
            return await self._provider(http)
        parts = urlsplit(f"//{http.path}" if http.method == "CONNECT" else http.path)
        host = parts.netloc.rpartition("@")[2]
        self.refused[host + parts.path] = None
        message = f"arena audit refused this request to {host}. See --allow-host."
        return Response(403, json.dumps({"error": {"message": message}}))
