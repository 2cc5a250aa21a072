"""Keeps the user's code from real models. Every command that runs such code takes these values."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from arena import dialects
from arena.dialects.neutral import Response
from arena.providers import PROVIDERS
from arena.providers.lookup import is_a_models_key, serves_models
from arena.server import dotenv
from arena.server.secrets import Secrets, holds_key, passwords_in

if TYPE_CHECKING:  # most commands want the keys alone, and the server is slow to import
    from arena.server.http import Handler, HttpRequest

DUMMY_KEY = "local-key"

_KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")


def stand_in_keys(names: Iterable[str] = ()) -> dict[str, str]:
    """A stand-in for the usual providers' keys, and for each of these variables that holds one."""
    named = sorted(name for name in names if holds_key(name) or is_a_models_key(name))
    usual = [name for provider in PROVIDERS.values() for name in provider.keys]
    return dict.fromkeys([*usual, *named], DUMMY_KEY)


def simulated(variables: Mapping[str, str], address: str) -> dict[str, str]:
    """What to set over these variables, so that clients ask the model at `address`, with no key."""
    own = set(variables).union(*dotenv.settings())
    # No other key is added, since an application may choose its provider by the keys that it has.
    changes = dict.fromkeys(sorted(filter(is_a_models_key, own)), DUMMY_KEY)
    for dialect in dialects.BY_NAME.values():
        changes |= dialect.sdk_variables(address + dialect.base_path, DUMMY_KEY)
    for provider in PROVIDERS.values():
        for name in provider.url_variables:
            changes[name] = f"{address}/{provider.hosts[0]}/v1"
    # Some of Azure's clients raise if one of OpenAI's own addresses is set too.
    plain = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    if "AZURE_OPENAI_ENDPOINT" in own and not own & {*plain, "OPENAI_API_KEY"}:
        return {name: value for name, value in changes.items() if name not in plain}
    return changes


def guarded(
    variables: Mapping[str, str], address: str, direct: Sequence[str] = (), proxy: str = ""
) -> dict[str, str]:
    """The whole environment of an application whose `Guard` is at `address`.

    Clients go to the `direct` hosts themselves, and to all others through `proxy` or the guard.
    """
    kept = {name: value for name, value in variables.items() if name.upper() != "ALL_PROXY"}
    proxies = dict.fromkeys(_PROXIES, proxy or address)
    proxies["NO_PROXY"] = ",".join([urlsplit(address).netloc, *direct])
    return {
        **kept,
        **simulated(variables, address),
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "NODE_USE_ENV_PROXY": "1",
    }


def secrets_of(sent: Iterable[str] = ()) -> Secrets:
    """The keys and passwords in the environment and in `.env`, and the keys that a client sent."""
    found = list(sent)
    for variables in (os.environ, *dotenv.settings()):
        found += (value for name, value in variables.items() if is_a_models_key(name))
        found += passwords_in(variables)
    return Secrets((), found)


def leads_to_a_model(address: str) -> bool:
    """Whether a host or its path is a provider's. Through HTTPS, a proxy learns the host alone."""
    parts = urlsplit(f"//{address}")
    return serves_models(parts.netloc) or dialects.for_path(parts.path) is not None


class Guard:
    """Stands before the provider. It forwards nothing, to any address."""

    def __init__(self, provider: "Handler") -> None:
        self._provider = provider
        self.address = ""  # its own, once it listens
        self.refused: dict[str, None] = {}  # in order, with no query and no password
        self.keys: set[str] = set()  # that clients sent, to be masked if they print them too

    async def __call__(self, http: "HttpRequest") -> Response:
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
