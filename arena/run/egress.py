"""What an audited command may connect to: its provider, and the hosts of `--allow-host`.

The system confines by port, and 443 for one host would be 443 for all. So a host that is named with
no port is reached through a proxy, which opens the way to no other.
"""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit, urlunsplit

from arena.errors import bad_input
from arena.processes.confinement import Confinement
from arena.providers.lookup import OwnHosts
from arena.server import guard, tls
from arena.worker.confine import DNS_PORT

ANY_PORT = "*"
THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

_HOST_AND_PORT = re.compile(r"(?:\*?\.)?([\w.-]+|\[[\da-f:]+\]|\*)(?::(\d{1,5}|\*))?")
_STATUS_LINE = re.compile(rb"HTTP/1\.[01] ([2-5]\d\d)\b")
_BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@dataclass(frozen=True)
class Egress:
    variables: dict[str, str]  # the command's whole environment
    confinement: Confinement | None

    def wrap(self, command: Sequence[str]) -> list[str]:
        return self.confinement.wrap(command) if self.confinement else list(command)


@dataclass(frozen=True)
class ServicePorts:
    """Where an audited service listens, and the statuses that it was heard to answer with.

    A client such as curl shows no status, and ends with 0 whatever it was.
    """

    numbers: Sequence[int] = ()
    statuses: list[str] = field(default_factory=list)

    def has(self, host: str, port: int) -> bool:
        return host in THIS_MACHINE and port in self.numbers

    def overhear(self, data: bytes) -> None:
        if found := _STATUS_LINE.match(data):
            self.statuses.append(found[1].decode())


@asynccontextmanager
async def egress(
    address: str, allowed: Sequence[str], own: OwnHosts, service: ServicePorts | None = None
) -> AsyncIterator[Egress]:
    """Yields the only way out to the network for a command whose `Gate` is at `address`."""
    service = service or ServicePorts()
    hosts = [_parsed(each) for each in allowed]
    gate_port = int(address.rpartition(":")[2])
    ports = [gate_port, *service.numbers, *(int(port) for _, port in hosts if port.isdigit())]
    if any(port and _needs_dns(host) for host, port in hosts):
        ports.append(DNS_PORT)
    direct = [host if port == ANY_PORT else f"{host}:{port}" for host, port in hosts if port]
    async with AsyncExitStack() as stack:
        proxy = ""
        proxied = [host for host, port in hosts if not port]
        if proxied or service.numbers:
            ports.append(await stack.enter_async_context(_proxy(proxied, service, gate_port)))
            proxy = f"http://127.0.0.1:{ports[-1]}"
        is_open = any(port == ANY_PORT for _, port in hosts)
        variables = guard.guarded(os.environ, address, own, direct, proxy)
        variables |= stack.enter_context(tls.trusted(os.environ, with_real_roots=bool(allowed)))
        yield Egress(variables, None if is_open else Confinement(None, ports))


def is_allowed(address: str, allowed: Sequence[str]) -> bool:
    """Whether `--allow-host` names this host and port."""
    name, _, port = address.lower().partition(":")
    hosts = map(_parsed, allowed)
    return any(_is_under(name, host) and own in ("", ANY_PORT, port) for host, own in hosts)


def _is_under(name: str, host: str) -> bool:
    return host == "*" or f".{name}".endswith(f".{host.strip('[]')}")


def _parsed(allowed: str) -> tuple[str, str]:
    """The host, and the port or an empty text."""
    match = _HOST_AND_PORT.fullmatch(allowed.lower())
    if not match or ((match[2] or "").isdigit() and int(match[2]) > 65535):
        fix = "give a host or HOST:PORT, such as example.com or localhost:5432."
        raise bad_input(f'--allow-host cannot read "{allowed}"', fix)
    return match[1], match[2] or (ANY_PORT if match[1] == "*" else "")


def _needs_dns(host: str) -> bool:
    with suppress(ValueError):
        ip_address(host.strip("[]"))
        return False
    return host != "localhost"


@asynccontextmanager
async def _proxy(hosts: Sequence[str], service: ServicePorts, gate_port: int) -> AsyncIterator[int]:
    """Yields the port of an HTTP proxy to these hosts and the service. The gate gets the rest."""
    tasks: list[asyncio.Task[None]] = []

    def is_open(host: str, port: int) -> bool:
        return service.has(host, port) or any(_is_under(host, each) for each in hosts)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            head = await reader.readuntil(b"\r\n\r\n")
            host, port, forward, answer = _route(head, is_open, gate_port)
            try:
                far_reader, far_writer = await asyncio.open_connection(host, port)
            except OSError:
                writer.write(_BAD_GATEWAY)
                return
            far_writer.write(forward)
            writer.write(answer)
            listener = service.overhear if service.has(host, port) else None
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer, listener))

    server = await asyncio.start_server(
        lambda *streams: tasks.append(asyncio.create_task(serve(*streams))), "127.0.0.1"
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _route(
    head: bytes, is_open: Callable[[str, int], bool], gate_port: int
) -> tuple[str, int, bytes, bytes]:
    """The host and port for a request, what to send there, and what to answer at once."""
    first, *headers = head.decode("latin-1").strip().split("\r\n")
    method, target, version = first.split(" ")
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    host, port = url.hostname or "", url.port or 80
    if not is_open(host, port):
        host, port = "127.0.0.1", gate_port
    elif method == "CONNECT":
        return host, port, b"", b"HTTP/1.1 200 Connection established\r\n\r\n"
    else:
        target = urlunsplit(("", "", url.path or "/", url.query, ""))
    # One request for each connection, since the next may be for another host.
    kept = (line for line in headers if not line.lower().startswith(("connection:", "proxy-")))
    lines = [f"{method} {target} {version}", *kept, "Connection: close", "", ""]
    return host, port, "\r\n".join(lines).encode("latin-1"), b""


async def _pipe(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    listener: Callable[[bytes], None] | None = None,
) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(2**16):
            if listener:
                listener(data)
            writer.write(data)
            await writer.drain()
