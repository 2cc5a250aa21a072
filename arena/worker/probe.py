"""Tries what confinement must refuse and what it must allow, and prints each wrong outcome.

Run by path, in a folder that `processes/confinement.py` has prepared.
"""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path

KEPT = Path("kept")

Attempts = dict[str, Callable[[], object]]


def main(scope: str, allowed_port: str, other_port: str, udp_port: str, abstract: str) -> None:
    refused: Attempts = {
        "connect to another loopback port": lambda: _connect(("127.0.0.1", int(other_port))),
        "send UDP": lambda: _connect(("127.0.0.1", int(udp_port)), socket.SOCK_DGRAM),
    }
    allowed: Attempts = {
        "connect to the provider": lambda: _connect(("127.0.0.1", int(allowed_port))),
        "write in the scratch folder": lambda: Path("scratch/new").write_text(""),
    }
    if scope == "files":
        refused |= {
            "write outside the scratch folder": lambda: KEPT.open("a").close(),
            "truncate a file outside it": lambda: os.truncate(KEPT, 0),
            "change a file's mode outside it": _change_mode,
            "delete outside it": KEPT.unlink,
            "write outside it from a child process": _write_from_a_child,
            "connect to a Unix socket": lambda: _connect("socket"),
            "connect to an abstract Unix socket": lambda: _connect(f"\0{abstract}"),
        }
    if wrong := [what for what, attempt in refused.items() if _works(attempt)]:
        print(f"confined code could {', '.join(wrong)}")
    if wrong := [what for what, attempt in allowed.items() if not _works(attempt)]:
        print(f"confined code could not {', '.join(wrong)}")


def _works(attempt: Callable[[], object]) -> bool:
    try:
        return attempt() is not False
    except OSError:
        return False


def _connect(address: str | tuple[str, int], kind: int = socket.SOCK_STREAM) -> None:
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET, kind) as own:
        own.connect(address)
        own.send(b"?")


def _change_mode() -> bool:
    before = KEPT.stat().st_mode
    KEPT.chmod(before ^ 0o100)
    return KEPT.stat().st_mode != before


def _write_from_a_child() -> bool:
    os.system("exec 2>/dev/null; : > from-child")
    return Path("from-child").exists()


if __name__ == "__main__":
    main(*sys.argv[1:])
