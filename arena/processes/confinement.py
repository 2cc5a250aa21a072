"""Limits what a program and its children may write and connect to, through the operating system."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.worker import confine

_PYTHON = (sys.executable, "-I", "-S")
_PROBE = Path(confine.__file__).with_name("probe.py")
_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_LONGEST_SOCKET_FOLDER = 70  # a Unix socket's whole path must fit in about 100 bytes


@dataclass(frozen=True)
class Confinement:
    """What a program may change and reach. It may read anything.

    `writable` holds folders or files that exist. With None, files and Unix sockets are not
    confined. `ports` are the TCP ports that it may connect to, and 53 among them opens UDP for DNS.
    """

    writable: Sequence[Path] | None
    ports: Sequence[int] = ()

    def wrap(self, command: Sequence[str]) -> list[str]:
        """The command, confined as far as this system can. It keeps its process id."""
        paths = None if self.writable is None else [str(path.resolve()) for path in self.writable]
        if sys.platform == "linux":
            rules = json.dumps({"writable": paths, "ports": list(self.ports)})
            return [*_PYTHON, confine.__file__, rules, *command]
        if Path(_SANDBOX_EXEC).exists():
            return [_SANDBOX_EXEC, "-p", _profile(paths, self.ports), *command]
        return list(command)


@cache
def why_unconfined(*, files: bool = True) -> str | None:
    """What got through in a real trial of confinement, or None. `files=False` tries the network."""
    if sys.platform not in ("linux", "darwin"):
        return "arena can confine code on Linux and macOS only"
    try:
        done = _probe(files)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"confinement could not be tried: {error}"
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return f"confinement could not be applied: {last_line or f'status {done.returncode}'}"
    return "; ".join(done.stdout.splitlines()) or None


def _probe(files: bool) -> subprocess.CompletedProcess[str]:
    parent = None if len(tempfile.gettempdir()) < _LONGEST_SOCKET_FOLDER else "/tmp"
    with ExitStack() as stack:

        def listener(
            address: str | tuple[str, int], kind: int = socket.SOCK_STREAM
        ) -> socket.socket:
            family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
            made = stack.enter_context(socket.socket(family, kind))
            made.bind(address)
            if kind == socket.SOCK_STREAM:
                made.listen()
            return made

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-", dir=parent)))
        (folder / "scratch").mkdir()
        (folder / "kept").touch()
        listener(str(folder / "socket"))
        if sys.platform == "linux":
            listener(f"\0{folder.name}")
        kinds = (socket.SOCK_STREAM, socket.SOCK_STREAM, socket.SOCK_DGRAM)
        ports = [listener(("127.0.0.1", 0), kind).getsockname()[1] for kind in kinds]
        confinement = Confinement([folder / "scratch"] if files else None, ports[:1])
        arguments = [_PROBE, "files" if files else "network", *ports, folder.name]
        return subprocess.run(
            confinement.wrap([*_PYTHON, *map(str, arguments)]),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )


def _profile(writable: Sequence[str] | None, ports: Sequence[int]) -> str:
    """The same rules in the language of macOS's sandbox, where a later rule wins."""
    rules = ["version 1", "allow default", "deny network-outbound"]
    rules += [f'allow network-outbound (remote tcp "*:{port}")' for port in ports]
    if confine.DNS_PORT in ports:
        rules.append(f'allow network-outbound (remote udp "*:{confine.DNS_PORT}")')
    if writable is None:
        rules.append("allow network-outbound (remote unix-socket)")
    else:
        rules += ["deny signal", "allow signal (target same-sandbox)", "deny file-write*"]
        for path in (*writable, *confine.SHARED, "/dev/fd"):
            rules.append(f"allow file-write* (subpath {json.dumps(path, ensure_ascii=False)})")
    return "".join(f"({rule})" for rule in rules)
