"""The command and the variables of a process that runs a framework or the user's code."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena import cache
from arena.dialects.bedrock import dummy_credentials
from arena.processes.confinement import Confinement, why_unconfined
from arena.processes.scratch import copy_of
from arena.worker.user_code import COPY_VARIABLE

LAUNCHER = Path(__file__).parents[1] / "worker" / "launch.py"
# A worker inherits these and no others, so it cannot see a key.
_INHERITED = ("PATH", "SYSTEMROOT", "PATHEXT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_SETTINGS = {
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    **dummy_credentials("local-key"),
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "NO_COLOR": "1",
}


def variables(home: Path) -> dict[str, str]:
    """The whole environment of a process whose home folder is `home`."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Loading root certificates is most of a new client's cost, and loopback needs none.
    homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "SSL_CERT_DIR"), str(home))
    return inherited | homes | _SETTINGS


def confined(
    command: list[str],
    env: dict[str, str],
    scratch: Path,
    copied: Path | None,
    ports: Sequence[int] = (),
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables of a process that loads the user's code.

    It writes only in `scratch`, where it gets a copy of the folder `copied`.
    """
    if why_unconfined():
        return command, env
    writable = [scratch]
    if copied:
        env = env | {COPY_VARIABLE: json.dumps([str(copied), str(copy_of(copied, scratch))])}
    if bytecode := _folder_for_bytecode(Path(command[0])):
        writable.append(bytecode)
        env = env | {"PYTHONPYCACHEPREFIX": str(bytecode)}
    return Confinement(writable, ports).wrap(command), env


def _folder_for_bytecode(program: Path) -> Path | None:
    """A writable folder for a cached environment's bytecode, or each start would compile it all."""
    if cache.root() in program.parents:
        with suppress(OSError):  # the cache may be read-only
            (folder := program.parents[1] / "__pycache__").mkdir(exist_ok=True)
            return folder
    return None
