"""Keeps a worker on this machine, whatever telemetry a framework's next release brings.

This catches accidents in Python code. The user's own code is confined by the system too.
"""

import ipaddress
import socket
from collections.abc import Callable
from typing import Any


def allow_nothing_else() -> list[str]:
    """Returns a list that gains each host that is refused from now on."""
    blocked: list[str] = []

    def guarded(original: Callable[..., Any], host_of: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            host = host_of(*arguments, **keywords)
            host = host.decode() if isinstance(host, bytes) else host
            if host and not _is_local(host):
                blocked.append(host)
                raise ConnectionRefusedError(f"arena's workers talk to loopback only, not {host}")
            return original(*arguments, **keywords)

        return call

    for name in ("getaddrinfo", "gethostbyname"):
        setattr(socket, name, guarded(getattr(socket, name), lambda host, *_, **__: host))
    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, guarded(getattr(socket.socket, name), _peer))
    return blocked


def _peer(*arguments: Any) -> Any:
    address = arguments[-1]
    return address[0] if isinstance(address, tuple) else None  # else a Unix socket's path


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("localhost", socket.gethostname())
