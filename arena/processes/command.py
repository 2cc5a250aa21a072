"""Runs the command that a user put after `--`, for an audit or for the check of a project."""

import asyncio
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena import processes
from arena.errors import InputError, bad_input


@dataclass(frozen=True)
class UsersCommand:
    """The program that a user named, which is checked and run the same way for any command."""

    program: str  # as the user named it
    after: str  # the command of arena's that it follows

    def check_exists(self, path: str | None = None) -> None:
        """Raises `InputError` if there is no such program. Confined, only a status would tell."""
        if not shutil.which(self.program, path=path):
            raise self.cannot_start("there is no such program")

    def cannot_start(self, error: Exception | str) -> InputError:
        what = f'cannot run "{self.program}": {getattr(error, "strerror", error)}'
        example = f"arena {self.after} -- python app.py"
        return bad_input(what, f"put the program and its arguments after --, as in: {example}")

    async def run(
        self,
        children: processes.Children,
        confined: Sequence[str],
        variables: Mapping[str, str],
        seconds: float,
        *,
        stdout: Path,
        stderr: Path,
        stdin: str | None = None,
        cwd: Path | None = None,
        stop: asyncio.Event | None = None,
    ) -> tuple[int, bool]:
        """Runs it until it ends or `stop` is set. Returns its status, and whether time ran out.

        Its output is added to files, since a pipe stays open for as long as any grandchild lives.
        """
        with (
            Path(stdin or os.devnull).open("rb") as given,
            stdout.open("ab") as out,
            stderr.open("ab") as err,
        ):
            try:
                process = await children.start(
                    *confined, env=variables, cwd=cwd, stdin=given, stdout=out, stderr=err
                )
            except (OSError, subprocess.SubprocessError) as error:
                raise self.cannot_start(error) from None
        is_in_time = await ends_in_time(
            process, seconds, process.wait(), (stop or asyncio.Event()).wait()
        )
        await processes.end(process)
        return process.returncode or 0, not is_in_time


def words_of(command: str, flag: str) -> list[str]:
    """The program and the arguments of a command that a flag gives as one text."""
    try:
        words = shlex.split(command, posix=os.name == "posix")
    except ValueError as error:
        what = f"{flag} cannot be read as a command: {str(error).lower()}"
        raise bad_input(what, "close each quote.") from None
    if not words:
        raise bad_input(f"{flag} is empty", "give the server's command, in quotes.")
    return [word if os.name == "posix" else word.strip('"') for word in words]


async def ends_in_time(
    process: asyncio.subprocess.Process, seconds: float, *awaited: Awaitable[object]
) -> bool:
    """Whether one of these ends in time. The time that the process waits for a core is free."""
    endings = [asyncio.ensure_future(each) for each in awaited]
    deadline = time.monotonic() + seconds
    try:
        while (left := deadline + processes.seconds_starved(process) - time.monotonic()) > 0:
            done, _ = await asyncio.wait(endings, timeout=left, return_when=asyncio.FIRST_COMPLETED)
            if done:
                return True
    finally:
        for ending in endings:
            ending.cancel()
    return False
