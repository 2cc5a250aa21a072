"""The `node` and `npm` programs on the PATH."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from arena.processes import Children

_QUIET = ("--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")
# By default npm waits over a minute between tries, and then does not always say what failed.
_FAIL_FAST = ("--fetch-retry-mintimeout=200", "--fetch-retry-maxtimeout=500", "--loglevel=http")
_EXACT = ("--save-exact", "--omit-lockfile-registry-resolved")


def node_program() -> str:
    return shutil.which("node") or "node"


@cache
def node_version() -> str:
    """The version of Node.js, such as "22.1.0". Empty if there is none that runs."""
    try:
        command = [node_program(), "--version"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.strip().removeprefix("v")


async def npm(children: Children, folder: Path, *arguments: str) -> str:
    program = shutil.which("npm") or "npm"
    try:
        return await children.output(program, *arguments, *_QUIET, *_FAIL_FAST, *_EXACT, cwd=folder)
    except subprocess.CalledProcessError as error:
        error.stderr = re.sub(r"(?m)^npm http (?!.* failed with ).*\n", "", error.stderr)
        raise
