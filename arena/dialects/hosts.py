"""The live hosts that the dialects name, and where a target's requests go."""

import os
from urllib.parse import urlsplit, urlunsplit

from arena.dialects import BY_NAME, DIALECTS
from arena.dialects.dialect import Authenticate, Host
from arena.dialects.neutral import Request
from arena.model import Target

COMPATIBLE = "compatible"  # a server at an address of the user's own, in any dialect
HOSTS = {host.name: host for dialect in BY_NAME.values() for host in dialect.hosts}
HOSTS[COMPATIBLE] = Host(COMPATIBLE, None, ("OPENAI_API_KEY",), without_key=lambda: None)


def dialects_of(host: str) -> tuple[str, ...]:
    """The first is the host's default."""
    if host == COMPATIBLE:
        return DIALECTS
    return tuple(name for name in DIALECTS if HOSTS[host] in BY_NAME[name].hosts)


def base_url(target: Target) -> str:
    host = HOSTS[target.provider]
    return target.base_url or (host.find_url() if host.find_url else host.base_url) or ""


def key_envs(target: Target) -> tuple[str, ...]:
    """OpenAI's key goes to a server of the user's own only if OPENAI_BASE_URL names that one."""
    if target.key_env:
        return (target.key_env,)
    own = (os.environ.get("OPENAI_BASE_URL", "").strip(), HOSTS["openai"].base_url)
    if target.provider == COMPATIBLE and target.base_url not in own:
        return ()
    return HOSTS[target.provider].key_envs


def authenticator(target: Target) -> Authenticate:
    return HOSTS[target.provider].authenticate or BY_NAME[target.dialect].authenticate


def rule_book(target: Target, of_the_dialect: str) -> str:
    host = HOSTS.get(target.provider)
    return host.rule_books.get(of_the_dialect, of_the_dialect) if host else of_the_dialect


def address(target: Target) -> str:
    """The host and port, with no user or password."""
    return urlsplit(base_url(target)).netloc.rpartition("@")[2]


def endpoint(target: Target, request: Request) -> str:
    """The host is the target's alone, so that no request can steer a key elsewhere."""
    base = urlsplit(base_url(target))
    route = HOSTS[target.provider].endpoint or BY_NAME[target.dialect].endpoint
    path, _, own_query = route(target.model, request).partition("?")
    query = "&".join(filter(None, (base.query, own_query)))
    return urlunsplit((base.scheme, address(target), base.path.rstrip("/") + path, query, ""))
