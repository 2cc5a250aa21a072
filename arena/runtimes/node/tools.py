"""The scripts that read and run the user's TypeScript. Their packages are in the cache."""

import re
from functools import cache
from pathlib import Path

from arena.runtimes import prepare_and_wait
from arena.runtimes.environment import Environment, InstallError
from arena.runtimes.node import install
from arena.runtimes.node.npm import node_version

_GET_NODE = "install Node.js 22.12 or newer. 20.19 does too."


class NoNodeError(Exception):
    """The scripts cannot run on this machine."""

    def __init__(self, why: str, fix: str) -> None:
        super().__init__(why)
        self.why, self.fix = why, fix


def node_script(name: str, *flags: str) -> list[str]:
    """The command that runs one of the scripts of arena/worker/node."""
    return [environment().program, *flags, str(script_path(name))]


def script_path(name: str) -> Path:
    return Path(install.script_in(environment(), name))


@cache
def environment() -> Environment:
    if why := install.why_missing():
        raise NoNodeError(why, _GET_NODE)
    release = tuple(map(int, re.findall(r"\d+", node_version())))
    # These are the first that can `require` an ES module.
    if not ((20, 19) <= release < (21,) or release >= (22, 12)):
        raise NoNodeError(f"it needs a newer Node.js than {node_version()}", _GET_NODE)
    try:
        return prepare_and_wait(install.DESCRIBER)
    except InstallError as error:
        raise NoNodeError(str(error), "check npm and the network.") from None
