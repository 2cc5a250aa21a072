"""Keeps the user's code from real models. Every command that runs such code takes these values."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import urlsplit

from arena import dialects
from arena.dialects.dialect import Dialect
from arena.providers import PROVIDERS
from arena.providers.lookup import NO_HOSTS, OwnHosts, is_a_models_key, provider_at, serves_models
from arena.server import callers, dotenv
from arena.server.addressing import as_a_segment
from arena.server.secrets import Secrets, holds_key, passwords_in

DUMMY_KEY = "local-key"

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")
# People put any compatible host in these. The name of another variable tells its provider.
_FOR_ANY_HOST = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL")


def stand_in_keys(names: Iterable[str] = ()) -> dict[str, str]:
    """A stand-in for the usual providers' keys, and for each of these variables that holds one."""
    named = sorted(name for name in names if holds_key(name) or is_a_models_key(name))
    usual = [name for provider in PROVIDERS.values() for name in provider.keys]
    return dict.fromkeys([*usual, *named], DUMMY_KEY)


def simulated(
    variables: Mapping[str, str], address: str, hosts: OwnHosts = NO_HOSTS
) -> dict[str, str]:
    """What to set over these variables, so that clients ask the model at `address`, with no key."""
    own = ChainMap(dict(variables), *dotenv.settings())
    # No other key is added, since an application may choose its provider by the keys that it has.
    changes = dict.fromkeys(sorted(filter(is_a_models_key, own)), DUMMY_KEY)
    for dialect in dialects.BY_NAME.values():
        changes |= _sdk_variables(dialect, address, own, hosts)
    for provider in PROVIDERS.values():
        for name in provider.url_variables:
            changes[name] = f"{address}/{provider.hosts[0]}/v1"
    keys = {name: own.get(name, "") for name in {*own, *dotenv.names()} if is_a_models_key(name)}
    if set(keys.values()) - {"", DUMMY_KEY}:  # then an empty one is of a provider not in use
        changes |= {name: "" for name, key in keys.items() if not key}
    # Some of Azure's clients raise if one of OpenAI's own addresses is set too.
    plain = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    if "AZURE_OPENAI_ENDPOINT" in own and not own.keys() & {*plain, "OPENAI_API_KEY"}:
        return {name: value for name, value in changes.items() if name not in plain}
    return changes


def _sdk_variables(
    dialect: Dialect, address: str, own: Mapping[str, str], hosts: OwnHosts
) -> dict[str, str]:
    """Where the user's own value leads to another host, the new one keeps that host's name."""
    changes = dict(dialect.sdk_variables(address + dialect.base_path, DUMMY_KEY))
    plain = {name: url for name, url in changes.items() if url.startswith(address)}
    was_set_by_arena = own.get("OPENAI_API_KEY") == DUMMY_KEY
    for name, url in plain.items():
        aliases = (each for each in plain if plain[each] == url)  # which clients fall back on
        given = next(filter(None, map(own.get, (name, *aliases))), "")
        host = _host_in(given.removeprefix(f"{address}/"))
        counts = serves_models(host, hosts) or (name in _FOR_ANY_HOST and not was_set_by_arena)
        if host and counts and provider_at(host, hosts) != dialect.maker:
            changes[name] = url.replace(address, f"{address}/{as_a_segment(host)}", 1)
    return changes


def _host_in(url: str) -> str:
    """The host and port, with no user or password."""
    return re.split("[/?#]", url.split("://", 1)[-1])[0].rpartition("@")[2]


def guarded(
    variables: Mapping[str, str], address: str, hosts: OwnHosts, direct: Sequence[str], proxy: str
) -> dict[str, str]:
    """The whole environment of an application whose `Gate` is at `address`.

    Clients go to the `direct` hosts themselves, and to all others through `proxy` or the gate.
    """
    kept = {name: value for name, value in variables.items() if name.upper() != "ALL_PROXY"}
    proxies = dict.fromkeys(_PROXIES, proxy or address)
    proxies["NO_PROXY"] = ",".join([urlsplit(address).netloc, *direct])
    only = urlsplit(address).netloc if direct or proxy else ""  # a real host learns of no file
    return {
        **kept,
        **simulated(variables, address, hosts),
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        "NODE_USE_ENV_PROXY": "1",
        "NODE_OPTIONS": callers.node_options(variables.get("NODE_OPTIONS", ""), only),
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
