"""The live hosts that the dialects name, and where a target's requests go."""

from urllib.parse import urlsplit, urlunsplit

from arena.dialects import BY_NAME, DIALECTS
from arena.dialects.dialect import Host
from arena.dialects.neutral import Request
from arena.model import Target

COMPATIBLE = "compatible"  # a server at an address of the user's own, in any dialect
HOSTS = {host.name: host for dialect in BY_NAME.values() for host in dialect.hosts}
HOSTS[COMPATIBLE] = Host(COMPATIBLE, None, ("OPENAI_API_KEY",))


def dialects_of(host: str) -> tuple[str, ...]:
    """The first is the host's default."""
    if host == COMPATIBLE:
        return DIALECTS
    return tuple(name for name in DIALECTS if HOSTS[host] in BY_NAME[name].hosts)


def base_url(target: Target) -> str:
    return target.base_url or HOSTS[target.provider].base_url or ""


def key_envs(target: Target) -> tuple[str, ...]:
    return (target.key_env,) if target.key_env else HOSTS[target.provider].key_envs


def address(target: Target) -> str:
    """The host and port, with no user or password."""
    return urlsplit(base_url(target)).netloc.rpartition("@")[2]


def endpoint(target: Target, request: Request) -> str:
    """The host is the target's alone, so that no request can steer a key elsewhere."""
    base = urlsplit(base_url(target))
    path, _, own_query = BY_NAME[target.dialect].endpoint(target.model, request).partition("?")
    query = "&".join(filter(None, (base.query, own_query)))
    return urlunsplit((base.scheme, address(target), base.path.rstrip("/") + path, query, ""))
