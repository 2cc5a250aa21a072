"""Where a live target's requests go, and with which key."""

import os
from collections.abc import Sequence
from urllib.parse import urlsplit, urlunsplit

from arena.dialects import BY_NAME
from arena.dialects.dialect import Authenticate
from arena.dialects.neutral import Request
from arena.model import Target
from arena.providers import COMPATIBLE, LIVE
from arena.providers.access import ACCESS
from arena.providers.provider import Access


def access(target: Target) -> Access:
    return ACCESS.get(target.responder, Access())


def base_url(target: Target) -> str:
    if target.base_url:
        return target.base_url
    find_url = access(target).find_url
    return find_url() if find_url else LIVE[target.responder].base_url


def key_variables(target: Target) -> Sequence[str]:
    """The variables that may hold the target's key.

    OpenAI's key goes to a server of the user's own only if OPENAI_BASE_URL names that server.
    """
    if target.key_env:
        return (target.key_env,)
    own = (os.environ.get("OPENAI_BASE_URL", "").strip(), LIVE["openai"].base_url)
    if target.responder == COMPATIBLE and target.base_url not in own:
        return ()
    return LIVE[target.responder].keys


def authenticator(target: Target) -> Authenticate:
    return access(target).authenticate or BY_NAME[target.dialect].authenticate


def address(target: Target) -> str:
    """The host and port, with no user or password."""
    return urlsplit(base_url(target)).netloc.rpartition("@")[2]


def model_and_host(target: Target) -> tuple[str, str]:
    """The model's own name, and the host that a router's name for it pins, if there is one."""
    if target.responder in LIVE and LIVE[target.responder].routes_by == "model":
        model, _, host = target.model.partition(":")
        return model, host
    return target.model, ""


def endpoint(target: Target, request: Request) -> str:
    """The URL to post to. Its host is the target's alone, so no request can steer a key away."""
    base = urlsplit(base_url(target))
    route = access(target).endpoint or BY_NAME[target.dialect].endpoint
    path, _, own_query = route(target.model, request).partition("?")
    query = "&".join(filter(None, (base.query, own_query)))
    return urlunsplit((base.scheme, address(target), base.path.rstrip("/") + path, query, ""))
